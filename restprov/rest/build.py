"""From a request of the mapping and a scope to an HTTP request. Sends nothing."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, urlencode, urljoin, urlsplit

import httpx

from restprov import __version__
from restprov.mapping.language.expression import Scope
from restprov.mapping.language.template import Hole
from restprov.mapping.language.urls import ABSOLUTE_URL, render_path
from restprov.mapping.model import Entry, Parameters, Request
from restprov.rest.bodies import encode_body
from restprov.rest.session import Session, checked_base_url, origin_of
from restprov.values.diagnostics import Problem
from restprov.values.documents import deep_merge
from restprov.values.jsontext import as_text

Pairs = list[tuple[str, str]]
_HEADERS = [
    ("Accept", "application/json"),
    ("Accept-Encoding", "gzip"),
    ("User-Agent", f"restprov/{__version__}"),
]
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class Overrides(NamedTuple):
    """What a page, a patch or a login changes about a request."""

    url: str | None = None
    query: tuple[tuple[str, Any], ...] = ()
    into_body: dict[str, Any] | None = None
    body: Any = None
    # The URL of the latest reply, against which a relative one from it is resolved.
    referrer: str | None = None
    # It signs in, so it may go to any origin, and its bodies are secret.
    signs_in: bool = False


def build(
    session: Session, entry: Entry, request: Request, scope: Scope, overrides: Overrides
) -> tuple[httpx.Request, Any]:
    """The request, and the data of its body."""
    provider = session.settings.provider
    url = overrides.url or _url(session, entry, request, scope, overrides.referrer)
    trusted = origin_of(url) in session.origins
    if not (trusted or (overrides.signs_in and origin_of(url))):
        raise foreign_origin(url, f"The request at {request.place}")
    shared_query = _pairs(provider.query, scope) if trusted else []
    paging = [(name, as_text(value)) for name, value in overrides.query]
    url = with_query(url, _layered(shared_query, _pairs(request.query, scope), paging), keep=True)

    body = request.body.evaluate(scope) if request.body and overrides.body is None else overrides.body
    if overrides.into_body:
        body = deep_merge(body if isinstance(body, dict) else None, overrides.into_body)
    content_type, content = encode_body(request, body) if request.body or body is not None else (None, {})

    own = [("Content-Type", content_type)] if content_type else []
    if request.idempotency_key:
        own.append((request.idempotency_key, _uuid()))
    from_block = [
        item for item in (session.settings.arguments["headers"] or {}).items() if item[1] is not None
    ]
    shared = _layered(_pairs(provider.headers, scope), from_block, fold=True) if trusted else []
    if request.encoding != "json" or not content:
        shared = [header for header in shared if header[0].lower() != "content-type"]
    headers = _layered(_HEADERS, own, shared, _pairs(request.headers, scope), fold=True)
    try:
        built = httpx.Request(
            request.method, url, headers=[header_bytes(*header) for header in headers], **content
        )
    except httpx.InvalidURL as error:
        raise Problem("Invalid URL", f"The request at {request.place} can't be sent: {error}") from None
    built.read()  # So that it can be signed, and sent again.
    return built, body


def foreign_origin(url: str, subject: str) -> Problem:
    found = origin_of(url)
    target = "{}://{}:{}".format(*found) if found else "an address that isn't an HTTP URL"
    detail = (
        f"{subject} leads to {target}, which isn't the origin of the provider's base_url. It wasn't sent. "
        'If that server may have your credentials, add it to "origins" under "provider" in the mapping.'
    )
    return Problem("A request would leave the API's origin", detail)


def header_bytes(name: str, value: str) -> tuple[bytes, bytes]:
    value = value.strip()
    if _CONTROL.search(value):
        raise Problem(
            "Invalid header value",
            f'The value for the header "{name}" holds a line break or control character.',
        )
    return name.encode(), value.encode(errors="replace")


def with_query(url: str, pairs: Pairs, *, keep: bool) -> str:
    """Adds parameters, leaving the rest of the URL as it is. `keep` says who wins where it has one already."""
    url = url.partition("#")[0]
    if not pairs:
        return url
    path, _, query = url.partition("?")
    present = {part: parse_qsl(part, keep_blank_values=True)[0][0] for part in query.split("&") if part}
    if keep:
        parts, pairs = query.split("&"), [pair for pair in pairs if pair[0] not in present.values()]
    else:
        parts = [part for part in query.split("&") if present.get(part) not in dict(pairs)]
    return f"{path}?{'&'.join(filter(None, [*parts, urlencode(pairs, quote_via=quote, errors='replace')]))}"


def resolve(base: str, reference: str) -> str:
    try:
        return urljoin(base, reference.strip())
    except ValueError:
        return ""


def _url(session: Session, entry: Entry, request: Request, scope: Scope, referrer: str | None) -> str:
    base = session.base_url
    if request.base_url:
        own = request.base_url.render(scope)
        own = resolve(base, own) if own.startswith("/") else own
        base = checked_base_url(own, f'The "base_url" at {request.base_url.place}')
    match request.path.parts:
        # A URL that the API gave is used whole. What a configuration gave is only ever a segment.
        case [Hole() as hole] if not any(
            entry.attribute(name).configurable for name in request.path.attributes
        ):
            link = hole.expression.evaluate(scope)
            if isinstance(link, str) and (link.startswith("/") or ABSOLUTE_URL.match(link)):
                return resolve(referrer or base, link)
    path = render_path(request.path, scope)
    if ABSOLUTE_URL.match(request.path.text):
        return path
    url = f"{base}/{path.removeprefix('/')}" if path else base
    return url if urlsplit(url).path else f"{url}/"


def _pairs(parameters: Parameters, scope: Scope) -> Pairs:
    pairs = []
    for name, template in parameters:
        value = template.value(scope) if template.parts else ""
        pairs += [
            (name, as_text(item))
            for item in (value if isinstance(value, list) else [value])
            if item is not None
        ]
    return pairs


def _layered(*layers: Iterable[tuple[str, str]], fold: bool = False) -> Pairs:
    """A name in a later layer replaces all of that name in earlier ones."""
    result: Pairs = []
    for layer in map(list, filter(None, layers)):
        names = {name.lower() if fold else name for name, _ in layer}
        result = [pair for pair in result if (pair[0].lower() if fold else pair[0]) not in names] + layer
    return result


def _uuid() -> str:
    import uuid

    return str(uuid.uuid4())
