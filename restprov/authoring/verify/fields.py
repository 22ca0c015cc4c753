"""The fields of an API's object that no attribute maps."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from restprov.authoring.verify.specimen import Specimen
from restprov.mapping.mapper.flatten import named_fields
from restprov.mapping.model import Attribute, attribute_at
from restprov.values.documents import Field, dig, without

_DEEPEST = 4
_ALIKE = 0.8


def every_field(data: Any, path: Field = ()) -> Iterator[tuple[Field, Any]]:
    if isinstance(data, dict) and len(path) < _DEEPEST:
        yield from (((*path, name), value) for name, value in data.items())
        for name, value in data.items():
            yield from every_field(value, (*path, name))


def spare_fields(specimen: Specimen, attribute: Attribute) -> list[Field]:
    """Those beside the attribute in any object that was read, the nearest in name first."""
    siblings, holders = specimen.entry.attributes, [s.found.object for s in specimen.sightings if s.found]
    for name in attribute.lineage[:-1]:
        parent = attribute_at(siblings, (name,))
        siblings, holders = parent.children, [dig(holder, parent.field) for holder in holders]
        holders = [one for holder in holders for one in _objects(holder, parent.type.kind)]
    mapped = list(named_fields(siblings))
    spare = (without(holder, mapped) for holder in holders if isinstance(holder, dict))
    fields = dict.fromkeys(field for holder in spare for field, _ in every_field(holder))
    return sorted(fields, key=lambda field: -likeness(attribute, field))


def _objects(data: Any, kind: str) -> list[Any]:
    if kind == "map" and isinstance(data, dict):
        return list(data.values())
    return data if isinstance(data, list) else [data]


def likeness(attribute: Attribute, field: Field) -> float:
    """1 where the names differ only in case and punctuation, and 0 where they aren't alike."""
    names = {_bare(attribute.name), _bare("".join(attribute.field[-1:]))}
    spellings = {_bare(field[-1]), _bare("".join(field))}
    best = max(SequenceMatcher(None, name, other).ratio() for name in names for other in spellings)
    return best if best >= _ALIKE else 0


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
