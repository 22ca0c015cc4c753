"""Replies with a fault in a part that isn't needed."""

import json

import pytest

from tests.lifecycle.one_object import STYLES, merge_patch
from tests.support.mock_api import Reply

ODD = ["NaN", "Infinity", "-Infinity", "1e999999999", "9" * 5000]
RULES = "rules: {type: list(object), attributes: {host: string, hits: {type: integer, computed: true}}}"


def serve_text(shop, attributes, extra, more=""):
    """Serve an object whose replies end in this JSON text, and return the list of the updates' bodies."""
    shop.things(f"name: string, {attributes}", more=more)
    held, bodies = {}, []

    def answer(request):
        if request.body:
            held["name"] = json.loads(request.body, parse_int=str)["name"]
            bodies.extend([request.body.decode()] * (request.method != "POST"))
        return Reply(200, f'{{"id": "1", "name": "{held["name"]}", {extra}}}')

    shop.api.on("POST /things", answer)
    shop.api.on("* /things/1", answer)
    shop.api.on("DELETE /things/1", 204)
    return bodies


@pytest.mark.parametrize("number", ODD, ids=lambda text: text[:11])
def test_an_odd_number_in_an_unmapped_field_goes_back_as_it_came(shop, number):
    bodies = serve_text(shop, "", f'"load": {number}, "stats": {{"all": [1.10, {number}, "NaN"]}}')
    shop.settle()
    shop.settle(name="b")
    assert f'"load":{number}' in bodies[0]
    assert f'"stats":{{"all":[1.10,{number},"NaN"]}}' in bodies[0]
    assert shop.apply(None).ok.state is None


def test_a_bare_control_character_is_kept(shop):
    bodies = serve_text(shop, "", '"note": "a\tb\nc"')
    shop.settle()
    shop.settle(name="b")
    assert json.loads(bodies[0])["note"] == "a\tb\nc"


@pytest.mark.parametrize(
    ("attribute", "config", "extra"),
    [
        ("load: string", {}, '"load":NaN'),
        ("load: {type: number, computed: true}", {}, '"load":NaN'),
        ("load: {type: string, computed: true}", {}, '"load":["a"]'),
        ("load: {type: string, optional: true, computed: true}", {}, '"load":NaN'),
        ("load: {type: number, optional: true, computed: true}", {}, '"load":NaN'),
        ("load: {type: string, optional: true, computed: true}", {}, '"load":["a"]'),
        ("load: {type: dynamic, optional: true, computed: true}", {}, '"load":{"b":NaN}'),
        ("load: json", {"load": '{"a":1}'}, '"load":{"a":1,"b":NaN}'),
        (RULES, {"rules": [{"host": "h"}]}, '"rules":[{"host":"h","theirs":NaN,"hits":"many"}]'),
    ],
)
@pytest.mark.parametrize("style", ["PUT", "deep_merge", "deep PATCH"])
def test_a_mapped_value_that_is_not_ours_is_never_written_back_changed(shop, attribute, config, extra, style):
    bodies = serve_text(shop, attribute, extra, STYLES[style])
    assert shop.attempt(**config).ok
    assert shop.attempt(name="b").ok
    sent, held = (
        json.loads(text, parse_constant=lambda text: [text]) for text in (bodies[0], f"{{{extra}}}")
    )
    if style == "deep PATCH":  # It may leave out what it doesn't change.
        sent = merge_patch(held, sent)
    assert sent == sent | held


@pytest.mark.parametrize(
    ("attribute", "extra"),
    [
        ("odd: {type: string, computed: true}", '"odd": ["ada"]'),
        ("odd: {type: number, computed: true}", '"odd": NaN'),
        ("odd: {type: list(integer), computed: true}", '"odd": [1, "two"]'),
        ("odd: {type: number, computed: true, read: abs(odd)}", '"odd": "text"'),
        ("odd: {type: bool, optional: true, computed: true}", '"odd": "maybe"'),
    ],
)
def test_a_computed_value_that_does_not_fit_is_null_with_a_warning(shop, attribute, extra):
    serve_text(shop, attribute, extra)
    created = shop.attempt().ok
    assert (created["id"], created["odd"]) == ("1", None)
    assert shop.preview().action == "no-op"
    for result in (created, shop.stored):
        (warning,) = result.warnings
        assert "left null" in warning.summary
    assert shop.apply(None).ok.state is None


def test_a_value_that_stops_fitting_blocks_no_plan(shop):
    odd = "odd: {type: number, optional: true, computed: true, read: abs(odd)}"
    shop.map(f"path: /things\nattributes: {{{odd}, id: {{type: string, computed: true}}, name: string}}")
    things = shop.api.collection("/things", store=lambda item: item | {"odd": 1})
    shop.settle()
    things.items["1"]["odd"] = "unknown"
    assert shop.preview().action == "no-op"
    assert shop.stored["odd"] is None


def test_a_computed_child_that_does_not_fit_leaves_its_siblings(shop):
    serve_text(shop, RULES, '"rules": [{"host": "h", "hits": "many"}, {"host": "i", "hits": 2}]')
    shop.attempt(rules=[{"host": "h"}, {"host": "i"}])
    assert shop.preview().action == "no-op"
    assert shop.stored["rules"] == [{"host": "h", "hits": None}, {"host": "i", "hits": 2}]


@pytest.mark.parametrize(
    ("attribute", "config", "more"),
    [
        ("odd: string", {"odd": "a"}, ""),
        ("odd: {type: string, optional: true, computed: true, force_new: true}", {"odd": "a"}, ""),
        ("odd: {type: string, computed: true}", {}, "delete: {query: {version: '{odd}'}}"),
    ],
)
def test_a_value_that_is_needed_must_fit_and_the_id_is_kept(shop, attribute, config, more):
    serve_text(shop, attribute, '"odd": ["ada"]', more)
    result = shop.attempt(**config)
    assert "doesn't fit" in result.errors[0].summary
    assert result["id"] == "1"


@pytest.mark.parametrize(("returned", "fails"), [("always", False), ("once", True)])
def test_a_capture_that_does_not_fit_does_not_cost_the_captured_id(shop, returned, fails):
    more = "create: {select: nothing, capture: {odd: response.body.other, id: response.body.id}}"
    serve_text(shop, f"odd: {{type: string, computed: true, returned: {returned}}}", '"other": [1]', more)
    result = shop.attempt()
    assert (result["id"], bool(result.errors)) == ("1", fails)
