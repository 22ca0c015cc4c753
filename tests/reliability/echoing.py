"""An API for mappings/secrets.yaml that fails on demand, and then repeats every secret that it was sent."""

import base64
import html
import itertools
import json
from dataclasses import replace
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from tests.reliability.marks import marked, places_in
from tests.support.mock_api import DROP, Reply

_HTML = {"Content-Type": "text/html"}


def _spoiled(reply, **fields):
    """The healthy reply with more or other fields, also in a list's items."""
    body = reply.body or {}
    fields = {name: value for name, value in fields.items() if name in body or name != "combination"}
    items = {"items": [item | fields for item in body["items"]]} if "items" in body else {}
    return Reply(200, body | fields | items, reply.headers)


def _cut_off(reply, words):
    text = json.dumps((reply.body or {}) | {"request": words[-1:]})
    return replace(reply, status=200, body=text[: len(text) - 9].encode())


# From the healthy reply and the words to repeat.
FAILURES = {
    "400": lambda reply, words: Reply(400, {"message": f"invalid: {words[-1]}", "got": words}),
    "401": lambda reply, words: Reply(401, {"error_description": " ".join(reversed(words))}),
    "404": lambda reply, words: Reply(404, words),
    "429": lambda reply, words: Reply(429, dict.fromkeys(words, 1), {"Retry-After": quote(words[-1])}),
    "500": lambda reply, words: Reply(500, "\n".join(words)),
    "page": lambda reply, words: Reply(200, f"<html><title>{html.escape(str(words))}</title>", _HTML),
    "cut": _cut_off,
    "keys": lambda reply, words: Reply(200, {f"not this one: {word}": 1 for word in words}),
    "types": lambda reply, words: _spoiled(reply, size=" ".join(words), seconds=words, combination=words),
    "changed": lambda reply, words: _spoiled(reply, combination=marked("changed"), warning=words),
    "job": lambda reply, words: _spoiled(reply, state="failed", reason=words),
    "unending": lambda reply, words: _spoiled(reply, state="running", reason=words),
    "redirect": lambda reply, words: Reply(307, None, {"Location": "/moved/" + quote("/".join(words[-30:]))}),
    "drop": lambda reply, words: DROP,
}


class EchoingApi:
    def __init__(self, api):
        self.received = set()  # the places whose secrets arrived
        self.failure_for = lambda request: None
        self._safes = {}
        self._ids = itertools.count(1)
        api.on("* {+target}", self._answer)
        api.on("* /moved/{+rest}", 404)

    def fail_from(self, first, failure):
        """Spoils every reply from that request on. Gives the count of requests, as an iterator."""
        counter = itertools.count()
        self.failure_for = lambda _: failure if next(counter) >= first else None
        return counter

    def _answer(self, request):
        sent = sorted({word for word in _words(request) if places_in(word.encode())}, key=len, reverse=True)
        self.received |= places_in(" ".join(sent).encode())
        reply = self._healthy(request)
        if failure := self.failure_for(request):
            return FAILURES[failure](reply, [*_spellings(sent), *sent[-1:]] or ["nothing"])
        return reply

    def _healthy(self, request):
        match request.method, *urlsplit(request.target).path.split("/")[2:]:
            case "POST", "login":
                tokens = {"access_token": marked("session"), "refresh_token": marked("renewal")}
                cookie = {"Set-Cookie": f"sid={marked('cookie')}; Path=/"}
                return Reply(200, tokens | {"token_type": "Bearer"}, cookie)
            case "POST", "vaults", _, "safes":
                once = {"key": marked("key"), "extra": {"receipt": marked("receipt")}}
                return Reply(
                    201, self._keep(str(next(self._ids)), request) | once, {"X-Ticket": marked("ticket")}
                )
            case "GET", "vaults", _, "safes":
                return Reply(200, {"items": [*self._safes.values()][-2:]})
            case "PUT", "vaults", _, "safes", number:
                return Reply(200, self._keep(number, request))
            case "GET", "vaults", _, "safes", number:
                return Reply(200, self._safes[number])
            case "POST" | "PUT", "leases", *_:
                return Reply(
                    200, {"handle": marked("handle"), "borrowed": marked("borrowed"), "seconds": 900}
                )
        return Reply(200, {"state": "done"})

    def _keep(self, number, request):
        # It hands back even what is write-only.
        self._safes[number] = request.json | {"id": number, "spares": [marked("spare")]}
        return self._safes[number]


def _words(request):
    """Each part of a request, as it came and as the server understands it."""
    body = request.body.decode()
    yield from (request.target, body, *map(unquote, request.path.split("/")), *request.query.values())
    for value in request.headers.values():
        yield from (value, value.rpartition(" ")[2], value.partition("=")[2])
        if value.startswith("Basic "):
            yield from map(unquote, base64.b64decode(value[6:]).decode().split(":"))
    yield from _leaves(request.json) if body.startswith("{") else dict(parse_qsl(body)).values()


def _leaves(data):
    for item in data.values() if isinstance(data, dict) else data:
        yield from _leaves(item) if isinstance(item, dict | list) else [str(item)]


def _spellings(words):
    for word in words:
        yield from (word, quote(word), html.escape(word))
        if word == marked(min(places_in(word.encode()))):
            yield from (base64.b64encode(word.encode()).decode(), word.encode().hex())
