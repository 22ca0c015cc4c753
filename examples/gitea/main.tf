terraform {
  required_providers {
    gitea = { source = "local/restprov/gitea" }
  }
}

variable "password" {
  description = "The password of the build robot's account."
  type        = string
  sensitive   = true
}

resource "gitea_org" "acme" {
  name      = "acme"
  full_name = "Acme Ltd"
}

resource "gitea_repo" "site" {
  owner       = gitea_org.acme.name
  name        = "site"
  description = "The web site"
  topics      = ["web", "marketing"]
  has_wiki    = false
}

resource "gitea_label" "kind" {
  for_each = { bug = "#F00", idea = "#00AAFF" }

  owner = gitea_repo.site.owner
  repo  = gitea_repo.site.name
  name  = each.key
  color = each.value
}

resource "gitea_webhook" "build" {
  owner  = gitea_repo.site.owner
  repo   = gitea_repo.site.name
  url    = "http://127.0.0.1:8080/build"
  events = ["push", "pull_request"]
}

resource "gitea_user" "robot" {
  name     = "robot"
  email    = "robot@example.com"
  password = var.password
}

resource "gitea_team" "builders" {
  org                       = gitea_org.acme.name
  name                      = "builders"
  units                     = { "repo.code" = "write", "repo.pulls" = "read" }
  includes_all_repositories = true
}

resource "gitea_team_member" "robot" {
  team_id = gitea_team.builders.id
  user    = gitea_user.robot.name
}

resource "gitea_token" "robot" {
  user   = gitea_user.robot.name
  name   = "build"
  scopes = ["write:repository"]
}

resource "gitea_actions_secret" "robot" {
  owner = gitea_repo.site.owner
  repo  = gitea_repo.site.name
  name  = "robot_token"
  value = gitea_token.robot.token
}

output "clone_url" {
  value = gitea_repo.site.clone_url
}
