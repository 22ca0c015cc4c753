"""Finds the value with which a sample's object keeps the API from taking other writes.

A hook that leads nowhere, or a rule for all objects, may do that. In a configuration it would fail whatever
is made after it. So an object that the API has accepted before is made once more, as a *witness*.
"""

from bisect import bisect_left
from collections.abc import Iterator

from restprov.authoring.verify.configurations import referred_samples
from restprov.authoring.verify.lifetime import refusal_of, scratch
from restprov.authoring.verify.results import StepDiagnostic
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.slots import Digit, plainest, renamed
from restprov.authoring.verify.trial import Trial
from restprov.values.diagnostics import Diagnostic


def refused_witness(trial: Trial) -> Trial | None:
    """Make and delete a witness, if the sample has a value to blame. Return its trial if that has failed."""
    if not _suspects(trial):
        return None
    shared = trial.shared
    others = (one for name in shared.earlier_than(trial.sample) if (one := shared.standing.get(name)))
    witness = next((one for one in others if _can_testify(one, trial)), None)
    return witness if witness and _is_refused(witness) else None


def drop_harmful_value(trial: Trial, witness: Trial) -> Iterator[StepDiagnostic]:
    """Take the value out of the sample that the witness is refused for. The sample's object must be gone."""
    if not witness.result.left and _is_refused(witness):
        witness.is_poor_witness = True
        return
    detail = f"While the object is there, the API refuses a {witness.revision.entry.type_name}."
    names = _suspects(trial)
    # The first that does harm beside those before it.
    try:
        count = bisect_left(range(len(names) + 1), True, key=lambda n: _harms(trial, witness, names[n:]))
    except Diagnostic:  # Some of its values go only together.
        count = 0
    if witness.result.left or count == 0:
        diagnostic = StepDiagnostic("create", trial.sample.place, f"{detail} No value was found to blame.")
    elif count <= len(names):
        name = names[count - 1]
        trial.created, trial.updated = _without(trial.created, [name]), _without(trial.updated, [name])
        trial.lost[name,] = "the API then refuses other objects"
        trial.has_called_witness = False
        detail += f" The sample now does without {name}."
        diagnostic = StepDiagnostic("create", trial.sample.place, detail, is_tip=True)
    else:
        return  # It didn't happen again.
    trial.given_up.append(diagnostic)
    yield diagnostic


def _suspects(trial: Trial) -> list[str]:
    """Name the values that the sample can do without."""
    attributes, given = trial.revision.entry.attributes, trial.created | trial.updated
    spare = given.keys() - plainest(attributes, given).keys()
    return [a.name for a in attributes if a.name in spare and a.lineage not in trial.needed]


def _harms(trial: Trial, witness: Trial, left_out: list[str]) -> bool:
    """Whether the witness fails beside an object that lacks these values. If one stays, it is the last."""
    if witness.result.left:
        return True
    with scratch(trial, _without(trial.created, left_out)) as obj:
        if _is_refused(witness):
            return True
        obj.write("update", trial.config(_without(trial.updated, left_out)))
        return _is_refused(witness)


def _can_testify(witness: Trial, trial: Trial) -> bool:
    """Whether it is a plain object of another resource, which can be made again under another name."""
    is_sound = not (witness.is_poor_witness or witness.result.mismatches or witness.result.left)
    return (
        witness.sample.resource not in (trial.sample.resource, *trial.shared.keeping_names)
        and is_sound
        and witness.may_make_more
        and not referred_samples(witness.created)
        and _values(witness) != witness.created
    )


def _is_refused(witness: Trial) -> bool:
    """Whether the API turns a witness down. That is no fault of the witness's own sample."""
    with witness.shared.lock:
        diagnostics = [*witness.result.diagnostics]
        try:
            refusal = refusal_of(witness, _values(witness))
        except Diagnostic:  # A time-out or a rate limit shows nothing.
            refusal = None
        witness.result.diagnostics = diagnostics + [
            one for one in witness.result.diagnostics if one.fix and one not in diagnostics
        ]
    return refusal is not None


def _values(witness: Trial) -> Values:
    return renamed(witness.revision.entry.attributes, witness.created, Digit.WITNESS)


def _without(values: Values, names: list[str]) -> Values:
    return {name: value for name, value in values.items() if name not in names}
