"""Undoes the escapes of URLs, JSON, HTML and string literals, keeping track of where each was."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterator
from urllib.parse import unquote

Span = tuple[int, int]
# A URL in a URL, in JSON that a page quotes.
_MOST_LAYERS = 4
_ESCAPE = re.compile(
    r"""(?=[%\\&])(?:
      %[cd][0-9a-f]%[89ab][0-9a-f] | %e[0-9a-f](?:%[89ab][0-9a-f]){2} | %f[0-4](?:%[89ab][0-9a-f]){3}
    | %[0-9a-f]{2}
    | \\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2} | \\u[0-9a-f]{4} | \\x[0-9a-f]{2} | (?-i:\\[bfnrt/"'\\])
    | &(?:[a-z][a-z0-9]{1,30}|\#[0-9]{1,7}|\#x[0-9a-f]{1,6});
    )""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}


def layers(text: str) -> Iterator[str]:
    """The text, then what it reads as with each further level of escapes undone."""
    yield text
    for _ in range(_MOST_LAYERS):
        inner = _ESCAPE.sub(_meaning, text)
        if inner == text:
            return
        yield (text := inner)


def spans_in(outer: str, spans: list[Span]) -> list[Span]:
    """Where in `outer` these spans of the layer below it are written."""
    ends, shifts = [0], [0]
    for escape in _ESCAPE.finditer(outer) if spans else ():
        shifts.append(shifts[-1] + len(escape[0]) - len(_meaning(escape)))
        ends.append(escape.end() - shifts[-1])

    def place(position: int) -> int:
        return position + shifts[bisect_right(ends, position) - 1]

    return [(place(start), place(end)) for start, end in spans]


def _meaning(escape: re.Match[str]) -> str:
    text = escape[0]
    if text[0] == "%":
        return unquote(text, "utf-8" if len(text) > 3 else "latin-1")
    if text[0] == "&":
        return html.unescape(text) or text
    if len(text) == 2:
        return _CONTROLS.get(text[1], text[1])
    units = bytes.fromhex(re.sub(r"\\[uU]", "", re.sub(r"\\[xX]", "00", text)))
    return units.decode("utf-16-be", "surrogatepass")
