# yaml-language-server: $schema=../../restprov/mapping/schema.json
#
# etcd's JSON gateway is RPC, not REST: every call is a POST, names travel in the body, bytes are
# base64, 64-bit numbers are strings, and a reply leaves out whatever is zero or empty.
version: 1

provider:
  name: etcd
  auth:
    type: login
    request:
      method: POST
      path: /auth/authenticate
      body: '{name: provider.username, password: provider.password}'
    token: response.body.token
    prefix: ""

defaults:
  # etcd refuses a request that crosses any change to users or roles.
  retry: "response.body.error == 'auth: revision in header is old'"

resources:
  key:
    description: A key and its value, both text.
    identity: [key]
    create: POST /kv/put
    read: {method: POST, path: /kv/range, body: &key "{key: base64_encode(self.key)}", select: "kvs[0]"}
    update: POST /kv/put
    delete: {method: POST, path: /kv/deleterange, body: *key}
    gone: response.status == `200` && response.body.header && !(response.body.kvs || response.body.deleted)
    list:
      method: POST
      path: /kv/range
      body: "{key: 'AA==', range_end: 'AA=='}"
      select: not_null(kvs, `[]`)
      # The next page starts at the last key with a zero byte added.
      paginate:
        type: cursor
        in: body
        param: key
        next: >-
          response.body.more
          && base64_encode(join('', [base64_decode(response.body.kvs[-1].key), `"\u0000"`]))
        size_param: limit
        size: 100
      complete: true
    attributes:
      key: {type: string, required: true, encode: base64_encode(@), read: base64_decode(key)}
      value: {type: string, required: true, encode: base64_encode(@), read: "base64_decode(value || '')"}
      lease: {type: integer, description: The `id` of a lease that the key ends with.}
      revision: {type: integer, computed: true, field: mod_revision}

  lease:
    description: A lease. Nothing keeps it alive, so the next apply after its end makes a new one.
    identity: [id]
    create: POST /lease/grant
    read: {method: POST, path: /lease/timetolive, body: &lease "{ID: self.id}"}
    update: false
    delete: {method: POST, path: /lease/revoke, body: *lease}
    gone: [404, "response.body.TTL == '-1'"]
    attributes:
      id: {type: integer, computed: true, field: ID}
      ttl: {type: integer, required: true, field: TTL, read: grantedTTL}

  role:
    identity: [name]
    create: POST /auth/role/add
    read: {method: POST, path: /auth/role/get, body: &role "{role: self.name}"}
    update: false
    delete: {method: POST, path: /auth/role/delete, body: *role}
    gone: &no_role "response.body.error == 'etcdserver: role name not found'"
    attributes:
      name: {type: string, required: true, read: scope().self.name}

  permission:
    description: A role's access to a key, or to the keys from it up to `range_end`.
    identity: [role, key]
    create: &grant
      method: POST
      path: /auth/role/grant
    read:
      method: POST
      path: /auth/role/get
      body: '{role: self.role}'
      select: perm[?base64_decode(key) == scope().self.key] | [0]
    update: *grant
    delete:
      method: POST
      path: /auth/role/revoke
      body: "{role: self.role, key: base64_encode(self.key), range_end: base64_encode(self.range_end || '')}"
    gone:
      - *no_role
      - "response.body.error == 'etcdserver: permission is not granted to the role'"
      - response.status == `200` && response.body.header && !(response.object)
    attributes:
      role: {type: string, required: true, field: name, read: scope().self.role}
      key: {type: string, required: true, field: perm.key, encode: base64_encode(@), read: base64_decode(key)}
      range_end:
        type: string
        force_new: true
        field: perm.range_end
        encode: base64_encode(@)
        read: base64_decode(range_end || '')
      access:
        type: string
        default: READ
        validate: {enum: [READ, WRITE, READWRITE]}
        field: perm.permType
        read: permType || 'READ'

  user:
    identity: [name]
    create: POST /auth/user/add
    read: {method: POST, path: /auth/user/get, body: &user "{name: self.name}"}
    update: POST /auth/user/changepw
    delete: {method: POST, path: /auth/user/delete, body: *user}
    gone: &no_user "response.body.error == 'etcdserver: user name not found'"
    attributes:
      name: {type: string, required: true, read: scope().self.name}
      password: {type: string, required: true, sensitive: true, returned: never}

  user_role:
    description: Gives a user a role.
    identity: [user, role]
    create: POST /auth/user/grant
    read: list
    update: false
    delete: {method: POST, path: /auth/user/revoke, body: "{name: self.user, role: self.role}"}
    list:
      method: POST
      path: /auth/user/get
      body: '{name: self.user}'
      select: "not_null(roles, `[]`)[].{user: scope().self.user, role: @}"
      complete: true
    gone:
      - *no_user
      - "response.body.error == 'etcdserver: role is not granted to the user'"
    attributes:
      user: {type: string, required: true}
      role: {type: string, required: true}
