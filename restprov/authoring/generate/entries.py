"""The pieces of a draft, and a writer for their YAML, since the library's can't write comments."""

import re
from collections.abc import Iterator
from decimal import Decimal

from restprov.authoring.generate.names import one_line

LINE_WIDTH = 110

_PLAIN = re.compile(r"[A-Za-z_/][\w ./()+=-]*(?<! )", re.ASCII)
_PLAIN_OUTSIDE_BRACES = re.compile(r"[A-Za-z_/]([\w ./()+=,;'`{}\[\]-]|:(?=/))*(?<! )", re.ASCII)
_KEYWORDS = frozenset({"true", "false", "null", "yes", "no", "on", "off", "y", "n"})
_SECTIONS = frozenset({"provider", "resources", "attributes"})


class Entry(dict[str, object]):
    """Keys of a mapping, with the comments that go above them."""

    def __init__(self, /, **keys: object) -> None:
        super().__init__(keys)
        self.notes: list[str] = []

    def guess(self, text: str) -> None:
        self.notes.append(f"Guess: {text}")


class Unmappable(Exception):
    """Raised for endpoints that can't become a resource. Its text is the reason in the summary."""


def to_yaml(entry: Entry) -> str:
    return "".join(f"{line}\n" for line in _block(entry, ""))


def _block(keys: dict[str, object], indent: str) -> Iterator[str]:
    for index, (key, value) in enumerate(keys.items()):
        if index and isinstance(value, Entry) and (not indent or (indent == "  " and "attributes" in value)):
            yield ""
        if isinstance(value, Entry):
            yield from (f"{indent}# {one_line(note)}" for note in value.notes)
        head = f"{indent}{_text(key, _PLAIN)}:"
        if isinstance(value, str):
            yield f"{head} {_text(value, _PLAIN_OUTSIDE_BRACES)}"
        elif isinstance(value, dict) and value and (key in _SECTIONS or not _fits(head, value)):
            yield head
            yield from _block(value, indent + "  ")
        else:
            yield f"{head} {_flow(value)}"


def _fits(head: str, keys: dict[str, object]) -> bool:
    if "attributes" in keys or any(isinstance(value, Entry) and value.notes for value in keys.values()):
        return False
    return len(head) + len(_flow(keys)) < LINE_WIDTH


def _flow(value: object) -> str:
    match value:
        case dict():
            return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
        case list():
            return "[" + ", ".join(map(_flow, value)) + "]"
        case str():
            return _text(value, _PLAIN)
        case bool():
            return str(value).lower()
        case int() | Decimal():
            return str(value)
    raise TypeError(f"a draft can't hold {value!r}")


def _text(text: str, plain: re.Pattern[str]) -> str:
    if plain.fullmatch(text) and text.lower() not in _KEYWORDS:
        return text
    if text.isprintable() and ("'" not in text or '"' in text or "\\" in text):
        return "'" + text.replace("'", "''") + "'"
    return '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in text) + '"'
