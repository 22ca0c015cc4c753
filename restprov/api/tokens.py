"""Where tokens come from, and how long they are kept.

Nothing here sends a request. `send.py` asks a source for its token, and sends the login if one is due.
"""

import math
import threading
import time
from abc import ABC, abstractmethod
from typing import Any

from restprov.api.call import Call
from restprov.api.errors import RequestError
from restprov.api.reply import Reply
from restprov.api.session import Session
from restprov.http.auth.token import Cookies, TokenSigner
from restprov.http.options import read_text
from restprov.mapping.language.scope import Scope
from restprov.mapping.model import Auth, Request
from restprov.values.diagnostics import Diagnostic
from restprov.values.jsontext import as_text, shape_of
from restprov.values.times import parse_duration

# A token is renewed when a quarter of its life is left, but at most this many seconds early.
_LONGEST_MARGIN = 30

# A token, and how long it lasts if the API says. A login that only sets cookies gives no token.
Grant = tuple[str | None, Any]


class TokenCache:
    """The token that all requests with one auth share. Its methods are called with `lock` held."""

    def __init__(self, session: Session, auth: Auth) -> None:
        self.session = session
        self.auth = auth
        self.scope = {"provider": session.settings.arguments}
        self.lock = threading.Lock()
        self.cookies: Cookies | None = None
        self._prefix = auth.prefix.render(self.scope) if auth.prefix else ""
        self._token: str | None = None
        self._signer: TokenSigner | None = None
        self._renew_at = 0.0
        # A login's error, which is also the answer for whoever asked until that time.
        self._error: tuple[Diagnostic, float] | None = None

    def cached(self, asked_at: float, refused: TokenSigner | None) -> TokenSigner | None:
        """Return the token's signer, or None if a new token is due. Raises the error of a shared login."""
        if self._signer and self._signer is not refused and asked_at < self._renew_at:
            return self._signer
        if self._error and asked_at <= self._error[1]:
            raise Diagnostic(self._error[0].summary, self._error[0].detail) from self._error[0]
        return None

    def keep(self, grant: Grant, asked_at: float) -> TokenSigner:
        """Store a new token, add it to the secrets, and return its signer."""
        (token, lifetime), auth = grant, self.auth
        if token != self._token:
            self.session.secrets.add(token)
        # Servers write 0 or -1 for a token that doesn't expire.
        seconds = float(max(parse_duration(lifetime) or 0, 0) or math.inf)
        self._token, self._renew_at = token, asked_at + seconds - min(seconds / 4, _LONGEST_MARGIN)
        credential = self._prefix + token if token else None
        self._signer = TokenSigner(credential, header=auth.header, query=auth.query, cookies=self.cookies)
        return self._signer

    def keep_error(self, call: Call, error: RequestError) -> None:
        """Share a login's error with those who wait for it now or, if it is a refusal, with all to come.

        A refusal is final because a try for each object could lock the account.
        """
        status = error.reply.status if error.reply else None
        if status in (400, 401, 403, 422) or (status and status < 400 and not self._signer):
            self._error = error, math.inf
        elif not call.is_over:
            self._error = error, time.monotonic()


class StoredToken(TokenCache):
    """The auth types `bearer` and `api_key`: the provider's `token`, or the text of its `token_file`."""

    def read(self) -> Grant:
        settings = self.session.settings
        if not (path := settings.arguments["token_file"]):
            return settings.need("token").strip(), None
        if not (token := read_text("token_file", path).strip()):
            raise Diagnostic('The provider\'s "token_file" is empty', f"Put the token in {path}.")
        return token, None


class Login(TokenCache, ABC):
    """A token that takes a request to get. A subclass writes that request and reads its reply."""

    @abstractmethod
    def request(self, call: Call) -> tuple[Request, Scope]:
        """Return the request that signs in, and the scope to build it in."""

    def fallback(self, call: Call, error: RequestError) -> tuple[Request, Scope] | None:
        """Return another request to try after the first has failed, if there is one."""
        return None

    @abstractmethod
    def accept(self, reply: Reply, seen: Scope) -> Grant:
        """Take the token from a successful reply. Raises RequestError if it has none."""


class MappedLogin(Login):
    """The auth type `login`: a request of the mapping gives a token, cookies, or both."""

    cookies: Cookies

    def __init__(self, session: Session, auth: Auth) -> None:
        super().__init__(session, auth)
        self.cookies = Cookies(session.secrets)

    def request(self, call: Call) -> tuple[Request, Scope]:
        request = self.auth.request
        assert request is not None
        fields = {
            name: self.session.settings.need(name)
            for name in ("username", "password")
            if {("provider", name), ("fields", name), ("fields", "")} & request.references
        }
        return request, call.scope(None, fields=fields)

    def accept(self, reply: Reply, seen: Scope) -> Grant:
        auth = self.auth
        self.cookies.take_from(reply)
        token = auth.token.evaluate(seen) if auth.token else None
        if auth.token and (not token or isinstance(token, dict | list)):
            found = f'the shape {shape_of(reply.body)}, where "token" {auth.token} finds no text'
            raise RequestError("Signing in failed", f"{reply} with {found}.", reply)
        if not auth.token and not self.cookies.were_set:
            detail = f'{reply} and set no cookie. Give the auth ({auth.place}) a "token".'
            raise RequestError("Signing in failed", detail, reply)
        lifetime = auth.expires_in.evaluate(seen) if auth.expires_in else None
        return as_text(token).strip() if token else None, lifetime


TokenSource = StoredToken | Login
