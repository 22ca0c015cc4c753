"""ImportResourceState: import IDs, and the state that an import starts from."""

import re

from restprov.lifecycle.private_state import Baseline, Origin, Stored
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.walk import Object, blank
from restprov.redaction.secrets import MASK
from restprov.values.convert import ConversionError, converter
from restprov.values.diagnostics import Diagnostic
from restprov.values.hcl import quoted
from restprov.values.jsontext import as_text
from restprov.values.types import UNKNOWN


def identity_of(mapper: Mapper, values: Object) -> Object:
    return {name: values[name] for name in mapper.entry.identity}


def is_named(mapper: Mapper, values: Object) -> bool:
    return all(values[name] not in (None, UNKNOWN, "") for name in mapper.entry.identity)


def import_id(mapper: Mapper, values: Object) -> str:
    """The object's import ID, with `<name>` for each part that isn't known."""
    parts = []
    for attribute in mapper.identity:
        value = values[attribute.name]
        text = f"<{attribute.name}>" if value in (None, UNKNOWN, "") else as_text(value)
        is_last = attribute is mapper.identity[-1]
        parts.append(text if is_last else text.replace("%", "%25").replace("/", "%2F"))
    return "/".join(parts) or mapper.entry.name


def import_block(mapper: Mapper, values: Object) -> str:
    shown = values | {attribute.name: MASK for attribute in mapper.identity if attribute.sensitive}
    # Terraform rewraps a diagnostic's lines unless they are indented.
    address, text = f"{mapper.entry.type_name}.NAME", quoted(import_id(mapper, shown))
    return f"  import {{\n    to = {address}\n    id = {text}\n  }}"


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
    """Give an import its first state, which has only the identity. The read that follows fills in the rest."""
    entry = mapper.entry
    if not entry.readable:
        detail = f'Its mapping ({entry.place}) says "read: false".'
        raise Diagnostic(f"A {entry.type_name} can't be imported", detail)
    return Stored(blank(mapper.attributes) | identity, Baseline(mapper, Origin.IMPORTING).dump())
