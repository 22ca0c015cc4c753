"""A login's cookies, kept by httpx's jar."""

import threading

import httpx

from restprov.api.auth.borrowed import httpx_request, httpx_response, with_headers_of
from restprov.api.reply import Reply
from restprov.http.messages import HttpRequest
from restprov.redaction.secrets import Secrets


class Jar:
    def __init__(self, secrets: Secrets) -> None:
        self._cookies = httpx.Cookies()
        self._lock = threading.Lock()
        self._secrets = secrets
        self._hidden: set[str] = set()

    def add_to(self, request: HttpRequest) -> HttpRequest:
        carrier = httpx_request(request)
        with self._lock:
            self._cookies.set_cookie_header(carrier)
        return with_headers_of(carrier, request)

    def take_from(self, reply: Reply) -> None:
        with self._lock:
            self._cookies.extract_cookies(httpx_response(reply))
            if fresh := {(cookie.value or "").strip('"') for cookie in self._cookies.jar} - self._hidden:
                self._hidden |= fresh
                self._secrets.add(*fresh)
