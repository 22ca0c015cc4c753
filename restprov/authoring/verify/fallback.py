"""The last resort of `--fix`: a sample that fails with all its values is tried with the plainest of them.

One made-up value can put an object out of reach, or break its read. No search finds that value cheaply, since
each try may leave an object behind. The plain sample still shows whether the resource can live its life.
"""

from restprov.authoring.verify.results import StepDiagnostic
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.slots import Digit, plain_texts, plainest, renamed
from restprov.authoring.verify.trial import Trial

_NEEDED_STEPS = ("create", "read", "update", "import")
_PLAIN_NOW = "\nWith only its plainest values the sample gets further, so it now does without the others."


def failures(trial: Trial) -> list[StepDiagnostic]:
    """Return the mismatches that a configuration with the sample's present values would meet."""
    return [one for one in trial.result.mismatches if one.step in _NEEDED_STEPS and one not in trial.given_up]


class Fallback:
    """Gives a failed sample its plainest values, and takes them back if those get no further."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self._failures = trial, failures(trial)
        self._before = trial.created, trial.updated
        self._diagnostics = trial.result.diagnostics
        self._values = _plain_values(trial)

    @property
    def is_worth_trying(self) -> bool:
        has_no_update = self._values[0] == self._values[1] and self._before[0] != self._before[1]
        is_update_broken = any(one.step == "update" for one in self._failures)
        # A sample that passes for want of an update would hide that none works.
        return (
            bool(self._failures) and self._values != self._before and not (has_no_update and is_update_broken)
        )

    def begin(self) -> None:
        trial = self._trial
        if trial.is_stuck:
            attributes = trial.revision.entry.attributes
            self._values = (
                renamed(attributes, self._values[0], Digit.PLAIN),
                renamed(attributes, self._values[1], Digit.PLAIN),
            )
        trial.created, trial.updated = self._values
        trial.result.diagnostics = [one for one in self._diagnostics if one not in self._failures]
        trial.is_stuck = trial.has_searched_both = False
        trial.needed.clear()

    def end(self) -> None:
        trial, result = self._trial, self._trial.result
        if _steps_passed(failures(trial)) <= _steps_passed(self._failures) or trial.is_stopping:
            trial.created, trial.updated = self._before
            fixed = [one for one in result.diagnostics if one.fix and one not in self._diagnostics]
            result.diagnostics = self._diagnostics + fixed
            trial.withdraw()
            return
        result.diagnostics += [one._replace(detail=one.detail + _PLAIN_NOW) for one in self._failures]
        lost = [name for name in self._before[0] | self._before[1] if name not in trial.updated]
        trial.lost |= {(name,): "the sample failed with all of these" for name in lost}


def _steps_passed(failed: list[StepDiagnostic]) -> int:
    return min((_NEEDED_STEPS.index(one.step) for one in failed), default=len(_NEEDED_STEPS))


def _plain_values(trial: Trial) -> tuple[Values, Values]:
    """Return the plainest create and update. What a sample like it had to be given, this one gets too."""
    attributes, shared = trial.revision.entry.attributes, trial.shared
    created = plainest(attributes, trial.created)
    texts = plain_texts(attributes, trial.created)
    for name in shared.earlier_than(trial.sample):
        other = shared.standing.get(name)
        if other and other.sample.resource == trial.sample.resource and other.created == other.updated:
            created = renamed(attributes, other.created, Digit.PLAIN) | texts
            break
    changed = plain_texts(attributes, trial.updated)
    return created, created | {name: text for name, text in changed.items() if name in texts}
