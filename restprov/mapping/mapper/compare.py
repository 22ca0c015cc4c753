"""An attribute's `compare` key: when two of its values count as one."""

from collections.abc import Callable
from typing import Any

from restprov.mapping.mapper.covering import covers
from restprov.mapping.model import Attribute
from restprov.values.convert import converter
from restprov.values.equality import canonical, equal, meaning
from restprov.values.times import parse_duration, parse_timestamp
from restprov.values.types import DYNAMIC, JSON, Dynamic, Type, Value, has_unknown, is_null, plain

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


def comparable(attribute: Attribute, value: Value) -> str:
    """Text that is the same for values that count as one."""
    if attribute.compare == "unordered":
        return canonical(DYNAMIC, _sorted(json_data(attribute.type, value)))
    if attribute.compare_by and not is_null(value):
        data = json_data(attribute.type, value)
        result = attribute.compare_by.apply(_sorted(data) if attribute.type.kind == "set" else data)
        if result is not None:  # Or an expression that finds nothing would hide every change.
            return "by " + canonical(DYNAMIC, result)
    return canonical(attribute.type, value, _FOLDS.get(attribute.compare))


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


def satisfies(attribute: Attribute, wanted: Value, found: Value) -> bool:
    """Whether the API's value counts as the wanted one."""
    if equivalent(attribute, wanted, found):
        return True
    type_ = wanted.type if isinstance(wanted, Dynamic) else attribute.type
    parsed_type = type_.around(DYNAMIC) if type_.innermost == JSON else type_
    wanted, found = json_data(attribute.type, wanted), json_data(attribute.type, found)
    return covers(parsed_type, wanted, found, superset=attribute.compare == "superset")


def without_additions(attribute: Attribute, wanted: Value, found: Value) -> Value:
    """The API's value less the keys that `superset` lets it add, so that a diff shows only the drift."""
    if attribute.compare != "superset" or found is None:
        return found

    def trim(one: Any, other: Any) -> Any:
        if not (isinstance(one, dict) and isinstance(other, dict)):
            return other
        return {name: trim(one[name], item) for name, item in other.items() if name in one}

    trimmed = trim(json_data(attribute.type, wanted), json_data(attribute.type, found))
    return converter(attribute.type)(trimmed)
