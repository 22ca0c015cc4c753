"""What the RPCs of resources add to the lifecycle: identities, `provider_meta` and destroy plans."""

import json
from textwrap import dedent

import pytest

from tests.support.client import Client

MAPPING = """
    version: 1
    provider:
      name: shop
      meta:
        module_name: {type: string, default: root}
      headers: {X-Module: "{meta.module_name}"}
    resources:
      widget:
        path: /shelves/{shelf}/widgets
        read: GET /shelves/{shelf}/widgets/{name}
        update: PUT /shelves/{shelf}/widgets/{prior.name}
        attributes:
          shelf: {type: integer, required: true}
          name: {type: string, required: true, force_new: false, field: name}
      record:
        path: /records
        delete: false
        attributes:
          id: {type: string, computed: true}
          kind: {type: string, force_new: true}
      ticket:
        path: /records
        attributes:
          id: {type: string, computed: true, sensitive: true}
"""


@pytest.fixture
def widgets(api):
    widgets = api.collection("/shelves/1/widgets", key="name")
    api.on(
        "PUT /shelves/1/widgets/{id}", lambda request: widgets.delete(request) and widgets.add(request.json)
    )
    return widgets


@pytest.fixture
def client(tmp_path, api, widgets):
    api.collection("/records")
    with Client.of(tmp_path, MAPPING) as client:
        assert client.configure(base_url=api.url).ok
        yield client


@pytest.mark.cli("terraform")
def test_an_object_is_imported_by_identity_and_its_identity_follows_a_rename(workspace, api, widgets):
    widgets.add({"name": "a/b"})
    workspace.install(MAPPING)
    workspace.env["SHOP_BASE_URL"] = api.url
    resource = 'resource "shop_widget" "a" {\n  shelf = 1\n  name = "NAME"\n}\n'
    block = 'import {\n  to = shop_widget.a\n  identity = { shelf = 1, name = "a/b" }\n}\n'
    workspace.write(resource.replace("NAME", "a/b") + block)
    workspace.apply()
    assert workspace.instances["shop_widget.a"]["identity"] == {"shelf": 1, "name": "a/b"}
    workspace.write(resource.replace("NAME", "new"))
    workspace.apply()
    assert workspace.instances["shop_widget.a"]["identity"] == {"shelf": 1, "name": "new"}
    assert workspace.plan().actions == {}
    assert [request.method for request in api.writes] == ["PUT"]


def test_a_module_names_itself_in_a_header_and_a_destroy_plan_warns_of_what_stays(workspace, api):
    records = api.collection("/records")
    workspace.install(MAPPING)
    workspace.env["SHOP_BASE_URL"] = api.url
    workspace.write(
        """
        terraform {
          required_providers {
            shop = { source = "local/restprov/shop" }
          }
          provider_meta "shop" { module_name = "billing" }
        }
        resource "shop_record" "a" { kind = "inner" }
        data "shop_record" "a" { id = shop_record.a.id }
        """,
        "inner/main.tf",
    )
    workspace.write('module "inner" { source = "./inner" }\nresource "shop_record" "a" { kind = "outer" }')
    workspace.apply()
    plan = workspace.plan("-destroy")
    assert "isn't deleted" in plan.warnings[0]
    for request in api.requests:
        kind = (request.json if request.body else records.items[request.params["id"]])["kind"]
        assert request.headers["X-Module"] == {"inner": "billing", "outer": "root"}[kind]


def test_a_replacement_warns_in_its_plan_that_the_old_object_stays(client):
    record = client.converge("shop_record", {"kind": "a"}).ok
    assert client.plan("shop_record", {"kind": "a"}, record).warnings == []
    assert "isn't deleted" in client.plan("shop_record", {"kind": "b"}, record).warnings[0]


def test_the_plan_of_a_rename_shows_the_new_identity(client):
    widget = client.converge("shop_widget", {"shelf": 1, "name": "a"}).ok
    assert client.plan("shop_widget", {"shelf": 1, "name": "b"}, widget).identity == {"shelf": 1, "name": "b"}


def test_a_failed_update_keeps_the_identity_and_private_bytes(client, api):
    widget = client.converge("shop_widget", {"shelf": 1, "name": "a"}).ok
    api.on("PUT /shelves/1/widgets/a", 400)
    failed = client.converge("shop_widget", {"shelf": 1, "name": "b"}, widget)
    assert failed.errors
    assert (failed.state, failed.identity, failed.private) == (widget.state, widget.identity, widget.private)


def test_a_sensitive_identity_is_not_given_to_the_cli_which_could_not_hide_it(client):
    assert "shop_ticket" not in client.identities
    assert client.converge("shop_ticket", {}).ok.identity is None
    assert client.import_("shop_ticket", "1").ok["id"] == "1"


@pytest.mark.cli("terraform")
def test_state_without_an_identity_opens_although_the_resource_has_a_version(workspace, api):
    api.collection("/records")
    workspace.env["SHOP_BASE_URL"] = api.url
    workspace.install(dedent(MAPPING).replace("delete: false", "version: 1"))
    workspace.write('resource "shop_record" "a" {}')
    workspace.apply()
    path = workspace.directory / "terraform.tfstate"
    state = json.loads(path.read_text())
    (instance,) = state["resources"][0]["instances"]
    del instance["identity"], instance["identity_schema_version"]
    path.write_text(json.dumps(state))
    assert workspace.plan().actions == {}
    workspace.apply()
    assert workspace.instances["shop_record.a"]["identity"] == {"id": "1"}
