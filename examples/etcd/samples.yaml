# restprov verify etcd.yaml samples.yaml
lease:
  create: {ttl: 600}

key:
  create: {key: /verify/colour, value: red, lease: "{lease.id}"}
  update: {value: blue}

role:
  create: {name: verify-role}

permission:
  create: {role: "{role.name}", key: /verify/, range_end: /verify0}
  update: {access: READWRITE}

user:
  create: {name: verify-user, password: first-secret}
  update: {password: second-secret}

user_role:
  create: {user: "{user.name}", role: "{role.name}"}
