"""One field of the API as an attribute: its type, its children and how it reads back."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from textwrap import shorten

from restprov.authoring.generate.description.shapes import SCALARS, Shape
from restprov.authoring.generate.entries import Attribute, Entry, path_to
from restprov.authoring.generate.envelopes import is_bookkeeping
from restprov.authoring.generate.names import first_paragraph, first_sentence, free_name, snake_case
from restprov.authoring.generate.references import as_reference, returned_as
from restprov.authoring.generate.secrecy import holds_secret, is_secret
from restprov.authoring.generate.validation import examples, fits, outline, validation

# The levels of nesting to try, until an attribute is within the limits.
DEPTHS = (10, 4, 2, 1)
MAX_CHILDREN = 1500
MAX_COMPUTED_CHILDREN = 30
MAX_CHILDREN_OF_RESOURCE = 5000
MAX_DESCRIBED_DEPTH = 4
MAX_NOTE_LENGTH = 200


class _TooLarge(Exception):
    pass


@dataclass(frozen=True)
class Field:
    """A field of an object, as it is written and as it is read."""

    name: str
    # The object in each write that takes the field: none, if only the API sets it.
    writers: list[Shape]
    # The object in a read.
    holder: Shape

    @property
    def written(self) -> list[Shape]:
        return [writer.properties[self.name] for writer in self.writers]

    @property
    def owner(self) -> Shape:
        return self.writers[0] if self.writers else self.holder

    @property
    def shape(self) -> Shape:
        return self.owner.properties[self.name]


@dataclass(frozen=True)
class _Place:
    owner: str
    ancestors: tuple[frozenset[int], ...]
    in_collection: bool = False


class Describer:
    """Drafts the attributes for the fields of one resource, within the limits above."""

    def __init__(self, noun: str, roots: list[Shape], metadata: Shape | None = None) -> None:
        """`roots` are the shapes of the object itself. A list's items have none."""
        self._has_root = bool(roots)
        self._top = _Place(noun, (next(filter(None, (root.origin for root in roots)), frozenset()),))
        self._metadata = metadata.origin if metadata else None
        self._left_in_resource = MAX_CHILDREN_OF_RESOURCE
        self._left = 0

    def describe(self, field: Field, name: str, most_computed: int = MAX_COMPUTED_CHILDREN) -> Attribute:
        """Draft the attribute for a field. One that would pass the limits gets fewer levels, down to none."""
        for depth in (*DEPTHS, 0):
            self._left = min(self._left_in_resource, MAX_CHILDREN if field.writers else most_computed)
            try:
                attribute = self._attribute(field, name, self._top, depth)
            except _TooLarge:
                continue
            if field.writers and depth < DEPTHS[0]:
                attribute.notes.append(f"It is too large to type in full, so {depth} levels of it are.")
            break
        return attribute

    def _attribute(self, field: Field, name: str, place: _Place, depth: int) -> Attribute:
        attribute = Attribute()
        if (path := field.owner.path(field.name)) != (name,):
            attribute["field"] = path_to(path)
        written, read = _read_back(field, attribute) if field.writers else ([], field.shape)
        self._add_type(attribute, field.name, written, read, place, depth)
        shapes = [*written, *filter(None, [read])]
        loose = attribute["type"] in ("dynamic", "json")
        if any(is_secret(field.name, s, place.owner) or (loose and holds_secret(s)) for s in shapes):
            attribute["sensitive"] = True
        if written and read:
            _add_comparison(attribute, written[0], loose)
        if written:
            _add_values(attribute, written, loose)
        text = _description([field.shape, *shapes], len(place.ancestors) - 1, is_written=bool(written))
        if text := f"{_variants_with(field)} {text}".strip():
            attribute["description"] = text
        if written and field.shape.deprecated:
            attribute["deprecated"] = "The API has deprecated this field."
        return attribute

    def _add_type(
        self,
        entry: Attribute,
        field: str,
        written: list[Shape],
        read: Shape | None,
        place: _Place,
        depth: int,
    ) -> None:
        shape = written[0] if written else read or Shape()
        collections: list[str] = []
        while shape.kind in ("list", "map") and len(collections) < DEPTHS[0]:
            unique = shape.kind == "list" and shape.flag("uniqueItems") and shape.element.kind in SCALARS
            collections.append("set" if unique else shape.kind)
            shape, written, read = shape.element, [s.element for s in written], read and read.element
        # Amounts by name, such as `{cpu: 500m, pods: 3}`, may all be written as text.
        is_amount = collections == ["map"] and {variant.kind for variant in shape.variants} == {
            "string",
            "number",
        }
        innermost = "string" if is_amount else shape.kind
        typed = innermost in SCALARS
        if shape.kind == "object" and depth and shape.origin not in place.ancestors:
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
            entry["type"] = "".join(f"{kind}(" for kind in collections) + innermost + ")" * len(collections)
        else:
            entry["type"] = "json" if place.in_collection else "dynamic"

    def _children(self, written: list[Shape], read: Shape | None, place: _Place, depth: int) -> Entry:
        holder = read if read and read.properties else written[0]
        fields = {name: child for shape in written for name, child in shape.writable.items()}
        children = Entry()
        for field, shape in (fields if written else holder.readable).items():
            if holder.origin == self._metadata and is_bookkeeping(shape):
                continue
            self._left -= 1
            self._left_in_resource -= 1
            if self._left < 0:
                raise _TooLarge
            name = free_name(field, children)
            writers = [writer for writer in written if field in writer.writable]
            child = children[name] = self._attribute(Field(field, writers, holder), name, place, depth)
            if written and field in written[0].required:
                require(child)
            if not written and self._has_root and is_copy_with_secrets(child, shape, holder):
                del children[name]
        return children


def is_copy_with_secrets(attribute: Attribute, shape: Shape, holder: Shape | None = None) -> bool:
    """Whether it is untyped, has a secret somewhere, and is, holds or is part of an embedded object.

    It would put that object's secrets in the state, and all else in it would be masked in messages too.
    """
    fields = _fields_of(shape)
    is_of_another = any("id" in _fields_of(one) for one in (shape, holder or shape, *fields.values()))
    is_untyped = attribute["type"] in ("dynamic", "json") and bool(fields)
    return is_of_another and is_untyped and "sensitive" in attribute


def _fields_of(shape: Shape) -> dict[str, Shape]:
    return (shape.element if shape.kind in ("list", "map") else shape).properties


def require(attribute: Attribute) -> None:
    attribute["required"] = True
    attribute.pop("clear", None)


def leave_to_api(attribute: Attribute) -> None:
    """Let the attribute keep the API's value while the configuration doesn't set it."""
    attribute.update(optional=True, computed=True)
    attribute.pop("clear", None)


def listed(names: Iterable[str]) -> str:
    return shorten(", ".join(names), MAX_NOTE_LENGTH, placeholder=" ...")


def _description(shapes: list[Shape], depth: int, *, is_written: bool) -> str:
    """Take less of the document's text the deeper a field is, or it would make most of the draft."""
    if depth > (MAX_DESCRIBED_DEPTH if is_written else 0):
        return ""
    opening = first_sentence if depth > 1 else first_paragraph
    return next(filter(None, (opening(shape.description) for shape in shapes)), "")


def _variants_with(field: Field) -> str:
    """Say which members of a union have the field, unless all do."""
    variants = field.owner.named_variants
    names = [f"`{name}`" for name, variant in variants.items() if field.name in variant.properties]
    return f"Only for {first_paragraph(listed(names))}." if 0 < len(names) < len(variants) else ""


def _note_unmapped(attribute: Attribute, written: list[Shape], read: Shape | None) -> None:
    """List in a comment the read-only fields of an object that the user sets.

    They are left unmapped, since they would be unknown at each change.
    """
    if not written or not read:
        return
    writable = {snake_case(name) for shape in written for name in shape.writable}
    if names := [name for name in read.readable if snake_case(name) not in writable]:
        attribute.notes.append(f"Only in replies, to add as `computed` if you need them: {listed(names)}")


def _read_back(field: Field, attribute: Attribute) -> tuple[list[Shape], Shape | None]:
    """Add the keys that say where a read has the value, and return its written and read shapes."""
    if source := returned_as(field.name, field.shape, field.holder):
        read, path = field.holder.readable[source], field.holder.path(source)
        if plain := as_reference(attribute, field.name, field.shape, read, path_to(path)):
            return [plain], plain
        if _same_form(field.shape, read):
            if path != field.owner.path(field.name):
                attribute["read"] = path_to(path)
            return field.written, read
    attribute["returned"] = "never"
    return field.written, None


def _same_form(written: Shape, read: Shape) -> bool:
    for _ in range(DEPTHS[0]):
        if not (written.kind == read.kind and read.kind in ("list", "map")):
            break
        written, read = written.element, read.element
    kinds = {written.kind, read.kind}
    return len(kinds) == 1 or "any" in kinds or kinds <= {"object", "map"} or kinds <= SCALARS - {"bool"}


def _add_comparison(attribute: Attribute, written: Shape, loose: bool) -> None:
    value = written.element if written.kind in ("list", "map") else written
    if attribute.get("sensitive") and written.kind == "string":
        attribute["compare"] = "echo"
        attribute.guess("replies may mask this secret.")
    elif value.kind == "string" and value.keyword("format") == "date-time":
        attribute["compare"] = "timestamp"
    elif loose and value.properties:
        # With children it would ignore the fields that the API adds, so it does without them too.
        attribute["compare"] = "superset"


def _add_values(attribute: Attribute, written: list[Shape], loose: bool) -> None:
    """Add what the document says of the attribute's values: limits, examples and the API's default."""
    rules = validation(written) if not loose else outline(written) if attribute["type"] == "dynamic" else {}
    is_plain = not attribute.get("sensitive") and "attributes" not in attribute
    if is_plain and "enum" not in rules and written[0].kind != "bool" and (found := examples(written[0])):
        rules["examples"] = found
    if rules:
        attribute["validate"] = rules
    # With the default as `clear`, a removal restores it, and an import that finds it plans nothing.
    defaults = (shape.keyword("default") for shape in written)
    # That of a time is mostly the moment at which the document was made.
    if (is_plain and written[0].keyword("format") != "date-time") and (
        default := next((value for value in defaults if value and fits(value, written[0])), None)
    ):
        attribute["clear"] = default
