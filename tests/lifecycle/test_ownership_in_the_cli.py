"""Who owns a value, under the real CLIs, which check each plan against the configuration."""

import pytest

from tests.lifecycle.one_object import OneObject, without
from tests.support.mock_api import Reply

MAPPING = """
version: 1
provider: {name: shop}
resources:
  thing:
    path: /things
    KEYS
    delete: {query: {purge: "{purge}"}}
    attributes:
      id: {type: string, computed: true}
      name: {type: string, required: true}
      quota: integer
      enabled: bool
      region: {type: string, force_new: true}
      pin: {type: string, sensitive: true}
      purge: {type: bool, sent: never, returned: never}
      tags: map(string)
      spec: dynamic
      labels: {type: map(string), compare: superset}
      containers:
        type: list(object)
        compare: superset
        key: name
        attributes: {name: {type: string, required: true}, image: string}
      MORE
"""
THING = "shop_thing.a"
IMPORT = f'import {{\n to = {THING}\n id = "1"\n}}\n'
SIDECAR = {"name": "sidecar", "image": "theirs"}


def install(workspace, api, keys="", more=""):
    workspace.install(MAPPING.replace("KEYS", keys).replace("MORE", more))
    workspace.env["SHOP_BASE_URL"] = api.url


def block(*lines):
    return "\n".join(['resource "shop_thing" "a" {', *lines, "}\n"])


def shared(team, image):
    return f'labels = {{ team = "{team}" }}\ncontainers = [{{ name = "app", image = "{image}" }}]'


def assert_plan_is_empty(workspace, *options):
    plan = workspace.plan(*options)
    assert (plan.exit_code, plan.warnings) == (0, [])


def test_a_put_changes_only_what_the_plan_shows_on_a_strict_api_with_etags_and_masks(workspace, api):
    fills = {"quota": 50, "region": "east", "spec": {"own": 1}}
    server = OneObject(api, fills=fills, view=lambda item: item | {"serial_no": "s-1"})
    install(workspace, api)
    workspace.write(block('name = "a"', "spec = { size = 1 }", shared("a", "v1")))
    assert workspace.apply().warnings == []
    server.held["labels"]["audit"] = "on"
    server.held["containers"] = [SIDECAR, {"name": "app", "image": "v1", "cpu": 2}]
    server.held["spec"]["size"] = 9

    @api.route("* /things/1")
    def guard(request):
        etag = '"2"' if "acl" in server.held else '"1"'
        if request.method == "GET":
            return Reply(200, server.read(request), {"ETag": etag})
        server.held["acl"] = ["ops"]
        if request.headers["If-Match"] != '"2"':
            return 412
        return Reply(400, 'json: unknown field "serial_no"') if "serial_no" in request.json else None

    workspace.write(block('name = "b"', 'region = "east"', "spec = { size = 1 }", shared("b", "v2")))
    plan = workspace.plan()
    assert plan.actions == {THING: "update"}
    assert plan.changed == {THING: {"name", "region", "spec.size", "labels.team", "containers[0].image"}}
    assert workspace.apply_plan().warnings == []
    assert server.held == fills | {
        "name": "b",
        "acl": ["ops"],
        "spec": {"own": 1, "size": 1},
        "labels": {"team": "b", "audit": "on"},
        "containers": [SIDECAR, {"name": "app", "image": "v2", "cpu": 2}],
    }

    server.held["token"] = "****"
    api.requests.clear()
    workspace.write(block('name = "c"', 'region = "east"', "spec = { size = 1 }", shared("b", "v2")))
    (error,) = workspace.apply(fails=True).errors
    assert "token" in error and "preserve" in error and api.writes == []


def test_a_patch_removes_only_ours_and_leaves_a_write_only_value_alone(workspace, api):
    server = OneObject(api, "deep PATCH", view=without("password"))
    install(workspace, api, "update: PATCH", "password: {type: string, write_only: true}")
    usual = 'name = "a"\npassword_version = 1'
    workspace.write(block(usual, 'password = "first-pw"', 'tags = { a = "1", b = "2" }', shared("a", "v1")))
    workspace.apply()
    server.held["labels"]["audit"] = "on"
    server.held["containers"].append(SIDECAR)
    workspace.write(block(usual, 'password = "other-pw"', 'tags = { a = "1" }'))
    assert workspace.apply().warnings == []
    theirs = {"labels": {"audit": "on"}, "containers": [SIDECAR]}
    assert server.held == {"name": "a", "password": "first-pw", "tags": {"a": "1"}} | theirs

    api.requests.clear()
    workspace.write(block(usual, 'password = "other-pw"', 'tags = { a = "1" }', "purge = true"))
    assert workspace.apply().warnings == []
    assert workspace.state[THING]["purge"] is True and api.writes == []


def test_a_create_by_put_is_conditional_and_adopting_keeps_what_preserve_lists(workspace, api):
    items = {"old": {"value": "0", "quota": 50, "acl": ["ops"], "cache": "x"}}
    api.on("GET /things/{name}", lambda request: items.get(request.params["name"]))
    api.on("PUT /things/{name}", lambda request: items.update({request.params["name"]: request.json}) or 204)
    workspace.install("""
        version: 1
        provider: {name: shop}
        resources:
          thing:
            path: /things/{name}
            adopt: true
            preserve: [acl]
            attributes: {name: {type: string, required: true}, value: string, quota: integer}
    """)
    workspace.env["SHOP_BASE_URL"] = api.url
    workspace.write(block('for_each = toset(["old", "new"])', "name = each.key", 'value = "1"'))
    assert workspace.apply().warnings == []
    assert items == {"old": {"value": "1", "quota": 50, "acl": ["ops"]}, "new": {"value": "1"}}
    conditions = {write.path: write.headers["If-None-Match"] for write in api.writes}
    assert conditions == {"/things/old": None, "/things/new": "*"}


@pytest.fixture
def existing(workspace, api):
    """An object that someone else has made."""
    install(workspace, api)
    server = OneObject(api)
    server.held = {
        "name": "a",
        "quota": 50,
        "enabled": False,
        "pin": "1234-old",
        "labels": {"team": "a", "audit": "on"},
        "containers": [SIDECAR, {"name": "app", "image": "v1"}],
    }
    return server


def test_an_import_plans_nothing_and_the_first_change_keeps_what_is_not_ours(workspace, api, existing):
    before = dict(existing.held)
    workspace.write(IMPORT + block('name = "a"', "quota = 50", shared("a", "v1")))
    assert workspace.apply().warnings == [] and api.writes == []
    workspace.write(block('name = "a"', shared("b", "v2")))
    summaries = {warning.summary for warning in workspace.apply().warnings}
    assert summaries == {"Other people's values in this shop_thing stay"}
    assert existing.held == without("quota")(before) | {
        "labels": {"team": "b", "audit": "on"},
        "containers": [SIDECAR, {"name": "app", "image": "v2"}],
    }
    assert_plan_is_empty(workspace)


def test_generated_configuration_imports_with_no_write(workspace, api, existing):
    # A default provider block lets the CLI find the provider of an import that has no resource block yet.
    workspace.write(IMPORT + 'provider "shop" {}\n')
    assert workspace.plan("-generate-config-out=generated.tf").actions == {THING: "no-op"}
    generated = " ".join((workspace.directory / "generated.tf").read_text().split())
    assert "quota = 50" in generated and "1234-old" not in generated


@pytest.mark.parametrize(("ignored", "name"), [("[quota, labels, containers]", "b"), ("all", "a")])
def test_ignore_changes_keeps_imported_values(workspace, api, existing, ignored, name):
    before = dict(existing.held)
    workspace.write(IMPORT + block('name = "b"', f"lifecycle {{ ignore_changes = {ignored} }}"))
    assert workspace.apply().warnings == []
    assert existing.held == before | {"name": name}
    assert len(api.writes) == (name == "b")
    existing.held["quota"] = 80
    assert_plan_is_empty(workspace)
