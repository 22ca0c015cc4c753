"""JSON text with exact numbers."""

import json
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Any

from restprov.values.numbers import bounded_decimal, number_text

if TYPE_CHECKING:
    import msgspec


def parse_json(text: str | bytes) -> Any:
    """Raises ValueError for anything that isn't JSON."""
    try:
        return json.loads(text, parse_float=bounded_decimal, parse_constant=bounded_decimal)
    except RecursionError:
        raise ValueError("nested too deeply") from None


@cache
def _encoder(order: Any) -> "msgspec.json.Encoder":
    # The standard library can't write a Decimal as a number.
    import msgspec

    return msgspec.json.Encoder(decimal_format="number", order=order)


def dump_json(data: Any, *, sort: bool = False) -> str:
    return _encoder("sorted" if sort else None).encode(data).decode()


def as_text(data: Any) -> str:
    """How a value is written in a URL, header or form."""
    if isinstance(data, str):
        return data
    if isinstance(data, bool):
        return "true" if data else "false"
    return number_text(data) if isinstance(data, int | Decimal) else dump_json(data)


def shape_of(data: Any, depth: int = 2) -> str:
    """Describes JSON data without quoting any value, since any might be secret."""
    if isinstance(data, dict):
        if not data or not depth:
            return "{...}" if data else "{}"
        shown = [f"{name[:40]}: {shape_of(data[name], depth - 1)}" for name in list(data)[:20]]
        return "{" + ", ".join(shown + ["..."] * (len(data) > 20)) + "}"
    if isinstance(data, list):
        return f"[{shape_of(data[0], depth - 1) if depth else '...'}]" if data else "[]"
    if data is None:
        return "null"
    return "bool" if isinstance(data, bool) else "string" if isinstance(data, str) else "number"
