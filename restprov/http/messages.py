"""An HTTP request that is ready to be signed and sent, any number of times."""

import re
from typing import NamedTuple

from restprov.http.urls import Origin, Pairs
from restprov.values.diagnostics import Diagnostic

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class HttpRequest(NamedTuple):
    method: str
    url: str
    origin: Origin
    headers: Pairs
    content: bytes | None

    def with_header(self, name: str, value: str) -> "HttpRequest":
        return self._replace(headers=layered(self.headers, [header(name, value)], fold=True))


def header(name: str, value: str) -> tuple[str, str]:
    value = value.strip()
    if _CONTROL.search(value):
        detail = f'The value for the header "{name}" holds a line break or control character. Take it out.'
        raise Diagnostic("Invalid header value", detail)
    return name, value


def layered(*layers: Pairs, fold: bool = False) -> Pairs:
    """A name in a later layer replaces all of that name in earlier ones. `fold` ignores case."""
    result, key = layers[0], str.lower if fold else str
    for layer in filter(None, layers[1:]):
        names = {key(name) for name, _ in layer}
        result = [pair for pair in result if key(pair[0]) not in names] + layer
    return result


class HttpResponse:
    """What a server answered to one request."""

    def __init__(self, request: HttpRequest, status: int, header_lines: Pairs, content: bytes) -> None:
        """The headers' names are in lower case."""
        self.request = request
        self.status = status
        self.header_lines = header_lines
        self.content = content


class NoReply(Exception):
    """What one try ended with, in place of a reply."""

    def __init__(self, cause: str, *, sent: bool, passing: bool = True) -> None:
        super().__init__(cause)
        # The API may have acted on the request.
        self.sent = sent
        # Another try could end differently.
        self.passing = passing
