"""The limits of a schema, as JSON Schema 2020-12 keywords that `restprov check` accepts."""

import re
from decimal import Decimal

from restprov.authoring.generate.shapes import SCALARS, Shape, kind_of
from restprov.mapping.keywords import keyword_errors

MAX_LISTED_VALUES = 300

# Limits that only restate the size of a machine integer.
_MACHINE_LIMIT = 2**31 - 1


def validation(shapes: list[Shape]) -> dict[str, object]:
    """The limits on which all the writes agree, so that no value that one of them takes is refused."""
    first, *others = map(_limits, shapes)
    return {
        key: value for key, value in first.items() if all(other.get(key, value) == value for other in others)
    }


def fits(value: object, kind: str) -> bool:
    if isinstance(value, Decimal) and not value.is_finite():
        return False
    return kind in SCALARS and (kind_of(value) == kind or (kind, kind_of(value)) == ("number", "integer"))


def _limits(shape: Shape) -> dict[str, object]:
    if shape.kind != "list":
        return _scalar_limits(shape)
    limits = _counts(shape, "minItems", "maxItems")
    if items := _scalar_limits(shape.element):
        limits["items"] = items
    return limits


def _scalar_limits(shape: Shape) -> dict[str, object]:
    values = shape.values
    if 0 < len(values) <= MAX_LISTED_VALUES and all(fits(value, shape.kind) for value in values):
        return {"enum": list(dict.fromkeys(values))}
    if shape.kind == "string":
        pattern = shape.keyword("pattern")
        return _counts(shape, "minLength", "maxLength") | ({"pattern": pattern} if _compiles(pattern) else {})
    return _bounds(shape) if shape.kind in ("integer", "number") else {}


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
            if not isinstance(bound, int | Decimal) or not fits(bound, "number"):
                continue
            if -_MACHINE_LIMIT < bound < _MACHINE_LIMIT:
                found[key] = int(bound) if bound == int(bound) else bound
    return found


def _compiles(pattern: object) -> bool:
    """Whether it can be used as it was meant; written as `/.../`, it would refuse good values."""
    if not isinstance(pattern, str) or re.fullmatch(r"/.*/[a-z]*", pattern):
        return False
    return not keyword_errors({"pattern": pattern})
