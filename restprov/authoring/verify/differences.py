"""Reports each attribute that reads back differently from how it was written, with its fix."""

from collections.abc import Iterator

from restprov.authoring.verify.clear import fix_clear
from restprov.authoring.verify.results import Fix, SampleResult, StepDiagnostic
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.value_fixes import FixFinder
from restprov.lifecycle.differences import Difference
from restprov.mapping.mapper.compare import json_data
from restprov.mapping.mapper.walk import Object, holds
from restprov.redaction.secrets import MASK, Secrets
from restprov.values.jsontext import dump_json
from restprov.values.paths import path_text
from restprov.values.types import Value

_LONGEST_VALUE = 300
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
                detail = _facts(found, obj.secrets) + ("" if fix else _NO_KEY)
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
                detail = _facts(found, self._obj.secrets)
                yield StepDiagnostic(trip.step, found.attribute.place, detail + _LAGS)


def _facts(difference: Difference, secrets: Secrets) -> str:
    """Show both values. Unlike a configuration's, a sample's are secret only if the mapping says so."""
    attribute, path, wanted, found, *_ = difference

    def shown(value: Value) -> str:
        if value is not None and holds(attribute, lambda inner: inner.sensitive):
            return MASK
        text = dump_json(secrets.mask_data(json_data(attribute.type, value)))
        return text[:_LONGEST_VALUE] + "..." * (len(text) > _LONGEST_VALUE)

    if wanted is None:
        return f"{path_text(path)} was removed, and the API still has {shown(found)}."
    if not attribute.configurable:
        return f"{path_text(path)} was {shown(wanted)}, and now is {shown(found)}."
    return f"{path_text(path)} was set to {shown(wanted)}, and the API has {shown(found)}."
