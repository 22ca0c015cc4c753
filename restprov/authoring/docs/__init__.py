"""A mapping's reference pages, laid out as the Terraform Registry expects them."""
