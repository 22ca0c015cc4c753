"""The `gone` step: checks that the mapping recognizes a deleted object, and finds the fix if not."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from restprov.api.errors import Gone
from restprov.api.found import Found
from restprov.api.reply import Reply
from restprov.authoring.verify.addressing import by_list
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.fields import every_field
from restprov.authoring.verify.lists import item_of
from restprov.authoring.verify.read import differing_attributes, shows_everything
from restprov.authoring.verify.results import Fix, StepDiagnostic
from restprov.authoring.verify.testobject import TestObject
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.walk import Object
from restprov.mapping.sources import as_list
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import dig
from restprov.values.jsontext import dump_json

# How long a deleted object may take to vanish before it counts as still there.
GONE_TIMEOUT_SECONDS = 5.0
_POLL_SECONDS = 0.25
_FORBIDDEN, _FAILED = 403, 500
_TELLS_APART = "It holds for that reply, and for no read of the live object."
_MAY_BE_FORBIDDEN = (
    '\nA plan will fail for an object that somebody has deleted. With 403 in "gone" it makes the object anew,'
    " but also one that you have only lost the right to see."
)
_DELETED_WORDS = ("delet", "remov", "destroy", "archiv", "trash", "terminat", "revok", "cancel", "purg")


def is_gone(obj: TestObject, revision: Revision | None = None, values: Object | None = None) -> bool:
    try:
        obj.read(revision, values)
    except Gone:
        return True
    return False


def existence_check_failed(obj: TestObject, values: Object, error: Diagnostic) -> StepDiagnostic:
    """Report a read that failed before the create. Nothing is written, since the object might exist."""
    evidence = "With it, that reply means that the name is free. Make sure that it is."
    conditions = _conditions(obj.replies[-1]) if obj.replies else []
    fix = _gone_fix(obj, conditions, evidence, values)
    return StepDiagnostic("create", obj.entry.place, str(error), fix)


def note_listing(obj: TestObject) -> None:
    """Note, before a resource's first delete, whether its list has the object, or would lack it anyway."""
    known, resource = obj.trial.shared.is_listing, obj.trial.sample.resource
    if resource not in known and "list" in obj.entry.requests and obj.was_seen and not obj.trial.is_stopping:
        known[resource] = False
        with suppress(Diagnostic):
            known[resource] = item_of(obj, obj.state, obj.revision) is not None


def is_listed_whole(obj: TestObject) -> bool:
    """Whether the list has the live object with all that a read gives, so that it could stand in."""
    with suppress(Diagnostic):
        item = item_of(obj, obj.state, obj.revision) if "list" in obj.entry.requests else None
        return bool(item and shows_everything(obj, item) and not differing_attributes(obj, item, obj.read()))
    return False


def check_gone(
    obj: TestObject, last_read: Found | None, *, was_listed: bool
) -> tuple[bool, StepDiagnostic | None]:
    """Check, just after the delete, that a read finds nothing. Return whether it is gone, and any mismatch.

    `was_listed` says that the list had all of it just before.
    """
    place = obj.entry.place
    try:
        if is_gone(obj):
            return True, None
    except Diagnostic as error:
        if not obj.replies:
            return False, StepDiagnostic("gone", place, f"After the delete: {error}")
        return _check_failed_read(obj, obj.replies[0], error, was_listed=was_listed)
    found = obj.read()
    if _vanishes(obj):
        edit = Edit(obj.entry.requests["delete"][-1].place, {"wait": {"until": "gone"}})
        fix = obj.try_edit(edit, "It was gone a little later.", bool)
    else:
        marks = _soft_delete_conditions(last_read.object if last_read else None, obj.read().object)
        fix = _gone_fix(obj, [*_conditions(found.reply), *marks], _TELLS_APART)
    return bool(fix), StepDiagnostic("gone", place, f"After the delete, {found.reply} with the object.", fix)


def _check_failed_read(
    obj: TestObject, reply: Reply, error: Diagnostic, *, was_listed: bool
) -> tuple[bool, StepDiagnostic]:
    """Find out what a read's error means. Where it may mean anything, only the list can tell."""
    place, trial = obj.entry.place, obj.trial
    if fix := _gone_fix(obj, _conditions(reply), _TELLS_APART):
        return True, StepDiagnostic("gone", place, f"After the delete, {reply}.", fix)
    edits = by_list(obj.revision) if trial.shared.is_listing.get(trial.sample.resource) else ()
    is_unlisted = any(_is_gone_under(obj, obj.revision.edited(edit)) for edit in edits)
    if reply.status not in (_FORBIDDEN, _FAILED) or not is_unlisted:
        return False, StepDiagnostic("gone", place, f"After the delete: {error}")
    detail = f"After the delete, a read answers {reply.status}, and the list lacks the object."
    if reply.status == _FORBIDDEN:
        return True, StepDiagnostic("gone", place, detail + _MAY_BE_FORBIDDEN)
    trial.read_fails_when_gone = True
    evidence = "The list had the object with all that a read gave, and lacks it now."
    if fix := obj.first_fix(by_list(obj.revision), evidence, bool) if was_listed else None:
        for result in (one.result for one in (trial, *trial.alike)):
            result.diagnostics = [one for one in result.diagnostics if one.detail != detail]
    return True, StepDiagnostic("gone", place, detail, fix)


def _is_gone_under(obj: TestObject, revision: Revision | None) -> bool:
    with suppress(Diagnostic):
        return revision is not None and is_gone(obj, revision)
    return False


def _vanishes(obj: TestObject) -> bool:
    deadline = time.monotonic() + GONE_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        obj.call().sleep(_POLL_SECONDS)
        if is_gone(obj):
            return True
    return False


def _conditions(reply: Reply) -> list[int | str]:
    """Return the values for `gone` that would match this reply."""
    if reply.status >= 300:
        # The others say that we may not look, or that the server failed. A list can't prove that a 403
        # means gone, since many show only what the caller may see.
        return [reply.status] if 400 <= reply.status < 500 and reply.status not in (401, 403, 429) else []
    if reply.status == 204:
        return [reply.status]
    if not reply.body:
        return [f"response.status == `{reply.status}` && response.body == {_literal(reply.body)}"]
    return [f"response.status == `{reply.status}` && !(response.object)"] if not reply.object else []


def _soft_delete_conditions(before: Any, after: Any) -> Iterator[str]:
    """Yield a `gone` condition for each field that a soft delete may have set."""
    for field, value in every_field(after):
        old, path = dig(before, field), f"response.object.{field_path(field)}"
        if value == old or isinstance(value, dict | list):
            continue
        if any(ending in field[-1].lower() for ending in _DELETED_WORDS) and value and not old:
            yield path
        elif isinstance(value, str) and any(ending in value.lower() for ending in _DELETED_WORDS):
            yield f"{path} == {_literal(value)}"


def _literal(data: Any) -> str:
    if isinstance(data, str) and data.isidentifier():
        return f"'{data}'"
    return "`" + dump_json(data).replace("`", "\\`") + "`"


def _gone_fix(
    obj: TestObject, conditions: list[int | str], evidence: str, values: Object | None = None
) -> Fix | None:
    declared = as_list(obj.revision.data.get("gone", [404, 410]))
    edits = (Edit(obj.entry.place, {"gone": [*declared, condition]}) for condition in conditions)
    return obj.first_fix(edits, evidence, partial(_tells_apart, obj, values))


def _tells_apart(obj: TestObject, values: Object | None, revision: Revision) -> bool:
    """Whether the revision's `gone` matches the deleted object, and no read of the live one."""
    live = (trip.found for trip in obj.round_trips if trip.found)
    mistaken = any(found.reply.says_gone(revision.entry.gone, found.scope) for found in live)
    return not mistaken and is_gone(obj, revision, values)
