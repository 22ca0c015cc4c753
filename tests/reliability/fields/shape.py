"""The fields of the model API's object, and its leaves.

A leaf's *path* names list elements and map keys, as in `rules[e3].port` and `labels{k1}`. Its *place*
leaves them out, as in `rules.port`. An element is known by its `name`, or by its value if it has no fields.
"""

import re
from functools import lru_cache
from typing import NamedTuple

GENERATED = "a new value each time"


class Field(NamedTuple):
    kind: str  # string, integer, bool, opaque, object, map or list
    inner: object = None  # an object's fields by name, or a collection's element
    filled: object = None  # what the API puts there if a write leaves it out
    trait: str = ""  # required, read-only, lower-cased, secret, masked, sensitive or unmappable


def _object(**fields):
    return Field("object", {**fields, "audit": Field("string", trait="unmappable")})


_STRING, _INTEGER, _BOOL = Field("string"), Field("integer"), Field("bool")
_REQUIRED = Field("string", trait="required")
_READ_ONLY = Field("string", filled=GENERATED, trait="read-only")
_MASKED = Field("string", trait="masked")
_RULE = _object(
    name=_REQUIRED,
    port=_INTEGER,
    protocol=Field("string", filled="tcp"),
    cookie=Field("string", filled=GENERATED),
    uid=_READ_ONLY,
    api_key=_MASKED,
    hosts=Field("list", _STRING),
    match=_object(prefix=_STRING, exact=_BOOL),
)
_TASK = _object(name=_REQUIRED, command=_STRING, retries=Field("integer", filled=3))
THING = _object(
    title=_STRING,
    size=_INTEGER,
    enabled=_BOOL,
    tier=Field("string", filled="basic"),
    serial=Field("string", filled=GENERATED),
    mode=Field("string", trait="lower-cased"),
    created=_READ_ONLY,
    pin=Field("string", trait="sensitive"),
    password=Field("string", trait="secret"),
    api_key=_MASKED,
    extra=Field("opaque", trait="unmappable"),
    style=_object(colour=_STRING, font=_STRING, shade=Field("string", filled="light")),
    limits=_object(cpu=_INTEGER, burst=Field("integer", filled=10), disk=_object(quota=_INTEGER, ssd=_BOOL)),
    labels=Field("map", _STRING, filled={"system": "on"}),
    backends=Field("map", _object(host=_STRING, weight=Field("integer", filled=1))),
    members=Field("list", _STRING),
    rules=Field("list", _RULE),
    spec=_object(
        replicas=_INTEGER,
        args=Field("list", _STRING),
        env=Field("map", _STRING),
        template=_object(image=_STRING, pull=Field("string", filled="always")),
        tasks=Field("list", _TASK),
    ),
)


def joined(parent, name):
    return f"{parent}.{name}" if parent else name


def fields_of(field):
    """The fields of an object, or of a collection's elements."""
    field = field.inner if field.kind in ("map", "list") else field
    return field.inner or {}


def _places(field, parent):
    for name, child in fields_of(field).items():
        yield joined(parent, name), child
        yield from _places(child, joined(parent, name))


FIELDS = dict(_places(THING, ""))
_STEP = re.compile(r"\.?\w+|\[.*?\]|\{.*?\}")


@lru_cache(maxsize=10_000)
def lineage(path):
    """The path of each object, collection and element around a leaf, outermost first, and then its own."""
    return tuple(path[: step.end()] for step in _STEP.finditer(path))


@lru_cache(maxsize=10_000)
def place_of(path):
    return re.sub(r"\[.*?\]|\{.*?\}", "", path)


def field_at(path):
    return FIELDS.get(place_of(path), _STRING)


def default_at(path):
    filled = field_at(path).filled
    return filled.get(path[:-1].partition("{")[2]) if isinstance(filled, dict) else filled


def name_of(element):
    return element.get("name") if isinstance(element, dict) else element


class Leaves(dict):
    """An object's values by path. Null is no leaf, and whatever doesn't fit its field is a single one."""

    def __init__(self, thing=None):
        self.containers = set()  # the path of each object, map and list
        self.nulls = set()
        self.lists = {}  # by path, the paths of its elements in order
        self._add(THING, thing or {}, "")

    def has(self, path):
        return path in self or path in self.containers

    def under(self, parent):
        return {path: value for path, value in self.items() if parent in lineage(path)}

    def differing(self, other):
        """The paths at which the two differ, also as 1 and true do."""
        return [path for path in {**self, **other} if repr(self.get(path)) != repr(other.get(path))]

    def _add(self, field, value, path):
        if field.kind == "object" and isinstance(value, dict):
            parts = [
                (field.inner.get(name, _STRING), item, joined(path, name)) for name, item in value.items()
            ]
        elif field.kind == "map" and isinstance(value, dict):
            parts = [(field.inner, item, f"{path}{{{key}}}") for key, item in value.items()]
        elif field.kind == "list" and isinstance(value, list):
            names = [*map(name_of, value)]
            names = [f"{name}{' again' * names[:at].count(name)}" for at, name in enumerate(names)]
            parts = [(field.inner, item, f"{path}[{name}]") for name, item in zip(names, value, strict=True)]
            self.lists[path] = [part[2] for part in parts]
        else:
            self[path] = value
            return
        self.containers.add(path)
        for part in parts:
            if part[1] is None:
                self.nulls.add(part[2])
            else:
                self._add(*part)


def changes_text(before, after):
    """How two sets of leaves differ, for a story."""
    changes = [f"{path}: {before.get(path)!r} -> {after.get(path)!r}" for path in before.differing(after)]
    for path, order in after.lists.items():
        if in_order_of(before.lists.get(path, []), order) != in_order_of(order, before.lists.get(path, [])):
            changes.append(f"{path} is reordered")
    return "; ".join(changes) or "no leaf"


def in_order_of(order, elements):
    """Those of `elements` that are in `order`, as it has them."""
    return [element for element in order if element in elements]
