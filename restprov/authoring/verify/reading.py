"""Checks what reads give for the attributes that no write set."""

from collections.abc import Iterator
from functools import partial

from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.fields import likeness, spare_fields
from restprov.authoring.verify.findings import Finding
from restprov.authoring.verify.specimen import Sighting, Specimen
from restprov.authoring.verify.values import values_of
from restprov.lifecycle.differences import differences
from restprov.lifecycle.plan import plan
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.compare import equivalent
from restprov.mapping.model import Attribute, descendants
from restprov.rest.lookup import Found
from restprov.values.paths import path_text


def drifting(specimen: Specimen, sighting: Sighting) -> Iterator[Finding]:
    """Unset attributes that a plan would clear, since the API changes them by itself."""

    def cleared(revision: Revision) -> list[Attribute]:
        assert sighting.found is not None
        state, private = specimen.refreshed(sighting.found, revision)
        assert state is not None
        planned = plan(revision.mapper, sighting.config, state, private).state
        found = differences(revision.entry.attributes, state, planned)
        return [difference.attribute for difference in found if difference.after is None]

    def settles(attribute: Attribute, revision: Revision) -> bool:
        return all(other.lineage != attribute.lineage for other in cleared(revision))

    for attribute in cleared(specimen.revision):
        edit = Edit(attribute.place, {"computed": True})
        fix = specimen.try_edit(edit, "With it, the plan is empty.", partial(settles, attribute))
        facts = f"{path_text(attribute.lineage)} isn't set, and changed between two reads."
        yield Finding("read", attribute.place, facts, fix)


def unfilled(specimen: Specimen) -> Iterator[Finding]:
    """Computed attributes that stay null although the API gave their value."""
    reads = [sighting.found for sighting in specimen.sightings if sighting.found]

    def is_read(attribute: Attribute, revision: Revision) -> bool:
        return any(values_of(specimen, attribute, specimen.values(found, revision)) for found in reads)

    def was_told(attribute: Attribute, revision: Revision) -> bool:
        told = (revision.mapper.first_reader.read(reply.object, {}) for reply in specimen.sightings[0].writes)
        return any(values_of(specimen, attribute, values) for values in told)

    for attribute in descendants(specimen.entry.attributes):
        if (
            attribute.configurable
            or attribute.returned != "always"
            or attribute.keep_if_absent
            or attribute.read
        ):
            continue
        if is_read(attribute, specimen.revision):
            continue
        trials = [
            ({"field": field_path(field)}, "With it, the reads give a value.", is_read)
            for field in spare_fields(specimen, attribute)
            if likeness(attribute, field) == 1
        ]
        if len(attribute.lineage) == 1:
            trials.append(({"returned": "once"}, "The reply to the create has it.", was_told))
        for keys, evidence, works in trials:
            if fix := specimen.try_edit(Edit(attribute.place, keys), evidence, partial(works, attribute)):
                facts = f"{path_text(attribute.lineage)} is null in every read."
                yield Finding("read", attribute.place, facts, fix)
                break


def lacking(specimen: Specimen, other: Found, read: Found) -> list[str]:
    """The attributes for which `other` can't stand in for `read`. Those that change by themselves aside."""
    call = specimen.call()
    theirs, whole, again = other.values(call, strict=False), read.values(call), specimen.look().values(call)
    return [
        a.name
        for a in specimen.entry.attributes
        if not a.in_path
        and equivalent(a, whole[a.name], again[a.name])
        and not equivalent(a, whole[a.name], theirs[a.name])
        and (whole[a.name] or theirs[a.name])
        and not (a.keep_if_absent and theirs[a.name] is None)
    ]


def thin_reply(specimen: Specimen, sighting: Sighting) -> Iterator[Finding]:
    """A write that says `complete: true` although its reply isn't."""
    request = specimen.entry.requests.get("create" if sighting.is_create else "update", (None,))[-1]
    if not (request and request.complete and sighting.found and sighting.writes) or request.wait:
        return
    reply = sighting.writes[-1]
    if reply.method != request.method or not isinstance(reply.object, dict):
        return
    if names := lacking(specimen, sighting.found._replace(object=reply.object), sighting.found):
        edit = Edit(request.place, {"complete": True}, removes=True)
        fix = specimen.try_edit(edit, "The object is then read after the write.", bool)
        facts = f"The reply to the {sighting.step} differs from a read in {', '.join(names)}."
        yield Finding(sighting.step, request.place, facts, fix)
