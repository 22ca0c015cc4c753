"""Fields that can't go back: those that a strict API refuses, and masks."""

import itertools
import json
from dataclasses import replace

import pytest

from tests.lifecycle.one_object import without
from tests.support.mock_api import Reply

OWN = {"serial_no": "s-1", "health": "good"}
THEIRS = {"acl": ["ops"], "status": "paused"}
WRITABLE = ["name", *THEIRS]


def pydantic(fields, body):
    error = {"type": "extra_forbidden", "msg": "Extra inputs are not permitted"}
    return Reply(422, {"detail": [error | {"loc": ["body", name], "input": body[name]} for name in fields]})


def pydantic_model(fields, body):
    error = {"type": "value_error", "loc": ["body"], "msg": f"Value error, {fields[0]} is read-only"}
    return Reply(422, {"detail": [error | {"input": body}]})


def serde(fields, _):
    expected = ", ".join(f"`{name}`" for name in WRITABLE)
    return Reply(422, f"unknown field `{fields[0]}`, expected one of {expected} at line 1 column 9")


def jackson(fields, _):
    known = ", ".join(f'"{name}"' for name in WRITABLE)
    text = f'Unrecognized field "{fields[0]}" (class Thing), not marked as ignorable'
    return Reply(400, {"message": f"{text} (3 known properties: {known}])"})


def json_api(fields, _):
    error = {"status": "422", "title": "Attribute is read-only"}
    pointers = [{"source": {"pointer": f"/data/attributes/{name}"}} for name in fields]
    return Reply(422, {"errors": [error | pointer for pointer in pointers]})


def json_schema(fields, _):
    names = ", ".join(map(repr, fields))
    return Reply(
        400, {"status": 400, "detail": f"Additional properties are not allowed ({names} unexpected)"}
    )


# Each makes a refusal from the refused fields' names and the request's body.
REFUSALS = {
    "Go": lambda fields, _: Reply(400, {"error": f'json: unknown field "{fields[0]}"'}),
    "serde": serde,
    "Jackson": jackson,
    "pydantic": pydantic,
    "pydantic with the whole input": pydantic_model,
    "Django REST framework": lambda fields, _: Reply(400, {name: ["This is read-only."] for name in fields}),
    "JSON:API": json_api,
    "JSON Schema": json_schema,
    "prose": lambda fields, _: Reply(400, f"You cannot change {' or '.join(fields)} of a thing."),
    "another case": lambda fields, _: Reply(400, f"{fields[0].title().replace('_', '')} is read-only"),
    "a list of what is allowed": lambda fields, _: Reply(400, {"unknown": fields, "allowed": WRITABLE}),
    "an echo as JSON": lambda fields, body: Reply(400, {"error": f"{fields[0]} is read-only", "got": body}),
    "an echo as text": lambda fields, body: Reply(400, f"{fields[0]} is read-only in {json.dumps(body)}"),
}
NAMELESS = {
    "prose": lambda *_: Reply(400, {"message": "unknown or read-only field"}),
    "no body": lambda *_: Reply(422),
    "an envelope": lambda *_: Reply(400, {"status": "error", "code": 400}),
    "an echo": lambda _, body: Reply(400, {"message": "invalid", "request": body}),
}


def serve_strictly(shop, refusal, attributes="", more="", own=OWN):
    """The API adds `own` to every object, and refuses a PUT that has one of those fields."""
    shop.serve(attributes, more=more, store=lambda item: item | own)

    @shop.api.route("PUT /things/1")
    def refuse(request):
        refused = [name for name in own if name in request.json]
        return refusal(refused, request.json) if refused else None


@pytest.mark.parametrize("wording", REFUSALS)
def test_the_fields_that_a_refusal_names_are_dropped_and_no_others(shop, wording):
    serve_strictly(shop, REFUSALS[wording])
    shop.settle()
    shop.held.update(THEIRS)
    shop.settle(name="b")
    assert shop.bodies[-1] == {"name": "b"} | THEIRS


def test_a_refused_field_inside_an_element_is_dropped_and_its_siblings_stay(shop, style):
    def store(item):
        return item | {"rules": [rule | {"uid": "u"} for rule in item["rules"]]}

    shop.serve("rules: {type: list(object), attributes: {port: integer}}", style, store=store)
    refusal = Reply(422, {"message": 'unknown field "rules[0].uid"'})
    shop.api.on("* /things/1", lambda request: refusal if b"uid" in request.body else None)
    shop.settle(rules=[{"port": 1}, {"port": 2}])
    shop.held["rules"][1]["note"] = "x"
    shop.settle(rules=[{"port": 3}, {"port": 2}])
    assert shop.held["rules"] == [{"port": 3, "uid": "u"}, {"port": 2, "note": "x", "uid": "u"}]


@pytest.mark.parametrize("wording", NAMELESS)
def test_a_refusal_that_names_nothing_drops_all_from_an_untouched_object(shop, wording):
    serve_strictly(shop, NAMELESS[wording])
    shop.settle()
    for name in "bc":
        shop.settle(name=name)
        assert shop.bodies[-1] == {"name": name}


@pytest.mark.parametrize("wording", NAMELESS)
def test_a_refusal_that_names_nothing_stops_the_update_of_an_object_that_someone_changed(shop, wording):
    serve_strictly(shop, NAMELESS[wording])
    shop.settle()
    shop.held.update(THEIRS)
    (error,) = shop.attempt(name="b").errors
    assert all(word in error for word in ("preserve", *OWN, *THEIRS))
    assert (shop.held, shop.stored["name"]) == ({"name": "a"} | OWN | THEIRS, "a")


def test_an_imported_object_is_never_untouched(shop):
    serve_strictly(shop, NAMELESS["prose"])
    shop.import_held(**OWN)
    (error,) = shop.attempt(name="b").errors
    assert "preserve" in error and shop.held["name"] == "a"


def test_an_object_whose_create_could_not_be_read_back_counts_as_touched(shop):
    serve_strictly(shop, NAMELESS["prose"])
    shop.api.on("GET /things/1", 403, times=1)
    shop.stored = replace(shop.attempt(), tainted=False)
    assert shop.stored.errors
    (error,) = shop.attempt(name="b").errors
    assert "preserve" in error and shop.held["name"] == "a"


def test_an_update_that_carried_someones_field_does_not_make_the_object_untouched(shop):
    shop.serve()
    shop.settle()
    shop.held.update(THEIRS)
    shop.settle(name="b")
    shop.api.on("PUT /things/1", lambda request: 400 if "acl" in request.json else None)
    assert shop.attempt(name="c").errors
    assert shop.held == {"name": "b"} | THEIRS


@pytest.mark.parametrize("stamp", ["updated_at", "lastModified", "revision", "etag"])
@pytest.mark.parametrize("mapped", [False, True])
def test_time_stamps_and_revisions_do_not_make_an_object_touched(shop, stamp, mapped):
    clock = itertools.count()
    attributes = f"stamp: {{type: string, computed: true, field: {stamp}}}" if mapped else ""
    shop.serve(attributes, view=lambda item: item | {stamp: str(next(clock)), "created_at": "2030"})
    shop.api.on("PUT /things/1", lambda request: 400 if request.json.keys() != {"name"} else None)
    shop.settle()
    shop.settle(name="b")
    assert shop.held == {"name": "b"}


@pytest.mark.parametrize(("preserve", "kept"), [("[acl]", {"acl": ["ops"]}), ("false", {})])
@pytest.mark.parametrize("attributes", ["", "health: {type: string, computed: true}"], ids=["", "computed"])
def test_preserve_settles_a_refusal_that_names_nothing(shop, attributes, preserve, kept):
    serve_strictly(shop, NAMELESS["prose"], attributes, f"preserve: {preserve}")
    shop.settle()
    shop.held.update(THEIRS)
    shop.settle(name="b")
    assert shop.bodies[-1] == {"name": "b"} | kept


@pytest.mark.parametrize("status", [403, 409, 500])
def test_any_other_failure_drops_nothing_and_names_the_carried_fields(shop, status):
    serve_strictly(shop, lambda *_: Reply(status, {"message": "serial_no is read-only"}))
    shop.settle()
    (error,) = shop.attempt(name="b").errors
    assert "health" in error and "preserve" in error
    assert shop.bodies == [{"name": "b"} | OWN]


def test_a_refusal_of_a_configured_value_is_an_error_and_wipes_nothing(shop):
    shop.serve("size: integer")
    refusal = Reply(422, {"size": ["must be positive"]})
    shop.api.on("PUT /things/1", lambda request: refusal if request.json.get("size") == -1 else None)
    shop.settle(size=1)
    shop.held.update(THEIRS)
    (error,) = shop.attempt(size=-1).errors
    assert "must be positive" in error
    assert shop.held == {"name": "a", "size": 1} | THEIRS


@pytest.mark.parametrize(
    ("text", "touched", "goes_on"),
    [
        ("`min_size` must be below `max_size`", False, True),
        ("`min_size` must be below `max_size`", True, False),
        ("can't set `min_size`: unknown field `max_size`", True, True),
    ],
)
def test_a_refusal_that_also_names_a_changed_field_may_be_about_its_value(shop, text, touched, goes_on):
    shop.serve("min_size: integer", store=lambda item: {"max_size": 5} | item)
    shop.api.on("PUT /things/1", lambda request: Reply(422, text) if "max_size" in request.json else None)
    shop.settle(min_size=1)
    shop.held.update({"max_size": 3} if touched else {})
    result = shop.attempt(min_size=9)
    assert [text in error for error in result.errors] == ([] if goes_on else [True])
    assert shop.held == {"name": "a"} | (
        {"min_size": 9, "max_size": 5} if goes_on else {"min_size": 1, "max_size": 3}
    )


def test_a_dropped_field_that_vanishes_is_named_in_a_warning(shop):
    shop.serve(fills=OWN, store=lambda item: item | {"health": "good"})
    refusal = Reply(400, {name: ["This is read-only."] for name in OWN})
    shop.api.on("PUT /things/1", lambda request: refusal if request.json.keys() & OWN else None)
    shop.settle()
    (warning,) = shop.attempt(name="b").ok.warnings
    assert "serial_no" in warning and "health" not in warning
    shop.assert_settled()


MASKS = [
    {"pin": "********"},
    {"pin": "sk-***abc"},
    {"pin": "•••"},
    {"url": "https://ada:***@example.test"},
    {"dsn": "host=db password=*** port=1"},
    {"pin": "REDACTED"},
    {"pin": "[redacted]"},
    {"access_token": "write-only"},
    {"pin": "<hidden>"},
    {"token": "abc..."},
    {"apiKey": "abc…"},
    {"login": {"password": "****"}},
    {"pins": ["****", "****"]},
]


@pytest.mark.parametrize("mask", MASKS, ids=str)
def test_a_mask_is_dropped_from_an_untouched_object(shop, mask):
    shop.serve(fills={"acl": ["ops"]}, view=lambda item: item | mask)
    shop.settle()
    shop.settle(name="b")
    (body,) = shop.bodies
    assert {key: value for key, value in body.items() if value} == {"name": "b", "acl": ["ops"]}


@pytest.mark.parametrize("mask", MASKS, ids=str)
def test_a_mask_stops_the_update_of_an_object_that_someone_changed(shop, mask):
    shop.serve()
    shop.settle()
    shop.held.update(mask)
    (error,) = shop.attempt(name="b").errors
    assert next(iter(mask)) in error and "preserve" in error
    assert (shop.writes, shop.stored["name"]) == ([], "a")


def test_text_that_only_resembles_a_mask_is_carried(shop):
    texts = {"glob": "**/*.py", "note": "and so on...", "mode": "hidden", "help": "Names are redacted here"}
    texts |= {"banner": "*** do not edit ***", "code": "/*** generated ***/\nx = 1"}
    shop.serve()
    shop.settle()
    shop.held.update(texts)
    shop.settle(name="b")
    assert shop.held == {"name": "b"} | texts


@pytest.mark.parametrize(("preserve", "kept"), [("[acl]", {"acl": ["ops"]}), ("false", {})])
def test_preserve_settles_a_mask(shop, preserve, kept):
    shop.serve(more=f"preserve: {preserve}")
    shop.settle()
    shop.held.update(pin="****", acl=["ops"])
    shop.settle(name="b")
    assert shop.bodies == [{"name": "b"} | kept]


def test_the_mask_of_an_unset_attribute_never_goes_back(shop, style):
    shop.serve("pin: string", style, view=lambda item: without("pin")(item) | {"pin": "****"})
    shop.settle()
    shop.settle(name="b")
    assert shop.held == {"name": "b"}


def test_a_configured_value_that_looks_like_a_mask_is_sent(shop):
    shop.serve("pin: string")
    shop.settle(pin="****")
    shop.settle(name="b")
    assert shop.held == {"name": "b", "pin": "****"}


@pytest.mark.parametrize(
    ("keys", "ours"), [("optional: true, computed: true", None), ("compare: superset", [{"host": "ours"}])]
)
def test_a_silent_refusal_does_not_cost_the_apis_elements_their_mapped_children(shop, api, keys, ours):
    rules, added = [*(ours or []), {"host": "system"}], [{"created": "then"}]
    shop.serve(
        f"rules: {{type: list(object), {keys}, attributes: {{host: string}}}}",
        store=lambda item: item | added.pop() | {"rules": rules} if added else item,
    )
    shop.settle(rules=ours)
    api.on("PUT /things/1", lambda request: 400 if "created" in request.json else shop.server.update(request))
    assert not shop.attempt(name="b").errors
    assert shop.held["rules"] == rules
