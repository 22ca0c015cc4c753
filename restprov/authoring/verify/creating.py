"""Makes a sample's object, and takes charge of it only if it is certainly new."""

import threading
from collections.abc import Iterator
from contextlib import suppress

from restprov.authoring.verify.absence import unfree_name
from restprov.authoring.verify.edits import first_write
from restprov.authoring.verify.findings import Finding, Fix, first_paragraph
from restprov.authoring.verify.listing import list_key
from restprov.authoring.verify.occupancy import sign_of_occupant
from restprov.authoring.verify.recovery import Recovery, told_by
from restprov.authoring.verify.specimen import Specimen
from restprov.lifecycle.identity import import_id, is_named
from restprov.lifecycle.plan import plan
from restprov.lifecycle.private import Stored
from restprov.mapping.mapper.walk import Object
from restprov.rest.call import Call
from restprov.rest.reply import Gone, Reply, RequestError
from restprov.rest.report import Exchange
from restprov.values.diagnostics import Diagnostic


class Creation:
    def __init__(self, specimen: Specimen, config: Object) -> None:
        self._specimen = specimen
        self._config = config
        self._request = first_write(specimen.entry)
        self._reply: Reply | None = None
        specimen.revision.mapper.hide(specimen.secrets, config)
        self.recovery = Recovery(specimen, plan(specimen.revision.mapper, config, None).state, None)
        # The write may have made an object that we can't name.
        self.unaccounted = False

    def run(self) -> Iterator[Finding]:
        """The object can be tried further if it has a sighting afterwards."""
        specimen, values = self._specimen, self.recovery.values()
        if is_named(specimen.revision.mapper, values):
            try:
                sign = sign_of_occupant(specimen, values)
            except Diagnostic as diagnostic:
                yield unfree_name(specimen, values, diagnostic)
                return
            if sign:
                raise self._not_ours(values, f"{sign}, so nothing was written")
        elif "list" in specimen.entry.requests:
            with suppress(Diagnostic):  # The list has its own step.
                items = (item.values(specimen.call(), strict=False) for item in specimen.items(values))
                earlier = {list_key(specimen.revision, item) for item in items}
                self.recovery = self.recovery._replace(earlier=earlier)
        if failure := self._write():
            fix = self._fix(failure)
            self.unaccounted = self.unaccounted and not fix
            yield Finding("create", self._request.place, first_paragraph(failure), fix)
            if not fix:
                return
            specimen.replies = [self._reply] if self._reply else []
        specimen.sightings.append(specimen.sight("create", self._config, Stored(None)))

    def _fix(self, failure: Diagnostic) -> Fix | None:
        """For a create that the API accepted, where the mapping then didn't find the object."""
        misread = isinstance(failure, Gone) or not isinstance(failure, RequestError)
        if self._reply and misread and self._specimen.entry.readable:
            return self.recovery.fix(self._reply)
        return None

    def _write(self) -> Diagnostic | None:
        specimen, failure = self._specimen, None
        try:
            specimen.carry_out(self._watched(specimen.call()), self._config, self.recovery.planned)
        except Diagnostic as diagnostic:
            failure = diagnostic
        if (state := specimen.stored.state) and self.recovery.was_there(state):
            specimen.stored = Stored(None)
            raise self._not_ours(state, "The create answered with it, and nothing more was sent")
        may_exist = self._reply is not None or (isinstance(failure, RequestError) and failure.uncertain)
        self.unaccounted = may_exist and not state
        return failure

    def _watched(self, call: Call) -> Call:
        """Keeps the reply to the create. If that names an old object, no later step may write to it."""

        def watch(exchange: Exchange) -> None:
            self._specimen.note(exchange)
            reply = None if self._reply or exchange.confidential else exchange.reply
            if reply and reply.method == self._request.method and reply.status < 300:
                self._reply = reply
                with suppress(Diagnostic):
                    _, told = told_by(reply, self._specimen.revision)
                    if self.recovery.was_there(self.recovery.values(told)):
                        call.stopping = threading.Event()
                        call.stopping.set()

        call.report.on_exchange = watch
        return call

    def _not_ours(self, values: Object, how: str) -> Diagnostic:
        mapper = self._specimen.revision.mapper
        advice = "verify leaves such objects alone, also under `adopt`. Give the sample a name that is free."
        subject = f'{mapper.entry.type_name} "{import_id(mapper, values)}"'
        return Diagnostic(f"The {subject} was there before.", f"{how}. {advice}")
