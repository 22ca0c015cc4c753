"""HTTP Basic."""

import base64

from restprov.api.auth import Transmit
from restprov.api.call import Call
from restprov.api.reply import Reply
from restprov.api.session import Session
from restprov.http.messages import HttpRequest


class BasicSigner:
    def __init__(self, session: Session) -> None:
        self._authorization = basic_authorization(session, *user_and_password(session))

    def send(self, call: Call, request: HttpRequest, transmit: Transmit) -> Reply:
        return transmit(request.with_header("Authorization", self._authorization))


def user_and_password(session: Session) -> tuple[str, str]:
    username = session.settings.need("username")
    # Some APIs take a key as the user's name, with a password that is empty on purpose.
    if session.settings.arguments["password"] == "":
        session.secrets.add(username)
        return username, ""
    return username, session.settings.need("password")


def basic_authorization(session: Session, username: str, password: str) -> str:
    encoded = base64.b64encode(f"{username}:{password}".encode()).decode()
    session.secrets.add(encoded)
    return f"Basic {encoded}"
