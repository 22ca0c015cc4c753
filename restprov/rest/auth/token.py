"""Tokens: kept in memory, renewed before they expire, and once for all after a 401."""

import os
import threading
import time
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import httpx

from restprov.mapping.model import Auth
from restprov.rest.auth import Flow
from restprov.rest.build import header_bytes, with_query
from restprov.rest.call import Call
from restprov.rest.reply import Failure
from restprov.rest.session import Session
from restprov.values.diagnostics import Problem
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
        self._failure: tuple[float, Problem] | None = None

    @abstractmethod
    def obtain(self, call: Call) -> tuple[str | None, Any]:
        """A token, and the seconds that it lasts if the API says."""

    def flow(self, call: Call, request: httpx.Request) -> Flow:
        ticket = self._valid(call, None)
        response = yield self.sign(request, ticket.token)
        if response.status_code == 401:
            renewed = self._valid(call, ticket)
            if self.worth_replaying(ticket, renewed):
                response = yield self.sign(request, renewed.token)
        if response.status_code != 401:
            self.notice(response)

    def notice(self, response: httpx.Response) -> None:  # noqa: B027
        """For a scheme whose session goes on in the replies."""

    def worth_replaying(self, refused: Ticket, renewed: Ticket) -> bool:
        return True

    def sign(self, request: httpx.Request, token: str | None) -> httpx.Request:
        if token and self.auth.query:
            request.url = httpx.URL(
                with_query(str(request.url), [(self.auth.query, self._prefix + token)], keep=False)
            )
        elif token and self.auth.header:
            request.headers.update([header_bytes(self.auth.header, self._prefix + token)])
        return request

    def _valid(self, call: Call, refused: Ticket | None) -> Ticket:
        arrived = time.monotonic()
        with call.holding(self._lock):
            ticket = self._ticket
            if ticket and ticket is not refused and arrived < ticket.renew_at:
                return ticket
            if self._failure and arrived <= self._failure[0]:
                raise Problem(self._failure[1].summary, self._failure[1].detail)
            try:
                token, lifetime = self.obtain(call)
            except Failure as failure:
                # Those who waited share the failure, and a refusal is final: more tries could lock the account.
                final = failure.reply is not None and failure.reply.status in (400, 401, 403)
                self._failure = (float("inf") if final else time.monotonic(), failure)
                raise Problem(failure.summary, failure.detail) from None
            self.session.secrets.add(token)
            seconds = float(parse_duration(lifetime) or "inf")
            self._ticket = Ticket(token, arrived + seconds - min(seconds / 4, _LONGEST_MARGIN))
            return self._ticket


class StoredTokenSigner(TokenSigner):
    """`bearer` and `api_key`."""

    def obtain(self, call: Call) -> tuple[str | None, Any]:
        settings = self.session.settings
        if not (path := settings.arguments["token_file"]):
            return settings.need("token").strip(), None
        try:
            with open(os.path.expanduser(path), encoding="utf-8-sig") as file:
                token = file.read(2**20).strip()
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it isn't UTF-8 text"
            raise Problem("The provider's \"token_file\" can't be read", f"{path}: {cause}.") from None
        if not token:
            raise Problem('The provider\'s "token_file" is empty', f"Put the token in {path}.")
        return token, None

    def worth_replaying(self, refused: Ticket, renewed: Ticket) -> bool:
        return renewed.token != refused.token
