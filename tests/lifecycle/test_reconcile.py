"""What counts as drift, and what a write is said to have done."""

import pytest

from tests.support.mock_api import Reply


@pytest.mark.parametrize(
    ("type_", "filled", "changed"),
    [
        ("string", "", "x"),
        ("string", "default", ""),
        ("bool", True, False),
        ("integer", 0, 5),
        ("set(string)", [], ["a"]),
        ("map(string)", {"a": "b"}, {"a": "c"}),
        ("dynamic", {"a": [1]}, {"a": [2]}),
        ("{type: object, attributes: {a: string}}", {"a": "x", "unmapped": 1}, {"a": "y"}),
    ],
)
def test_what_the_api_fills_in_is_no_diff_until_someone_changes_it(shop, type_, filled, changed):
    items = shop.things(f"value: {type_}", lambda item: {"value": filled} | item).items
    assert shop.apply({}).diagnostics == ()
    assert shop.plan({}).action == "no-op"
    items["1"]["value"] = changed
    assert shop.plan({}).action == "update"
    assert shop.stored["value"] == changed
    assert shop.apply({}).diagnostics == ()
    assert items["1"]["value"] == filled
    assert shop.plan({}).action == "no-op"


def test_each_element_remembers_what_was_filled_into_it(shop):
    def store(item):
        return item | {
            "rules": [{"protocol": {80: "tcp", 53: "udp"}[rule["port"]]} | rule for rule in item["rules"]][
                ::-1
            ]
        }

    items = shop.things(
        "rules: {type: set(object), attributes: {port: integer, protocol: string}}", store
    ).items
    config = {"rules": [{"port": 80}, {"port": 53}]}
    assert shop.apply(config).diagnostics == ()
    assert shop.plan(config).action == "no-op"
    items["1"]["rules"][0]["protocol"] = "tcp"
    assert shop.plan(config).action == "update"
    assert shop.stored["rules"] == [{"port": 80, "protocol": None}, {"port": 53, "protocol": "tcp"}]


@pytest.mark.parametrize("fixed", ["force_new: true", "sent: create", "sent: never"])
def test_an_outside_change_that_no_update_could_clear_counts_as_filled_in(shop, fixed):
    items = shop.things(f"zone: {{type: string, {fixed}}}").items
    shop.apply({})
    items["1"]["zone"] = "moved"
    assert shop.plan({}).action == "no-op"


@pytest.mark.parametrize(
    ("method", "keys", "sent"),
    [("PUT", "", {}), ("PATCH", "", {"note": None}), ("PUT", ", clear: ''", {"note": ""})],
)
def test_a_removed_value_is_cleared_and_one_never_set_is_not(shop, method, keys, sent):
    shop.things(f"note: {{type: string{keys}}}, other: {{type: string{keys}}}", more=f"update: {method}")
    shop.apply({"note": "x"})
    assert shop.apply({}).diagnostics == ()
    assert shop.api.writes[-1].json == sent


def test_a_value_that_fails_to_clear_is_warned_of_and_planned_again(shop):
    shop.things("note: string", lambda item: item | {"note": "x"})
    shop.apply({"note": "x"})
    [warning] = shop.apply({}).warnings
    assert all(word in warning for word in ("still has a value", '"clear"', '"default"'))
    assert shop.plan({}).action == "update"


def test_going_back_to_what_the_api_once_filled_in_is_no_failure_to_clear(shop):
    shop.things("note: string, name: string", lambda item: {"note": "usual"} | item)
    shop.apply({})
    shop.apply({"note": "usual"})
    assert shop.apply({}).diagnostics == ()
    assert shop.plan({}).action == "no-op"


def test_an_absent_field_equals_a_configured_empty_value(shop):
    kinds = "a: string, b: bool, c: integer, d: list(string), e: {type: object, attributes: {f: bool}}"
    shop.things(kinds, lambda item: {"id": item["id"]})
    config = {"a": "", "b": False, "c": 0, "d": [], "e": {"f": False}}
    assert shop.apply(config).diagnostics == ()
    assert shop.plan(config).action == "no-op"


CHANGED_BY_THE_API = [
    ("string", "Mixed", "mixed", "other", "case_insensitive"),
    ("set(string)", ["A", "b"], ["B", "a"], ["a"], "case_insensitive"),
    ("string", "90m", 5400, "1h", "duration"),
    ("map(string)", {"a": "90m"}, {"a": "1h30m0s"}, {"a": "1m"}, "duration"),
    ("string", "2024-01-31T01:00:00+01:00", "2024-01-31T00:00:00.000Z", "2024-01-31T00:00:01Z", "timestamp"),
    ("list(string)", ["b", "a"], ["a", "b"], ["a", "a"], "unordered"),
    ("set(string)", ["push"], ["pull", "push"], ["pull"], "superset"),
    ("dynamic", {"a": [1]}, {"a": [1, 2]}, {"a": ["1", 2]}, "superset"),
    ("json", '{"a": [{"b": 1}]}', {"a": [{"b": 1, "c": 2}, {"d": 3}]}, {"a": []}, "superset"),
    ("string", "write", "none", "read", "echo"),
]


@pytest.mark.parametrize(("type_", "sent", "kept", "drifted", "compare"), CHANGED_BY_THE_API)
def test_a_changed_value_is_warned_of_until_the_named_key_declares_it(
    shop, type_, sent, kept, drifted, compare
):
    items = shop.things(f"value: {type_}", lambda item: item | {"value": kept}).items
    [warning] = shop.apply({"value": sent}).warnings
    assert f'"compare: {compare}"' in warning
    assert warning.path == ("value",)
    assert shop.plan({"value": sent}).action == "update"

    shop.path.write_text(
        shop.path.read_text().replace(f"value: {type_}", f"value: {{type: {type_}, compare: {compare}}}")
    )
    shop.stored = None
    assert shop.apply({"value": sent}).diagnostics == ()
    assert shop.plan({"value": sent}).action == "no-op"
    assert shop.stored["value"] == sent
    items["2"]["value"] = drifted
    assert shop.plan({"value": sent}).action == "update"


def test_compare_by_applies_its_expression_to_both_sides(shop):
    shop.things(
        "colour: {type: string, compare: {by: \"lower(trim(@, '#'))\"}}",
        lambda item: item | {"colour": "ff00aa"},
    )
    assert shop.apply({"colour": "#FF00AA"}).diagnostics == ()
    assert shop.plan({"colour": "#ff00AA"}).action == "no-op"
    assert shop.plan({"colour": "#000000"}).action == "update"


@pytest.mark.parametrize("compare", ["superset", "echo"])
def test_one_sided_comparisons_never_hide_a_change_to_the_configuration(shop, compare):
    shop.things(
        f"events: {{type: set(string), compare: {compare}}}",
        lambda item: item | {"events": ["a", "b", "c"]},
    )
    shop.apply({"events": ["a", "b"]})
    assert shop.plan({"events": ["a"]}).action == "update"
    assert shop.plan({"events": ["a", "b", "c"]}).action == "update"


@pytest.mark.parametrize(
    ("attribute", "sent", "kept"),
    [
        ("{type: string, force_new: true}", "kv-v2", "kv"),
        (
            "{type: set(object), force_new: true, attributes: {a: string}}",
            [{"a": "x"}, {"a": "y"}],
            [{"a": "Y"}, {"a": "X"}],
        ),
        (
            "{type: list(object), sent: create, attributes: {a: string}}",
            [{"a": "x"}],
            [{"a": "x"}, {"a": "z"}],
        ),
    ],
)
def test_a_difference_that_would_replace_the_object_forever_is_warned_of_and_not_planned(
    shop, attribute, sent, kept
):
    shop.things(f"kind: {attribute}, name: string", lambda item: item | {"kind": kept})
    warnings = shop.apply({"kind": sent}).warnings
    assert warnings
    assert all("plans stay empty" in warning for warning in warnings)
    assert shop.plan({"kind": sent}).action == "no-op"
    assert shop.apply({"kind": sent, "name": "new"}).diagnostics == tuple(warnings)
    assert shop.plan({"kind": sent, "name": "new"}).action == "no-op"
    assert shop.stored.warnings == warnings

    shop.path.write_text(shop.path.read_text().replace("kind: {", "kind: {compare: echo, "))
    assert shop.plan({"kind": sent, "name": "new"}).action == "no-op"
    assert shop.stored.warnings == []


def test_values_that_replies_dont_repeat_are_kept(shop):
    once = "{type: string, computed: true, returned: once}"
    inner = f"{{user: string, password: {{type: string, returned: never}}, key: {once}}}"
    attributes = f"name: string, token: {once}, login: {{type: object, attributes: {inner}}}"
    collection = shop.things(attributes, lambda item: item | {"login": {"user": "u"}})
    shop.api.on(
        "POST /things", lambda request: collection.add(request.json) | {"token": "t", "login": {"key": "k"}}
    )
    config = {"login": {"user": "u", "password": "p"}}
    assert shop.apply(config).diagnostics == ()
    assert shop.apply(config | {"name": "n"}).diagnostics == ()
    assert (shop.refresh()["token"], shop.stored["login"]) == (
        "t",
        {"user": "u", "password": "p", "key": "k"},
    )


def test_the_rest_field_holds_what_no_other_attribute_names(shop):
    items = shop.things(
        "name: {type: string, field: spec.name}, rest: {type: dynamic, field: '@'}",
        more="update: PATCH",
    ).items
    assert shop.apply({"name": "n", "rest": {"a": 1, "spec": {"b": 2}}}).diagnostics == ()
    assert items["1"] == {"id": "1", "a": 1, "spec": {"b": 2, "name": "n"}}
    assert shop.apply({"name": "n", "rest": {"spec": {"b": 2}}}).diagnostics == ()
    assert shop.api.writes[-1].json == {"a": None, "spec": {"b": 2, "name": "n"}}


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (
            {"data": {"id": "1", "name": "n", "rules": [{"port": "x"}]}},
            ["rules[0].port", "`port`", "shop.yaml:7:", "rules: ["],
        ),
        ({"data": {"id": "1", "name": "n", "rules": [{"port": 1.5}]}}, ["rules[0].port", "fraction"]),
        ({"other": 1}, ["`data`", "shop.yaml:6:", "{other: number}"]),
        ({"data": {"status": "maintenance"}}, ["`data`", "{status: string}"]),
        ("{cut off", ["isn't JSON"]),
    ],
)
def test_a_reply_that_doesnt_fit_names_the_place_and_shape_and_loses_nothing(shop, reply, words):
    shop.things(
        "name: {type: string, required: true}, rules: {type: list(object), attributes: {port: integer}}",
        more="select: data",
    )
    shop.api.on("* /things{+rest}", {"data": {"id": "1", "name": "n"}})
    before = shop.apply({"name": "n"}).ok
    shop.api.on("GET /things/1", Reply(200, reply))
    after = shop.apply({"name": "n"})
    assert [word for word in words if word not in after.errors[0]] == []
    assert after.state == before.state
