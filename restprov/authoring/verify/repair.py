"""Changes a sample's values until the API accepts them, guided by what its refusals say.

A value that the API complains of gets others in turn, and an optional one is given up in the end. Where a
refusal names nothing, a binary search finds the value that causes it.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from restprov.api.existence import ExistsAlready
from restprov.authoring.samples.texts import PREFIX
from restprov.authoring.samples.unused_ids import out_of_reach
from restprov.authoring.verify.alternatives import Alternatives
from restprov.authoring.verify.complaints import (
    DUPLICATE,
    IMMUTABLE,
    REFUSES_CHANGE,
    REQUIRED,
    UNWANTED,
    Complaint,
    Refusal,
    missing_keys,
)
from restprov.authoring.verify.configurations import referred_samples
from restprov.authoring.verify.create import NameTaken
from restprov.authoring.verify.edits import Edit, retyped
from restprov.authoring.verify.missing_fields import additions
from restprov.authoring.verify.referents import Proposal
from restprov.authoring.verify.results import Fix, StepDiagnostic, first_paragraph
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.slots import Digit, Slot, optional_around, optional_slots, renamed, slots_of
from restprov.authoring.verify.trial import Trial
from restprov.mapping.model import attribute_at
from restprov.mapping.source_location import Steps
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import ABSENT
from restprov.values.paths import path_text
from restprov.values.types import PRIMITIVES

# The most writes that one repair sends.
MAX_WRITES = 90
# How many other values an optional attribute gets before it is given up.
_OPTIONAL_TRIES = 2
_GUESSES_EACH = 5
_NOT_FOUND = 404
_EXPECTED_TYPE = r"(?i)(?:expected|valid|must be|should be|of type)\W+(?:an? )?(?:valid )?(\w+)"
_TYPES = {
    "int": "integer",
    "number|float": "number",
    "bool": "bool",
    "str": "string",
    "list|array": "list(string)",
    "dict|object|map": "dynamic",
}


class _GiveUp(Exception):
    pass


class _Needed(Exception):
    """Starts a binary search over, with one value fewer to leave out."""


class Repair:
    """One search for values that `attempt` accepts. For an update, `accepted` has the object's values now."""

    def __init__(
        self, trial: Trial, attempt: Callable[[Values], Diagnostic | None], accepted: Values | None = None
    ) -> None:
        self._trial, self._attempt = trial, attempt
        self._step, self._accepted = "create" if accepted is None else "update", accepted or {}
        self._alternatives = Alternatives(trial)
        self._writes = 0
        self._is_renamed = False
        self._tried: dict[Steps, list[Proposal]] = {}
        # Whether a refusal has named no field.
        self.has_searched = False
        # What the API said to the values that came furthest.
        self.obstacle = ""
        # The slots that the API has asked for, which are never given up.
        self._needed: set[Steps] = set()
        self._signatures: set[str] = set()
        # By a refusal's signature, the slot that the last search blamed for it.
        self._culprits: dict[str, Slot] = {}
        # By slot, an edit of the mapping that is on trial, and the edit that undoes it.
        self._edits: dict[Steps, tuple[StepDiagnostic, Edit | None]] = {}
        # The fixes that make the mapping send more fields.
        self._additions: list[StepDiagnostic] = []

    def run(self, values: Values, error: Diagnostic) -> Values | None:
        """Return values that the API has accepted in place of those that it refused with `error`, or None."""
        refusal: Refusal | None = self._read(error, values)
        before = self._trial.revision
        try:
            while refusal:
                # That a guess breaks the mapping's own rules says nothing of the sample.
                if refusal.signature not in self._signatures and (refusal.status or not self.obstacle):
                    self.obstacle = first_paragraph(refusal.error)
                self._signatures.add(refusal.signature)
                values, refusal = self._advance(values, refusal)
        except _GiveUp:
            return None
        finally:
            for steps in list(self._edits) if refusal else ():
                self._undo(steps)
            if refusal and self._additions:
                self._trial.revision = before
        for diagnostic in self._additions:
            self._trial.result.add(diagnostic)
        for diagnostic, undo in self._edits.values():
            if diagnostic.fix and (undo or self._edit(diagnostic.fix.edit)):
                self._trial.result.add(diagnostic)
        self.note_lookups(values)
        return values

    def note_lookups(self, accepted: Values) -> None:
        for note in self._alternatives.lookups.notes(accepted):
            self._trial.result.add(note)

    def _advance(self, values: Values, refusal: Refusal) -> tuple[Values, Refusal | None]:
        """Get past one refusal. Return the new values, and what the API says of those."""
        changed = values
        if isinstance(refusal.error, ExistsAlready | NameTaken) and not self._is_renamed:
            changed = renamed(self._trial.revision.entry.attributes, values, Digit.REPAIRED)
            self._is_renamed = True
            required = [a.name for a in self._trial.revision.entry.attributes if a.required]
            if all(changed.get(name) == values.get(name) for name in required):
                changed = self._alternatives.referents.apart(changed)
        for complaint in refusal.certain:
            changed = self._answer(complaint, changed)
        self.has_searched |= changed == values
        if changed == values and (culprit := self._culprit(values, refusal)):
            self._culprits[refusal.signature] = culprit
            changed = self._answer(Complaint(culprit, refusal.text), values)
        if changed != values:
            return changed, self._try(changed)
        if self._step == "create" and (further := self._add_field(values, refusal)):
            return further
        for slot, guess in self._guesses(values, refusal):
            other = self._try(guess)
            is_own = other and _is_own_objection(slot, values, refusal, other)
            # A guess is no progress if it breaks the mapping's own rules, or leads the path nowhere.
            is_lost = other and (not other.status or (slot.attribute.in_path and other.status == _NOT_FOUND))
            if other is None or not (other.signature in self._signatures or is_own or is_lost):
                self._needed.add(slot.steps)
                return guess, other
        raise _GiveUp

    def _add_field(self, values: Values, refusal: Refusal) -> tuple[Values, Refusal | None] | None:
        """Make the mapping send a field that the API misses. Return what follows, if that is any progress."""
        trial, before = self._trial, self._trial.revision
        for addition in additions(trial, self._alternatives, refusal, values):
            trial.revision = addition.revision
            try:
                other = self._try(addition.values)
            finally:
                tried, trial.revision = trial.revision, before
            blamed = [one.slot.field for one in other.certain] if other and addition.is_null else []
            is_new = other is None or (other.status and other.signature not in self._signatures)
            if is_new and (addition.field,) not in blamed:
                detail = f"The mapping doesn't send {addition.field}. {first_paragraph(refusal.error)}"
                fix = Fix(addition.edit, "A create is accepted with it, and refused without.")
                self._additions.append(StepDiagnostic("create", before.entry.place, detail, fix))
                trial.revision = tried
                return addition.values, other
        return None

    def _answer(self, complaint: Complaint, values: Values) -> Values:
        """Return the values with the next thing to try for one complaint. They stay if nothing is left."""
        slot = complaint.slot
        if self._step == "update" and IMMUTABLE.search(complaint.text):
            return self._keep(complaint, values)
        self._undo(slot.steps)
        if slot.get(values) is ABSENT and REQUIRED.search(complaint.text):
            around = self._dispensable(slot.parent)
            # Nothing can give it a value, so the optional object that needs it has to go.
            is_hopeless = not any(self._alternatives.values(complaint, self._slots(values), values))
            if around and around.get(values) is not ABSENT and is_hopeless:
                return self._reverted(values, [around])
            self._need(slot)
        if UNWANTED.search(complaint.text) and (slot.is_key or slot.attribute.optional):
            return self._reverted(values, [slot])
        if rest := _without_quoted(slot.get(values), complaint.text):
            return slot.put(values, rest)
        holder, tried = self._dispensable(slot), self._tried.setdefault(slot.steps, [])
        for proposal in (
            self._proposals(complaint, values) if len(tried) < _OPTIONAL_TRIES or not holder else ()
        ):
            is_new = proposal not in tried and proposal != [(slot, slot.get(self._accepted))]
            if is_new and (changed := self._alternatives.taken(values, proposal)) != values:
                tried += [proposal]
                return changed
        return self._reverted(values, [holder]) if holder else values

    def _proposals(self, complaint: Complaint, values: Values) -> Iterator[Proposal]:
        """Yield a value of the type that the API expects, if that is another, and then other values."""
        slot, attribute = complaint.slot, complaint.slot.attribute
        words = " ".join(re.findall(_EXPECTED_TYPE, complaint.text)).lower()
        expected = [type_ for start, type_ in _TYPES.items() if re.search(rf"\b({start})", words)]
        has_own_type = (
            attribute.type.kind in PRIMITIVES and not slot.is_key and slot.get(values) is not ABSENT
        )
        if (
            has_own_type
            and len(expected) == 1
            and expected[0] != attribute.type.kind
            and not self._tried[slot.steps]
        ):
            edit, before = retyped(attribute, expected[0]), self._trial.revision.keys_at(attribute.place)
            if self._edit(edit):
                detail = f"{path_text(attribute.lineage)} has the type {attribute.type}: {complaint.text}"
                fix = Fix(edit, "With it, the API accepted the value.")
                self._edits[slot.steps] = (
                    StepDiagnostic(self._step, attribute.place, detail, fix),
                    Edit(attribute.place, before),
                )
                new = slot._replace(attribute=attribute_at(self._trial.revision.entry.attributes, slot.steps))
                yield from islice(self._alternatives.values(Complaint(new, ""), [], values), 1)
                self._undo(slot.steps)
        slots = self._slots(values)
        # An earlier proposal may have changed its type, which is undone by now.
        own = next((other for other in slots if other.steps == slot.steps), slot)
        yield from self._alternatives.values(complaint._replace(slot=own), slots, values)

    def _keep(self, complaint: Complaint, values: Values) -> Values:
        """Leave values as they were created, since the API says that they can't change."""
        steps = complaint.slot.steps[: -1 if complaint.slot.is_key else None]
        slots = [slot for slot in self._changes(values) if slot.steps[: len(steps)] == steps]
        for slot in slots:
            # Of an object's parts, each has to be refused by itself.
            alone = self._try(slot.put(self._accepted, slot.get(values))) if len(slots) > 1 else None
            if len(slots) == 1 or (alone and IMMUTABLE.search(alone.text)):
                detail = f"{path_text(slot.attribute.lineage)} can't be changed: {complaint.text[:200]}"
                fix = Fix(Edit(slot.attribute.place, {"force_new": True}), REFUSES_CHANGE)
                self._edits[slot.steps] = StepDiagnostic("update", slot.attribute.place, detail, fix), None
        return self._reverted(values, [slot for slot in slots if slot.steps in self._edits] or slots)

    def _culprit(self, values: Values, refusal: Refusal) -> Slot | None:
        """Find the optional or changed value without which the API has this objection no more."""
        changes = self._changes(values)
        if (known := self._culprits.get(refusal.signature)) in changes:
            return known

        def objects(reverted: list[Slot]) -> bool:
            other = self._try(self._reverted(values, reverted))
            if other and other.signature != refusal.signature and (missed := self._missed(other, reverted)):
                self._need(missed)
                raise _Needed
            return other is not None and other.signature == refusal.signature

        try:
            for slot in [one.slot for one in refusal.guesses if one.slot in changes][:2]:
                if not objects([slot]):
                    return slot
            if not changes or objects(changes):
                return None
            first = bisect_left(range(1, len(changes)), True, key=lambda kept: objects(changes[kept:]))
        except _Needed:
            return self._culprit(values, refusal)
        return changes[first]

    def _need(self, slot: Slot) -> None:
        """Never give up the slot, nor the objects around it."""
        self._needed |= {slot.steps[:length] for length in range(1, len(slot.steps) + 1)}

    def _missed(self, refusal: Refusal, removed: list[Slot]) -> Slot | None:
        """Return a value that a create is refused for lacking. Its removal only hides the first objection."""
        if self._step != "create" or not REQUIRED.search(refusal.text):
            return None
        named = [one.slot for one in refusal.named]
        return next((slot for slot in named if slot in removed), None)

    def _guesses(self, values: Values, refusal: Refusal) -> Iterator[tuple[Slot, Values]]:
        """Yield a create's values with one guess each, for a refusal that no removal gets past."""
        if self._step != "create":
            return
        slots, named = self._slots(values), {one.slot.steps for one in refusal.certain + refusal.guesses}
        kept = [s for s in slots if s.get(values) is not ABSENT and not self._dispensable(s)]
        # Another parent would part the sample from that parent's children that it refers to, so it goes last.
        parents = self._alternatives.referents.parents(values)
        kept.sort(key=lambda slot: not parents.isdisjoint(referred_samples(slot.get(values))))
        # Many documents call a list required that may be empty.
        for slot in kept:
            if slot.attribute.type.inner and slot.get(values) and (not named or slot.steps in named):
                yield slot, slot.put(values, type(slot.get(values))())
        for complaint in self._suspects(values, refusal, kept, named):
            slot, proposals = complaint.slot, self._alternatives.values(complaint, slots, values)
            if named and slot.steps not in named:
                # Limits that the refusal gives for another value don't show that this one is no ID.
                proposals = (p for p in proposals if all(out_of_reach(s.attribute, v) == v for s, v in p))
            is_likely = complaint in refusal.guesses or slot.steps in self._needed
            for proposal in islice(proposals, None if is_likely else _GUESSES_EACH if complaint.text else 1):
                yield proposal[0][0], self._alternatives.taken(values, proposal)

    def _suspects(
        self, values: Values, refusal: Refusal, kept: list[Slot], named: set[Steps]
    ) -> list[Complaint]:
        """Return the slots to guess at: the named ones, the other `kept` ones, and then the unset ones."""
        text = refusal.text
        documents = [s for s in kept if isinstance(s.get(values), dict) and not s.attribute.children]
        complaints = [Complaint(s, text) for s in documents if missing_keys(text) and REQUIRED.search(text)]
        complaints += refusal.guesses
        # What the API has filed under one field may be due to another's object or kind, but hardly to a text.
        is_open = not refusal.certain or DUPLICATE.search(text)
        others = (s for s in kept if is_open or s.steps in named or PREFIX not in str(s.get(values)))
        complaints += [Complaint(s, text) for s in others if not s.attribute.children]
        own_ids = [(name,) for name in self._trial.revision.entry.identity]
        unset = (s for s in self._slots(values) if s.get(values) is ABSENT and not s.parent)
        complaints += [Complaint(s, "") for s in unset if not (refusal.certain and s.steps in own_ids)]
        firsts: dict[Steps, Complaint] = {}
        for complaint in complaints:
            slot = complaint.slot
            if slot.attribute.deprecated is None and (slot in kept or slot.get(values) is ABSENT):
                firsts.setdefault(slot.steps, complaint)
        return list(firsts.values())

    def _changes(self, values: Values) -> list[Slot]:
        """Return the slots that can be given up: a create's optional ones, or an update's changes."""
        if self._step == "create":
            optional = optional_slots(self._trial.revision.entry.attributes, values)
            return [slot for slot in optional if slot.steps not in self._needed]
        slots = (slot for slot in self._slots(values) if not (slot.attribute.children or slot.is_key))
        return [slot for slot in slots if slot.get(values) != slot.get(self._accepted)]

    def _dispensable(self, slot: Slot | None) -> Slot | None:
        """Return the slot, or the nearest around it, that can go back to what is accepted."""
        spare = (one for one in optional_around(slot) if one.steps not in self._needed)
        return next(spare, None) if self._step == "create" else slot

    def _reverted(self, values: Values, slots: list[Slot]) -> Values:
        for slot in slots:
            if slot.get(values) != slot.get(self._accepted):
                values = slot.put(values, slot.get(self._accepted))
        return values

    def _try(self, values: Values) -> Refusal | None:
        self._writes += 1
        if self._writes > MAX_WRITES or self._trial.is_stopping:
            raise _GiveUp
        error = self._attempt(values)
        return self._read(error, values) if error else None

    def _read(self, error: Diagnostic, values: Values) -> Refusal:
        return Refusal(error, self._slots(values), values)

    def _slots(self, values: Values) -> list[Slot]:
        entry = self._trial.revision.entry
        return list(slots_of(tuple(a for a in entry.attributes if self._trial.sample.may_vary(a)), values))

    def _edit(self, edit: Edit) -> bool:
        revision = self._trial.revision.edited(edit)
        self._trial.revision = revision or self._trial.revision
        return revision is not None

    def _undo(self, steps: Steps) -> None:
        if undo := self._edits.pop(steps, (None, None))[1]:
            self._edit(undo)


def _is_own_objection(slot: Slot, before: Values, earlier: Refusal, later: Refusal) -> bool:
    """Whether the later refusal only objects to a guess for the slot, and so is no progress.

    A value that the API has asked for, or that only lacks a part, is worth another try.
    """
    is_wanted = slot.is_key or slot in [one.slot for one in earlier.named] or REQUIRED.search(later.text)
    is_blamed = any(one.steps[: len(slot.steps)] == slot.steps for one in later.blames_anew(earlier))
    return is_blamed and (slot.get(before) is not ABSENT or not is_wanted)


def _without_quoted(data: Any, text: str) -> list[Any]:
    """Return the elements of a list that a refusal leaves, if it quotes any."""
    elements = data if isinstance(data, list) else []
    kept = [one for one in elements if not re.search(rf"(?<![\w.-]){re.escape(str(one))}(?![\w-])", text)]
    return kept if len(kept) < len(elements) else []
