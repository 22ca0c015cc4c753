"""Where the object, or the list of them, sits inside a body."""

from collections.abc import Iterator
from dataclasses import dataclass

from restprov.authoring.generate.keys import IDS
from restprov.authoring.generate.names import singular, snake_case
from restprov.authoring.generate.shapes import Shape

# Fields that speak of the exchange and not of the object.
PROTOCOL_FIELDS = frozenset(
    [
        "code",
        "error",
        "errors",
        "included",
        "jsonapi",
        "links",
        "message",
        "messages",
        "meta",
        "msg",
        "ok",
        "request_id",
        "result_info",
        "status",
        "status_code",
        "success",
        "timestamp",
        "warnings",
    ]
)
_WRAPPERS = frozenset(
    [
        "content",
        "data",
        "element",
        "embedded",
        "entry",
        "item",
        "object",
        "payload",
        "record",
        "resource",
        "response",
        "result",
        "value",
    ]
)
_MAX_DEPTH = 2
_MAX_NEIGHBOURS = 4


@dataclass(frozen=True)
class Content:
    """An object's shape, and the fields that lead to it."""

    fields: tuple[str, ...]
    shape: Shape


def unwrap(body: Shape, noun: str) -> Content:
    """Find the object inside a body's envelopes, such as `{"data": {...}}`."""
    fields: tuple[str, ...] = ()
    while len(fields) < _MAX_DEPTH and (field := _wrapper(body, noun)):
        fields, body = (*fields, field), body.properties[field]
    return Content(fields, body)


def _wrapper(body: Shape, noun: str) -> str | None:
    others = [field for field in body.properties if snake_case(field) not in PROTOCOL_FIELDS]
    objects = [field for field in others if body.properties[field].kind == "object"]
    if len(body.properties) == len(objects) == 1:
        return objects[0]
    for field in objects:
        name = snake_case(field)
        if name == noun and len(others) <= _MAX_NEIGHBOURS and not body.spellings.keys() & {*IDS, "name"}:
            return field
        if len(others) == 1 and (name in _WRAPPERS or name.endswith(noun) or noun.endswith(name)):
            return field
    return None


def find_items(body: Shape, noun: str) -> Content | None:
    """Find the array of objects in a list's reply."""
    arrays = list(_arrays(body, ()))
    for wanted in ({noun}, _WRAPPERS):
        if named := [array for array in arrays if array.fields and singular(array.fields[-1]) in wanted]:
            return min(named, key=lambda array: len(array.fields))
    # One object with an array among its fields is no list.
    return arrays[0] if len(arrays) == 1 and "id" not in body.spellings else None


def _arrays(shape: Shape, fields: tuple[str, ...]) -> Iterator[Content]:
    if shape.kind == "list" and shape.element.kind == "object":
        yield Content(fields, shape.element)
    elif len(fields) < _MAX_DEPTH:
        for field, child in shape.properties.items():
            if snake_case(field) not in PROTOCOL_FIELDS:
                yield from _arrays(child, (*fields, field))
