"""An HTTP request that is ready to be signed and sent, any number of times."""

import re
from typing import NamedTuple

from restprov.rest.urls import Origin, Pairs
from restprov.values.diagnostics import Diagnostic

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class Outgoing(NamedTuple):
    method: str
    url: str
    origin: Origin
    headers: Pairs
    content: bytes | None

    def with_header(self, name: str, value: str) -> "Outgoing":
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
