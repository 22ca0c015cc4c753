"""The read after a write, which gives the new state and baseline, and tells what the API didn't take."""

from typing import NamedTuple

from restprov.api.call import Call
from restprov.api.errors import Gone
from restprov.api.lookup import Found
from restprov.lifecycle.carried import vanished
from restprov.lifecycle.change import Change, Progress
from restprov.lifecycle.differences import Difference, warning
from restprov.lifecycle.merge import carried_digest
from restprov.lifecycle.ownership import note_unowned, owned
from restprov.lifecycle.private_state import Stored
from restprov.lifecycle.read import observe, read_patiently
from restprov.lifecycle.reconcile import Observed, applied
from restprov.mapping.mapper.parts import keep_unreturned
from restprov.values.diagnostics import Diagnostic
from restprov.values.types import has_unknown, plain


class Outcome(NamedTuple):
    stored: Stored
    differences: list[Difference]
    # The warning for fields that the update had to leave out, and that are gone now.
    wiped: Diagnostic | None = None

    def report(self, call: Call) -> Stored:
        """Add the warnings to the call's report, and return what is to be stored."""
        call.report.diagnostics += [
            warning(difference, call.report.secrets) for difference in self.differences
        ]
        call.report.diagnostics += [self.wiped] if self.wiped else []
        return self.stored


def read_after_write(call: Call, change: Change, progress: Progress, *, is_new: bool) -> Outcome:
    """Read the object, unless the last reply held all of it, and run the apply table."""
    learned, values = progress.learned, progress.values
    for name, error in progress.errors.items():
        has_no_second_chance = call.entry.attribute(name).returned == "once"
        if has_no_second_chance and learned[name] is None and has_unknown(change.planned[name]):
            raise error
    root, earlier, config = call.mapper_for(values).root, change.baseline, change.config or values
    found, seen = None, Observed(learned)
    if call.entry.readable:
        found = progress.whole or _read(call, change, progress, is_new)
        read, data = observe(call, found, values)
        seen = Observed(
            {a.name: keep_unreturned(a, read[a.name], learned[a.name]) for a in root.children}, data
        )
    before = change.stored and owned(root, config, change.stored, earlier)
    state, baseline, differences = applied(root, change.planned, seen, before, earlier, progress.written)
    note_unowned(root, config, state, baseline, earlier, written=progress.written)
    if (
        found
        and progress.untouched
        and any(r.carries != "nothing" for r in call.entry.requests.get("update", ()))
    ):
        baseline.carried = carried_digest(call, state, found)
    return Outcome(Stored(state, baseline.dump()), differences, vanished(progress.dropped, seen.data))


def _read(call: Call, change: Change, progress: Progress, is_new: bool) -> Found:
    try:
        return read_patiently(call, progress.located, is_new=is_new, prior=plain(change.prior))
    except Gone as gone:
        if progress.written:
            gone.summary = "The object can't be found after it was written"
            gone.add(f'Check the resource\'s "read" and "identity" ({call.entry.place}).')
        raise
