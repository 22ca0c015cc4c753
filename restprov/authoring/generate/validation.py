"""The limits and examples of a schema, as JSON Schema 2020-12 keywords that `restprov check` accepts."""

import re
from decimal import Decimal

from restprov.authoring.generate.description.shapes import JSON_TYPES, SCALARS, Shape, kind_of
from restprov.mapping.formats import FORMATS
from restprov.mapping.keywords import keyword_errors
from restprov.values.jsontext import dump_json

MAX_LISTED_VALUES = 300
MAX_EXAMPLES = 2
MAX_EXAMPLE_LENGTH = 500

# Limits that only restate the size of a machine integer.
_MACHINE_LIMIT = 2**31 - 1
# `validate` has no such format, so examples stand for it.
_BASE64 = ["b25l", "dHdv"]


def validation(shapes: list[Shape]) -> dict[str, object]:
    """The limits on which all the writes agree, so that no value that one of them takes is refused."""
    first, *others = map(_limits, shapes)
    return {
        key: value for key, value in first.items() if all(other.get(key, value) == value for other in others)
    }


def outline(shapes: list[Shape]) -> dict[str, object]:
    """The limits of a `dynamic` value: its possible types, unless any object will do, and a map's keys."""
    kinds = {
        one.kind for shape in shapes for one in (shape.variants if shape.kind == "any" else ()) or [shape]
    }
    rules = {key: value for key, value in validation(shapes).items() if key == "propertyNames"}
    # Many documents call a value of any type an object.
    if kinds <= JSON_TYPES.keys() and not kinds <= {"object", "map"}:
        types = sorted({JSON_TYPES[kind] for kind in kinds})
        rules["type"] = types if len(types) > 1 else types[0]
    return rules


def examples(shape: Shape) -> list[object]:
    """The document's examples of a value, and then its default, for `restprov samples` to start from."""
    found: list[object] = []
    # Where only some members of a union list their values, those are no limit.
    of_members = [value for variant in shape.variants for value in variant.values]
    for value in (*shape.examples, shape.keyword("default") or None, *of_members):
        is_document = shape.kind not in SCALARS and isinstance(value, list | dict)
        is_usable = fits(value, shape) or is_document or (shape.kind == "any" and value in of_members)
        if is_usable and value not in found and len(dump_json(value)) <= MAX_EXAMPLE_LENGTH:
            found.append(value)
    return found[:MAX_EXAMPLES]


def fits(value: object, shape: Shape) -> bool:
    """Whether a value is a scalar of that shape, or a list of them."""
    if shape.kind == "list":
        is_flat = shape.element.kind in SCALARS
        return is_flat and isinstance(value, list) and all(fits(item, shape.element) for item in value)
    return _is_of_kind(value, shape.kind)


def _is_of_kind(value: object, kind: str) -> bool:
    if isinstance(value, Decimal) and not value.is_finite():
        return False
    return kind in SCALARS and (kind_of(value) == kind or (kind, kind_of(value)) == ("number", "integer"))


def _limits(shape: Shape) -> dict[str, object]:
    if shape.kind not in ("list", "map"):
        return _scalar_limits(shape)
    limits = _counts(shape, "minItems", "maxItems") if shape.kind == "list" else {}
    if items := _scalar_limits(shape.element):
        limits["items" if shape.kind == "list" else "additionalProperties"] = items
    if shape.kind == "map" and (keys := _scalar_limits(shape.keys)):
        limits["propertyNames"] = keys
    return limits


def _scalar_limits(shape: Shape) -> dict[str, object]:
    values = shape.values
    if 0 < len(values) <= MAX_LISTED_VALUES and all(_is_of_kind(value, shape.kind) for value in values):
        return {"enum": list(dict.fromkeys(values))}
    if shape.kind != "string":
        return _bounds(shape) if shape.kind in ("integer", "number") else {}
    limits, form = _counts(shape, "minLength", "maxLength"), shape.format
    if _compiles(pattern := shape.keyword("pattern")):
        limits["pattern"] = pattern
    if form == "time":  # The check wants a zone, which many APIs leave out of their own values.
        limits["$comment"] = "format: time"
    elif form in FORMATS and not shape.takes_blank:
        limits["format"] = form
    if form == "byte":
        limits["examples"] = _BASE64
    return limits


def _counts(shape: Shape, *keys: str) -> dict[str, object]:
    return {
        key: count for key in keys if type(count := shape.keyword(key)) is int and 0 < count < _MACHINE_LIMIT
    }


def _bounds(shape: Shape) -> dict[str, object]:
    found: dict[str, object] = {}
    for inclusive, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        bounds = {key: shape.keyword(key) for key in (inclusive, exclusive)}
        if bounds[exclusive] is True:  # as it was written before OpenAPI 3.1
            bounds = {exclusive: bounds[inclusive]}
        for key, bound in bounds.items():
            if not isinstance(bound, int | Decimal) or not _is_of_kind(bound, "number"):
                continue
            if -_MACHINE_LIMIT < bound < _MACHINE_LIMIT:
                found[key] = int(bound) if bound == int(bound) else bound
    return found


def _compiles(pattern: object) -> bool:
    """Whether it can be used as it was meant; written as `/.../`, it would refuse good values."""
    if not isinstance(pattern, str) or re.fullmatch(r"/.*/[a-z]*", pattern):
        return False
    return not keyword_errors({"pattern": pattern})
