"""JSON text with exact numbers."""

import json
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Any

from restprov.values.numbers import bounded_decimal, number_text

if TYPE_CHECKING:
    import msgspec


def parse_json(text: str | bytes) -> Any:
    """Parse JSON with exact numbers. Raises ValueError for anything else."""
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
    encoder = _encoder("sorted" if sort else None)
    try:
        return encoder.encode(data).decode()
    except UnicodeEncodeError:
        return encoder.encode(_with_escapes(data)).decode()


def _with_escapes(data: Any) -> Any:
    """Escape lone surrogates, which an API sends if it cuts an emoji in half, and UTF-8 can't hold."""
    import msgspec

    if isinstance(data, dict):
        return {name.encode(errors="replace").decode(): _with_escapes(item) for name, item in data.items()}
    if isinstance(data, list):
        return [_with_escapes(item) for item in data]
    return msgspec.Raw(json.dumps(data)) if isinstance(data, str) else data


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
        # A long key isn't cut, since a part of a secret would escape masking.
        shown = [
            f"{name if len(name) <= 40 else '...'}: {shape_of(data[name], depth - 1)}"
            for name in list(data)[:20]
        ]
        if len(data) > len(shown):
            shown.append("...")
        return "{" + ", ".join(shown) + "}"
    if isinstance(data, list):
        return f"[{shape_of(data[0], depth - 1) if depth else '...'}]" if data else "[]"
    if data is None:
        return "null"
    if isinstance(data, bool):
        return "bool"
    return "string" if isinstance(data, str) else "number"
