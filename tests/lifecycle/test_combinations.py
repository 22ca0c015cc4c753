"""Keys used together, and at depth."""

import json

import pytest

from tests.support.client import Client
from tests.support.mock_api import Reply


def test_removing_an_object_that_groups_its_parents_fields_clears_them(shop):
    items = shop.things(
        "look: {type: object, field: '@', attributes: {hue: {type: string, field: colour}}}",
        more="update: {method: PUT, body: 'deep_merge(current, fields)'}",
    ).items
    shop.apply({"look": {"hue": "red"}})
    items["1"]["unmapped"] = 1
    assert shop.apply({}).diagnostics == ()
    assert items["1"] == {"id": "1", "unmapped": 1}


def test_json_elements_are_compared_by_meaning_in_any_order(shop):
    def store(item):
        return item | {"rules": item["rules"][::-1]}

    shop.things("rules: {type: list(json), compare: unordered}", store)
    config = {"rules": ['{"a": 1}', '{ "b": 2 }']}
    assert shop.apply(config).diagnostics == ()
    assert shop.plan(config).action == "no-op"


def test_the_api_may_add_to_json_elements_under_superset(shop):
    def store(item):
        return item | {"rules": {name: rule | {"added": 1} for name, rule in item["rules"].items()}}

    items = shop.things("rules: {type: map(json), compare: superset}", store).items
    config = {"rules": {"x": '{"a": 1}'}}
    assert shop.apply(config).diagnostics == ()
    items["1"]["rules"]["x"]["a"] = 2
    assert shop.plan(config).action == "update"
    assert json.loads(shop.stored["rules"]["x"]) == {"a": 2}


def test_json_text_is_not_taken_for_the_number_that_it_spells(shop):
    items = shop.things("value: json").items
    shop.apply({"value": '"1"'})
    items["1"]["value"] = 1
    assert shop.plan({"value": '"1"'}).action == "update"


def test_superset_finds_each_element_among_those_that_the_api_added(shop):
    def store(item):
        return item | {"rules": [{"more": 1}, *(rule | {"more": 1} for rule in item["rules"])]}

    items = shop.things("rules: {type: dynamic, compare: superset}", store).items
    config = {"rules": [{"port": port, "to": [{"host": "a"}], "off": False} for port in range(50)]}
    assert shop.apply(config).diagnostics == ()
    del items["1"]["rules"][3]["off"]
    assert shop.plan(config).action == "no-op"
    items["1"]["rules"][3]["to"] = [{"host": "b"}]
    assert shop.plan(config).action == "update"


@pytest.mark.parametrize("kind", ["list", "set", "map"])
def test_a_child_of_a_collection_is_encoded_read_defaulted_and_cleared(shop, kind):
    children = """{
      port: {type: integer, required: true},
      hosts: {type: list(string), encode: "join(',', @)", read: "hosts && split(hosts, ',')"},
      mode: {type: string, default: fast, compare: case_insensitive},
      note: {type: string, field: meta.note, clear: ""}}"""
    items = shop.things(f"rules: {{type: {kind}(object), attributes: {children}}}".replace("\n", "")).items

    def holding(rule):
        return {"x": rule} if kind == "map" else [rule]

    assert shop.apply({"rules": holding({"port": 1, "hosts": ["a", "b"], "note": "n"})}).diagnostics == ()
    assert items["1"]["rules"] == holding({"port": 1, "hosts": "a,b", "mode": "fast", "meta": {"note": "n"}})
    assert shop.apply({"rules": holding({"port": 1})}).diagnostics == ()
    assert items["1"]["rules"] == holding({"port": 1, "mode": "fast", "meta": {"note": ""}})
    assert shop.plan({"rules": holding({"port": 1, "mode": "FAST"})}).action == "no-op"


@pytest.mark.parametrize(
    ("spec", "sent"),
    [
        ("type: set(string), default: [b, a]", None),
        ("type: map(integer), default: {}", {}),
        ("type: dynamic, default: {a: [1, x]}", {"a": [1, "x"]}),
        (
            "type: object, default: {}, attributes: "
            "{a: {type: integer, default: 1}, b: {type: string, computed: true}}",
            {"a": 1},
        ),
        (
            "type: set(object), default: [{b: x}], attributes: {a: {type: integer, default: 1}, b: string}",
            [{"a": 1, "b": "x"}],
        ),
    ],
)
def test_a_default_for_an_object_or_collection_is_sent_and_settles(shop, spec, sent):
    items = shop.things(f"name: string, value: {{{spec}}}").items
    for name in "ab":
        assert shop.apply({"name": name}).diagnostics == ()
        assert shop.plan({"name": name}).action == "no-op"
    assert sorted(items["1"]["value"]) == ["a", "b"] if sent is None else items["1"]["value"] == sent
    shop.import_("1")
    assert shop.plan({"name": "b"}).action == "no-op"


@pytest.mark.parametrize("kind", ["list", "set"])
def test_a_secret_that_is_returned_once_stays_with_its_own_element(shop, kind):
    token = "{type: string, computed: true, returned: once}"
    things = shop.things(f"keys: {{type: {kind}(object), attributes: {{name: string, token: {token}}}}}")

    def create(request):
        things.create(request)
        return {"id": "1", "keys": [key | {"token": f"for {key['name']}"} for key in request.json["keys"]]}

    shop.api.on("POST /things", create)
    shop.apply({"keys": [{"name": "a"}, {"name": "b"}]})
    assert shop.apply({"keys": [{"name": "c"}, {"name": "b"}, {"name": "a"}]}).diagnostics == ()
    shop.refresh()
    assert {key["name"]: key["token"] for key in shop.stored["keys"]} == {
        "a": "for a",
        "b": "for b",
        "c": None,
    }


def test_a_key_that_a_patch_did_not_remove_is_not_called_an_addition(shop):
    shop.things("labels: map(string)", lambda item: item | {"labels": {"a": "1", "b": "2"}}, "update: PATCH")
    shop.apply({"labels": {"a": "1", "b": "2"}})
    (warning,) = shop.apply({"labels": {"a": "1"}}).warnings
    assert "encoding: merge_patch" in warning and "superset" not in warning


def test_text_that_happens_to_be_json_can_be_read_as_it_came(shop):
    shop.map("""
        path: /texts/{name}
        create: {encoding: text, body: self.content}
        read: {capture: {content: response.text}}
        update: false
        attributes: {name: {type: string, required: true}, content: string}
    """)
    shop.api.on("PUT /texts/a", 204)
    shop.api.on("GET /texts/a", lambda _: Reply(200, shop.api.writes[0].body) if shop.api.writes else 404)
    config = {"name": "a", "content": '{"a":  1}\n'}
    assert shop.apply(config).diagnostics == ()
    assert shop.plan(config).action == "no-op"


def test_an_error_that_comes_as_a_success_is_quoted(shop):
    shop.things("name: string")
    shop.api.on("POST /things", {"error": "over quota"})
    (error,) = shop.apply({"name": "a"}).errors
    assert "over quota" in error and '"failed"' in error


def listed(shop, request):
    shop.things("name: string", more=f"list: {request}")
    with Client(shop.path) as client:
        assert client.configure(base_url=shop.api.url).ok
        return client.read_data("shop_thing_list", {})


def test_the_first_page_has_a_body_where_later_ones_do(shop):
    shop.api.on("POST /search", [])
    paging = "{type: cursor, in: body, param: after, next: response.headers.next}"
    assert listed(shop, f"{{method: POST, path: /search, paginate: {paging}}}").ok
    assert shop.api.requests[0].json == {}


def test_an_error_past_the_last_page_names_the_key_that_ends_the_list(shop):
    shop.api.on("GET /all", lambda request: [{"id": 1}] if request.target.endswith("=1") else 404)
    request = "path: /all, paginate: {type: page, param: page}"
    assert '"ok: 404"' in listed(shop, f"{{{request}}}").errors[0]
    assert len(listed(shop, f"{{{request}, ok: 404}}")["items"]) == 1


FRESH_ETAG = """
delete:
  - {method: GET, capture: {etag: response.headers.etag}}
  - {headers: {If-Match: "{etag}"}}
"""


@pytest.mark.parametrize("is_there", [True, False])
def test_a_delete_can_capture_what_its_next_request_needs(shop, is_there):
    items = shop.things("etag: {type: string, computed: true}", more=FRESH_ETAG).items
    shop.apply({})
    plan = shop.plan(None)
    if is_there:
        shop.api.on("GET /things/1", Reply(200, {"id": "1"}, {"ETag": "fresh"}))
    else:
        items.clear()
    assert shop.carry_out(plan).ok.state is None
    assert shop.api.writes[-1].headers.get("if-match") == ("fresh" if is_there else None)
