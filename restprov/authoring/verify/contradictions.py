"""Reports each attribute that a read contradicts, once, with the key that would explain it."""

from collections.abc import Iterator

from restprov.authoring.verify.clearing import fix_clear
from restprov.authoring.verify.findings import Finding, Fix, Outcome
from restprov.authoring.verify.specimen import Specimen
from restprov.authoring.verify.values import Inquiry
from restprov.lifecycle import discrepancies
from restprov.lifecycle.reconcile import Discrepancy
from restprov.mapping.mapper.walk import Object

_NO_KEY = "\nNo key fits all that was seen. Other values in the sample's create and update may tell more."
_LAGS = '\nThat was just after the write, and the next read agreed. The write may need a "wait".'


class Contradictions:
    def __init__(self, specimen: Specimen, outcome: Outcome) -> None:
        self._specimen = specimen
        self._outcome = outcome
        # The lineages of the attributes that have a finding.
        self.reported: set[tuple[str, ...]] = set()

    def explain(self, config: Object, *, restore: bool = False) -> Iterator[Finding]:
        """Trying a key may write, so after a finding, or given `restore`, `config` is written again."""
        specimen = self._specimen
        for sighting in specimen.sightings:
            for found in filter(self._note_if_new, specimen.discrepancies(sighting)):
                fix = self._fix(found)
                step = "read" if sighting.is_create else sighting.step
                facts = discrepancies.facts(found, specimen.secrets) + ("" if fix else _NO_KEY)
                yield Finding(step, found.attribute.place, facts, fix)
                restore = True
        yield from self._lagging()
        if restore:
            specimen.write("update", config)

    def _note_if_new(self, found: Discrepancy) -> bool:
        is_new = found.attribute.lineage not in self.reported
        self.reported.add(found.attribute.lineage)
        return is_new

    def _fix(self, found: Discrepancy) -> Fix | None:
        if found.wanted is None:
            return fix_clear(self._specimen, found.attribute, self._specimen.sightings[-1].config)
        inquiry = Inquiry(self._specimen, found.attribute)
        return inquiry.fix() if inquiry.wrong else None

    def _lagging(self) -> Iterator[Finding]:
        """Values that only apply's own read missed, which would be a warning at every apply."""
        for sighting in self._specimen.sightings:
            if self._outcome.verdict(sighting.step) == "FAIL":
                continue
            for found in filter(self._note_if_new, sighting.unmet):
                facts = discrepancies.facts(found, self._specimen.secrets)
                yield Finding(sighting.step, found.attribute.place, facts + _LAGS)
