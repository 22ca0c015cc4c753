"""The one definition of when two values are the same."""

from collections.abc import Callable
from decimal import Decimal

from restprov.values.convert import converter
from restprov.values.jsontext import parse_json
from restprov.values.numbers import number_text
from restprov.values.types import DYNAMIC, UNKNOWN, Dynamic, Type, Value, plain


def canonical(type_: Type, value: Value, fold: Callable[[Value], Value] | None = None) -> str:
    """Text that equal values share, in any process. `fold` is applied to each scalar first.

    Digests of this text are stored in private bytes, so its form is part of that format.
    """
    kind = type(value)
    if kind is Dynamic:
        return canonical(value.type, value.value, fold)
    if kind is dict:
        members, element = dict(type_.members), type_.element
        pairs = (f"{len(k)}:{k}={canonical(members.get(k, element), value[k], fold)}" for k in sorted(value))
        return "{" + ",".join(pairs) + "}"
    if kind is list:
        members, element = dict(type_.members), type_.element
        if members:
            items = [canonical(members.get(str(i), element), item, fold) for i, item in enumerate(value)]
        else:
            items = [canonical(element, item, fold) for item in value]
        return "[" + ",".join(sorted(set(items)) if type_.kind == "set" else items) + "]"
    if kind is str and type_.kind == "json":
        return canonical(DYNAMIC, meaning(type_, value), fold)
    if fold and value is not None and value is not UNKNOWN:
        value = fold(value)
        kind = type(value)
    if kind is str:
        return f"{len(value)}:{value}"
    return number_text(value) if kind is int or kind is Decimal else repr(value)


def meaning(type_: Type, value: Value) -> Value:
    """The JSON data that a value stands for."""
    if type_.kind == "json" and isinstance(value, str):
        try:
            data = parse_json(value)
            # Escapes can spell text that isn't NFC, which the API's reply would then differ from.
            return plain(converter(DYNAMIC)(data)) if "\\u" in value else data
        except ValueError:
            return value
    return plain(value)


def equal(type_: Type, one: Value, other: Value, fold: Callable[[Value], Value] | None = None) -> bool:
    """Whether two values of a type are the same: sets in any order, and `json` by its meaning."""
    if one == other:
        return True
    if type(one) is Dynamic and type(other) is Dynamic:
        # JSON has no sets, so the first value's type says where order doesn't count.
        other = Dynamic(one.type, other.value)
    return canonical(type_, one, fold) == canonical(type_, other, fold)


def is_empty(value: Value) -> bool:
    """Whether an API might leave this value out: null, "", 0, false, [] or {}."""
    return not (value.value if type(value) is Dynamic else value)
