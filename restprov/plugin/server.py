"""The gRPC server: checks who is calling, and hands each RPC's bytes to that caller's service."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NoReturn

import grpc

from restprov.plugin.service import STREAMING, UNARY, Service

LARGEST_MESSAGE = 256 * 1024 * 1024
# Threads start only when needed. With no practical limit, StopProvider never queues behind slow calls.
MOST_THREADS = 100_000
OPTIONS = (
    ("grpc.max_receive_message_length", LARGEST_MESSAGE),
    ("grpc.max_send_message_length", LARGEST_MESSAGE),
    # Keeps other processes from listening on this port, and being handed the relay's connections.
    ("grpc.so_reuseport", 0),
)


class Server(grpc.GenericRpcHandler):
    """The gRPC server. Any local user can reach its port, so it serves only the relay's own connections."""

    def __init__(self, service_of: Callable[[str], Service | None], on_shutdown: Callable[[], None]) -> None:
        self._service_of = service_of
        self._on_shutdown = on_shutdown
        unary, stream = grpc.unary_unary_rpc_method_handler, grpc.unary_stream_rpc_method_handler
        self._methods: dict[str, grpc.RpcMethodHandler[Any, Any]] = {
            **{f"/tfplugin6.Provider/{name}": unary(partial(self._call, name)) for name in UNARY},
            **{f"/tfplugin6.Provider/{name}": stream(partial(self._stream, name)) for name in STREAMING},
            "/plugin.GRPCController/Shutdown": unary(self._shut_down),
            "/grpc.health.v1.Health/Check": unary(self._check_health),
        }
        self._server = grpc.server(ThreadPoolExecutor(MOST_THREADS), [self], options=OPTIONS)

    def add_conversation(self, method: str, answer: Callable[[bytes], bytes]) -> None:
        """Also serve `method`, a two-way stream with one answer to each request."""

        def converse(requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
            self._admitted(context)
            return map(answer, requests)

        self._methods[method] = grpc.stream_stream_rpc_method_handler(converse)

    def start(self) -> int:
        """Start serving, and give the port."""
        port = self._server.add_insecure_port("127.0.0.1:0")
        self._server.start()
        return port

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[Any, Any]":
        known = self._methods.get(handler_call_details.method)
        return known or grpc.stream_stream_rpc_method_handler(self._unimplemented)

    def _admitted(self, context: grpc.ServicerContext) -> Service:
        service = self._service_of(context.peer())
        if service is None:
            context.abort(grpc.StatusCode.UNAUTHENTICATED, "Connect to the address in the handshake.")
        return service

    def _call(self, method: str, request: bytes, context: grpc.ServicerContext) -> bytes:
        return self._admitted(context).call(method, request)

    def _stream(self, method: str, request: bytes, context: grpc.ServicerContext) -> Iterator[bytes]:
        with contextlib.closing(self._admitted(context).stream(method, request)) as events:
            for event in events:
                if not context.is_active():
                    return
                yield event

    def _shut_down(self, request: bytes, context: grpc.ServicerContext) -> bytes:
        # Before the answer, for which the CLI waits as long as it takes. After it, it waits two seconds.
        self._admitted(context).close()
        self._on_shutdown()
        return b""

    def _check_health(self, request: bytes, context: grpc.ServicerContext) -> bytes:
        self._admitted(context)
        from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

        if HealthCheckRequest.FromString(request).service not in ("", "plugin"):
            context.abort(grpc.StatusCode.NOT_FOUND, 'The only service with a health status is "plugin".')
        return HealthCheckResponse(status=HealthCheckResponse.SERVING).SerializeToString()

    def _unimplemented(self, requests: Iterator[bytes], context: grpc.ServicerContext) -> NoReturn:
        self._admitted(context)
        context.abort(grpc.StatusCode.UNIMPLEMENTED, "restprov has no such method.")
