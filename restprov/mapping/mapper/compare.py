"""Semantic equality: when two values of an attribute count as one.

| Test | Asks | Used for |
|---|---|---|
| `equivalent` | Do they mean the same under `compare`? | Keeping the stored spelling in a plan |
| `comparable` | Which text do equivalent values share? | Finding equal values by hashing |
| `fingerprint` | Which text is shared by objects that a configuration can't tell apart? | The baseline |
| `pairing.covers` | Does one have all that the other sets? | Pairing elements, and judging a reply |
"""

from collections.abc import Callable
from typing import Any

from restprov.mapping.model import Attribute
from restprov.values.equality import canonical, equal, is_empty, meaning
from restprov.values.times import parse_duration, parse_timestamp
from restprov.values.types import DYNAMIC, JSON, Type, Value, has_unknown, is_null, plain

# These judge the API's replies only, and never one configuration against another.
ONE_SIDED = ("superset", "echo")


def _parsed_by(parse: Callable[[Any], Any]) -> Callable[[Value], Value]:
    return lambda value: value if (parsed := parse(value)) is None else parsed


_FOLDS: dict[str | None, Callable[[Value], Value]] = {
    "case_insensitive": lambda value: value.casefold() if isinstance(value, str) else value,
    "duration": _parsed_by(parse_duration),
    "timestamp": _parsed_by(parse_timestamp),
}


def json_data(type_: Type, value: Value) -> Any:
    """The JSON data that a value stands for, with each `json` string parsed, in a collection too."""
    if type_.inner is None:
        return meaning(type_, value)
    if type_.innermost != JSON:
        return plain(value)
    if isinstance(value, dict):
        return {key: json_data(type_.inner, item) for key, item in value.items()}
    return [json_data(type_.inner, item) for item in value] if isinstance(value, list) else None


def comparable(attribute: Attribute, value: Value, part: Type | None = None) -> str:
    """Text that is the same for values that count as one. `part` is the type of a value inside it."""
    type_ = part or attribute.type
    if attribute.compare == "unordered":
        return canonical(DYNAMIC, _sorted(json_data(type_, value)))
    if attribute.compare_by and not part and not is_null(value):
        data = json_data(type_, value)
        result = attribute.compare_by.apply(_sorted(data) if type_.kind == "set" else data)
        if result is not None:  # Or an expression that finds nothing would hide every change.
            return "by " + canonical(DYNAMIC, result)
    return canonical(type_, value, _FOLDS.get(attribute.compare))


def _sorted(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _sorted(item) for name, item in data.items()}
    if isinstance(data, list):
        return sorted(map(_sorted, data), key=lambda item: canonical(DYNAMIC, item))
    return data


def equivalent(attribute: Attribute, one: Value, other: Value) -> bool:
    """Whether going from `other` to `one` changes nothing. `other` is wholly known."""
    if one == other:
        return True
    if is_null(one) or is_null(other):
        return is_null(one) and is_null(other)
    if has_unknown(one):
        return False
    if attribute.compare is None or attribute.compare in ONE_SIDED:
        return equal(attribute.type, one, other)
    return comparable(attribute, one) == comparable(attribute, other)


def fingerprint(attribute: Attribute, value: Value, part: Type | None = None) -> str:
    """Like `comparable`, but without the children that are computed or empty.

    Private state holds digests of this text, so its form is part of that format.
    """
    if not attribute.children:
        return comparable(attribute, value, part)
    is_unordered_list = attribute.compare == "unordered" and attribute.type.kind == "list"
    type_ = part or (Type("set", attribute.type.inner) if is_unordered_list else attribute.type)
    if value is None:
        return ""
    if type_.kind == "map":
        parts = [f"{len(k)}:{k}={fingerprint(attribute, value[k], type_.inner)}" for k in sorted(value)]
    elif type_.inner:
        parts = [fingerprint(attribute, item, type_.inner) for item in value]
        parts = sorted(parts) if type_.kind == "set" else parts
    else:
        texts = ((child.name, _child_fingerprint(child, value[child.name])) for child in attribute.children)
        parts = sorted(f"{name}={text}" for name, text in texts if text)
    return f"({','.join(parts)})" if parts else ""


def _child_fingerprint(child: Attribute, value: Value) -> str:
    if child.write_only or (child.computed and child.default is None) or is_empty(value):
        return ""
    return comparable(child, value) if child.compare_by else fingerprint(child, value)
