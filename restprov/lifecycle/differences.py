"""Which differences between a state and a plan need a write, and which a new object."""

from collections.abc import Iterator
from typing import NamedTuple

from restprov.lifecycle.after_write import agrees
from restprov.lifecycle.fixed_parts import asks_for_other_fixed_parts, fixed_parts_differ
from restprov.lifecycle.kept_secrets import with_secrets
from restprov.lifecycle.private import Memory
from restprov.mapping.mapper.compare import equivalent
from restprov.mapping.mapper.walk import Object, blank
from restprov.mapping.model import Attribute, Attributes
from restprov.values.equality import is_empty
from restprov.values.paths import Path
from restprov.values.types import UNKNOWN, Value, has_unknown, is_null


class Difference(NamedTuple):
    attribute: Attribute
    path: Path
    before: Value
    after: Value
    # It lies in a part that no update can change.
    replaces: bool


def real_differences(
    attributes: Attributes, prior: Object, planned: Object, memory: Memory
) -> list[Difference]:
    """`planned` holds the prior values of computed attributes."""
    return [found for found in differences(attributes, prior, planned) if not _only_in_state(found, memory)]


def replacing_paths(real: list[Difference], memory: Memory) -> list[Path]:
    return [
        path
        for attribute, path, before, after, replaces in real
        if replaces and asks_for_other_fixed_parts(attribute, before, after, memory)
    ]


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
        replaces = fixed_parts_differ(attribute, before, after)
        yield Difference(attribute, here, before, after, replaces)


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
        is_echo = attribute.compare == "echo"
        return memory.imported and replaces and (is_echo or agrees(attribute, after, before))
    if (filled := memory.was_filled(attribute, (), after)) is not None:
        return filled
    return memory.imported and (replaces or is_empty(after))
