"""The attribute for the last placeholder of an item's path, which names the object itself."""

from restprov.authoring.generate.capture import find_capture
from restprov.authoring.generate.entries import Entry, Unmappable
from restprov.authoring.generate.identity import (
    Identity,
    allow_rename,
    parameter_attribute,
    read_from,
    send_in_body,
)
from restprov.authoring.generate.keys import IDS, key_field, placeholder_name
from restprov.authoring.generate.names import first_paragraph, snake_case, words
from restprov.authoring.generate.parents import VAGUE, parent_name
from restprov.authoring.generate.routes import Operation, Parameter
from restprov.authoring.generate.secrecy import is_secret_name
from restprov.authoring.generate.validation import validation
from restprov.authoring.generate.views import Views
from restprov.mapping.language.expression import field_path


def add_path_key(identity: Identity, views: Views, on_item: Operation) -> str:
    """Add the key of an object that the user names, and whose create goes to that address."""
    placeholder = on_item.placeholder(-1)
    text = parent_name(on_item, len(on_item.route.placeholders) - 1) if not views.create.fields else ""
    spelled = placeholder_name(placeholder, identity.noun)
    short = spelled.removeprefix(f"{identity.noun}_").removeprefix(f"{words(identity.noun)[-1]}_")
    text = text or (short if short in VAGUE else spelled)
    name = identity.add(text, parameter_attribute(placeholder))
    written = {snake_case(field): field for field in (*views.updated_fields, *views.create.fields)}
    if in_body := written.get(spelled) or written.get(short):
        allow_rename(identity, views, name, in_body)
        send_in_body(identity, views, name, in_body, in_create_path=True)
    stored = key_field(placeholder, identity.noun, [views.stored.shape])
    if not views.read and not stored:
        raise Unmappable(
            "its list doesn't show which item is which"
            if views.listing
            else "it can't be read, so a create could overwrite an object that is already there"
        )
    if not views.read or "field" in identity.attributes[name]:
        read_from(identity, views, name, stored)
    elif stored != name:
        identity.listable = False
    return name


def add_body_key(identity: Identity, views: Views, on_item: Operation) -> str:
    """Add the key of an object that the create's body names, or that the API names."""
    placeholder, noun, body = on_item.placeholder(-1), identity.noun, views.create.body.shape
    sent = key_field(placeholder, noun, [body])
    stored = key_field(placeholder, noun, [views.stored.shape])
    best = key_field(placeholder, noun, [body, views.stored.shape, views.created.shape])
    readable = views.stored.shape.readable
    is_id = (
        words(best or placeholder_name(placeholder, noun))[-1] in IDS or placeholder.shape.kind == "integer"
    )
    if sent and sent in views.create.fields:
        is_likeliest = sent == best or (not is_id and stored not in views.create.fields)
        # A schema that serves replies too lists the ID that the API assigns.
        is_assigned = is_id and body.origin == views.stored.shape.origin and sent not in body.required
        if is_likeliest and not is_assigned:
            return _add_chosen_key(identity, views, placeholder, sent, sent if sent in readable else stored)
    has_no_id = views.created.shape.properties and not views.create.operation.replies_with_header("location")
    if not best and has_no_id and placeholder.shape.kind != "integer" and "name" in views.create.fields:
        return _add_chosen_key(identity, views, placeholder, "name", "name" if "name" in readable else None)
    if not best and words(placeholder_name(placeholder, noun))[-1] not in IDS:
        raise Unmappable(f"no field clearly gives the {{{placeholder.name}}} of its path")
    return _add_assigned_key(identity, views, on_item, stored, best)


def _add_chosen_key(
    identity: Identity, views: Views, placeholder: Parameter, sent: str, stored: str | None
) -> str:
    """Add a key that the user chooses, which the create takes as `sent` and a read gives as `stored`."""
    shape = views.create.fields[sent]
    entry = Entry(type="integer" if shape.kind == "integer" else "string")
    required = views.create.body.shape.required
    # Many documents mark nothing as required, which is no promise that the API makes up a name.
    may_be_left_out = sent not in required and (required or words(sent)[-1] in IDS)
    if may_be_left_out and stored in views.created.shape.readable:
        entry.update(optional=True, computed=True)
    else:
        entry["required"] = True
    if shape.kind == entry["type"] and (limits := validation([shape])):
        entry["validate"] = limits
    if text := first_paragraph(shape.description or placeholder.description):
        entry["description"] = text
    name = identity.add(stored or sent, entry)
    _annotate_key(entry, placeholder, identity.noun, stored or sent)
    allow_rename(identity, views, name, sent)
    send_in_body(identity, views, name, sent, in_create_path=False)
    if "field" in entry or stored != name:
        read_from(identity, views, name, stored)
    return name


def _add_assigned_key(
    identity: Identity, views: Views, on_item: Operation, stored: str | None, best: str | None
) -> str:
    """Add a key that the API chooses. `stored` is its field in a read, and `best` in any view."""
    placeholder, reply = on_item.placeholder(-1), views.created.shape
    shape = (
        views.stored.shape.properties.get(stored or "")
        or reply.properties.get(best or "")
        or placeholder.shape
    )
    entry = Entry(type="integer" if shape.kind in ("integer", "number") else "string", computed=True)
    if text := first_paragraph(shape.description):
        entry["description"] = text
    source = stored or best or "id"
    name = identity.add(source, entry)
    _annotate_key(entry, placeholder, identity.noun, source)
    identity.fields.add(source)
    if source != name:
        entry["field"] = field_path([source])
    if source in views.updated_fields:
        entry["sent"] = "always"
    if not stored:
        if not views.read and views.listing:
            raise Unmappable("its list doesn't show which item is which")
        read_from(identity, views, name, None)
    identity.capture = find_capture(views, on_item, name, source, read_by_field="read" not in entry)
    return name


def _annotate_key(entry: Entry, placeholder: Parameter, noun: str, source: str) -> None:
    if entry["type"] == "string" and is_secret_name(source):
        entry["sensitive"] = True
    if not f"_{placeholder_name(placeholder, noun)}".endswith(f"_{snake_case(source)}"):
        entry.guess(f"this is the {placeholder.name} in the path.")
