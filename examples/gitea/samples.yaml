# restprov verify gitea.yaml samples.yaml
user:
  create: {name: verify-user, email: one@example.com, password: first-Passw0rd, full_name: One}
  update: {email: two@example.com, password: second-Passw0rd, full_name: Two, admin: true}

org:
  create: {name: verify-org, full_name: One, description: First, website: "https://example.com", location: Here}
  update: {name: verify-org-renamed, description: Second, visibility: limited}

repo:
  create: {owner: "{org.name}", name: one, description: First, topics: [Web, tools], has_wiki: false}
  update: {name: two, description: Second, website: "https://example.com", private: true}

team:
  create: {org: "{org.name}", name: builders, description: First, units: {repo.code: write}}
  update: {name: makers, description: Second, can_create_org_repo: true}

team_member:
  create: {team_id: "{team.id}", user: "{user.name}"}

label:
  create: {owner: "{repo.owner}", repo: "{repo.name}", name: bug, color: "#F0A", description: First}
  update: {name: defect, color: 00aaff}

webhook:
  create:
    owner: "{repo.owner}"
    repo: "{repo.name}"
    url: http://127.0.0.1:8080/one
    secret: signing-secret
    authorization_header: Bearer hook-token
    branch_filter: main
    events: [push, issues]
    active: false
  update: {url: "http://127.0.0.1:8080/two", events: [pull_request]}

token:
  create: {user: "{user.name}", name: build, scopes: ["read:repository"]}

actions_secret:
  create: {owner: "{repo.owner}", repo: "{repo.name}", name: build_token, value: "{token.token}", description: First}
  update: {value: another-value, description: Second}
