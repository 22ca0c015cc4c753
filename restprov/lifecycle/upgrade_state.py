"""UpgradeResourceState: opens stored state under today's mapping."""

from contextlib import suppress
from typing import Any

from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attribute, Attributes
from restprov.values.codec import is_json_dynamic, json_dynamic
from restprov.values.convert import ConversionError, Converter, as_object, clean_text, collection, converter
from restprov.values.diagnostics import Diagnostic
from restprov.values.jsontext import parse_json
from restprov.values.paths import path_text
from restprov.values.types import DYNAMIC, JSON, Type, Value, plain

_KEYED = ("object", "map")


def parse_state(text: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(data := parse_json(text), dict):
            return data
    raise Diagnostic("The stored state is damaged", "It isn't a JSON object. Restore it from a backup.")


class Upgrader:
    """Attributes carry over by name. A new one is null, and one that the mapping has dropped goes."""

    def __init__(self, attributes: Attributes, *, renames: bool) -> None:
        self._convert = _object(attributes, renames)

    def upgrade(self, text: bytes) -> Object:
        try:
            values: Object = self._convert(parse_state(text))
        except ConversionError as mismatch:
            detail = (
                f"{path_text(mismatch.path)} can't take its new type without loss: {mismatch}. "
                "The state is unchanged. Give the attribute a type that holds its value, or a new name; "
                "or remove the object from the state and import it again."
            )
            raise Diagnostic("The stored state doesn't fit the mapping", detail) from None
        return values


def _object(attributes: Attributes, renames: bool) -> Converter:
    members = [(attribute.name, _attribute(attribute, renames)) for attribute in attributes]
    old_names = _old_names(attributes) if renames else {}

    def convert(data: Any) -> Value:
        if data is None or data == []:  # The SDK's providers store an absent block as [].
            return None
        source, values = as_object(data), {}
        if old_names:
            source = _renamed(source, old_names)
        for name, member in members:
            try:
                values[name] = None if (item := source.get(name)) is None else member(item)
            except ConversionError as mismatch:
                raise mismatch.under(name) from None
        return values

    return convert


def _old_names(attributes: Attributes) -> dict[str, str]:
    """A write-only attribute takes its version along, whose loss would count as a change."""
    return {
        attribute.name + suffix: attribute.renamed_from + suffix
        for attribute in attributes
        if attribute.renamed_from
        for suffix in (("", "_version") if attribute.write_only else ("",))
    }


def _renamed(source: dict[str, Any], old_names: dict[str, str]) -> dict[str, Any]:
    """State that has the new name is from after the rename, and there the old name means something else."""
    moves = {
        new: old
        for new, old in old_names.items()
        if old in source and (new not in source or new in old_names.values())
    }
    kept = {name: value for name, value in source.items() if name not in moves.values()}
    return kept | {new: source[old] for new, old in moves.items()}


def _attribute(attribute: Attribute, renames: bool) -> Converter:
    if attribute.write_only:
        return lambda _: None
    if attribute.type.kind == "dynamic":
        return _dynamic_or_json if attribute.returned == "always" else _dynamic
    return _value(attribute, attribute.type, renames)


def _value(attribute: Attribute, type_: Type, renames: bool) -> Converter:
    if type_.inner:
        convert = collection(type_.kind, _value(attribute, type_.inner, renames))
    elif type_.kind == "object":
        convert = _object(attribute.children, renames)
    else:
        convert = _json if type_.kind == "json" else converter(type_)

    def convert_stored(data: Any) -> Value:
        if type(data) is dict and _was_dynamic(type_, data):
            with suppress(ValueError):
                data = plain(json_dynamic(data))
        try:
            return convert(data)
        except ConversionError as mismatch:
            for reshaped in _reshapings(type_, data):
                with suppress(ConversionError):
                    return convert(reshaped)
            raise mismatch from None

    return convert_stored


def _was_dynamic(type_: Type, data: dict[str, Any]) -> bool:
    """An object or map may have the keys `value` and `type` too, but then `type` doesn't describe one."""
    if not is_json_dynamic(data):
        return False
    notation = data["type"]
    return type_.kind not in _KEYED or (isinstance(notation, list) and any(k in notation[:1] for k in _KEYED))


def _reshapings(type_: Type, data: Any) -> list[Any]:
    """What else the stored value can be read as, with nothing lost."""
    found = []
    if isinstance(data, str) and data.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            found.append(parse_json(data))
    if isinstance(data, list) and len(data) <= 1:
        found.append(data[0] if data else None)
    if not isinstance(data, list) and type_.kind in ("list", "set"):
        found.append([data])
    return found


def _dynamic(data: Any) -> Value:
    if is_json_dynamic(data):
        with suppress(ValueError):
            return json_dynamic(data)
    return converter(DYNAMIC)(data)


def _dynamic_or_json(data: Any) -> Value:
    """Read text as a `json` attribute held it. If it was a string after all, the next refresh restores it."""
    if isinstance(data, str) and data.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return converter(DYNAMIC)(parse_json(data))
    return _dynamic(data)


def _json(data: Any) -> Value:
    """Text that is JSON already keeps its spelling."""
    if isinstance(data, str):
        with suppress(ValueError):
            parse_json(data)
            return clean_text(data)
    return converter(JSON)(data)
