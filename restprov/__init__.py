"""A typed Terraform and OpenTofu provider for any REST API."""

__version__ = "0.1.0"
