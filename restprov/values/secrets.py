"""The one definition of redaction."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from restprov.values.jsontext import as_text, parse_json
from restprov.values.types import plain

MASK = "(sensitive)"
# A shorter secret is masked only as a whole word, or it would shred every message.
_SHORT = 4
_SHORTEST_LINE = 12


class Secrets:
    """What must not be shown. Gathering is put off until some text is about to be."""

    def __init__(self) -> None:
        self._sources: list[Callable[[], Iterable[Any]]] = []
        self._fields: set[str] = set()

    def add(self, *values: Any) -> None:
        self._sources.append(lambda: values)

    def add_source(self, source: Callable[[], Iterable[Any]]) -> None:
        self._sources.append(source)

    def add_fields(self, names: Iterable[str]) -> None:
        """Names under which the API's JSON holds secrets, whatever their values."""
        self._fields.update(names)

    def learn(self, data: Any) -> None:
        """Takes note of what JSON data holds under a secret name."""
        if self._fields:
            self.add_source(lambda: _under(self._fields, data))

    def masker(self) -> Callable[[str], str]:
        spellings = {spelling for text in set(_leaves(plain(self.values()))) for spelling in _spellings(text)}
        longest_first = sorted(spellings, key=len, reverse=True)

        def mask(text: str) -> str:
            lowered = text.lower()
            found = [
                re.escape(secret) if len(secret) >= _SHORT else rf"(?<!\w){re.escape(secret)}(?!\w)"
                for secret in longest_first
                if secret.lower() in lowered
            ]
            return re.sub("|".join(found), MASK, text, flags=re.IGNORECASE) if found else text

        return mask

    def mask(self, text: str) -> str:
        return self.masker()(text)

    def mask_data(self, data: Any, *, by_name: bool = True) -> Any:
        """A copy of JSON data that is safe to show."""
        mask, names = self.masker(), self._fields if by_name else ()

        def walk(item: Any) -> Any:
            if isinstance(item, dict):
                return {mask(k): MASK if k in names and v else walk(v) for k, v in item.items()}
            if isinstance(item, list):
                return [walk(element) for element in item]
            if item is None or isinstance(item, bool):
                return item
            text = as_text(item)
            masked = mask(text)
            return (
                item
                if masked == text and not isinstance(item, str)
                else masked.encode(errors="replace").decode()
            )

        return walk(data)

    def values(self) -> list[Any]:
        return [value for source in list(self._sources) for value in source()]


def _under(names: set[str], data: Any) -> Iterator[Any]:
    pending = [data]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield from (item[name] for name in names & item.keys())
            pending.extend(item.values())
        elif isinstance(item, list):
            pending.extend(item)


def _leaves(data: Any) -> Iterator[str]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _leaves(item)
    elif data is not None and not isinstance(data, bool) and (text := as_text(data)).strip():
        yield text
        # An API may quote a part: the text trimmed, one line of a key, one value of a document.
        yield text.strip()
        yield from (line.strip() for line in text.splitlines() if len(line.strip()) >= _SHORTEST_LINE)
        if text.lstrip().startswith(("{", "[", '"')):
            try:
                parsed = parse_json(text)
            except ValueError:
                return
            yield from _leaves(parsed)


def _spellings(text: str) -> Iterator[str]:
    import html
    from urllib.parse import quote, quote_plus

    raw = text.encode(errors="replace")
    escaped = json.dumps(text)[1:-1]
    quoted = quote(raw, safe="")
    yield from (text, repr(text)[1:-1], escaped, escaped.replace("/", "\\/"))
    for literal in (escaped, json.dumps(text, ensure_ascii=False)[1:-1]):
        yield literal
        yield literal.replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")  # As Go does.
    yield from (quoted, quote(raw), quote_plus(raw), quote(quoted, safe=""))
    yield from (html.escape(text), html.escape(text, quote=False))
    if len(raw) < _SHORT:
        return
    yield raw.hex()
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(raw).decode().rstrip("=")
        # Inside longer base64, it starts at one of three offsets, and its ends mix with its neighbours.
        for offset in range(3 if len(raw) >= 2 * _SHORT else 0):
            whole_groups = raw[offset : offset + (len(raw) - offset) // 3 * 3]
            yield encode(whole_groups).decode()
