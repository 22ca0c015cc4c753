# restprov verify nomad.yaml samples.yaml
# scheduler_config has no sample, because verify never writes to an object that it didn't make.
namespace:
  create: {name: verify, description: First, meta: {team: web, tier: front}, disabled_task_drivers: [raw_exec]}
  update: {description: Second, meta: {team: shop}, disabled_task_drivers: [qemu, java]}

acl_policy:
  create: {name: verify-policy, description: First, rules: 'namespace "verify" { policy = "read" }'}
  update: {description: Second, rules: 'namespace "verify" { policy = "write" }'}

acl_role:
  create: {name: verify-role, description: First, policies: [{name: "{acl_policy.name}"}]}
  update: {name: verify-role-renamed, description: Second}

acl_token:
  create: {name: First, type: client, policies: ["{acl_policy.name}"], roles: [{id: "{acl_role.id}"}], ttl: 90m}
  update: {name: Second, type: management, policies: null, roles: null}

variable:
  create: {namespace: "{namespace.name}", path: app/db, items: {user: first-user, password: first-secret}}
  update: {items: {password: second-secret}}

job:
  create:
    namespace: "{namespace.name}"
    id: verify-job
    meta: {team: web}
    groups:
      - name: web
        tasks: [{name: server, driver: docker, config: '{"image": "nginx:1.27"}', env: {MODE: first}}]
  update:
    priority: 70
    groups:
      - name: web
        count: 2
        tasks: [{name: server, driver: docker, config: '{"image": "nginx:1.28"}', memory_mb: 128}]
