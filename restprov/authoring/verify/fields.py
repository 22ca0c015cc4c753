"""The fields of an API's object that no attribute maps."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from restprov.authoring.verify.testobject import TestObject
from restprov.mapping.mapper.flatten import named_fields
from restprov.mapping.model import Attribute, attribute_at
from restprov.values.documents import Field, dig, without

_MAX_DEPTH = 4
_MIN_SIMILARITY = 0.8


def every_field(data: Any, path: Field = ()) -> Iterator[tuple[Field, Any]]:
    if isinstance(data, dict) and len(path) < _MAX_DEPTH:
        yield from (((*path, name), value) for name, value in data.items())
        for name, value in data.items():
            yield from every_field(value, (*path, name))


def unmapped_fields(obj: TestObject, attribute: Attribute) -> list[Field]:
    """Return the unmapped fields beside the attribute in any read, the most similar name first."""
    siblings, holders = obj.entry.attributes, [s.found.object for s in obj.round_trips if s.found]
    for name in attribute.lineage[:-1]:
        parent = attribute_at(siblings, (name,))
        siblings, holders = parent.children, [dig(holder, parent.field) for holder in holders]
        holders = [one for holder in holders for one in _objects(holder, parent.type.kind)]
    mapped = list(named_fields(siblings))
    unmapped = (without(holder, mapped) for holder in holders if isinstance(holder, dict))
    fields = dict.fromkeys(field for holder in unmapped for field, _ in every_field(holder))
    return sorted(fields, key=lambda field: -similarity(attribute, field))


def _objects(data: Any, kind: str) -> list[Any]:
    if kind == "map" and isinstance(data, dict):
        return list(data.values())
    return data if isinstance(data, list) else [data]


def similarity(attribute: Attribute, field: Field) -> float:
    """Score a field's name against an attribute's: 1 if only case and punctuation differ, 0 if unlike."""
    names = {_bare(attribute.name), _bare("".join(attribute.field[-1:]))}
    spellings = {_bare(field[-1]), _bare("".join(field))}
    best = max(SequenceMatcher(None, name, other).ratio() for name in names for other in spellings)
    return best if best >= _MIN_SIMILARITY else 0


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
