"""The places in a sample's values, set or not, and the variants of a sample that steps make from them."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import Any, NamedTuple

from restprov.authoring.samples.texts import PREFIX
from restprov.authoring.samples.values import NAME, PROSE, is_valid, key_of
from restprov.authoring.verify.configurations import has_reference
from restprov.authoring.verify.samples import Values
from restprov.authoring.yaml_edits import with_value
from restprov.mapping.model import Attribute, Attributes
from restprov.mapping.source_location import Steps
from restprov.values.documents import ABSENT, Field, map_scalars


class Digit(IntEnum):
    """What `renamed` puts into the names of a sample's further objects, by their purpose."""

    RENEWED = 0
    PLAIN = 1
    SECOND = 2
    GLIMPSE = 3
    REPAIRED = 4
    WITNESS = 5


class Slot(NamedTuple):
    """The place of an attribute, or of a key in a map or document. In a list, it is in the first element."""

    attribute: Attribute
    steps: Steps
    # The API's names that lead to it.
    field: Field
    parent: "Slot | None" = None

    @property
    def is_key(self) -> bool:
        return not self.attribute.lineage

    @property
    def is_optional(self) -> bool:
        return self.attribute.optional and not self.attribute.in_path

    def get(self, values: Values) -> Any:
        """Return its value, or `ABSENT`."""
        return value_at(values, self.steps)

    def put(self, values: Values, value: Any) -> Values:
        changed: Values = with_value(values, self.steps, value)
        return changed

    def key(self, name: str) -> "Slot":
        return Slot(key_of(self.attribute, name), (*self.steps, name), (*self.field, name), self)


def value_at(data: Any, steps: Steps) -> Any:
    for step in steps:
        try:
            data = ABSENT if isinstance(data, str) else data[step]
        except (KeyError, IndexError, TypeError):
            return ABSENT
    return ABSENT if data is None else data


def slots_of(
    attributes: Attributes, values: Values, parent: Slot | None = None, at: Steps = ()
) -> Iterator[Slot]:
    """Yield a slot for each configurable attribute at any depth and each key that is set, parents first."""
    for attribute in (a for a in attributes if a.configurable and not a.local):
        slot = Slot(
            attribute, (*at, attribute.name), (*(parent.field if parent else ()), *attribute.field), parent
        )
        yield slot
        steps, type_ = slot.steps, attribute.type
        while attribute.children and type_.inner:
            data = value_at(values, steps)
            first_key = next(iter(data), "one") if isinstance(data, dict) else "one"
            steps, type_ = (*steps, first_key if type_.kind == "map" else 0), type_.inner
        if attribute.children:
            yield from slots_of(attribute.children, values, slot, steps)
        elif isinstance(data := slot.get(values), dict):
            yield from map(slot.key, data)


def optional_slots(attributes: Attributes, values: Values) -> list[Slot]:
    """Return the optional attributes that are set, and that no path needs."""
    slots = (slot for slot in slots_of(attributes, values) if slot.get(values) is not ABSENT)
    return [slot for slot in slots if slot.is_optional]


def optional_around(slot: Slot | None) -> Iterator[Slot]:
    """Yield those that are optional of the slot and the objects around it, from the inside out."""
    while slot:
        if slot.is_optional:
            yield slot
        slot = slot.parent


def without(values: Values, slots: Iterable[Slot]) -> Values:
    """Remove these values, and any optional object that has nothing else."""
    for slot in slots:
        values = values if slot.get(values) is ABSENT else slot.put(values, ABSENT)
        if slot.parent and slot.parent.attribute.optional and slot.parent.get(values) in ({}, [{}]):
            values = without(values, [slot.parent])
    return values


def plain_texts(attributes: Attributes, values: Values) -> Values:
    """Return the made-up names and descriptions, which an API mostly takes as they are."""
    # A `parent_key` names something else.
    own = (a for a in attributes if not a.name.endswith("_key"))
    named = (a for a in own if PROSE.search(a.name) or NAME.search(a.name))
    texts = {a.name: values.get(a.name) for a in named}
    return {name: text for name, text in texts.items() if isinstance(text, str) and text.startswith(PREFIX)}


def plainest(attributes: Attributes, values: Values) -> Values:
    """Return the required values, and the plain texts."""
    texts = plain_texts(attributes, values)
    return without(values, (s for s in optional_slots(attributes, values) if s.steps[0] not in texts))


def renamed(attributes: Attributes, values: Values, number: int) -> Values:
    """Return the values of another object like this one, with names of its own where the mapping allows."""

    def changed(data: Any) -> Any:
        if isinstance(data, str) and not has_reference(data):
            return data.replace(PREFIX, f"{PREFIX}{number}").replace(
                PREFIX.upper(), f"{PREFIX.upper()}{number}"
            )
        return data

    others = dict(values)
    for attribute in (a for a in attributes if a.name in values):
        old, new = values[attribute.name], map_scalars(values[attribute.name], changed)
        is_own_name = isinstance(old, str) and NAME.search(attribute.name) and not has_reference(old)
        # In a path, such a name may be that of somebody's parent object.
        if new == old and is_own_name and not attribute.in_path and attribute.name != "key":
            new = f"{old}{number}"
        if new != old and (attribute.children or is_valid(attribute, new)):
            others[attribute.name] = new
    return others
