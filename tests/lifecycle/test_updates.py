"""An update changes only what its plan shows, and carries the rest of the API's object."""

from copy import deepcopy
from decimal import Decimal
from urllib.parse import parse_qsl

import pytest

from restprov.cli.main import main
from tests.lifecycle.one_object import PATCHES, PLAIN_PATCHES, STYLES, WHOLE, OneObject, without

RULES = "rules: {type: list(object), attributes: {port: integer}}"
LIMITS = "limits: {type: object, attributes: {cpu: integer, memory: integer}}"
PASSWORD = "password: {type: string, write_only: true}"
NESTED = f"""{RULES}, {LIMITS}, colour: {{type: string, field: style.colour}},
    peers: {{type: set(object), attributes: {{host: {{type: string, required: true}}, port: integer}}}},
    zones: {{type: map(object), attributes: {{size: integer}}}}"""


def nested(number):
    return {
        "rules": [{"port": number}],
        "limits": {"cpu": number},
        "peers": [{"host": "h", "port": number}],
        "zones": {"east": {"size": number}},
    }


def add_at_every_depth(item):
    parts = (item["rules"][0], item["limits"], item["peers"][0], item["zones"]["east"], item["style"])
    for part in (item, *parts):
        part["acl"] = ["ops"]
    return item


def test_a_put_is_the_plans_change_on_the_object_as_it_is_now(shop):
    shop.serve("quota: integer", fills={"quota": 50})
    shop.settle()
    plan = shop.preview(name="b")
    shop.held["acl"] = ["ops"]
    assert shop.carry_out(plan).diagnostics == ()
    assert shop.bodies[-1] == {"name": "b", "quota": 50, "acl": ["ops"]}


def test_unmapped_fields_at_any_depth_survive_a_rename_and_a_change_beside_them(shop, style):
    shop.serve(NESTED, style)
    shop.settle(colour="red", **nested(1))
    before = deepcopy(add_at_every_depth(shop.held))
    shop.settle(name="b")
    assert shop.held == before | {"name": "b"}
    shop.settle(colour="blue", **nested(2))
    assert shop.held == add_at_every_depth({"name": "b", "style": {"colour": "blue"}} | nested(2))


def test_what_the_api_filled_in_survives_an_update(shop, style):
    attributes = f"""quota: integer, {LIMITS}, labels: map(string), size: {{type: integer, field: spec.size}},
        expires: {{type: string, computed: true, stable: true}}, status: {{type: string, computed: true}},
        tier: {{type: string, optional: true, computed: true}}, region: {{type: string, force_new: true}}"""
    fills = {"quota": 50, "spec": {"size": 3}, "expires": "2031", "status": "up", "tier": "t", "region": "r"}
    shop.serve(attributes, style, fills=fills | {"limits": {"memory": 8}, "labels": {"system": "on"}})
    shop.settle(limits={"cpu": 1}, labels={"team": "a"})
    shop.settle(name="b", limits={"cpu": 2}, labels={"team": "b"})
    changed = {"name": "b", "limits": {"cpu": 2, "memory": 8}, "labels": {"team": "b", "system": "on"}}
    assert shop.held == fills | changed


def test_carried_values_go_back_as_they_came_and_not_through_terraforms_types(shop):
    fills = {"size": "12", "build": 7, "on": 1, "tags": ["b", "a", "b"], "text": "cafe\u0301", "hints": []}
    fills |= {"big": 2**70, "ratio": Decimal("0.12345678901234567890"), "empty": {}}
    attributes = "size: integer, build: string, on: bool, tags: set(string), text: string, hints: map(string)"
    shop.serve(attributes, fills=fills)
    shop.settle()
    shop.held["nothing"] = None
    shop.settle(name="b")
    assert shop.bodies == [fills | {"name": "b", "nothing": None}]
    assert shop.held["on"] is not True


def test_the_rest_field_keeps_what_the_api_added_and_loses_what_is_removed(shop, style):
    shop.serve("rest: {type: map(string), field: '@'}", style, fills={"own": "api"})
    shop.settle(rest={"x": "1", "y": "2"})
    shop.settle(name="b", rest={"x": "3"})
    assert shop.held == {"name": "b", "x": "3", "own": "api"}


def test_an_encoded_attribute_is_sent_encoded_and_carried_as_it_came(shop, style):
    tags = """{type: list(string), encode: "join(',', @)", read: "split(%s, ',')"}"""
    shop.serve(f"tags: {tags % 'tags'}, zones: {tags % 'zones'}", style, fills={"zones": "e,w", "acl": "x"})
    shop.settle(tags=["a"])
    shop.settle(tags=["a", "b"])
    assert shop.held == {"name": "a", "tags": "a,b", "zones": "e,w", "acl": "x"}


@pytest.mark.parametrize("config", [{"owner": "bob"}, {}], ids=["configured", "unset"])
def test_a_field_that_a_read_expression_uses_is_written_through_its_attribute(shop, config):
    def view(item):
        return without("owner_name")(item) | {"owner": {"login": item["owner_name"]}}

    attributes = "owner: {type: string, field: owner_name, read: owner.login}"
    shop.serve(attributes, fills={"owner_name": "ada"}, view=view)
    shop.settle()
    shop.settle(name="b", **config)
    assert shop.bodies == [{"name": "b", "owner_name": config.get("owner", "ada")}]


def test_only_the_first_of_several_reads_is_carried(shop):
    shop.api.on("GET /things/1/usage", {"used": 3, "unmapped": 1})
    shop.serve("used: {type: integer, computed: true}", more="read: [GET, 'GET /things/{id}/usage']")
    shop.settle()
    shop.held["acl"] = ["ops"]
    assert shop.settle(name="b")["used"] == 3
    assert shop.bodies == [{"name": "b", "acl": ["ops"]}]


def test_each_of_several_updates_keeps_what_the_one_before_wrote(shop):
    more = "update: [{path: '/things/{id}/touch', method: POST, body: false}, PUT]"
    shop.serve(more=more)
    shop.api.on("POST /things/1/touch", lambda _: shop.held.update(touched=True) or 204)
    shop.settle()
    shop.settle(name="b")
    assert shop.held == {"name": "b", "touched": True}


def test_the_update_that_follows_a_create_keeps_what_the_create_filled_in(shop, style):
    shop.serve("mode: {type: string, sent: update}, quota: integer", style, fills={"quota": 50, "acl": ["x"]})
    shop.settle(mode="fast")
    assert len(shop.writes) == 2
    assert shop.held == {"name": "a", "mode": "fast", "quota": 50, "acl": ["x"]}


def test_adopting_changes_only_what_the_configuration_sets(shop, style):
    attributes = f"name: string, flag: bool, labels: map(string), {LIMITS}, note: {{type: string, clear: ''}}"
    shop.server = OneObject(shop.api, style)
    keys = "path: /things/1\nread: GET /things/1\nadopt: true"
    shop.map(f"{keys}\n{STYLES[style]}\nattributes: {{{attributes}}}")
    theirs = {"flag": True, "note": "n", "unmapped": 7}
    shop.server.held = theirs | {"name": "old", "labels": {"a": "0", "b": "0"}, "limits": {"memory": 8}}
    shop.settle(labels={"a": "1"}, limits={"cpu": 1})
    ours = {"name": "a", "labels": {"a": "1", "b": "0"}, "limits": {"cpu": 1, "memory": 8}}
    assert shop.held == theirs | ours


UNSET = {"quota": 50}
INSIDE = {"limits": {"cpu": 1, "burst": 2}}
UNMAPPED = {"acl": ["ops"], "meta": {"owner": "ada", "team": "x"}}
ELSEWHERE = "update: POST /things/{id}/edit\n"
LISTED = "read: list\nlist: true\n"
CARRIED = {
    "": UNSET | INSIDE | UNMAPPED,
    "update: POST": UNSET | INSIDE | UNMAPPED,
    "update: {query: {mode: full}}": UNSET | INSIDE | UNMAPPED,
    ELSEWHERE: UNSET | INSIDE,
    LISTED: UNSET | INSIDE,
    "read: POST /things/{id}/get\nupdate: PUT /things/{id}/get": UNSET | INSIDE,
    "update: PATCH": INSIDE,
    "read: false": {"limits": {"cpu": 1}},
    "update: {body: '{name: self.name, limits: {cpu: self.limits.cpu}}'}": {"limits": {"cpu": 1}},
    "update: {body: 'merge(fields, {acl: current.acl})'}": {"limits": {"cpu": 1}, "acl": ["ops"]},
    "preserve: true": UNSET | INSIDE | UNMAPPED,
    ELSEWHERE + "preserve: true": UNSET | INSIDE | UNMAPPED,
    LISTED + "preserve: true": UNSET | INSIDE | UNMAPPED,
    "preserve: false": UNSET | {"limits": {"cpu": 1}},
    "preserve: []": UNSET | {"limits": {"cpu": 1}},
    "update: PATCH\npreserve: false": {"limits": {"cpu": 1}},
    "preserve: [acl, meta.owner]": UNSET | {"limits": {"cpu": 1}, "acl": ["ops"], "meta": {"owner": "ada"}},
    "preserve: [limits.burst, absent]": UNSET | INSIDE,
    ELSEWHERE + "preserve: [meta]": UNSET | {"limits": {"cpu": 1}, "meta": UNMAPPED["meta"]},
    "update: {body: 'deep_merge(current, fields)'}": UNSET | INSIDE | UNMAPPED | {"id": "1"},
}


@pytest.mark.parametrize("keys", CARRIED)
def test_what_is_carried_depends_on_the_request_and_on_preserve(shop, keys):
    shop.serve(f"quota: integer, {LIMITS}", more=keys, fills=UNSET | INSIDE | UNMAPPED)
    shop.api.on("* /things/1/{verb}", shop.server.update)
    shop.api.on("POST /things/1/get", shop.server.read)
    shop.settle(limits={"cpu": 1})
    assert not shop.attempt(name="b").errors
    assert [write.json for write in shop.writes if write.body] == [{"name": "b"} | CARRIED[keys]]


@pytest.mark.parametrize("style", [style for style in STYLES if style != "wrapped PUT"])
def test_under_read_list_an_update_keeps_their_additions_and_what_the_api_filled_in(shop, style):
    attributes = f"quota: integer, {RULES}, members: {{type: list(string), compare: superset}}"
    shop.serve(attributes, style, LISTED, fills=UNSET)
    shop.settle(rules=[{"port": 1}], members=["ada"])
    shop.held["members"].append("theirs")
    shop.held["rules"][0]["note"] = "x"
    shop.settle(rules=[{"port": 2}], members=[])
    assert shop.held == UNSET | {"name": "a", "rules": [{"port": 2, "note": "x"}], "members": ["theirs"]}


@pytest.mark.parametrize("style", PATCHES)
def test_under_read_false_a_patch_is_built_from_the_state_alone(shop, style):
    shop.serve("size: integer, note: string", style, "read: false", fills=UNSET)
    shop.settle(size=1, note="n")
    shop.settle(size=2, note=None)
    assert shop.held == UNSET | {"name": "a", "size": 2}
    assert [request.method for request in shop.api.requests] == ["POST", "PATCH"]


def test_a_form_carries_unset_attributes_and_no_unmapped_field(shop):
    shop.serve("quota: integer", more="update: {encoding: form}", fills={"quota": 50, "acl": "x"})
    shop.api.on("PUT /things/1", lambda _: shop.held.update(name="b") or 204)
    shop.settle()
    shop.settle(name="b")
    assert [dict(parse_qsl(write.body.decode())) for write in shop.writes] == [{"name": "b", "quota": "50"}]


def test_a_merge_patch_carries_only_inside_a_list_that_changed(shop):
    shop.serve(f"{RULES}, {LIMITS}", "merge_patch", fills=INSIDE | UNMAPPED)
    shop.settle(rules=[{"port": 1}], limits={"cpu": 1})
    shop.held["rules"][0]["note"] = "x"
    shop.settle(limits={"cpu": 2})
    assert shop.bodies == [{"limits": {"cpu": 2}}]
    shop.settle(rules=[{"port": 1}, {"port": 2}])
    assert shop.bodies == [{"rules": [{"port": 1, "note": "x"}, {"port": 2}]}]


@pytest.mark.parametrize(
    ("keys", "methods"),
    [
        ("", ["GET", "PUT", "GET"]),
        ("update: PATCH", ["PATCH", "GET"]),
        ("update: {method: PATCH, encoding: merge_patch}", ["PATCH", "GET"]),
        ("update: {body: '{name: self.name}'}", ["PUT", "GET"]),
        ("read: false", ["PUT"]),
    ],
)
def test_the_read_before_an_update_is_made_only_where_something_might_be_carried(shop, keys, methods):
    shop.serve(more=keys)
    shop.settle()
    plan = shop.preview(name="b")
    shop.api.requests.clear()
    assert shop.carry_out(plan).diagnostics == ()
    assert [request.method for request in shop.api.requests] == methods


def test_the_read_before_an_update_does_not_change_response(shop):
    unlock = "{method: POST, path: '/things/{id}/unlock', body: false}"
    shop.serve(more=f"update: [{unlock}, {{query: {{ticket: '{{response.body.ticket}}'}}}}]", fills=UNMAPPED)
    shop.api.on("POST /things/1/unlock", {"ticket": "t-1"})
    shop.settle()
    shop.settle(name="b")
    assert (shop.writes[-1].query, shop.held) == ({"ticket": "t-1"}, UNMAPPED | {"name": "b"})


@pytest.mark.parametrize("style", [*WHOLE, *PLAIN_PATCHES])
def test_after_the_plan_a_configured_value_is_sent_as_planned_and_an_unset_one_as_it_is_now(shop, style):
    attributes = "size: integer, quota: integer, tier: {type: string, optional: true, computed: true}"
    shop.serve(attributes, style, fills={"quota": 50, "tier": "free"})
    shop.settle(size=1)
    plan = shop.preview(name="b")
    shop.held.update(size=9, quota=80, tier="gold")
    assert not shop.carry_out(plan).errors
    assert shop.held == {"name": "b", "size": 1, "quota": 80, "tier": "gold"}
    shop.assert_settled(name="b")


@pytest.mark.parametrize(
    ("keys", "configured"),
    [
        ("returned: never", None),
        ("computed: true, returned: once", None),
        ("sent: create", "x"),
        ("sent: never", "x"),
    ],
)
def test_some_attributes_are_never_carried(shop, keys, configured):
    shop.serve(f"seed: {{type: string, {keys}}}", store=lambda item: item | {"seed": "x"})
    shop.settle(seed=configured)
    shop.settle(name="b")
    assert shop.bodies == [{"name": "b"}]


@pytest.mark.parametrize("sent", ["create", "never"])
def test_a_second_put_restores_a_configured_value_that_the_first_wiped(shop, sent):
    shop.serve(f"seed: {{type: string, sent: {sent}}}", fills={"seed": "x"})
    shop.settle(seed="x")
    shop.settle(name="b")
    assert shop.bodies == [{"name": "b"}, {"name": "b", "seed": "x"}]


def test_the_fields_beside_a_changed_id_describe_the_old_object_and_are_not_carried(shop):
    shop.serve("site: {type: integer, field: site.id}", fills={"site": {"label": "Oslo"}})
    shop.settle(site=1)
    shop.settle(name="b")
    assert shop.held["site"] == {"id": 1, "label": "Oslo"}
    shop.settle(site=2)
    assert shop.held["site"] == {"id": 2}


def test_a_second_request_leaves_out_an_old_id_that_made_the_api_ignore_a_new_name(shop):
    sites = [{"id": 1, "name": "oslo"}, {"id": 2, "name": "rome"}]

    def store(item):
        by = "id" if "id" in item["site"] else "name"
        return item | {"site": next(site for site in sites if site[by] == item["site"][by])}

    shop.serve("site: {type: string, field: site.name}", store=store)
    shop.settle(site="oslo")
    shop.settle(site="rome")
    assert [body["site"] for body in shop.bodies] == [{"id": 1, "name": "rome"}, {"name": "rome"}]


@pytest.mark.parametrize(("config", "carried"), [({"password": "pw-4c1d"}, {}), ({}, {"password_hash": "h"})])
def test_the_hash_of_a_secret_is_carried_unless_the_secret_is_sent(shop, config, carried):
    password = "password: {type: string, sensitive: true, returned: never}"
    shop.serve(password, view=lambda item: without("password")(item) | {"password_hash": "h"})
    shop.settle(**config)
    shop.settle(name="b")
    assert shop.bodies == [{"name": "b"} | config | carried]


def test_deep_merge_carries_an_attribute_in_the_path_and_the_default_body_does_not(shop):
    shop.server = OneObject(shop.api)
    for update, carried in [("PUT", {}), ("{body: 'deep_merge(current, fields)'}", {"name": "1"})]:
        attributes = "{name: {type: string, required: true}, size: integer}"
        shop.map(f"path: /things/{{name}}\nupdate: {update}\nattributes: {attributes}")
        shop.api.on("GET /things/1", lambda _: shop.held | {"name": "1"})
        shop.server.held = {"size": 1}
        shop.import_("1")
        shop.settle(name="1", size=2)
        assert shop.bodies == [{"size": 2} | carried]


def test_the_members_of_a_list_that_is_not_shared_are_sent_as_planned(shop):
    shop.serve("members: list(string)")
    shop.settle(members=["ada"])
    plan = shop.preview(name="b")
    shop.held["members"].append("bob")
    assert shop.carry_out(plan).diagnostics == ()
    assert shop.held == {"name": "b", "members": ["ada"]}


def test_removing_an_object_removes_only_the_leaves_that_the_plan_shows(shop, style):
    shop.serve(LIMITS, style)
    shop.settle(limits={"cpu": 1})
    shop.held["limits"]["theirs"] = 1
    shop.settle(limits=None)
    # A PATCH sends null for a removed attribute, and a shallow API stores that.
    assert shop.held["limits"] == {"theirs": 1} | ({"cpu": None} if style == "shallow PATCH" else {})


def test_a_removed_object_or_map_goes_whole_if_the_rest_is_all_the_apis_own(shop, style):
    fills = {"limits": {"memory": 8}, "labels": {"system": "on"}}
    shop.serve(f"{LIMITS}, labels: map(string)", style, fills=fills)
    shop.settle(limits={"cpu": 1}, labels={"team": "a"})
    shop.settle(limits=None, labels=None)
    assert shop.held == {"name": "a"}


def test_a_removed_element_goes_whole(shop, style):
    shop.serve(NESTED, style)
    shop.settle(colour="red", **nested(1))
    add_at_every_depth(shop.held)
    shop.settle(rules=[], peers=[], zones={})
    assert [shop.held[name] for name in ("rules", "peers", "zones")] == [[], [], {}]


def test_a_removed_key_goes_at_any_depth(shop, style):
    shop.serve("labels: map(string), spec: dynamic, policy: json", style)
    shop.settle(
        labels={"a": "1", "b/~": "2"}, spec={"in": {"a": 1, "b": 2}}, policy='{"a": 1, "b": {"c": 2}}'
    )
    shop.settle(labels={"a": "1"}, spec={"in": {"a": 1}}, policy='{"a": 1}')
    assert shop.held == {"name": "a", "labels": {"a": "1"}, "spec": {"in": {"a": 1}}, "policy": {"a": 1}}


@pytest.mark.parametrize(
    ("style", "sent"), [("shallow PATCH", [{"a": "1"}]), ("deep PATCH", [{"a": "1"}, {"a": "1", "b": None}])]
)
def test_a_plain_patch_sends_null_for_a_removed_key_only_if_that_stays(shop, style, sent):
    shop.serve("labels: map(string)", style)
    shop.settle(labels={"a": "1", "b": "2"})
    shop.settle(labels={"a": "1"})
    assert [body["labels"] for body in shop.bodies] == sent


@pytest.mark.parametrize("style", PATCHES)
def test_a_patch_sends_a_write_only_value_only_when_its_version_changes(shop, style):
    shop.serve(PASSWORD, style, view=without("password"))
    shop.settle(password="first-pw", password_version=1)
    shop.settle(name="b", password="other-pw")
    assert shop.held == {"name": "b", "password": "first-pw"}
    shop.settle(password="third-pw", password_version=2)
    assert shop.held == {"name": "b", "password": "third-pw"}


def test_a_plain_patch_sends_a_write_only_value_along_with_a_change_in_its_top_level_field(shop):
    def view(item):
        return item | {"login": without("password")(item["login"])}

    shop.serve(
        f"login: {{type: object, attributes: {{user: string, {PASSWORD}}}}}", "shallow PATCH", view=view
    )
    login = {"user": "ada", "password": "first-pw", "password_version": 1}
    shop.settle(login=login)
    shop.settle(name="b", login=login | {"password": "other-pw"})
    assert shop.held["login"] == {"user": "ada", "password": "first-pw"}
    shop.settle(login=login | {"user": "bob", "password": "third-pw"})
    assert shop.held["login"] == {"user": "bob", "password": "third-pw"}


@pytest.mark.parametrize("style", WHOLE)
def test_a_whole_update_always_sends_a_write_only_value(shop, style):
    shop.serve(PASSWORD, style, view=without("password"))
    shop.settle(password="first-pw", password_version=1)
    shop.settle(name="b")
    assert shop.held == {"name": "b", "password": "first-pw"}


def test_a_field_whose_encoded_value_changes_only_through_scope_is_sent(shop, style):
    password = """password: {type: string, sensitive: true, returned: never, field: credential,
        encode: "join(':', [scope().self.name, @])"}"""
    shop.serve(password, style, view=without("credential"))
    shop.settle(password="pw-4c1d")
    shop.settle(name="b")
    assert shop.held == {"name": "b", "credential": "b:pw-4c1d"}


NEEDS_FIELDS = 'needs a read, and an update whose body uses "fields"'


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("preserve: acl", "list"),
        ("preserve: [1]", "text"),
        ("preserve: ['acl[0]']", "only names and dots"),
        ("preserve: [max-size]", "double quotes"),
        ("preserve: true\nread: false", NEEDS_FIELDS),
        ("preserve: [acl]\nupdate: false", NEEDS_FIELDS),
        ("preserve: true\nupdate: {body: '{name: self.name}'}", NEEDS_FIELDS),
        ("preserve: true\nupdate: {body: 'merge(current, fields)'}", NEEDS_FIELDS),
    ],
)
def test_check_refuses_a_preserve_that_is_malformed_or_could_not_take_effect(shop, capsys, keys, words):
    shop.remap(more=keys)
    assert main(["check", str(shop.path)]) == 1
    (error,) = "".join(capsys.readouterr()).splitlines()
    assert "shop.yaml:7:" in error and "preserve" in error and words in error


def test_a_merge_patch_leaves_out_a_set_that_is_only_in_another_order(shop):
    shop.serve("rules: {type: set(object), attributes: {host: string}}", "merge_patch")
    shop.settle(rules=[{"host": "a"}, {"host": "b"}])
    shop.settle(name="b", rules=[{"host": "b"}, {"host": "a"}])
    assert shop.bodies == [{"name": "b"}]


@pytest.mark.parametrize("more", ["", "preserve: [acl]", "preserve: false"])
def test_a_json_patch_removes_a_maps_object_whole(shop, more):
    shop.serve("backends: {type: map(object), attributes: {host: string}}", "json_patch", more)
    shop.settle(backends={"a": {"host": "x"}, "b": {"host": "y"}})
    shop.held["backends"]["a"]["weight"] = 1
    shop.settle(backends={"b": {"host": "y"}})
    assert shop.held["backends"] == {"b": {"host": "y"}}


def test_an_update_is_not_built_on_a_first_read_that_is_not_the_object(shop, api):
    shop.serve("size: integer", more="read: ['GET /things/{id}', 'GET /things/{id}/size']")
    api.on("GET /things/1/size", lambda _: {"size": 1})
    shop.settle(size=1)
    shop.held["owner"] = "them"
    plan = shop.preview(name="b")
    api.on("GET /things/1", lambda _: {"status": "ok"})
    assert shop.carry_out(plan).errors
    assert shop.held == {"name": "a", "size": 1, "owner": "them"}
