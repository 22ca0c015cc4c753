"""State that release 0.1.0 wrote opens with no write, and still tells the API's own doing from drift.

The tests see only what a CLI would, so they hold whatever the private bytes become.
"""

import base64
import shutil
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from restprov.values.jsontext import dump_json, parse_json
from tests.fixtures.write_shared import serve
from tests.support.client import Client, Result

FOLDER = Path(__file__).parents[2] / "fixtures" / "format_1_shared"
RESOURCES = {one["name"]: one for one in parse_json((FOLDER / "state.json").read_bytes())["resources"]}
UNMAPPED = {"colour", "device"}


def released_objects():
    return parse_json((FOLDER / "objects.json").read_bytes())


def by_name(objects):
    return {item["name"]: item for items in objects for item in items}


def parts(data, path=()):
    """Yield the path and value of each part of JSON data, at every depth."""
    for step, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield (*path, step), value
        if isinstance(value, dict | list):
            yield from parts(value, (*path, step))


def is_managed(name, path, value):
    """Whether an outside change to this part of the API's object has to show in a plan."""
    is_secret = path[-1] in ("pin", "key")
    is_theirs = "theirs" in (path[-1], value) or (name, *path[:2]) == ("shared", "grants", 0)
    # Under `superset`, others own all that the configuration doesn't set.
    is_unset_superset = path[0] == "annotations" and ("revision" in path or name in ("filled", "overridden"))
    # Drift in an unset value never replaces the object.
    is_fixed = (
        path[0] in ("region", "zone") and RESOURCES[name]["instances"][0]["attributes"][path[0]] is None
    )
    return not (path[-1] in ("id", *UNMAPPED) or is_fixed or is_secret or is_theirs or is_unset_superset)


def other_values(name, path, value):
    """Yield a different value, and an empty one."""
    is_superset = path[0] == "annotations" or name == "shared"
    if isinstance(value, bool):
        yield not value
    elif not isinstance(value, dict | list):
        yield value + ("9" if isinstance(value, str) else 9)
    elif isinstance(value, list) and not is_superset:
        has_objects = value and isinstance(value[0], dict)
        yield [*value, value[0] | {"port": 9, "label": "9", "size": 9} if has_objects else "9"]
    elif path == ("labels",):
        yield value | {"added": "9"}
    # An imported value that is empty and unset plans no change.
    if value and value is not True and (name, path) != ("moved", ("status",)):
        yield "0" if path == ("sizeMm",) else type(value)()


# Values for attributes that are unset, and that the API's objects lack.
ADDITIONS = [
    *((name, ("comment",), "added") for name in ("filled", "respelled", "overridden")),
    ("filled", ("hints",), {"a": "b"}),
    ("filled", ("payload",), [1]),
    ("filled", ("document",), {"a": 1}),
    ("filled", ("owner",), {"login": "eve"}),
    *((name, ("limits", "swap"), "1Gi") for name in ("filled", "respelled")),
    *(("children", (field, 0, "comment"), "added") for field in ("rules", "peers", "hops")),
    ("children", ("zones", "inner", "comment"), "added"),
    ("children", ("fallback", "comment"), "added"),
    ("children", ("groups", 0, "rules", 1, "comment"), "added"),
    *((name, ("login",), {"user": "eve"}) for name in ("imported", "moved")),
]
CHANGES = ADDITIONS + [
    (name, path, other)
    for name, item in by_name(released_objects().values()).items()
    for path, value in parts(item)
    if is_managed(name, path, value)
    for other in other_values(name, path, value)
]


def put(item, path, value):
    reduce(getitem, path[:-1], item)[path[-1]] = value


@pytest.fixture
def collections(api):
    collections = serve(api)
    for path, items in released_objects().items():
        collections[path].items = {item["id"]: item for item in items}
    return collections


@pytest.fixture
def objects(collections):
    """A function that gives the API's objects as they are now, by name."""
    return lambda: by_name(collection.items.values() for collection in collections.values())


@pytest.fixture
def client(api, collections):
    with Client(FOLDER / "mapping.yaml") as client:
        assert client.configure(base_url=api.url).ok
        yield client


@pytest.fixture
def released(workspace, api, collections):
    """A workspace with the released state and its configuration."""
    workspace.install(FOLDER / "mapping.yaml")
    workspace.env["SHOP_BASE_URL"] = api.url
    shutil.copy(FOLDER / "main.tf", workspace.directory)
    shutil.copy(FOLDER / "state.json", workspace.directory / "terraform.tfstate")
    return workspace


def opened(client, name):
    """Return the stored object and its configuration, which is what the state holds less the ID."""
    (instance,) = RESOURCES[name]["instances"]
    attributes, private = dump_json(instance["attributes"]).encode(), base64.b64decode(instance["private"])
    stored = client.upgrade(Result(RESOURCES[name]["type"], attributes, private, instance["identity"])).ok
    return stored, stored.state | {"id": None}


def assert_plans_nothing(client, config, stored):
    read = client.refresh(stored)
    plan = client.plan(stored.type, config, read)
    assert (plan.action, read.diagnostics, plan.diagnostics) == ("no-op", (), ())
    return read


def assert_plan_is_empty(workspace, *options):
    plan = workspace.plan(*options)
    assert (plan.changed, plan.exit_code, plan.warnings) == ({}, 0, [])


def assert_only_the_name_changed(item, name):
    """Whatever others added, the API filled in or an import kept is as the release left it."""
    assert item | {"name": name} == by_name(released_objects().values())[name]


def test_it_plans_empty_before_and_after_a_refresh_is_saved(released, api):
    assert_plan_is_empty(released, "-refresh=false")
    assert api.log == []
    assert_plan_is_empty(released)
    assert released.apply("-refresh-only").warnings == []
    assert_plan_is_empty(released)
    assert_plan_is_empty(released, "-refresh=false")
    assert api.writes == []


@pytest.mark.parametrize("name", RESOURCES)
def test_each_object_plans_nothing_however_often_it_is_read(client, api, name):
    stored, config = opened(client, name)
    unread = client.plan(stored.type, config, stored)
    assert (unread.action, unread.diagnostics) == ("no-op", ())
    for _ in range(3):
        stored = assert_plans_nothing(client, config, stored)
    assert api.writes == []


@pytest.mark.parametrize("when", ["before the upgrade", "after the first refresh"])
@pytest.mark.parametrize("name", RESOURCES)
def test_an_outside_change_to_any_value_is_drift(client, api, objects, name, when):
    stored, config = opened(client, name)
    if when == "after the first refresh":
        stored = client.refresh(stored).ok
    item, missed = objects()[name], []
    original = dump_json(item)
    changes = [(path, value) for owner, path, value in CHANGES if owner == name]
    for path, value in changes:
        put(item, path, value)
        # Read twice, since the first read must not take the change for the API's own doing.
        read = client.refresh(client.refresh(stored).ok).ok
        plan = client.plan(stored.type, config, read).ok
        attribute = "size" if path[0] == "sizeMm" else path[0]
        if plan.action not in ("update", "replace") or plan[attribute] == read[attribute]:
            missed.append((path, value, plan.action))
        item.clear()
        item.update(parse_json(original))
    assert changes and missed == []
    assert api.writes == []


def test_the_cli_plans_to_undo_changes_made_before_the_upgrade(released, objects):
    changes = {
        "shop_widget.filled": (("status",), ""),
        "shop_widget.respelled": (("slug",), "other"),
        "shop_widget.overridden": (("note",), "added"),
        "shop_firewall.children": (("zones", "inner", "protocol"), "UDP"),
        "shop_page.echoed": (("title",), "other"),
        "shop_team.shared": (("annotations", "team"), "other"),
        "shop_account.imported": (("note",), "added"),
        "shop_account.rewritten": (("admin",), True),
        "shop_account.moved": (("status",), "locked"),
    }
    for address, (path, value) in changes.items():
        put(objects()[address.partition(".")[2]], path, value)
    plan = released.plan()
    assert plan.actions == dict.fromkeys(changes, "update")
    assert plan.changed == {address: {".".join(path)} for address, (path, _) in changes.items()}


def test_what_others_added_to_shared_values_before_the_upgrade_is_no_drift(client, objects):
    team = objects()["shared"]
    team["annotations"] |= {"theirs": "changed", "more": "added"}
    team["members"].append("eve")
    team["steps"].remove("theirs")
    team["document"]["more"] = team["spec"]["more"] = "added"
    team["grants"].append({"user": "eve", "role": "reader"})
    stored, config = opened(client, "shared")
    assert_plans_nothing(client, config, stored)


def test_an_attribute_that_is_mapped_along_with_the_upgrade_is_no_drift(tmp_path, api, collections):
    mapping = (FOLDER / "mapping.yaml").read_text().replace("retries:", "colour: string\n      retries:")
    with Client.of(tmp_path, mapping) as client:
        assert client.configure(base_url=api.url).ok
        stored, config = opened(client, "filled")
        assert "colour" in config
        assert_plans_nothing(client, config, assert_plans_nothing(client, config, stored))


@pytest.mark.parametrize("options", [(), ("-refresh=false",)], ids=["refreshed", "unrefreshed"])
def test_a_rename_as_the_first_apply_changes_nothing_else(released, objects, options):
    released.env["TF_VAR_suffix"] = "-2"
    plan = released.plan(*options)
    assert list(plan.actions.values()) == ["update"] * len(RESOURCES)
    assert all(changed == {"name"} for changed in plan.changed.values())
    assert released.apply_plan().warnings == []
    assert objects().keys() == {f"{name}-2" for name in RESOURCES}
    for name in RESOURCES:
        assert_only_the_name_changed(objects()[f"{name}-2"], name)
    assert_plan_is_empty(released)


@pytest.mark.parametrize("refresh", [True, False], ids=["refreshed", "unrefreshed"])
@pytest.mark.parametrize("name", RESOURCES)
def test_each_object_survives_two_renames(client, objects, name, refresh):
    stored, config = opened(client, name)
    for new_name in (f"{name}-2", f"{name}-3"):
        config = config | {"name": new_name}
        plan = client.plan(stored.type, config, client.refresh(stored).ok if refresh else stored)
        stored = client.apply(plan)
        assert (plan.action, plan.diagnostics, stored.diagnostics) == ("update", (), ())
        assert_only_the_name_changed(objects()[new_name], name)
        assert_plans_nothing(client, config, stored)
