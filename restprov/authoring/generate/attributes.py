"""A resource's own attributes: who sets each one, and which requests carry it."""

import re

from restprov.authoring.generate.description.routes import FORM
from restprov.authoring.generate.description.shapes import Shape
from restprov.authoring.generate.entries import Attribute
from restprov.authoring.generate.envelopes import PROTOCOL_FIELDS
from restprov.authoring.generate.fields import Describer, Field, is_copy_with_secrets, leave_to_api, require
from restprov.authoring.generate.identity import Identity
from restprov.authoring.generate.names import IDS, attribute_name, snake_case, words
from restprov.authoring.generate.references import returned_as
from restprov.authoring.generate.validation import fits, validation
from restprov.authoring.generate.views import Views

_WHEN = r"(_(at|on|by|time|date|timestamp))?"
_CREATED = re.compile(rf"(date_|user_)?(created|creation){_WHEN}|create_time")
_CHANGED = re.compile(rf"(date_|last_|user_)?(updated|modified){_WHEN}|update_time")
_FREE_TEXT = re.compile(
    r"(^|_)(description|comment|note|summary|body|text|message|bio|website|homepage|(full|display)_name)s?$"
)


def body_attributes(views: Views, identity: Identity) -> dict[str, Attribute]:
    """Draft the attributes that aren't in the paths, starting with those that the user sets."""
    create, stored = views.create.body.shape, views.stored.shape
    describer = Describer(identity.noun, [create, stored], views.stored.metadata)
    names, covered = set(identity.attributes), set(identity.fields)
    attributes: dict[str, Attribute] = {}

    def add(field: Field) -> Attribute:
        name = attribute_name(field.name, identity.noun, names)
        names.add(name)
        return attributes.setdefault(name, describer.describe(field, name))

    written = [source for writer in views.writers for source in writer.writable]
    for source in sorted(dict.fromkeys(written), key=lambda source: source not in create.required):
        if source in identity.fields or _is_set_by_api(source, views) or _renames(source, views, identity):
            continue
        field = Field(source, [writer for writer in views.writers if source in writer.writable], stored)
        _add_role(add(field), field, views)
        covered |= {source, returned_as(source, field.shape, stored) or source}
    # A membership has no fields: what its GET gives is the member.
    holders = (stored, views.created.shape) if views.has_fields or identity.is_assigned else ()
    for holder in holders:
        for source, shape in holder.readable.items():
            once = holder is not stored
            if source in covered or snake_case(source) in identity.attributes or shape.deprecated:
                continue
            if once and (views.adopts or snake_case(source) in PROTOCOL_FIELDS):
                continue
            covered.add(source)
            _add_computed_role(attribute := add(Field(source, [], holder)), source, views, once)
            if is_copy_with_secrets(attribute, shape):
                attributes.popitem()
    return attributes


def _is_set_by_api(source: str, views: Views) -> bool:
    """Whether a field is one that the API keeps, though a schema that serves replies too lists it."""
    name, stored = snake_case(source), views.stored.shape
    body = next(writer for writer in views.writers if source in writer.writable)
    if source in views.attached:
        return source not in body.required
    if source in body.required:
        return False
    is_history = bool(_CREATED.fullmatch(name) or _CHANGED.fullmatch(name))
    if body.origin != stored.origin:
        # An import of old data may give a date, but no write describes its own author.
        return is_history and body.properties[source].kind == "object"
    if name == "status":
        return "spec" in body.properties
    return name in ("id", "uuid") or is_history


def _renames(source: str, views: Views, identity: Identity) -> bool:
    """Whether an update's field would move the object away from where the state has it."""
    if source in views.create.fields or not identity.item_placeholders or identity.is_assigned:
        return False
    key, thing = identity.item_placeholders[-1], words(identity.noun)[-1]
    return snake_case(source).removeprefix("new_") in (key, thing, f"{thing}_{key}")


def _add_role(attribute: Attribute, field: Field, views: Views) -> None:
    source, returned = field.name, "returned" not in attribute
    in_create, in_update = source in views.create.fields, source in views.updated_fields
    change = next((change for change in views.changes if source in change.fields.writable), None)
    if views.adopts and returned and not views.create.body.is_bare:
        # Settings that the configuration leaves out are somebody else's.
        leave_to_api(attribute)
    elif in_create and source in views.create.body.shape.required:
        _require(attribute, field.shape)
    elif source in views.shared and returned:
        leave_to_api(attribute)
        attribute.notes.append("Set these here or with their own resource, but not in both ways.")
    elif change and field.shape.kind == "list":
        attribute["clear"] = []
    elif change or (views.update and source in views.update.body.shape.required):
        # No update can take the value away, so an unset one is the API's.
        if returned:
            leave_to_api(attribute)
        elif not change:
            require(attribute)
    elif views.update and in_update and views.update.operation.method != "PUT" and returned:
        body = views.update.operation.body
        if body and "patch" not in body.media_type:
            _add_clear(attribute, field, nulls=body.media_type != FORM)

    if not in_create:
        attribute["sent"] = "update"
    elif views.can_update and not (in_update or change):
        attribute["sent"] = "create"
        attribute.guess("a change replaces the object, since no update takes this field.")
    elif views.can_update and not views.adopts and field.shape.immutable:
        attribute["force_new"] = True
        attribute.guess("a change replaces the object, since the document says that it can't be updated.")
    if change and change.is_by_member and attribute["type"].startswith("list"):
        attribute["compare"] = "unordered"
    if views.stored.metadata and field.shape.kind == "map" and len(field.owner.path(source)) > 1 and returned:
        # The server and other tools add labels of their own.
        attribute["compare"] = "superset"
    if not views.read and not views.listing:
        attribute.pop("returned", None)


def _require(attribute: Attribute, shape: Shape) -> None:
    """Make the attribute required, unless it has only one possible value."""
    if len(shape.values) == 1 and fits(shape.values[0], shape) and "validate" in attribute:
        attribute["default"] = shape.values[0]
        attribute.pop("clear", None)
    else:
        require(attribute)


def _add_clear(attribute: Attribute, field: Field, *, nulls: bool) -> None:
    """Add a `clear` value if the field doesn't take the null that a partial update would send."""
    shape = field.written[-1]
    if (nulls and shape.nullable) or attribute.get("sensitive") or "clear" in attribute:
        return
    if attribute["type"].startswith(("list", "set")):
        if not shape.keyword("minItems"):
            attribute["clear"] = []
    elif fits(default := shape.keyword("default"), shape) and "attributes" not in attribute:
        attribute["clear"] = default
    elif shape.kind == "string" and (shape.takes_blank or _is_free_text(field.name, shape)):
        attribute["clear"] = ""


def _is_free_text(name: str, shape: Shape) -> bool:
    """Whether a string takes any text. Any other may be a choice whose values the document doesn't list."""
    limits = validation([shape]).keys()
    is_open = not shape.keyword("format") and limits <= {"maxLength"}
    return is_open and bool(limits or _FREE_TEXT.search(snake_case(name)))


def _add_computed_role(attribute: Attribute, source: str, views: Views, once: bool) -> None:
    name = snake_case(source)
    attribute["computed"] = True
    is_secret_text = attribute.get("sensitive") and attribute["type"] == "string"
    if once:
        attribute["returned"] = "once"
    elif is_secret_text and source in views.created.shape.readable and not views.adopts:
        attribute["returned"] = "once"
        attribute.guess("only the create's reply shows this secret.")
    elif views.can_update and (name in IDS or name == "number" or _CREATED.fullmatch(name)):
        # An ID that became unknown at each update would replace the objects that refer to it.
        attribute["stable"] = True
    if source in views.attached:
        attribute.notes.append("A resource of its own adds and removes these.")
    elif source in views.create.fields or source in views.updated_fields:
        attribute.guess("the API sets this.")
