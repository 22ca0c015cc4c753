"""Tokens: kept in memory, renewed before they expire, and once for all after a 401."""

import math
import threading
import time
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from restprov.api.auth import Transmit
from restprov.api.call import Call
from restprov.api.errors import RequestError
from restprov.api.reply import Reply
from restprov.api.session import Session
from restprov.http.files import read_text
from restprov.http.messages import HttpRequest
from restprov.http.urls import with_query
from restprov.mapping.model import Auth
from restprov.values.diagnostics import Diagnostic
from restprov.values.times import parse_duration

_LONGEST_MARGIN = 30


class Ticket(NamedTuple):
    token: str | None
    renew_at: float


class TokenSigner(ABC):
    def __init__(self, session: Session, auth: Auth) -> None:
        self.session = session
        self.auth = auth
        self.scope = {"provider": session.settings.arguments}
        self._prefix = auth.prefix.render(self.scope) if auth.prefix else ""
        self._ticket: Ticket | None = None
        self._lock = threading.Lock()
        # A login's failure, and until when it answers for those who ask.
        self._failure: tuple[Diagnostic, float] | None = None

    @abstractmethod
    def obtain(self, call: Call) -> tuple[str | None, Any]:
        """A token, and the seconds that it lasts if the API says."""

    def send(self, call: Call, request: HttpRequest, transmit: Transmit) -> Reply:
        ticket = self._valid(call, None)
        reply = self.send_with(ticket.token, request, transmit)
        if reply.status == 401:
            renewed = self._valid(call, ticket)
            if self.worth_replaying(ticket, renewed):
                return self.send_with(renewed.token, request, transmit)
        return reply

    def worth_replaying(self, refused: Ticket, renewed: Ticket) -> bool:
        return True

    def send_with(self, token: str | None, request: HttpRequest, transmit: Transmit) -> Reply:
        if token and self.auth.query:
            url = with_query(request.url, [(self.auth.query, self._prefix + token)], keep=False)
            request = request._replace(url=url)
        elif token and self.auth.header:
            request = request.with_header(self.auth.header, self._prefix + token)
        return transmit(request)

    def _valid(self, call: Call, refused: Ticket | None) -> Ticket:
        arrived = time.monotonic()
        with call.holding(self._lock):
            ticket = self._ticket
            if ticket and ticket is not refused and arrived < ticket.renew_at:
                return ticket
            if self._failure and arrived <= self._failure[1]:
                raise Diagnostic(self._failure[0].summary, self._failure[0].detail)
            try:
                token, lifetime = self.obtain(call)
            except RequestError as failure:
                self._share(call, failure)
                # No RequestError, or it would pass for the outcome of the request that needed the token.
                raise Diagnostic(failure.summary, failure.detail) from None
            if not ticket or token != ticket.token:
                self.session.secrets.add(token)
            seconds = float(parse_duration(lifetime) or math.inf)
            self._ticket = Ticket(token, arrived + seconds - min(seconds / 4, _LONGEST_MARGIN))
            return self._ticket

    def _share(self, call: Call, failure: RequestError) -> None:
        # A refusal is final: a try for each object could lock the account.
        status = failure.reply.status if failure.reply else None
        if status in (400, 401, 403, 422) or (status and status < 400 and not self._ticket):
            self._failure = failure, math.inf
        elif not call.is_over:
            self._failure = failure, time.monotonic()


class StoredTokenSigner(TokenSigner):
    """`bearer` and `api_key`."""

    def obtain(self, call: Call) -> tuple[str | None, Any]:
        settings = self.session.settings
        if not (path := settings.arguments["token_file"]):
            return settings.need("token").strip(), None
        if not (token := read_text("token_file", path).strip()):
            raise Diagnostic('The provider\'s "token_file" is empty', f"Put the token in {path}.")
        return token, None

    def worth_replaying(self, refused: Ticket, renewed: Ticket) -> bool:
        return renewed.token != refused.token
