"""Strings with `{expression}` placeholders."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from restprov.mapping.language.expression import Expression
from restprov.mapping.language.scope import Reference, Scope
from restprov.mapping.source_location import SourceLocation
from restprov.values.jsontext import as_text

_BRACES = re.compile(r"\{\{|\}\}|[{}]")
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?:[^`\\]|\\.)*`|[{}]""", re.DOTALL)


class Placeholder(NamedTuple):
    """One `{expression}` in a template."""

    expression: Expression
    # `{+name}`: the value's slashes separate path segments.
    keeps_slashes: bool

    @property
    def attribute(self) -> str | None:
        """The attribute whose value is the whole placeholder, if one is."""
        field = self.expression.field
        return field[1] if field and len(field) == 2 and field[0] in ("self", "prior") else None


class Template(NamedTuple):
    """A parsed string of the mapping, such as a path or a header: literal text and placeholders."""

    text: str
    parts: tuple[str | Placeholder, ...]
    place: SourceLocation

    @property
    def placeholders(self) -> list[Placeholder]:
        return [part for part in self.parts if isinstance(part, Placeholder)]

    @property
    def references(self) -> frozenset[Reference]:
        return frozenset(
            reference for placeholder in self.placeholders for reference in placeholder.expression.references
        )

    @property
    def attributes(self) -> list[str]:
        """The attributes that fill it, in order."""
        found = (sorted(placeholder.expression.references) for placeholder in self.placeholders)
        names = (name for group in found for root, name in group if root in ("self", "prior") and name)
        return list(dict.fromkeys(names))

    def value(self, scope: Scope) -> Any:
        """Fill it in. A lone placeholder keeps its value's type; otherwise it is text, and a null is ""."""
        values = [part if isinstance(part, str) else part.expression.evaluate(scope) for part in self.parts]
        if len(values) == 1:
            return values[0]
        return "".join(as_text(value) for value in values if value is not None)

    def render(self, scope: Scope) -> str:
        value = self.value(scope)
        return "" if value is None else as_text(value)

    def before_last_placeholder(self) -> "Template | None":
        """A path without the segment of its last placeholder and all after it. None if there is none."""
        marked = "".join(part if isinstance(part, str) else "\0" for part in self.parts).partition("?")[0]
        kept, slash, _ = marked.rpartition("\0")[0].rpartition("/")
        if not slash:
            return None
        # An API that ends its items with a slash ends its collection with one too.
        first, *texts = (kept + "/" * (marked.endswith("/") or not kept)).split("\0")
        parts: list[str | Placeholder] = [first]
        for placeholder, text in zip(self.placeholders, texts, strict=False):
            parts += [placeholder, text]
        text = "".join(
            part if isinstance(part, str) else f"{{{part.attribute or part.expression.text}}}"
            for part in parts
        )
        return Template(text, tuple(filter(None, parts)), self.place)


def parse_template(text: str, place: SourceLocation, placeholder: Callable[[str], Expression]) -> Template:
    """Parse a template, with `placeholder` to compile each expression. Raises ValueError with the fix."""
    return Template(text, tuple(part for part in _parts(text, placeholder) if part != ""), place)


def _parts(text: str, placeholder: Callable[[str], Expression]) -> Iterator[str | Placeholder]:
    position = 0
    while brace := _BRACES.search(text, position):
        yield text[position : brace.start()]
        position = brace.end()
        if len(brace[0]) == 2:
            yield brace[0][0]
            continue
        end = _closing(text, position) if brace[0] == "{" else None
        if end is None:
            raise ValueError(
                f'has an unmatched "{brace[0]}"; close the placeholder, or double it for a literal brace'
            )
        inside = text[position:end].strip()
        yield Placeholder(placeholder(inside.removeprefix("+").strip()), inside.startswith("+"))
        position = end + 1
    yield text[position:]


def _closing(text: str, position: int) -> int | None:
    depth = 1
    for token in _TOKEN.finditer(text, position):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return token.start()
    return None
