"""Terraform's DynamicValue, as MessagePack and as JSON."""

import json
from decimal import Decimal
from functools import cached_property
from typing import Any

import msgpack

from restprov.values.convert import ConversionError, Converter, converter
from restprov.values.jsontext import parse_json
from restprov.values.numbers import bounded_decimal, exact, number_text
from restprov.values.types import (
    STRING,
    UNKNOWN,
    Dynamic,
    Type,
    Value,
    type_from_wire,
    type_to_bytes,
)

_UNKNOWN_EXTENSION = msgpack.ExtType(0, b"\0")


class Codec:
    """Decodes values of one type. Malformed input raises ValueError."""

    def __init__(self, type_: Type) -> None:
        self.type = type_
        self._finish = _finisher(type_)

    def from_msgpack(self, data: bytes) -> Value:
        try:
            # Every extension is an unknown. A plan may drop refinements, so they aren't kept.
            value = msgpack.unpackb(data, ext_hook=lambda _code, _data: UNKNOWN)
            return self._finish(value) if self._finish and _present(value) else value
        except (TypeError, LookupError, AttributeError, RecursionError) as error:
            raise ValueError(f"the MessagePack doesn't hold a value of type {self.type}") from error

    @cached_property
    def _from_data(self) -> Converter:
        return converter(self.type, _JSON_SCALARS)

    def from_json(self, text: bytes) -> Value:
        return self._from_data(parse_json(text))


def to_msgpack(value: Value) -> bytes:
    return msgpack.packb(value, default=_packable, strict_types=True, unicode_errors="replace")


def _packable(value: Value) -> Any:
    if value is UNKNOWN:
        return _UNKNOWN_EXTENSION
    if isinstance(value, Dynamic):
        return [type_to_bytes(value.type), value.value]
    if isinstance(value, Decimal) and value.is_infinite():
        return float(value)
    if isinstance(value, int | Decimal):  # Any fraction, and integers beyond 64 bits.
        return number_text(value)
    raise TypeError(f"not a Terraform value: {type(value).__name__}")


def _present(value: Value) -> bool:
    return value is not None and value is not UNKNOWN


def _finish_number(value: Any) -> Value:
    return value if type(value) is int else exact(bounded_decimal(value) if type(value) is str else value)


def _finish_dynamic(value: Any) -> Value:
    notation, inner = value
    type_ = type_from_wire(json.loads(notation))
    finish = _finisher(type_)
    return Dynamic(type_, finish(inner) if finish and _present(inner) else inner)


def _finisher(type_: Type) -> Converter | None:
    """Compile the conversion that follows msgpack's unpacking. Only numbers and dynamics need one."""
    if type_.kind in ("number", "integer"):
        return _finish_number
    if type_.kind == "dynamic":
        return _finish_dynamic
    if type_.inner:
        element = _finisher(type_.inner)
        if element is None:
            return None
        if type_.kind == "map":
            return lambda items: {k: element(v) if _present(v) else v for k, v in items.items()}
        return lambda items: [element(v) if _present(v) else v for v in items]
    members = [
        (int(name) if type_.kind == "tuple" else name, finish)
        for name, member in type_.members
        if (finish := _finisher(member))
    ]

    def finish_members(value: Any) -> Value:
        for name, finish_member in members:
            if _present(item := value[name]):
                value[name] = finish_member(item)
        return value

    return finish_members if members else None


def is_json_dynamic(data: Any) -> bool:
    return isinstance(data, dict) and data.keys() == {"value", "type"}


def json_dynamic(data: Any) -> Value:
    """Reads the `{value, type}` form that a dynamic value has in JSON."""
    if data is None:
        return None
    if not is_json_dynamic(data):
        raise ConversionError("a dynamic value as {value, type}", data)
    type_ = type_from_wire(data["type"])
    return Dynamic(type_, converter(type_, _JSON_SCALARS)(data["value"]))


_JSON_SCALARS: dict[str, Converter] = {"dynamic": json_dynamic, "json": converter(STRING)}
