"""The walk through our values beside the API's, which a refresh and the read after a write share."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Final, NamedTuple

from restprov.lifecycle.first_sight import first_sight
from restprov.lifecycle.private import Memory, Trail, trail_step
from restprov.mapping.mapper.compare import satisfies
from restprov.mapping.mapper.pairing import pair
from restprov.mapping.mapper.walk import Object, blank, fill_unknown
from restprov.mapping.model import Attribute, Attributes
from restprov.values.paths import Key, Member, Path
from restprov.values.types import UNKNOWN, Type, Value, is_null

# Stands for an element that one side lacks. Null can't, as it may be an element.
_ABSENT: Final = UNKNOWN
# An element's step in a path, and its value on our side, on the API's, and before the write.
_Row = tuple[str | int, Value, Value, Value]


class Spot(NamedTuple):
    """Where a value lies, as a user is told and as the private bytes remember."""

    path: Path = ()
    trail: Trail = ()


class Weighing(ABC):
    """Each method gives the state for `ours`, which is stored or planned.

    `found` is the API's value, and `before` the state ahead of a write.
    """

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    @abstractmethod
    def unset(self, attribute: Attribute, found: Value, before: Value, at: Spot) -> Value:
        """For an attribute that we have no value for."""

    @abstractmethod
    def differs(self, attribute: Attribute, ours: Value, found: Value, before: Value, at: Spot) -> Value:
        """For a value without children that doesn't count as ours."""

    @abstractmethod
    def nested(self, attribute: Attribute, ours: Value, found: Value, before: Value, at: Spot) -> Value:
        """For a value with children."""

    @abstractmethod
    def unmatched(self, attribute: Attribute, type_: Type, ours: Value, found: Value) -> Value:
        """For an element that only one side has. Giving the side that lacks it leaves it out."""

    @abstractmethod
    def fits(self, attribute: Attribute, element: Type, ours: Value, found: Value) -> bool:
        """Whether an element of the API's has all that one of ours sets."""

    def object(
        self, attributes: Attributes, ours: Object, found: Object, before: Object | None, at: Spot
    ) -> Object:
        return {
            a.name: self.attribute(a, ours[a.name], found[a.name], before[a.name] if before else None, at)
            for a in attributes
        }

    def attribute(self, attribute: Attribute, ours: Value, found: Value, before: Value, owner: Spot) -> Value:
        if ours is UNKNOWN:
            return first_sight(attribute, found)
        if attribute.returned != "always":
            return fill_unknown(attribute, ours, found)
        if ours is not None and not attribute.children and ours == found:
            return ours
        at = Spot((*owner.path, attribute.name), owner.trail)
        if is_null(ours):
            state = self.unset(attribute, found, before, at)
            return ours if state is None else state  # A dynamic null keeps its type.
        if attribute.in_path or (found is None and attribute.keep_if_absent):
            return fill_unknown(attribute, ours, found)
        if attribute.children:
            return self.nested(attribute, ours, found, before, at)
        if satisfies(attribute, ours, found):
            return ours
        return self.differs(attribute, ours, found, before, at)

    def inside(
        self, attribute: Attribute, type_: Type, ours: Value, found: Value, before: Value, at: Spot
    ) -> Value:
        """Goes down through collections to the objects."""
        if ours is None or (found is None and type_ is not attribute.type):
            return ours if ours is found else self.unmatched(attribute, type_, ours, found)
        element = type_.inner
        if element is None:
            return self.object(attribute.children, ours, found or blank(attribute.children), before, at)
        if type_.kind == "map":
            rows = _rows_by_key(ours, found or {}, before or {})
            by_key = {str(row[0]): self._element(attribute, element, row, at) for row in rows}
            return {key: state for key, state in by_key.items() if state is not _ABSENT}
        rows = self._paired_rows(attribute, type_, ours, found or [], before or [])
        return [state for row in rows if (state := self._element(attribute, element, row, at)) is not _ABSENT]

    def _element(self, attribute: Attribute, element: Type, row: _Row, owner: Spot) -> Value:
        step, ours, found, before = row
        if ours is _ABSENT and attribute.compare == "superset":
            return _ABSENT
        if ours is _ABSENT or found is _ABSENT:
            return self.unmatched(attribute, element, ours, found)
        at = Spot((*owner.path, step), (*owner.trail, trail_step(attribute, element, step, ours)))
        return self.inside(attribute, element, ours, found, before, at)

    def _paired_rows(
        self, attribute: Attribute, type_: Type, ours: list[Value], found: list[Value], before: list[Value]
    ) -> list[_Row]:
        element = type_.element
        partners = [index if index < len(found) else None for index in range(len(ours))]
        if type_.kind == "set" or attribute.compare in ("unordered", "superset"):
            loosely, fits = attribute.compare != "superset", partial(self.fits, attribute, element)
            partners = pair(attribute, element, ours, found, reply=True, loosely=loosely, fits=fits)
        olds: list[int | None] = [None] * len(ours)
        if before:
            olds = pair(attribute, element, ours, before, reply=True, loosely=len(ours) == len(before))
        rows = [
            (mine, _ABSENT if partner is None else found[partner], None if old is None else before[old])
            for mine, partner, old in zip(ours, partners, olds, strict=True)
        ]
        taken = set(partners)
        rows += [(_ABSENT, theirs, None) for index, theirs in enumerate(found) if index not in taken]
        return [(Member() if type_.kind == "set" else index, *row) for index, row in enumerate(rows)]


def _rows_by_key(ours: Object, found: Object, before: Object) -> list[_Row]:
    return [
        (Key(key), ours.get(key, _ABSENT), found.get(key, _ABSENT), before.get(key)) for key in ours | found
    ]
