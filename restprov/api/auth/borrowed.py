"""Our messages as httpx's, for its Digest and its cookie jar. It loads too slowly to carry every request."""

import httpx

from restprov.api.reply import Reply
from restprov.http.messages import HttpRequest
from restprov.http.urls import authority_of, target_of


def httpx_request(request: HttpRequest) -> httpx.Request:
    origin = f"{request.origin[0]}://{authority_of(request.origin)}"
    borrowed = httpx.Request(request.method, origin + target_of(request.url))
    borrowed.headers.encoding = "utf-8"  # Digest puts the user's name in a header.
    return borrowed


def httpx_response(reply: Reply) -> httpx.Response:
    headers = httpx.Headers(reply.header_lines, encoding="utf-8")
    return httpx.Response(reply.status, headers=headers, request=httpx_request(reply.request))


def with_headers_of(signed: httpx.Request, request: HttpRequest) -> HttpRequest:
    if authorization := signed.headers.get("authorization"):
        request = request.with_header("Authorization", authorization)
    if cookies := signed.headers.get("cookie"):
        own = [value for name, value in request.headers if name.lower() == "cookie"]
        request = request.with_header("Cookie", "; ".join([*own, cookies]))
    return request
