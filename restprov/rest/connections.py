"""Keeps connections alive, and gives every exchange a hard end."""

import socket
import ssl
import threading
import time
import urllib.request
from collections import defaultdict
from contextlib import suppress
from typing import Any

import httpx

from restprov.rest.call import GLANCE
from restprov.rest.settings import Settings
from restprov.values.diagnostics import Problem

MAX_REPLY_BYTES = 128 * 2**20
# Nothing can cut an attempt to connect short, so this bounds how long Ctrl-C can take.
_CONNECT_SECONDS = 5.0
# After Ctrl-C, a write that is under way gets this long to tell us what it made.
_GRACE_SECONDS = 3.0
# Servers close idle connections from two seconds on, and a write that races one has no known outcome.
_LIMITS = httpx.Limits(keepalive_expiry=1.5)


class NoReply(Exception):
    def __init__(self, cause: str, *, sent: bool, passing: bool = True) -> None:
        super().__init__(cause)
        # The API may have acted on the request.
        self.sent = sent
        # Another try could end differently.
        self.passing = passing


class _Line:
    """One connection, used by one request at a time.

    httpx's own time-outs restart at every byte, so a watcher needs the socket to end a trickle.
    A pool of single connections also avoids the shared pool's scan of all of them at each request.
    """

    def __init__(self, transport: httpx.BaseTransport) -> None:
        self.transport = transport
        self.socket: socket.socket | None = None
        self.deadline = 0.0
        self.grace = 0.0
        self.stopping = threading.Event()
        self.cut = False

    def trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self.socket = info["return_value"].get_extra_info("socket")

    def enforce(self, now: float) -> None:
        if self.stopping.is_set():
            self.deadline = min(self.deadline, now + self.grace)
        if now >= self.deadline and self.socket:
            self.cut = True
            with suppress(OSError):
                # The base class's, since an SSLSocket's own would pull TLS from under its reader.
                socket.socket.shutdown(self.socket, socket.SHUT_RDWR)


class Connections:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._idle: dict[tuple[str, bytes], list[_Line]] = defaultdict(list)
        self._busy: set[_Line] = set()
        self._guard = threading.Lock()
        self._closed = threading.Event()
        self._contexts: dict[bool, ssl.SSLContext] = {False: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}
        threading.Thread(target=self._watch, daemon=True).start()

    def exchange(
        self, request: httpx.Request, seconds: float, stopping: threading.Event, *, safe: bool
    ) -> tuple[httpx.Response, bytes]:
        with self._guard:
            idle = self._idle[request.url.scheme, request.url.netloc]
            line = idle.pop() if idle else _Line(self._transport(request.url))
            line.deadline, line.cut = time.monotonic() + seconds, False
            line.stopping, line.grace = stopping, 0 if safe else _GRACE_SECONDS
            self._busy.add(line)
        timeouts = {"connect": min(seconds, _CONNECT_SECONDS), "read": seconds, "write": seconds}
        request.extensions = {"trace": line.trace, "timeout": timeouts}
        try:
            response = line.transport.handle_request(request)
            response.request = request
            content = _read(response)
            if line.cut:  # A body that ends with its connection would pass for whole.
                raise httpx.ReadTimeout("")
        except httpx.HTTPError as error:
            raise _no_reply(error, line, seconds) from None
        finally:
            with self._guard:
                self._busy.discard(line)
                idle.append(line)
        return response, content

    def close(self) -> None:
        self._closed.set()
        with self._guard:
            for line in (line for lines in self._idle.values() for line in lines):
                line.transport.close()
            self._idle.clear()

    def _watch(self) -> None:
        while not self._closed.wait(2 * GLANCE) or self._busy:
            with self._guard:
                for line in self._busy:
                    line.enforce(time.monotonic())
            if self._closed.is_set():
                time.sleep(GLANCE)

    def _transport(self, url: httpx.URL) -> httpx.BaseTransport:
        arguments = self._settings.arguments
        proxy = arguments["proxy"] or _proxy_from_environment(url)
        # Loading the trusted certificates takes longer than most requests, so plain HTTP doesn't.
        secure = url.scheme == "https" or (proxy or "").startswith("https:")
        if secure not in self._contexts:
            from restprov.rest.tls import tls_context

            self._contexts[secure] = tls_context(arguments)
        context = self._contexts[secure]
        try:
            address = proxy if not proxy or "://" in proxy else f"http://{proxy}"
            via = address and httpx.Proxy(
                address, ssl_context=context if address.startswith("https:") else None
            )
            return httpx.HTTPTransport(verify=context, proxy=via or None, limits=_LIMITS)
        except (ValueError, ImportError, httpx.InvalidURL):
            detail = 'Give "proxy" (or HTTPS_PROXY) a URL such as http://proxy.example:3128.'
            raise Problem("Invalid proxy", detail) from None


def _proxy_from_environment(url: httpx.URL) -> str | None:
    # As Go does, so that a proxy set for Terraform's downloads doesn't capture a local API.
    if url.host in ("localhost", "::1") or url.host.startswith("127."):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return None if not proxy or urllib.request.proxy_bypass(url.netloc.decode()) else proxy


def _read(response: httpx.Response) -> bytes:
    try:
        # Each layer can grow a chunk a thousandfold before we see it.
        if response.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip", "deflate"):
            raise NoReply("the reply is compressed in a way that wasn't asked for", sent=True, passing=False)
        chunks, size = [], 0
        for chunk in response.iter_bytes():
            chunks.append(chunk)
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                cause = f"the reply is larger than the limit of {MAX_REPLY_BYTES // 2**20} MiB; ask for it in pages"
                raise NoReply(cause, sent=True, passing=False)
        return b"".join(chunks)
    finally:
        response.close()


def _no_reply(error: httpx.HTTPError, line: _Line, seconds: float) -> NoReply:
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            cause = f"the server's certificate isn't trusted ({error}); for a private CA, set \"ca_cert\""
            return NoReply(cause, sent=False, passing=False)
        return NoReply(f"no connection could be made ({error})", sent=False)
    if isinstance(error, httpx.LocalProtocolError):
        return NoReply("a header of the request isn't valid HTTP", sent=False, passing=False)
    if line.cut and line.stopping.is_set():
        return NoReply("the run was interrupted before the reply came", sent=True, passing=False)
    if line.cut or isinstance(error, httpx.TimeoutException):
        return NoReply(f'it timed out after {seconds:.3g}s (see "timeout" and "timeouts")', sent=True)
    return NoReply(f"the connection broke ({error or type(error).__name__})", sent=True)
