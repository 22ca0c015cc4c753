"""The attributes that fill the placeholders of a resource's paths, and how bodies and replies carry them."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from restprov.authoring.generate.entries import Entry
from restprov.authoring.generate.keys import NAMES
from restprov.authoring.generate.names import first_paragraph, free_name, snake_case, words
from restprov.authoring.generate.routes import Parameter
from restprov.authoring.generate.views import Views
from restprov.mapping.language.expression import field_path

RESERVED = frozenset(
    ["connection", "count", "depends_on", "for_each", "lifecycle", "locals", "provider", "provisioner"]
)


@dataclass
class Identity:
    """The attributes that name an object, collected while its paths' placeholders are worked out."""

    noun: str
    attributes: dict[str, Entry] = field(default_factory=dict)
    create_placeholders: list[str] = field(default_factory=list)
    item_placeholders: list[str] = field(default_factory=list)
    # The API's fields that these attributes stand for.
    fields: set[str] = field(default_factory=set)
    capture: Entry = field(default_factory=Entry)
    renamable: bool = False
    listable: bool = True

    def add(self, text: str, entry: Entry, others: Iterable[str] = ()) -> str:
        # A list's data source has `items` beside these.
        name = attribute_name(text, self.noun, {*self.attributes, *others, "items"})
        self.attributes[name] = entry
        return name


def attribute_name(text: str, noun: str, taken: Container[str]) -> str:
    return free_name(f"{noun}_{text}" if snake_case(text) in RESERVED else text, taken)


def parameter_attribute(parameter: Parameter) -> Entry:
    entry = Entry(type="integer" if parameter.shape.kind == "integer" else "string", required=True)
    if text := first_paragraph(parameter.description):
        entry["description"] = text
    return entry


def send_in_body(identity: Identity, views: Views, name: str, source: str, *, in_create_path: bool) -> None:
    """Add the keys that send an attribute of the path in the bodies that list `source`, too."""
    entry = identity.attributes[name]
    identity.fields.add(source)
    if source != name:
        entry["field"] = field_path([source])
    if source not in views.updated_fields:
        if in_create_path or (views.update and source != name):
            entry["sent"] = "create"
    elif source == name and (not identity.renamable or (in_create_path and source in views.create.fields)):
        entry["sent"] = "always"


def allow_rename(identity: Identity, views: Views, name: str, source: str) -> None:
    """Let an update rename the object, if it has a schema of its own in which the name is optional."""
    update = views.update
    if not update or source not in update.fields or not update.operation.route.ends_in_placeholder:
        return
    own_schema = update.body.shape.origin not in (views.create.body.shape.origin, views.stored.shape.origin)
    if own_schema and source not in update.body.shape.required and words(source)[-1] in NAMES:
        identity.attributes[name]["force_new"] = False
        identity.attributes[name].guess("an update can rename the object.")
        identity.renamable = True


def read_from(identity: Identity, views: Views, name: str, source: str | None) -> None:
    """Add the keys that fill the attribute from the field `source`; None if replies don't show it."""
    entry = identity.attributes[name]
    if source is None:
        if views.read and ("field" in entry or "computed" in entry):
            entry["read"] = f"scope().self.{name}"
        identity.listable = identity.listable and name in identity.create_placeholders
        return
    identity.fields.add(source)
    if field_path([source]) != entry.get("field", name):
        entry["read"] = field_path([source])
