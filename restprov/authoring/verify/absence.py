"""Finds out how the API says that an object doesn't exist."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.fields import every_field
from restprov.authoring.verify.findings import Finding, Fix
from restprov.authoring.verify.specimen import Specimen
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.walk import Object
from restprov.mapping.sources import as_list
from restprov.rest.lookup import Found
from restprov.rest.reply import Gone, Reply
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import dig
from restprov.values.jsontext import dump_json

# How long a deleted object may take to vanish before it counts as still there.
PATIENCE_SECONDS = 5.0
_POLL_SECONDS = 0.25
_ENDINGS = ("delet", "remov", "destroy", "archiv", "trash", "terminat", "revok", "cancel", "purg")


def is_gone(specimen: Specimen, revision: Revision | None = None, values: Object | None = None) -> bool:
    try:
        specimen.look(revision, values)
    except Gone:
        return True
    return False


def unfree_name(specimen: Specimen, values: Object, diagnostic: Diagnostic) -> Finding:
    """For a read that failed before the create. Nothing is written, since the object might exist."""
    evidence = "With it, that reply means that the name is free. Make sure that it is."
    conditions = _conditions(specimen.replies[-1]) if specimen.replies else []
    fix = _gone_fix(specimen, conditions, evidence, values)
    return Finding("create", specimen.entry.place, str(diagnostic), fix)


def check_gone(specimen: Specimen, last_read: Found | None) -> Finding | None:
    """Just after the delete. A finding without a fix means that the object may still be there."""
    place, evidence = specimen.entry.place, "It holds for that reply, and for no read of the live object."
    try:
        if is_gone(specimen):
            return None
    except Diagnostic as diagnostic:
        replies = specimen.replies
        fix = _gone_fix(specimen, _conditions(replies[0]), evidence) if replies else None
        facts = f"After the delete, {replies[0]}." if fix else f"After the delete: {diagnostic}"
        return Finding("gone", place, facts, fix)
    found = specimen.look()
    facts = f"After the delete, {found.reply} with the object."
    if _vanishes(specimen):
        edit = Edit(specimen.entry.requests["delete"][-1].place, {"wait": {"until": "gone"}})
        return Finding("gone", place, facts, specimen.try_edit(edit, "It was gone a little later.", bool))
    marks = _marks(last_read.object if last_read else None, specimen.look().object)
    return Finding("gone", place, facts, _gone_fix(specimen, [*_conditions(found.reply), *marks], evidence))


def _vanishes(specimen: Specimen) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        specimen.call().sleep(_POLL_SECONDS)
        if is_gone(specimen):
            return True
    return False


def _conditions(reply: Reply) -> list[int | str]:
    """What could go under `gone` so that this reply means it."""
    if reply.status >= 300:
        # The others say that we may not look, or that the server failed.
        return [reply.status] if 400 <= reply.status < 500 and reply.status not in (401, 403, 429) else []
    if reply.status == 204:
        return [reply.status]
    if not reply.body:
        return [f"response.status == `{reply.status}` && response.body == {_literal(reply.body)}"]
    return [f"response.status == `{reply.status}` && !(response.object)"] if not reply.object else []


def _marks(before: Any, after: Any) -> Iterator[str]:
    """Conditions on the fields that a soft delete may have set."""
    for field, value in every_field(after):
        old, path = dig(before, field), f"response.object.{field_path(field)}"
        if value == old or isinstance(value, dict | list):
            continue
        if any(ending in field[-1].lower() for ending in _ENDINGS) and value and not old:
            yield path
        elif isinstance(value, str) and any(ending in value.lower() for ending in _ENDINGS):
            yield f"{path} == {_literal(value)}"


def _literal(data: Any) -> str:
    if isinstance(data, str) and data.isidentifier():
        return f"'{data}'"
    return "`" + dump_json(data).replace("`", "\\`") + "`"


def _gone_fix(
    specimen: Specimen, conditions: list[int | str], evidence: str, values: Object | None = None
) -> Fix | None:
    declared = as_list(specimen.revision.data.get("gone", [404, 410]))
    edits = (Edit(specimen.entry.place, {"gone": [*declared, condition]}) for condition in conditions)
    return specimen.first_fix(edits, evidence, partial(_tells_apart, specimen, values))


def _tells_apart(specimen: Specimen, values: Object | None, revision: Revision) -> bool:
    live = (sighting.found for sighting in specimen.sightings if sighting.found)
    mistaken = any(found.reply.says_gone(revision.entry.gone, found.scope) for found in live)
    return not mistaken and is_gone(specimen, revision, values)
