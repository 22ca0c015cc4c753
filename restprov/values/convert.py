"""From JSON data to a value of a given type, losing nothing."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any
from unicodedata import normalize

from restprov.values.jsontext import OddNumber, dump_json, shape_of
from restprov.values.numbers import exact, parse_number
from restprov.values.paths import Key, Member, Path
from restprov.values.types import BOOL, DYNAMIC, NUMBER, STRING, Dynamic, Type, Value

Converter = Callable[[Any], Value]
MAX_DEPTH = 100


class ConversionError(ValueError):
    """Data that a type can't hold. The message gives its shape, and never its value, which may be secret."""

    def __init__(self, expected: str, data: Any) -> None:
        super().__init__(f"expected {expected}, found {shape_of(data)}")
        self.path: Path = ()

    def under(self, step: str | int) -> "ConversionError":
        self.path = (step, *self.path)
        return self


def clean_text(text: str) -> str:
    """Normalize text as Terraform stores it: NFC, with no lone surrogate."""
    return text if text.isascii() else normalize("NFC", text.encode(errors="replace").decode())


def _string(data: Any) -> Value:
    if type(data) is str:
        return clean_text(data)
    if data is None:
        return None
    if isinstance(data, bool):
        return "true" if data else "false"
    if isinstance(data, int | Decimal):
        return format(Decimal(data), "f")
    if isinstance(data, OddNumber):
        return str(data)
    raise ConversionError("a string", data)


def _number(data: Any) -> Value:
    if type(data) is int or data is None:
        return data
    if type(data) is Decimal:
        return exact(data)
    if data == "":
        return None
    if isinstance(data, str) and (number := parse_number(data)) is not None:
        return number
    raise ConversionError("a number", data)


def _integer(data: Any) -> Value:
    number = _number(data)
    if type(number) is Decimal:
        raise ConversionError("an integer, with no fraction", data)
    return number


def _bool(data: Any) -> Value:
    if type(data) is bool or data is None:
        return data
    if data in ("true", "false", 0, 1, ""):
        return None if data == "" else data in ("true", 1)
    raise ConversionError("a bool", data)


def _infer(data: Any, depth: int = 0) -> tuple[Type, Value]:
    """The type that Terraform's own jsondecode would give the data, and the data as a value."""
    if depth > MAX_DEPTH:
        raise ConversionError(f"JSON at most {MAX_DEPTH} levels deep", data)
    if isinstance(data, dict):
        pairs = {clean_text(name): _infer(item, depth + 1) for name, item in data.items()}
        members = tuple((name, pair[0]) for name, pair in pairs.items())
        return Type("object", None, members), {name: pair[1] for name, pair in pairs.items()}
    if isinstance(data, list):
        items = [_infer(item, depth + 1) for item in data]
        members = tuple((str(i), pair[0]) for i, pair in enumerate(items))
        return Type("tuple", None, members), [pair[1] for pair in items]
    if isinstance(data, str):
        return STRING, clean_text(str(data))
    if isinstance(data, bool):
        return BOOL, data
    return (DYNAMIC, None) if data is None else (NUMBER, exact(data))


def _dynamic(data: Any) -> Value:
    return None if data is None else Dynamic(*_infer(data))


def _json(data: Any) -> Value:
    return None if data is None else dump_json(_infer(data)[1], sort=True)


def as_object(data: Any) -> dict[str, Any]:
    if isinstance(data, dict):
        return data
    if data == [] or data == "":  # How PHP and Erlang write an empty object.
        return {}
    raise ConversionError("an object", data)


def collection(kind: str, element: Converter) -> Converter:
    """A converter for a list, set or map of what `element` converts."""

    def convert_map(data: Any) -> Value:
        if data is None:
            return None
        result = {}
        for name, item in as_object(data).items():
            try:
                result[clean_text(name)] = element(item)
            except ConversionError as error:
                raise error.under(Key(name)) from None
        return result

    def convert_list(data: Any) -> Value:
        if type(data) is not list:
            if data is None or data == "":
                return None
            raise ConversionError("an array", data)
        result: list[Value] = []
        try:
            for item in data:
                result.append(element(item))
        except ConversionError as error:
            raise error.under(Member() if kind == "set" else len(result)) from None
        return result

    return convert_map if kind == "map" else convert_list


def record(members: dict[str, Converter]) -> Converter:
    """A converter for an object. Absent members are null, and others are dropped."""

    def convert(data: Any) -> Value:
        if data is None:
            return None
        source, result = as_object(data), {}
        for name, member in members.items():
            try:
                result[name] = member(source.get(name))
            except ConversionError as error:
                raise error.under(name) from None
        return result

    return convert


_SCALARS: dict[str, Converter] = {
    "string": _string,
    "number": _number,
    "integer": _integer,
    "bool": _bool,
    "dynamic": _dynamic,
    "json": _json,
}


def converter(type_: Type, scalars: dict[str, Converter] | None = None) -> Converter:
    """Compiles the conversion to `type_`. `scalars` replaces the conversion of some kinds."""
    if type_.inner:
        return collection(type_.kind, converter(type_.inner, scalars))
    if type_.kind not in ("object", "tuple"):
        return (scalars or {}).get(type_.kind) or _SCALARS[type_.kind]
    members = record({name: converter(member, scalars) for name, member in type_.members})
    if type_.kind == "object":
        return members

    def convert_tuple(data: Any) -> Value:
        if data is None:
            return None
        if not isinstance(data, list) or len(data) != len(type_.members):
            raise ConversionError(f"an array of {len(type_.members)}", data)
        return list(members({str(i): item for i, item in enumerate(data)}).values())

    return convert_tuple
