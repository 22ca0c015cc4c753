"""A resource's own attributes: who sets each one, and which requests carry it."""

import re

from restprov.authoring.generate.entries import Entry
from restprov.authoring.generate.envelopes import PROTOCOL_FIELDS
from restprov.authoring.generate.fields import Describer, Field, returned_as
from restprov.authoring.generate.identity import Identity, attribute_name
from restprov.authoring.generate.keys import IDS
from restprov.authoring.generate.names import snake_case, words
from restprov.authoring.generate.routes import FORM
from restprov.authoring.generate.validation import fits, validation
from restprov.authoring.generate.views import Views

_WHEN = r"(_(at|on|by|time|date|timestamp))?"
_CREATED = re.compile(rf"(date_)?(created|creation){_WHEN}|create_time")
_CHANGED = re.compile(rf"(date_|last_)?(updated|modified){_WHEN}|update_time")
_FREE_TEXT = re.compile(
    r"(^|_)(description|comment|note|summary|body|text|message|bio|website|homepage|(full|display)_name)s?$"
)


def body_attributes(views: Views, identity: Identity) -> dict[str, Entry]:
    """Draft the attributes that aren't in the paths, starting with those that the user sets."""
    create, stored = views.create, views.stored.shape
    describer = Describer(identity.noun, [create.body.shape, stored])
    attributes = dict(identity.attributes)
    covered = set(identity.fields)
    writes = [create.fields, views.updated_fields]
    written = create.fields | views.updated_fields
    for source in sorted(written, key=lambda source: source not in create.body.shape.required):
        if source in identity.fields or _is_set_by_api(source, views) or _renames(source, views, identity):
            continue
        field = Field(source, [fields[source] for fields in writes if source in fields], stored)
        name = attribute_name(source, identity.noun, attributes)
        entry = attributes[name] = describer.describe(field, name)
        _add_role(entry, field, views)
        covered |= {source, returned_as(field) or source}
    # A membership has no fields: what its GET gives is the member.
    holders = (stored, views.created.shape) if create.fields or "computed" in _key(identity) else ()
    for holder in holders:
        for source, shape in holder.readable.items():
            once = holder is not stored
            if source in covered or snake_case(source) in identity.attributes or shape.flag("deprecated"):
                continue
            if once and snake_case(source) in PROTOCOL_FIELDS:
                continue
            covered.add(source)
            name = attribute_name(source, identity.noun, attributes)
            entry = attributes[name] = describer.describe(Field(source, [], holder), name)
            _add_computed_role(entry, source, views, once)
    return {name: entry for name, entry in attributes.items() if name not in identity.attributes}


def _key(identity: Identity) -> Entry:
    return identity.attributes[identity.item_placeholders[-1]]


def _is_set_by_api(source: str, views: Views) -> bool:
    """Whether a field is an ID or a date that a shared schema failed to mark read-only."""
    name, stored = snake_case(source), views.stored.shape
    write = views.create if source in views.create.fields else views.update or views.create
    body = write.body.shape
    if source in body.required or body.origin != stored.origin:
        return False
    return name in ("id", "uuid") or bool(_CREATED.fullmatch(name) or _CHANGED.fullmatch(name))


def _renames(source: str, views: Views, identity: Identity) -> bool:
    """Whether an update's field would move the object away from where the state has it."""
    key = identity.item_placeholders[-1]
    if source in views.create.fields or "required" not in _key(identity):
        return False
    thing = words(identity.noun)[-1]
    return snake_case(source).removeprefix("new_") in (key, thing, f"{thing}_{key}")


def _add_role(entry: Entry, field: Field, views: Views) -> None:
    update, returned = views.update, "returned" not in entry
    in_create, in_update = field.name in views.create.fields, field.name in views.updated_fields
    if in_create and field.name in views.create.body.shape.required:
        entry["required"] = True
    elif update and in_update and field.name in update.body.shape.required:
        # Every update must carry a value, so an unset one is taken from the API.
        entry.update({"optional": True, "computed": True} if returned else {"required": True})
    elif update and in_update and update.operation.method != "PUT" and returned:
        body = update.operation.body
        if body and "patch" not in body.media_type:
            _add_clear(entry, field, nulls=body.media_type != FORM)
    if update and not in_update:
        entry["sent"] = "create"
    elif not in_create:
        entry["sent"] = "update"
    if not views.read and not views.listing and "returned" in entry:
        del entry["returned"]


def _add_clear(entry: Entry, field: Field, *, nulls: bool) -> None:
    """Add a `clear` value if the field doesn't take the null that a partial update would send."""
    shape = field.written[-1]
    if (nulls and shape.nullable) or entry.get("sensitive"):
        return
    limits = validation([shape]).keys()
    if fits(default := shape.keyword("default"), shape.kind):
        entry["clear"] = default
    elif shape.kind == "string" and not shape.keyword("format") and limits <= {"maxLength"}:
        # Any other string may be a choice whose values the document doesn't list, and refuse "".
        if limits or _FREE_TEXT.search(snake_case(field.name)):
            entry["clear"] = ""
    elif shape.kind == "list" and "minItems" not in limits:
        entry["clear"] = []


def _add_computed_role(entry: Entry, source: str, views: Views, once: bool) -> None:
    name = snake_case(source)
    entry["computed"] = True
    if once:
        entry["returned"] = "once"
    elif entry.get("sensitive") and entry["type"] == "string" and source in views.created.shape.readable:
        entry["returned"] = "once"
        entry.guess("only the create's reply shows this secret.")
    elif views.update and (name in IDS or name == "number" or _CREATED.fullmatch(name)):
        # An ID that became unknown at each update would replace the objects that refer to it.
        entry["stable"] = True
    if source in views.create.fields or source in views.updated_fields:
        entry.guess("the API sets this.")
