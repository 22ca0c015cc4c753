"""The functions of expressions: JMESPath's own on exact numbers, and the added ones."""

import base64
import decimal
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from urllib.parse import quote, unquote

import jmespath.exceptions
import jmespath.functions

from restprov.mapping.language.scope import Scope
from restprov.values.documents import deep_merge
from restprov.values.jsontext import as_text, dump_json, parse_json
from restprov.values.numbers import MAX_DIGITS, exact, parse_number

_AVERAGE_DIGITS = 150  # What Terraform's own division gives.


def _split(text: str, separator: str, count: int = -1) -> list[str]:
    if separator:
        return text.split(separator, count)
    return list(text) if count < 0 or count >= len(text) else [*text[:count], text[count:]]


def _pad_left(text: str, width: int, padding: str = " ") -> str:
    if width > MAX_DIGITS:
        raise ValueError("too wide")
    return text.rjust(width, padding)


def _base64_decode(text: str) -> str:
    # Takes either alphabet, padded or not.
    bare = "".join(text.split()).rstrip("=")
    return base64.b64decode(bare + "=" * (-len(bare) % 4), altchars=b"-_", validate=True).decode()


def _to_number(value: Any) -> Any:
    if isinstance(value, str):
        return int(value) if value.isascii() and value.isdigit() else parse_number(value)
    return value if type(value) in (int, Decimal) else None


def _average(numbers: list[Any]) -> Any:
    total = Decimal(sum(numbers))
    return exact(decimal.Context(_AVERAGE_DIGITS).divide(total, len(numbers))) if numbers else None


def _merge(*objects: dict[str, Any] | None) -> dict[str, Any]:
    return {name: value for item in objects for name, value in (item or {}).items()}


_TYPE_NAMES = {**jmespath.functions.TYPES_MAP, "Decimal": "number", "OddNumber": "number"}
_TEXT, _WHOLE, _ANY = ["string"], ["number"], list[str]()
# Name: the function, the types of its parameters, and how many may be left out (None: any number more).
_ADDED: dict[str, tuple[Callable[..., Any], list[list[str]], int | None]] = {
    "split": (_split, [_TEXT, _TEXT, _WHOLE], 1),
    "lower": (str.lower, [_TEXT], 0),
    "upper": (str.upper, [_TEXT], 0),
    "trim": (lambda text, characters="": text.strip(characters or None), [_TEXT, _TEXT], 1),
    "replace": (str.replace, [_TEXT, _TEXT, _TEXT, _WHOLE], 1),
    "items": (lambda mapping: [list(item) for item in mapping.items()], [["object"]], 0),
    "from_items": (lambda items: {as_text(name): value for name, value in items}, [["array-array"]], 0),
    "pad_left": (_pad_left, [_TEXT, _WHOLE, _TEXT], 1),
    "to_json": (dump_json, [_ANY], 0),
    "from_json": (parse_json, [_TEXT], 0),
    "base64_encode": (lambda text: base64.b64encode(text.encode()).decode(), [_TEXT], 0),
    "base64_decode": (_base64_decode, [_TEXT], 0),
    "url_encode": (lambda text: quote(text, safe=""), [_TEXT], 0),
    "url_decode": (lambda text: unquote(text, errors="strict"), [_TEXT], 0),
    "deep_merge": (deep_merge, [["object", "null"]], None),
    "merge": (_merge, [["object", "null"]], None),
    "to_string": (as_text, [_ANY], 0),
    "to_number": (_to_number, [_ANY], 0),
    "sum": (lambda numbers: exact(sum(numbers)), [["array-number"]], 0),
    "avg": (_average, [["array-number"]], 0),
    "type": (lambda value: _TYPE_NAMES[type(value).__name__], [_ANY], 0),
}


def _arities() -> dict[str, tuple[int, int | None]]:
    arities: dict[str, tuple[int, int | None]] = {"scope": (0, 0)}
    for name, built_in in jmespath.functions.Functions.FUNCTION_TABLE.items():
        signature = built_in["signature"]
        arities[name] = (len(signature), None if signature[-1].get("variadic") else len(signature))
    for name, (_, types, optional) in _ADDED.items():
        arities[name] = (len(types) - (optional or 0), None if optional is None else len(types))
    return arities


ARITIES = _arities()


class FunctionError(ValueError):
    """Says what a function couldn't take, without quoting it: it may be secret."""


class Functions(jmespath.functions.Functions):
    """The library's functions with the added ones.

    The library knows numbers only as int and float, so its private methods are overridden to add Decimal.
    """

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def call_function(self, function_name: str, resolved_args: Any) -> Any:
        try:
            with decimal.localcontext(prec=4 * MAX_DIGITS):
                return self._call(function_name, resolved_args)
        except jmespath.exceptions.JMESPathTypeError as error:
            # A null passes through, so that an absent field needs no guard.
            if error.current_value is None and any(argument is None for argument in resolved_args):
                return None
            found = _TYPE_NAMES.get(type(error.current_value).__name__)
            raise FunctionError(
                f"{function_name}() takes {' or '.join(error.expected_types)}, not {found}"
            ) from None
        except FunctionError:
            raise
        except (TypeError, ValueError, OverflowError):
            raise FunctionError(f"{function_name}() can't work on the value that it was given") from None

    def _call(self, name: str, arguments: list[Any]) -> Any:
        if name == "scope":
            return self._scope
        if name not in _ADDED:
            return super().call_function(name, arguments)
        function, types, _ = _ADDED[name]
        signature = [{"types": types[min(i, len(types) - 1)]} for i in range(len(arguments))]
        self._type_check(arguments, signature, name)  # type: ignore[attr-defined]
        return function(*arguments)

    def _get_allowed_pytypes(self, types: list[str]) -> tuple[list[str], list[tuple[str, ...]]]:
        allowed, elements = super()._get_allowed_pytypes(types)  # type: ignore[misc]
        return (
            [*allowed, "Decimal"] if "int" in allowed else allowed,
            [(*names, "Decimal") if "int" in names else names for names in elements],
        )

    def _convert_to_jmespath_type(self, pyobject: str) -> str:
        return _TYPE_NAMES.get(pyobject, "unknown")
