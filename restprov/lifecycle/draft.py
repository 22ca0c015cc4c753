"""An object while its requests run: what is planned, and what their replies have told."""

from contextlib import suppress
from typing import Any

from restprov.api.build import Overrides
from restprov.api.call import Call
from restprov.api.errors import RequestError
from restprov.api.lookup import Found, capture, find
from restprov.api.poller import Poller
from restprov.api.reply import Reply
from restprov.api.send import send
from restprov.lifecycle.learning import Learned
from restprov.lifecycle.payload import Payload
from restprov.lifecycle.write_only import with_write_only
from restprov.mapping.language.expression import Condition
from restprov.mapping.language.scope import Scope
from restprov.mapping.mapper.walk import Object, fill_unknowns
from restprov.mapping.model import Attribute, Request, Wait
from restprov.values.diagnostics import Diagnostic
from restprov.values.types import UNKNOWN, plain

_REMOVALS = ("delete", "close")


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
        self.learned = Learned(call.mapper, stored)
        # The whole object as it is now, if the last step gave that.
        self.whole: Found | None = None
        self.last: tuple[Reply, Scope] | None = None
        self.written = False
        self.renamed = False
        self._follows_create = False
        call.mapper.hide(call.report.secrets, self.learned.values)

    @property
    def values(self) -> Object:
        return fill_unknowns(self.attributes, self.planned, self.learned.values)

    @property
    def located(self) -> Object:
        """The values under which the API has the object just now."""
        values = self.values
        if self.stored and not self.renamed:
            values |= {a.name: self.stored[a.name] for a in self.call.mapper.identity if a.configurable}
        return values

    def find(self, *, fresh: bool = False) -> Found:
        return find(self.call, self.located, fresh=fresh, prior=plain(self.prior))

    def may_have_written(self, diagnostic: Diagnostic) -> bool:
        """Whether the API may have changed, given that `diagnostic` stopped the requests."""
        return self.written or (isinstance(diagnostic, RequestError) and diagnostic.uncertain)

    def begin_follow_up(self) -> None:
        """For the update that carries what a create can't: `prior` is the object just created."""
        told = self.learned.told
        self.prior = self.values | {a.name: told[a.name] for a in self.attributes if _create_omits(a)}
        self._follows_create = True

    def run(self, request: Request, operation: str) -> None:
        """Sends the request unless it isn't needed, waits if it says so, and learns from the replies."""
        payload = Payload(self.call.entry, request, operation, self._to_send, self.stored)
        scope = self._scope(request, payload)
        if request.when and not request.when.holds(scope):
            return
        overrides = Overrides(referrer=self.last[0].url if self.last else None)
        if payload.is_patch:
            read = self._read_object if self.call.entry.readable and self.prior else None
            if not (patch := payload.patch(scope, self._sent_before, read)):
                return
            overrides = overrides._replace(body=patch)
        if not request.safe:
            self.whole = None
        gone, makes_object = self._gone(request, operation), self._makes_object(operation)
        self.last = send(self.call, request, scope, overrides, gone=gone, makes_object=makes_object)
        reply, seen = self.last
        if not request.safe:
            self.written = True
            self.renamed = self.renamed or self._renames(request)
        self._learn(request, reply, seen, operation)
        if request.wait:
            self._wait(request.wait, reply, seen, deleting=operation == "delete")

    def _scope(self, request: Request, payload: Payload) -> Scope:
        response = self.last[1]["response"] if self.last else {}
        scope = self.call.scope(payload.values, prior=plain(self.prior), response=response)
        if request.mentions("fields"):
            scope["fields"] = payload.fields()
        if request.mentions("current"):
            scope["current"] = payload.current(self._read_object())
        return scope

    def _read_object(self) -> Any:
        return self.find().object

    def _gone(self, request: Request, operation: str) -> Condition | None:
        """A GET within a removal may be about something else, unless it is the object's own read."""
        if operation not in _REMOVALS:
            return None
        reads = self.call.entry.requests.get("read", ())
        is_own_read = bool(reads) and request.path.text == reads[0].path.text
        return self.call.entry.gone if is_own_read or not request.safe else None

    @property
    def _to_send(self) -> Object:
        return with_write_only(self.call.mapper, self.values | self.kept, self._config)

    @property
    def _sent_before(self) -> Object | None:
        if self.stored:
            mapper = self.call.mapper
            return with_write_only(mapper, self.stored, self._config, unless_changed_from=self.planned)
        return self._to_send if self._follows_create else None

    def _makes_object(self, operation: str) -> bool:
        if self.written or operation in _REMOVALS:
            return False
        gets_new_id = any(self.planned[name] is UNKNOWN for name in self.call.entry.identity)
        return gets_new_id or operation in ("create", "open")

    def _renames(self, request: Request) -> bool:
        old_names = {("prior", name) for name in self.call.entry.identity}
        updates = self.call.entry.requests.get("update", ())
        if not any(old_names & other.path.references for other in updates):
            return True
        # Until a later write still needs the old name, the object may yet be under it.
        later = updates[next((i for i, other in enumerate(updates) if other is request), 0) + 1 :]
        return not any(old_names & other.path.references for other in later if not other.safe)

    def _learn(self, request: Request, reply: Reply, seen: Scope, operation: str) -> None:
        is_resource, data = "create" in self.call.entry.requests, reply.object
        # A GET ahead of the first write is about something else, such as the parent.
        is_about_object = (self.written or not is_resource) and operation not in _REMOVALS
        may_fill = is_about_object and reply.status < 300
        if may_fill and (isinstance(data, dict) or (data is not None and not is_resource)):
            self.learned.take_object(request, data, seen)
        captures = capture(self.call, request.capture, seen)
        self.learned.take_captures(captures)
        if request.complete and may_fill and not request.wait and isinstance(data, dict):
            self.whole = Found(data, reply, seen, captures)

    def _wait(self, wait: Wait, reply: Reply, seen: Scope, *, deleting: bool) -> None:
        call = self.call
        seen = seen | {"self": plain(self._to_send)}
        waiting = Poller(call, wait, seen)
        try:
            waiting.run(reply, self.located, deleting=deleting, prior=self.prior)
        except Diagnostic:
            if waiting.last:
                with suppress(Diagnostic):  # A job that failed may still name the object that it made.
                    self.learned.take_captures(capture(call, wait.capture, waiting.last[1]))
            raise
        if waiting.last:
            self.last = waiting.last
            self.learned.take_captures(capture(call, wait.capture, waiting.last[1]))
            self.whole = waiting.found


def _create_omits(attribute: Attribute) -> bool:
    """Whether the new object lacks the planned value."""
    if attribute.sent == "never":
        return not (attribute.computed or attribute.in_path)
    return attribute.sent == "update"
