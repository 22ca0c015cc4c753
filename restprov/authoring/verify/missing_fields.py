"""Edits under which a create sends a field that the API misses, although no document requires it."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from inflection import underscore

from restprov.authoring.generate.secrecy import is_secret_name
from restprov.authoring.samples.references import References
from restprov.authoring.samples.safety import first_write
from restprov.authoring.verify.alternatives import Alternatives
from restprov.authoring.verify.complaints import REQUIRED, Complaint, Refusal
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.slots import slots_of
from restprov.authoring.verify.trial import Trial
from restprov.mapping.language.expression import field_path
from restprov.mapping.model import Attribute, Entry
from restprov.values.documents import ABSENT
from restprov.values.types import INTEGER

_MOST_UNSENT = 3


class Addition(NamedTuple):
    """One more field for a create to send: the edit, the mapping with it, and the sample's values."""

    field: str
    edit: Edit
    revision: Revision
    values: Values
    is_null: bool = False


def additions(
    trial: Trial, alternatives: Alternatives, refusal: Refusal, values: Values
) -> Iterator[Addition]:
    """Yield each unsent field with a value, and then null for those that no value suits, such as a parent."""
    before = trial.revision
    if trial.sample.is_setting and not trial.sample.has_own_parent:
        return  # Nothing has noted what such a field held, so it couldn't be restored.
    for field in refusal.unsent_missing[:_MOST_UNSENT]:
        edit = _requiring(before.entry, field, trial.sample.references)
        if not (edit and (revision := before.edited(edit))):
            continue
        own = tuple(a for a in revision.entry.attributes if a.field == (field,))
        for slot in islice(slots_of(own, values), 1):
            # Only a complaint makes a spare.
            text = refusal.text if alternatives.referents.is_reference(slot, values) else ""
            for proposal in islice(alternatives.values(Complaint(slot, text), [], values), 1):
                yield Addition(field, edit, revision, alternatives.taken(values, proposal))
    for slot, text, _ in refusal.certain:
        if REQUIRED.search(text) and slot.get(values) is ABSENT and len(slot.field) == 1:
            edit = _sending_null(before.entry, field := slot.field[0])
            if revision := before.edited(edit):
                yield Addition(field, edit, revision, values, is_null=True)


def _requiring(entry: Entry, field: str, references: References) -> Edit | None:
    """Return the edit that makes a computed or unmapped field a required attribute."""
    known = next((a for a in entry.attributes if a.field == (field,)), None)
    if known:
        return Edit(known.place, {"required": True}, drops=("computed", "stable"))
    name = underscore(field)
    if any(a.name == name for a in entry.attributes):
        return None
    place = entry.place.at("attributes", name)
    is_number = references.of(entry, Attribute(name, INTEGER, place, lineage=(name,), required=True))
    spelling = {"field": field_path((field,))} if name != field else {}
    secrecy = {"sensitive": True} if is_secret_name(name) and not is_number else {}
    return Edit(place, {"type": "integer" if is_number else "string", "required": True} | secrecy | spelling)


def _sending_null(entry: Entry, field: str) -> Edit:
    """Return the edit under which a create sends null for a field that the configuration leaves out."""
    create = first_write(entry)
    body = create.body.text if create.body else "fields"
    return Edit(create.place, {"body": f"merge({{{field_path((field,))}: `null`}}, {body})"})
