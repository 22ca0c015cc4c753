"""Collects secret values, and masks them in text and in JSON data."""

import binascii
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import cache
from typing import TYPE_CHECKING, Any

from restprov.redaction.secret_fields import secret_names, values_under
from restprov.values.jsontext import as_text, parse_json
from restprov.values.types import plain

if TYPE_CHECKING:
    from restprov.redaction.escapes import Span
    from restprov.redaction.secret_index import SecretIndex

MASK = "(sensitive)"
_SHORTEST_LINE = 12
Source = Callable[[], Iterable[Any]]


class Secrets:
    """The values that must not be shown. They are indexed only when some text is about to be masked."""

    def __init__(self) -> None:
        self._changing: list[Source] = []
        self._unread: list[Source] = []
        self._included: list[Secrets] = []
        self._fields: set[str] = set()
        self._routes: set[str] = set()
        self._index: SecretIndex | None = None
        self._lock = threading.Lock()

    def add(self, *values: Any) -> None:
        self.add_lazily(lambda: values)

    def add_lazily(self, source: Source) -> None:
        """Add the secrets that `source` gives. It is called at most once, when they are first needed."""
        self._unread.append(source)

    def add_source(self, source: Source) -> None:
        """Add secrets that may change: `source` is called whenever text is to be masked."""
        self._changing.append(source)

    def include(self, other: "Secrets") -> None:
        """Also mask whatever `other` has, now or later."""
        if other not in self._included:
            self._included.append(other)

    def add_fields(self, names: Iterable[str]) -> None:
        """Add field names under which the API's JSON holds secrets, whatever their values."""
        self._fields.update(names)

    def with_own_fields(self) -> "Secrets":
        """Return a view that shares all values, and starts with no field names.

        What is a secret in one resource's replies, such as a token's `key`, is plain in another's.
        """
        self._finder()
        view = copy(self)
        view._fields = set()
        return view

    def add_route(self, route: str) -> None:
        """Add a URL with `VALUE` for each value in it. Its other segments are known to whoever reads them."""
        self._routes.add(route)

    def learn(self, data: Any) -> None:
        """Add the values that JSON data holds under those field names."""
        # A closure over `self` would keep every reply until the collector runs.
        if fields := self._fields:
            self.add_lazily(lambda: values_under(fields, data))

    def masker(self, *, messages: bool = False) -> Callable[[str], str]:
        """Return a function that masks text, for masking many texts with one look at the sources.

        `messages` are written by restprov, and set off what they repeat with quotes or a colon.
        """
        from restprov.redaction.coincidences import without_coincidences

        finders = [secrets._finder() for secrets in (self, *self._included)]
        routes = set[str]().union(*(secrets._routes for secrets in (self, *self._included)))

        @cache
        def mask(text: str) -> str:
            parts: list[str] = []
            shown_from = 0
            spans = sorted(span for find in finders for span in find(text))
            for start, end in without_coincidences(text, spans, routes, messages):
                if start > shown_from or not parts:
                    parts += [text[shown_from:start], MASK]
                shown_from = max(shown_from, end)
            return "".join(parts) + text[shown_from:]

        return mask

    def mask(self, text: str) -> str:
        return self.masker()(text)

    def mask_message(self, message: str) -> str:
        return self.masker(messages=True)(message)

    def mask_data(self, data: Any, *, by_name: bool = True) -> Any:
        """A copy of JSON data that is safe to show."""
        mask, names = self.masker(), self._fields if by_name else set()

        def text(item: str) -> str:
            return mask(item).encode(errors="replace").decode()

        def walk(item: Any, owner: str | None = None) -> Any:
            if isinstance(item, dict):
                hidden = secret_names(names, item, owner)
                # The mapping names these fields, so a password "password" isn't cut out of them.
                return {
                    k if k in self._fields else text(k): MASK if k in hidden and v else walk(v, k)
                    for k, v in item.items()
                }
            if isinstance(item, list):
                return [walk(element) for element in item]
            if item is None or isinstance(item, bool):
                return item
            written = as_text(item)
            return text(written) if isinstance(item, str) or mask(written) != written else item

        return walk(data)

    def _finder(self) -> Callable[[str], list["Span"]]:
        from restprov.redaction.secret_index import SecretIndex

        with self._lock:
            index = self._index = self._index or SecretIndex()
            unread = [self._unread.pop() for _ in range(len(self._unread))]
            for source in (*self._changing, *unread):
                for secret in _texts(plain(list(source()))):
                    index.add(secret)

        def find(text: str) -> list["Span"]:
            with self._lock:
                return index.find(text)

        return find


def _texts(data: Any) -> Iterator[str]:
    pending = [data]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending.extend(item.values() if isinstance(item, dict) else item)
        elif item is not None and not isinstance(item, bool) and (text := as_text(item).strip()):
            yield as_text(item)
            # An API may quote a part: the text trimmed, one line of a key, one value of a document.
            yield text
            yield from (line.strip() for line in text.splitlines() if len(line.strip()) >= _SHORTEST_LINE)
            if text.startswith(("{", "[", '"')):
                with suppress(ValueError):
                    pending.append(parse_json(text))
            elif len(text) >= _SHORTEST_LINE:
                # A file is configured in base64, and an API may quote what it holds.
                with suppress(ValueError):
                    pending.append(binascii.a2b_base64(text, strict_mode=True).decode())
