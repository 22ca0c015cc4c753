"""One field of the API as an attribute: its type, its children and how it reads back."""

from __future__ import annotations

from dataclasses import dataclass, replace
from textwrap import shorten as shorten_text

from restprov.authoring.generate.entries import Entry
from restprov.authoring.generate.keys import NAMES
from restprov.authoring.generate.names import first_paragraph, free_name, snake_case
from restprov.authoring.generate.secrecy import holds_secret, is_secret
from restprov.authoring.generate.shapes import SCALARS, Shape
from restprov.authoring.generate.validation import validation
from restprov.mapping.language.expression import field_path

MAX_DEPTH = 6
MAX_CHILDREN = 300
MAX_COMPUTED_CHILDREN = 30
MAX_CHILDREN_OF_RESOURCE = 2000
MAX_NOTE_LENGTH = 200

_KEY_ORDER = [
    "type",
    "required",
    "optional",
    "computed",
    "field",
    "read",
    "sent",
    "returned",
    "clear",
    "compare",
    "force_new",
    "stable",
    "sensitive",
    "validate",
    "description",
    "deprecated",
    "attributes",
]


class _TooLarge(Exception):
    pass


@dataclass(frozen=True)
class Field:
    """A field as each write takes it (none, if only the API sets it) and as the read gives it."""

    name: str
    written: list[Shape]
    holder: Shape

    @property
    def shape(self) -> Shape:
        return self.written[0] if self.written else self.holder.properties[self.name]


@dataclass(frozen=True)
class _Place:
    owner: str
    ancestors: tuple[frozenset[int], ...]
    in_collection: bool = False


class Describer:
    """Describes the fields of one resource, within the limits above."""

    def __init__(self, noun: str, roots: list[Shape]) -> None:
        self._top = _Place(noun, (next(filter(None, (root.origin for root in roots)), frozenset()),))
        self._left_in_resource = MAX_CHILDREN_OF_RESOURCE
        self._left = 0

    def describe(self, field: Field, name: str) -> Entry:
        """Draft the attribute for a field. One that would pass the limits gets fewer levels, down to none."""
        for depth in (MAX_DEPTH, 2, 1):
            self._left = min(self._left_in_resource, MAX_CHILDREN if field.written else MAX_COMPUTED_CHILDREN)
            try:
                return self._attribute(field, name, self._top, depth)
            except _TooLarge:
                continue
        return self._attribute(field, name, self._top, 0)

    def _attribute(self, field: Field, name: str, place: _Place, depth: int) -> Entry:
        entry = Entry()
        if field.name != name:
            entry["field"] = field_path([field.name])
        written, read = _read_back(field, entry) if field.written else ([], field.shape)
        self._add_type(entry, field.name, written, read, place, depth)
        shapes = [*written, *filter(None, [read])]
        loose = entry["type"] in ("dynamic", "json")
        if any(is_secret(field.name, s, place.owner) or (loose and holds_secret(s)) for s in shapes):
            entry["sensitive"] = True
        if written and read:
            _add_comparison(entry, written[0], loose)
        if written and not loose and (limits := validation(written)):
            entry["validate"] = limits
        if text := next(filter(None, (first_paragraph(s.description) for s in [field.shape, *shapes])), ""):
            entry["description"] = text
        if written and field.shape.flag("deprecated"):
            entry["deprecated"] = "The API has deprecated this field."
        return entry

    def _add_type(
        self, entry: Entry, field: str, written: list[Shape], read: Shape | None, place: _Place, depth: int
    ) -> None:
        shape = written[0] if written else read or Shape()
        collections: list[str] = []
        while shape.kind in ("list", "map") and len(collections) < MAX_DEPTH:
            unique = shape.kind == "list" and shape.flag("uniqueItems") and shape.element.kind in SCALARS
            collections.append("set" if unique else shape.kind)
            shape, written, read = shape.element, [s.element for s in written], read and read.element
        typed = shape.kind in SCALARS
        if shape.kind == "object" and depth and not shape.is_union and shape.origin not in place.ancestors:
            inside = replace(
                place,
                owner=field,
                ancestors=(*place.ancestors, shape.origin),
                in_collection=place.in_collection or bool(collections),
            )
            # The language has no computed children under a collection of collections.
            may_have_children = written or len(collections) < 2
            if may_have_children and (children := self._children(written, read, inside, depth - 1)):
                entry["attributes"] = children
                _note_unmapped(entry, written, read)
                typed = True
        if typed:
            entry["type"] = "".join(f"{kind}(" for kind in collections) + shape.kind + ")" * len(collections)
        else:
            entry["type"] = "json" if place.in_collection else "dynamic"

    def _children(self, written: list[Shape], read: Shape | None, place: _Place, depth: int) -> Entry:
        holder = read if read and read.properties else written[0]
        fields = [name for shape in written for name in shape.writable] if written else holder.readable
        children = Entry()
        for field in dict.fromkeys(fields):
            self._left -= 1
            self._left_in_resource -= 1
            if self._left < 0:
                raise _TooLarge
            name = free_name(field, children)
            shapes = [shape.writable[field] for shape in written if field in shape.writable]
            child = self._attribute(Field(field, shapes, holder), name, place, depth)
            if written and field in written[0].required:
                child["required"] = True
            children[name] = shorten(child)
        return children


def _note_unmapped(entry: Entry, written: list[Shape], read: Shape | None) -> None:
    """List in a comment the read-only fields of an object that the user sets.

    They are left unmapped, since they would be unknown at each change.
    """
    if not written or not read:
        return
    writable = {snake_case(name) for shape in written for name in shape.writable}
    if names := [name for name in read.readable if snake_case(name) not in writable]:
        listed = shorten_text(", ".join(names), MAX_NOTE_LENGTH, placeholder=" ...")
        entry.notes.append(f"Only in replies, to add as `computed` if you need them: {listed}")


def shorten(attribute: Entry) -> object:
    """Write an attribute as a person would: as its bare type, or with its keys in the usual order."""
    if attribute.keys() == {"type"} and not attribute.notes:
        return attribute["type"]
    ordered = Entry(**{key: attribute[key] for key in _KEY_ORDER if key in attribute})
    ordered.notes = attribute.notes
    return ordered


def returned_as(field: Field) -> str | None:
    """The field of the read that gives a written one back: `owner_id` may come as `owner`."""
    readable, name = field.holder.readable, snake_case(field.name)
    if field.name in readable:
        return None if field.shape.flag("writeOnly") else field.name
    for other, kind in (
        (name, field.shape.kind),
        (f"is_{name}", "bool"),
        (name.removesuffix("_id"), "object"),
    ):
        found = field.holder.spellings.get(other, "")
        if found in readable and readable[found].kind == kind:
            return found
    return None


def _read_back(field: Field, entry: Entry) -> tuple[list[Shape], Shape | None]:
    """Add the keys that say where a read has the value, and return its written and read shapes."""
    if source := returned_as(field):
        read, path = field.holder.readable[source], field_path([source])
        if reference := _reference(field.shape, read):
            written, member = reference
            each = "[]" if read.kind == "list" else ""
            entry["read"] = f"{path}{each}.{field_path([member])}"
            entry.guess("the API gives it back inside an object.")
            return [written], written
        if _same_form(field.shape, read):
            if source != field.name:
                entry["read"] = path
            return field.written, read
    entry["returned"] = "never"
    return field.written, None


def _reference(written: Shape, read: Shape) -> tuple[Shape, str] | None:
    """Match a value written as `7` and read as `{"id": 7, ...}`, and return its plain shape and `id`."""
    if written.kind == read.kind == "list":
        whole, values, read = written, [written.element], read.element
    else:
        whole, values = None, written.variants if written.kind == "any" else [written]
    for value in values:
        members = ("value", "id", *NAMES) if value.kind == "string" else ("id", "value")
        for member in members:
            if value.kind in SCALARS and member in read.readable and read.readable[member].kind == value.kind:
                return whole or value, member
    return None


def _same_form(written: Shape, read: Shape) -> bool:
    for _ in range(MAX_DEPTH):
        if not (written.kind == read.kind and read.kind in ("list", "map")):
            break
        written, read = written.element, read.element
    kinds = {written.kind, read.kind}
    return len(kinds) == 1 or "any" in kinds or kinds <= {"object", "map"} or kinds <= SCALARS - {"bool"}


def _add_comparison(entry: Entry, written: Shape, loose: bool) -> None:
    value = written.element if written.kind in ("list", "map") else written
    if entry.get("sensitive") and written.kind == "string":
        entry["compare"] = "echo"
        entry.guess("replies may mask this secret.")
    elif value.kind == "string" and value.keyword("format") == "date-time":
        entry["compare"] = "timestamp"
    elif loose and value.properties:
        # With children it would ignore the fields that the API adds, so it does without them too.
        entry["compare"] = "superset"
