"""Reports each attribute that reads back differently from how it was written, with its fix."""

from collections.abc import Iterator

from restprov.authoring.verify.clear import fix_clear
from restprov.authoring.verify.results import Fix, SampleResult, StepDiagnostic
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.value_fixes import FixFinder
from restprov.lifecycle.differences import Difference
from restprov.lifecycle.differences import facts as facts_of
from restprov.mapping.mapper.walk import Object

_NO_KEY = "\nNo key fits all that was seen. Other values in the sample's create and update may tell more."
_LAGS = '\nThat was just after the write, and the next read agreed. The write may need a "wait".'


class DifferenceReporter:
    """Reports the differences in a test object's round trips, once for each attribute."""

    def __init__(self, obj: TestObject, result: SampleResult) -> None:
        self._obj = obj
        self._result = result
        # The lineages of the attributes that have been reported.
        self.reported: set[tuple[str, ...]] = set()

    def report(self, config: Object, *, restore: bool = False) -> Iterator[StepDiagnostic]:
        """Yield a diagnostic for each difference that isn't reported yet.

        Trying a fix may write, so `config` is written again after a difference, or if `restore` is set.
        """
        obj = self._obj
        for trip in obj.round_trips:
            for found in filter(self._note_if_new, obj.differences(trip)):
                fix = self._fix(found)
                step = "read" if trip.is_create else trip.step
                detail = facts_of(found, obj.secrets) + ("" if fix else _NO_KEY)
                yield StepDiagnostic(step, found.attribute.place, detail, fix)
                restore = True
        yield from self._lagging()
        if restore:
            obj.write("update", config)

    def _note_if_new(self, found: Difference) -> bool:
        is_new = found.attribute.lineage not in self.reported
        self.reported.add(found.attribute.lineage)
        return is_new

    def _fix(self, found: Difference) -> Fix | None:
        if found.wanted is None:
            return fix_clear(self._obj, found.attribute, self._obj.round_trips[-1].config)
        finder = FixFinder(self._obj, found.attribute)
        return finder.fix() if finder.wrong else None

    def _lagging(self) -> Iterator[StepDiagnostic]:
        """Report values that only apply's own read missed, since every apply would warn of them."""
        for trip in self._obj.round_trips:
            if self._result.status(trip.step) == "FAIL":
                continue
            for found in filter(self._note_if_new, trip.unmet):
                detail = facts_of(found, self._obj.secrets)
                yield StepDiagnostic(trip.step, found.attribute.place, detail + _LAGS)
