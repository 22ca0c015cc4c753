"""What all the objects and steps of one sample share."""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol

from restprov.api.found import Found
from restprov.api.reply import Reply
from restprov.api.session import Session
from restprov.authoring.samples.values import NAME
from restprov.authoring.verify.configurations import referred_samples
from restprov.authoring.verify.edits import Revision
from restprov.authoring.verify.results import Lineage, SampleResult, StepDiagnostic
from restprov.authoring.verify.samples import Sample, Values
from restprov.authoring.verify.slots import Digit, renamed
from restprov.lifecycle.differences import Difference
from restprov.lifecycle.private_state import Stored
from restprov.mapping.mapper.walk import Object
from restprov.redaction.secrets import Secrets
from restprov.values.diagnostics import as_diagnostic
from restprov.values.log import log_traceback
from restprov.values.types import Value


class RoundTrip(NamedTuple):
    """A write, and what a read gave after it."""

    step: str
    config: Object
    before: Stored
    # None under `read: false`.
    found: Found | None
    # The replies to its writes; none if the plan was empty.
    writes: list[Reply]
    # The values that differed in apply's own read, just after the writes.
    unmet: list[Difference]
    # The configuration of the write before it, if there was one.
    earlier: Object | None = None

    @property
    def is_create(self) -> bool:
        return self.before.state is None


class Ending(Protocol):
    """What the end of a run needs of an object's `Lifetime`."""

    def clean_up(self) -> None: ...

    def recheck(self) -> None: ...


class Shared:
    """What all samples of a run share."""

    def __init__(self, session: Session, samples: list[Sample], *, fixing: bool) -> None:
        self.session = session
        self.secrets = Secrets()
        self.secrets.include(session.secrets)
        self.fixing = fixing
        # The user has agreed to a change of settings that always exist.
        self.may_change_settings = False
        self.samples = {sample.name: sample for sample in samples}
        # By resource, its mapping with the fixes found so far, so that one error is reported once.
        self.revisions = {sample.resource: sample.revision for sample in samples}
        # By sample, the state of its object.
        self.made: dict[str, Object] = {}
        # By sample, its trial, once its object has the sample's last values and others may build on it.
        self.standing: dict[str, Trial] = {}
        # The names in the samples file, which a spare can't have.
        self.names = set(self.samples)
        # By data source, the first items of its list.
        self.listed: dict[str, list[Any]] = {}
        # By the sample that it is like and by its changes, the mapping under which a spare was refused.
        self.refused_spares: dict[str, Revision] = {}
        # The resources whose deleted objects keep their names, so that each new one needs another.
        self.keeping_names: set[str] = set()
        # The resources whose paths have led to an object of ours, in a read or in a delete.
        self.confirmed: set[str] = set()
        # By resource, whether its list has had a live object of ours.
        self.is_listing: dict[str, bool] = {}
        # Held while one sample adds a spare, or touches another's object.
        self.lock = threading.Lock()
        self.make_spare: Callable[[Trial, str, str, Values], str | None] = lambda *_: None
        self.announce: Callable[[str, str], None] = lambda sample, step: None

    def earlier_than(self, sample: Sample) -> list[str]:
        """Name the samples that stand above this one in the file, and so may be referred to."""
        names = list(self.samples)
        return names[: names.index(sample.before or sample.name)]


class Trial:
    """One sample as it is being tried: its values, its resource's mapping, and what was found."""

    def __init__(self, sample: Sample, shared: Shared, owners: tuple[str, ...] = ()) -> None:
        self.sample, self.shared = sample, shared
        # For a spare, the resources of the samples that it is made for.
        self.owners = owners
        self.session, self.fixing = shared.session, shared.fixing
        self.secrets = shared.secrets.with_own_fields()
        self.result = SampleResult(sample.name, sample.resource, fixing=shared.fixing)
        # Both have all of an object's values, as the samples file writes them. `--fix` may change them.
        self.created, self.updated = sample.created, sample.updated
        # The optional attributes that a create was refused without.
        self.needed: set[Lineage] = set()
        # Of those, the ones that it was accepted without, given all the sample's other values.
        self.replaceable: set[Lineage] = set()
        # What the API fills in, for the attributes that an object was made without.
        self.filled: dict[Lineage, Value] = {}
        # The top-level attributes that such an object had no value for.
        self.left_empty: set[Lineage] = set()
        # The attributes whose removal an earlier round has tried, and found no fault with.
        self.cleared: set[Lineage] = set()
        # The diagnostics of values that `--fix` has taken out of the sample. No later round would show them.
        self.given_up: list[StepDiagnostic] = []
        # By attribute, why the sample has lost a value of it, for a comment in the samples file.
        self.lost: dict[Lineage, str] = {}
        # Every write to any of its objects.
        self.writes: list[RoundTrip] = []
        # One for each object that the sample has begun to make.
        self.endings: list[Ending] = []
        # Of those, the one that stays until the end of the run.
        self.last: Ending | None = None
        # By the sample that each is like and by its purpose, the spares that were tried for this one.
        self.spares: dict[str, Trial | None] = {}
        # An object of the sample couldn't be deleted, so no more are made than it takes.
        self.is_stuck = False
        # The read of a deleted object has failed, in a way that no `gone` may stand for.
        self.read_fails_when_gone = False
        # `--fix` has looked for a create's value that spoils every update, which is too dear to do twice.
        self.has_searched_both = False
        # A round has looked whether its values keep the API from other writes.
        self.has_called_witness = False
        # The API refuses a second object like its own, whatever other samples there are.
        self.is_poor_witness = False

    @property
    def revision(self) -> Revision:
        return self.shared.revisions[self.sample.resource]

    @revision.setter
    def revision(self, revision: Revision) -> None:
        self.shared.revisions[self.sample.resource] = revision

    @property
    def is_stopping(self) -> bool:
        return self.session.stopping.is_set()

    @property
    def is_last_of_resource(self) -> bool:
        """Whether no later sample could take back what this one shows of the resource."""
        alike = [s for s in self.shared.samples.values() if s.resource == self.sample.resource]
        return [s for s in alike if not s.before][-1] is self.sample

    @property
    def ancestors(self) -> set[str]:
        """The samples that it refers to, directly or not."""
        names, standing = referred_samples(self.created), self.shared.standing
        return names.union(*(standing[name].ancestors for name in names if name in standing))

    @property
    def with_spares(self) -> list["Trial"]:
        """Its spares and itself, each after those that it may refer to."""
        return [*(one for spare in filter(None, self.spares.values()) for one in spare.with_spares), self]

    @property
    def made_of_resource(self) -> list[Object]:
        """The states of the objects that earlier samples of the same resource have made."""
        samples, made = self.shared.samples, dict(self.shared.made)
        return [state for name, state in made.items() if samples[name].resource == self.sample.resource]

    @property
    def alike(self) -> list["Trial"]:
        """The trials of the same resource whose objects are standing."""
        return [
            one for one in [*self.shared.standing.values()] if one.sample.resource == self.sample.resource
        ]

    @property
    def may_make_more(self) -> bool:
        """Whether a step may make objects beside the sample's own."""
        return "delete" in self.revision.entry.requests and not self.is_stuck

    def renew_names(self) -> None:
        """Give it names that no object has had, if the API wants that."""
        if self.sample.resource in self.shared.keeping_names:
            entry = self.revision.entry
            keys = (*entry.identity[-1:], *entry.unique, "email")
            own = tuple(
                a for a in entry.attributes if a.name in keys or (NAME.search(a.name) and not a.in_path)
            )
            self.created, self.updated = (
                renamed(own, one, Digit.RENEWED) for one in (self.created, self.updated)
            )

    def withdraw(self) -> None:
        """Keep later samples from referring to its object."""
        self.shared.made.pop(self.sample.name, None)
        self.shared.standing.pop(self.sample.name, None)

    def config(self, values: Values) -> Object:
        """Return the configuration that these values stand for. Raises if the mapping refuses them."""
        config = self.sample.configuration(values, self.revision, self.shared.made)
        self.revision.mapper.hide(self.secrets, config)
        return config

    def step(self, step: str, diagnostics: Iterable[StepDiagnostic], *, announce: bool = True) -> bool:
        """Run one step and record its diagnostics. Return whether it ran to its end."""
        if self.is_stopping:
            return False
        if announce:
            self.shared.announce(self.sample.name, step)
        try:
            for diagnostic in diagnostics:
                if not self.is_stopping:
                    self.result.add(diagnostic)
        except Exception as error:
            if not self.is_stopping:
                self._record(step, error)
            return False
        if not self.is_stopping:
            self.result.steps_run.add(step)
        return not self.is_stopping

    def do(self, step: str, action: Callable[[], object]) -> bool:
        """Run a part of a step that has nothing to report but its failure."""

        def diagnostics() -> Iterator[StepDiagnostic]:
            action()
            yield from ()

        return self.step(step, diagnostics(), announce=False)

    def _record(self, step: str, error: Exception) -> None:
        entry, diagnostic = self.revision.entry, as_diagnostic(error)
        requests: dict[Any, Any] = entry.requests
        self.result.add(StepDiagnostic(step, requests.get(step, [entry])[0].place, str(diagnostic)))
        log_traceback(diagnostic, self.secrets.mask)
