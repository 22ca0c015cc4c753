"""The attributes for the placeholders of a path that name an object's parents."""

from restprov.authoring.generate.entries import Entry, Unmappable
from restprov.authoring.generate.identity import Identity, parameter_attribute, read_from, send_in_body
from restprov.authoring.generate.keys import IDS, NAMES, placeholder_name
from restprov.authoring.generate.names import words
from restprov.authoring.generate.routes import Operation
from restprov.authoring.generate.shapes import Shape
from restprov.authoring.generate.views import Views
from restprov.mapping.language.expression import field_path

# These say too little without their owner's noun.
VAGUE = frozenset({*IDS, "name", "key", "slug", "index", "number"})


def parent_name(operation: Operation, position: int) -> str:
    owner = operation.route.owner(position)
    name = placeholder_name(operation.placeholder(position), owner)
    return f"{owner}_{name}" if owner and name in VAGUE else name


def add_parent(identity: Identity, views: Views, position: int) -> str:
    """The attribute for a placeholder of the create's path."""
    create = views.create.operation
    text, owner = parent_name(create, position), create.route.owner(position)
    entry = parameter_attribute(create.placeholder(position))
    in_body = views.create.body.shape.spellings.get(text, "")
    if in_body not in views.create.fields:
        return identity.add(text, entry)
    # A body's `project_id` repeats the path's; its `username` may be another user's.
    if words(owner)[-1] not in words(text) or views.create.fields[in_body].kind not in ("string", "integer"):
        return identity.add(f"parent_{text}", entry)
    name = identity.add(text, entry)
    entry["type"] = views.create.fields[in_body].kind
    send_in_body(identity, views, name, in_body, in_create_path=True)
    read_from(identity, views, name, in_body if in_body in views.stored.shape.readable else None)
    return name


def find_parent(identity: Identity, views: Views, on_item: Operation, position: int) -> str:
    """The attribute for a placeholder of the item's path, when the create's path is another."""
    text, placeholder = parent_name(on_item, position), on_item.placeholder(position)
    if text in identity.attributes:
        return text
    unused = [name for name in identity.create_placeholders if name not in identity.item_placeholders]
    if len(unused) == 1 and on_item.route.owner(position) == identity.noun:
        identity.attributes[unused[0]].guess(f"this is the {placeholder.name} in {on_item.route.path}.")
        return unused[0]
    reply = views.created.shape
    fields = [reply.spellings.get(text, "")]
    value = reply.readable.get(fields[0], Shape())
    if value.kind == "object" and (member := next((name for name in NAMES if name in value.readable), None)):
        fields, value = [*fields, member], value.readable[member]
    if value.kind not in ("string", "integer") or fields[0] in views.create.fields:
        raise Unmappable(f"nothing gives the {{{placeholder.name}}} of {on_item.route.path}")
    entry = Entry(type=value.kind, computed=True, read=field_path(fields))
    entry.guess(f"this is the {placeholder.name} in {on_item.route.path}.")
    identity.fields.add(fields[0])
    return identity.add(text, entry)
