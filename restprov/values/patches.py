"""The difference between two JSON objects, as a merge patch or a JSON Patch."""

from collections.abc import Container, Iterator
from typing import Any

from restprov.values.documents import ABSENT
from restprov.values.equality import canonical
from restprov.values.types import DYNAMIC


def merge_patch(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    """The RFC 7396 patch from one object to the other."""
    patch = dict.fromkeys(name for name in before if name not in after)
    for name, value in after.items():
        if isinstance(value, dict) and isinstance(before.get(name), dict):
            if inner := merge_patch(before[name], value):
                patch[name] = inner
        elif name not in before or canonical(DYNAMIC, before[name]) != canonical(DYNAMIC, value):
            patch[name] = value
    return patch


def json_patch(
    before: dict[str, Any],
    after: dict[str, Any],
    existing: dict[str, Any],
    goes_whole: Container[int] = (),
    pointer: str = "",
) -> Iterator[dict[str, Any]]:
    """The RFC 6902 operations that make the changes from one object to the other in an `existing` third.

    Only `add` may name a member that isn't there, and adding or removing an object where one exists would
    wipe what else is in it. No library's diff takes a third object into account.
    `goes_whole` has the `id` of each existing object that is to be removed with all that is in it.
    """
    for name in before | after:
        old, new, now = (side.get(name, ABSENT) for side in (before, after, existing))
        path = f"{pointer}/{name.replace('~', '~0').replace('/', '~1')}"
        if canonical(DYNAMIC, old) == canonical(DYNAMIC, new):
            continue
        if new is ABSENT and id(now) not in goes_whole and _holds_more(now, old):
            yield from json_patch(old, {}, now, goes_whole, path)
        elif new is ABSENT:
            yield from [] if now is ABSENT else [{"op": "remove", "path": path}]
        elif isinstance(new, dict) and isinstance(now, dict):
            yield from json_patch(old if isinstance(old, dict) else {}, new, now, goes_whole, path)
        else:
            yield {"op": "add" if now is ABSENT else "replace", "path": path, "value": new}


def _holds_more(whole: Any, mapped: Any) -> bool:
    are_objects = isinstance(whole, dict) and isinstance(mapped, dict)
    return are_objects and any(name not in mapped or _holds_more(whole[name], mapped[name]) for name in whole)
