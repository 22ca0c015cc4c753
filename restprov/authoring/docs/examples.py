"""The HCL of a page's example, with only values that the mapping's rules accept."""

from collections.abc import Iterator
from decimal import Decimal
from textwrap import indent
from typing import Any

from restprov.mapping.keywords import violations
from restprov.mapping.model import Attribute, Attributes
from restprov.values.convert import ConversionError, converter
from restprov.values.hcl import quoted
from restprov.values.jsontext import dump_json
from restprov.values.types import Type

_PLAIN_VALUES: dict[str, Any] = {"string": "example", "number": 1, "integer": 1, "bool": True}


def block(head: str, *parts: str) -> str:
    body = "\n\n".join(filter(None, parts))
    return f"{head} {{\n{indent(body, '  ')}\n}}" if body else f"{head} {{}}"


def assignments(values: dict[str, str]) -> str:
    """Format `name = value` lines, with one-line values first and aligned as `terraform fmt` has them."""
    short = {name: value for name, value in values.items() if "\n" not in value}
    width = max(map(len, short), default=0)
    lines = "\n".join(f"{name:<{width}} = {value}" for name, value in short.items())
    long = (f"{name} = {value}" for name, value in values.items() if name not in short)
    return "\n\n".join(filter(None, [lines, *long]))


class Example:
    """Builds one page's example, with variables for secrets and for values too particular to make up."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._variables: dict[str, str] = {}

    def text(self, *blocks: str) -> str:
        return "\n\n".join([*self._variables.values(), *blocks])

    def arguments(self, attributes: Attributes) -> str:
        return assignments({a.name: self.value(a) for a in attributes if a.required})

    def value(self, attribute: Attribute) -> str:
        if attribute.children and attribute.nested and not attribute.validate:
            value = block("", self.arguments(attribute.children)).lstrip()
            return _collected(attribute.type, value)
        if not attribute.sensitive and not attribute.children:
            for data in _candidates(attribute.type, attribute.validate):
                if _is_accepted(attribute, data):
                    return literal(data)
        return self.variable(attribute)

    def variable(self, attribute: Attribute) -> str:
        name = "_".join([self._prefix, *(attribute.lineage or [attribute.name])])
        settings = {"type": _constraint(attribute.type)}
        if attribute.sensitive:
            settings["sensitive"] = "true"
        if attribute.write_only:
            settings["ephemeral"] = "true"
        self._variables[name] = block(f'variable "{name}"', assignments(settings))
        return f"var.{name}"


def literal(data: Any) -> str:
    if isinstance(data, list):
        return "[" + ", ".join(map(literal, data)) + "]"
    if isinstance(data, dict):
        members = ", ".join(f"{literal(key)} = {literal(value)}" for key, value in data.items())
        return f"{{ {members} }}" if members else "{}"
    return quoted(data) if isinstance(data, str) else dump_json(data)


def _collected(type_: Type, value: str) -> str:
    if not type_.inner:
        return value
    return block("", f"key = {value}").lstrip() if type_.kind == "map" else f"[{value}]"


def _candidates(type_: Type, rules: Any) -> Iterator[Any]:
    rules = rules if isinstance(rules, dict) else {}
    if type_.kind == "json":
        yield from () if rules else ["{}"]
    elif "enum" in rules or "const" in rules:
        yield from (value for value in rules.get("enum", [rules.get("const")]) if value is not None)
    elif type_.inner:
        inner = rules.get("additionalProperties" if type_.kind == "map" else "items")
        yield from ({"key": v} if type_.kind == "map" else [v] for v in _candidates(type_.inner, inner))
    else:
        yield _PLAIN_VALUES.get(type_.kind, {"key": "example"})
        yield from (rules[key] for key in ("minimum", "maximum") if isinstance(rules.get(key), int | Decimal))


def _is_accepted(attribute: Attribute, data: Any) -> bool:
    if not attribute.validate:
        return True
    try:
        return not any(violations(attribute, converter(attribute.type)(data)))
    except ConversionError:
        return False


def _constraint(type_: Type) -> str:
    if type_.innermost.kind in ("object", "dynamic"):
        return "any"
    if type_.inner:
        return f"{type_.kind}({_constraint(type_.inner)})"
    return {"integer": "number", "json": "string"}.get(type_.kind, type_.kind)
