"""Writes a request's body in each encoding."""

import base64
from collections.abc import Iterator
from typing import Any

from restprov.mapping.model import Request
from restprov.values.diagnostics import Problem
from restprov.values.equality import canonical
from restprov.values.jsontext import as_text, dump_json, shape_of
from restprov.values.types import DYNAMIC

_CONTENT_TYPES = {
    "json": "application/json",
    "merge_patch": "application/merge-patch+json",
    "json_patch": "application/json-patch+json",
    "form": "application/x-www-form-urlencoded",
    "text": "text/plain; charset=utf-8",
}


def encode_body(request: Request, data: Any) -> tuple[str | None, dict[str, Any]]:
    """The content type, unless httpx chooses it, and the arguments that give httpx the body."""
    encoding = request.encoding
    is_form = encoding in ("form", "multipart")
    if (
        data is None
        or (is_form and not isinstance(data, dict))
        or (encoding == "text" and isinstance(data, dict | list))
    ):
        wanted = "an object" if is_form else "a string" if encoding == "text" else "JSON"
        detail = f'The body {request.body} gives {shape_of(data, 1)}, where {encoding} needs {wanted}. Change "body".'
        raise Problem("The request has no usable body", detail)
    if encoding == "multipart":
        return None, {
            "files": [(name, _part(name, item)) for name, value in data.items() for item in _each(value)]
        }
    if encoding == "form":
        return _CONTENT_TYPES[encoding], {
            "data": {name: [*map(_field, _each(value))] for name, value in data.items()}
        }
    return _CONTENT_TYPES[encoding], {
        "content": (as_text(data) if encoding == "text" else dump_json(data)).encode()
    }


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _field(value: Any) -> str:
    return "" if value is None else as_text(value)


def _part(name: str, value: Any) -> tuple[Any, ...]:
    if not (isinstance(value, dict) and isinstance(value.get("base64"), str)):
        return (None, _field(value).encode(), "application/json" if isinstance(value, dict) else None)
    try:
        content = base64.b64decode("".join(value["base64"].split()), validate=True)
    except ValueError:
        detail = (
            f'The "base64" of the part "{name}" isn\'t base64. Fill it with filebase64() or base64encode().'
        )
        raise Problem("Invalid file content", detail) from None
    content_type = value.get("content_type") or "application/octet-stream"
    if not (isinstance(content_type, str) and content_type.isprintable()):
        raise Problem("Invalid content type", f'Give the part "{name}" one line of text, such as image/png.')
    return (_field(value.get("filename") or name), content, content_type)


def _differ(one: Any, other: Any) -> bool:
    return canonical(DYNAMIC, one) != canonical(DYNAMIC, other)


def merge_patch(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    """The RFC 7396 patch from one object to the other."""
    patch = dict.fromkeys(name for name in before if name not in after)
    for name, value in after.items():
        if isinstance(value, dict) and isinstance(before.get(name), dict):
            if inner := merge_patch(before[name], value):
                patch[name] = inner
        elif name not in before or _differ(before[name], value):
            patch[name] = value
    return patch


def json_patch(
    before: dict[str, Any], after: dict[str, Any], existing: Any, pointer: str = ""
) -> Iterator[dict[str, Any]]:
    """The RFC 6902 operations from one object to the other.

    The two hold only mapped fields. `existing` is the API's whole object, if known: adding an object
    where it has one would wipe what else is in there. No library's diff can take that into account.
    """
    for name, value in merge_patch(before, after).items():
        path = f"{pointer}/{name.replace('~', '~0').replace('/', '~1')}"
        there = existing.get(name) if isinstance(existing, dict) else None
        if value is None:
            if name in before:
                yield {"op": "remove", "path": path}
        elif isinstance(value, dict) and (isinstance(before.get(name), dict) or isinstance(there, dict)):
            inner = before[name] if isinstance(before.get(name), dict) else {}
            yield from json_patch(inner, after[name], there, path)
        else:
            yield {"op": "replace" if name in before else "add", "path": path, "value": after[name]}
