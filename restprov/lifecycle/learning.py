"""What the replies to an object's requests have told of its attributes."""

from collections.abc import Collection
from typing import Any

from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.walk import Object, blank, holds, map_children
from restprov.mapping.model import Attribute, Request
from restprov.values.diagnostics import Diagnostic
from restprov.values.types import Value


class Learned:
    def __init__(self, mapper: Mapper, stored: Object | None) -> None:
        self._mapper = mapper
        # Stands in for the plan's unknowns: stored values at first, then what replies tell.
        self.values = dict(stored) if stored else blank(mapper.attributes)
        # All that the latest write's reply held.
        self.told = blank(mapper.attributes)
        # By attribute, what in a reply didn't fit.
        self.misfits: dict[str, Diagnostic] = {}
        # The attributes that no later reply's object may change.
        self._settled: set[str] = set()

    def take_object(self, request: Request, data: Any, scope: dict[str, Any]) -> None:
        misfits: dict[str, Diagnostic] = {}
        self.told = self._mapper.within(scope).first_reader.read(data, misfits)
        captured = dict(request.capture)
        # Unless it is picked out, the `id` in the reply that starts a job is the job's.
        awaited: Collection[str] = dict(request.wait.capture) if request.wait and not request.select else ()
        for attribute in self._mapper.attributes:
            if attribute.name not in captured and attribute.name not in awaited:
                self._take(attribute, self.told[attribute.name])
        self.misfits |= {name: misfit for name, misfit in misfits.items() if name not in captured}

    def take_captures(self, captures: Object) -> None:
        self.values.update(captures)
        self._settled.update(captures)

    def _take(self, attribute: Attribute, value: Value) -> None:
        name = attribute.name
        if value is not None and name not in self._settled:
            self.values[name] = keep_unreturned(attribute, value, self.values[name])
            # A later step's reply may be about a part of the object, with an ID of its own.
            if name in self._mapper.entry.identity or attribute.returned == "once":
                self._settled.add(name)


def keep_unreturned(attribute: Attribute, new: Value, old: Value) -> Value:
    """`new`, with what `old` has of the values that replies don't repeat."""
    if new is None:
        return old if attribute.returned != "always" or attribute.keep_if_absent else None
    if old is None or not any(holds(child, _is_returned_once) for child in attribute.children):
        return new
    return map_children(attribute, new, old, keep_unreturned)


def _is_returned_once(attribute: Attribute) -> bool:
    return attribute.returned == "once"
