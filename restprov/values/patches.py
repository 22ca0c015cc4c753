"""The difference between two JSON objects, as a merge patch or a JSON Patch."""

from collections.abc import Iterator
from typing import Any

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
    before: dict[str, Any], after: dict[str, Any], existing: Any, pointer: str = ""
) -> Iterator[dict[str, Any]]:
    """The RFC 6902 operations from one object to the other.

    The two hold only mapped fields. `existing` is the API's whole object, if known: adding or removing an
    object where it has one would wipe what else is in there. No library's diff takes that into account.
    """
    for name, value in merge_patch(before, after).items():
        path = f"{pointer}/{name.replace('~', '~0').replace('/', '~1')}"
        old, there = before.get(name), existing.get(name) if isinstance(existing, dict) else None
        if value is None and _holds_more(there, old):
            yield from json_patch(before[name], {}, there, path)
        elif value is None:
            if name in before:
                yield {"op": "remove", "path": path}
        elif isinstance(value, dict) and (isinstance(old, dict) or isinstance(there, dict)):
            yield from json_patch(old if isinstance(old, dict) else {}, after[name], there, path)
        else:
            yield {"op": "replace" if name in before else "add", "path": path, "value": after[name]}


def _holds_more(whole: Any, mapped: Any) -> bool:
    are_objects = isinstance(whole, dict) and isinstance(mapped, dict)
    return are_objects and any(name not in mapped or _holds_more(whole[name], mapped[name]) for name in whole)
