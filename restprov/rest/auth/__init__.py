"""Puts credentials on requests. A scheme's module, and its library, load when it is first used."""

from collections.abc import Generator
from typing import Protocol

import httpx

from restprov.mapping.model import Auth
from restprov.rest.call import Call
from restprov.rest.session import Session

# As in httpx: yields each request to send, and is given its response.
Flow = Generator[httpx.Request, httpx.Response, None]


class Signer(Protocol):
    def flow(self, call: Call, request: httpx.Request) -> Flow: ...


def signer_for(session: Session, auth: Auth | None) -> Signer | None:
    if auth is None or auth.type == "none":
        return None
    return session.shared(("signer", auth.text), lambda: _make(session, auth))


def _make(session: Session, auth: Auth) -> Signer:
    match auth.type:
        case "basic" | "digest":
            from restprov.rest.auth.password import PasswordSigner

            return PasswordSigner(session, auth)
        case "oauth2":
            from restprov.rest.auth.oauth2 import OAuth2Signer

            return OAuth2Signer(session, auth)
        case "login":
            from restprov.rest.auth.login import LoginSigner

            return LoginSigner(session, auth)
        case "aws_sigv4":
            from restprov.rest.auth.sigv4 import SigV4Signer

            return SigV4Signer(session, auth)
        case _:
            from restprov.rest.auth.token import StoredTokenSigner

            return StoredTokenSigner(session, auth)
