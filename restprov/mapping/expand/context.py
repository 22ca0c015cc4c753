"""What every part of the expansion shares: faults, and the making of expressions."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from restprov.mapping.language.expression import Condition, Expression
from restprov.mapping.language.template import Template, parse_template
from restprov.mapping.model import Parameters
from restprov.mapping.place import Place
from restprov.values.diagnostics import did_you_mean
from restprov.values.jsontext import as_text
from restprov.values.times import parse_duration

TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")  # A method or a header's name.
_LONGEST_DURATION = 365 * 86400


class Context(NamedTuple):
    """`faults` is None for a mapping that has passed its checks already, which then aren't run."""

    faults: list[str] | None
    # What is in scope: for each name, its members, or None if it may have any.
    scope: dict[str, frozenset[str] | None]

    def fault(self, place: Place, message: str) -> None:
        if self.faults is not None:
            self.faults.append(place.fault(message))

    def seeing(self, **names: Iterable[str] | None) -> "Context":
        more = {name: None if members is None else frozenset(members) for name, members in names.items()}
        return Context(self.faults, self.scope | more)

    def check_name(self, name: str, place: Place) -> None:
        if not re.fullmatch(r"[a-z_][a-z0-9_]*", name):
            snake = re.sub(r"[^a-z0-9]+", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower())
            example = snake if re.match("[a-z]", snake) else f"x_{snake}"
            self.fault(place, f'the name "{name}" may hold only a-z, digits and _; write "{example}"')

    def refuse(self, data: dict[str, Any], keys: Iterable[str], place: Place, reason: str) -> None:
        for key in keys:
            if key in data:
                self.fault(place.at(key), f'"{key}" {reason}; remove it')

    def expression(self, text: Any, place: Place, *, at_scope: bool = True) -> Expression:
        expression = Expression(
            text if isinstance(text, str) else f"`{as_text(text)}`", place, at_scope=at_scope
        )
        self._check(expression)
        return expression

    def expression_at(
        self, data: dict[str, Any], key: str, place: Place, *, at_scope: bool = True
    ) -> Expression | None:
        return self.expression(data[key], place.at(key), at_scope=at_scope) if key in data else None

    def _check(self, expression: Expression) -> None:
        if self.faults is None:
            return
        from restprov.mapping.language.syntax import mistakes

        found = list(mistakes(expression.text, frozenset(self.scope) if expression.at_scope else None))
        for root, name in sorted(expression.references) if not found else ():
            members = self.scope.get(root)
            if name and members is not None and name not in members:
                found.append(
                    f'names "{name}", which isn\'t an attribute of {root}; {did_you_mean(name, members)}'
                )
        for mistake in found:
            self.fault(expression.place, f'the expression "{expression.text}" {mistake}')

    def template(self, value: Any, place: Place) -> Template:
        text = as_text(value)
        try:
            template = parse_template(text, place, "self" if "self" in self.scope else "provider")
        except ValueError as error:
            self.fault(place, f'the template "{text}" {error}')
            return Template(text, (text,), place)
        for hole in template.holes:
            self._check(hole.expression)
        return template

    def template_at(self, data: dict[str, Any], key: str, place: Place) -> Template | None:
        return self.template(data[key], place.at(key)) if key in data else None

    def templates(self, value: Any, place: Place) -> tuple[Template, ...]:
        return tuple(self.template(item, at) for item, at in each(value, place))

    def parameters(self, data: dict[str, Any], key: str, place: Place) -> Parameters:
        found = data.get(key, {})
        for name in found if key == "headers" else ():
            self.check_header(name, place.at(key, name))
        return tuple(
            (name, item) for name in found for item in self.templates(found[name], place.at(key, name))
        )

    def check_header(self, name: str | None, place: Place) -> None:
        if name is not None and not TOKEN.fullmatch(name):
            self.fault(place, f'"{name}" can\'t name a header; use letters, digits and dashes')

    def condition(self, value: Any, place: Place) -> Condition:
        statuses, expressions = set(), []
        for part, at in each(value, place):
            if isinstance(part, str) and not re.fullmatch(r"[1-5][0-9][0-9]", part):
                expressions.append(self.expression(part, at))
            else:
                statuses.add(int(part))
        return Condition(frozenset(statuses), tuple(expressions))

    def duration(self, value: Any, place: Place) -> float | None:
        seconds = parse_duration(value)
        if value is not None and (seconds is None or not 0 < seconds <= _LONGEST_DURATION):
            self.fault(
                place, f'"{as_text(value)}" isn\'t a duration up to a year; write one like 500ms, 30s or 10m'
            )
        return None if seconds is None else float(seconds)


def each(value: Any, place: Place) -> list[tuple[Any, Place]]:
    """The items of something written as one item or as a list."""
    if isinstance(value, list):
        return [(item, place.at(index)) for index, item in enumerate(value)]
    return [] if value is None else [(value, place)]
