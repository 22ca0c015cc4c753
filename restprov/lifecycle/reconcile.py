"""Weighs what the API holds against what we have for it, and gives the state."""

from abc import ABC, abstractmethod
from functools import partial
from typing import NamedTuple

from restprov.lifecycle.private import Memory, Trail
from restprov.mapping.mapper.compare import equivalent, satisfies, without_additions
from restprov.mapping.mapper.pairing import fingerprint, pair
from restprov.mapping.mapper.walk import Object, blank, fill_unknown, fill_unknowns, holds, map_objects
from restprov.mapping.model import Attribute, Attributes
from restprov.values.equality import is_empty
from restprov.values.paths import Key, Member, Path
from restprov.values.types import UNKNOWN, Type, Value, is_null


class Discrepancy(NamedTuple):
    """A value that isn't what a write asked for."""

    attribute: Attribute
    path: Path
    # None where the write was to clear it.
    wanted: Value
    found: Value
    # Showing it in a plan would replace the object at every apply, so it is taken for the API's echo.
    accepted: bool


class _At(NamedTuple):
    path: Path = ()
    trail: Trail = ()


def first_sight(attribute: Attribute, found: Value) -> Value:
    """The state for a value that we had nothing for: an optional attribute's empty value is null."""
    if found is None:
        return attribute.default if attribute.default is not None and is_empty(attribute.default) else None
    if attribute.children and attribute.configurable:
        found = map_objects(attribute, found, None, lambda item, _: first_sights(attribute.children, item))
    return None if not (attribute.computed or attribute.required) and _is_vacant(attribute, found) else found


def first_sights(attributes: Attributes, found: Object) -> Object:
    return {
        a.name: first_sight(a, found[a.name]) if a.returned == "always" else found[a.name] for a in attributes
    }


def _is_vacant(attribute: Attribute, value: Value) -> bool:
    if attribute.type.kind == "object" and value:
        return all(_is_vacant(child, value[child.name]) for child in attribute.children if child.configurable)
    return is_empty(value) or (attribute.type.kind == "json" and value in ("{}", "[]"))


def refreshed(attributes: Attributes, stored: Object, found: Object, memory: Memory) -> Object:
    """The stored values, and the API's wherever they don't count as the same."""
    state = _Refresh(memory).object(attributes, stored, found, None, _At())
    memory.mark_read()
    return state


def applied(
    attributes: Attributes, planned: Object, found: Object, before: Object | None, memory: Memory
) -> tuple[Object, Memory, list[Discrepancy]]:
    """The plan with its unknowns filled, as Terraform demands, and how the API differs from it."""
    walk = _AfterWrite(memory.after_write(), memory)
    state = walk.object(attributes, planned, found, before, _At())
    walk.memory.mark_read()
    return state, walk.memory, walk.discrepancies


def agrees(attribute: Attribute, wanted: Value, found: Value) -> bool:
    """Whether the API's value has all that `wanted` sets."""
    if not attribute.children:
        return satisfies(attribute, wanted, found)
    walk = _AfterWrite(Memory(), Memory())
    walk.attribute(attribute, wanted, found, None, _At())
    return not walk.discrepancies


def _element_agrees(attribute: Attribute, element: Type, wanted: Value, found: Value) -> bool:
    return agrees(
        attribute._replace(type=element, compare=None, compare_by=None, pinned=False, lasting=False),
        wanted,
        found,
    )


class _Walk(ABC):
    """Goes through a stored or planned value beside the API's. `before` is the state ahead of a write."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    @abstractmethod
    def unset(self, attribute: Attribute, found: Value, before: Value, at: _At) -> Value:
        """The state for an attribute that we have no value for."""

    @abstractmethod
    def differs(self, attribute: Attribute, ours: Value, found: Value, at: _At) -> Value:
        """The state for a value without children that doesn't count as ours."""

    @abstractmethod
    def nested(self, attribute: Attribute, ours: Value, found: Value, before: Value, at: _At) -> Value:
        """The state for a value with children."""

    @abstractmethod
    def unmatched(self, attribute: Attribute, type_: Type, ours: Value, found: Value) -> Value:
        """The state for an element that only one side has; UNKNOWN stands for the other's, and for none."""

    def object(
        self, attributes: Attributes, ours: Object, found: Object, before: Object | None, at: _At
    ) -> Object:
        return {
            a.name: self.attribute(a, ours[a.name], found[a.name], before[a.name] if before else None, at)
            for a in attributes
        }

    def attribute(self, attribute: Attribute, ours: Value, found: Value, before: Value, owner: _At) -> Value:
        if ours is UNKNOWN:
            return first_sight(attribute, found)
        if attribute.returned != "always":
            return fill_unknown(attribute, ours, found)
        if ours is not None and not attribute.children and ours == found:
            return ours
        at = _At((*owner.path, attribute.name), owner.trail)
        if is_null(ours):
            return first if (first := self.unset(attribute, found, before, at)) is not None else ours
        if attribute.pinned or (found is None and attribute.lasting):
            return fill_unknown(attribute, ours, found)
        if attribute.children:
            return self.nested(attribute, ours, found, before, at)
        return ours if satisfies(attribute, ours, found) else self.differs(attribute, ours, found, at)

    def inside(
        self, attribute: Attribute, type_: Type, ours: Value, found: Value, before: Value, at: _At
    ) -> Value:
        """Goes down through collections to the objects."""
        if ours is None or (found is None and type_ is not attribute.type):
            return ours if ours is found else self.unmatched(attribute, type_, ours, found)
        if type_.inner is None:
            return self.object(attribute.children, ours, found or blank(attribute.children), before, at)
        element = type_.inner
        results: dict[str | int, Value] = {}
        for step, mine, theirs, old in _aligned(attribute, type_, ours, found, before):
            if mine is UNKNOWN or theirs is UNKNOWN:
                if mine is UNKNOWN and attribute.compare == "superset":
                    continue
                result = self.unmatched(attribute, element, mine, theirs)
            else:
                which = fingerprint(attribute, mine, element) if isinstance(step, Member) else str(step)
                result = self.inside(
                    attribute, element, mine, theirs, old, _At((*at.path, step), (*at.trail, which))
                )
            if result is not UNKNOWN:
                results[str(step) if type_.kind == "map" else len(results)] = result
        return results if type_.kind == "map" else list(results.values())


def _aligned(
    attribute: Attribute, type_: Type, ours: Value, found: Value, before: Value
) -> list[tuple[str | int, Value, Value, Value]]:
    """Each element's step, and its value on our side, the API's and before. UNKNOWN where a side lacks it."""
    if type_.kind == "map":
        found, before = found or {}, before or {}
        return [(Key(k), ours.get(k, UNKNOWN), found.get(k, UNKNOWN), before.get(k)) for k in ours | found]
    found, before = found or [], before or []
    partners: list[int | None] = [index if index < len(found) else None for index in range(len(ours))]
    if type_.kind == "set" or attribute.compare in ("unordered", "superset"):
        loosely, fits = attribute.compare != "superset", partial(_element_agrees, attribute, type_.element)
        partners = pair(attribute, type_.element, ours, found, reply=True, loosely=loosely, fits=fits)
    olds: list[int | None] = [None] * len(ours)
    if before:
        olds = pair(attribute, type_.element, ours, before, reply=True, loosely=len(ours) == len(before))
    rows = [
        (mine, UNKNOWN if partner is None else found[partner], None if old is None else before[old])
        for mine, partner, old in zip(ours, partners, olds, strict=True)
    ]
    taken = set(partners)
    rows += [(UNKNOWN, theirs, None) for index, theirs in enumerate(found) if index not in taken]
    return [(Member() if type_.kind == "set" else index, *row) for index, row in enumerate(rows)]


class _Refresh(_Walk):
    def unset(self, attribute: Attribute, found: Value, before: Value, at: _At) -> Value:
        memory = self.memory
        if attribute.computed or attribute.required:
            return first_sight(attribute, found)
        if found is None:
            return None
        vacant = _is_vacant(attribute, found)
        if memory.unread and not vacant:
            return first_sight(attribute, found)
        if not attribute.updatable or memory.is_newly_mapped(attribute):
            # An import remembers empty values too, to tell them from those that can't be read.
            memory.note_filled(attribute, at.trail, None if vacant and not memory.imported else found)
            return None
        filled = memory.was_filled(attribute, at.trail, found)
        if filled or (filled is None and vacant):
            return None
        return found if vacant else first_sight(attribute, found)

    def differs(self, attribute: Attribute, ours: Value, found: Value, at: _At) -> Value:
        return (
            ours if self.memory.echoes(attribute, ours, found) else without_additions(attribute, ours, found)
        )

    def nested(self, attribute: Attribute, ours: Value, found: Value, before: Value, at: _At) -> Value:
        if ours == found or self.memory.echoes(attribute, ours, found):
            return ours
        if attribute.compare_by and equivalent(attribute, ours, found):
            return ours
        if not attribute.configurable and not holds(attribute, lambda inner: inner.returned != "always"):
            return found
        state = self.inside(attribute, attribute.type, ours, found, None, at)
        return None if found is None and state != ours and _is_vacant(attribute, state) else state

    def unmatched(self, attribute: Attribute, type_: Type, ours: Value, found: Value) -> Value:
        return map_objects(
            attribute, found, None, lambda item, _: first_sights(attribute.children, item), type_=type_
        )


class _AfterWrite(_Walk):
    def __init__(self, memory: Memory, earlier: Memory) -> None:
        super().__init__(memory)
        self.earlier = earlier
        self.discrepancies: list[Discrepancy] = []
        self._accepted = 0
        self._misshapen = False

    def unset(self, attribute: Attribute, found: Value, before: Value, at: _At) -> Value:
        if attribute.computed:
            return None
        filled = None if _is_vacant(attribute, found) else found
        if filled is not None and self._failed_to_clear(attribute, found, before, at):
            self.discrepancies.append(Discrepancy(attribute, at.path, None, found, accepted=False))
            filled = None
        self.memory.note_filled(attribute, at.trail, filled)
        return None

    def _failed_to_clear(self, attribute: Attribute, found: Value, before: Value, at: _At) -> bool:
        if (
            is_null(before)
            or self.earlier.imported
            or not attribute.updatable
            or _is_vacant(attribute, before)
        ):
            return False
        return agrees(attribute, before, found) and not self.earlier.was_filled(attribute, at.trail, found)

    def differs(self, attribute: Attribute, ours: Value, found: Value, at: _At) -> Value:
        if found is None and not attribute.configurable:
            return ours
        accepted = attribute.compare == "echo" or holds(attribute, lambda inner: inner.replaces)
        if accepted:
            self.memory.note_echo(attribute, ours, found)
            self._accepted += 1
        if attribute.compare != "echo" and not (accepted and self.earlier.echoes(attribute, ours, found)):
            self.discrepancies.append(Discrepancy(attribute, at.path, ours, found, accepted))
        return ours

    def nested(self, attribute: Attribute, ours: Value, found: Value, before: Value, at: _At) -> Value:
        count, accepted, outer_misshapen, self._misshapen = (
            len(self.discrepancies),
            self._accepted,
            self._misshapen,
            False,
        )
        state = self.inside(attribute, attribute.type, ours, found, before, at)
        misshapen, self._misshapen = self._misshapen, outer_misshapen
        if attribute.compare_by and equivalent(attribute, state, found):
            del self.discrepancies[count:]
        elif misshapen or (attribute.compare == "echo" and len(self.discrepancies) > count):
            del self.discrepancies[count:]
            self.differs(attribute, state, found, at)
        elif (
            attribute.type.inner
            and self._accepted > accepted
            and all(new.accepted for new in self.discrepancies[count:])
        ):
            # A later read may pair the elements otherwise, so the whole is remembered too.
            self.memory.note_echo(attribute, state, found)
        return state

    def unmatched(self, attribute: Attribute, type_: Type, ours: Value, found: Value) -> Value:
        self._misshapen = True
        return map_objects(
            attribute, ours, None, lambda item, _: fill_unknowns(attribute.children, item, None), type_=type_
        )
