"""Puts credentials on requests. A scheme's module, and its library, load when it is first used."""

from collections.abc import Callable
from typing import Protocol

from restprov.api.call import Call
from restprov.api.reply import Reply
from restprov.api.session import Session
from restprov.http.messages import HttpRequest
from restprov.mapping.model import Auth

Transmit = Callable[[HttpRequest], Reply]


class Signer(Protocol):
    def send(self, call: Call, request: HttpRequest, transmit: Transmit) -> Reply:
        """Transmits the request with credentials, and once more if a 401 is mended by new ones."""


def signer_for(session: Session, auth: Auth | None) -> Signer | None:
    if auth is None or auth.type == "none":
        return None
    return session.shared(("signer", auth.text), lambda: _make(session, auth))


def _make(session: Session, auth: Auth) -> Signer:
    match auth.type:
        case "basic":
            from restprov.api.auth.basic import BasicSigner

            return BasicSigner(session)
        case "digest":
            from restprov.api.auth.digest import DigestSigner

            return DigestSigner(session)
        case "oauth2":
            from restprov.api.auth.oauth2 import OAuth2Signer

            return OAuth2Signer(session, auth)
        case "login":
            from restprov.api.auth.login import LoginSigner

            return LoginSigner(session, auth)
        case "aws_sigv4":
            from restprov.api.auth.sigv4 import SigV4Signer

            return SigV4Signer(session, auth)
        case _:
            from restprov.api.auth.token import StoredTokenSigner

            return StoredTokenSigner(session, auth)
