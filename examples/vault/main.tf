terraform {
  required_providers {
    vault = { source = "local/restprov/vault" }
  }
}

resource "vault_mount" "apps" {
  path        = "teams/apps"
  type        = "kv-v2"
  description = "Secrets of the applications"
}

resource "vault_kv_secret" "settings" {
  mount                = vault_mount.apps.path
  path                 = "shop/settings"
  data                 = { host = "db.internal", port = 5432 }
  delete_version_after = "720h"
}

resource "vault_policy" "shop" {
  name   = "shop"
  policy = provider::vault::kv_read_policy(vault_mount.apps.path, "shop/*")
}

resource "vault_auth_method" "machines" {
  path = "machines"
  type = "approle"
}

resource "vault_approle_role" "shop" {
  method         = vault_auth_method.machines.path
  name           = "shop"
  token_policies = [vault_policy.shop.name]
  token_ttl      = "1h"
}

# A token for the shop's first start. It reaches Vault's store, but no plan or state.
ephemeral "vault_token" "first_start" {
  policies = [vault_policy.shop.name]
  ttl      = "10m"
  keep     = true

  # Unknown until the role and its policy exist, so the first plan asks for no token.
  meta = { role_id = vault_approle_role.shop.role_id }
}

resource "vault_kv_write_only_secret" "first_start" {
  mount        = vault_mount.apps.path
  path         = "handover/shop"
  data         = { token = ephemeral.vault_token.first_start.token }
  data_version = 1 # Raise it to hand over a new token.
}

output "role_id" {
  value = vault_approle_role.shop.role_id
}
