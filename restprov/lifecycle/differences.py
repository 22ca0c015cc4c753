"""Which differences between a state and a plan need a write, and which a new object."""

from collections.abc import Iterator
from typing import NamedTuple

from restprov.lifecycle.kept_secrets import with_secrets
from restprov.lifecycle.private import Memory
from restprov.lifecycle.reconcile import agrees
from restprov.mapping.mapper.compare import comparable, equivalent
from restprov.mapping.mapper.walk import Object, blank, holds, located_objects
from restprov.mapping.model import Attribute, Attributes
from restprov.values.equality import is_empty
from restprov.values.paths import Path, path_text
from restprov.values.types import UNKNOWN, Value, has_unknown, is_null


class Difference(NamedTuple):
    attribute: Attribute
    path: Path
    before: Value
    after: Value
    replaces: bool


def real_differences(
    attributes: Attributes, prior: Object, planned: Object, memory: Memory
) -> list[Difference]:
    """`planned` holds the prior values of computed attributes."""
    return [found for found in differences(attributes, prior, planned) if not _only_in_state(found, memory)]


def differences(
    attributes: Attributes, prior: Object, planned: Object, path: Path = ()
) -> Iterator[Difference]:
    for attribute in attributes:
        before, after, here = prior[attribute.name], planned[attribute.name], (*path, attribute.name)
        if not attribute.configurable or attribute.local or equivalent(attribute, after, before):
            continue
        if attribute.type.kind == "object" and after is not UNKNOWN:
            empty = blank(attribute.children)
            inner = list(differences(attribute.children, before or empty, after or empty, here))
            # Terraform follows a path only through objects that exist.
            yield from (found if before and after else found._replace(path=here) for found in inner)
            if inner or (before and after):
                continue
        replaces = _fixed_part(attribute, before) != _fixed_part(attribute, after)
        yield Difference(attribute, here, before, after, replaces)


def _fixed_part(attribute: Attribute, value: Value) -> str:
    """Text for the part of a value that no update can change."""
    if is_null(value) or not holds(attribute, lambda inner: inner.replaces):
        return ""
    if value is UNKNOWN or not attribute.children:
        return "?" if has_unknown(value) else comparable(attribute, value)
    parts = []
    for path, item in located_objects(attribute.type, value, ()):
        texts = [f"{c.name}={text}" for c in attribute.children if (text := _fixed_part(c, item[c.name]))]
        if texts or attribute.replaces:
            parts.append(f"{'' if attribute.compare == 'unordered' else path_text(path)}({','.join(texts)})")
    if (
        attribute.type.inner
        and has_unknown(value)
        and UNKNOWN in (value.values() if isinstance(value, dict) else value)
    ):
        parts.append("?")
    return f"[{','.join(sorted(parts))}]" if parts or attribute.replaces else ""


def _only_in_state(difference: Difference, memory: Memory) -> bool:
    """Whether the API has what is planned already, or nobody can know that it hasn't."""
    attribute, _, before, after, replaces = difference
    if not (replaces or memory.imported):
        return False
    if memory.imported and equivalent(attribute, with_secrets(attribute, after, before), before):
        return True
    readable = attribute.returned == "always"
    if memory.imported and replaces and (is_null(after) or (is_null(before) and not readable)):
        return True
    if has_unknown(after) or not readable:
        return False
    if not is_null(before):
        return (
            memory.imported and replaces and (attribute.compare == "echo" or agrees(attribute, after, before))
        )
    filled = memory.was_filled(attribute, (), after)
    return memory.imported and (replaces or is_empty(after)) if filled is None else filled
