"""One try of a request: signed, sent in its turn, and followed through redirects."""

import time

from restprov.api.auth import signer_for
from restprov.api.build import Built, Overrides, redirected
from restprov.api.call import Call
from restprov.api.errors import RequestError
from restprov.api.reply import Reply
from restprov.api.report import Exchange
from restprov.http.messages import HttpRequest
from restprov.http.urls import foreign_origin, resolve
from restprov.mapping.language.scope import Scope
from restprov.mapping.model import Request

MAX_REDIRECTS = 10


class Delivery:
    def __init__(
        self, call: Call, request: Request, scope: Scope, overrides: Overrides, built: Built
    ) -> None:
        self._call = call
        self._request = request
        self._scope = scope
        self._signs_in = overrides.signs_in
        self.built, self._body = built.message, built.body.data
        auth = request.auth or (None if self._signs_in else call.session.settings.provider.auth)
        self._signer = signer_for(call.session, auth)

    def attempt(self) -> Reply:
        """Raises NoReply if none came."""
        built = self.built
        for _ in range(MAX_REDIRECTS + 1):
            reply = self._signed(built)
            reply.redirected_from = None if built is self.built else self.built.url
            if not (reply.is_redirect and self._follows(reply.status)):
                return reply
            target = resolve(built.url, reply.headers["location"])
            following = redirected(self._call.session, self._scope, built, target, reply.status)
            if following is None:
                raise foreign_origin(target, f"{reply}, and that redirect")
            built = following
        raise RequestError("Too many redirects", f"{reply}, after {MAX_REDIRECTS} redirects.", None)

    def _follows(self, status: int) -> bool:
        is_an_answer = status in self._request.ok.statuses or status in self._call.entry.gone.statuses
        return self._request.safe and not self._signs_in and not is_an_answer

    def _signed(self, built: HttpRequest) -> Reply:
        # Ahead of signing, since a signature or a token may not outlast the pause.
        if pause := self._call.session.rate_limiter.pause():
            self._call.sleep(pause)
        if self._signer is None:
            return self._exchange(built)
        return self._signer.send(self._call, built, self._exchange)

    def _exchange(self, outgoing: HttpRequest) -> Reply:
        call, session, reply = self._call, self._call.session, None
        if wait := session.rate_limiter.take_turn():
            call.sleep(wait)
        call.check()
        started, seconds = time.monotonic(), session.settings.timeout
        if call.deadline:
            seconds = min(seconds, max(call.deadline - started, 0.01))
        try:
            got = session.connections.exchange(outgoing, seconds, call.stopping, safe=self._request.safe)
            reply = Reply(got.request, got.status, got.header_lines, got.content)
            call.report.secrets.learn(reply.response)
            return reply
        finally:
            if call.report.on_exchange:
                headers = {name.lower(): value for name, value in outgoing.headers}
                took = time.monotonic() - started
                call.report.on_exchange(
                    Exchange(outgoing.method, outgoing.url, headers, self._body, reply, took, self._signs_in)
                )
