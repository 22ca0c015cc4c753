"""Routes each RPC to its handler. No exception gets past here."""

import importlib
import os
import re
import threading
from collections.abc import Callable, Generator
from contextlib import nullcontext
from functools import cache
from typing import Any

from restprov.plugin.service.instance import Instance
from restprov.plugin.service.rpc import Rpc
from restprov.plugin.stubs import tfplugin6_pb2 as pb
from restprov.values.diagnostics import as_problem

# Answered from the cache, as they were encoded.
_DESCRIPTIONS = ("GetMetadata", "GetProviderSchema", "GetResourceIdentitySchemas", "GetFunctions")
# By module, the RPCs that it handles, each in the function of its name. A start loads only those that it needs.
_HANDLERS = {
    "provider": ("ValidateProviderConfig", "ConfigureProvider", "StopProvider", "CallFunction"),
    "resources": (
        *("ValidateResourceConfig", "UpgradeResourceState", "UpgradeResourceIdentity", "ReadResource"),
        *("PlanResourceChange", "ApplyResourceChange", "ImportResourceState", "MoveResourceState"),
        "GenerateResourceConfig",
    ),
    "queries": ("ValidateDataResourceConfig", "ReadDataSource", "ValidateListResourceConfig", "ListResource"),
    "ephemerals": (
        *("ValidateEphemeralResourceConfig", "OpenEphemeralResource"),
        *("RenewEphemeralResource", "CloseEphemeralResource"),
    ),
    "actions": ("ValidateActionConfig", "PlanAction", "InvokeAction"),
}
_MODULES = {method: module for module, methods in _HANDLERS.items() for method in methods}
_WATCHING = ("TF_LOG", "TF_LOG_PROVIDER", "TF_LOG_SDK_PROTO_DATA_DIR", "RESTPROV_TRACE")
STREAMING = ("ListResource", "InvokeAction")
UNARY = (*_DESCRIPTIONS, *(method for method in _MODULES if method not in STREAMING))


@cache
def _handler(method: str) -> Callable[..., Any]:
    module = importlib.import_module(f"restprov.plugin.service.{_MODULES[method]}")
    handler: Callable[..., Any] = getattr(module, re.sub("(?<!^)(?=[A-Z])", "_", method).lower())
    return handler


class Service:
    """One provider instance, bytes in and bytes out. It starts with the configuration of `previous`."""

    def __init__(self, mapping: str, previous: "Service | None" = None) -> None:
        self._instance: Instance = Instance(mapping, previous._instance.config if previous else None)
        self._closing = threading.Lock()

    def call(self, method: str, request: bytes) -> bytes:
        messages = getattr(pb, method)
        rpc, response = Rpc(self._instance), messages.Response()
        with _watch(method, rpc, response):
            try:
                rpc.request = messages.Request.FromString(request)
                if method in _DESCRIPTIONS:
                    return self._instance.loaded.answers[method]
                _handler(method)(rpc, response)
            except Exception as error:
                rpc.report.problems.append(as_problem(error))
            if rpc.report.problems and hasattr(response, "diagnostics"):
                response.diagnostics.extend(rpc.diagnostics())
            encoded: bytes = response.SerializeToString()
            return encoded

    def stream(self, method: str, request: bytes) -> Generator[bytes]:
        messages = getattr(pb, method)
        rpc, last = Rpc(self._instance), messages.Event()
        with _watch(method, rpc, last):
            try:
                rpc.request = messages.Request.FromString(request)
                for event in _handler(method)(rpc):
                    yield event.SerializeToString()
            except Exception as error:
                rpc.report.problems.append(as_problem(error))
            if method == "InvokeAction":
                last.completed.SetInParent()
                last.completed.diagnostics.extend(rpc.diagnostics())
                yield last.SerializeToString()
            elif any(not problem.warning for problem in rpc.report.problems):
                last.diagnostic.extend(rpc.diagnostics())
                yield last.SerializeToString()

    def close(self) -> None:
        """After a failed run, the CLI leaves ephemeral resources open."""
        instance = self._instance
        instance.stopping.set()
        with self._closing:
            handles = instance.leases.handles if instance.leases else []
            requests = (
                pb.CloseEphemeralResource.Request(private=handle).SerializeToString() for handle in handles
            )
            closers = [
                threading.Thread(target=self.call, args=("CloseEphemeralResource", r)) for r in requests
            ]
            for closer in closers:
                closer.start()
            for closer in closers:
                closer.join()
            instance.close_session()


def _watch(method: str, rpc: Rpc, response: Any) -> Any:
    if not any(map(os.environ.get, _WATCHING)):
        return nullcontext()
    from restprov.plugin.service.trace import watch

    return watch(method, rpc, response)
