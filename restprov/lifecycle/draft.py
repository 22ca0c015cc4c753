"""An object while its requests run: what is planned, and what their replies have told."""

from contextlib import suppress

from restprov.lifecycle.payload import Payload
from restprov.lifecycle.write_only import with_write_only
from restprov.mapping.language.expression import Scope
from restprov.mapping.mapper.walk import Object, blank, fill_unknowns, holds, map_objects
from restprov.mapping.model import Attribute, Request, Wait
from restprov.rest.build import Overrides
from restprov.rest.call import Call
from restprov.rest.lookup import Found, capture, find, poller
from restprov.rest.reply import Reply
from restprov.rest.runner import send
from restprov.rest.waits import Waiting
from restprov.values.diagnostics import Problem
from restprov.values.types import UNKNOWN, Value, plain


class Draft:
    def __init__(
        self, call: Call, planned: Object, stored: Object | None = None, config: Object | None = None
    ) -> None:
        self.call = call
        self.attributes = call.mapper.attributes
        self.planned = planned
        # The state before this change, which tells what is being removed or renamed.
        self.stored = stored
        # What expressions see as `prior`.
        self.prior = stored
        self._config = config
        # Sent in place of the planned values, since they hold secrets that the plan leaves out.
        self.kept: Object = {}
        # Stands in for the plan's unknowns: stored values at first, then what replies tell.
        self.learned = dict(stored) if stored else blank(self.attributes)
        self._settled: set[str] = set()
        # All that the latest write's reply held, and what in it didn't fit.
        self.told = blank(self.attributes)
        self.misfits: dict[str, Problem] = {}
        # The whole object as it is now, if the last step gave that.
        self.whole: Found | None = None
        self.last: tuple[Reply, Scope] | None = None
        self.written = False
        self.renamed = False
        self._follows_create = False
        call.mapper.hide(call.report.secrets, self.learned)

    @property
    def values(self) -> Object:
        return fill_unknowns(self.attributes, self.planned, self.learned)

    @property
    def located(self) -> Object:
        """The values under which the API has the object just now."""
        values = self.values
        if self.stored and not self.renamed:
            values |= {a.name: self.stored[a.name] for a in self.call.mapper.identity if a.configurable}
        return values

    def find(self, *, fresh: bool = False) -> Found:
        return find(self.call, self.located, fresh=fresh, prior=plain(self.prior))

    def begin_follow_up(self) -> None:
        """For the update that carries what a create can't: `prior` is the object just created."""
        values = self.values
        unsent = (
            a.name for a in self.attributes if a.sent in ("update", "never") and not (a.computed or a.pinned)
        )
        late = (a.name for a in self.attributes if a.sent == "update")
        self.prior = values | {name: self.told[name] for name in (*unsent, *late)}
        self._follows_create = True

    def run(self, request: Request, operation: str) -> None:
        """Sends the request unless it isn't needed, waits if it says so, and learns from the replies."""
        call = self.call
        values = self._to_send
        scope = call.scope(
            values, prior=plain(self.prior), response=self.last[1]["response"] if self.last else {}
        )
        payload = Payload(call.entry, request, operation, values, self.stored)
        if request.mentions("fields"):
            scope["fields"] = payload.fields()
        if request.mentions("current"):
            scope["current"] = payload.current(self.find().object)
        if request.when and not request.when.holds(scope):
            return
        overrides = Overrides(referrer=self.last[0].url if self.last else None)
        if payload.is_patch:
            read = (lambda: self.find().object) if call.entry.readable and self.prior else None
            if not (patch := payload.patch(scope, self._sent_before, read)):
                return
            overrides = overrides._replace(body=patch)
        makes_object = not self.written and (operation in ("create", "open") or self._gets_new_id)
        gone = call.entry.gone if operation in ("delete", "close") and not request.safe else None
        self.whole = None if not request.safe else self.whole
        reply, seen = self.last = send(call, request, scope, overrides, gone=gone, makes_object=makes_object)
        if not request.safe:
            self.written = True
            self.renamed = self.renamed or self._renames(request)
        self._learn(request, reply, seen, operation)
        if request.wait:
            self._wait(request.wait, reply, seen, deleting=operation == "delete")

    @property
    def _to_send(self) -> Object:
        return with_write_only(self.call.mapper, self.values | self.kept, self._config)

    @property
    def _sent_before(self) -> Object | None:
        if self.stored:
            return with_write_only(
                self.call.mapper, self.stored, self._config, unless_changed_from=self.planned
            )
        return self._to_send if self._follows_create else None

    @property
    def _gets_new_id(self) -> bool:
        return any(self.planned[name] is UNKNOWN for name in self.call.entry.identity)

    def _renames(self, request: Request) -> bool:
        old_names = {("prior", name) for name in self.call.entry.identity}
        updates = self.call.entry.requests.get("update", ())
        if not any(old_names & other.path.references for other in updates):
            return True
        # Until a later write still needs the old name, the object may yet be under it.
        later = updates[next((i for i, other in enumerate(updates) if other is request), 0) + 1 :]
        return not any(old_names & other.path.references for other in later if not other.safe)

    def _learn(self, request: Request, reply: Reply, seen: Scope, operation: str) -> None:
        call = self.call
        is_resource = "create" in call.entry.requests
        data, by_capture = reply.object, dict(request.capture)
        # A GET ahead of the first write is about something else, such as the parent.
        may_fill = (
            (self.written or not is_resource) and operation not in ("delete", "close") and reply.status < 300
        )
        if may_fill and (isinstance(data, dict) or (data is not None and not is_resource)):
            misfits: dict[str, Problem] = {}
            self.told = call.mapper.first_reader.read(data, misfits)
            # Unless it is picked out, the `id` in the reply that starts a job is the job's.
            awaited = dict(request.wait.capture) if request.wait and not request.select else {}
            for attribute in self.attributes:
                if attribute.name not in by_capture and attribute.name not in awaited:
                    self._take(attribute, self.told[attribute.name])
            self.misfits |= {name: misfit for name, misfit in misfits.items() if name not in by_capture}
        captures = capture(call, request.capture, seen)
        self._capture(captures)
        if request.complete and may_fill and not request.wait and isinstance(data, dict):
            self.whole = Found(data, reply, seen, captures)

    def _take(self, attribute: Attribute, value: Value) -> None:
        name = attribute.name
        if value is not None and name not in self._settled:
            self.learned[name] = keep_unreturned(attribute, value, self.learned[name])
            # A later step's reply may be about a part of the object, with an ID of its own.
            if name in self.call.entry.identity or attribute.returned == "once":
                self._settled.add(name)

    def _capture(self, captures: Object) -> None:
        self.learned.update(captures)
        self._settled.update(captures)

    def _wait(self, wait: Wait, reply: Reply, seen: Scope, *, deleting: bool) -> None:
        call = self.call
        found: list[Found] = []
        seen = seen | {"self": plain(self._to_send)}

        def read() -> tuple[Reply, Scope]:
            found[:] = [self.find(fresh=True)]
            return found[0].reply, seen | {"response": found[0].scope["response"]}

        waiting = Waiting(call, wait, seen)
        poll = poller(call, wait.request, seen, reply.url) if wait.request else read
        try:
            waiting.run(poll, (reply, seen) if wait.repeats else None, deleting=deleting)
        except Problem:
            with suppress(Problem):  # A job that failed may still name the object that it made.
                self._capture(capture(call, wait.capture, waiting.last[1]) if waiting.last else {})
            raise
        if waiting.last:
            self.last = waiting.last
            self._capture(capture(call, wait.capture, waiting.last[1]))
            self.whole = found[0] if found else None


def keep_unreturned(attribute: Attribute, new: Value, old: Value) -> Value:
    """`new`, with what `old` has of the values that replies don't repeat."""
    if new is None:
        return old if attribute.returned != "always" or attribute.lasting else None
    if old is None or not any(
        holds(child, lambda inner: inner.returned == "once") for child in attribute.children
    ):
        return new

    def combine(one: Object, other: Object | None) -> Object:
        return {
            c.name: keep_unreturned(c, one[c.name], other[c.name] if other else None)
            for c in attribute.children
        }

    return map_objects(attribute, new, old, combine)
