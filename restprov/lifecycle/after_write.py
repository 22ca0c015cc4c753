"""The state after a write, and how what the API then holds differs from it."""

from typing import NamedTuple

from restprov.lifecycle.first_sight import is_vacant
from restprov.lifecycle.private import Memory
from restprov.lifecycle.weighing import Spot, Weighing
from restprov.mapping.mapper.compare import equivalent, satisfies
from restprov.mapping.mapper.walk import fill_unknowns, holds, map_objects
from restprov.mapping.model import Attribute
from restprov.values.paths import Path
from restprov.values.types import Type, Value, is_null


class Discrepancy(NamedTuple):
    """A value that isn't what a write asked for."""

    attribute: Attribute
    path: Path
    # None where the write was to clear it.
    wanted: Value
    found: Value
    # Showing it in a plan would replace the object at every apply, so it is taken for the API's echo.
    accepted: bool
    # The state ahead of the write.
    before: Value = None


def agrees(attribute: Attribute, wanted: Value, found: Value) -> bool:
    """Whether the API's value has all that `wanted` sets."""
    if not attribute.children:
        return satisfies(attribute, wanted, found)
    weighing = AfterWrite(Memory(), Memory())
    weighing.attribute(attribute, wanted, found, None, Spot())
    return not weighing.discrepancies


def element_agrees(attribute: Attribute, element: Type, ours: Value, found: Value) -> bool:
    alone = attribute._replace(
        type=element, compare=None, compare_by=None, in_path=False, keep_if_absent=False
    )
    return agrees(alone, ours, found)


class AfterWrite(Weighing):
    fits = staticmethod(element_agrees)

    def __init__(self, memory: Memory, earlier: Memory) -> None:
        super().__init__(memory)
        self.discrepancies: list[Discrepancy] = []
        self._earlier = earlier
        self._echo_count = 0
        # The collection being weighed has an element that only one side has.
        self._misshapen = False

    def unset(self, attribute: Attribute, found: Value, before: Value, at: Spot) -> Value:
        if attribute.computed:
            return None
        filled = None if is_vacant(attribute, found) else found
        if filled is not None and self._failed_to_clear(attribute, found, before, at):
            self.discrepancies.append(Discrepancy(attribute, at.path, None, found, accepted=False))
            filled = None
        self.memory.note_filled(attribute, at.trail, filled)
        return None

    def _failed_to_clear(self, attribute: Attribute, found: Value, before: Value, at: Spot) -> bool:
        had_value = not is_null(before) and not is_vacant(attribute, before)
        if not had_value or self._earlier.imported or not attribute.updatable:
            return False
        return agrees(attribute, before, found) and not self._earlier.was_filled(attribute, at.trail, found)

    def differs(self, attribute: Attribute, ours: Value, found: Value, before: Value, at: Spot) -> Value:
        if found is None and not attribute.configurable:
            return ours
        declared = attribute.compare == "echo"
        accepted = declared or holds(attribute, lambda inner: inner.requires_replace)
        if accepted:
            self.memory.note_echo(attribute, ours, found)
            self._echo_count += 1
        warned_before = accepted and self._earlier.echoes(attribute, ours, found)
        if not declared and not warned_before:
            self.discrepancies.append(Discrepancy(attribute, at.path, ours, found, accepted, before))
        return ours

    def nested(self, attribute: Attribute, ours: Value, found: Value, before: Value, at: Spot) -> Value:
        start, echo_count = len(self.discrepancies), self._echo_count
        outer_misshapen, self._misshapen = self._misshapen, False
        state = self.inside(attribute, attribute.type, ours, found, before, at)
        misshapen, self._misshapen = self._misshapen, outer_misshapen
        inner = self.discrepancies[start:]
        if attribute.compare_by and equivalent(attribute, state, found):
            del self.discrepancies[start:]
        elif misshapen or (attribute.compare == "echo" and inner):
            del self.discrepancies[start:]
            self.differs(attribute, state, found, before, at)
        elif attribute.type.inner and self._echo_count > echo_count and all(one.accepted for one in inner):
            # A later read may pair the elements otherwise, so the whole is remembered too.
            self.memory.note_echo(attribute, state, found)
        return state

    def unmatched(self, attribute: Attribute, type_: Type, ours: Value, found: Value) -> Value:
        self._misshapen = True
        return map_objects(
            attribute, ours, None, lambda item, _: fill_unknowns(attribute.children, item, None), type_=type_
        )
