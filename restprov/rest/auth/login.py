"""A session that a request of the mapping opens: a token, cookies, or both."""

import threading
from typing import Any

import httpx

from restprov.mapping.model import Auth
from restprov.rest.auth.token import TokenSigner
from restprov.rest.build import Overrides
from restprov.rest.call import Call
from restprov.rest.runner import send
from restprov.rest.session import Session
from restprov.values.diagnostics import Problem
from restprov.values.jsontext import as_text, shape_of


class LoginSigner(TokenSigner):
    def __init__(self, session: Session, auth: Auth) -> None:
        super().__init__(session, auth)
        self._cookies = httpx.Cookies()
        self._jar_lock = threading.Lock()
        self._hidden: set[str | None] = set()

    def obtain(self, call: Call) -> tuple[str | None, Any]:
        auth, request, settings = self.auth, self.auth.request, self.session.settings
        assert request is not None
        fields = {
            name: settings.need(name)
            for name in ("username", "password")
            if {("provider", name), ("fields", name), ("fields", "")} & request.references
        }
        reply, seen = send(call, request, call.scope(None, fields=fields), Overrides(signs_in=True))
        self.notice(reply.raw)
        token = auth.token.evaluate(seen) if auth.token else None
        if auth.token and (not token or isinstance(token, dict | list)):
            detail = (
                f'{reply} with the shape {shape_of(reply.body)}, where "token" {auth.token} finds no text.'
            )
            raise Problem("Signing in failed", detail)
        if not auth.token and not self._cookies:
            raise Problem(
                "Signing in failed", f'{reply} and set no cookie. Give the auth ({auth.place}) a "token".'
            )
        return as_text(token).strip() if token else None, auth.expires_in.evaluate(
            seen
        ) if auth.expires_in else None

    def sign(self, request: httpx.Request, token: str | None) -> httpx.Request:
        with self._jar_lock:
            if self._cookies:
                request.headers.pop("Cookie", None)
                self._cookies.set_cookie_header(request)
        return super().sign(request, token)

    def notice(self, response: httpx.Response) -> None:
        if "set-cookie" in response.headers:
            with self._jar_lock:
                self._cookies.extract_cookies(response)
                fresh = {cookie.value for cookie in self._cookies.jar} - self._hidden
                self._hidden |= fresh
            self.session.secrets.add(*fresh)
