"""An attribute's `compare` key: when two of its values count as one."""

from collections.abc import Callable
from typing import Any

from restprov.mapping.model import Attribute
from restprov.values.convert import converter
from restprov.values.equality import canonical, equal, is_empty, meaning
from restprov.values.times import parse_duration, parse_timestamp
from restprov.values.types import DYNAMIC, Dynamic, Type, Value, has_unknown, is_null

# These judge the API's replies only, and never one configuration against another.
ONE_SIDED = ("superset", "echo")


def _parsed_by(parse: Callable[[Any], Any]) -> Callable[[Value], Value]:
    return lambda value: value if (parsed := parse(value)) is None else parsed


_FOLDS: dict[str | None, Callable[[Value], Value]] = {
    "case_insensitive": lambda value: value.casefold() if isinstance(value, str) else value,
    "duration": _parsed_by(parse_duration),
    "timestamp": _parsed_by(parse_timestamp),
}


def comparable(attribute: Attribute, value: Value) -> str:
    """Text that is the same for values that count as one."""
    if attribute.compare == "unordered":
        return canonical(DYNAMIC, _sorted(meaning(attribute.type, value)))
    if attribute.compare_by and not is_null(value):
        data = meaning(attribute.type, value)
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
    data = meaning(attribute.type, wanted), meaning(attribute.type, found)
    return _covers(type_, *data, attribute.compare == "superset")


def _covers(type_: Type, wanted: Any, found: Any, superset: bool) -> bool:
    if found is None:
        return is_empty(wanted)
    members = dict(type_.members)
    if isinstance(wanted, dict) and isinstance(found, dict):
        added = not superset and any(found[name] is not None for name in found.keys() - wanted.keys())
        return not added and all(
            _covers(members.get(name, type_.element), item, found.get(name), superset)
            for name, item in wanted.items()
        )
    if not (isinstance(wanted, list) and isinstance(found, list)):
        return canonical(type_, wanted) == canonical(type_, found)
    if superset:
        present = {canonical(type_.element, item) for item in found}
        missing = (item for item in wanted if canonical(type_.element, item) not in present)
        return all(_within(type_.element, item, found, index) for index, item in enumerate(missing))
    if type_.kind == "set" or len(wanted) != len(found):
        return canonical(type_, wanted) == canonical(type_, found)
    pairs = enumerate(zip(wanted, found, strict=True))
    return all(_covers(members.get(str(i), type_.element), one, other, False) for i, (one, other) in pairs)


def _within(type_: Type, item: Any, found: list[Any], likeliest: int) -> bool:
    """Whether some element holds all of `item`. Starts where it would be if the order was kept."""
    indexes = ((likeliest + offset) % len(found) for offset in range(len(found)))
    return isinstance(item, dict | list) and any(_covers(type_, item, found[i], True) for i in indexes)


def without_additions(attribute: Attribute, wanted: Value, found: Value) -> Value:
    """The API's value less the keys that `superset` lets it add, so that a diff shows only the drift."""
    if attribute.compare != "superset" or found is None:
        return found

    def trim(one: Any, other: Any) -> Any:
        if not (isinstance(one, dict) and isinstance(other, dict)):
            return other
        return {name: trim(one[name], item) for name, item in other.items() if name in one}

    return converter(attribute.type)(trim(meaning(attribute.type, wanted), meaning(attribute.type, found)))
