"""An attribute's `validate` key: JSON Schema keywords."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import jsonschema
import referencing
from jsonschema import Draft202012Validator

from restprov.mapping.model import Attribute
from restprov.mapping.place import Steps
from restprov.values.diagnostics import did_you_mean
from restprov.values.equality import meaning
from restprov.values.jsontext import dump_json, parse_json
from restprov.values.times import parse_duration, parse_timestamp
from restprov.values.types import Value

_FORMATS = jsonschema.FormatChecker(["date", "email", "ipv4", "ipv6", "regex", "uuid"])
_FORMATS.checks("date-time")(
    lambda text: not isinstance(text, str) or (":" in text and parse_timestamp(text) is not None)
)
_FORMATS.checks("duration")(lambda text: not isinstance(text, str) or parse_duration(text) is not None)
_FORMATS.checks("uri", ValueError)(lambda text: not isinstance(text, str) or bool(urlsplit(text).scheme))

_KEYWORDS = {
    *(name for name in Draft202012Validator.VALIDATORS if not name.startswith("$")),
    *("then", "else", "minContains", "maxContains", "title", "description", "$comment"),
}
_HOLD_A_SCHEMA = ("items", "contains", "not", "if", "then", "else", "additionalProperties", "propertyNames")
_HOLD_SCHEMAS = (
    "allOf",
    "anyOf",
    "oneOf",
    "prefixItems",
    "properties",
    "patternProperties",
    "dependentSchemas",
)


def keyword_mistakes(schema: Any) -> list[tuple[Steps, str]]:
    return _mistakes(dump_json(schema))


@cache
def _mistakes(text: str) -> list[tuple[Steps, str]]:
    schema = parse_json(text)
    checker = Draft202012Validator(Draft202012Validator.META_SCHEMA, format_checker=_FORMATS_OF_SCHEMAS)
    errors = [
        (tuple(e.absolute_path), f"{e.message}; see JSON Schema 2020-12") for e in checker.iter_errors(schema)
    ]
    return list(dict.fromkeys(errors)) or list(_unknown_words(schema, ()))


_FORMATS_OF_SCHEMAS = jsonschema.FormatChecker(["regex"])


def _unknown_words(schema: Any, steps: Steps) -> Iterator[tuple[Steps, str]]:
    """JSON Schema would ignore these, and so check nothing."""
    for key, value in schema.items() if isinstance(schema, dict) else ():
        at = (*steps, key)
        if key not in _KEYWORDS:
            yield at, f'unknown keyword "{key}"; {did_you_mean(key, _KEYWORDS)}'
        elif key == "format" and value not in _FORMATS.checkers:
            yield at, f'the format "{value}" can\'t be checked; {did_you_mean(value, _FORMATS.checkers)}'
        elif key in _HOLD_A_SCHEMA:
            yield from _unknown_words(value, at)
        elif key in _HOLD_SCHEMAS:
            for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
                yield from _unknown_words(inner, (*at, step))


def violations(attribute: Attribute, value: Value) -> Iterator[tuple[Steps, str]]:
    """How a wholly known value breaks the attribute's rules."""
    assert attribute.validate is not None
    data = meaning(attribute.type, value)
    validator = Draft202012Validator(
        attribute.validate, format_checker=_FORMATS, registry=referencing.Registry()
    )
    for error in validator.iter_errors(_readable(data, drop_nulls=bool(attribute.children))):
        rule = f"it must satisfy {error.validator}: {dump_json(error.validator_value)}"
        yield tuple(error.absolute_path), rule if attribute.sensitive else f"{error.message[:300]} ({rule})"


class _Number(Decimal):
    """Appears in jsonschema's messages as it was written."""

    def __repr__(self) -> str:
        return str(self)


def _readable(data: Any, *, drop_nulls: bool) -> Any:
    # Terraform's objects carry every attribute, where a schema's `required` expects absence.
    if isinstance(data, dict):
        kept = (item for item in data.items() if item[1] is not None or not drop_nulls)
        return {name: _readable(value, drop_nulls=drop_nulls) for name, value in kept}
    if isinstance(data, list):
        return [_readable(item, drop_nulls=drop_nulls) for item in data]
    return _Number(data) if isinstance(data, Decimal) else data
