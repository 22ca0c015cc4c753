"""Finds the key for an attribute that doesn't read back as it was written."""

import re
from collections.abc import Iterator
from functools import partial

from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.fields import likeness, spare_fields
from restprov.authoring.verify.findings import Fix
from restprov.authoring.verify.specimen import Sighting, Specimen
from restprov.lifecycle.discrepancies import fitting_comparison
from restprov.lifecycle.reconcile import Discrepancy
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.walk import Object, every_value
from restprov.mapping.model import Attribute
from restprov.values.equality import canonical, is_empty
from restprov.values.types import DYNAMIC, Value, plain

_FITS_ALL = "With it, every read agrees with what was written."
_STARS = re.compile(r"\W*(\*{3,}|•{3,}|redacted|hidden|masked)\W*", re.IGNORECASE)
_MOST_WRITES = 3
# A shorter value may stand in another field by chance.
_TELLING_LENGTH = 3


def values_of(specimen: Specimen, attribute: Attribute, values: Object | None) -> list[Value]:
    """Each value that the attribute has in an object, at any depth."""
    located = every_value(specimen.entry.attributes, values) if values else ()
    return [plain(value) for found, value, _ in located if found.lineage == attribute.lineage]


class Inquiry:
    def __init__(self, specimen: Specimen, attribute: Attribute) -> None:
        self.specimen = specimen
        self.attribute = attribute
        self.wrong = [(one, found) for one in specimen.sightings for found in self._faults(one)]

    def fix(self) -> Fix | None:
        """Keys that explain what was seen come first, and those that would hide anything last."""
        return next(filter(None, self._trials()), None)

    def _trials(self) -> Iterator[Fix | None]:
        specimen, attribute = self.specimen, self.attribute
        if not attribute.configurable:
            yield self._check({"stable": False}, "With it, a plan leaves the value open.")
            return
        ignored = self._updates_ignore_it()
        for _, found in self.wrong:
            comparison = fitting_comparison(attribute, found.wanted, found.found)
            if comparison and not (comparison == "superset" and ignored):
                yield self._check({"compare": comparison}, _FITS_ALL)
        if attribute.type.kind == "string":
            yield self._check({"compare": {"by": "trim(@)"}}, _FITS_ALL)
        spare = spare_fields(specimen, attribute)
        for field in spare:
            if likeness(attribute, field) or self._is_telling():
                yield self._check({"read": field_path(field)}, _FITS_ALL)
        first = self.wrong[0][0]
        for field in [field for field in spare if likeness(attribute, field)][:_MOST_WRITES]:
            yield self._write({"field": field_path(field)}, first, "An update of that field was kept.")
        if first.is_create:
            yield self._write({"sent": "update"}, first, "The same value was kept when an update sent it.")
        if ignored:
            evidence = "The create's value was kept, and no update changed it."
            yield specimen.try_edit(Edit(attribute.place, {"sent": "create"}), evidence, bool)
        if self._is_withheld():
            evidence = "No read showed it. An API that ignores the field would look the same."
            yield self._check({"returned": "never"}, evidence)
        if self._follows_writes():
            yield self._check({"compare": "echo"}, "Each value written gave its own result, which stayed.")

    def _faults(self, sighting: Sighting, revision: Revision | None = None) -> list[Discrepancy]:
        found = self.specimen.discrepancies(sighting, revision)
        return [one for one in found if one.attribute.lineage == self.attribute.lineage]

    def _check(self, keys: dict[str, object], evidence: str) -> Fix | None:
        """Judges an edit by the reads made so far."""

        def fits(revision: Revision) -> bool:
            return not any(self._faults(sighting, revision) for sighting in self.specimen.sightings)

        return self.specimen.try_edit(Edit(self.attribute.place, keys), evidence, fits)

    def _write(self, keys: dict[str, object], failed: Sighting, evidence: str) -> Fix | None:
        """Judges an edit by writing again, as an update, the value that failed."""
        if not self.attribute.updatable or self.attribute.lineage[0] in self.specimen.entry.identity:
            return None
        edit = Edit(self.attribute.place, keys)
        return self.specimen.try_edit(edit, evidence, partial(self._takes, failed))

    def _takes(self, failed: Sighting, revision: Revision) -> bool:
        name = self.attribute.lineage[0]
        config = self.specimen.sightings[-1].config | {name: failed.config[name]}
        return not self._faults(self.specimen.write(failed.step, config, revision), revision)

    def _read(self, sighting: Sighting) -> list[Value]:
        values = self.specimen.values(sighting.found) if sighting.found else None
        return values_of(self.specimen, self.attribute, values)

    def _written(self, sighting: Sighting) -> list[Value]:
        return values_of(self.specimen, self.attribute, sighting.config)

    def _is_telling(self) -> bool:
        """Whether the values are distinctive enough that another field wouldn't hold them by chance."""
        wanted = {
            canonical(DYNAMIC, value) for one in self.specimen.sightings for value in self._written(one)
        }
        texts = [str(found.wanted) for _, found in self.wrong if not isinstance(found.wanted, bool)]
        return bool(texts) and (len(wanted) > 1 or min(map(len, texts)) >= _TELLING_LENGTH)

    def _updates_ignore_it(self) -> bool:
        created, *later = self.specimen.sightings
        unchanged = all(self._read(sighting) == self._read(created) for sighting in later)
        return unchanged and bool(self._written(created)) and not self._faults(created)

    def _is_withheld(self) -> bool:
        shown = [value for sighting in self.specimen.sightings for value in self._read(sighting)]
        return all(
            _STARS.fullmatch(str(value)) or (self.attribute.sensitive and is_empty(value)) for value in shown
        )

    def _follows_writes(self) -> bool:
        """Otherwise `echo` would pass off an ignored value as applied."""
        pairs = {
            (canonical(DYNAMIC, written), canonical(DYNAMIC, self._read(sighting)))
            for sighting in self.specimen.sightings
            if (written := self._written(sighting))
        }
        writes, reads = {written for written, _ in pairs}, {read for _, read in pairs}
        return len(pairs) > 1 and len(pairs) == len(writes) == len(reads)
