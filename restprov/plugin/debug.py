"""The plugin as a server of its own, to which CLIs and grpcurl attach run after run."""

import contextlib
import json
import os
import threading
from collections.abc import Iterator
from typing import Any

from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from restprov.plugin import listener
from restprov.plugin.handshake import PROTOCOL_VERSION
from restprov.plugin.relay import Relay
from restprov.plugin.server import Server
from restprov.plugin.service import Service
from restprov.plugin.stubs import plugin_pb2, tfplugin6_pb2
from restprov.values.diagnostics import Diagnostic


class _Connections:
    """A service for each connection, where the CLI would have started a process.

    So provider aliases stay apart, and each run reads the mapping anew.
    """

    def __init__(self, mapping: str) -> None:
        self.services: dict[str, Service] = {}
        self._mapping = mapping
        self._latest: Service | None = None

    @contextlib.contextmanager
    def admit(self, peer: str) -> Iterator[None]:
        # grpcurl makes one call on each connection, so the provider's configuration has to carry over.
        service = self._latest = self.services[peer] = Service(self._mapping, previous=self._latest)
        try:
            yield
        finally:
            del self.services[peer]
            service.close()

    def close(self) -> None:
        for service in list(self.services.values()):
            service.close()


@contextlib.contextmanager
def debug_server(mapping: str) -> Iterator[str]:
    """Serve `mapping` in the background, and give the path of the socket."""
    if listener.WINDOWS:
        # A CLI that attaches has no certificate, and every local user can reach a TCP port.
        raise Diagnostic(
            "--debug needs a Unix socket, to keep other users out", "On Windows, run it under WSL."
        )
    connections = _Connections(mapping)
    server = Server(connections.services.get, on_shutdown=lambda: None)
    _add_reflection(server)
    relay = Relay(connections.admit)
    relay.forward_to(server.start())
    with listener.private_folder() as folder, contextlib.closing(connections):
        endpoint = listener.listen(folder)
        threading.Thread(target=relay.accept_forever, args=(endpoint.socket, None), daemon=True).start()
        yield endpoint.address


def reattach_value(source: str, socket_path: str) -> str:
    """What TF_REATTACH_PROVIDERS must hold for the CLI to find the provider `source` at that socket."""
    attachment = {
        "Protocol": "grpc",
        "ProtocolVersion": PROTOCOL_VERSION,
        "Pid": os.getpid(),
        "Test": True,  # Keeps the CLI from killing this process when it has finished.
        "Addr": {"Network": "unix", "String": socket_path},
    }
    return json.dumps({source: attachment}, separators=(",", ":"))


def _add_reflection(server: Server) -> None:
    files = (tfplugin6_pb2, plugin_pb2, health_pb2, reflection_pb2)
    servicer = reflection.ReflectionServicer(
        [service.full_name for file in files for service in file.DESCRIPTOR.services_by_name.values()]
    )

    def answer(request: bytes) -> bytes:
        requests = iter([reflection_pb2.ServerReflectionRequest.FromString(request)])
        no_context: Any = None  # The servicer doesn't use it.
        response: bytes = next(servicer.ServerReflectionInfo(requests, no_context)).SerializeToString()
        return response

    # The two versions have the same messages.
    for version in ("v1", "v1alpha"):
        server.add_conversation(f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo", answer)
