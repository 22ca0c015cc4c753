"""Expressions and conditions. JMESPath is loaded only when one that needs it is first run."""

import json
import re
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import cached_property
from typing import Any, NamedTuple

from restprov.mapping.place import Place
from restprov.values.diagnostics import Problem
from restprov.values.documents import Field, dig
from restprov.values.jsontext import shape_of

Scope = dict[str, Any]
# A name in scope and the member taken from it, such as ("self", "name"); "" where it is used whole.
# The name is "" too where the whole scope is passed on.
Reference = tuple[str, str]

# What scope() gives. Set by whoever runs expressions that start at a value of their own.
AMBIENT_SCOPE: ContextVar[Scope] = ContextVar("scope")

BARE_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
# JMESPath takes these for names, which is never what was meant.
LITERAL_WORDS = ("true", "false", "null")
_NAME = BARE_NAME + r'|"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_FIELD = re.compile(rf"(?:{_NAME})(?:\.(?:{_NAME}))*")
_LITERAL = r"""'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`"""


def attributes_in(references: Iterable[Reference]) -> set[str]:
    """The attributes that these take from `self`, with "" if one takes all of it."""
    return {name for root, name in references if root == "self"}


def field_path(names: Iterable[str]) -> str:
    """The expression that names these nested fields, whatever characters they hold."""
    return ".".join(map(_identifier, names))


def _identifier(name: str) -> str:
    is_bare = re.fullmatch(BARE_NAME, name) and name not in LITERAL_WORDS
    return name if is_bare else json.dumps(name, ensure_ascii=False)


def parse_field(text: str) -> Field | None:
    """The names in an expression made only of names and dots."""
    if not _FIELD.fullmatch(text):
        return None
    return tuple(json.loads(name) if name[0] == '"' else name for name in re.findall(_NAME, text))


class Expression:
    def __init__(self, text: str, place: Place, *, at_scope: bool = True) -> None:
        self.text = text.strip()
        self.place = place
        self.at_scope = at_scope
        self.field = parse_field(self.text)

    @cached_property
    def references(self) -> frozenset[Reference]:
        if self.field:
            root, member, *_ = (*self.field, "")
            return frozenset([(root, member)] if self.at_scope else [])
        from restprov.mapping.language.references import references_in
        from restprov.mapping.language.syntax import parse

        return references_in(parse(self.text), at_scope=self.at_scope)

    @property
    def names(self) -> list[str]:
        """Every name that it may look up, in order."""
        found = re.findall(rf"({_NAME})(\s*\()?|{_LITERAL}", self.text, re.DOTALL)
        return [name.strip('"') for name, call in found if name and not call]

    @cached_property
    def _search(self) -> Callable[[Any], Any]:
        if field := self.field:
            return lambda value: dig(value, field)
        from restprov.mapping.language.syntax import compile_search

        return compile_search(self.text)

    def apply(self, value: Any) -> Any:
        """Runs it on `value`, with the ambient scope."""
        try:
            return self._search(value)
        except (TypeError, ValueError) as error:
            cause = "it orders a number against text" if isinstance(error, TypeError) else error
            shape = shape_of(dig(value, ("response", "body")) if self.at_scope else value)
            given = f"\nThe data has the shape {shape}." if shape != "null" else ""
            raise Problem("An expression of the mapping failed", f"{self}: {cause}.{given}") from None

    def evaluate(self, scope: Scope) -> Any:
        AMBIENT_SCOPE.set(scope)
        return self.apply(scope)

    def __str__(self) -> str:
        return f"`{self.text}` ({self.place})"


def truthy(value: Any) -> bool:
    """As JMESPath has it, where 0 is true."""
    return bool(value) or (value is not None and value is not False and value == 0)


class Condition(NamedTuple):
    """Holds when any of its parts does. With none, it never holds."""

    statuses: frozenset[int] = frozenset()
    expressions: tuple[Expression, ...] = ()

    def holds(self, scope: Scope) -> bool:
        if self.statuses and scope.get("response", {}).get("status") in self.statuses:
            return True
        return any(truthy(expression.evaluate(scope)) for expression in self.expressions)

    def __str__(self) -> str:
        statuses = [f"status {code}" for code in sorted(self.statuses)]
        return " or ".join([*statuses, *map(str, self.expressions)])
