"""What a change is planned as."""

import pytest

from tests.support.client import UNKNOWN
from tests.support.mock_api import Reply

DISKS = "{type: KIND(object), attributes: {size: integer, zone: {type: string, force_new: true}}}"


def test_only_what_an_update_may_change_is_unknown(shop):
    computed = "made: {type: string, computed: true, stable: true}, edited: {type: string, computed: true}"
    shop.things(f"name: string, {computed}", lambda item: item | {"made": "then", "edited": item["name"]})
    shop.apply({"name": "a"})
    assert shop.plan({"name": "b"}).state == {"id": "1", "name": "b", "made": "then", "edited": UNKNOWN}
    assert shop.apply({"name": "b"})["edited"] == "b"


def test_a_stable_value_follows_its_object_through_a_list(shop):
    child = "{port: integer, key: {type: string, computed: true, stable: true}}"

    def store(item):
        return item | {"rules": [rule | {"key": f"k{rule['port']}"} for rule in item["rules"]]}

    shop.things(f"rules: {{type: list(object), attributes: {child}}}", store)
    shop.apply({"rules": [{"port": 1}, {"port": 2}]})
    config = {"rules": [{"port": 3}, {"port": 1}, {"port": 2}]}
    assert [rule["key"] for rule in shop.plan(config).state["rules"]] == [UNKNOWN, "k1", "k2"]
    assert shop.apply(config).diagnostics == ()


@pytest.mark.parametrize("kind", ["list", "set"])
@pytest.mark.parametrize(
    ("disks", "action"),
    [
        ([{"size": 5, "zone": "a"}, {"size": 6, "zone": "b"}], "update"),
        ([{"size": 1, "zone": "a"}, {"size": 2, "zone": "b"}, {"size": 3}], "update"),
        ([{"size": 1, "zone": "a"}, {"size": 2, "zone": "c"}], "replace"),
        ([{"size": 1, "zone": "a"}, {"size": 2, "zone": UNKNOWN}], "replace"),
        ([{"size": 1, "zone": "a"}, {"size": 2, "zone": "b"}, UNKNOWN], "replace"),
        (UNKNOWN, "replace"),
    ],
)
def test_only_a_fixed_child_replaces_the_object(shop, kind, disks, action):
    shop.things(f"disks: {DISKS.replace('KIND', kind)}")
    shop.apply({"disks": [{"size": 1, "zone": "a"}, {"size": 2, "zone": "b"}]})
    assert shop.plan({"disks": disks}).action == action


def test_setting_a_fixed_attribute_to_what_the_api_chose_changes_only_the_state(shop):
    shop.things("zone: {type: string, force_new: true}", lambda item: {"zone": "east"} | item)
    shop.apply({})
    assert shop.plan({"zone": "west"}).action == "replace"
    assert shop.apply({"zone": "east"})["zone"] == "east"
    assert len(shop.api.writes) == 1


def test_elements_that_only_their_defaults_tell_apart_are_refused(shop):
    shop.things(
        "rules: {type: set(object), attributes: {port: integer, protocol: {type: string, default: tcp}}}",
    )
    assert "Remove one" in shop.apply({"rules": [{"port": 1}, {"port": 1, "protocol": "tcp"}]}).errors[0]


def test_a_new_timeout_sends_nothing_and_bounds_the_next_operation(shop):
    shop.things("name: string", more="timeouts: {delete: 1h}")
    shop.apply({})
    assert shop.apply({"timeouts": {"delete": "100ms"}}).diagnostics == ()
    assert len(shop.api.writes) == 1
    shop.api.on("DELETE /things/1", Reply(204, delay=30))
    assert "timeouts" in shop.apply(None).errors[0]
    assert shop.stored["id"] == "1"


FIXED = """
    unread: {type: string, sent: create, returned: never},
    absent: {type: string, force_new: true},
    unset: {type: string, force_new: true},
    empty: {type: string, force_new: true},
    off: bool,
    arguments: {type: dynamic, force_new: true, compare: superset},
    kind: {type: string, force_new: true, compare: echo},
    pin: {type: string, force_new: true, compare: echo}
"""
FOUND = {
    "unset": "theirs",
    "empty": "",
    "off": False,
    "arguments": {"a": 1, "b": 2},
    "kind": "kv",
    "pin": "***",
}
WANTED = {"unread": "x", "empty": "", "off": False, "arguments": {"a": 1}, "kind": "kv", "pin": "1234"}


@pytest.mark.parametrize("more", ["", "update: false"])
def test_an_import_is_never_replaced_for_what_cant_be_read_or_isnt_configured(shop, more):
    shop.things(FIXED, more=more).add(FOUND)
    assert (shop.import_("1")["empty"], shop.stored["off"]) == ("", False)
    assert shop.plan(WANTED).action == "update"
    (warning,) = shop.apply(WANTED).diagnostics
    assert "keeps an imported value" in warning and "unset" in warning and shop.stored["unset"] == "theirs"
    assert shop.plan(WANTED).action == "no-op"
    assert shop.api.writes == []


@pytest.mark.parametrize(
    "change",
    [{"empty": "filled"}, {"absent": "y"}, {"kind": "db"}, {"unset": "ours"}, {"arguments": {"a": 2}}],
)
def test_an_import_is_replaced_for_a_fixed_value_that_really_differs(shop, change):
    shop.things(FIXED).add(FOUND)
    shop.import_("1")
    assert shop.plan(WANTED | change).action == "replace"


def test_an_imported_value_that_comes_back_after_its_removal_is_warned_of_once(shop):
    shop.things("note: string", lambda item: {"note": "usual"} | item).add({})
    shop.import_("1")
    (warning,) = shop.apply({}).diagnostics
    assert "may be the API's default" in warning
    assert shop.plan({}).action == "no-op"


@pytest.mark.parametrize("first_name", ["a", "b"])
def test_secrets_that_an_import_found_outlive_updates_that_dont_mention_them(shop, first_name):
    secret = "{type: string, sensitive: true}"
    keys = f"{{type: list(object), attributes: {{label: string, key: {secret}}}}}"
    secrets = {"pin": "1234", "keys": [{"label": "l", "key": "5678"}]}
    collection = shop.things(f"name: string, pin: {secret}, keys: {keys}")
    collection.add({"name": "a"} | secrets)
    shop.import_("1")
    for name in (first_name, "c"):
        config = {"name": name, "keys": [{"label": "l"}]}
        assert shop.apply(config).diagnostics == ()
        assert collection.items["1"] == {"id": "1", "name": name} | secrets
        assert shop.plan(config).action == "no-op"
    shop.apply(config | {"pin": "ours"})
    shop.apply(config)
    assert "pin" not in collection.items["1"]
