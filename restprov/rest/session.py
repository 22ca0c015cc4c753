"""What the requests of one provider configuration share."""

import itertools
import threading
import time
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote, urlsplit

from restprov.mapping.mapper.compiled import secrets_in
from restprov.rest.settings import Settings
from restprov.values.diagnostics import Problem
from restprov.values.secrets import Secrets

if TYPE_CHECKING:
    from restprov.rest.connections import Connections

T = TypeVar("T")
Origin = tuple[str, str, int]


class Session:
    def __init__(self, settings: Settings, stopping: threading.Event | None = None) -> None:
        self.settings = settings
        self.stopping = stopping or threading.Event()
        self.secrets = Secrets()
        self.secrets.add_source(self._configured_secrets)
        # Orders writes and list scans, so that no scan answers a read that follows a later write.
        self.tick = itertools.count(1).__next__
        self.last_write = 0
        self._shared: dict[Hashable, Any] = {}
        self._guard = threading.RLock()
        self._next_turn = 0.0

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """The session's one lock, signer or scan for `key`."""
        with self._guard:
            if key not in self._shared:
                self._shared[key] = make()
            found: T = self._shared[key]
            return found

    @property
    def connections(self) -> "Connections":
        from restprov.rest.connections import Connections

        return self.shared("connections", lambda: Connections(self.settings))

    @cached_property
    def base_url(self) -> str:
        settings = self.settings
        for attribute in settings.provider.attributes:
            if attribute.required:
                settings.need(attribute.name)
        if not settings.arguments["base_url"] and settings.provider.base_url:
            for _, name in sorted(settings.provider.base_url.references):
                settings.need(name)
        return checked_base_url(settings.need("base_url"), 'The provider\'s "base_url"')

    @cached_property
    def origins(self) -> set[Origin | None]:
        listed = (
            template.render({"provider": self.settings.arguments})
            for template in self.settings.provider.origins
        )
        return {origin_of(url) for url in (self.base_url, *listed)} - {None}

    def take_turn(self) -> float:
        """Seconds to wait before a request, under `rate_limit` and after a 429."""
        with self._guard:
            now = time.monotonic()
            turn = max(now, self._next_turn)
            self._next_turn = turn + 1 / self.settings.rate_limit if self.settings.rate_limit else turn
            return turn - now

    def hold_back(self, seconds: float) -> None:
        with self._guard:
            self._next_turn = max(self._next_turn, time.monotonic() + seconds)

    def note_write(self) -> None:
        with self._guard:
            self.last_write = self.tick()

    def close(self) -> None:
        if connections := self._shared.get("connections"):
            connections.close()

    def _configured_secrets(self) -> list[Any]:
        arguments = self.settings.arguments
        found = list(secrets_in(self.settings.provider.attributes, arguments))
        # A header's value often starts with a scheme, which an API leaves off when it quotes the token.
        found += [value.partition(" ")[2] for value in (arguments["headers"] or {}).values() if value]
        for url in (arguments["base_url"], arguments["proxy"]):
            userinfo = (url or "").partition("://")[2].rpartition("@")[0]
            found.append(unquote(userinfo.partition(":")[2] or userinfo))
        return found


def origin_of(url: str) -> Origin | None:
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        return None
    return (
        (parts.scheme, parts.hostname, port) if parts.hostname and parts.scheme in ("http", "https") else None
    )


def checked_base_url(url: str, subject: str) -> str:
    url = url.strip()
    if origin_of(url) is None or any(mark in url for mark in "?#") or "@" in urlsplit(url).netloc:
        detail = (
            f'{subject} is "{url.partition("?")[0]}". Write one like https://shop.example/api, '
            "with no user, password, query or fragment."
        )
        raise Problem("Invalid base URL", detail)
    return url.rstrip("/")
