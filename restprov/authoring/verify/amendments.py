"""What `--fix` changes in a sample: values that the API refuses, ignores or respells."""

from contextlib import suppress
from functools import partial
from itertools import islice, pairwise
from typing import Any

from restprov.api.errors import RequestError
from restprov.authoring.samples.draft import collected
from restprov.authoring.samples.safety import first_write
from restprov.authoring.samples.texts import PREFIX
from restprov.authoring.samples.unused_ids import is_unused_id
from restprov.authoring.samples.values import Maker, is_valid
from restprov.authoring.verify.configurations import has_reference, referred_samples
from restprov.authoring.verify.create import CreateFailed
from restprov.authoring.verify.differences import NO_KEY, Finding
from restprov.authoring.verify.lifetime import Lifetime, is_refusal, refusal_of, scratch
from restprov.authoring.verify.memberships import members
from restprov.authoring.verify.repair import Repair
from restprov.authoring.verify.results import Lineage, StepDiagnostic
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.slots import Slot, optional_around, optional_slots, slots_of, without
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.trial import Trial
from restprov.lifecycle.differences import Difference
from restprov.mapping.mapper.compare import json_data
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import ABSENT

_FEW_CHOICES = 3
_GIVEN_UP = "\nThe sample now does without it, so that the rest can be tried."
_NO_TARGET = (
    "\nNothing says what to refer to in {}. In the sample, write a reference to an earlier sample there, "
    'such as "{{NAME.id}}", or the ID of an object that verify may build on.'
)


class _Made(Exception):
    """Ends a repair at its first success."""


def drop_missing_references(trial: Trial) -> None:
    """Take out the optional values that refer to a sample whose object wasn't made.

    What an embedded object has copied from that sample is made up instead.
    """
    made, attributes = trial.shared.made.keys(), trial.revision.entry.attributes

    def cleaned(values: Values) -> Values:
        for slot in reversed(optional_slots(attributes, values)):
            values = values if referred_samples(slot.get(values)) <= made else without(values, [slot])
        for slot in (s for s in slots_of(attributes, values) if s.parent and not s.attribute.children):
            is_missing = not referred_samples(slot.get(values)) <= made
            if is_missing and not trial.sample.references.of(trial.revision.entry, slot.attribute):
                maker = Maker(trial.sample.name)
                values = slot.put(values, next(maker.candidates(slot.attribute), slot.get(values)))
        return values

    created, updated = cleaned(trial.created), cleaned(trial.updated)
    if referred_samples([created, updated]) <= made:
        trial.created, trial.updated = created, updated


def with_creatable(trial: Trial, created: Values, updated: Values) -> tuple[Values, Values]:
    """Return values that a create accepts, and the update on top of those. Raises CreateFailed."""
    if not (error := refusal_of(trial, created)):
        return created, updated
    repair = Repair(trial, partial(refusal_of, trial))
    if (repaired := repair.run(created, error)) is None:
        place = trial.revision.entry.requests["create"][0].place
        made_up = ", ".join(_made_up_ids(trial, created))
        detail = repair.obstacle + (_NO_TARGET.format(made_up) if made_up else "")
        raise CreateFailed(error, StepDiagnostic("create", place, detail))
    return repaired, _rebased(created, updated, repaired)


def _made_up_ids(trial: Trial, values: Values) -> list[str]:
    """Name the attributes that have to name another object, and have a value that names none."""
    entry = trial.revision.entry
    parents = set(first_write(entry).path.attributes) - set(entry.identity[-1:])
    return [
        name
        for name, value in values.items()
        if is_unused_id(value) or (name in parents and PREFIX in str(value))
    ]


def create_somehow(trial: Trial, lifetime: Lifetime, error: Diagnostic) -> bool:
    """Repair the create of an object that can't be deleted, so that the first one to be made has to do."""

    def attempt(values: Values) -> Diagnostic | None:
        try:
            lifetime.create(values)
        except Diagnostic as failure:
            refusal = failure.error if isinstance(failure, CreateFailed) else failure
            if lifetime.obj.stored.state or (isinstance(refusal, RequestError) and refusal.uncertain):
                raise
            return refusal
        trial.created, trial.updated = values, _rebased(trial.created, trial.updated, values)
        repair.note_lookups(values)
        raise _Made

    repair = Repair(trial, attempt)
    with suppress(_Made):
        repair.run(trial.created, error)
    return bool(lifetime.obj.round_trips)


def repair_update(obj: TestObject, error: Diagnostic) -> bool:
    """Change the update's values until the API accepts them. Return whether it has."""
    trial = obj.trial

    def attempt(values: Values) -> Diagnostic | None:
        try:
            config = trial.config(values)
        except Diagnostic as invalid:
            return invalid
        try:
            obj.write("update", config)
        except Diagnostic as refusal:
            if not is_refusal(refusal):
                raise
            return refusal
        return None

    repaired = (repair := Repair(trial, attempt, trial.created)).run(trial.updated, error)
    # An update that changes nothing is never sent. That is a way out only if the values were at fault.
    if repaired is None or (repaired == trial.created and repair.has_searched):
        return False
    trial.updated = repaired
    return True


def repair_both(trial: Trial, error: Diagnostic) -> None:
    """Find the values that a create accepts and that spoil every update, and do without them."""

    def attempt(values: Values) -> Diagnostic | None:
        try:
            with scratch(trial, values) as obj:
                obj.write("update", trial.config(_rebased(trial.created, trial.updated, values)))
        except Diagnostic as refusal:
            if trial.is_stuck:
                raise
            return refusal.error if isinstance(refusal, CreateFailed) else refusal
        return None

    if (repaired := Repair(trial, attempt).run(trial.created, error)) is not None:
        trial.created, trial.updated = repaired, _rebased(trial.created, trial.updated, repaired)


def amend(obj: TestObject, findings: list[Finding], fixed: list[StepDiagnostic]) -> bool:
    """Change the sample for what one round has shown. Return whether anything changed."""
    trial = obj.trial
    before = trial.created, trial.updated
    slots = {slot.attribute.lineage: slot for slot in slots_of(obj.entry.attributes, trial.updated)}
    for finding in (one for one in findings if one.difference.attribute.lineage in slots):
        slot = slots[finding.difference.attribute.lineage]
        is_new_value = finding.trip.step == "update" and slot.get(before[0]) != slot.get(before[1])
        if not finding.diagnostic.fix:
            _give_up(trial, slot, finding, is_new_value=is_new_value)
        elif slot.attribute.compare == "echo":
            _respell(trial, slot, finding)
    do_without(obj, obj.unimported, "no import gets it")
    # An update that replaces the object would try no other change in place.
    edited = [one.place.steps for one in fixed]
    for slot in slots.values():
        if slot.attribute.requires_replace and slot.attribute.place.steps in edited:
            trial.updated = _set(trial.updated, slot, slot.get(trial.created))
    # No import can tell an empty value from none, if the API leaves it out of its replies.
    for slot in (slots[lineage] for lineage in obj.omitted if lineage in slots):
        if slot.attribute.optional and slot.attribute.updatable and slot.get(trial.created):
            trial.updated = _set(trial.updated, slot, ABSENT)
    return before != (trial.created, trial.updated)


def do_without(
    obj: TestObject, diagnostics: dict[Lineage, StepDiagnostic], why: str, *, is_tip: bool = False
) -> bool:
    """Take these optional attributes out of the sample, and keep them reported. Return whether any went."""
    trial = obj.trial
    before = trial.created, trial.updated
    for slot in slots_of(obj.entry.attributes, trial.updated):
        lineage = slot.attribute.lineage
        if lineage in diagnostics and slot.attribute.optional and lineage not in trial.needed:
            trial.created, trial.updated = without(trial.created, [slot]), without(trial.updated, [slot])
            trial.lost[lineage] = why
            _keep_reported(trial, diagnostics[lineage], is_tip=is_tip)
    return before != (trial.created, trial.updated)


def _respell(trial: Trial, slot: Slot, finding: Finding) -> None:
    """Take the API's spelling of each value. An import gives that, so only a block with it plans nothing."""
    for trip, difference in finding.wrong:
        if (theirs := _theirs(difference)) and trip.step == "update":
            trial.updated = _set(trial.updated, slot, theirs)
        elif theirs:
            trial.created = _set(trial.created, slot, theirs)


def _give_up(trial: Trial, slot: Slot, finding: Finding, *, is_new_value: bool) -> None:
    """Replace a value that the API doesn't keep, and that no key explains."""
    attribute, difference, diagnostic = slot.attribute, finding.difference, finding.diagnostic
    before = trial.created, trial.updated
    is_reference = has_reference(slot.get(trial.created))
    member = next(members(trial, attribute), None) if is_reference else None
    if member and (value := collected(attribute.type, member)) != slot.get(trial.created):
        trial.created, trial.updated = _set(trial.created, slot, value), _set(trial.updated, slot, value)
        return
    # Each further choice takes a round, so only a short list is gone through.
    is_short = 0 < len((attribute.validate or {}).get("enum", ())) <= _FEW_CHOICES
    has_next_choice = is_short and difference.found is not None and _next_value(trial, slot) is not None
    holders = (one for one in optional_around(slot.parent) if one.attribute.lineage not in trial.needed)
    if is_new_value:
        trial.updated = _set(trial.updated, slot, slot.get(trial.created))
    elif attribute.optional and (is_reference or not (attribute.lineage in trial.needed or has_next_choice)):
        trial.created, trial.updated = without(trial.created, [slot]), without(trial.updated, [slot])
    elif difference.found is None and (holder := next(holders, None)):
        trial.created, trial.updated = without(trial.created, [holder]), without(trial.updated, [holder])
    elif (value := _theirs(difference) or _next_value(trial, slot)) is not None:
        trial.created, trial.updated = _set(trial.created, slot, value), _set(trial.updated, slot, value)
    if before != (trial.created, trial.updated):
        trial.lost[attribute.lineage] = "the API didn't keep it" + " in an update" * is_new_value
        # That an API ignores a made-up text is no fault of the mapping.
        _keep_reported(trial, diagnostic, is_tip=PREFIX in str(difference.wanted))


def _keep_reported(trial: Trial, diagnostic: StepDiagnostic, *, is_tip: bool) -> None:
    """Keep the diagnostic of a value that the sample has lost, which no later round would show."""
    if diagnostic in (diagnostics := trial.result.diagnostics):
        kept = diagnostic._replace(detail=diagnostic.detail.removesuffix(NO_KEY) + _GIVEN_UP, is_tip=is_tip)
        diagnostics[diagnostics.index(diagnostic)] = kept
        trial.given_up.append(kept)


def _theirs(difference: Difference) -> Any:
    """Return the API's value, if a sample could have it."""
    attribute, found = difference.attribute, difference.found
    if attribute.children or attribute.sensitive or not (any(found) if isinstance(found, list) else found):
        return None
    return data if is_valid(attribute, data := json_data(attribute.type, found)) else None


def _next_value(trial: Trial, slot: Slot) -> Any:
    """Return the value that a draft would have chosen next, if it chose this one."""
    values = (
        [] if slot.attribute.children else [*islice(Maker(trial.sample.name).candidates(slot.attribute), 8)]
    )
    return next((new for old, new in pairwise(values) if old == slot.get(trial.created)), None)


def _set(values: Values, slot: Slot, value: Any) -> Values:
    is_in_reach = slot.parent is None or slot.parent.get(values) is not ABSENT
    return slot.put(values, value) if is_in_reach else values


def _rebased(old: Any, changed: Any, new: Any) -> Any:
    """Make an update's changes, from `old` to `changed`, on the repaired create `new`."""
    if all(isinstance(side, dict) for side in (old, changed, new)):
        members = {key: _rebased(*(s.get(key, ABSENT) for s in (old, changed, new))) for key in new | changed}
        return {key: value for key, value in members.items() if value is not ABSENT}
    if all(isinstance(side, list) and len(side) == 1 for side in (old, changed, new)):
        return [_rebased(old[0], changed[0], new[0])]
    is_alike = type(old) is type(new) and not isinstance(new, dict | list)
    return changed if old == new or (is_alike and changed != old) else new
