"""An attribute's `validate` key: JSON Schema keywords."""

from collections.abc import Iterator
from typing import Any

from jsonschema_rs import Draft202012Validator, ValidationError

from restprov.mapping.model import Attribute
from restprov.mapping.place import Steps
from restprov.values.diagnostics import did_you_mean
from restprov.values.equality import meaning
from restprov.values.jsontext import dump_json
from restprov.values.times import parse_duration
from restprov.values.types import DYNAMIC, STRING, Type, Value

FORMATS = (
    "date",
    "date-time",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "regex",
    "time",
    "uri",
    "uuid",
)
_OF_NUMBERS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_OF_TEXT = ("minLength", "maxLength", "pattern", "format")
_OF_ARRAYS = (
    *("items", "prefixItems", "unevaluatedItems", "minItems", "maxItems", "uniqueItems"),
    *("contains", "minContains", "maxContains"),
)
_OF_OBJECTS = (
    *("properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("required", "minProperties", "maxProperties", "dependentRequired", "dependentSchemas"),
)
_OF_ALL = (
    *("enum", "const", "type", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
    *("title", "description", "$comment"),
)
KEYWORDS = (*_OF_ALL, *_OF_NUMBERS, *_OF_TEXT, *_OF_ARRAYS, *_OF_OBJECTS)
_OF_KIND = {
    "bool": (),
    "string": _OF_TEXT,
    **dict.fromkeys(("number", "integer"), _OF_NUMBERS),
    **dict.fromkeys(("list", "set"), _OF_ARRAYS),
    **dict.fromkeys(("map", "object"), _OF_OBJECTS),
}
_ON_THE_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas")
_ON_ELEMENTS = (
    *("items", "prefixItems", "unevaluatedItems", "contains"),
    *("properties", "patternProperties", "additionalProperties", "unevaluatedProperties"),
)
_HOLD_SCHEMAS_BY_NAME = ("properties", "patternProperties", "dependentSchemas")


def _validator(schema: Any) -> Draft202012Validator:
    formats = {"duration": lambda text: parse_duration(text) is not None}
    return Draft202012Validator(schema, formats=formats, validate_formats=True, offline=True)


def keyword_mistakes(schema: Any, type_: Type = DYNAMIC) -> list[tuple[Steps, str]]:
    """What is wrong with these rules for a value of this type, and where."""
    if idle := list(_idle_words(schema, type_, ())):
        return idle
    try:
        _validator(schema)
    except ValidationError as error:
        return [(tuple(error.instance_path), f"{error.message[:300]}; see JSON Schema 2020-12")]
    return []


def _idle_words(schema: Any, type_: Type, steps: Steps) -> Iterator[tuple[Steps, str]]:
    """JSON Schema would ignore these, and so check nothing."""
    for key, value in schema.items() if isinstance(schema, dict) else ():
        at = (*steps, key)
        if key not in KEYWORDS:
            yield at, f'unknown keyword "{key}"; {did_you_mean(key, KEYWORDS)}'
        elif key not in _OF_ALL and key not in _OF_KIND.get(type_.kind, KEYWORDS):
            holder = "additionalProperties" if type_.kind == "map" else "items"
            remedy = f'for its elements, put it under "{holder}"' if type_.inner else "remove it"
            yield at, f'"{key}" checks nothing in a value of type {type_}; {remedy}'
        elif key == "format" and value not in FORMATS:
            yield at, f'the format "{value}" can\'t be checked; {did_you_mean(str(value), FORMATS)}'
        elif key in (*_ON_THE_VALUE, *_ON_ELEMENTS, "propertyNames"):
            inner = type_ if key in _ON_THE_VALUE else type_.element if key in _ON_ELEMENTS else STRING
            if isinstance(value, list) or (isinstance(value, dict) and key in _HOLD_SCHEMAS_BY_NAME):
                for step, part in value.items() if isinstance(value, dict) else enumerate(value):
                    yield from _idle_words(part, inner, (*at, step))
            else:
                yield from _idle_words(value, inner, at)


def violations(attribute: Attribute, value: Value) -> Iterator[tuple[Steps, str]]:
    """How a wholly known value breaks the attribute's rules."""
    for error in _validator(attribute.validate).iter_errors(_as_data(attribute.type, value)):
        rule: Any = attribute.validate
        for step in error.schema_path:
            rule = rule[int(step) if isinstance(rule, list) else str(step)]
        demand = f"it must satisfy {error.schema_path[-1]}: {dump_json(rule)[:1000]}"
        yield (
            tuple(error.instance_path),
            demand if attribute.sensitive else f"{error.message[:300]} ({demand})",
        )


def _as_data(type_: Type, value: Value) -> Any:
    if value is not None and type_.inner:
        if isinstance(value, dict):
            return {key: _as_data(type_.inner, item) for key, item in value.items()}
        return [_as_data(type_.inner, item) for item in value]
    if value is not None and type_.kind == "object":
        # Terraform's objects carry every attribute, where a schema's `required` expects absence.
        return {
            name: _as_data(member, value[name]) for name, member in type_.members if value[name] is not None
        }
    return meaning(type_, value)
