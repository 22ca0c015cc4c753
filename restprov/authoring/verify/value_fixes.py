"""Finds the fix for an attribute that doesn't read back as it was written."""

import re
from collections.abc import Iterator
from functools import partial

from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.fields import similarity, unmapped_fields
from restprov.authoring.verify.results import Fix
from restprov.authoring.verify.testobject import RoundTrip, TestObject
from restprov.lifecycle.differences import Difference, fitting_comparison
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.walk import Object, every_value
from restprov.mapping.model import Attribute
from restprov.values.equality import canonical, is_empty
from restprov.values.types import DYNAMIC, Value, plain

_FITS_ALL = "With it, every read agrees with what was written."
_MASK = re.compile(r"\W*(\*{3,}|•{3,}|redacted|hidden|masked)\W*", re.IGNORECASE)
_MAX_WRITES = 3
# A shorter value may stand in another field by chance.
_DISTINCTIVE_LENGTH = 3


def values_of(obj: TestObject, attribute: Attribute, values: Object | None) -> list[Value]:
    """Return each value that the attribute has in an object, at any depth."""
    located = every_value(obj.entry.attributes, values) if values else ()
    return [plain(value) for found, value, _ in located if found.lineage == attribute.lineage]


class FixFinder:
    """Tries edits to one attribute's mapping until its round trips agree."""

    def __init__(self, obj: TestObject, attribute: Attribute) -> None:
        self.obj = obj
        self.attribute = attribute
        self.wrong = [(one, found) for one in obj.round_trips for found in self._differences(one)]

    def fix(self) -> Fix | None:
        """Return the first edit that works. Edits that could hide a real difference are tried last."""
        return next(filter(None, self._attempts()), None)

    def _attempts(self) -> Iterator[Fix | None]:
        obj, attribute = self.obj, self.attribute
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
        unmapped = unmapped_fields(obj, attribute)
        for field in unmapped:
            if similarity(attribute, field) or self._is_distinctive():
                yield self._check({"read": field_path(field)}, _FITS_ALL)
        first = self.wrong[0][0]
        for field in [field for field in unmapped if similarity(attribute, field)][:_MAX_WRITES]:
            yield self._write({"field": field_path(field)}, first, "An update of that field was kept.")
        if first.is_create:
            yield self._write({"sent": "update"}, first, "The same value was kept when an update sent it.")
        if ignored:
            evidence = "The create's value was kept, and no update changed it."
            yield obj.try_edit(Edit(attribute.place, {"sent": "create"}), evidence, bool)
        if self._is_never_returned():
            evidence = "No read showed it. An API that ignores the field would look the same."
            yield self._check({"returned": "never"}, evidence)
        if self._follows_writes():
            yield self._check({"compare": "echo"}, "Each value written gave its own result, which stayed.")

    def _differences(self, trip: RoundTrip, revision: Revision | None = None) -> list[Difference]:
        found = self.obj.differences(trip, revision)
        return [one for one in found if one.attribute.lineage == self.attribute.lineage]

    def _check(self, keys: dict[str, object], evidence: str) -> Fix | None:
        """Judges an edit by the reads made so far."""

        def fits(revision: Revision) -> bool:
            return not any(self._differences(trip, revision) for trip in self.obj.round_trips)

        return self.obj.try_edit(Edit(self.attribute.place, keys), evidence, fits)

    def _write(self, keys: dict[str, object], failed: RoundTrip, evidence: str) -> Fix | None:
        """Judges an edit by writing again, as an update, the value that failed."""
        if not self.attribute.updatable or self.attribute.lineage[0] in self.obj.entry.identity:
            return None
        edit = Edit(self.attribute.place, keys)
        return self.obj.try_edit(edit, evidence, partial(self._takes, failed))

    def _takes(self, failed: RoundTrip, revision: Revision) -> bool:
        name = self.attribute.lineage[0]
        config = self.obj.round_trips[-1].config | {name: failed.config[name]}
        return not self._differences(self.obj.write(failed.step, config, revision), revision)

    def _read(self, trip: RoundTrip) -> list[Value]:
        values = self.obj.values(trip.found) if trip.found else None
        return values_of(self.obj, self.attribute, values)

    def _written(self, trip: RoundTrip) -> list[Value]:
        return values_of(self.obj, self.attribute, trip.config)

    def _is_distinctive(self) -> bool:
        """Whether the values are distinctive enough that another field wouldn't hold them by chance."""
        wanted = {canonical(DYNAMIC, value) for one in self.obj.round_trips for value in self._written(one)}
        texts = [str(found.wanted) for _, found in self.wrong if not isinstance(found.wanted, bool)]
        return bool(texts) and (len(wanted) > 1 or min(map(len, texts)) >= _DISTINCTIVE_LENGTH)

    def _updates_ignore_it(self) -> bool:
        created, *later = self.obj.round_trips
        unchanged = all(self._read(trip) == self._read(created) for trip in later)
        return unchanged and bool(self._written(created)) and not self._differences(created)

    def _is_never_returned(self) -> bool:
        shown = [value for trip in self.obj.round_trips for value in self._read(trip)]
        return all(
            _MASK.fullmatch(str(value)) or (self.attribute.sensitive and is_empty(value)) for value in shown
        )

    def _follows_writes(self) -> bool:
        """Whether each written value gave a result of its own. If not, `echo` would hide an ignored write."""
        pairs = {
            (canonical(DYNAMIC, written), canonical(DYNAMIC, self._read(trip)))
            for trip in self.obj.round_trips
            if (written := self._written(trip))
        }
        writes, reads = {written for written, _ in pairs}, {read for _, read in pairs}
        return len(pairs) > 1 and len(pairs) == len(writes) == len(reads)
