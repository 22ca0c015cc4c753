"""OAuth 2's grants that need no browser. oauthlib writes and reads the messages."""

from typing import Any
from urllib.parse import parse_qsl, quote_plus

from oauthlib.oauth2 import OAuth2Error
from oauthlib.oauth2.rfc6749.parameters import parse_token_response, prepare_token_request

from restprov.api.auth.basic import basic_authorization
from restprov.api.auth.token import TokenSigner
from restprov.api.build import Overrides
from restprov.api.call import Call
from restprov.api.errors import RequestError
from restprov.api.reply import Reply
from restprov.api.send import send
from restprov.api.session import Session
from restprov.mapping.language.expression import Expression
from restprov.mapping.language.template import Template
from restprov.mapping.model import Auth, Request
from restprov.values.documents import dig
from restprov.values.jsontext import as_text, shape_of

_GRANT_ARGUMENTS = {"password": ("username", "password"), "refresh_token": ("refresh_token",)}
_NOT_THE_CLIENTS_FAULT = ("invalid_grant", "invalid_scope", "unsupported_grant_type")


class OAuth2Signer(TokenSigner):
    def __init__(self, session: Session, auth: Auth) -> None:
        super().__init__(session, auth)
        settings = session.settings
        self._grant = {name: settings.need(name) for name in _GRANT_ARGUMENTS.get(auth.grant, ())}
        self._client_id = settings.need("client_id")
        confidential = auth.grant == "client_credentials"
        self._secret = settings.need("client_secret") if confidential else settings.arguments["client_secret"]
        self._in_header = bool(self._secret)

    def obtain(self, call: Call) -> tuple[str | None, Any]:
        try:
            reply = self._ask(call, in_header=self._in_header)
        except RequestError as failure:
            # Every server should take the client's secret in the header, and many take it only in the body.
            if not (self._in_header and failure.reply and failure.reply.status in (400, 401, 403)):
                raise
            if dig(failure.reply.body, ("error",)) in _NOT_THE_CLIENTS_FAULT:
                raise
            reply = self._ask(call, in_header=False)
            self._in_header = False
        try:
            token = parse_token_response(as_text(reply.body))
        except (OAuth2Error, ValueError, TypeError, AttributeError):
            detail = f"{reply} with no access token, but {shape_of(reply.body)}."
            raise RequestError("Signing in failed", detail, reply) from None
        self.session.secrets.add(token.get("refresh_token"), token.get("id_token"))
        if self.auth.grant == "refresh_token" and token.get("refresh_token"):
            self._grant["refresh_token"] = token["refresh_token"]
        return as_text(token["access_token"]), token.get("expires_in")

    def _ask(self, call: Call, *, in_header: bool) -> Reply:
        auth, place = self.auth, self.auth.place
        assert auth.token_url is not None
        client = {} if in_header else {"client_id": self._client_id, "client_secret": self._secret or None}
        scopes = " ".join(scope.render(self.scope) for scope in auth.scopes)
        form = prepare_token_request(auth.grant, scope=scopes or None, **client, **self._grant)
        fields = {name: template.value(self.scope) for name, template in auth.parameters}
        fields = {name: value for name, value in fields.items() if value is not None} | dict(parse_qsl(form))
        basic = basic_authorization(self.session, quote_plus(self._client_id), quote_plus(self._secret or ""))
        url = auth.token_url.render(self.scope)
        request = Request(
            "POST",
            Template(url, (url,), auth.token_url.place),
            place,
            safe=False,
            headers=(("Authorization", Template("", (basic,), place)),) if in_header else (),
            body=Expression("fields", place),
            encoding="form",
        )
        return send(call, request, call.scope(None, fields=fields), Overrides(signs_in=True))[0]
