"""The `clear` step: removes one optional value at a time, and finds the fix for one that the API keeps.

Only a read can show that a value is gone. So no fix counts for a value that no read had shown.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

from restprov.api.errors import Gone
from restprov.authoring.verify.complaints import IMMUTABLE, REFUSES_CHANGE, Refusal
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.results import Fix, StepDiagnostic, first_paragraph
from restprov.authoring.verify.slots import slots_of
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.trial import RoundTrip
from restprov.authoring.verify.update import only_changes
from restprov.authoring.verify.value_fixes import GENERATED, shown, values_of
from restprov.mapping.mapper.compare import json_data
from restprov.mapping.mapper.walk import Object, holds, is_vacant
from restprov.mapping.model import Attribute, Attributes, attribute_at
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import dig, is_blank
from restprov.values.paths import path_text
from restprov.values.types import plain

_EMPTY: dict[str, list[Any]] = {
    "string": [""],
    "number": [0],
    "integer": [0],
    "bool": [False],
    "list": [[]],
    "set": [[]],
    "map": [{}],
    "object": [{}],
}
_CLEARED = "A read then showed it cleared."
_NO_WAY = '\nNo update was found that clears it. If every object should have one, say "required: true".'


def removable(obj: TestObject, attributes: Attributes, config: Object) -> Iterator[Attribute]:
    """Yield the attributes that an update can remove from `config`."""
    for attribute in attributes:
        value = config[attribute.name]
        if value is None or value == attribute.default or not attribute.updatable or attribute.write_only:
            continue
        fixed = attribute.in_path or holds(attribute, lambda inner: inner.requires_replace)
        is_spare = attribute.optional and not fixed and attribute.lineage not in obj.trial.needed
        if is_spare and (attribute.default is not None or not attribute.computed):
            yield attribute
        elif attribute.type.kind == "object":
            yield from removable(obj, attribute.children, value)


def check_removals(obj: TestObject, config: Object, attributes: list[Attribute]) -> Iterator[StepDiagnostic]:
    """Remove each attribute while the others are set, and then all of them at once."""
    removals = _Removals(obj, _telling(obj, config, attributes), attributes)
    stuck = []
    for attribute in attributes:
        for diagnostic in () if attribute.lineage in obj.trial.cleared else removals.check(attribute):
            stuck += [] if diagnostic.fix or diagnostic.is_tip else [attribute]
            yield diagnostic
    obj.trial.cleared |= {attribute.lineage for attribute in attributes if attribute not in stuck}
    yield from removals.check_all([attribute for attribute in attributes if attribute not in stuck])


def check_stand_ins(obj: TestObject, config: Object) -> Iterator[StepDiagnostic]:
    """Find the `clear` of each value that a create needs only while no other stands in for it.

    Where the API wants one of several flags, each can still be turned off beside another.
    """
    lineages = obj.trial.needed & obj.trial.replaceable
    for attribute in (a for a in obj.entry.attributes if a.lineage in lineages):
        is_plain = attribute.optional and not (attribute.computed or attribute.requires_replace)
        if is_plain and attribute.updatable and attribute.returned == "always" and config[attribute.name]:
            yield from _Removals(obj, config, [attribute]).check_if_possible(attribute)


def _telling(obj: TestObject, config: Object, attributes: list[Attribute]) -> Object:
    """Return `config` with the create's value wherever its own is what a removal gives anyway."""
    created = obj.round_trips[0].config
    tops = (a for a in attributes if len(a.lineage) == 1 and created[a.name] is not None)
    better = config | {a.name: created[a.name] for a in tops if _is_resting(obj, a, config[a.name])}
    if better != config:
        with suppress(Diagnostic):
            trip = obj.write("clear", better)
            unmet = {found.attribute.lineage[0] for found in obj.differences(trip)}
            return better | {name: config[name] for name in unmet}
    return config


def _is_resting(obj: TestObject, attribute: Attribute, value: Any) -> bool:
    """Whether it is what the attribute has when it isn't set."""
    filled = obj.trial.filled.get(attribute.lineage)
    return is_vacant(attribute, value) if filled is None else bool(plain(value) == filled)


def fix_removal(obj: TestObject, attribute: Attribute, trip: RoundTrip) -> Fix | None:
    """Find the fix for a value that a sample's own update failed to remove."""
    return _Removals(obj, trip.earlier or trip.config, [attribute]).fix(attribute, trip.config)


class _Removals:
    def __init__(self, obj: TestObject, full: Object, attributes: list[Attribute]) -> None:
        self._obj, self._full, self._attributes = obj, full, attributes

    def check(self, attribute: Attribute) -> Iterator[StepDiagnostic]:
        name, config = path_text(attribute.lineage), _without(self._full, [attribute])
        if self._replaces(config, self._obj.revision):
            return
        error = None
        try:
            is_shown = self._set(attribute, self._obj.revision)
            kept = self._remove(attribute, config, self._obj.revision)
        except Gone as gone:
            raise gone.add(
                f"This was after the removal of {name}, which may have put it out of reach."
            ) from None
        except Diagnostic as raised:
            self._obj.call().check()
            error, detail = raised, f"Removing {name} failed. {first_paragraph(raised)}"
        else:
            if not (is_shown or kept):
                detail = f"No read shows {name}, so none shows that its removal took effect."
                yield StepDiagnostic("clear", attribute.place, detail, is_tip=True)
            if not kept:
                return
            detail = (
                f"{name} was removed, and the API still has {shown(attribute, kept[0], self._obj.secrets)}."
            )
        if error and self._is_immutable(attribute, error):
            fix = self._obj.try_edit(Edit(attribute.place, {"force_new": True}), REFUSES_CHANGE, bool)
            yield StepDiagnostic("clear", attribute.place, detail, fix)
            return
        # It may object to a value that doesn't change, such as a name that is "taken".
        edit = only_changes(self._obj.entry.requests["update"][-1]) if error else None
        cleared = partial(self._is_cleared, attribute, config)
        if edit and (fix := self._obj.try_edit(edit, _CLEARED, cleared)):
            yield StepDiagnostic("clear", edit.place, detail, fix)
            return
        # Some values can only go together, such as an amount and its unit.
        wider = self._wider(attribute, error) if error else []
        if any(self._is_cleared(attribute, other, self._obj.revision) for other in wider):
            return
        fixes = chain(
            (self.fix(attribute, other) for other in (config, *wider)), self._fix_as_created(attribute)
        )
        fix = next(filter(None, fixes), None)
        if not fix and attribute.type.kind == "object":
            # An API that merges objects has to be told of each part, which a `clear` of the parts does.
            parts = removable(self._obj, attribute.children, dig(self._full, attribute.lineage))
            yield from (fixed := [found for part in parts for found in self.check(part) if found.fix])
            if fixed and self._is_cleared(attribute, config, self._obj.revision):
                return
        diagnostic = StepDiagnostic("clear", attribute.place, detail + _NO_WAY * (not fix), fix)
        if not fix:
            self._obj.unremovable[attribute.lineage] = diagnostic
        yield diagnostic

    def check_if_possible(self, attribute: Attribute) -> Iterator[StepDiagnostic]:
        """Report a failed removal only if a key mends it, since the API may well need the value."""
        config, revision = _without(self._full, [attribute]), self._obj.revision
        if self._replaces(config, revision) or self._is_cleared(attribute, config, revision):
            return
        if fix := self.fix(attribute, config):
            yield StepDiagnostic("clear", attribute.place, f"Removing {attribute.name} failed.", fix)

    def _is_immutable(self, attribute: Attribute, error: Diagnostic) -> bool:
        """Whether the API says that it can't change, and no update has changed it."""
        written = [values_of(self._obj, attribute, trip.config) for trip in self._obj.round_trips]
        return bool(IMMUTABLE.search(Refusal(error, [], {}).text)) and all(
            one == written[0] for one in written
        )

    def check_all(self, attributes: list[Attribute]) -> Iterator[StepDiagnostic]:
        obj = self._obj
        attributes = self._in_place(attributes)
        if len(attributes) < 2:
            return
        obj.write("clear", self._full)
        for found in obj.differences(obj.write("clear", _without(self._full, attributes))):
            still = shown(found.attribute, found.found, obj.secrets)
            detail = f"With all optional values removed, the API has {still} for {path_text(found.path)}."
            yield StepDiagnostic("clear", found.attribute.place, detail)

    def _wider(self, attribute: Attribute, error: Diagnostic) -> list[Object]:
        """Return configurations that lack more: what the refusal names too, and then all that is optional."""
        refusal = Refusal(error, list(slots_of(self._obj.entry.attributes, {})), {})
        named = [one.slot.attribute.lineage for one in refusal.certain + refusal.guesses]
        others = [a for a in self._attributes if a.lineage in named and a is not attribute]
        groups = [[attribute, *others]] * bool(others) + [self._attributes] * (len(self._attributes) > 1)
        return [_without(self._full, self._in_place(group)) for group in groups]

    def _in_place(self, attributes: list[Attribute]) -> list[Attribute]:
        return [a for a in attributes if not self._replaces(_without(self._full, [a]), self._obj.revision)]

    def _set(self, attribute: Attribute, revision: Revision) -> bool:
        """Make sure that the attribute is set. Return whether a read shows a value for it."""
        obj = self._obj
        is_stored = values_of(obj, attribute, obj.state) == values_of(obj, attribute, self._full)
        if not (is_stored and (self._shown(attribute, revision) or attribute.returned != "always")):
            obj.write("clear", self._full, revision)
        return bool(self._shown(attribute, revision)) or is_vacant(
            attribute, dig(self._full, attribute.lineage)
        )

    def _remove(self, attribute: Attribute, config: Object, revision: Revision) -> list[Any]:
        """Write `config`, which lacks the attribute. Return what the API still has of its value."""
        trip = self._obj.write("clear", config, revision)
        if attribute.returned != "always":
            return self._shown(attribute, revision)
        differences = self._obj.differences(trip, revision)
        return [
            d.found for d in differences if d.attribute.lineage[: len(attribute.lineage)] == attribute.lineage
        ]

    def _shown(self, attribute: Attribute, revision: Revision) -> list[Any]:
        """Return what the latest read shows for the attribute, if only a mask. Empty values are left out."""
        obj = self._obj
        if not obj.entry.readable:
            return []
        if attribute.returned == "always":
            values = values_of(obj, attribute, obj.latest().state_values(obj.call(revision)))
        else:
            fields = (
                attribute_at(obj.entry.attributes, attribute.lineage[: end + 1]).field
                for end in range(len(attribute.lineage))
            )
            values = [dig(obj.latest().object, tuple(name for field in fields for name in field))]
        return [value for value in values if not is_blank(value)]

    def _is_cleared(self, attribute: Attribute, config: Object, revision: Revision) -> bool:
        """Whether a read showed the value, and after a write of `config` shows it as never set."""
        try:
            if not self._set(attribute, revision) or self._remove(attribute, config, revision):
                return False
        except Gone:
            raise
        except Diagnostic:
            self._obj.call().check()
            return False
        filled = self._obj.trial.filled.get(attribute.lineage)
        return all(value == filled for value in self._shown(attribute, revision))

    def fix(self, attribute: Attribute, config: Object) -> Fix | None:
        """Find the `clear` that empties it. Where the API fills in a value, only that one will do."""
        if attribute.default is not None:
            return None
        filled = self._obj.trial.filled.get(attribute.lineage)
        literals = [*_EMPTY.get(attribute.type.kind, [{}, []]), *[None] * self._obj.revision.may_hold_null]
        if filled is not None:
            is_constant = not (attribute.children or attribute.sensitive or GENERATED.search(str(filled)))
            literals = [json_data(attribute.type, filled)] if is_constant else []
        edits = [Edit(attribute.place, {"clear": literal}) for literal in literals]
        if attribute.clear and filled is None:
            edits.append(Edit(attribute.place, {"clear": attribute.clear[0]}, removes=True))
        return self._obj.first_fix(edits, _CLEARED, partial(self._is_cleared, attribute, config))

    def _fix_as_created(self, attribute: Attribute) -> Iterator[Fix | None]:
        """Look for the fix among the create's values, as the update's may turn this one off."""
        created = self._obj.round_trips[0].config
        if created != self._full and values_of(self._obj, attribute, created):
            with suppress(Diagnostic):
                self._obj.write("clear", created)
                yield _Removals(self._obj, created, [attribute]).fix(
                    attribute, _without(created, [attribute])
                )

    def _replaces(self, config: Object, revision: Revision) -> bool:
        """Whether the change from the full configuration to this one would replace the object."""
        obj = self._obj
        state = obj.state | {name: value for name, value in self._full.items() if value is not None}
        return bool(obj.plan(config, obj.stored._replace(state=state, private=b""), revision).replaces)


def _without(config: Object, attributes: list[Attribute]) -> Object:
    def removed(values: Object, lineage: tuple[str, ...]) -> Object:
        name, rest = lineage[0], lineage[1:]
        return values | {name: removed(values[name], rest) if rest and values[name] else None}

    for attribute in attributes:
        config = removed(config, attribute.lineage)
    return config
