"""The provider's RPCs: wire messages to and from lifecycle calls."""

from restprov.plugin.service.dispatch import STREAMING, UNARY, Service

__all__ = ["STREAMING", "UNARY", "Service"]
