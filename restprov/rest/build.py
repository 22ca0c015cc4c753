"""From a request of the mapping and a scope to an HTTP request. Sends nothing."""

from typing import Any, NamedTuple

from restprov import __version__
from restprov.mapping.language.scope import Scope
from restprov.mapping.language.template import Placeholder, Template
from restprov.mapping.language.urls import ABSOLUTE_URL, render_path
from restprov.mapping.model import Entry, Parameters, Request
from restprov.rest.bodies import encode_body
from restprov.rest.outgoing import Outgoing, header, layered
from restprov.rest.session import Session
from restprov.rest.urls import Pairs, checked_base_url, foreign_origin, origin_of, resolve, with_query
from restprov.values.documents import deep_merge
from restprov.values.jsontext import as_text

_HEADERS = [
    ("Accept", "application/json"),
    ("Accept-Encoding", "gzip"),
    ("User-Agent", f"restprov/{__version__}"),
]


class Overrides(NamedTuple):
    """What a page, a patch or a login changes about a request."""

    # From the API, and so with all of the request's own query that the API wants to see again.
    url: str | None = None
    query: tuple[tuple[str, Any], ...] = ()
    into_body: dict[str, Any] | None = None
    body: Any = None
    # The URL of the latest reply, against which a relative one from it is resolved.
    referrer: str | None = None
    # It signs in, so it may go to any origin, and its bodies are secret.
    signs_in: bool = False
    # It asks for an array of items.
    lists: bool = False


def build(
    session: Session, entry: Entry, request: Request, scope: Scope, overrides: Overrides
) -> tuple[Outgoing, Any]:
    """The request, and the data of its body."""
    url = overrides.url or _url(session, entry, request, scope, overrides.referrer)
    origin = origin_of(url)
    trusted = origin in session.origins
    if origin is None or not (trusted or overrides.signs_in):
        raise foreign_origin(url, f"The request at {request.place}")
    shared_query = _pairs(session.settings.provider.query, scope) if trusted else []
    own_query = [] if overrides.url else _pairs(request.query, scope)
    url = with_query(url, layered(shared_query, own_query), keep=True)
    url = with_query(url, [(name, as_text(value)) for name, value in overrides.query], keep=False)

    body = request.body.evaluate(scope) if request.body and overrides.body is None else overrides.body
    if overrides.into_body is not None:
        body = deep_merge(body if isinstance(body, dict) else None, overrides.into_body)
    content_type, content = encode_body(request, body) if request.body or body is not None else (None, None)

    implied = [("Content-Type", content_type)] if content_type else []
    if request.idempotency_key:
        implied.append((request.idempotency_key, _uuid()))
    shared = _shared_headers(session, scope) if trusted else []
    if request.encoding != "json" or content is None:
        shared = [pair for pair in shared if pair[0].lower() != "content-type"]
    headers = layered(_HEADERS + implied, shared, _headers(request.headers, scope), fold=True)
    return Outgoing(request.method, url, origin, headers, content), body


def redirected(session: Session, scope: Scope, built: Outgoing, url: str, status: int) -> Outgoing | None:
    """The request that follows a redirect, or None if that leaves the API's origins."""
    origin = origin_of(url)
    if origin is None or origin not in session.origins:
        return None
    url = with_query(url, _pairs(session.settings.provider.query, scope), keep=True)
    if status != 303 or built.method == "HEAD":
        return built._replace(url=url, origin=origin)
    return Outgoing("GET", url, origin, [p for p in built.headers if p[0].lower() != "content-type"], None)


def _url(session: Session, entry: Entry, request: Request, scope: Scope, referrer: str | None) -> str:
    base = _own_base_url(session, request.base_url, scope) if request.base_url else session.base_url
    match request.path.parts:
        # A URL that the API gave is used whole. What a configuration gave is only ever a segment.
        case [Placeholder() as placeholder] if not any(
            entry.attribute(name).configurable for name in request.path.attributes
        ):
            link = placeholder.expression.evaluate(scope)
            if isinstance(link, str) and (link.startswith("/") or ABSOLUTE_URL.match(link)):
                return resolve(referrer or base, link)
    path = render_path(request.path, scope)
    if ABSOLUTE_URL.match(request.path.text):
        return path
    return f"{base}/{path.removeprefix('/')}" if path else base


def _own_base_url(session: Session, template: Template, scope: Scope) -> str:
    """A placeholder that starts it, or that the provider fills, is part of a URL. Any other is one segment."""
    url = ""
    for part in template.parts:
        alone = template._replace(parts=(part,))
        is_segment = url and any(root != "provider" for root, _ in alone.references)
        url += render_path(alone, scope) if is_segment else alone.render(scope)
    url = resolve(session.base_url, url) if url.startswith("/") else url
    return checked_base_url(url, f'The "base_url" at {template.place}')


def _shared_headers(session: Session, scope: Scope) -> Pairs:
    settings = session.settings
    configured = (settings.arguments["headers"] or {}).items()
    from_block = [header(name, value) for name, value in configured if value is not None]
    return layered(_headers(settings.provider.headers, scope), from_block, fold=True)


def _headers(parameters: Parameters, scope: Scope) -> Pairs:
    return [header(name, value) for name, value in _pairs(parameters, scope)]


def _pairs(parameters: Parameters, scope: Scope) -> Pairs:
    pairs = []
    for name, template in parameters:
        value = template.value(scope) if template.parts else ""
        items = value if isinstance(value, list) else [value]
        pairs += [(name, as_text(item)) for item in items if item is not None]
    return pairs


def _uuid() -> str:
    import uuid

    return str(uuid.uuid4())
