"""While the provider's block isn't known, work is deferred where that is allowed, and nothing is sent."""

import pytest

from restprov.plugin.stubs import tfplugin6_pb2 as pb
from tests.support.client import UNKNOWN, Client, Result, diagnostics, encode
from tests.support.mock_api import MockApi

MAPPING = """
    version: 1
    provider: {name: shop, base_url: "URL"}
    resources:
      widget:
        path: /widgets
        list: GET /widgets
        attributes:
          id: {type: string, computed: true}
          key: {type: string, write_only: true}
    ephemeral_resources:
      token: {open: POST /tokens, attributes: {secret: {type: string, computed: true}}}
    actions:
      flush: {invoke: POST /flush}
"""
STORED = Result("shop_widget", {"id": "1", "key": None, "key_version": None}, b"", {"id": "1"})


@pytest.fixture
def client(tmp_path, api):
    with Client.of(tmp_path, MAPPING.replace("URL", api.url), grpc=True) as client:
        assert client.configure(base_url=UNKNOWN).diagnostics == ()
        yield client
    assert api.log == []


def open_token(client):
    type_ = client.type_of("ephemeral_resource", "shop_token")
    return client.rpc("OpenEphemeralResource", type_name="shop_token", config=encode(type_, {}))


def test_the_cli_plans_with_no_request_and_applies_at_the_address_that_it_learns(workspace, api):
    with MockApi() as fallback:
        widgets = api.collection("/widgets")
        workspace.install(MAPPING.replace("URL", fallback.url))
        workspace.write(f"""
            resource "terraform_data" "server" {{ input = "{api.url}" }}
            provider "shop" {{ base_url = terraform_data.server.output }}
            resource "shop_widget" "a" {{ key = "hush" }}
        """)
        assert workspace.plan().actions["shop_widget.a"] == "create"
        assert api.log == []
        workspace.apply_plan()
        assert widgets.items == {"1": {"id": "1", "key": "hush"}}

        api.requests.clear()
        plan = workspace.plan("-replace=terraform_data.server")
        assert plan.actions == {"terraform_data.server": "replace"}
        assert "wasn't refreshed" in plan.warnings[0]
        workspace.write('data "shop_widget" "a" { id = "1" }\nephemeral "shop_token" "t" {}', "reads.tf")
        errors = workspace.plan("-replace=terraform_data.server", fails=True).errors
        assert ["no value yet for base_url" in error for error in errors] == [True, True]
        assert api.log == fallback.log == []


def test_everything_is_deferred_for_a_client_that_allows_it(client):
    client.capabilities.deferral_allowed = True
    refreshed = client.refresh(STORED)
    results = [
        refreshed,
        client.plan("shop_widget", {}),
        client.plan("shop_widget", None, STORED),
        client.import_("shop_widget", "1"),
        client.read_data("shop_widget_list", {}),
    ]
    assert [(result.deferred, result.diagnostics) for result in results] == [(True, ())] * len(results)
    assert (refreshed.state, refreshed.identity) == (STORED.state, STORED.identity)
    for response in (open_token(client), client.rpc("PlanAction", action_type="shop_flush")):
        assert response.deferred.reason == pb.Deferred.PROVIDER_CONFIG_UNKNOWN


def test_nothing_is_deferred_for_any_other_client(client):
    refreshed, planned = client.refresh(STORED), client.plan("shop_widget", {})
    assert (refreshed.state, refreshed.deferred, len(refreshed.warnings)) == (STORED.state, False, 1)
    assert (planned.action, planned.deferred) == ("create", False)
    (listed,) = client.rpc("ListResource", type_name="shop_widget")
    for errors in (
        client.import_("shop_widget", "1").errors,
        client.read_data("shop_widget_list", {}).errors,
        client.apply(planned).errors,
        diagnostics(listed.diagnostic),
        diagnostics(open_token(client).diagnostics),
    ):
        assert [error.summary for error in errors] == ["The provider's configuration isn't known yet"]
