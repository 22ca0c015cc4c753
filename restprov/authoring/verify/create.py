"""The `create` step: makes a sample's object, and manages it only if it is certainly new."""

import threading
from collections.abc import Iterator
from contextlib import suppress

from restprov.api.call import Call
from restprov.api.errors import Gone, RequestError
from restprov.api.reply import Reply
from restprov.api.report import Exchange
from restprov.authoring.verify.edits import first_write
from restprov.authoring.verify.existence_check import find_existing
from restprov.authoring.verify.gone import existence_check_failed
from restprov.authoring.verify.lists import list_key
from restprov.authoring.verify.recovery import Recovery, parse_create_reply
from restprov.authoring.verify.results import Fix, StepDiagnostic, first_paragraph
from restprov.authoring.verify.testobject import TestObject
from restprov.lifecycle.plan import plan
from restprov.lifecycle.private_state import Stored
from restprov.lifecycle.provenance import NotOurs
from restprov.mapping.mapper.identity import import_id, is_named
from restprov.mapping.mapper.walk import Object
from restprov.values.diagnostics import Diagnostic


class CreateStep:
    """Creates one test object, and remembers what is needed to find it if the create fails."""

    def __init__(self, obj: TestObject, config: Object) -> None:
        self._obj = obj
        self._config = config
        self._request = first_write(obj.entry)
        self._reply: Reply | None = None
        obj.revision.mapper.hide(obj.secrets, config)
        self.recovery = Recovery(obj, plan(obj.revision.mapper, config, None).state, None)
        # The write may have made an object that we can't name.
        self.may_be_orphaned = False

    def run(self) -> Iterator[StepDiagnostic]:
        """Check that the name is free, and create the object. On success it has its first round trip."""
        obj, values = self._obj, self.recovery.values()
        if is_named(obj.revision.mapper, values):
            try:
                existing = find_existing(obj, values)
            except Diagnostic as error:
                yield existence_check_failed(obj, values, error)
                return
            if existing:
                raise self._already_exists(values, f"{existing}, so nothing was written")
        elif "list" in obj.entry.requests:
            with suppress(Diagnostic):  # The list has its own step.
                items = (item.values(obj.call(), strict=False) for item in obj.items(values))
                earlier = {list_key(obj.revision, item) for item in items}
                self.recovery = self.recovery._replace(earlier=earlier)
        if write_error := self._write():
            fix = self._fix(write_error)
            self.may_be_orphaned = self.may_be_orphaned and not fix
            yield StepDiagnostic("create", self._request.place, first_paragraph(write_error), fix)
            if not fix:
                return
            obj.replies = [self._reply] if self._reply else []
        obj.round_trips.append(obj.read_back("create", self._config, Stored(None)))

    def _fix(self, error: Diagnostic) -> Fix | None:
        """Find the fix for a create that the API accepted, but whose object the mapping didn't find."""
        misread = isinstance(error, Gone) or not isinstance(error, RequestError)
        if self._reply and misread and self._obj.entry.readable:
            return self.recovery.fix(self._reply)
        return None

    def _write(self) -> Diagnostic | None:
        obj, error = self._obj, None
        try:
            obj.apply(self._watched(obj.call()), self._config, self.recovery.planned)
        except NotOurs:
            raise
        except Diagnostic as raised:
            error = raised
        if (state := obj.stored.state) and self.recovery.existed_before(state):
            obj.stored = Stored(None)
            raise self._already_exists(state, "The create answered with it, and nothing more was sent")
        may_exist = self._reply is not None or (isinstance(error, RequestError) and error.uncertain)
        self.may_be_orphaned = may_exist and not state
        return error

    def _watched(self, call: Call) -> Call:
        """Make `call` keep the create's reply, and stop if that names an object that existed before."""

        def watch(exchange: Exchange) -> None:
            self._obj.note(exchange)
            reply = None if self._reply or exchange.request.confidential else exchange.reply
            if reply and reply.method == self._request.method and reply.status < 300:
                self._reply = reply
                with suppress(Diagnostic):
                    _, returned = parse_create_reply(reply, self._obj.revision)
                    if self.recovery.existed_before(self.recovery.values(returned)):
                        call.stopping = threading.Event()
                        call.stopping.set()

        call.report.on_exchange = watch
        return call

    def _already_exists(self, values: Object, how: str) -> Diagnostic:
        mapper = self._obj.revision.mapper
        advice = "verify leaves such objects alone, also under `adopt`. Give the sample a name that is free."
        subject = f'{mapper.entry.type_name} "{import_id(mapper, values)}"'
        return Diagnostic(f"The {subject} was there before.", f"{how}. {advice}")
