"""The `read` step: checks what reads give for the attributes that no write set."""

from collections.abc import Container, Iterator
from functools import partial

from restprov.api.found import Found
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.fields import similarity, unmapped_fields
from restprov.authoring.verify.results import Lineage, StepDiagnostic
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.trial import RoundTrip
from restprov.authoring.verify.value_fixes import values_of
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.compare import equivalent
from restprov.mapping.mapper.walk import every_value
from restprov.mapping.model import Attribute, Request, descendants
from restprov.values.documents import ABSENT, find_field
from restprov.values.equality import is_empty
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


def proved(obj: TestObject, unfixed: Container[Lineage]) -> set[Lineage]:
    """Return the attributes for which a read has shown a value that was written."""
    return {
        attribute.lineage
        for trip in obj.round_trips
        if trip.found
        for attribute, value, _ in every_value(obj.entry.attributes, trip.config)
        if attribute.returned == "always" and not is_empty(value)
        if not any(attribute.lineage[: end + 1] in unfixed for end in range(len(attribute.lineage)))
    }


def differing_attributes(obj: TestObject, other: Found, read: Found, *, is_latest: bool = True) -> list[str]:
    """Name the attributes in which `other` differs from `read`.

    If that `is_latest`, another read finds those that change by themselves, which are left out.
    """
    call = obj.call()
    theirs, whole = other.values(call, strict=False), read.values(call, strict=False)
    differing = [
        a
        for a in obj.entry.attributes
        if not a.in_path
        and not equivalent(a, whole[a.name], theirs[a.name])
        and (whole[a.name] or theirs[a.name])
        and not (a.keep_if_absent and theirs[a.name] is None)
    ]
    again = obj.read().values(call, strict=False) if differing and is_latest else whole
    return [a.name for a in differing if equivalent(a, whole[a.name], again[a.name])]


def shows_everything(obj: TestObject, found: Found) -> bool:
    """Whether an object in a reply has a field for every attribute.

    That a field is absent from both it and a read proves nothing: once set, only the read might have it.
    """
    values = found.values(obj.call(), strict=False)
    expected = (a for a in obj.entry.attributes if a.returned == "always" and not a.in_path)
    return all(
        values[a.name] is not None or (a.field and find_field(found.object, a.field) is not ABSENT)
        for a in expected
    )


def check_complete_reply(obj: TestObject) -> Iterator[StepDiagnostic]:
    """Report it if the latest write says `complete: true` although its reply differs from a read."""
    trip = obj.round_trips[-1]
    if not (trip.found and (written := _written(obj, trip)) and written[0].complete):
        return
    request, reply = written
    if names := differing_attributes(obj, reply, trip.found):
        edit = Edit(request.place, {"complete": True}, removes=True)
        fix = obj.try_edit(edit, "The object is then read after the write.", bool)
        detail = f"The reply to the {trip.step} differs from a read in {', '.join(names)}."
        yield StepDiagnostic(trip.step, request.place, detail, fix)


def complete_reply_tips(obj: TestObject) -> Iterator[StepDiagnostic]:
    """Give a tip for each write whose reply has all that the read after it gave."""
    doubted = [one.place for one in obj.trial.result.diagnostics]
    for trip in obj.round_trips:
        if trip.step == "read" or not (trip.found and (written := _written(obj, trip))) or trip.unmet:
            continue
        request, reply = written
        if request.complete or request.place in doubted or not obj.trial.is_last_of_resource:
            continue
        # A reply may differ from a read only where a value is left out or removed.
        alike = (one for one in obj.trial.writes if one.is_create == trip.is_create)
        if shows_everything(obj, reply) and all(_reads_as_replied(obj, one) for one in (trip, *alike)):
            edit = Edit(request.place, {"complete": True})
            if fix := obj.try_edit(edit, "Its reply has every attribute, each as a read gives it.", bool):
                yield StepDiagnostic(
                    trip.step, request.place, "The read after it could be saved.", fix, is_tip=True
                )


def _reads_as_replied(obj: TestObject, trip: RoundTrip) -> bool:
    written = _written(obj, trip)
    return not (written and trip.found and differing_attributes(obj, written[1], trip.found, is_latest=False))


def _written(obj: TestObject, trip: RoundTrip) -> tuple[Request, Found] | None:
    """Return a write's last request and the object in its reply, if that could be `complete`."""
    requests = obj.entry.requests.get("create" if trip.is_create else "update", ())
    if not (requests and trip.found and trip.writes) or len(trip.writes) > len(requests) or requests[-1].wait:
        return None
    reply = trip.writes[-1]
    is_object = reply.method == requests[-1].method and isinstance(reply.object, dict)
    return (requests[-1], trip.found._replace(object=reply.object, captures={})) if is_object else None
