terraform {
  required_providers {
    rabbitmq = { source = "local/restprov/rabbitmq" }
  }
}

variable "password" {
  description = "The password of the shop's user."
  type        = string
  sensitive   = true
}

resource "rabbitmq_vhost" "shop" {
  name        = "shop/production"
  description = "Orders and invoices"
  tags        = ["production"]
}

resource "rabbitmq_user" "shop" {
  name     = "shop"
  password = var.password
}

resource "rabbitmq_permission" "shop" {
  vhost = rabbitmq_vhost.shop.name
  user  = rabbitmq_user.shop.name
  write = "^amq\\.topic$"
  read  = "^orders$"
}

resource "rabbitmq_queue" "orders" {
  vhost     = rabbitmq_vhost.shop.name
  name      = "orders"
  arguments = { "x-message-ttl" = 60000, "x-overflow" = "reject-publish" }
}

resource "rabbitmq_binding" "orders" {
  vhost       = rabbitmq_queue.orders.vhost
  exchange    = "amq.topic"
  queue       = rabbitmq_queue.orders.name
  routing_key = "order.#"

  # RabbitMQ drops a queue's bindings with it.
  lifecycle {
    replace_triggered_by = [rabbitmq_queue.orders]
  }
}
