terraform {
  required_providers {
    etcd = { source = "local/restprov/etcd" }
  }
}

variable "password" {
  description = "The password of the shop's user."
  type        = string
  sensitive   = true
}

resource "etcd_key" "currency" {
  key   = "/shop/currency"
  value = "€"
}

resource "etcd_lease" "one_day" {
  ttl = 86400
}

resource "etcd_key" "sale" {
  key   = "/shop/sale"
  value = jsonencode({ percent = 20 })
  lease = etcd_lease.one_day.id
}

resource "etcd_role" "shop" {
  name = "shop"
}

# "0" is the character after "/", so this is every key under /shop/.
resource "etcd_permission" "shop" {
  role      = etcd_role.shop.name
  key       = "/shop/"
  range_end = "/shop0"
}

resource "etcd_user" "shop" {
  name     = "shop"
  password = var.password
}

resource "etcd_user_role" "shop" {
  user = etcd_user.shop.name
  role = etcd_role.shop.name
}
