"""A scriptable HTTP API on loopback, with a thread for each connection and keep-alive."""

import itertools
import re
import socket
import threading
from dataclasses import dataclass, field
from decimal import Decimal
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote

import msgspec

_encode_json = msgspec.json.Encoder(decimal_format="number").encode
_decode_json = msgspec.json.Decoder(float_hook=Decimal).decode


@dataclass
class Request:
    method: str
    target: str  # path and query, as they were sent
    headers: Message
    body: bytes
    client_port: int  # the same for requests on one connection
    params: dict = field(default_factory=dict)  # the route's holes, decoded

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def json(self):
        return _decode_json(self.body)

    def __str__(self):
        return f"{self.method} {self.target}"


@dataclass
class Reply:
    status: int = 200
    body: object = None  # bytes and text go as they are, None as no body, and the rest as JSON
    headers: dict = field(default_factory=dict)
    delay: float = 0  # seconds before the first byte
    trickle: float = 0  # seconds before each byte of the body
    cut: int | None = None  # close the connection after this many bytes of the body
    drop: bool = False  # close the connection with no reply


DROP = Reply(drop=True)


class MockApi:
    """Serves inside `with`. Unrouted requests get 404, and a handler's exception is raised on leaving."""

    def __init__(self, tls=None):
        self.tls = tls
        self.requests = []
        self.stopping = threading.Event()
        self._routes = []
        self._faults = []
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Connection)
        self._server.api = self
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()
        if self._faults:
            raise self._faults[0]

    def on(self, route, answer, times=None):
        """Answer a route such as "GET /a/{id}"; `*` is any method, and `{+rest}` takes slashes too.

        `answer` is a Reply, a status, a JSON object or array, or a function from the Request to one of
        these. The newest route goes first. Older ones take over after `times` requests, and whenever the
        function returns None.
        """
        method, path = route.split(" ", 1)
        pattern = "".join(
            f"(?P<{part.lstrip('+')}>{'.*' if part[0] == '+' else '[^/]+'})" if index % 2 else re.escape(part)
            for index, part in enumerate(re.split(r"\{(\+?\w+)\}", path))
        )
        self._routes = [_Route(method, re.compile(pattern), answer, times), *self._routes]

    def route(self, route, times=None):
        """`on`, as a decorator."""

        def add(handler):
            self.on(route, handler, times)
            return handler

        return add

    def collection(self, path, **options):
        return Collection(self, path, **options)

    @property
    def log(self):
        """Each request so far, as "METHOD /path?query"."""
        return [str(request) for request in self.requests]

    @property
    def writes(self):
        return [request for request in self.requests if request.method not in ("GET", "HEAD")]

    def answer(self, request):
        self.requests.append(request)
        for route in self._routes:
            with self._lock:
                if not route.takes(request):
                    continue
            try:
                answer = route.answer(request) if callable(route.answer) else route.answer
            except Exception as fault:
                self._faults.append(fault)
                return Reply(500, {"message": f"the mock's handler raised {fault!r}"})
            if isinstance(answer, Reply):
                return answer
            if answer is not None:
                return Reply(answer) if isinstance(answer, int) else Reply(200, answer)
        return Reply(404, {"message": "not found"})


class Collection:
    """Tidy CRUD: POST and GET on `path`; GET, PUT, PATCH (top-level merge) and DELETE on `path/{id}`.

    `items` maps each ID, as text, to its object: edit it to make an outside change. A new object gets the
    next of `ids` under `key`, unless it has one. `store` turns what was written into what is kept.
    """

    def __init__(self, api, path, key="id", ids=None, store=lambda item: item):
        self.items = {}
        self._key = key
        self._ids = iter(ids or map(str, itertools.count(1)))
        self._store = store
        api.on(f"POST {path}", self.create)
        api.on(f"GET {path}", self.list)
        api.on(f"GET {path}/{{id}}", self.read)
        api.on(f"PUT {path}/{{id}}", self.update)
        api.on(f"PATCH {path}/{{id}}", self.update)
        api.on(f"DELETE {path}/{{id}}", self.delete)

    def add(self, item):
        if self._key not in item:
            item = {self._key: next(self._ids)} | item
        self.items[str(item[self._key])] = item = self._store(item)
        return item

    def create(self, request):
        return Reply(201, self.add(request.json))

    def list(self, request):
        return [*self.items.values()]

    def read(self, request):
        return self.items.get(request.params["id"])

    def update(self, request):
        if (old := self.read(request)) is not None:
            return self.add(
                (old if request.method == "PATCH" else {}) | request.json | {self._key: old[self._key]}
            )
        return None

    def delete(self, request):
        return None if self.items.pop(request.params["id"], None) is None else 204


@dataclass
class _Route:
    method: str
    pattern: re.Pattern
    answer: object
    times: int | None

    def takes(self, request):
        match = self.method in ("*", request.method) and self.pattern.fullmatch(request.path)
        if not match or self.times == 0:
            return False
        if self.times:
            self.times -= 1
        request.params = {name: unquote(value) for name, value in match.groupdict().items()}
        return True


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def finish_request(self, connection, address):
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.api.tls:
                connection = self.api.tls.wrap_socket(connection, server_side=True)
            with connection:
                super().finish_request(connection, address)
        except OSError:
            pass  # The client hung up or refused the certificate, which is for the test to judge.


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self._serve
        raise AttributeError(name)

    def log_message(self, *_):
        pass

    def _serve(self):
        api = self.server.api
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = api.answer(Request(self.command, self.path, self.headers, body, self.client_address[1]))
        if api.stopping.wait(reply.delay) or reply.drop:
            self.close_connection = True
            return
        content, headers = _content(reply.body)
        self.send_response(reply.status)
        for name, value in (headers | {"Content-Length": len(content)} | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.close_connection |= reply.cut is not None
        content = b"" if self.command == "HEAD" else content[: reply.cut]
        for piece in map(int.to_bytes, content) if reply.trickle else [content]:
            if api.stopping.wait(reply.trickle):
                return
            self.wfile.write(piece)


def _content(body):
    if body is None or isinstance(body, bytes):
        return body or b"", {}
    if isinstance(body, str):
        return body.encode(), {"Content-Type": "text/plain; charset=utf-8"}
    return _encode_json(body), {"Content-Type": "application/json"}
