"""Edits that reach a resource's object in another way: by another of its values, or through its list."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.testobject import TestObject
from restprov.mapping.compiler.requests import spell_out
from restprov.mapping.mapper.walk import Object
from restprov.mapping.sources import as_list

# The attributes that may name an object in a path, the likeliest first.
_KEYS = ("id", "uuid", "uid", "slug", "key", "name")
_OTHER_KEYS = ("pk", "number", "index", "iid", "code")


def by_other_keys(revision: Revision, values: Object) -> Iterator[Edit]:
    """Yield edits that put another of the object's `values` at the end of its paths.

    A document that says `/models/{model_id}` doesn't tell whether that is a model's `model_id` or its `id`.
    """
    entry = revision.entry
    old = entry.identity[-1] if entry.identity else ""
    if any(old in request.path.attributes for request in entry.requests["create"]):
        return
    placeholder = re.compile(rf"\{{(prior\.|self\.)?{old}\}}")
    for new in (name for name in _KEYS if name not in entry.identity and values.get(name) is not None):
        if keys := _with_paths(revision, ("read", "update", "delete"), _replacing(placeholder, new)):
            listed = {"identity": [*entry.identity[:-1], new]} if "identity" in revision.data else {}
            yield Edit(entry.place, keys | listed)


def by_list(revision: Revision) -> Iterator[Edit]:
    """Yield the edit that finds the object in its list, and keeps the paths that followed from its read."""
    entry = revision.entry
    if "list" not in entry.requests or entry.found_in_list:
        return
    keys: dict[str, Any] = {"read": "list"}
    if "path" in spell_out(as_list(revision.data.get("read", {}))[0]):
        keys |= _with_paths(revision, ("update", "delete"), str) | {"identity": list(entry.identity)}
    yield Edit(entry.place, keys)


def rival_key(obj: TestObject) -> str | None:
    """Name a field in which another item of the list has the key that ends the object's paths.

    If the object's own read finds nothing, the paths may take that field, and a write would hit that item.
    """
    entry, call = obj.entry, obj.call()
    if "list" not in entry.requests or not entry.identity:
        return None
    own = str(obj.state[entry.identity[-1]])
    for item in obj.items(obj.state):
        is_other = str(item.values(call, strict=False)[entry.identity[-1]]) != own
        for field, value in item.object.items() if is_other and isinstance(item.object, dict) else ():
            if str(value) == own and field.lower() in (*_KEYS, *_OTHER_KEYS):
                return str(field)
    return None


def _replacing(placeholder: re.Pattern[str], name: str) -> Callable[[str], str]:
    return lambda path: placeholder.sub(f"{{{name}}}", path)


def _with_paths(
    revision: Revision, operations: tuple[str, ...], changed: Callable[[str], str]
) -> dict[str, Any]:
    """Return the keys of these operations, with each request's path spelled out and `changed`."""
    keys: dict[str, Any] = {}
    for operation, requests in revision.entry.requests.items():
        if operation in operations:
            written = zip(as_list(revision.data.get(operation, {})), requests, strict=True)
            spelled = [spell_out(data) | {"path": changed(request.path.text)} for data, request in written]
            keys[operation] = spelled if len(spelled) > 1 else spelled[0]
    return keys
