"""The values that name an object, and how an import ID and an import block spell them."""

from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.walk import Object
from restprov.redaction.secrets import MASK
from restprov.values.hcl import quoted
from restprov.values.jsontext import as_text
from restprov.values.types import UNKNOWN


def identity_of(mapper: Mapper, values: Object) -> Object:
    return {name: values[name] for name in mapper.entry.identity}


def is_named(mapper: Mapper, values: Object) -> bool:
    """Whether every part of the identity is known."""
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
