"""The `read` step: checks what reads give for the attributes that no write set."""

from collections.abc import Iterator
from functools import partial

from restprov.api.lookup import Found
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.fields import similarity, unmapped_fields
from restprov.authoring.verify.results import StepDiagnostic
from restprov.authoring.verify.testobject import RoundTrip, TestObject
from restprov.authoring.verify.value_fixes import values_of
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.compare import equivalent
from restprov.mapping.model import Attribute, descendants
from restprov.values.paths import path_text


def check_drift(obj: TestObject, trip: RoundTrip) -> Iterator[StepDiagnostic]:
    """Report unset attributes that a plan would clear, since the API changes them by itself."""

    def cleared(revision: Revision) -> list[Attribute]:
        assert trip.found is not None
        writes = obj.planned_writes(trip.config, obj.refreshed(trip.found, revision), revision)
        unset = {leaf.attribute.lineage: leaf.attribute for leaf in writes if leaf.owner.is_unset}
        return list(unset.values())

    def settles(attribute: Attribute, revision: Revision) -> bool:
        return all(other.lineage != attribute.lineage for other in cleared(revision))

    for attribute in cleared(obj.revision):
        edit = Edit(attribute.place, {"computed": True})
        fix = obj.try_edit(edit, "With it, the plan is empty.", partial(settles, attribute))
        detail = f"{path_text(attribute.lineage)} isn't set, and changed between two reads."
        yield StepDiagnostic("read", attribute.place, detail, fix)


def check_computed(obj: TestObject) -> Iterator[StepDiagnostic]:
    """Report computed attributes that stay null although the API gave their value."""
    reads = [trip.found for trip in obj.round_trips if trip.found]

    def is_read(attribute: Attribute, revision: Revision) -> bool:
        return any(values_of(obj, attribute, obj.values(found, revision)) for found in reads)

    def was_returned(attribute: Attribute, revision: Revision) -> bool:
        returned = (
            revision.mapper.first_reader.read(reply.object, {}) for reply in obj.round_trips[0].writes
        )
        return any(values_of(obj, attribute, values) for values in returned)

    for attribute in descendants(obj.entry.attributes):
        if (
            attribute.configurable
            or attribute.returned != "always"
            or attribute.keep_if_absent
            or attribute.read
        ):
            continue
        if is_read(attribute, obj.revision):
            continue
        attempts = [
            ({"field": field_path(field)}, "With it, the reads give a value.", is_read)
            for field in unmapped_fields(obj, attribute)
            if similarity(attribute, field) == 1
        ]
        if len(attribute.lineage) == 1:
            attempts.append(({"returned": "once"}, "The reply to the create has it.", was_returned))
        for keys, evidence, works in attempts:
            if fix := obj.try_edit(Edit(attribute.place, keys), evidence, partial(works, attribute)):
                detail = f"{path_text(attribute.lineage)} is null in every read."
                yield StepDiagnostic("read", attribute.place, detail, fix)
                break


def differing_attributes(obj: TestObject, other: Found, read: Found) -> list[str]:
    """Name the attributes in which `other` differs from `read`, except those that change by themselves."""
    call = obj.call()
    theirs, whole, again = other.values(call, strict=False), read.values(call), obj.read().values(call)
    return [
        a.name
        for a in obj.entry.attributes
        if not a.in_path
        and equivalent(a, whole[a.name], again[a.name])
        and not equivalent(a, whole[a.name], theirs[a.name])
        and (whole[a.name] or theirs[a.name])
        and not (a.keep_if_absent and theirs[a.name] is None)
    ]


def check_complete_reply(obj: TestObject, trip: RoundTrip) -> Iterator[StepDiagnostic]:
    """Report a write that says `complete: true` although its reply differs from a read."""
    request = obj.entry.requests.get("create" if trip.is_create else "update", (None,))[-1]
    if not (request and request.complete and trip.found and trip.writes) or request.wait:
        return
    reply = trip.writes[-1]
    if reply.method != request.method or not isinstance(reply.object, dict):
        return
    if names := differing_attributes(obj, trip.found._replace(object=reply.object), trip.found):
        edit = Edit(request.place, {"complete": True}, removes=True)
        fix = obj.try_edit(edit, "The object is then read after the write.", bool)
        detail = f"The reply to the {trip.step} differs from a read in {', '.join(names)}."
        yield StepDiagnostic(trip.step, request.place, detail, fix)
