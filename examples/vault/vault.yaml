# yaml-language-server: $schema=../../restprov/mapping/schema.json
version: 1

provider:
  name: vault
  auth: {type: api_key, header: X-Vault-Token}

defaults:
  select: data
  warn: response.body.warnings

resources:
  policy:
    description: An ACL policy.
    path: /sys/policies/acl/{name}
    # Vault lists names only.
    list: {method: LIST, path: /sys/policies/acl, select: &names "data.keys[].{name: @}"}
    attributes:
      name: {type: string, required: true, compare: case_insensitive}
      policy: {type: string, required: true}

  mount:
    description: A secrets engine. Destroying it destroys all its secrets.
    path: /sys/mounts/{+path}
    create: {method: POST}
    # A GET of a/b would answer with the mount a, and not say so.
    read: list
    update:
      method: POST
      path: /sys/mounts/{+path}/tune
      body: 'merge(fields.config, {description: fields.description})'
    list:
      path: /sys/mounts
      select: "items(data)[*].merge([1], {path: [0] | join('/', split(@, '/')[:-1])})"
      complete: true
    attributes:
      path: {type: string, required: true, validate: {pattern: "^[^/]+(/[^/]+)*$"}}
      type:
        type: string
        required: true
        sent: create
        read: type == 'kv' && options.version == '2' && 'kv-v2' || type
      description: {type: string, clear: ""}
      # Vault keeps what a write leaves out, so "0", its own default, is sent instead.
      default_lease_ttl: {type: string, default: "0", compare: duration, field: config.default_lease_ttl}
      max_lease_ttl: {type: string, default: "0", compare: duration, field: config.max_lease_ttl}
      accessor: {type: string, computed: true, stable: true}

  auth_method:
    description: An auth method, such as `approle`.
    path: /sys/auth/{path}
    create: {method: POST}
    update: {method: POST, path: "/sys/auth/{path}/tune"}
    gone: response.status == `400` && starts_with(response.body.errors[0], 'No auth engine at')
    attributes:
      path: {type: string, required: true, validate: {pattern: "^[^/]+$"}}
      type: {type: string, required: true, sent: create}
      description: {type: string, clear: ""}

  approle_role:
    description: A role of an AppRole auth method.
    path: /auth/{method}/role/{name}
    read:
      - GET /auth/{method}/role/{name}
      - GET /auth/{method}/role/{name}/role-id
    list: {method: LIST, path: "/auth/{method}/role", select: *names}
    attributes:
      method: {type: string, required: true, description: The path of the auth method.}
      name: {type: string, required: true, compare: case_insensitive}
      token_policies: {type: set(string), clear: []}
      token_ttl: &ttl {type: string, default: "0", compare: duration}
      token_max_ttl: *ttl
      secret_id_ttl: *ttl
      role_id: {type: string, computed: true, stable: true}

  kv_secret:
    description: A secret in a `kv-v2` mount. Destroying it deletes all its versions.
    create:
      - &write_data
        method: POST
        path: /{+mount}/data/{+path}
        body: '{data: fields.data}'
      - &write_metadata
        method: POST
        path: /{+mount}/metadata/{+path}
        body: fields.metadata
    read:
      - {path: "/{+mount}/data/{+path}", select: "{data: data.data}"}
      - {path: "/{+mount}/metadata/{+path}", select: "{metadata: data}"}
    update:
      - {<<: *write_data, when: self.data != prior.data}
      - *write_metadata
    # DELETE on /data would only hide the latest version.
    delete: DELETE /{+mount}/metadata/{+path}
    attributes:
      mount: {type: string, required: true}
      path: {type: string, required: true}
      data: {type: dynamic, required: true, sensitive: true}
      custom_metadata: {type: map(string), field: metadata.custom_metadata, clear: {}}
      max_versions: {type: integer, default: 0, field: metadata.max_versions}
      delete_version_after: {type: string, default: 0s, compare: duration, field: metadata.delete_version_after}
      version: {type: integer, computed: true, field: metadata.current_version}

  kv_write_only_secret:
    description: A secret in a `kv-v2` mount whose data stays out of plans and state.
    path: /{+mount}/metadata/{+path}
    create: *write_data
    update: *write_data
    attributes:
      mount: {type: string, required: true}
      path: {type: string, required: true}
      data: {type: map(string), required: true, write_only: true}

ephemeral_resources:
  token:
    description: A token for the length of one run.
    warn: response.body.warnings
    open: {method: POST, path: /auth/token/create, select: auth}
    renew:
      method: POST
      path: /auth/token/renew-accessor
      body: '{accessor: self.accessor, increment: self.ttl}'
    close:
      method: POST
      path: /auth/token/revoke-accessor
      when: "!(self.keep)"
      body: '{accessor: self.accessor}'
    expires_in: response.body.auth.lease_duration
    attributes:
      policies: {type: set(string), required: true, returned: never}
      ttl: {type: string, required: true, returned: never}
      explicit_max_ttl: {type: string, returned: never}
      meta: {type: map(string), returned: never}
      keep: {type: bool, sent: never, returned: never, description: "Let it live out its `ttl` after the run."}
      token: {type: string, computed: true, sensitive: true, field: client_token}
      accessor: {type: string, computed: true}

actions:
  kv_destroy_versions:
    description: Erase some versions of a secret for good.
    invoke: POST /{+mount}/destroy/{+path}
    attributes:
      mount: {type: string, required: true}
      path: {type: string, required: true}
      versions: {type: set(integer), required: true}

functions:
  kv_read_policy:
    description: The text of a policy that allows reading a path of a `kv-v2` mount.
    parameters:
      - {name: mount, type: string}
      - {name: path, type: string}
    returns: string
    expression: "to_json({path: from_items([[join('/', [mount, 'data', path]), {capabilities: ['read']}]])})"
