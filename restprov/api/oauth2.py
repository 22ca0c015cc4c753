"""OAuth 2's grants that need no browser. oauthlib writes the requests."""

from urllib.parse import parse_qsl, quote_plus

from oauthlib.oauth2.rfc6749.parameters import prepare_token_request

from restprov.api.call import Call
from restprov.api.errors import RequestError
from restprov.api.reply import Reply
from restprov.api.session import Session
from restprov.api.tokens import Grant, Login
from restprov.http.auth.signer import basic_authorization
from restprov.mapping.language.expression import Expression
from restprov.mapping.language.scope import Scope
from restprov.mapping.language.template import Template
from restprov.mapping.model import Auth, Request
from restprov.values.documents import dig
from restprov.values.jsontext import as_text, shape_of

_GRANT_ARGUMENTS = {"password": ("username", "password"), "refresh_token": ("refresh_token",)}
_NOT_ABOUT_THE_CLIENT = ("invalid_grant", "invalid_scope", "unsupported_grant_type")
# Only these are quoted from a success, whose other text may be a token.
_ERROR_CODES = (*_NOT_ABOUT_THE_CLIENT, "invalid_request", "invalid_client", "unauthorized_client")


class OAuth2Login(Login):
    """The auth type `oauth2`."""

    def __init__(self, session: Session, auth: Auth) -> None:
        super().__init__(session, auth)
        settings = session.settings
        self._grant = {name: settings.need(name) for name in _GRANT_ARGUMENTS.get(auth.grant, ())}
        self._client_id = settings.need("client_id")
        confidential = auth.grant == "client_credentials"
        self._secret = settings.need("client_secret") if confidential else settings.arguments["client_secret"]
        # Whether the client's secret goes in the header: as a rule, and in the latest request.
        self._in_header = self._asked_in_header = bool(self._secret)

    def request(self, call: Call) -> tuple[Request, Scope]:
        return self._token_request(call, in_header=self._in_header)

    def fallback(self, call: Call, error: RequestError) -> tuple[Request, Scope] | None:
        """Move the client's secret to the body. Every server should take it in the header, and many don't."""
        if not (self._in_header and error.reply and error.reply.status in (400, 401, 403)):
            return None
        if dig(error.reply.body, ("error",)) in _NOT_ABOUT_THE_CLIENT:
            return None
        return self._token_request(call, in_header=False)

    def accept(self, reply: Reply, seen: Scope) -> Grant:
        """Take the token, and ignore whatever else the reply holds (RFC 6749, 5.1).

        oauthlib's reader fails on an "error" that is null, and on a scope or a lifetime in another form.
        """
        self._in_header = self._asked_in_header
        # Some servers still answer with a form.
        body = dict(parse_qsl(reply.body.strip())) if isinstance(reply.body, str) else reply.body
        fields = body if isinstance(body, dict) else {}
        self.session.secrets.add(fields.get("refresh_token"), fields.get("id_token"))
        token = fields.get("access_token")
        if not token or isinstance(token, dict | list | bool):
            code = fields.get("error")
            found = f'the error "{code}"' if code in _ERROR_CODES else shape_of(reply.body)
            raise RequestError("Signing in failed", f"{reply} with no access token, but {found}.", reply)
        if self.auth.grant == "refresh_token" and fields.get("refresh_token"):
            self._grant["refresh_token"] = as_text(fields["refresh_token"])
        return as_text(token), fields.get("expires_in")

    def _token_request(self, call: Call, *, in_header: bool) -> tuple[Request, Scope]:
        self._asked_in_header = in_header
        auth, place = self.auth, self.auth.place
        assert auth.token_url is not None
        client = {} if in_header else {"client_id": self._client_id, "client_secret": self._secret or None}
        scopes = " ".join(scope.render(self.scope) for scope in auth.scopes)
        form = prepare_token_request(auth.grant, scope=scopes or None, **client, **self._grant)
        fields = {name: template.value(self.scope) for name, template in auth.parameters}
        fields = {name: value for name, value in fields.items() if value is not None} | dict(parse_qsl(form))
        username, password = quote_plus(self._client_id), quote_plus(self._secret or "")
        basic = basic_authorization(username, password, self.session.secrets)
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
        return request, call.scope(None, fields=fields)
