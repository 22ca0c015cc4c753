"""A generated configuration has null for every secret, so there an absent one is kept, never cleared."""

from restprov.mapping.mapper.walk import holds, is_hidden, map_children
from restprov.mapping.model import Attribute
from restprov.values.types import Value, is_null


def with_secrets(attribute: Attribute, value: Value, source: Value) -> Value:
    """`value`, with what `source` has for each secret that it leaves out."""
    if is_null(value):
        return source if is_hidden(attribute) and not is_null(source) else value
    if not any(holds(child, lambda inner: inner.sensitive) for child in attribute.children):
        return value
    return map_children(attribute, value, source, with_secrets)
