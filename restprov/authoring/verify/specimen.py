"""The object that a sample makes, and all that was seen of it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.findings import Fix
from restprov.lifecycle.apply import apply
from restprov.lifecycle.discrepancies import Unmet
from restprov.lifecycle.plan import plan
from restprov.lifecycle.private import Memory, Stored
from restprov.lifecycle.reconcile import Discrepancy, applied, refreshed
from restprov.lifecycle.settle import set_deadline
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Entry
from restprov.redaction.secrets import Secrets
from restprov.rest.call import Call
from restprov.rest.lookup import Found, find, listed
from restprov.rest.pages import Pager
from restprov.rest.reply import Reply
from restprov.rest.report import Exchange, Report
from restprov.rest.session import Session
from restprov.values.diagnostics import Diagnostic


class Sighting(NamedTuple):
    """A write, and what a read gave after it."""

    step: str
    config: Object
    before: Stored
    # None under `read: false`.
    found: Found | None
    # The replies to its writes; none if the plan was empty.
    writes: list[Reply]
    # What apply's own read, just after them, found amiss.
    unmet: list[Discrepancy]

    @property
    def is_create(self) -> bool:
        return self.before.state is None


class Specimen:
    def __init__(self, session: Session, secrets: Secrets, revision: Revision) -> None:
        self._session = session
        self.secrets = secrets
        # The mapping with the fixes found so far, so that one mistake is reported once.
        self.revision = revision
        self.stored = Stored(None)
        self.sightings: list[Sighting] = []
        # The replies of the latest operation, logins aside.
        self.replies: list[Reply] = []
        # What the latest apply warned of.
        self._unmet: list[Discrepancy] = []

    @property
    def entry(self) -> Entry:
        return self.revision.entry

    @property
    def state(self) -> Object:
        assert self.stored.state is not None
        return self.stored.state

    @property
    def was_seen(self) -> bool:
        """A read that never found the object can't show that it is gone."""
        return any(sighting.found for sighting in self.sightings)

    def call(self, revision: Revision | None = None) -> Call:
        report = Report()
        report.secrets, report.on_exchange = self.secrets, self.note
        return Call(self._session, (revision or self.revision).mapper, report)

    def note(self, exchange: Exchange) -> None:
        if exchange.reply and not exchange.confidential:
            self.replies.append(exchange.reply)

    def look(self, revision: Revision | None = None, values: Object | None = None) -> Found:
        """By the resource's own read, and never from pages fetched earlier. Raises Gone."""
        call, values, self.replies = self.call(revision), values or self.state, []
        set_deadline(call, "read", values)
        return find(call, values, fresh=True)

    def items(self, values: Object, revision: Revision | None = None) -> list[Found]:
        """The whole list that holds an object with these values."""
        call, self.replies = self.call(revision), []
        scope = call.scope(values)
        pager = Pager(call.entry.requests["list"][0], scope)
        return [listed(scope, item, pager.last) for item in pager.items(call) if pager.last]

    def values(self, found: Found, revision: Revision | None = None) -> Object:
        return found.values(self.call(revision))

    def refreshed(self, found: Found, revision: Revision | None = None) -> Stored:
        mapper = (revision or self.revision).mapper
        memory = Memory.load(mapper, self.stored.private)
        state = refreshed(mapper.attributes, self.state, self.values(found, revision), memory)
        return Stored(state, memory.dump())

    def write(self, step: str, config: Object, revision: Revision | None = None) -> Sighting:
        """Refreshes, plans, applies and reads. A change that would replace the object is left out."""
        call = self.call(revision)
        if self.stored.state and call.entry.readable:
            self.stored = self.refreshed(self.look(revision), revision)
        before = self.stored
        if replaces := plan(call.mapper, config, before.state, before.private).replaces:
            config = config | {str(path[0]): self.state[str(path[0])] for path in replaces}
        self.carry_out(call, config, plan(call.mapper, config, before.state, before.private).state)
        return self.sight(step, config, before, revision)

    def sight(self, step: str, config: Object, before: Stored, revision: Revision | None = None) -> Sighting:
        writes = [reply for reply in self.replies if reply.method != "GET"]
        found = self.look(revision) if self.entry.readable else None
        return Sighting(step, config, before, found, writes, self._unmet)

    def carry_out(self, call: Call, config: Object | None, planned: Object | None) -> None:
        """Raises the first error, having kept the state that goes with it."""
        self.replies = []
        self.stored = apply(call, config, self.stored, planned)
        self._unmet = [
            diagnostic.discrepancy for diagnostic in call.report.diagnostics if isinstance(diagnostic, Unmet)
        ]
        for diagnostic in call.report.diagnostics:
            if not diagnostic.warning:
                raise diagnostic

    def discrepancies(self, sighting: Sighting, revision: Revision | None = None) -> list[Discrepancy]:
        """How the API differed from the write, as `revision` reads and compares."""
        if sighting.found is None:
            return []
        mapper, (state, private) = (revision or self.revision).mapper, sighting.before
        planned = plan(mapper, sighting.config, state, private).state
        found = self.values(sighting.found, revision)
        return applied(mapper.attributes, planned, found, state, Memory.load(mapper, private))[2]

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
            self.call().check()  # An interruption is no verdict on the edit.
            return None
        self.revision = revision
        return Fix(edit, evidence)
