"""The demo's API. Like many real ones, it wraps its objects, adds timestamps and reorders lists."""

import itertools
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


class Shop(ThreadingHTTPServer):
    """Widgets at /widgets, in memory, on a free port of the loopback interface."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.widgets: dict[str, dict[str, Any]] = {}
        self.log: list[str] = []
        self._ids = itertools.count(1)

    def answer(self, method: str, path: str, body: bytes) -> tuple[int, Any]:
        key = path.removeprefix("/widgets/")
        if (method, path) == ("POST", "/widgets"):
            return 201, self._store(f"w{next(self._ids)}", json.loads(body))
        if key not in self.widgets:
            return 404, {"message": "no such widget"}
        if method == "PUT":
            return 200, self._store(key, json.loads(body))
        return 200, {"data": self.widgets.pop(key) if method == "DELETE" else self.widgets[key]}

    def _store(self, key: str, fields: dict[str, Any]) -> dict[str, Any]:
        tags = sorted(fields.get("tags", []), reverse=True)
        self.widgets[key] = fields | {"id": key, "tags": tags, "modified": datetime.now(UTC).isoformat()}
        return {"data": self.widgets[key]}


class _Handler(BaseHTTPRequestHandler):
    server: Shop

    def _serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = self.server.answer(self.command, self.path, body)
        self.server.log.append(f"{self.command} {self.path} {body.decode()}".rstrip() + f" -> {status}")
        content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = _serve

    def log_message(self, format: str, *args: Any) -> None:
        """Keep stderr quiet: the demo shows `Shop.log` instead."""


@contextmanager
def running_shop() -> Iterator[Shop]:
    with Shop() as shop:
        threading.Thread(target=shop.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield shop
        finally:
            shop.shutdown()
