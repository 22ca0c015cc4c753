"""Checks that an update leaves alone the fields that no attribute maps."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from restprov.api.refusals import is_bookkeeping
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.fields import every_field
from restprov.authoring.verify.lifetime import scratch
from restprov.authoring.verify.results import StepDiagnostic
from restprov.authoring.verify.slots import Digit, renamed
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.trial import RoundTrip
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.carry import Carried, Source
from restprov.mapping.mapper.flatten import named_fields
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attribute
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import Field, dig, is_blank, without
from restprov.values.types import PRIMITIVES


def check_preserved(obj: TestObject, before: RoundTrip, after: RoundTrip) -> Iterator[StepDiagnostic]:
    """Report unmapped fields that an update has wiped, or would wipe if somebody had set them."""
    place, edit = obj.entry.requests["update"][-1].place, Edit(obj.entry.place, {"preserve": True})
    could_carry = any(request.carries == "mapped" for request in obj.entry.requests["update"])
    may_fix = could_carry and "preserve" not in obj.revision.data
    if wiped := _wiped(obj, before, after):
        evidence = "With it, the update of another object kept them."
        fix = obj.try_edit(edit, evidence, lambda revision: _keeps_all(obj, revision)) if may_fix else None
        detail = f"The update emptied {', '.join(map(field_path, wiped))}, which no attribute maps."
        # Where all fields went back, the API has dropped these by itself.
        yield StepDiagnostic("update", place, detail, fix, is_tip=not (fix or may_fix))
    elif may_fix and (pair := _stand_in(obj, before.config, after.config)):
        attribute, changed = pair
        with suppress(Diagnostic):
            if not _survives(obj, attribute, changed, obj.revision):
                evidence = "With it, the field went back and was kept."
                fix = obj.try_edit(
                    edit, evidence, lambda revision: _survives(obj, attribute, changed, revision)
                )
                detail = f"An update wipes unmapped fields, as it did {attribute.name} in a test."
                yield StepDiagnostic("update", place, detail, fix, is_tip=True)
        obj.write("update", after.config)


def _wiped(obj: TestObject, before: RoundTrip, after: RoundTrip) -> list[Field]:
    if not (before.found and after.found and isinstance(before.found.object, dict)):
        return []
    unmapped: Any = without(before.found.object, named_fields(obj.entry.attributes))
    lost = {
        field: None
        for field, value in every_field(unmapped)
        # A flag or a count may well follow the values that changed.
        if isinstance(value, str | list | dict) or dig(after.found.object, field) is None
        if not is_blank(value) and is_blank(dig(after.found.object, field))
        if not is_bookkeeping(Carried(field, value, Source.UNMAPPED))
    }
    return [field for field in lost if field[:-1] not in lost]


def _keeps_all(obj: TestObject, revision: Revision) -> bool:
    trial, attributes = obj.trial, obj.entry.attributes
    if not trial.may_make_more:
        return False
    with scratch(trial, renamed(attributes, trial.created, Digit.SECOND)) as other:
        trip = other.write("update", trial.config(renamed(attributes, trial.updated, Digit.SECOND)), revision)
        return not _wiped(other, other.round_trips[0], trip)


def _stand_in(obj: TestObject, earlier: Object, config: Object) -> tuple[Attribute, Object] | None:
    """Choose an attribute to play an unmapped field, and a change of another one to cause an update."""
    plain = [
        a for a in obj.entry.attributes if a.updatable and a.configurable and a.name not in obj.entry.identity
    ]
    for attribute in plain:
        is_set = attribute.optional and config[attribute.name] and attribute.lineage not in obj.trial.needed
        others = [
            a.name for a in plain if a is not attribute and earlier[a.name] not in (None, config[a.name])
        ]
        if is_set and others and attribute.type.kind in PRIMITIVES and attribute.returned == "always":
            return attribute, config | {others[0]: earlier[others[0]]}
    return None


def _survives(obj: TestObject, attribute: Attribute, changed: Object, revision: Revision) -> bool:
    """Whether the attribute's value outlives an update by a mapping that lacks the attribute."""
    others = {name: keys for name, keys in revision.data["attributes"].items() if name != attribute.name}
    if not (blind := revision.edited(Edit(obj.entry.place, {"attributes": others}))):
        return True
    obj.write("update", obj.round_trips[-1].config)
    before, writer = obj.values(obj.latest())[attribute.name], TestObject(obj.trial)
    writer.stored = obj.stored
    obj.forget_latest()
    writer.write("update", changed, blind)
    return bool(obj.values(obj.latest())[attribute.name] == before)
