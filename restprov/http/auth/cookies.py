"""A cookie jar, by RFC 6265, section 5.

http.cookiejar, which httpx uses too, follows older rules. It drops a cookie whose Domain has no dots,
sends a host's own cookies to its subdomains, and keeps two cookies where one should replace the other.
"""

import math
import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from ipaddress import ip_address
from typing import NamedTuple

from restprov.http.messages import HttpRequest, HttpResponse
from restprov.http.urls import target_of

_BLANKS = " \t"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Each token of a date fills the first of these that it fits and that is still open.
_DATE_PARTS = {
    "time": r"\d\d?:\d\d?:\d\d?(?!\d)",
    "day": r"\d\d?(?!\d)",
    "month": "|".join(_MONTHS),
    "year": r"\d{2,4}(?!\d)",
}


class _Cookie(NamedTuple):
    name: str
    value: str
    domain: str
    path: str
    host_only: bool
    secure: bool
    expires_at: float

    def goes_with(self, request: HttpRequest) -> bool:
        (scheme, host, _), path = request.origin, _path_of(request)
        return (
            (host == self.domain if self.host_only else _is_in_domain(host, self.domain))
            and (path == self.path or path.startswith(self.path.removesuffix("/") + "/"))
            and (scheme == "https" or not self.secure)
            and time.time() < self.expires_at
        )


class CookieJar:
    """Keeps cookies by their name, domain and path. It has no lock of its own."""

    def __init__(self) -> None:
        self._cookies: dict[tuple[str, str, str], _Cookie] = {}

    def add_to(self, request: HttpRequest) -> HttpRequest:
        """Return the request with its cookies: the longest path first, and then the oldest."""
        fitting = (cookie for cookie in self._cookies.values() if cookie.goes_with(request))
        pairs = [f"{c.name}={c.value}" for c in sorted(fitting, key=lambda cookie: -len(cookie.path))]
        own = [value for name, value in request.headers if name.lower() == "cookie"]
        return request.with_header("Cookie", "; ".join(own + pairs)) if pairs else request

    def take_from(self, response: HttpResponse) -> None:
        for name, line in response.header_lines:
            if name == "set-cookie" and (cookie := _parse(line, response.request)):
                self._cookies[cookie.name, cookie.domain, cookie.path] = cookie
        now = time.time()
        self._cookies = {key: cookie for key, cookie in self._cookies.items() if now < cookie.expires_at}

    def values(self) -> set[str]:
        return {cookie.value.strip('"') for cookie in self._cookies.values()}


def _parse(line: str, request: HttpRequest) -> _Cookie | None:
    """Read one Set-Cookie. Return None for one that must be ignored."""
    (name, equals, value), *attributes = (
        [side.strip(_BLANKS) for side in part.partition("=")] for part in line.split(";")
    )
    if not (name and equals):
        return None
    host, default_path = request.origin[1], _path_of(request).rpartition("/")[0] or "/"
    domain, path, secure = "", default_path, False
    by_age = by_date = None
    for key, _, text in attributes:
        match key.lower():
            case "domain" if text:
                domain = text.removeprefix(".").lower()
            case "path":
                path = text if text.startswith("/") else default_path
            case "secure":
                secure = True
            case "max-age" if re.fullmatch("-?[0-9]+", text):
                by_age = time.time() + float(text)
            case "expires" if (moment := _date(text)) is not None:
                by_date = moment
    # No list of public suffixes is needed beyond this, since requests stay within the provider's origins.
    if domain and not (_is_in_domain(host, domain) and ("." in domain or domain == host)):
        return None
    expires_at = next(moment for moment in (by_age, by_date, math.inf) if moment is not None)
    return _Cookie(name, value, domain or host, path, "." not in domain, secure, expires_at)


def _date(text: str) -> float | None:
    found: dict[str, str] = {}
    for token in re.findall("[0-9a-z:]+", text.lower()):
        for part, pattern in _DATE_PARTS.items():
            if part not in found and (fit := re.match(pattern, token)):
                found[part] = fit[0]
                break
    try:
        year, (hour, minute, second) = int(found["year"]), map(int, found["time"].split(":"))
        year += 2000 if year < 70 else 1900 if year < 100 else 0
        month = _MONTHS.index(found["month"]) + 1
        moment = datetime(year, month, int(found["day"]), hour, minute, second, tzinfo=UTC)
    except (KeyError, ValueError):
        return None
    return moment.timestamp() if year > 1600 else None


def _is_in_domain(host: str, domain: str) -> bool:
    if not host.endswith(f".{domain}"):
        return host == domain
    with suppress(ValueError):
        return not ip_address(host)
    return True


def _path_of(request: HttpRequest) -> str:
    return target_of(request.url).partition("?")[0]
