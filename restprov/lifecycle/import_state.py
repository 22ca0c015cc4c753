"""ImportResourceState and GenerateResourceConfig: an import's first state, and a configuration for it."""

import re

from restprov.lifecycle.private_state import Baseline, Origin, Stored
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.walk import Object, blank, is_vacant, map_objects
from restprov.mapping.model import Attribute, Attributes
from restprov.values.convert import ConversionError, converter
from restprov.values.diagnostics import Diagnostic
from restprov.values.types import Value

_EMPTY: dict[str, Value] = {
    "string": "",
    "number": 0,
    "integer": 0,
    "bool": False,
    "list": [],
    "set": [],
    "map": {},
}


def parse_import_id(mapper: Mapper, text: str) -> Object:
    identity = mapper.identity
    parts = text.split("/", len(identity) - 1) if identity else []
    pattern = "/".join(f"<{attribute.name}>" for attribute in identity)
    advice = f'The import ID of a {mapper.entry.type_name} is "{pattern}"'
    if len(parts) != len(identity) or not all(parts):
        if len(identity) > 1:
            advice += ", with %2F for a slash and %25 for a percent sign in any part but the last"
        raise Diagnostic("Invalid import ID", f"{advice}.")
    parts[:-1] = map(_unescaped, parts[:-1])
    values = {}
    for attribute, part in zip(identity, parts, strict=True):
        try:
            values[attribute.name] = converter(attribute.type)(part)
        except ConversionError:
            detail = f"{advice}, where {attribute.name} has the type {attribute.type}."
            raise Diagnostic("Invalid import ID", detail) from None
    return values


def _unescaped(part: str) -> str:
    return re.sub("%2[Ff]|%25", lambda code: "%" if code[0] == "%25" else "/", part)


def start_import(mapper: Mapper, identity: Object) -> Stored:
    """Give an import its first state, which has only the identity. The next read fills in the rest."""
    entry = mapper.entry
    if not entry.readable:
        detail = f'Its mapping ({entry.place}) says "read: false".'
        raise Diagnostic(f"A {entry.type_name} can't be imported", detail)
    return Stored(blank(mapper.attributes) | identity, Baseline(mapper, Origin.IMPORTING).dump())


def configuration(attributes: Attributes, state: Object) -> Object:
    """The configuration that keeps an object as it is, without what is empty or a default."""
    return blank(attributes) | {a.name: _setting(a, state[a.name]) for a in attributes if a.configurable}


def _setting(attribute: Attribute, value: Value) -> Value:
    if value is None and attribute.required and attribute.returned == "always":
        return _EMPTY.get(attribute.type.kind)  # Some APIs leave empty values out of their replies.
    is_only_optional = not (attribute.computed or attribute.required)
    if value == attribute.default or (is_only_optional and is_vacant(attribute, value)):
        return None
    if not attribute.children:
        return value
    return map_objects(attribute, value, None, lambda item, _: configuration(attribute.children, item))
