"""What the requests of one provider configuration share."""

import itertools
import threading
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote

from restprov.api.settings import Settings
from restprov.http.rate_limiter import RateLimiter
from restprov.http.urls import Origin, checked_base_url, origin_of
from restprov.mapping.mapper.compiled import secrets_in
from restprov.redaction.secrets import Secrets

if TYPE_CHECKING:
    from restprov.http.transport import Transport

T = TypeVar("T")


class Session:
    def __init__(self, settings: Settings, stopping: threading.Event | None = None) -> None:
        self.settings = settings
        self.stopping = stopping or threading.Event()
        self.rate_limiter = RateLimiter(settings.rate_limit)
        self.secrets = Secrets()
        self.secrets.add_source(self._configured_secrets)
        # Orders writes and list scans, so that no scan answers a read that follows a later write.
        self.tick = itertools.count(1).__next__
        self.last_write = 0
        self._shared: dict[Hashable, Any] = {}
        self._guard = threading.RLock()

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """The session's one lock, signer or scan for `key`."""
        with self._guard:
            if key not in self._shared:
                self._shared[key] = make()
            found: T = self._shared[key]
            return found

    @cached_property
    def connections(self) -> "Transport":
        from restprov.http.transport import Transport

        return self.shared("connections", lambda: Transport(self.settings))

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
        scope = {"provider": self.settings.arguments}
        listed = (template.render(scope) for template in self.settings.provider.origins)
        return {origin_of(url) for url in (self.base_url, *listed)} - {None}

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
            userinfo = (url or "").split("://", 1)[-1].rpartition("@")[0]
            found.append(unquote(userinfo.partition(":")[2] or userinfo))
        return found
