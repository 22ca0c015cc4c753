"""HTTP Digest and a cookie jar, both from httpx. Its message types don't leave this module."""

import threading

import httpx

from restprov.http.auth.signer import AuthFlow, Signer
from restprov.http.messages import HttpRequest, HttpResponse
from restprov.http.urls import authority_of, target_of
from restprov.values.diagnostics import Diagnostic


class DigestSigner(Signer):
    """Answers a challenge once for each thread, and signs later requests with its nonce."""

    def __init__(self, username: str, password: str) -> None:
        self._credentials = username, password
        # Digest counts the uses of each nonce, so threads can't share one.
        self._local = threading.local()

    def flow(self, request: HttpRequest) -> AuthFlow:
        # Put back only if all goes well, so that a challenge that can't be answered isn't kept.
        digest = vars(self._local).pop("digest", None) or httpx.DigestAuth(*self._credentials)
        inner = digest.auth_flow(_httpx_request(request))
        signed = next(inner)
        while True:
            response = yield _with_credentials_of(signed, request)
            try:
                signed = inner.send(_httpx_response(response))
            except StopIteration:
                self._local.digest = digest
                return
            except (httpx.ProtocolError, NotImplementedError, KeyError, ValueError):
                challenge = "a Digest challenge that isn't qop=auth with MD5, SHA-256 or SHA-512"
                raise Diagnostic("Signing in failed", f"{response} with {challenge}.") from None


class CookieJar:
    """Keeps cookies by their domain, path and expiry. It has no lock of its own."""

    def __init__(self) -> None:
        self._cookies = httpx.Cookies()

    def add_to(self, request: HttpRequest) -> HttpRequest:
        carrier = _httpx_request(request)
        self._cookies.set_cookie_header(carrier)
        return _with_credentials_of(carrier, request)

    def take_from(self, response: HttpResponse) -> None:
        self._cookies.extract_cookies(_httpx_response(response))

    def values(self) -> set[str]:
        return {(cookie.value or "").strip('"') for cookie in self._cookies.jar}


def _httpx_request(request: HttpRequest) -> httpx.Request:
    origin = f"{request.origin[0]}://{authority_of(request.origin)}"
    converted = httpx.Request(request.method, origin + target_of(request.url))
    converted.headers.encoding = "utf-8"  # Digest puts the user's name in a header.
    return converted


def _httpx_response(response: HttpResponse) -> httpx.Response:
    headers = httpx.Headers(response.header_lines, encoding="utf-8")
    return httpx.Response(response.status, headers=headers, request=_httpx_request(response.request))


def _with_credentials_of(signed: httpx.Request, request: HttpRequest) -> HttpRequest:
    if authorization := signed.headers.get("authorization"):
        request = request.with_header("Authorization", authorization)
    if cookies := signed.headers.get("cookie"):
        own = [value for name, value in request.headers if name.lower() == "cookie"]
        request = request.with_header("Cookie", "; ".join([*own, cookies]))
    return request
