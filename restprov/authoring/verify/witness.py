"""Tells whether a sample's object keeps the API from taking other writes.

A hook that leads nowhere, or a rule for all objects, may do that. In a configuration it would fail whatever
is made after it. So an object that the API has accepted before is made once more, as a *witness*.
"""

from contextlib import suppress

from restprov.authoring.verify.configurations import referred_samples
from restprov.authoring.verify.lifetime import refusal_of
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.slots import renamed
from restprov.authoring.verify.trial import Trial
from restprov.values.diagnostics import Diagnostic

_DIGIT = 4


class Harm(Diagnostic):
    """The API has refused the witness. Its words are left out, as they are about another resource."""

    def __init__(self, witness: Trial) -> None:
        super().__init__(f"While the object is there, the API refuses a {witness.revision.entry.type_name}.")
        self.witness = witness


def find_harm(trial: Trial) -> Harm | None:
    """Make and delete a witness, if an earlier sample can give one. Return what it shows."""
    shared = trial.shared
    others = (one for name in shared.earlier_than(trial.sample) if (one := shared.standing.get(name)))
    witness = next((one for one in others if _can_testify(one, trial)), None)
    return Harm(witness) if witness and _is_refused(witness) else None


def ends_with_object(harm: Harm) -> bool:
    """Whether the witness is accepted now that the object is deleted. If not, it isn't asked again."""
    if _is_refused(harm.witness):
        harm.witness.is_poor_witness = True
    return not harm.witness.is_poor_witness


def _can_testify(witness: Trial, trial: Trial) -> bool:
    """Whether it is a plain object of another resource, which can be made again under another name."""
    resource = witness.sample.resource
    return (
        resource not in (trial.sample.resource, *trial.shared.keeping_names)
        and witness.may_make_more
        and not (witness.is_poor_witness or witness.result.mismatches or referred_samples(witness.created))
        and _values(witness) != witness.created
    )


def _is_refused(witness: Trial) -> bool:
    with witness.shared.lock, suppress(Diagnostic):
        return refusal_of(witness, _values(witness)) is not None
    return True


def _values(witness: Trial) -> Values:
    return renamed(witness.revision.entry.attributes, witness.created, _DIGIT)
