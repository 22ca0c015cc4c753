"""A session that a request of the mapping opens: a token, cookies, or both."""

from typing import TYPE_CHECKING, Any

from restprov.api.auth import Transmit
from restprov.api.auth.token import TokenSigner
from restprov.api.build import Overrides
from restprov.api.call import Call
from restprov.api.errors import RequestError
from restprov.api.reply import Reply
from restprov.api.send import send
from restprov.api.session import Session
from restprov.http.messages import HttpRequest
from restprov.mapping.model import Auth
from restprov.values.jsontext import as_text, shape_of

if TYPE_CHECKING:
    from restprov.api.auth.cookies import Jar


class LoginSigner(TokenSigner):
    def __init__(self, session: Session, auth: Auth) -> None:
        super().__init__(session, auth)
        self._jar: Jar | None = None

    def obtain(self, call: Call) -> tuple[str | None, Any]:
        auth, request, settings = self.auth, self.auth.request, self.session.settings
        assert request is not None
        fields = {
            name: settings.need(name)
            for name in ("username", "password")
            if {("provider", name), ("fields", name), ("fields", "")} & request.references
        }
        reply, seen = send(call, request, call.scope(None, fields=fields), Overrides(signs_in=True))
        self._keep_cookies(reply)
        token = auth.token.evaluate(seen) if auth.token else None
        if auth.token and (not token or isinstance(token, dict | list)):
            found = f'the shape {shape_of(reply.body)}, where "token" {auth.token} finds no text'
            raise RequestError("Signing in failed", f"{reply} with {found}.", reply)
        if not auth.token and not self._jar:
            detail = f'{reply} and set no cookie. Give the auth ({auth.place}) a "token".'
            raise RequestError("Signing in failed", detail, reply)
        lifetime = auth.expires_in.evaluate(seen) if auth.expires_in else None
        return as_text(token).strip() if token else None, lifetime

    def send_with(self, token: str | None, request: HttpRequest, transmit: Transmit) -> Reply:
        reply = super().send_with(token, self._jar.add_to(request) if self._jar else request, transmit)
        # A late refusal of the old session may carry a cookie that would end the new one.
        if reply.status != 401:
            self._keep_cookies(reply)
        return reply

    def _keep_cookies(self, reply: Reply) -> None:
        if "set-cookie" in reply.headers:
            from restprov.api.auth.cookies import Jar

            self._jar = self.session.shared(("jar", self.auth.text), lambda: Jar(self.session.secrets))
            self._jar.take_from(reply)
