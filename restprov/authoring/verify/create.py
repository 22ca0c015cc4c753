"""The `create` step: makes a sample's object, and manages it only if it is certainly new."""

from collections.abc import Iterator
from contextlib import suppress

from restprov.api.call import Call
from restprov.api.census import Census
from restprov.api.errors import Gone, RequestError
from restprov.api.reply import Reply
from restprov.api.report import Exchange
from restprov.authoring.samples.safety import first_write
from restprov.authoring.samples.texts import PREFIX
from restprov.authoring.verify.addressing import doubt_of_paths
from restprov.authoring.verify.existence_check import find_existing
from restprov.authoring.verify.gone import existence_check_failed
from restprov.authoring.verify.misfits import check_envelope
from restprov.authoring.verify.recovery import Recovery
from restprov.authoring.verify.results import Fix, StepDiagnostic, first_paragraph
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.twin import Twin, parse_create_reply
from restprov.lifecycle.plan import plan
from restprov.lifecycle.private_state import Stored
from restprov.lifecycle.provenance import NotOurs
from restprov.mapping.mapper.identity import import_id, is_named
from restprov.mapping.mapper.walk import Object, fill_unknowns
from restprov.values.diagnostics import Diagnostic

_OK, _ACCEPTED = 200, 202
_ADVICE = "verify leaves such objects alone, also under `adopt`. Give the sample a name that is free."

_CHECK_PATHS = "Check which field the paths take. If they are right, the next run gets another number."


class NameTaken(Diagnostic):
    """An object has the sample's name already."""


class CreateFailed(Diagnostic):
    """A create has failed with `error`, and no fix got past that. `diagnostic` is what the summary shows."""

    def __init__(self, error: Diagnostic, diagnostic: StepDiagnostic) -> None:
        super().__init__(error.summary, error.detail)
        self.error, self.diagnostic = error, diagnostic


def check_free(obj: TestObject, config: Object) -> StepDiagnostic | None:
    """Raise if an object has this name, or if no read can tell.

    An odd reply may be how the API says that nothing is there. `--fix` goes on with that `gone`, which is
    returned, if the name can't be anybody's.
    """
    trial, mapper = obj.trial, obj.revision.mapper
    values = fill_unknowns(mapper.attributes, plan(mapper, config, None).state, None)
    if not is_named(mapper, values):
        return None
    before = trial.revision
    try:
        existing = find_existing(obj, values)
    except Diagnostic as failure:
        diagnostic = existence_check_failed(obj, values, failure)
        is_ours = trial.sample.has_own_parent or PREFIX in import_id(mapper, values).lower()
        if trial.fixing and diagnostic.fix and is_ours:
            return diagnostic
        if trial.fixing:
            trial.revision, diagnostic = before, diagnostic._replace(fix=None)
        raise CreateFailed(failure, diagnostic) from None
    if existing:
        detail = f"{existing}, so nothing was written. {_ADVICE}"
        error = NameTaken(f"The {obj.label(values)} was there before.", detail)
        raise CreateFailed(error, StepDiagnostic("create", first_write(obj.entry).place, str(error)))
    return None


class CreateStep:
    """Creates one test object, and remembers what is needed to find it if the create fails."""

    def __init__(self, obj: TestObject, config: Object, *, adopting: bool) -> None:
        self._obj, self._config, self._adopting = obj, config, adopting
        self._request = first_write(obj.entry)
        self._reply: Reply | None = None
        planned = plan(obj.revision.mapper, config, None).state
        self._twin = Twin(obj, planned, config)
        self.recovery = Recovery(obj, planned, self._twin)
        # The error of a write that may have made an object which we can't name.
        self.orphaned_by: Diagnostic | None = None
        self._foreign: Object | None = None

    def run(self) -> Iterator[StepDiagnostic]:
        """Check that the name is free, and create the object. Yield the fixes that it took.

        On success the object has its first round trip.
        """
        obj, before = self._obj, self._obj.revision
        assumed = None if self._adopting else check_free(obj, self._config)
        fix = None
        try:
            error = self._write()
            fix = self._fix(error) if error else None
            self._check_paths(None if fix else error)
            if error:
                diagnostic = StepDiagnostic("create", self._request.place, first_paragraph(error), fix)
                if not fix:
                    raise CreateFailed(error, diagnostic)
                yield diagnostic
                self.orphaned_by, obj.replies = None, [self._reply] if self._reply else []
            trip = obj.read_back("create", self._config, Stored(None))
            for diagnostic in check_envelope(obj, trip.found) if trip.found else ():
                yield diagnostic
                trip = trip._replace(found=obj.read(), unmet=[])
                obj.forget_latest()
            obj.round_trips.append(trip)
        except CreateFailed:
            if assumed or fix:  # Neither has been borne out.
                obj.trial.revision = before
            raise
        finally:
            self._twin.delete(obj.stored.state or self._foreign)
        yield from [assumed] if assumed else []

    def _fix(self, error: Diagnostic) -> Fix | None:
        """Find the fix for a create that the API accepted, but whose object the mapping didn't find."""
        misread = isinstance(error, Gone) or not isinstance(error, RequestError)
        if self._reply and misread and self._obj.entry.readable:
            return self.recovery.fix(self._reply)
        return None

    def _check_paths(self, error: Diagnostic | None) -> None:
        """Raise, and forget the object, if nothing has confirmed its paths and they may lead to another."""
        obj, trial, confirmed = self._obj, self._obj.trial, self._obj.trial.shared.confirmed
        if not (error or obj.entry.found_in_list):
            confirmed.add(trial.sample.resource)
        if trial.sample.resource in confirmed or not obj.stored.state:
            return
        doubt = doubt_of_paths(obj, error)
        if doubt:
            label, obj.stored, trial.is_stuck = obj.label(obj.state), Stored(None), True
            trial.result.left[self] = f"{label} wasn't deleted, as its path may lead to another object"
            detail = f"No read has found it by that path. {doubt} {_CHECK_PATHS}"
            error = NotOurs(f"The path of the {label} may lead to another object.", detail)
            raise CreateFailed(error, StepDiagnostic("create", obj.entry.place, str(error)))

    def _write(self) -> Diagnostic | None:
        obj, call, error = self._obj, self._obj.call(), None
        call.entry = call.entry._replace(adopt=self._adopting)
        try:
            obj.apply(self._watched(call), self._config, self.recovery.planned)
        except NotOurs as raised:
            # Behind a job's ID there is still an object of ours.
            self.orphaned_by = raised if self._reply and self._reply.status == _ACCEPTED else None
            raise
        except Diagnostic as raised:
            error = raised
        if state := obj.stored.state:
            self._check_ours(state)
        may_exist = self._reply is not None or (isinstance(error, RequestError) and error.uncertain)
        self.orphaned_by = error if may_exist and not (state or self._adopting) else None
        return error

    def _watched(self, call: Call) -> Call:
        """Make `call` keep the create's reply, and check a doubtful one before anything more is written."""

        def watch(exchange: Exchange) -> None:
            self._obj.note(exchange)
            reply = None if self._reply or exchange.request.confidential else exchange.reply
            if reply and not reply.request.safe and reply.status < 300:
                self._reply = reply
                if reply.status == _OK and not self._knows_existing_objects(call):
                    self._twin.create()
                    returned = None
                    with suppress(Diagnostic):
                        returned = parse_create_reply(reply, self._obj.revision)[1]
                    self._check_ours(self.recovery.values(returned))

        call.report.on_exchange = watch
        return call

    def _knows_existing_objects(self, call: Call) -> bool:
        """Whether the existence check or a scan of the whole list has seen what was there before."""
        values = self.recovery.values()
        return is_named(call.mapper, values) or Census.of(call).take(call, values)

    def _check_ours(self, values: Object) -> None:
        """Raise, and forget the object, if the repeated create hasn't shown that it is new."""
        obj = self._obj
        if is_named(obj.revision.mapper, values) and (doubt := self._twin.doubt(values, obj.revision)):
            obj.stored, self._foreign = Stored(None), values
            obj.leave_alone(values)
            raise NotOurs(f"The {obj.label(values)} may have been there before.", f"{doubt} {_ADVICE}")
