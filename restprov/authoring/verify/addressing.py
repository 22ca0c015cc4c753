"""Edits that reach a resource's object in another way: by another of its values, or through its list."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from inflection import underscore

from restprov.api.errors import RequestError
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.testobject import TestObject
from restprov.mapping.compiler.requests import spell_out
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Entry
from restprov.mapping.sources import as_list
from restprov.values.diagnostics import Diagnostic

# The attributes that may name an object in a path, the likeliest first.
_KEYS = ("id", "uuid", "uid", "slug", "key", "name")
# What no path takes, although its values may differ from item to item.
_NO_KEY = re.compile(r"(^|_)(by|position|order|priority|weight|count|size|version|revision)$")
_TURNED_DOWN = (403, 404, 405, 410)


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


def doubt_of_paths(obj: TestObject, error: Diagnostic | None) -> str | None:
    """Say why a write by a new object's paths might reach another. `error` is its create's, if it had one.

    They may take another key, such as a `number` for the `id`, and a small number is likely to be in use.
    """
    entry, call = obj.entry, obj.call()
    key = entry.identity[-1] if entry.identity else ""
    if not (key and entry.attribute(key).computed and (own := str(obj.state[key])).isdigit()):
        return None
    items = None
    with suppress(Diagnostic):
        items = obj.items(obj.state) if "list" in entry.requests else None
    if items is None:
        return "No list shows what else has that number." if _is_missed(entry, error) else None
    records = [item.object for item in items if isinstance(item.object, dict)]
    others = (item for item in items if str(item.values(call, strict=False)[key]) != own)
    for item in (item for item in others if isinstance(item.object, dict)):
        for field in (field for field, value in item.object.items() if str(value) == own):
            is_key = len({str(record.get(field)) for record in records}) == len(records)
            if is_key and not _NO_KEY.search(underscore(field)):
                return f"Another item of the list has it under {field}."
    return None


def _is_missed(entry: Entry, error: Diagnostic | None) -> bool:
    """Whether the API has turned down a read by the path that the delete takes."""
    reply = error.reply if isinstance(error, RequestError) else None
    paths = [request.path.text for request in entry.requests.get("read", ())[:1]]
    is_shared = any(request.path.text in paths for request in entry.requests.get("delete", ()))
    return is_shared and bool(reply and reply.request.safe and reply.status in _TURNED_DOWN)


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
