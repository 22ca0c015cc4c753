"""Finds values that change after their own sample is done: through another sample's writes, or with time.

A configuration holds all the objects at once, so either would show as drift in its next plan.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from restprov.api.errors import Gone
from restprov.api.found import Found
from restprov.authoring.verify.amendments import do_without
from restprov.authoring.verify.configurations import referred_samples
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.lifetime import standing_object
from restprov.authoring.verify.misfits import check_types_in
from restprov.authoring.verify.results import Lineage, StepDiagnostic
from restprov.authoring.verify.slots import optional_slots
from restprov.authoring.verify.testobject import TestObject
from restprov.mapping.mapper.align import Node
from restprov.mapping.model import Attribute
from restprov.values.diagnostics import Diagnostic
from restprov.values.paths import path_text

_VANISHED = "The object is gone since it was written. Another sample's write may have deleted it."
_NOT_COMPUTED = '\n"computed: true" would leave it to the API, but removing it would then have no effect.'


def check_referred(obj: TestObject) -> Iterator[StepDiagnostic]:
    """Report the objects that the sample refers to, and that have changed through it.

    An optional reference goes into `obj.disturbing`, for the sample to do without.
    """
    trial = obj.trial
    optional = [
        s
        for s in optional_slots(obj.entry.attributes, trial.updated)
        if s.attribute.lineage not in trial.needed
    ]
    for name in sorted(referred_samples(trial.updated)):
        with trial.shared.lock:
            other = standing_object(trial.shared, name)
            changed = _changed(other) if other else {}
        if not changed:
            continue
        for slot in (s for s in optional if name in referred_samples(s.get(trial.updated))):
            names = ", ".join(map(path_text, changed))
            detail = f"With {path_text(slot.attribute.lineage)} set, the API changes {names} of {name}."
            obj.disturbing[slot.attribute.lineage] = StepDiagnostic("read", slot.attribute.place, detail)
            yield obj.disturbing[slot.attribute.lineage]


def restore_referred(obj: TestObject) -> None:
    """Give the objects that the sample referred to their own values again."""
    shared = obj.trial.shared
    for name in sorted(referred_samples(obj.trial.sample.data)):
        with shared.lock, suppress(Diagnostic):  # The last check reports what stays.
            if (other := standing_object(shared, name)) and _changed(other):
                other.forget_latest()
                other.write("read", other.trial.config(other.trial.updated))


def check_at_rest(obj: TestObject) -> Iterator[StepDiagnostic]:
    """Read the object once all samples are made, and report what a plan would now change."""
    if not (obj.entry.readable and obj.stored.state):
        return
    try:
        before, found = obj.latest(), obj.read()
    except Gone:
        if not obj.trial.result.mismatches:  # Else its own steps may have put it out of reach.
            yield StepDiagnostic("read", obj.entry.place, _VANISHED)
        return
    # A list that was empty may show its elements only now.
    known = {one.place.steps for one in obj.trial.result.diagnostics if one.step == "read" and not one.fix}
    misfits = [*check_types_in(obj, obj.trial.config(obj.trial.updated), found.object)]
    yield from (one for one in misfits if one.place.steps not in known)
    if any(one.fix for one in misfits):
        return  # The state is of the old types.
    changed = _changed_between(obj, before, found)

    def settles(lineage: Lineage, revision: Revision) -> bool:
        return lineage not in _planned(obj, found, revision)

    configured = {}
    for lineage, leaf in changed.items():
        place, name = leaf.attribute.place, path_text(lineage)
        if leaf.owner.is_unset:
            edits = _edits(obj, leaf.attribute)
            fix = obj.first_fix(edits, "With it, the plan is empty.", partial(settles, lineage))
            detail = f"{name} isn't set, and the API has since set it."
            yield StepDiagnostic("read", place, detail + _NOT_COMPUTED * (not fix), fix)
        else:
            configured[lineage] = StepDiagnostic("read", place, f"{name} has changed since it was written.")
            yield configured[lineage]
    if obj.trial.fixing:
        do_without(obj, configured, "the API changes it later")


def _edits(obj: TestObject, attribute: Attribute) -> Iterator[Edit]:
    """Yield the edits that leave an unset value to the API, and under which a removal still works."""
    if attribute.type.inner or attribute.type.kind in ("dynamic", "json"):
        yield Edit(attribute.place, {"compare": "superset"})
    if not any(attribute.lineage in trial.cleared for trial in obj.trial.alike):
        yield Edit(attribute.place, {"optional": True, "computed": True}, drops=("clear",))


def _changed(obj: TestObject) -> dict[Lineage, Node]:
    """Read the object. Return what a plan would write now, and wouldn't after its sample's last write."""
    with suppress(Gone):  # The check at rest reports that.
        if obj.entry.readable and obj.stored.state:
            return _changed_between(obj, obj.latest(), obj.read())
    return {}


def _changed_between(obj: TestObject, earlier: Found, later: Found) -> dict[Lineage, Node]:
    known = _planned(obj, earlier, obj.revision)
    return {key: leaf for key, leaf in _planned(obj, later, obj.revision).items() if key not in known}


def _planned(obj: TestObject, found: Found, revision: Revision) -> dict[Lineage, Node]:
    config = obj.trial.config(obj.trial.updated)
    writes = obj.planned_writes(config, obj.refreshed(found, revision), revision)
    return {leaf.attribute.lineage: leaf for leaf in writes if leaf.attribute.configurable}
