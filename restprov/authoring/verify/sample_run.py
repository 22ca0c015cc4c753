"""Takes one sample through its steps. Under `--fix` it starts over after a change, a few times at most."""

from collections.abc import Iterator

from restprov.authoring.verify.amendments import (
    drop_missing_references,
    with_creatable,
)
from restprov.authoring.verify.configurations import referred_samples
from restprov.authoring.verify.create import CreateFailed, check_free
from restprov.authoring.verify.fallback import Fallback
from restprov.authoring.verify.lifetime import Lifetime
from restprov.authoring.verify.memberships import pin_order
from restprov.authoring.verify.minimal import check_minimal
from restprov.authoring.verify.results import StepDiagnostic
from restprov.authoring.verify.rounds import Round
from restprov.authoring.verify.settings import NoConsent
from restprov.authoring.verify.slots import optional_slots
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.trial import Trial
from restprov.values.diagnostics import Diagnostic

MAX_ROUNDS = 6


class SampleRun:
    """Runs the steps for one sample, which put their diagnostics into the trial's result."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        # A create has failed in a way that the sample's own would too.
        self._is_blocked = False

    def run(self, *, is_needed: bool) -> None:
        """Run every step but the last delete. `is_needed` says that later samples refer to this one."""
        trial = self.trial
        if trial.fixing:
            drop_missing_references(trial)
        if not referred_samples([trial.created, trial.updated]) <= trial.shared.made.keys():
            return
        self._rounds(is_needed=is_needed)
        # Other samples may refer to any value of one that they need.
        may_fall_back = trial.fixing and not is_needed and "delete" in trial.revision.entry.requests
        if may_fall_back and not trial.is_stopping and (fallback := Fallback(trial)).is_worth_trying:
            trial.withdraw()
            for ending in reversed(trial.endings):
                ending.clean_up()
            fallback.begin()
            self._rounds(is_needed=False)
            fallback.end()

    def _rounds(self, *, is_needed: bool) -> None:
        trial, result, self._is_blocked = self.trial, self.trial.result, False
        if not trial.step("create", self._prepare()) or self._is_blocked:
            return
        accepted_under = trial.revision
        for rounds_left in reversed(range(MAX_ROUNDS if trial.fixing else 1)):
            trial.renew_names()
            lifetime = Lifetime(trial)
            round_, before = Round(trial, lifetime), (trial.created, trial.updated)
            is_there = round_.begin()
            may_repeat = rounds_left > 0 and (trial.may_make_more or trial.sample.is_setting)
            # A fix of the mapping, such as `sent: update`, may have changed what a create sends.
            needs_repair = round_.is_create_refused and not is_there and trial.revision is not accepted_under
            if not (is_there or (needs_repair and may_repeat)):
                break
            if is_there and not (may_repeat and round_.amend()):
                round_.finish()
                if trial.fixing and not may_repeat:
                    round_.amend_unseen()
                # Other samples may refer to any value of one that they need.
                may_drop = trial.fixing and not is_needed
                if not (may_drop and round_.drop_unremovable(may_repeat=may_repeat) and may_repeat):
                    break
            lifetime.clean_up()
            if trial.is_stuck:
                return
            result.diagnostics = [
                one
                for one in result.diagnostics
                if one.fix or one not in round_.diagnostics or one in trial.given_up
            ]
            if needs_repair or trial.created != before[0]:
                trial.replaceable.clear()  # What stood in may be gone.
                accepted_under = trial.revision
                try:
                    trial.created, trial.updated = with_creatable(trial, trial.created, trial.updated)
                except Diagnostic:  # The next round has to make do with what a create accepted.
                    trial.created, trial.updated = before
            if any(lineage[0] not in trial.created for lineage in trial.needed):
                trial.needed.clear()  # Another value has to stand in for the one that went.
                trial.step("create", check_minimal(trial), announce=False)
        if trial.sample.is_setting and not is_needed:  # Others may depend on them, so they go back at once.
            lifetime.clean_up()
        obj = lifetime.obj
        if obj.round_trips and obj.stored.state and not obj.has_vanished:
            if trial.fixing:
                pin_order(trial)
            lifetime.keep()

    def _prepare(self) -> Iterator[StepDiagnostic]:
        """Find values that a create accepts, and try the least of them."""
        trial, entry = self.trial, self.trial.revision.entry
        try:
            if trial.fixing and (trial.may_make_more or trial.sample.is_setting):
                trial.created, trial.updated = with_creatable(trial, trial.created, trial.updated)
            elif trial.may_make_more and optional_slots(entry.attributes, trial.created):
                check_free(TestObject(trial), trial.config(trial.created))
            if trial.may_make_more and entry.readable:
                yield from check_minimal(trial)
        except CreateFailed as failure:
            self._is_blocked = True
            yield failure.diagnostic
        except NoConsent:
            return
