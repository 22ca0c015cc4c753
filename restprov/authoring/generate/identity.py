"""The attributes that fill the holes of a resource's paths."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from restprov.authoring.generate.capture import find_capture
from restprov.authoring.generate.discovery import Endpoints
from restprov.authoring.generate.entries import Entry, Unmappable
from restprov.authoring.generate.keys import IDS, NAMES, hole_name, key_field
from restprov.authoring.generate.names import field_path, first_paragraph, free_name, snake_case, words
from restprov.authoring.generate.routes import Operation, Parameter
from restprov.authoring.generate.secrecy import is_secret_name
from restprov.authoring.generate.shapes import Shape
from restprov.authoring.generate.validation import validation
from restprov.authoring.generate.views import Views

RESERVED = frozenset(
    ["connection", "count", "depends_on", "for_each", "lifecycle", "locals", "provider", "provisioner"]
)

_VAGUE = frozenset({*IDS, "name", "key", "slug", "index", "number"})


@dataclass
class Identity:
    noun: str
    attributes: dict[str, Entry] = field(default_factory=dict)
    create_holes: list[str] = field(default_factory=list)
    item_holes: list[str] = field(default_factory=list)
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


def find_identity(endpoints: Endpoints, views: Views) -> Identity:
    item, create = endpoints.item, endpoints.create
    on_item = views.read or item.operations["DELETE"]
    identity = Identity(item.noun)
    parents = len(item.holes) - item.ends_in_hole
    for position in range(parents if endpoints.nested else len(create.route.holes)):
        identity.create_holes.append(_add_parent(identity, views, position))
    for position in range(parents):
        identity.item_holes.append(
            identity.create_holes[position]
            if endpoints.nested
            else _find_parent(identity, views, on_item, position)
        )
    if item.ends_in_hole:
        add_key = _add_path_key if endpoints.named_by_path else _add_body_key
        identity.item_holes.append(add_key(identity, views, on_item))
    if endpoints.named_by_path:
        identity.create_holes = identity.item_holes
    return identity


def _parent_name(operation: Operation, position: int) -> str:
    owner = operation.route.owner(position)
    name = hole_name(operation.hole(position), owner)
    return f"{owner}_{name}" if owner and name in _VAGUE else name


def _add_parent(identity: Identity, views: Views, position: int) -> str:
    create = views.create.operation
    text, owner = _parent_name(create, position), create.route.owner(position)
    entry = parameter_attribute(create.hole(position))
    in_body = views.create.body.shape.spellings.get(text, "")
    if in_body not in views.create.fields:
        return identity.add(text, entry)
    # A body's `project_id` repeats the path's; its `username` may be another user's.
    if words(owner)[-1] not in words(text) or views.create.fields[in_body].kind not in ("string", "integer"):
        return identity.add(f"parent_{text}", entry)
    name = identity.add(text, entry)
    entry["type"] = views.create.fields[in_body].kind
    _send(identity, views, name, in_body, in_create_path=True)
    _read(identity, views, name, in_body if in_body in views.stored.shape.readable else None)
    return name


def _find_parent(identity: Identity, views: Views, on_item: Operation, position: int) -> str:
    """The attribute for a hole of the item's path, when the create's path is another."""
    text, hole = _parent_name(on_item, position), on_item.hole(position)
    if text in identity.attributes:
        return text
    unused = [name for name in identity.create_holes if name not in identity.item_holes]
    if len(unused) == 1 and on_item.route.owner(position) == identity.noun:
        identity.attributes[unused[0]].guess(f"this is the {hole.name} in {on_item.route.path}.")
        return unused[0]
    reply = views.created.shape
    fields = [reply.spellings.get(text, "")]
    value = reply.readable.get(fields[0], Shape())
    if value.kind == "object" and (member := next((name for name in NAMES if name in value.readable), None)):
        fields, value = [*fields, member], value.readable[member]
    if value.kind not in ("string", "integer") or fields[0] in views.create.fields:
        raise Unmappable(f"nothing gives the {{{hole.name}}} of {on_item.route.path}")
    entry = Entry(type=value.kind, computed=True, read=field_path(fields))
    entry.guess(f"this is the {hole.name} in {on_item.route.path}.")
    identity.fields.add(fields[0])
    return identity.add(text, entry)


def _add_path_key(identity: Identity, views: Views, on_item: Operation) -> str:
    """The user names the object, and the create goes to that address."""
    hole = on_item.hole(-1)
    text = _parent_name(on_item, len(on_item.route.holes) - 1) if not views.create.fields else ""
    spelled = hole_name(hole, identity.noun)
    short = spelled.removeprefix(f"{identity.noun}_").removeprefix(f"{words(identity.noun)[-1]}_")
    text = text or (short if short in _VAGUE else spelled)
    name = identity.add(text, parameter_attribute(hole))
    written = {snake_case(field): field for field in (*views.updated_fields, *views.create.fields)}
    if in_body := written.get(spelled) or written.get(short):
        _allow_rename(identity, views, name, in_body)
        _send(identity, views, name, in_body, in_create_path=True)
    stored = key_field(hole, identity.noun, [views.stored.shape])
    if not views.read and not stored:
        raise Unmappable(
            "its list doesn't show which item is which"
            if views.listing
            else "it can't be read, so a create could overwrite an object that is already there"
        )
    if not views.read or "field" in identity.attributes[name]:
        _read(identity, views, name, stored)
    elif stored != name:
        identity.listable = False
    return name


def _add_body_key(identity: Identity, views: Views, on_item: Operation) -> str:
    """The object's key is one of the create's fields, or the API chooses it."""
    hole, noun, body = on_item.hole(-1), identity.noun, views.create.body.shape
    sent = key_field(hole, noun, [body])
    stored = key_field(hole, noun, [views.stored.shape])
    best = key_field(hole, noun, [body, views.stored.shape, views.created.shape])
    is_id = words(best or hole_name(hole, noun))[-1] in IDS or hole.shape.kind == "integer"
    if (
        sent
        and sent in views.create.fields
        and (sent == best or (not is_id and stored not in views.create.fields))
    ):
        shared = body.origin == views.stored.shape.origin
        if not (is_id and shared and sent not in body.required):
            return _add_chosen_key(
                identity, views, hole, sent, sent if sent in views.stored.shape.readable else stored
            )
    has_no_id = views.created.shape.properties and not views.create.operation.replies_with_header("location")
    if not best and has_no_id and hole.shape.kind != "integer" and "name" in views.create.fields:
        return _add_chosen_key(
            identity, views, hole, "name", "name" if "name" in views.stored.shape.readable else None
        )
    if not best and words(hole_name(hole, noun))[-1] not in IDS:
        raise Unmappable(f"no field clearly gives the {{{hole.name}}} of its path")
    return _add_assigned_key(identity, views, on_item, stored, best)


def _add_chosen_key(identity: Identity, views: Views, hole: Parameter, sent: str, stored: str | None) -> str:
    shape = views.create.fields[sent]
    entry = Entry(type="integer" if shape.kind == "integer" else "string")
    required = views.create.body.shape.required
    # Many documents mark nothing as required, which is no promise that the API makes up a name.
    if (
        sent not in required
        and stored in views.created.shape.readable
        and (required or words(sent)[-1] in IDS)
    ):
        entry.update(optional=True, computed=True)
    else:
        entry["required"] = True
    if shape.kind == entry["type"] and (limits := validation([shape])):
        entry["validate"] = limits
    if text := first_paragraph(shape.description or hole.description):
        entry["description"] = text
    name = identity.add(stored or sent, entry)
    _annotate_key(entry, hole, identity.noun, stored or sent)
    _allow_rename(identity, views, name, sent)
    _send(identity, views, name, sent, in_create_path=False)
    if "field" in entry or stored != name:
        _read(identity, views, name, stored)
    return name


def _add_assigned_key(
    identity: Identity, views: Views, on_item: Operation, stored: str | None, best: str | None
) -> str:
    hole, reply = on_item.hole(-1), views.created.shape
    shape = views.stored.shape.properties.get(stored or "") or reply.properties.get(best or "") or hole.shape
    entry = Entry(type="integer" if shape.kind in ("integer", "number") else "string", computed=True)
    if text := first_paragraph(shape.description):
        entry["description"] = text
    source = stored or best or "id"
    name = identity.add(source, entry)
    _annotate_key(entry, hole, identity.noun, source)
    identity.fields.add(source)
    if source != name:
        entry["field"] = field_path([source])
    if source in views.updated_fields:
        entry["sent"] = "always"
    if not stored:
        if not views.read and views.listing:
            raise Unmappable("its list doesn't show which item is which")
        _read(identity, views, name, None)
    identity.capture = find_capture(views, on_item, name, source, read_by_field="read" not in entry)
    return name


def _annotate_key(entry: Entry, hole: Parameter, noun: str, source: str) -> None:
    if entry["type"] == "string" and is_secret_name(source):
        entry["sensitive"] = True
    if not f"_{hole_name(hole, noun)}".endswith(f"_{snake_case(source)}"):
        entry.guess(f"this is the {hole.name} in the path.")


def _send(identity: Identity, views: Views, name: str, source: str, *, in_create_path: bool) -> None:
    """Has the bodies that list `source` carry an attribute that is in a path too."""
    entry = identity.attributes[name]
    identity.fields.add(source)
    if source != name:
        entry["field"] = field_path([source])
    if source not in views.updated_fields:
        if in_create_path or (views.update and source != name):
            entry["sent"] = "create"
    elif source == name and (not identity.renamable or (in_create_path and source in views.create.fields)):
        entry["sent"] = "always"


def _allow_rename(identity: Identity, views: Views, name: str, source: str) -> None:
    """An update with a schema of its own, in which the name is optional, takes a new name there."""
    update = views.update
    if not update or source not in update.fields or not update.operation.route.ends_in_hole:
        return
    own_schema = update.body.shape.origin not in (views.create.body.shape.origin, views.stored.shape.origin)
    if own_schema and source not in update.body.shape.required and words(source)[-1] in NAMES:
        identity.attributes[name]["force_new"] = False
        identity.attributes[name].guess("an update can rename the object.")
        identity.renamable = True


def _read(identity: Identity, views: Views, name: str, source: str | None) -> None:
    entry = identity.attributes[name]
    if source is None:
        if views.read and ("field" in entry or "computed" in entry):
            entry["read"] = f"scope().self.{name}"
        identity.listable = identity.listable and name in identity.create_holes
        return
    identity.fields.add(source)
    if field_path([source]) != entry.get("field", name):
        entry["read"] = field_path([source])
