"""The only parser of URLs, so that the origin that is checked is the origin that is called."""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote_plus, urlencode, urljoin, urlsplit

from restprov.http.text import header_bytes
from restprov.values.diagnostics import Diagnostic

Origin = tuple[str, str, int]
Pairs = list[tuple[str, str]]
_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"[\w.:-]+")
_PUNCTUATION = "/%:@!$&'()*+,;=?[]"


def origin_of(url: str) -> Origin | None:
    """Return the scheme, host and port, or None for anything but an HTTP URL."""
    try:
        parts = urlsplit(url)
        default_port, host = _DEFAULT_PORTS[parts.scheme], parts.hostname or ""
        if not host.isascii():
            import idna

            host = idna.encode(host).decode()
        return (parts.scheme, host, parts.port or default_port) if _HOST.fullmatch(host) else None
    except (ValueError, KeyError):
        return None


def authority_of(origin: Origin) -> str:
    """Return the host and port as the Host header has them."""
    scheme, host, port = origin
    return (f"[{host}]" if ":" in host else host) + (f":{port}" if port != _DEFAULT_PORTS[scheme] else "")


def target_of(url: str) -> str:
    """Return the path and query as the request line has them."""
    _, _, path, query, _ = urlsplit(url)
    if "/." in path:
        path = urljoin("http://host", f"/.{path}").removeprefix("http://host")
    return quote(header_bytes((path or "/") + (f"?{query}" if query else "")), safe=_PUNCTUATION)


def request_line(method: str, url: str) -> str:
    """Return the method and path for a message. The query is left out, since it may hold a token."""
    return f"{method} {target_of(url).partition('?')[0]}".lstrip()


def resolve(base: str, reference: str) -> str:
    """Resolve a link or a Location against the URL that gave it."""
    try:
        return urljoin(base, reference.strip())
    except ValueError:
        return "?"  # It has no origin, and is refused for that.


def with_query(url: str, pairs: Iterable[tuple[str, str]], *, keep: bool) -> str:
    """Add parameters, and leave the rest as it is spelled. With `keep`, the URL's own win."""
    if not (pairs := list(pairs)):
        return url
    path, _, query = url.partition("#")[0].partition("?")
    present = [(unquote_plus(part.partition("=")[0]), part) for part in query.split("&") if part]
    if keep:
        pairs = [pair for pair in pairs if pair[0] not in dict(present)]
    else:
        present = [pair for pair in present if pair[0] not in dict(pairs)]
    parts = [*(part for _, part in present), urlencode(pairs, quote_via=quote, errors="replace")]
    return f"{path}?{'&'.join(filter(None, parts))}"


def checked_base_url(url: str, subject: str) -> str:
    """Return the URL without a final slash, or raise an error about `subject`."""
    url = url.strip()
    if origin_of(url) is None or any(mark in url for mark in "?#") or "@" in urlsplit(url).netloc:
        shown = re.sub(r"(?<=//).*@|^[^/]*@|(?<=\?).*", "...", url, flags=re.DOTALL)
        detail = (
            f'{subject} is "{shown}". Write one like https://shop.example/api, '
            "with no user, password, query or fragment."
        )
        raise Diagnostic("Invalid base URL", detail)
    return url.rstrip("/")
