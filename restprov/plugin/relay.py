"""Carries each admitted connection to the gRPC server, which serves no other."""

import contextlib
import select
import socket
import ssl
import threading
from collections.abc import Callable

READ_SIZE = 256 * 1024
TLS_HANDSHAKE_SECONDS = 60
NOT_READY = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)

Admit = Callable[[str], contextlib.AbstractContextManager[object]]
"""Entered for as long as a connection lasts, with the name that gRPC gives its peer."""


class Relay:
    """Accepts connections, ends their TLS and forwards them. It can start before the gRPC server does."""

    def __init__(self, admit: Admit) -> None:
        self._admit = admit
        self._port = 0
        self._has_port = threading.Event()

    def forward_to(self, port: int) -> None:
        self._port = port
        self._has_port.set()

    def accept_forever(self, listener: socket.socket, tls: ssl.SSLContext | None) -> None:
        while True:
            with contextlib.suppress(ConnectionError):
                client, _ = listener.accept()
                threading.Thread(target=self._carry, args=(client, tls), daemon=True).start()

    def _carry(self, client: socket.socket, tls: ssl.SSLContext | None) -> None:
        # A refused certificate and a caller that hangs up are both OSErrors, and end only this connection.
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            stack.enter_context(client)
            if tls:
                client.settimeout(TLS_HANDSHAKE_SECONDS)
                client = stack.enter_context(tls.wrap_socket(client, server_side=True))
            self._has_port.wait()
            server = stack.enter_context(socket.socket())
            server.connect(("127.0.0.1", self._port))
            # Left before `server` closes, so nobody else can have that port while it is admitted.
            stack.enter_context(self._admit("ipv4:{}:{}".format(*server.getsockname())))
            _pump(client, server)


def _pump(client: socket.socket, server: socket.socket) -> None:
    """Copy both ways until either end closes.

    One thread does it all, because an SSL object is not safe to share. It never blocks on a write, which
    would deadlock against an end that is itself writing.
    """
    other = {client: server, server: client}
    for end in other:
        end.setblocking(False)
        if end.family == socket.AF_INET:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    buffers = {end: memoryview(bytearray(READ_SIZE)) for end in other}
    unsent: dict[socket.socket, memoryview] = {}
    while True:
        # A read is larger than a TLS record, so nothing stays inside `ssl` where select can't see it.
        sources = [end for end in other if other[end] not in unsent]
        readable, _, _ = select.select(sources, unsent, ())
        for end in readable:
            try:
                size = end.recv_into(buffers[end])
            except NOT_READY:
                continue
            if not size:
                return
            unsent[other[end]] = buffers[end][:size]
        for end, data in list(unsent.items()):
            try:
                while data:
                    data = data[end.send(data) :]
                del unsent[end]
            except NOT_READY:
                unsent[end] = data
