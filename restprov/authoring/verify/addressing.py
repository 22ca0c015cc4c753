"""Edits that reach a resource's object in another way: by another of its values, or through its list."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.testobject import TestObject
from restprov.mapping.compiler.requests import spell_out
from restprov.mapping.mapper.walk import Object
from restprov.mapping.sources import as_list
from restprov.values.diagnostics import Diagnostic

# The attributes that may name an object in a path, the likeliest first.
_KEYS = ("id", "uuid", "uid", "slug", "key", "name")
_UNKNOWN = "No list shows what else has that number."
_FOREIGN_KEY = re.compile(r"[a-z](_id|Id)$")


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


def doubt_of_paths(obj: TestObject) -> str | None:
    """Say why a write by the object's paths might reach another, given that a read by them finds nothing.

    They may take another key, such as a `number` for the `id`, and a small number is likely to be in use.
    """
    entry, call = obj.entry, obj.call()
    own = str(obj.state[entry.identity[-1]]) if entry.identity else ""
    if not own.isdigit():
        return None
    if "list" not in entry.requests:
        read, delete = (entry.requests.get(name, ()) for name in ("read", "delete"))
        is_missed = any(one.path.text == other.path.text for one in read[:1] for other in delete)
        return _UNKNOWN if is_missed else None
    written = {attribute.field for attribute in entry.attributes if attribute.configurable}
    try:
        items = obj.items(obj.state)
    except Diagnostic:
        return _UNKNOWN
    for item in items:
        is_other = str(item.values(call, strict=False)[entry.identity[-1]]) != own
        for field, value in item.object.items() if is_other and isinstance(item.object, dict) else ():
            if str(value) == own and (field,) not in written and not _FOREIGN_KEY.search(field):
                return f"Another item of the list has it under {field}."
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
