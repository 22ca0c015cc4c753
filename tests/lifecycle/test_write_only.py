"""Write-only values reach the API and nothing else."""

import base64
import zipfile

import pytest

from tests.support.client import UNKNOWN, Client

MAPPING = """
    version: 1
    provider: {name: shop}
    resources:
      user:
        path: /users
        attributes: &user
          id: {type: string, computed: true}
          name: {type: string, required: true}
          password: {type: string, write_only: true}
          logins:
            type: list(object)
            attributes:
              host: string
              key: {type: string, write_only: true}
      patched:
        path: /users
        update: {method: PATCH, encoding: merge_patch}
        attributes: *user
      fixed:
        path: /users
        attributes:
          id: {type: string, computed: true}
          password: {type: string, write_only: true, sent: create}
"""


@pytest.fixture
def client(tmp_path, api):
    api.collection("/users")
    with Client.of(tmp_path, MAPPING) as client:
        assert client.configure(base_url=api.url).ok
        yield client


def test_the_value_is_sent_but_is_in_no_plan_state_or_log(workspace, api):
    api.collection("/users")
    workspace.install(MAPPING)
    workspace.env |= {
        "SHOP_BASE_URL": api.url,
        "TF_LOG": "TRACE",
        "TF_LOG_PATH": "log.txt",
        "RESTPROV_TRACE": "trace.jsonl",
    }
    workspace.write("""
        variable "secret" { ephemeral = true }
        variable "turn" { type = number }
        resource "shop_user" "a" {
          name             = "ada"
          password         = var.secret
          password_version = var.turn
          logins           = [{ host = "h", key = "${var.secret}-key" }]
        }
    """)
    workspace.env |= {"TF_VAR_secret": "hush-first", "TF_VAR_turn": "1"}
    said = workspace.apply().output
    workspace.env["TF_VAR_secret"] = "hush-second"
    assert workspace.plan().actions == {}
    workspace.env["TF_VAR_turn"] = "2"
    plan = workspace.plan()
    assert plan.changed == {"shop_user.a": {"password_version"}}
    said += plan.output + workspace.apply_plan().output

    assert [request.json for request in api.writes] == [
        {"name": "ada", "password": secret, "logins": [{"host": "h", "key": f"{secret}-key"}]}
        for secret in ("hush-first", "hush-second")
    ]
    with zipfile.ZipFile(workspace.directory / "saved.tfplan") as archive:
        kept = [archive.read(name) for name in archive.namelist()]
    kept += [(workspace.directory / n).read_bytes() for n in ("terraform.tfstate", "log.txt", "trace.jsonl")]
    kept += [said.encode(), base64.b64decode(workspace.instances["shop_user.a"]["private"])]
    assert not any(b"hush-" in content for content in kept)


def test_a_changes_only_update_sends_a_value_just_when_its_version_changes(client, api):
    config = {"name": "a", "password": "one", "password_version": 1}
    user = client.converge("shop_patched", config).ok
    user = client.converge("shop_patched", config | {"name": "b", "password": "two"}, user).ok
    client.converge("shop_patched", {"name": "b", "password": "three", "password_version": 2}, user)
    assert [request.json for request in api.writes[1:]] == [{"name": "b"}, {"password": "three"}]


def test_each_element_of_a_list_is_sent_with_its_own_value(client, api):
    logins = [{"host": "a", "key": "key-a"}, {"host": "b", "key": "key-b"}]
    user = client.converge("shop_user", {"name": "a", "logins": logins}).ok
    user = client.converge("shop_user", {"name": "a", "logins": logins[::-1]}, user).ok
    assert [request.json["logins"] for request in api.writes] == [logins, logins[::-1]]
    assert [login["key"] for login in user["logins"]] == [None, None]


def test_a_value_that_only_a_create_can_send_replaces_when_its_version_changes(client):
    user = client.converge("shop_fixed", {"password": "one", "password_version": 1}).ok
    assert client.plan("shop_fixed", {"password": "two", "password_version": 1}, user).action == "no-op"
    assert client.plan("shop_fixed", {"password": "two", "password_version": 2}, user).action == "replace"


def test_an_unknown_value_is_planned_as_null_and_sent_once_known(client, api):
    plan = client.plan("shop_user", {"name": "a", "password": UNKNOWN})
    assert plan["password"] is None
    assert client.apply(plan, {"name": "a", "password": "late"}).ok["password"] is None
    assert api.writes[0].json["password"] == "late"


def test_an_import_leaves_out_a_value_that_the_api_gives_back(client):
    client.converge("shop_user", {"name": "a", "password": "hush-1", "logins": [{"key": "hush-2"}]})
    assert "hush" not in repr(client.import_("shop_user", "1").ok.state)


def test_a_cli_that_would_store_the_value_is_refused(client):
    client.capabilities.write_only_attributes_allowed = False
    assert client.validate("shop_user", {"name": "a"}).errors == []
    (error,) = client.validate("shop_user", {"name": "a", "password": "one"}).errors
    assert "password is write-only" in error and "1.11" in error
