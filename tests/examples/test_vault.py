import zipfile

import pytest

from tests.support.whole_life import Stored, Thing, WholeLife, found

READ = 'path "a/*" { capabilities = ["read"] }\n'
LIST = 'path "b/*" { capabilities = ["list"] }\n'


def things(vault, name):
    http = vault.http
    mount, policy, role = f"{name}/kv", f"/sys/policies/acl/{name}", f"/auth/{name}/role/app"

    def data(path, missing=404):
        reply = found(http.get(path), missing)
        return reply and reply["data"]

    def mount_view():
        view = data(f"/sys/mounts/{mount}", missing=400)
        return view and view | view["config"]

    def secret_view():
        metadata = data(f"/{mount}/metadata/a/b c")
        return metadata and metadata | data(f"/{mount}/data/a/b c")

    return [
        Thing(
            type="vault_policy",
            fixed={"name": name},
            varied={"policy": (READ, READ + LIST)},
            view=lambda: data(policy),
            tamper=("policy", lambda: http.put(policy, json={"policy": LIST})),
            delete=lambda: http.delete(policy),
            import_id="{name}",
        ),
        Thing(
            type="vault_mount",
            fixed={"path": mount, "type": "kv-v2"},
            varied={
                "description": ("One", "Two"),
                "default_lease_ttl": (Stored("1h", 3600), Stored("90m", 5400)),
                "max_lease_ttl": (Stored("7200", 7200), Stored("3h", 10800)),
            },
            cleared={"description": "", "default_lease_ttl": 0, "max_lease_ttl": 0},
            view=mount_view,
            tamper=(
                "max_lease_ttl",
                lambda: http.post(f"/sys/mounts/{mount}/tune", json={"max_lease_ttl": "9h"}),
            ),
            delete=lambda: http.delete(f"/sys/mounts/{mount}"),
            import_id="{path}",
            parent=True,
        ),
        Thing(
            type="vault_auth_method",
            fixed={"path": name, "type": "approle"},
            varied={"description": ("One", "Two")},
            cleared={"description": ""},
            view=lambda: data(f"/sys/auth/{name}", missing=400),
            tamper=("description", lambda: http.post(f"/sys/auth/{name}/tune", json={"description": "X"})),
            delete=lambda: http.delete(f"/sys/auth/{name}"),
            import_id="{path}",
            parent=True,
        ),
        Thing(
            type="vault_approle_role",
            fixed={"method": "${vault_auth_method.it.path}", "name": "app"},
            varied={
                "token_policies": (["one"], ["one", "two"]),
                "token_ttl": (Stored("1h", 3600), Stored("2h", 7200)),
                "token_max_ttl": (Stored("4h", 14400), Stored("5h", 18000)),
                "secret_id_ttl": (Stored("10m", 600), Stored("20m", 1200)),
            },
            cleared={"token_policies": [], "token_ttl": 0, "token_max_ttl": 0, "secret_id_ttl": 0},
            view=lambda: data(role),
            tamper=(
                "token_policies",
                lambda: http.post(role, json={"token_policies": ["one", "two", "extra"]}),
            ),
            delete=lambda: http.delete(role),
            import_id="{method}/{name}",
        ),
        Thing(
            type="vault_kv_secret",
            fixed={"mount": "${vault_mount.it.path}", "path": "a/b c"},
            varied={
                "data": (
                    {"host": "first-host", "old": True},
                    {"host": "second-host", "port": 5432},
                ),
                "custom_metadata": ({"owner": "one"}, {"team": "two"}),
                "max_versions": (3, 5),
                "delete_version_after": (Stored("1h", "1h0m0s"), Stored("90m", "1h30m0s")),
            },
            cleared={"custom_metadata": None, "max_versions": 0, "delete_version_after": "0s"},
            view=secret_view,
            tamper=(
                "data.host",
                lambda: http.post(
                    f"/{mount}/data/a/b c", json={"data": {"host": "other-host", "port": 5432}}
                ),
            ),
            delete=lambda: http.delete(f"/{mount}/metadata/a/b c"),
            import_id=f"{name}%2Fkv/{{path}}",
        ),
    ]


def test_every_object_goes_through_its_whole_life(workspace, example, vault):
    example("vault", vault)
    WholeLife(workspace, things(vault, f"life-{workspace.cli}")).check()


def test_the_configuration_hands_over_a_working_token_that_no_plan_or_state_holds(
    workspace, applied_example, vault
):
    applied_example("vault", vault)

    token = vault.http.get("/teams/apps/data/handover/shop").json()["data"]["data"]["token"]
    as_shop = {"X-Vault-Token": token}
    settings = vault.http.get("/teams/apps/data/shop/settings", headers=as_shop)
    assert settings.json()["data"]["data"] == {"host": "db.internal", "port": 5432}
    assert vault.http.get("/teams/apps/data/handover/shop", headers=as_shop).status_code == 403
    assert workspace.outputs == vault.http.get("/auth/machines/role/shop/role-id").json()["data"]
    with zipfile.ZipFile(workspace.directory / "saved.tfplan") as plan:
        written = [plan.read(name) for name in plan.namelist()]
    written.append((workspace.directory / "terraform.tfstate").read_bytes())
    assert [content for content in written if b"hvs." in content] == []


# Terraform doesn't show the warnings of a renewal.
@pytest.mark.cli("tofu")
def test_a_token_is_renewed_with_vaults_warning_and_revoked_after_the_run(workspace, example, vault):
    example("vault", vault)
    workspace.write("""
        ephemeral "vault_token" "it" {
          policies         = ["default"]
          ttl              = "6s"
          explicit_max_ttl = "8s"
        }
        ephemeral "vault_token" "long" {
          policies = ["default"]
          ttl      = "1h"
        }
        resource "terraform_data" "slow" {
          provisioner "local-exec" {
            command     = "echo $LONG > token && sleep 5"
            environment = { SHORT = ephemeral.vault_token.it.token, LONG = ephemeral.vault_token.long.token }
          }
        }
    """)

    result = workspace.apply()

    assert [warning for warning in result.warnings if "capped" in warning] != []
    token = (workspace.directory / "token").read_text().strip()
    assert token.startswith("hvs.")
    assert vault.http.post("/auth/token/lookup", json={"token": token}).json() == {"errors": ["bad token"]}


@pytest.mark.cli("terraform")
def test_the_action_erases_the_versions_that_it_names(workspace, example, vault):
    example("vault", vault)
    for value in ("leaked", "fresh"):
        vault.http.post("/secret/data/action/key", json={"data": {"value": value}}).raise_for_status()
    workspace.write("""
        action "vault_kv_destroy_versions" "leak" {
          config {
            mount    = "secret"
            path     = "action/key"
            versions = [1]
          }
        }
    """)

    workspace.apply("-invoke=action.vault_kv_destroy_versions.leak")

    versions = vault.http.get("/secret/metadata/action/key").json()["data"]["versions"]
    assert {number: version["destroyed"] for number, version in versions.items()} == {"1": True, "2": False}


@pytest.mark.cli("tofu")
def test_a_list_gives_names_and_its_404_means_that_there_are_none(workspace, example, vault):
    example("vault", vault)
    for method in ("no-roles", "two-roles"):
        vault.http.post(f"/sys/auth/{method}", json={"type": "approle"}).raise_for_status()
    for role in ("a", "b"):
        vault.http.post(f"/auth/two-roles/role/{role}", json={}).raise_for_status()
    workspace.write("""
        data "vault_approle_role_list" "of" {
          for_each = toset(["no-roles", "two-roles"])
          method   = each.key
        }
        output "roles" {
          value = { for method, list in data.vault_approle_role_list.of : method => list.items[*].name }
        }
    """)

    workspace.apply()

    assert workspace.outputs == {"roles": {"no-roles": [], "two-roles": ["a", "b"]}}


@pytest.mark.cli("tofu")
def test_a_soft_deleted_secret_is_written_again_and_an_existing_policy_is_not_overwritten(
    workspace, example, vault
):
    example("vault", vault)
    workspace.write("""
        resource "vault_kv_secret" "it" {
          mount = "secret"
          path  = "soft"
          data  = { key = "some-value" }
        }
    """)
    workspace.apply()
    vault.http.delete("/secret/data/soft").raise_for_status()
    vault.http.put("/sys/policies/acl/theirs", json={"policy": READ}).raise_for_status()
    workspace.write('resource "vault_policy" "it" {\n name = "theirs"\n policy = "# ours"\n}', "policy.tf")

    [error] = workspace.apply(fails=True).errors

    assert "import {" in error
    assert vault.http.get("/sys/policies/acl/theirs").json()["data"]["policy"] == READ
    assert vault.http.get("/secret/data/soft").json()["data"]["data"] == {"key": "some-value"}
    assert workspace.state["vault_kv_secret.it"]["version"] == 2


@pytest.mark.cli("terraform")
def test_vault_rounding_a_large_number_is_reported_without_showing_the_secret(workspace, example, vault):
    example("vault", vault)
    workspace.write("""
        resource "vault_kv_secret" "it" {
          mount = "secret"
          path  = "rounded"
          data  = { serial = 9007199254740993 }
        }
    """)

    [warning] = workspace.apply().warnings

    assert vault.http.get("/secret/data/rounded").json()["data"]["data"] == {"serial": 9007199254740992}
    assert "didn't keep data" in warning
    assert "90071992547" not in warning


@pytest.mark.cli("terraform")
def test_a_generated_configuration_with_no_data_never_empties_the_secret(workspace, example, vault):
    example("vault", vault)
    vault.http.post("/secret/data/generated", json={"data": {"key": "some-value"}}).raise_for_status()
    workspace.write('import {\n to = vault_kv_secret.it\n id = "secret/generated"\n}')
    # The CLI writes null in place of a sensitive value.
    workspace.plan("-generate-config-out=generated.tf", fails=None)

    workspace.apply(fails=None)

    assert "# sensitive" in (workspace.directory / "generated.tf").read_text()
    assert vault.http.get("/secret/data/generated").json()["data"]["data"] == {"key": "some-value"}
