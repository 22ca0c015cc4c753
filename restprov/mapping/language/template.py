"""Strings with `{expression}` holes."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from restprov.mapping.language.expression import Expression, Reference, Scope
from restprov.mapping.place import Place
from restprov.values.jsontext import as_text

_BRACES = re.compile(r"\{\{|\}\}|[{}]")
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?:[^`\\]|\\.)*`|[{}]""", re.DOTALL)


class Hole(NamedTuple):
    expression: Expression
    # `{+name}`: the value's slashes separate path segments.
    keeps_slashes: bool

    @property
    def attribute(self) -> str | None:
        """The attribute whose value is the whole hole, if one is."""
        field = self.expression.field
        return field[1] if field and len(field) == 2 and field[0] in ("self", "prior") else None


class Template(NamedTuple):
    text: str
    parts: tuple[str | Hole, ...]
    place: Place

    @property
    def holes(self) -> list[Hole]:
        return [part for part in self.parts if isinstance(part, Hole)]

    @property
    def references(self) -> frozenset[Reference]:
        return frozenset(reference for hole in self.holes for reference in hole.expression.references)

    @property
    def attributes(self) -> list[str]:
        """The attributes that fill it, in order."""
        found = (sorted(hole.expression.references) for hole in self.holes)
        names = (name for group in found for root, name in group if root in ("self", "prior") and name)
        return list(dict.fromkeys(names))

    def value(self, scope: Scope) -> Any:
        """What a lone hole gives, as it is; else the text, with nothing for a null."""
        values = [part if isinstance(part, str) else part.expression.evaluate(scope) for part in self.parts]
        if len(values) == 1:
            return values[0]
        return "".join(as_text(value) for value in values if value is not None)

    def render(self, scope: Scope) -> str:
        value = self.value(scope)
        return "" if value is None else as_text(value)


def parse_template(text: str, place: Place, hole: Callable[[str], Expression]) -> Template:
    """`hole` makes the expression for a hole's text. Raises ValueError with the remedy."""
    return Template(text, tuple(part for part in _parts(text, hole) if part != ""), place)


def _parts(text: str, hole: Callable[[str], Expression]) -> Iterator[str | Hole]:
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
                f'has an unmatched "{brace[0]}"; close the hole, or double it for a literal brace'
            )
        inside = text[position:end].strip()
        yield Hole(hole(inside.removeprefix("+").strip()), inside.startswith("+"))
        position = end + 1
    yield text[position:]


def _closing(text: str, position: int) -> int | None:
    depth = 1
    for token in _TOKEN.finditer(text, position):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return token.start()
    return None
