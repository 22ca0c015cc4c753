"""The API under test: one collection, in a process of its own, cheap enough not to skew the figures."""

import asyncio
import contextlib
import itertools
import json
import socket
import subprocess
import sys
import time
from urllib.parse import parse_qsl

import httpx


class Widgets:
    def __init__(self):
        self.items = {}
        self.ids = itertools.count(1)
        self.latency = self.spacing = self.next_turn = 0
        self.requests = 0

    def control(self, settings):
        """Changes the settings, and gives the count of requests since the last time."""
        self.latency, self.spacing = (
            settings.get("latency", self.latency),
            settings.get("spacing", self.spacing),
        )
        count, self.requests = self.requests, 0
        return json.dumps({"requests": count, "objects": len(self.items)}).encode()

    async def answer(self, method, target, body):
        path, _, query = target.partition("?")
        if path == "/control":
            return 200, self.control(json.loads(body))
        self.requests += 1
        # Over its rate it queues, which is kinder to the peer than a 429 that it would have to sit out.
        now = time.monotonic()
        turn = max(now, self.next_turn)
        self.next_turn = turn + self.spacing
        if delay := turn - now + self.latency:
            await asyncio.sleep(delay)
        key = path.removeprefix("/widgets").lstrip("/")
        if method == "GET" and not key:
            paging = dict(parse_qsl(query))
            size = int(paging["limit"])
            start = (int(paging["page"]) - 1) * size
            return 200, b"[%s]" % b",".join(itertools.islice(self.items.values(), start, start + size))
        if method == "POST":
            key = f"w{next(self.ids)}"
        elif key not in self.items:
            return 404, b"{}"
        if method in ("POST", "PUT"):
            self.items[key] = json.dumps(json.loads(body) | {"id": key}).encode()
        return 200, self.items.pop(key) if method == "DELETE" else self.items[key]

    async def converse(self, reader, writer):
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
            while head := (await reader.readuntil(b"\r\n\r\n")).decode():
                method, target, _ = head.split(" ", 2)
                length = head.lower().partition("content-length:")[2].partition("\r")[0]
                status, body = await self.answer(method, target, await reader.readexactly(int(length or 0)))
                lines = b"HTTP/1.1 %d X\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
                writer.write(lines % (status, len(body)) + body)


class Api:
    def __init__(self, url):
        self.url = url

    def control(self, **settings):
        return httpx.post(f"{self.url}/control", json=settings, trust_env=False).json()


@contextlib.contextmanager
def running(latency):
    with subprocess.Popen(
        [sys.executable, "-m", "benchmarks.api"], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            api = Api(process.stdout.readline().strip())
            api.control(latency=latency)
            yield api
        finally:
            process.terminate()


async def _serve():
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = await asyncio.start_server(Widgets().converse, sock=listener, backlog=1024)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve())
