terraform {
  required_providers {
    nomad = { source = "local/restprov/nomad" }
  }
}

variable "password" {
  description = "The password of the shop's database."
  type        = string
  sensitive   = true
}

resource "nomad_scheduler_config" "cluster" {
  algorithm = "spread"
}

resource "nomad_namespace" "shop" {
  name                  = "shop"
  description           = "Orders and invoices"
  meta                  = { team = "web" }
  disabled_task_drivers = ["raw_exec"]
}

resource "nomad_acl_policy" "deploy" {
  name  = "shop-deploy"
  rules = <<-EOT
    namespace "${nomad_namespace.shop.name}" {
      policy = "write"
    }
  EOT
}

resource "nomad_acl_role" "deployer" {
  name     = "shop-deployer"
  policies = [{ name = nomad_acl_policy.deploy.name }]
}

resource "nomad_acl_token" "pipeline" {
  name  = "The shop's pipeline"
  type  = "client"
  roles = [{ id = nomad_acl_role.deployer.id }]
  ttl   = "8h"
}

resource "nomad_variable" "database" {
  namespace = nomad_namespace.shop.name
  path      = "nomad/jobs/storefront"
  items     = { password = var.password }
}

resource "nomad_job" "storefront" {
  namespace = nomad_namespace.shop.name
  id        = "storefront"

  # With no count, an update keeps the one that the job has been scaled to.
  groups = [{
    name = "web"
    tasks = [{
      name   = "server"
      driver = "docker"
      config = jsonencode({ image = "nginx:1.27" })
      env    = { MODE = "production" }
    }]
  }]
}

output "pipeline_token" {
  value     = nomad_acl_token.pipeline.secret
  sensitive = true
}
