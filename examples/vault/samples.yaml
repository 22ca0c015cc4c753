# restprov verify vault.yaml samples.yaml
policy:
  create: {name: verify-policy, policy: 'path "one/*" { capabilities = ["read"] }'}
  update: {policy: 'path "two/{{identity.entity.id}}" { capabilities = ["read"] }'}

mount:
  create: {path: verify/kv, type: kv-v2, description: First, default_lease_ttl: 1h}
  update: {description: Second, max_lease_ttl: 90m}

auth_method:
  create: {path: verify-approle, type: approle, description: First}
  update: {description: Second}

approle_role:
  create: {method: "{auth_method.path}", name: build, token_policies: ["{policy.name}"], token_ttl: 20m}
  update: {token_max_ttl: 1h, secret_id_ttl: 90m}

kv_secret:
  create: {mount: "{mount.path}", path: app/db, data: {password: first-secret}, custom_metadata: {team: web}}
  update: {data: {password: second-secret}, max_versions: 3, delete_version_after: 90m}

kv_write_only_secret:
  create: {mount: "{mount.path}", path: app/api, data: {key: third-secret}, data_version: 1}
  update: {data: {key: fourth-secret}, data_version: 2}
