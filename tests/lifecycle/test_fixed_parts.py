"""When a child that no update can change replaces the object, and when it doesn't."""

import pytest

from tests.support.client import UNKNOWN

ZONE = "{type: string, force_new: true}"
CHOSEN_ZONE = "{type: string, force_new: true, optional: true, computed: true}"
COLLECTIONS = ["type: list(object)", "type: set(object)", "type: list(object), compare: unordered"]


def in_east(item):
    return item | {"disks": [{"zone": "east"} | disk for disk in item["disks"]]}


@pytest.mark.parametrize("collection", COLLECTIONS)
@pytest.mark.parametrize("size", [5, UNKNOWN])
def test_a_fixed_child_that_the_api_chose_outlives_a_change_to_its_sibling(shop, collection, size):
    shop.things(f"disks: {{{collection}, attributes: {{size: integer, zone: {CHOSEN_ZONE}}}}}", in_east)
    shop.apply({"disks": [{"size": 1}, {"size": 2, "zone": "west"}]})
    assert shop.plan({"disks": [{"size": size}, {"size": 6, "zone": "west"}]}).action == "update"
    assert shop.plan({"disks": [{"size": size}, {"size": 6, "zone": "north"}]}).action == "replace"
    assert shop.apply({"disks": [{"size": 5}, {"size": 6, "zone": "west"}]}).diagnostics == ()
    assert sorted(disk["zone"] for disk in shop.stored["disks"]) == ["east", "west"]


@pytest.mark.parametrize("collection", COLLECTIONS)
def test_setting_a_fixed_child_to_what_the_api_filled_in_replaces_nothing(shop, collection):
    shop.things(f"disks: {{{collection}, attributes: {{size: integer, zone: {ZONE}}}}}", in_east)
    shop.apply({"disks": [{"size": 1}]})
    assert shop.plan({"disks": [{"size": 1, "zone": "west"}]}).action == "replace"
    assert shop.plan({"disks": [{"size": 1, "zone": "east"}]}).action == "update"
    assert shop.apply({"disks": [{"size": 1, "zone": "east"}]}).diagnostics == ()


@pytest.mark.parametrize("collection", COLLECTIONS)
def test_an_import_is_not_replaced_for_a_child_that_is_unconfigured_or_unreadable(shop, collection):
    key = "{type: string, force_new: true, returned: never}"
    things = shop.things(f"disks: {{{collection}, attributes: {{size: integer, zone: {ZONE}, key: {key}}}}}")
    things.add({"id": "1", "disks": [{"size": 1, "zone": "east"}]})
    shop.import_("1")
    assert shop.plan({"disks": [{"size": 2}]}).action == "update"
    assert shop.plan({"disks": [{"size": 2, "zone": "east", "key": "k"}]}).action == "update"
    assert shop.plan({"disks": [{"size": 2, "zone": "west"}]}).action == "replace"


@pytest.mark.parametrize(
    ("type_", "outside", "action"),
    [
        ("object", {"zone": "east"}, "no-op"),
        ("object", {"zone": "east", "size": 1}, "update"),
        ("list(object)", [{"zone": "east", "size": 1}], "update"),
        ("map(object)", {"a": {"zone": "east"}}, "update"),
        ("map(object)", {"a": {"zone": "east", "size": 1}}, "update"),
    ],
)
def test_drift_in_an_unset_attribute_never_replaces_through_a_child(shop, type_, outside, action):
    items = shop.things(f"disk: {{type: {type_}, attributes: {{size: integer, zone: {ZONE}}}}}").items
    shop.apply({})
    items["1"]["disk"] = outside
    assert shop.plan({}).action == action
    assert shop.apply({}).diagnostics == ()
    assert shop.plan({}).action == "no-op"


def test_an_import_is_not_replaced_for_an_empty_child_that_it_stored_as_null(shop):
    children = "{size: integer, fast: {type: bool, force_new: true}}"
    things = shop.things(f"disks: {{type: list(object), attributes: {children}}}")
    things.add({"id": "1", "disks": [{"size": 1, "fast": False}]})
    shop.import_("1")
    assert shop.plan({"disks": [{"size": 2, "fast": False}]}).action == "update"
    assert shop.plan({"disks": [{"size": 2, "fast": True}]}).action == "replace"


OPTIONS = """
version: 1
provider: {name: shop}
resources:
  thing:
    path: /things
    attributes:
      id: {type: string, computed: true}
      name: string
      note: string
      zone: {type: string, force_new: true}
      extra: dynamic
      disks:
        type: set(object)
        attributes:
          size: integer
          zone: {type: string, force_new: true, optional: true, computed: true}
"""
THING = """
resource "terraform_data" "later" { input = %(size)s }
resource "shop_thing" "a" {
  name  = "%(name)s"
  note  = "%(name)s"
  zone  = "%(zone)s"
  extra = { none = tostring(null), sizes = toset([9, terraform_data.later.output]), empty = tolist([]) }
  disks = [{ size = terraform_data.later.output }]
  lifecycle {
    ignore_changes        = [note]
    create_before_destroy = true
  }
}
"""


def test_the_real_clis_options_work_on_one_object(workspace, api):
    items = api.collection("/things", store=in_east).items
    workspace.install(OPTIONS)
    workspace.env["SHOP_BASE_URL"] = api.url
    workspace.write(THING % {"name": "a", "zone": "x", "size": 1})
    assert workspace.apply().warnings == []
    items["1"]["note"] = "theirs"
    workspace.write(THING % {"name": "b", "zone": "x", "size": 2})
    assert workspace.plan().actions["shop_thing.a"] == "update"
    assert workspace.apply_plan().warnings == []
    assert (items["1"]["note"], items["1"]["disks"]) == ("theirs", [{"size": 2, "zone": "east"}])
    assert workspace.apply("-refresh=false", "-replace=shop_thing.a").warnings == []
    assert [str(write) for write in api.writes[-2:]] == ["POST /things", "DELETE /things/1"]
    assert workspace.plan().actions == {}
