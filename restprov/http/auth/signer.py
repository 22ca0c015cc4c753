"""The interface of a signer, and the simplest one, HTTP Basic."""

import binascii
from collections.abc import Generator

from restprov.http.messages import HttpRequest, HttpResponse
from restprov.redaction.secrets import Secrets

AuthFlow = Generator[HttpRequest, HttpResponse, None]


class Signer:
    """Puts credentials on requests, and does no I/O with the API. This base class adds none."""

    def flow(self, request: HttpRequest) -> AuthFlow:
        """Yield the signed request and receive its response. Yield again to answer a challenge."""
        yield request


class BasicSigner(Signer):
    def __init__(self, username: str, password: str, secrets: Secrets) -> None:
        self._authorization = basic_authorization(username, password, secrets)

    def flow(self, request: HttpRequest) -> AuthFlow:
        yield request.with_header("Authorization", self._authorization)


def basic_authorization(username: str, password: str, secrets: Secrets) -> str:
    """Return the value of an Authorization header, and add its encoded part to the secrets."""
    encoded = binascii.b2a_base64(f"{username}:{password}".encode(), newline=False).decode()
    secrets.add(encoded)
    return f"Basic {encoded}"
