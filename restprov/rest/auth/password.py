"""Basic and Digest, by httpx."""

import base64
import threading

import httpx

from restprov.mapping.model import Auth
from restprov.rest.auth import Flow
from restprov.rest.call import Call
from restprov.rest.session import Session
from restprov.values.diagnostics import Problem


class PasswordSigner:
    def __init__(self, session: Session, auth: Auth) -> None:
        settings = session.settings
        # Some APIs take a key as the user's name, with a password that is empty on purpose.
        password = "" if settings.arguments["password"] == "" else settings.need("password")
        self._credentials = (settings.need("username"), password)
        self._scheme = httpx.BasicAuth if auth.type == "basic" else httpx.DigestAuth
        # Digest counts the uses of each nonce, so threads can't share one.
        self._local = threading.local()
        session.secrets.add(base64.b64encode(":".join(self._credentials).encode()).decode())
        if not password:
            session.secrets.add(self._credentials[0])

    def flow(self, call: Call, request: httpx.Request) -> Flow:
        if not hasattr(self._local, "auth"):
            self._local.auth = self._scheme(*self._credentials)
        try:
            yield from self._local.auth.auth_flow(request)
        except (httpx.ProtocolError, NotImplementedError, KeyError, ValueError):
            detail = (
                'The API\'s Digest challenge is malformed or asks for more than "qop=auth" with MD5 or SHA.'
            )
            raise Problem("Signing in failed", detail) from None
