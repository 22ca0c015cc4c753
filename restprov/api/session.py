"""What the requests of one provider configuration share."""

import itertools
import re
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from restprov.api.settings import Settings
from restprov.http.connector import Connector
from restprov.http.options import ClientOptions
from restprov.http.urls import Origin, checked_base_url, origin_of
from restprov.mapping.mapper.compiled import secrets_in
from restprov.redaction.credential_parts import password_in, without_scheme
from restprov.redaction.secrets import Secrets
from restprov.values.diagnostics import Diagnostic

if TYPE_CHECKING:
    from restprov.http.client import Client

T = TypeVar("T")


class Session:
    """Lives as long as one provider configuration, and is shared by the threads of all its RPCs."""

    def __init__(self, settings: Settings, stopping: threading.Event | None = None) -> None:
        self.settings = settings
        self.stopping = stopping or threading.Event()
        self.secrets = Secrets()
        self.secrets.add_source(self._configured_secrets)
        # A counter that orders writes and listings, so that no read is answered from pages before a write.
        self.tick = itertools.count(1).__next__
        self.last_write = 0
        self._shared: dict[Hashable, Any] = {}
        self._closers: list[Callable[[], None]] = []
        self._guard = threading.RLock()

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return the session's one object for `key`, such as a lock or a shared list. It is made once."""
        with self._guard:
            if key not in self._shared:
                self._shared[key] = make()
            found: T = self._shared[key]
            return found

    @cached_property
    def client(self) -> "Client":
        """The HTTP client. It is made at the first request, since httpcore is slow to import."""
        from restprov.http.client import Client

        connector = self._connector
        return self.shared("client", lambda: Client(connector))

    @cached_property
    def _connector(self) -> Connector:
        settings, arguments = self.settings, self.settings.arguments
        options = ClientOptions(
            timeout=settings.timeout,
            rate_limit=settings.rate_limit,
            proxy=arguments["proxy"],
            insecure=bool(arguments["insecure"]),
            ca_cert=arguments["ca_cert"],
            client_cert=arguments["client_cert"],
            client_key=arguments["client_key"],
            socket=(origin_of(self.base_url), self.socket) if self.socket else None,
        )
        return self.shared("connector", lambda: Connector(options))

    def connect_early(self) -> None:
        """Start connecting to an HTTPS API, for a request that is to come. That one reports any error."""
        with suppress(Diagnostic):
            if origin := origin_of(self.base_url):
                self._connector.connect_early(origin)

    @property
    def socket(self) -> str | None:
        """The path of the Unix socket that stands for the origin of `base_url`, if one does."""
        return self.settings.built_in("socket") or None

    @cached_property
    def base_url(self) -> str:
        """The provider's checked base URL. Raises for an argument that it or any request needs."""
        settings = self.settings
        for attribute in settings.provider.attributes:
            if attribute.required:
                settings.need(attribute.name)
        if not settings.arguments["base_url"] and settings.provider.base_url:
            for _, name in sorted(settings.provider.base_url.references):
                settings.need(name)
        if (url := settings.need("base_url")).lower().startswith(("unix:", "http+unix:")):
            detail = 'Put the socket\'s path in "socket", and a URL such as http://localhost in "base_url".'
            raise Diagnostic("Invalid base URL", detail)
        return checked_base_url(url, 'The provider\'s "base_url"')

    @cached_property
    def origins(self) -> set[Origin | None]:
        """The origins that may be sent the provider's credentials."""
        scope = {"provider": self.settings.arguments}
        listed = (template.render(scope) for template in self.settings.provider.origins)
        return {origin_of(url) for url in (self.base_url, *listed)} - {None}

    def note_write(self) -> None:
        """Mark every page that was fetched until now as stale."""
        with self._guard:
            self.last_write = self.tick()

    def abandon_writes(self) -> None:
        """Cut the writes that are under way, which `stopping` lets finish. A signal handler may call it."""
        if client := self._shared.get("client"):
            client.abandon()

    def on_close(self, closer: Callable[[], None]) -> None:
        """Have `close` call this, ahead of those that were added before it. It mustn't raise."""
        self._closers.append(closer)

    @contextmanager
    def closing_too(self, closer: Callable[[], None]) -> Iterator[None]:
        """The same, for as long as the block lasts."""
        self.on_close(closer)
        try:
            yield
        finally:
            with suppress(ValueError):
                self._closers.remove(closer)

    def close(self) -> None:
        """Log out, and close the connections. Whoever makes a session must call it, however the run ends."""
        with suppress(IndexError):
            while True:
                self._closers.pop()()
        if client := self._shared.get("client"):
            client.close()

    def _configured_secrets(self) -> list[Any]:
        provider, arguments = self.settings.provider, self.settings.arguments
        # A command's words, such as "auth", would be cut out of every message. Its own errors mask them.
        is_command = bool(self.settings.built_in("token_command"))
        attributes = tuple(a for a in provider.attributes if not (is_command and a.name == "token_command"))
        found = [*secrets_in(attributes, arguments), *provider.written_secrets]
        # An argument may be a header's whole value, as in `Bearer TOKEN`.
        whole = [one for one in found if isinstance(one, str) and re.fullmatch(r"[A-Za-z-]+ \S{8,}", one)]
        found += [without_scheme(one) for one in (*whole, *(arguments["headers"] or {}).values()) if one]
        return found + [password_in(arguments[name] or "") for name in ("base_url", "proxy")]
