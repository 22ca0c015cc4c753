"""Makes one object and sees to its end: it is deleted, or named as left behind."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from restprov.api.census import Census
from restprov.api.errors import Gone, RequestError
from restprov.api.existence import ExistsAlready
from restprov.authoring.samples.references import is_membership
from restprov.authoring.verify.create import CreateFailed, CreateStep, NameTaken
from restprov.authoring.verify.gone import check_gone, is_gone, is_listed_whole, note_listing
from restprov.authoring.verify.misfits import check_types
from restprov.authoring.verify.results import StepDiagnostic
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.settings import original_settings, restore_settings
from restprov.authoring.verify.slots import Digit, renamed
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.trial import Shared, Trial
from restprov.lifecycle.private_state import Stored
from restprov.lifecycle.provenance import NotOurs, is_stranger
from restprov.mapping.mapper.identity import is_named
from restprov.mapping.mapper.walk import Object
from restprov.values.diagnostics import Diagnostic


class Lifetime:
    """One object of a sample, from its create until it is known to be gone."""

    def __init__(self, trial: Trial) -> None:
        self.obj = TestObject(trial)
        self._trial = trial
        self._create_step: CreateStep | None = None
        # For settings that always exist, their values from before.
        self._original: Object | None = None
        self._is_over = False
        # The API has refused its delete, which it may accept once other objects are gone.
        self._is_refused = False
        trial.endings.append(self)

    def create(self, values: Values, step: str = "create") -> None:
        """Make the object, and record the fixes that it took under `step`. Raises CreateFailed."""
        trial, obj = self._trial, self.obj
        config, obj.round_trips = trial.config(values), []
        if self._original is None:
            self._original = original_settings(obj, config)
        self._create_step = CreateStep(obj, config, adopting=self._original is not None)
        failure = None
        try:
            for diagnostic in self._create_step.run():
                trial.result.add(
                    diagnostic._replace(step=step) if diagnostic.step == "create" else diagnostic
                )
        except CreateFailed as error:
            failure = error
        if (
            obj.stored.state
            and obj.entry.readable
            and not (failure and isinstance(failure.error, RequestError))
        ):
            misfits = [*check_types(obj, config)]
            for diagnostic in misfits:
                trial.result.add(diagnostic)
            # The state and the configuration are of the old types, so it starts over.
            if any(diagnostic.fix for diagnostic in misfits) and trial.may_make_more and self.remove():
                self.create(values, step)
                return
        if failure:
            raise failure
        if self._original is None:
            with suppress(Diagnostic):  # The `read` step reports what doesn't fit.
                obj.note_unset()

    def keep(self) -> None:
        """Leave the object there for later samples to refer to."""
        trial = self._trial
        trial.shared.made[trial.sample.name] = self.obj.state
        if self._original is None:
            trial.last, trial.shared.standing[trial.sample.name] = self, trial

    def clean_up(self) -> None:
        """Delete the object, once. After an interruption, it can be called again."""
        obj, create_step = self.obj, self._create_step
        if self._is_over:
            return
        if self._original is not None:
            self.remove()
        elif create_step and create_step.orphaned_by and not obj.stored.state:
            self._leave(create_step.recovery.values(), "may exist: its create failed with no usable ID")
            if create_step.recovery.search(create_step.orphaned_by):
                del self._trial.result.left[self]
            elif is_named(obj.revision.mapper, create_step.recovery.values()):
                self._trial.is_stuck = True  # Its name was free, and no read says that it still is.
        if obj.stored.state is not None and self._original is None:
            if "delete" in obj.entry.requests:
                self.remove()
            else:
                self._leave(obj.state, 'stays, as its mapping says "delete: false"')
        self._is_over = not self._trial.is_stopping

    def recheck(self) -> None:
        """Look again at an object whose delete failed. It may be gone with its parent, or free to go."""
        obj = self.obj
        with suppress(Diagnostic):
            if not (self._is_still_there() and self._is_refused):
                return
            if is_stranger(obj.call(), obj.state, obj.values(obj.read())):
                # A delete that failed may have worked, and the API may have given the ID out again.
                self._leave(obj.state, "may be somebody's by now, so its delete wasn't sent again")
            else:
                self._delete()

    def _is_still_there(self) -> bool:
        """Whether a read finds an object that was left. If it is gone, forget it, and free its ID."""
        obj, left = self.obj, self._trial.result.left
        if not (self in left and obj.stored.state and obj.was_seen) or obj.has_vanished:
            return False
        if not is_gone(obj):
            return True
        Census.of(obj.call()).forget(obj.call(), obj.state)
        obj.stored = Stored(None)
        del left[self]
        return False

    def remove(self) -> bool:
        """Delete the object, or restore the settings. Return whether nothing of ours is left."""
        trial = self._trial
        if self._original is not None:
            self._leave(self._original, "wasn't restored")
            if trial.step("delete", self._restore(self._original), announce=False):
                self.obj.stored = Stored(None)
        else:
            self._delete()
        is_left = self in trial.result.left
        trial.is_stuck |= is_left or self._is_refused
        return not is_left

    def _restore(self, original: Object) -> Iterator[StepDiagnostic]:
        if lost := restore_settings(self.obj, original):
            self._leave(original, f"wasn't restored: {lost}")
            yield StepDiagnostic("delete", self.obj.entry.place, f"The settings weren't restored: {lost}.")
        else:
            del self._trial.result.left[self]

    def _delete(self) -> None:
        trial, obj, stored = self._trial, self.obj, self.obj.stored
        assert stored.state is not None
        self._leave(stored.state, "wasn't deleted")
        note_listing(obj)
        is_listed = trial.read_fails_when_gone and is_listed_whole(obj)
        self._is_refused = not trial.do("delete", lambda: obj.apply(obj.call(), None, None))
        if self._is_refused:
            with suppress(Diagnostic):  # Some APIs delete an object, and then fail.
                self._is_still_there()
            return
        # The checks, and `recheck`, need its identity.
        obj.stored = stored
        if not any(reply.status < 300 and not reply.request.safe for reply in obj.replies):
            # Nothing shows that it was deleted. One of our own writes may have put it out of reach.
            obj.has_vanished = True
            self._leave(stored.state, "may still exist: it was out of reach before its delete")
            return
        self._leave(stored.state, "may still exist after its delete")
        if obj.was_seen:
            trial.step("gone", self._confirm(is_listed=is_listed), announce=False)
        else:
            del trial.result.left[self]
        if self not in trial.result.left:
            obj.stored = Stored(None)

    def _confirm(self, *, is_listed: bool) -> Iterator[StepDiagnostic]:
        has_gone, diagnostic = check_gone(self.obj, self.obj.round_trips[-1].found, was_listed=is_listed)
        if has_gone:
            del self._trial.result.left[self]
            self._trial.shared.confirmed.add(self._trial.sample.resource)
        if diagnostic:
            yield diagnostic

    def _leave(self, values: Object, why: str) -> None:
        self._trial.result.left[self] = f"{self.obj.label(values)} {why}"


def standing_object(shared: Shared, name: str) -> TestObject | None:
    """Return the object that a finished sample has left for others to refer to."""
    trial = shared.standing.get(name)
    return trial.last.obj if trial and isinstance(trial.last, Lifetime) else None


@contextmanager
def scratch(trial: Trial, values: Values) -> Iterator[TestObject]:
    """Make an object that answers one question, and delete it. Raises CreateFailed."""
    lifetime = Lifetime(trial)
    try:
        lifetime.create(values)
        yield lifetime.obj
    finally:
        lifetime.clean_up()


def refusal_of(trial: Trial, values: Values) -> Diagnostic | None:
    """Try a create. Return the API's refusal or the mapping's, and raise any other failure."""
    try:
        trial.config(values)
    except Diagnostic as error:
        return error
    try:
        with scratch(trial, values):
            return None
    except NotOurs as error:
        return error
    except CreateFailed as failure:
        # An API may ignore a member that it can't add.
        is_ignored = isinstance(failure.error, Gone) and is_membership(trial.revision.entry)
        if trial.is_stuck or not (is_ignored or is_refusal(failure.error)):
            raise
        return failure.error


def glimpse(trial: Trial, values: Values) -> Object | None:
    """Return what the API makes of another object with these values, or None if it can't be made."""
    with suppress(Diagnostic):
        if trial.may_make_more:
            with scratch(trial, renamed(trial.revision.entry.attributes, values, Digit.GLIMPSE)) as obj:
                found = obj.round_trips[0].found
                return found.state_values(obj.call()) if found else None
    return None


def is_refusal(error: Diagnostic) -> bool:
    """Whether the API turned a write down in a way that other values may change."""
    if isinstance(error, ExistsAlready | NameTaken):
        return True
    reply = error.reply if isinstance(error, RequestError) and not isinstance(error, Gone) else None
    return reply is not None and reply.status in (400, 403, 404, 406, 409, 412, 413, 415, 422, 423, 500)
