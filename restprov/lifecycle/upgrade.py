"""Opens stored state under today's mapping."""

from contextlib import suppress
from typing import Any

from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attribute, Attributes
from restprov.values.codec import is_json_dynamic, json_dynamic
from restprov.values.convert import Converter, Mismatch, as_object, collection, converter
from restprov.values.diagnostics import Problem
from restprov.values.jsontext import dump_json, parse_json
from restprov.values.paths import path_text
from restprov.values.types import Type, Value, plain


class Upgrader:
    """Attributes carry over by name. A new one is null, and one that the mapping has dropped goes."""

    def __init__(self, attributes: Attributes, *, renames: bool) -> None:
        self._convert = _object(attributes, renames)

    def upgrade(self, text: bytes) -> Object:
        try:
            data = parse_json(text)
            values: Object = self._convert(as_object(data))
        except Mismatch as mismatch:
            detail = (
                f"{path_text(mismatch.path) or 'The object'} can't take its new type without loss: {mismatch}. "
                "The state is unchanged. Give the attribute a type that holds its value, or a new name; "
                "or remove the object from the state and import it again."
            )
            raise Problem("The stored state doesn't fit the mapping", detail) from None
        except ValueError:
            raise Problem("The stored state isn't JSON", "Restore it from a backup.") from None
        return values


def _object(attributes: Attributes, renames: bool) -> Converter:
    members = [(a.name, a.renamed_from if renames else None, _attribute(a, renames)) for a in attributes]

    def convert(data: Any) -> Value:
        if data is None or data == []:
            return None
        source, values = as_object(data), {}
        for name, old_name, member in members:
            try:
                values[name] = member(source[old_name] if old_name in source else source.get(name))
            except Mismatch as mismatch:
                raise mismatch.under(name) from None
        return values

    return convert


def _attribute(attribute: Attribute, renames: bool) -> Converter:
    if attribute.write_only:
        return lambda _: None
    return _value(attribute, attribute.type, renames)


def _value(attribute: Attribute, type_: Type, renames: bool) -> Converter:
    if type_.inner:
        convert = collection(type_.kind, _value(attribute, type_.inner, renames))
    elif type_.kind == "object":
        convert = _object(attribute.children, renames)
    else:
        convert = {"dynamic": _dynamic, "json": _json}.get(type_.kind) or converter(type_)
    may_be_dynamic = type_.kind != "dynamic" and {"value", "type"} != {name for name, _ in type_.members}

    def convert_stored(data: Any) -> Value:
        # A map can have these two keys as well, but then its `type` doesn't describe a map.
        if (
            may_be_dynamic
            and is_json_dynamic(data)
            and (type_.kind != "map" or isinstance(data["type"], list))
        ):
            with suppress(ValueError):
                data = plain(json_dynamic(data))
        try:
            return convert(data)
        except Mismatch as mismatch:
            for reshaped in _reshapings(type_, data):
                with suppress(Mismatch):
                    return convert(reshaped)
            raise mismatch from None

    return convert_stored


def _reshapings(type_: Type, data: Any) -> list[Any]:
    """What else the stored value can be read as, with nothing lost."""
    found = []
    if isinstance(data, str) and data.startswith(("{", "[")):
        with suppress(ValueError):
            found.append(parse_json(data))
    if isinstance(data, list):
        found += data if len(data) == 1 else [None] if not data else []
    elif type_.kind in ("list", "set"):
        found.append([data])
    return found


def _dynamic(data: Any) -> Value:
    if is_json_dynamic(data):
        with suppress(ValueError):
            return json_dynamic(data)
    return converter(Type("dynamic"))(data)


def _json(data: Any) -> Value:
    return data if data is None or isinstance(data, str) else dump_json(data)
