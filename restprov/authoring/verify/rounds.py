"""One round of a sample: an object's way from its create to the removal of its optional values."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from restprov.authoring.verify.amendments import (
    amend,
    create_somehow,
    do_without,
    repair_both,
    repair_update,
    with_creatable,
)
from restprov.authoring.verify.clear import check_removals, check_stand_ins, removable
from restprov.authoring.verify.complaints import DUPLICATE, Refusal
from restprov.authoring.verify.create import CreateFailed
from restprov.authoring.verify.differences import DifferenceReporter
from restprov.authoring.verify.duplicates import check_duplicates
from restprov.authoring.verify.import_state import check_import
from restprov.authoring.verify.lifetime import Lifetime, glimpse, is_refusal
from restprov.authoring.verify.lists import check_list
from restprov.authoring.verify.preserve import check_preserved
from restprov.authoring.verify.read import (
    check_complete_reply,
    check_computed,
    check_drift,
    complete_reply_tips,
    proved,
)
from restprov.authoring.verify.results import StepDiagnostic, first_paragraph
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.settings import NoConsent
from restprov.authoring.verify.side_effects import check_referred, restore_referred
from restprov.authoring.verify.trial import Trial
from restprov.authoring.verify.update import check_after_drift, fix_update
from restprov.authoring.verify.witness import drop_harmful_value, refused_witness
from restprov.lifecycle.private_state import Stored
from restprov.mapping.mapper.walk import Object
from restprov.values.diagnostics import Diagnostic

_FAILED = 500
_NAME_KEPT = "A deleted object seems to keep its name, so each run needs others. The sample has new ones."


class Round:
    """One object's way through the steps."""

    def __init__(self, trial: Trial, lifetime: Lifetime) -> None:
        self._trial, self._lifetime, self._obj = trial, lifetime, lifetime.obj
        self._is_witness_due = trial.fixing and trial.may_make_more and not trial.has_called_witness
        trial.has_called_witness = True
        self._reporter = DifferenceReporter(self._obj, partial(glimpse, trial))
        self._start = len(trial.result.diagnostics)
        # What the object has been given last, as the sample writes it and as a configuration.
        self._values = trial.created
        self._config: Object = {}
        # Why the API has refused the update, if nothing got past that.
        self._refusal: Diagnostic | None = None
        # The sample whose witness has failed beside the object.
        self._witness: Trial | None = None
        # The update's values were changed. The tries on the way may have changed the object.
        self._is_repaired = False
        self.is_create_refused = self._has_update_failed = False

    @property
    def diagnostics(self) -> list[StepDiagnostic]:
        return self._trial.result.diagnostics[self._start :]

    def begin(self) -> bool:
        """Create, read, update and import the object. Return whether it is there for further steps."""
        trial, obj, reporter = self._trial, self._obj, self._reporter
        trial.step("create", self._create(trial.created, "create"), announce=False)
        if not obj.round_trips or (obj.entry.readable and not trial.step("read", self._read())):
            return False
        self._call_witness()
        if trial.updated != trial.created:
            trial.step("update", self._update())
            self._call_witness()
        if not (obj.round_trips and obj.stored.state):
            return False
        if obj.entry.readable:
            trial.step("read", reporter.report(self._config), announce=False)
            self._config = reporter.written or self._config
            another = partial(glimpse, trial, trial.created)
            trial.step("import", check_import(obj, self._config, reporter.unfixed, another))
        return True

    def amend(self) -> bool:
        """Change the sample for what this round has shown. Return whether another round is due."""
        fixed = [one for one in self.diagnostics if one.fix and one.step != "import"]
        if self._witness:
            if self._lifetime.remove():
                self._trial.step("create", drop_harmful_value(self._trial, self._witness), announce=False)
            return True
        if amend(self._obj, self._reporter.findings, fixed) or fixed or self._is_repaired:
            return True
        if self._refusal is None or self._trial.has_searched_both:
            return self._spares_others()
        self._trial.has_searched_both = True
        if self._lifetime.remove():
            self._trial.do("update", partial(repair_both, self._trial, self._refusal))
        return True

    def amend_unseen(self) -> None:
        """Take out of the sample what the API doesn't keep, where no further round can try the result."""
        amend(self._obj, self._reporter.findings, [])

    def drop_unremovable(self, *, may_repeat: bool) -> bool:
        """Take the values that no update removes out of the sample. Return whether there were any."""
        if self._has_update_failed:  # Then a removal that fails says nothing of its value.
            return False
        # Only another round's create would show what the API makes of a value that this one had.
        stuck, created = self._obj.unremovable, self._trial.created
        spare = {key: one for key, one in stuck.items() if may_repeat or key[0] not in created}
        return do_without(self._obj, spare, "no update removes it")

    def _call_witness(self) -> None:
        if self._is_witness_due and self._obj.stored.state:
            self._witness = self._witness or refused_witness(self._trial)

    def _spares_others(self) -> bool:
        """Take out the references that change other samples' objects. Return whether there were any."""
        trial, obj = self._trial, self._obj
        if obj.entry.readable:
            trial.step("read", check_referred(obj), announce=False)
        if not do_without(obj, obj.disturbing, "it changes the object that it names", is_tip=True):
            return False
        self._lifetime.clean_up()
        restore_referred(obj)
        return True

    def finish(self) -> None:
        """List the object, remove its optional values, and give them back for the samples that follow."""
        trial, obj, unfixed = self._trial, self._obj, self._reporter.unfixed
        trial.result.proved = proved(obj, unfixed)
        if obj.entry.readable and obj.round_trips[-1].step == "update":
            trial.step("update", check_after_drift(obj, self._config), announce=False)
        if "list" in obj.entry.requests:
            trial.step("list", check_list(obj))
        optional = [a for a in removable(obj, obj.entry.attributes, self._config) if a.lineage not in unfixed]
        if optional and not trial.step("clear", check_removals(obj, self._config, optional)):
            return
        if trial.fixing and trial.needed and obj.entry.readable:
            trial.step("clear", check_stand_ins(obj, self._config), announce=False)
        if trial.fixing:
            trial.step("create", check_duplicates(obj, self._values), announce=False)
        trial.step("create", complete_reply_tips(obj), announce=False)
        if (optional or trial.fixing) and obj.entry.readable:
            trial.do("clear" if optional else "read", partial(obj.write, "update", self._config))

    def _create(self, values: Values, step: str) -> Iterator[StepDiagnostic]:
        trial, obj = self._trial, self._obj
        try:
            self._lifetime.create(values, step)
        except CreateFailed as failure:
            if self._is_name_kept(failure.error):
                yield StepDiagnostic(step, trial.sample.place, _NAME_KEPT, is_tip=True)
                trial.renew_names()
                yield from self._create(trial.created if step == "create" else trial.updated, step)
                return
            self.is_create_refused = is_refusal(failure.error)
            is_once = trial.fixing and "delete" not in obj.entry.requests and not trial.sample.is_setting
            is_open = is_once and is_refusal(failure.error) and not obj.stored.state
            if not (is_open and create_somehow(trial, self._lifetime, failure.error)):
                yield failure.diagnostic._replace(step=step)
                return
            values = trial.created
        except NoConsent as error:
            yield StepDiagnostic(step, trial.sample.place, str(error), is_tip=True)
            return
        self._values, self._config = values, obj.round_trips[0].config
        yield from check_complete_reply(obj)

    def _is_name_kept(self, error: Diagnostic) -> bool:
        """Whether this is the first sign that the name of an object which we have deleted stays taken."""
        trial, keeping = self._trial, self._trial.shared.keeping_names
        refusal = Refusal(error, [], {})
        # Where only the database objects, the API fails.
        is_taken = is_refusal(error) and (DUPLICATE.search(refusal.text) or refusal.status == _FAILED)
        # Under `--fix`, a create with these values has worked before.
        if not (trial.fixing and trial.may_make_more and is_taken) or trial.sample.resource in keeping:
            return False
        keeping.add(trial.sample.resource)
        return True

    def _read(self) -> Iterator[StepDiagnostic]:
        """Read the object a second time, as the next plan would."""
        obj = self._obj
        obj.round_trips.append(again := obj.round_trips[0]._replace(step="read", found=obj.read()))
        if self._trial.result.status("create") != "FAIL":
            yield from check_drift(obj, again)
        yield from check_computed(obj)

    def _update(self) -> Iterator[StepDiagnostic]:
        trial, obj = self._trial, self._obj
        prior, config = obj.stored, trial.config(trial.updated)
        if obj.plan(config, prior).replaces:
            yield from self._replace()
            return
        try:
            trip = obj.write("update", config)
        except Diagnostic as error:
            assert prior.state is not None
            fix, place = fix_update(obj, config, prior.state, error), obj.entry.requests["update"][-1].place
            self._is_repaired = not fix and trial.fixing and is_refusal(error) and repair_update(obj, error)
            if not self._is_repaired:
                self._refusal = None if fix or not is_refusal(error) else error
                yield StepDiagnostic("update", place, first_paragraph(error), fix)
                if not fix:
                    self._has_update_failed = True
                    with suppress(Diagnostic):  # A try may have changed it.
                        obj.write("update", self._config)
                    return
            trip = obj.write("update", trial.config(trial.updated))
            trip = trip._replace(before=Stored(prior.state, obj.stored.private))
        before = obj.round_trips[-1]
        obj.round_trips.append(trip)
        self._values, self._config = trial.updated, trip.config
        yield from check_complete_reply(obj)
        yield from check_preserved(obj, before, trip)

    def _replace(self) -> Iterator[StepDiagnostic]:
        yield from self._reporter.report(self._config)
        if "delete" in self._obj.entry.requests and self._lifetime.remove():
            self._reporter.written, trial = None, self._trial
            if trial.fixing:
                trial.updated, _ = with_creatable(trial, trial.updated, trial.updated)
            yield from self._create(self._trial.updated, "update")
