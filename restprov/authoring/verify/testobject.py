"""The object that a sample makes in the API, and the reads and writes that verify does on it."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from restprov.api.call import Call
from restprov.api.census import Census
from restprov.api.found import Found, listed
from restprov.api.lookup import find
from restprov.api.next_page import Unpaged
from restprov.api.pages import Pager
from restprov.api.reply import Reply
from restprov.api.report import Exchange, Report
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.results import Fix, Lineage, StepDiagnostic
from restprov.authoring.verify.trial import RoundTrip, Trial
from restprov.lifecycle.apply import apply
from restprov.lifecycle.conditions import with_replacements
from restprov.lifecycle.differences import Difference, DifferenceWarning
from restprov.lifecycle.import_state import start_import
from restprov.lifecycle.ownership import owned
from restprov.lifecycle.plan import Plan, leaf_actions, plan
from restprov.lifecycle.private_formats import load_baseline
from restprov.lifecycle.private_state import Baseline, Origin, Stored
from restprov.lifecycle.read import observe, reconciled
from restprov.lifecycle.reconcile import OnPlan, applied
from restprov.mapping.mapper.align import Node
from restprov.mapping.mapper.identity import identity_of, import_id
from restprov.mapping.mapper.walk import Object, every_value, fill_unknowns, is_vacant
from restprov.mapping.model import Entry
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import map_scalars
from restprov.values.log import log_traceback
from restprov.values.types import Value, plain


class TestObject:
    """A sample's object in the API. The steps read and write it, and try edits to the mapping on it."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.secrets = trial.secrets
        self.stored = Stored(None)
        self.round_trips: list[RoundTrip] = []
        # The replies of the latest operation, logins aside.
        self.replies: list[Reply] = []
        # No delete of ours was accepted, and no read finds it.
        self.has_vanished = False
        # The attributes whose empty value an import doesn't get, since replies leave it out.
        self.omitted: set[Lineage] = set()
        # The attributes that an import gets another value for, with what was said of each.
        self.unimported: dict[Lineage, StepDiagnostic] = {}
        # The attributes that no update removes, with what was said of each.
        self.unremovable: dict[Lineage, StepDiagnostic] = {}
        # The references through which the API has changed another sample's object.
        self.disturbing: dict[Lineage, StepDiagnostic] = {}
        # What the latest apply warned of.
        self._unmet: list[Difference] = []
        # The read after the latest write.
        self._latest: Found | None = None

    @property
    def revision(self) -> Revision:
        return self.trial.revision

    @property
    def entry(self) -> Entry:
        return self.revision.entry

    @property
    def state(self) -> Object:
        assert self.stored.state is not None
        return self.stored.state

    @property
    def was_seen(self) -> bool:
        """Whether any read found the object. If none did, a read can't show that it is gone."""
        return any(trip.found for trip in self.round_trips)

    def label(self, values: Object) -> str:
        """Name the object that has these values, by its type and import ID."""
        return f'{self.entry.type_name} "{import_id(self.revision.mapper, values)}"'

    def leave_alone(self, values: Object) -> None:
        """Name an object that a create answered with and that may be somebody's, unless a sample made it."""
        if (label := self.label(values)) not in map(self.label, self.trial.made_of_resource):
            self.trial.result.left[label] = f"{label} may be somebody's, so it wasn't deleted"

    def call(self, revision: Revision | None = None, *, deleting: bool = False) -> Call:
        """Return a call for one operation. An interruption doesn't stop one that is `deleting`."""
        report = Report()
        report.secrets, report.on_exchange = self.secrets, self.note
        call = Call(self.trial.session, (revision or self.revision).mapper, report)
        if deleting:
            call.stopping = threading.Event()
        return call

    def note(self, exchange: Exchange) -> None:
        if exchange.reply and not exchange.request.confidential:
            self.replies.append(exchange.reply)
            if exchange.reply.status >= 300:  # It may quote an object of another resource, with its secrets.
                self.trial.shared.secrets.learn(map_scalars(exchange.reply.body, _unless_sentence))

    def read(self, revision: Revision | None = None, values: Object | None = None) -> Found:
        """Read the object by the resource's own read, never from pages fetched earlier. Raises Gone."""
        call, values, self.replies = self.call(revision), values or self.state, []
        call.limit_by_timeouts("read", values)
        return find(call, values, fresh=True, refreshing=True)

    def note_unset(self) -> None:
        """Note what the API has made of the attributes that the create left out."""
        trip = self.round_trips[0]
        if trip.found is None:
            return
        state = self.imported(trip.found, self.state).state or {}
        given = {attribute.lineage for attribute, _, _ in every_value(self.entry.attributes, trip.config)}
        shown: dict[Lineage, list[Value]] = {}
        for attribute, value, _ in every_value(self.entry.attributes, state):
            if not is_vacant(attribute, value):
                shown.setdefault(attribute.lineage, []).append(plain(value))
        self.trial.filled |= {key: own[0] for key, own in shown.items() if len(own) == 1 and key not in given}
        self.trial.left_empty |= {a.lineage for a in self.entry.attributes} - given - shown.keys()

    def latest(self) -> Found:
        """Return the read that followed the latest write, and make it if there is none."""
        self._latest = self._latest or self.read()
        return self._latest

    def forget_latest(self) -> None:
        """Note that the object may have been written to by other means."""
        self._latest = None

    def imported(self, found: Found, values: Object, revision: Revision | None = None) -> Stored:
        """Return what an import of the object with this identity stores, if its read gives `found`."""
        call = self.call(revision)
        state, private = start_import(call.mapper, identity_of(call.mapper, values))
        assert state is not None
        return reconciled(call, state, observe(call, found, None), load_baseline(call.mapper, private))

    def items(self, values: Object, revision: Revision | None = None) -> list[Found]:
        """Fetch the list that holds an object with these values, as far as the mapping can page it."""
        call, self.replies = self.call(revision), []
        scope = call.scope(values)
        pager = Pager(call.entry.requests["list"][0], scope)
        found: list[Found] = []
        with suppress(Unpaged):  # The `list` step reports that.
            found.extend(listed(scope, item, pager.last) for item in pager.items(call) if pager.last)
        return found

    def values(self, found: Found, revision: Revision | None = None) -> Object:
        return found.values(self.call(revision))

    def refreshed(self, found: Found, revision: Revision | None = None) -> Stored:
        call = self.call(revision)
        baseline = load_baseline(call.mapper, self.stored.private)
        return reconciled(call, self.state, observe(call, found, None), baseline)

    def plan(self, config: Object, prior: Stored, revision: Revision | None = None) -> Plan:
        call = self.call(revision)
        return plan(call.mapper, config, prior.state, prior.private, call.scope(None))

    def planned_writes(self, config: Object, prior: Stored, revision: Revision | None = None) -> list[Node]:
        """Return each leaf whose change would take an update or a replacement."""
        call, planned = self.call(revision), self.plan(config, prior, revision).state
        assert prior.state is not None
        root, values = (
            call.mapper_for(planned).root,
            fill_unknowns(call.entry.attributes, planned, prior.state),
        )
        root = with_replacements(root, values, prior.state)
        actions = leaf_actions(root, values, prior.state, load_baseline(call.mapper, prior.private))
        return [leaf for leaf, action in actions if action >= OnPlan.UPDATE]

    def write(self, step: str, config: Object, revision: Revision | None = None) -> RoundTrip:
        """Refreshes, plans, applies and reads. A change that would replace the object is left out."""
        call = self.call(revision)
        if self.stored.state and call.entry.readable:
            self.stored = self.refreshed(self._latest or self.read(revision), revision)
        before = self.stored
        if (planned := self.plan(config, before, revision)).replaces:
            config = config | {str(path[0]): self.state[str(path[0])] for path in planned.replaces}
            planned = self.plan(config, before, revision)
        if planned.state == before.state and self._latest:
            return RoundTrip(step, config, before, self._latest, [], [])
        self.apply(call, config, planned.state)
        return self.read_back(step, config, before, revision)

    def read_back(
        self, step: str, config: Object, before: Stored, revision: Revision | None = None
    ) -> RoundTrip:
        """Read the object after a write, and return the two as a round trip."""
        writes = [reply for reply in self.replies if not reply.request.safe]
        found = self._latest = self.read(revision) if self.entry.readable else None
        earlier = self.round_trips[-1].config if self.round_trips else None
        self.trial.writes.append(trip := RoundTrip(step, config, before, found, writes, self._unmet, earlier))
        return trip

    def apply(self, call: Call, config: Object | None, planned: Object | None) -> None:
        """Apply a plan and store the new state, then raise the apply's first error, if any."""
        self.replies, self._latest = [], None
        self.stored = apply(call, config, self.stored, planned)
        if state := self.stored.state:
            # To Terraform each of verify's writes would be a run of its own, which knows nothing of the last.
            Census.of(call).note_made(call, state, False)
        self._unmet = [
            one.difference for one in call.report.diagnostics if isinstance(one, DifferenceWarning)
        ]
        for diagnostic in call.report.diagnostics:
            if not diagnostic.warning:
                log_traceback(diagnostic, self.secrets.mask)
                raise diagnostic

    def differences(self, trip: RoundTrip, revision: Revision | None = None) -> list[Difference]:
        """Return the values that read back differently, as `revision` reads and compares them."""
        if trip.found is None:
            return []
        call, (state, private) = self.call(revision), trip.before
        planned, seen = self.plan(trip.config, trip.before, revision).state, observe(call, trip.found, None)
        root = call.mapper_for(planned).root
        if state and trip.earlier:
            # Until an edit made a collection shared, the state took in what others had added to it.
            state = owned(root, trip.earlier, state, Baseline(call.mapper, Origin.IMPORTED))
        earlier, fresh = load_baseline(call.mapper, private), Baseline(call.mapper)
        return applied(root, planned, seen, state, earlier, fresh, written=True).differences

    def first_fix(
        self, edits: Iterable[Edit], evidence: str, works: Callable[[Revision], object]
    ) -> Fix | None:
        return next(filter(None, (self.try_edit(edit, evidence, works) for edit in edits)), None)

    def try_edit(self, edit: Edit, evidence: str, works: Callable[[Revision], object]) -> Fix | None:
        """Keeps the edit if `works` holds for the mapping that has it."""
        revision = self.revision.edited(edit)
        try:
            if revision is None or not works(revision):
                return None
        except Diagnostic:
            self.call().check()  # An interruption says nothing about the edit.
            return None
        self.trial.revision = revision
        return Fix(edit, evidence)


def _unless_sentence(data: Any) -> Any:
    """Return a refusal's value, or None for a message. Those stand under the names of fields too."""
    return None if isinstance(data, str) and " " in data and "\n" not in data else data
