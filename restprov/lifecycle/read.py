"""ReadResource: brings an object's state up to date. The read after a write does the same for an apply."""

from contextlib import suppress
from typing import NamedTuple

from restprov.api.call import Call
from restprov.api.census import Census
from restprov.api.errors import Elsewhere, Gone
from restprov.api.found import Found
from restprov.api.lookup import find, find_among_many, find_written
from restprov.api.object_checks import is_same_name
from restprov.api.refusals import vanished
from restprov.lifecycle.address import is_elsewhere, not_here, stored_here
from restprov.lifecycle.change import Change, Progress
from restprov.lifecycle.conditions import with_replacements
from restprov.lifecycle.differences import Difference, warning
from restprov.lifecycle.merge import carried_digest
from restprov.lifecycle.ownership import baseline_after, owned
from restprov.lifecycle.private_formats import load_baseline
from restprov.lifecycle.private_state import Baseline, Origin, Stored
from restprov.lifecycle.provenance import is_stranger
from restprov.lifecycle.reconcile import Observed, applied, refreshed
from restprov.lifecycle.revision import is_unmoved, is_vouched_for, vouch_for, warn_if_missed
from restprov.mapping.mapper.compare import equivalent
from restprov.mapping.mapper.identity import import_block
from restprov.mapping.mapper.parts import keep_unreturned
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attribute
from restprov.values.diagnostics import Diagnostic
from restprov.values.types import Value, has_unknown, plain

_ACCEPTED = 202
_PAUSES_AFTER_ACCEPTED = (0.1, 0.2, 0.4, 0.8, 1.5)


def read(call: Call, state: Object, private: bytes) -> Stored:
    """Refresh an object. The state is None only if `gone` held, and any other failure raises."""
    call.hide(state)
    Census.of(call).note_made(call, state, False)
    baseline = load_baseline(call.mapper, private)
    if not call.entry.readable:
        return Stored(state, private)
    call.limit_by_timeouts("read", state)
    has_revision = is_vouched_for(call, state, baseline) and not is_elsewhere(call, state, baseline)
    try:
        if (seen := _observe_anyhow(call, state, baseline, has_revision=has_revision)) is None:
            return Stored(state, private)
    except Gone as gone:
        if is_elsewhere(call, state, baseline):
            raise not_here(call, gone.detail) from None
        if baseline.origin is Origin.UNCONFIRMED:
            _warn_of_dropping(call, state, gone)
        return Stored(None)
    if is_elsewhere(call, state, baseline) and is_stranger(call, state, seen.values):
        raise not_here(call, "A read finds an object there, but with other values than the state has.")
    stored = reconciled(call, state, seen, baseline)
    if has_revision and stored.state:
        warn_if_missed(call, state, stored.state)
    return stored


def check_address(call: Call, state: Object, baseline: Baseline) -> None:
    """Raise if the address has changed since the last read, and one there doesn't show the stored values.

    A saved plan, or one made with no refresh, may be applied to another server.
    """
    if not is_elsewhere(call, state, baseline):
        return
    call.limit_by_timeouts("read", state)
    try:
        found = find(call, state, fresh=True)
    except Gone as gone:
        raise not_here(call, gone.detail) from None
    root = call.mapper_for(state).root
    now = refreshed(root, state, observe(call, found, state), _copy(call, baseline)).state
    lasting = (a for a in root.children if a.configurable or a.stable)
    if names := [a.name for a in lasting if not equivalent(a, now[a.name], state[a.name])]:
        raise not_here(call, f"{found.reply}, but with another {', '.join(names)} than the state has.")


def reconciled(call: Call, state: Object, seen: Observed, baseline: Baseline) -> Stored:
    """The state and private state that follow from a read."""
    state, baseline, differences = refreshed(call.mapper_for(state).root, state, seen, baseline)
    call.report.diagnostics += map(warning, differences)
    if call.entry.revision and not differences:
        vouch_for(call, state, baseline)
    return stored_here(call, state, baseline)


def _observe_anyhow(call: Call, state: Object, baseline: Baseline, *, has_revision: bool) -> Observed | None:
    """Return what the list or the object's own read shows. None if its revision says that nothing is new."""
    is_complete = any(request.complete for request in call.entry.requests.get("list", ()))
    # An import may name the object by an alias.
    asked_for = None if baseline.origin is Origin.IMPORTING else state
    with suppress(Diagnostic):  # Whatever is wrong with the list, the object's own read decides.
        listed = find_among_many(call, state) if is_complete or has_revision else None
        if listed and has_revision and is_unmoved(call, state, listed):
            return None
        if listed and is_complete:
            seen = observe(call, listed, asked_for, strict=True)
            if _shows_no_change(call, state, seen, baseline):  # A list may lag, or show less than a read.
                return seen
    return observe(call, find(call, state, refreshing=True), asked_for)


def _shows_no_change(call: Call, state: Object, seen: Observed, baseline: Baseline) -> bool:
    """Whether a refresh that saw this would leave the state as it is."""
    if seen.values == state:
        return True
    return refreshed(call.mapper_for(state).root, state, seen, _copy(call, baseline)).state == state


def _copy(call: Call, baseline: Baseline) -> Baseline:
    """Copy a baseline for a trial of the read table, which writes to it."""
    return load_baseline(call.mapper, baseline.dump())


def observe(call: Call, found: Found, asked_for: Object | None, *, strict: bool = False) -> Observed:
    """Flatten what a read gave, under the IDs that it was `asked_for`.

    Another ID in the state would send the next update or delete to another object.
    """
    values = found.values(call) if strict else found.state_values(call)
    for attribute in call.mapper.identity if asked_for else ():
        name, told = attribute.name, values[attribute.name]
        ours = asked_for[name] if asked_for else None
        if ours == told or ours is None or attribute.configurable or not attribute.stable:
            continue
        values[name] = ours
        if told is not None and not _may_be_one_id(call, attribute, ours, told):
            detail = (
                f'{found.reply} with another "{name}" than the one asked for. If the API has merged or '
                "renumbered the object, remove it from the state and import it. If updates give it a new "
                f'{name}, say "stable: false" at {attribute.place}.'
            )
            raise Elsewhere("The read gave another object", detail)
    return Observed(values, found.object)


def _may_be_one_id(call: Call, attribute: Attribute, ours: Value, told: Value) -> bool:
    """Whether the two may name one object. A captured ID needn't be spelled as the object's own field is."""
    captured = (name for request in call.entry.requests["create"] for name, _ in request.capture)
    return is_same_name(attribute, ours, told) or attribute.name in captured


def _warn_of_dropping(call: Call, state: Object, gone: Gone) -> None:
    detail = (
        f"{gone.detail}\nIt hasn't been read since its create, so it may exist all the same. Check the "
        f'resource\'s "read" ({call.entry.place}). If it is there, import it:\n\n'
        f"{import_block(call.mapper, state)}"
    )
    call.report.warn(f"A {call.entry.type_name} that was never found is dropped from the state", detail)


class Outcome(NamedTuple):
    """What the read after a write gives."""

    stored: Stored
    differences: list[Difference]
    # What the API showed.
    seen: Object
    # The warning for fields that the update had to leave out, and that are gone now.
    wiped: Diagnostic | None = None

    def report(self, call: Call) -> Stored:
        """Add the warnings to the call's report, and return what is to be stored."""
        call.report.diagnostics += map(warning, self.differences)
        call.report.diagnostics += [self.wiped] if self.wiped else []
        return self.stored


def read_after_write(call: Call, change: Change, progress: Progress, *, is_new: bool) -> Outcome:
    """Read the object, unless the last reply held all of it, and run the apply table.

    A write that was only accepted may not show yet, so then a read that differs is repeated for a while.
    """
    is_accepted = progress.last_write is not None and progress.last_write.status == _ACCEPTED
    outcome = _outcome(call, change, progress, is_new=is_new)
    for pause in _PAUSES_AFTER_ACCEPTED if is_accepted and call.entry.readable and not progress.whole else ():
        if not outcome.differences:
            break
        call.sleep(pause)
        outcome = _outcome(call, change, progress, is_new=is_new)
    return outcome


def _outcome(call: Call, change: Change, progress: Progress, *, is_new: bool) -> Outcome:
    learned, values = progress.learned, progress.values
    for name, error in progress.errors.items():
        has_no_second_chance = call.entry.attribute(name).returned == "once"
        if has_no_second_chance and learned[name] is None and has_unknown(change.planned[name]):
            raise error
    root, earlier, config = call.mapper_for(values).root, change.baseline, change.config or values
    found, seen = None, Observed(learned)
    if call.entry.readable:
        found = progress.whole or _read_back(call, change, progress, is_new)
        read, data = observe(call, found, values)
        seen = Observed(
            {a.name: keep_unreturned(a, read[a.name], learned[a.name]) for a in root.children}, data
        )
    # Where only a replacement could bring the object from what it is to what was asked, none is planned.
    with suppress(Diagnostic):  # The write has gone through, whatever a condition makes of its result.
        root = with_replacements(root, values, seen.values)
    before = change.stored and owned(root, config, change.stored, earlier)
    baseline = baseline_after(root, config, values, earlier, written=progress.written)
    state, _, differences = applied(
        root, change.planned, seen, before, earlier, baseline, written=progress.written
    )
    if (
        found
        and progress.untouched
        and any(r.carries != "nothing" for r in call.entry.requests.get("update", ()))
    ):
        baseline.carried = carried_digest(call, state, found)
    if call.entry.revision and not differences and _shows_no_change(call, state, seen, baseline):
        vouch_for(call, state, baseline)
    return Outcome(
        stored_here(call, state, baseline), differences, seen.values, vanished(progress.dropped, seen.data)
    )


def _read_back(call: Call, change: Change, progress: Progress, is_new: bool) -> Found:
    try:
        return find_written(
            call, progress.located, progress.replied, is_new=is_new, prior=plain(change.prior)
        )
    except Gone as gone:
        if progress.written:
            gone.summary = "The object can't be found after it was written"
            gone.add(f'Check the resource\'s "read" and "identity" ({call.entry.place}).')
        raise
