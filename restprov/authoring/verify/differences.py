"""Reports each attribute that reads back differently from how it was written, with its fix."""

from collections.abc import Iterator
from typing import NamedTuple

from restprov.authoring.verify.clear import fix_removal
from restprov.authoring.verify.results import Lineage, StepDiagnostic
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.trial import RoundTrip
from restprov.authoring.verify.value_fixes import Another, FixFinder, shown
from restprov.lifecycle.differences import Difference
from restprov.mapping.mapper.walk import Object
from restprov.redaction.secrets import Secrets
from restprov.values.paths import path_text

NO_KEY = "\nNo key fits all that was seen. Other values in the sample's create and update may tell more."
_LAGS = '\nThat was just after the write, and the next read agreed. The write may need a "wait".'


class Finding(NamedTuple):
    """A difference, with the round trip that showed it and what was said of it."""

    trip: RoundTrip
    difference: Difference
    diagnostic: StepDiagnostic
    # The attribute's difference in each round trip that has one, this one among them.
    wrong: list[tuple[RoundTrip, Difference]]


class DifferenceReporter:
    """Reports the differences in a test object's round trips, once for each attribute."""

    def __init__(self, obj: TestObject, another: Another) -> None:
        self._obj, self._another = obj, another
        # The lineages of the attributes that have been reported.
        self.reported: set[Lineage] = set()
        self.findings: list[Finding] = []
        # What the object got after the last difference. It lacks any change that would now replace it.
        self.written: Object | None = None

    def report(self, config: Object) -> Iterator[StepDiagnostic]:
        """Yield a diagnostic for each difference that isn't reported yet.

        Trying a fix may write, so `config` is written again after a difference.
        """
        obj, count = self._obj, len(self.findings)
        for trip in obj.round_trips:
            for found in filter(self._note_if_new, obj.differences(trip)):
                finder = FixFinder(obj, found.attribute, self._another)
                if not finder.wrong:  # The fix for another attribute has fixed it too.
                    self.reported.discard(found.attribute.lineage)
                    continue
                fix = finder.fix() if found.wanted is not None else fix_removal(obj, found.attribute, trip)
                step, detail = "read" if trip.is_create else trip.step, _facts(found, obj.secrets)
                diagnostic = StepDiagnostic(step, found.attribute.place, detail + NO_KEY * (not fix), fix)
                self.findings.append(Finding(trip, found, diagnostic, finder.wrong))
                yield diagnostic
        yield from self._lagging()
        if len(self.findings) > count:
            self.written = obj.write("update", config).config

    @property
    def unfixed(self) -> set[Lineage]:
        return self.reported - {
            one.difference.attribute.lineage for one in self.findings if one.diagnostic.fix
        }

    def _note_if_new(self, found: Difference) -> bool:
        is_new = found.attribute.lineage not in self.reported
        self.reported.add(found.attribute.lineage)
        return is_new

    def _lagging(self) -> Iterator[StepDiagnostic]:
        """Report values that only apply's own read missed, since every apply would warn of them."""
        obj = self._obj
        for trip in obj.round_trips:
            if any(one.step == trip.step and not one.is_tip for one in obj.trial.result.diagnostics):
                continue
            for found in filter(self._note_if_new, trip.unmet):
                yield StepDiagnostic(trip.step, found.attribute.place, _facts(found, obj.secrets) + _LAGS)


def _facts(difference: Difference, secrets: Secrets) -> str:
    attribute, name = difference.attribute, path_text(difference.path)
    wanted, found = (shown(attribute, value, secrets) for value in (difference.wanted, difference.found))
    if difference.wanted is None:
        return f"{name} was removed, and the API still has {found}."
    if not attribute.configurable:
        return f"{name} was {wanted}, and now is {found}."
    return f"{name} was set to {wanted}, and the API has {found}."
