"""Makes an object with as little as the API accepts, to see what it requires and what it fills in."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial

from restprov.authoring.samples.draft import variants_of
from restprov.authoring.verify.complaints import DUPLICATE, REQUIRED, Refusal
from restprov.authoring.verify.create import CreateFailed
from restprov.authoring.verify.edits import Edit
from restprov.authoring.verify.import_state import check_import
from restprov.authoring.verify.lifetime import glimpse, is_refusal, refusal_of, scratch
from restprov.authoring.verify.results import StepDiagnostic, first_paragraph
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.slots import Digit, Slot, optional_slots, renamed, slots_of, without
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.trial import Trial
from restprov.lifecycle.provenance import NotOurs
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import ABSENT
from restprov.values.paths import path_text

_STAYS_OPTIONAL = " It stays optional, since other values may stand in for it."
_CONDITION = re.compile(r"(?i)\b(or|if|when|unless|either|for)\b")


def check_minimal(trial: Trial) -> Iterator[StepDiagnostic]:
    """Import an object that has only what its create needs. Report optional attributes that it needs."""
    attributes = trial.revision.entry.attributes
    full = renamed(attributes, trial.created, Digit.SECOND)
    spare = optional_slots(attributes, full)
    needed: list[Slot] = []
    error: Diagnostic
    while spare:
        values = without(full, spare)
        try:
            trial.config(values)
        except Diagnostic:  # Its own rules ask for one of them.
            break
        try:
            with scratch(trial, values) as obj:
                other = without(trial.updated, spare)
                # The sample's own object shows those too, and gets their fixes.
                differing = {found.attribute.lineage for found in obj.differences(obj.round_trips[0])}
                yield from check_import(
                    obj, obj.round_trips[0].config, differing, partial(glimpse, trial, other)
                )
            break
        except NotOurs as raised:
            error = raised
        except CreateFailed as failure:
            # Under `--fix`, a create with all values has worked by now.
            if not (trial.fixing or (is_refusal(failure.error) and trial.may_make_more)):
                raise
            error = failure.error
        may_search = is_refusal(error) and trial.may_make_more
        if not may_search or not (more := _needed(trial, full, spare, error)):
            detail = f"No object was made with only the required values. {first_paragraph(error)}"
            yield StepDiagnostic("import", trial.revision.entry.place, detail, is_tip=True)
            return
        # With each go the objects around it.
        needed += [slot for slot in spare if any(one.steps[: len(slot.steps)] == slot.steps for one in more)]
        spare = [slot for slot in spare if slot not in needed]
    # A refusal may have named one that only the last one made unnecessary.
    for slot in [slot for slot in needed[:-1] if not (slot.parent or slot.attribute.children)]:
        if trial.fixing and trial.may_make_more and not refusal_of(trial, without(full, [*spare, slot])):
            needed.remove(slot)
            spare.append(slot)
    trial.needed |= {slot.attribute.lineage for slot in needed}
    # With all of its values it must be accepted, or a refusal without one says nothing of that one.
    if needed and trial.may_make_more and (spare or not refusal_of(trial, full)):
        # Inside an object, what is needed often depends on its other parts.
        for slot in (slot for slot in needed if not slot.parent):
            if fixed := [*_check_required(trial, full, slot)]:
                yield from fixed
            elif not variants_of(slot.attribute):
                detail = (
                    f"{slot.attribute.name} is optional, but a create with only the required values needs it."
                )
                yield StepDiagnostic("create", slot.attribute.place, detail + _STAYS_OPTIONAL, is_tip=True)


def _needed(trial: Trial, full: Values, spare: list[Slot], error: Diagnostic) -> list[Slot]:
    """Return the spare values that a refused create is missing. None, if even all of them don't help."""
    values = without(full, spare)
    refusal = Refusal(error, list(slots_of(trial.revision.entry.attributes, full)), values)
    named = [one.slot for one in refusal.certain if one.slot in spare]
    if named:
        return named
    if named := [one.slot for one in refusal.guesses if one.slot in spare][:1]:
        return named
    if refusal_of(trial, full):
        return []
    kept = bisect_left(
        range(1, len(spare)), True, key=lambda n: not refusal_of(trial, without(full, spare[n:]))
    )
    return [spare[kept]]


def _check_required(trial: Trial, full: Values, slot: Slot) -> Iterator[StepDiagnostic]:
    """Report an attribute that the API wants although it gets all the others, and for no reason in them."""
    values, attribute = without(full, [slot]), slot.attribute
    if any(slot.get(one.created) is ABSENT for one in trial.alike):
        return  # Such an object was made without it, so this one is refused as its duplicate.
    if variants_of(attribute) or not trial.may_make_more:
        return
    if not (error := refusal_of(trial, values)):
        trial.replaceable.add(attribute.lineage)
        return
    slots = list(slots_of(trial.revision.entry.attributes, full))
    refusal = Refusal(error, slots, values)
    others = [one.slot for one in refusal.named if one.slot.steps[0] != slot.steps[0]]
    # Beside a field that it names for certain, another name counts only in a sentence with a condition.
    if _CONDITION.search(refusal.text):
        others += [one.slot for one in refusal.guesses if one.slot.steps[0] != slot.steps[0]]
    is_conditional = bool(others) or refusal.has_variants
    has_modes = any(
        "enum" in (one.attribute.validate or {}) and one.attribute.required for one in slots if not one.parent
    )
    is_said = REQUIRED.search(refusal.text) and any(
        one.slot.steps[: len(slot.steps)] == slot.steps for one in refusal.named
    )
    if is_conditional or DUPLICATE.search(refusal.text) or (has_modes and not is_said):
        return
    edit = Edit(attribute.place, {"required": True}, drops=("optional", "computed", "default", "clear"))
    if fix := TestObject(trial).try_edit(edit, "A create is accepted with it, and refused without.", bool):
        detail = f"A create without {path_text(attribute.lineage)} is refused. {error.detail}"
        yield StepDiagnostic("create", attribute.place, detail.partition("\n")[0], fix)
