"""Finds the fix for an attribute that doesn't read back as it was written."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from restprov.authoring.samples.texts import PREFIX
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.fields import similarity, unmapped_fields
from restprov.authoring.verify.results import Fix
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.trial import RoundTrip
from restprov.lifecycle.differences import Difference, fitting_comparison
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.compare import json_data
from restprov.mapping.mapper.walk import Object, every_value, holds
from restprov.mapping.model import Attribute
from restprov.redaction.masks import is_mask, may_name_secret
from restprov.redaction.secrets import MASK, Secrets
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import ABSENT, find_field
from restprov.values.equality import canonical, is_empty
from restprov.values.jsontext import dump_json
from restprov.values.types import DYNAMIC, PRIMITIVES, Value, plain

_FITS_ALL = "With it, every read agrees with what was written."
# A mask that shows nothing of the value.
WHOLE_MASK = re.compile(r"\W*(\*{3,}|•{3,}|redacted|hidden|masked)\W*", re.IGNORECASE)
# A time, a long run of digits or of hexadecimal ones, a mail address, or a copy of a sample's text.
GENERATED = re.compile(rf"\d{{4}}-\d\d-\d\d|20\d\d[01]\d[0-3]\d|\d{{9}}|[\da-f]{{12}}|\w@\w|{PREFIX}")
_MAX_WRITES = 3
_LONGEST_VALUE = 300
# A shorter value may stand in another field by chance.
_DISTINCTIVE_LENGTH = 3
# Gives what the API makes of another object with these values, or None if it can't be made.
Another = Callable[[Values], Object | None]


def values_of(obj: TestObject, attribute: Attribute, values: Object | None) -> list[Value]:
    """Return each value that the attribute has in an object, at any depth."""
    located = every_value(obj.entry.attributes, values) if values else ()
    return [plain(value) for found, value, _ in located if found.lineage == attribute.lineage]


def shown(attribute: Attribute, value: Value, secrets: Secrets) -> str:
    """Return a value for a message. A sample's is secret only if the mapping says so."""
    if value is not None and holds(attribute, lambda inner: inner.sensitive):
        return MASK
    text = dump_json(secrets.mask_data(json_data(attribute.type, value)))
    return text[:_LONGEST_VALUE] + "..." * (len(text) > _LONGEST_VALUE)


class FixFinder:
    """Tries edits to one attribute's mapping until its round trips agree."""

    def __init__(self, obj: TestObject, attribute: Attribute, another: Another) -> None:
        self.obj, self._another = obj, another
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
        if attribute.type.kind == "string":
            yield self._check({"compare": {"by": "to_number(@)"}}, _FITS_ALL)
        for _, found in self.wrong:
            comparison = fitting_comparison(attribute, found.wanted, found.found)
            if comparison and not (comparison == "superset" and (ignored or self._keeps_ours())):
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
            yield self._sent_later(first)
        if ignored and attribute.sent == "always" and self._only_creates_take_it():
            evidence = (
                "A create keeps its value, and no update does. With this, a change replaces the object."
            )
            # An API may want the value in every update, although it ignores a new one.
            edits = (Edit(attribute.place, keys) for keys in ({"sent": "create"}, {"force_new": True}))
            yield obj.first_fix(edits, evidence, self._updates_work)
        if self._is_never_returned():
            evidence = "No read showed it. An API that ignores the field would look the same."
            yield self._check({"returned": "never"}, evidence)
        if (
            attribute.type.innermost.kind in PRIMITIVES
            and not attribute.type.inner
            and self._follows_writes()
        ):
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

    def _sent_later(self, failed: RoundTrip) -> Fix | None:
        """Try `sent: update`. A create that ignores a required value may still be refused without it."""
        trial, before = self.obj.trial, self.obj.revision
        fix = self._write({"sent": "update"}, failed, "The same value was kept when an update sent it.")
        if fix and self.attribute.required and trial.may_make_more and self._another(trial.created) is None:
            trial.revision = before
            return None
        return fix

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

    def _keeps_ours(self) -> bool:
        """Whether the API has more since it kept what an earlier write set. `superset` would hide that."""

        def parts(values: list[Value]) -> set[str]:
            members = (value if isinstance(value, dict | list) else () for value in values)
            return {canonical(DYNAMIC, part) for value in members for part in value}

        earlier: set[str] = set()
        for trip in self.obj.round_trips:
            written = parts(self._written(trip))
            if (earlier - written) & parts(self._read(trip)):
                return True
            earlier |= written
        return any(found.has_leftover_key for _, found in self.wrong)

    def _only_creates_take_it(self) -> bool:
        """Whether the new value is ignored in an update of nothing else, though a create keeps it."""
        obj, name, (failed, _) = self.obj, self.attribute.lineage[0], self.wrong[0]
        created, trial = obj.round_trips[0].config, obj.trial
        try:
            if failed.config != (alone := created | {name: failed.config[name]}):
                obj.write("update", created)
                if not self._differences(obj.write("update", alone)):
                    return False
        except Diagnostic:
            obj.call().check()
            return False
        other = self._another(trial.created | {name: trial.updated.get(name)})
        # The other object has names of its own, so only its likeness to the first tells.
        return other is None or values_of(obj, self.attribute, other) not in (
            [],
            self._read(obj.round_trips[0]),
        )

    def _updates_work(self, revision: Revision) -> bool:
        for trip in (self.obj.round_trips[0], self.obj.round_trips[-1]):
            self.obj.write("update", trip.config, revision)
        return True

    def _is_never_returned(self) -> bool:
        """Whether every read masks or lacks it. A plain field that is there and empty wasn't taken."""
        attribute, trips = self.attribute, self.obj.round_trips
        values = [value for trip in trips for value in self._read(trip)]
        if attribute.sensitive or may_name_secret(attribute.name):
            return all(is_empty(value) or is_mask(attribute.name, value) for value in values)
        if values:
            return all(WHOLE_MASK.fullmatch(str(value)) for value in values)
        # Many APIs leave out a part that doesn't apply to this object, and show it for another.
        is_plain = len(attribute.lineage) == 1 and not attribute.children and bool(attribute.field)
        return is_plain and all(
            not t.found or find_field(t.found.object, attribute.field) is ABSENT for t in trips
        )

    def _follows_writes(self) -> bool:
        """Whether each written value gave a result of its own. If not, `echo` would hide an ignored write."""
        resting = self.obj.trial.filled.get(self.attribute.lineage)
        if any(
            is_empty(one.found) or one.found == resting or is_mask("", one.found) for _, one in self.wrong
        ):
            return False
        pairs = {
            (canonical(DYNAMIC, written), canonical(DYNAMIC, self._read(trip)))
            for trip in self.obj.round_trips
            if (written := self._written(trip))
        }
        writes, reads = {written for written, _ in pairs}, {read for _, read in pairs}
        return len(pairs) > 1 and len(pairs) == len(writes) == len(reads)
