"""Finds the fix for an update that the API refuses, at once or only after drift."""

from collections.abc import Iterator
from functools import partial

from inflection import underscore

from restprov.api.errors import RequestError
from restprov.authoring.verify.complaints import IMMUTABLE, REFUSES_CHANGE, Refusal
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.results import Fix, StepDiagnostic, first_paragraph
from restprov.authoring.verify.slots import slots_of
from restprov.authoring.verify.testobject import TestObject
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Request
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import ABSENT

_ACCEPTED = "With it, the update was accepted."
_MOST_SUSPECTS = 6
_UNSUPPORTED_TYPE = 415


def fix_update(obj: TestObject, config: Object, prior: Object, error: Diagnostic) -> Fix | None:
    """Find an edit under which the update works, and leave it applied. `prior` is the state before it."""
    return next(filter(None, _attempts(obj, config, prior, error)), None)


def check_after_drift(obj: TestObject, config: Object) -> Iterator[StepDiagnostic]:
    """Change the object back as somebody else would, and report it if the update is then refused.

    This matters where the API derives an unset value from those that the update changes. After drift, that
    value counts as somebody's, so the update sends it back, and it may contradict the others.
    """
    first, last = obj.round_trips[0], obj.round_trips[-1]
    if last.is_create or not (first.found and last.found and "update" in obj.entry.requests):
        return
    before, after = obj.values(first.found), obj.values(last.found)
    unset = (a.name for a in obj.entry.attributes if a.configurable and config[a.name] is None)
    if all(before[name] == after[name] for name in unset):
        return
    back = first.config | {name: config[name] for name in obj.entry.identity}
    place, prior = obj.entry.requests["update"][-1].place, obj.state
    (other := TestObject(obj.trial)).stored = obj.stored
    obj.forget_latest()
    try:
        other.write("update", back)
    except Diagnostic as error:
        # An API may well refuse the way back, so that counts only if the update's body was at fault.
        edit = only_changes(obj.entry.requests["update"][-1])
        if edit and (fix := obj.try_edit(edit, _ACCEPTED, partial(other.write, "update", back))):
            yield StepDiagnostic("update", place, f"A second update fails. {first_paragraph(error)}", fix)
    try:
        obj.write("update", config)
    except Diagnostic as error:
        detail = f"After somebody else's change, the update fails. {first_paragraph(error)}"
        yield StepDiagnostic("update", place, detail, fix_update(obj, config, prior, error))


def only_changes(request: Request) -> Edit | None:
    """Return the edit under which a plain PATCH leaves out the values that it doesn't change."""
    is_whole = request.is_plain_patch and request.body and request.body.text == "fields"
    return Edit(request.place, {"body": "changes.fields"}) if is_whole else None


def _attempts(obj: TestObject, config: Object, prior: Object, error: Diagnostic) -> Iterator[Fix | None]:
    entry, earlier = obj.entry, obj.round_trips[-1].config

    def accepted(revision: Revision) -> bool:
        return bool(obj.write("update", config, revision).writes)

    def followed(revision: Revision) -> bool:
        obj.write("update", earlier, revision)
        return accepted(revision)

    ids = [attribute for attribute in obj.revision.mapper.identity if not attribute.configurable]
    for attribute in ids:
        if obj.state[attribute.name] != prior[attribute.name]:
            evidence = "With it, the state followed the new ID of another update."
            yield obj.try_edit(Edit(attribute.place, {"stable": False}), evidence, followed)
    reply = error.reply if isinstance(error, RequestError) else None
    requests = [request for request in entry.requests["update"] if reply and request.method == reply.method]
    if reply is None or not requests:
        return
    request = requests[-1]
    if reply.status == _UNSUPPORTED_TYPE and request.is_plain_patch:
        encodings = (Edit(request.place, {"encoding": name}) for name in ("merge_patch", "json_patch"))
        yield obj.first_fix(encodings, _ACCEPTED, accepted)
    if reply.status in (404, 405, _UNSUPPORTED_TYPE, 501) and request.method in ("PUT", "PATCH"):
        method = "PATCH" if request.method == "PUT" else "PUT"
        yield obj.try_edit(Edit(request.place, {"method": method}), _ACCEPTED, accepted)
    if reply.status not in (400, 409, 422):
        return
    if edit := only_changes(request):
        # An unchanged value may be what it objects to.
        yield obj.try_edit(edit, _ACCEPTED, accepted)
    created, updated = obj.trial.created, obj.trial.updated
    slots = list(slots_of(entry.attributes, updated))
    refusal = Refusal(error, slots, updated)
    for attribute in ids if not refusal.certain else ():
        yield obj.try_edit(Edit(attribute.place, {"sent": "always"}), _ACCEPTED, accepted)
    for field in refusal.unmapped_missing if entry.identity else ():
        # It may want the object's own name in the body too, under another word.
        key, noun = entry.identity[-1], entry.name.rpartition("_")[2]
        if underscore(field) in (key, noun, f"{noun}_{key}") and request.body:
            body = f"merge({request.body.text}, {{{field_path((field,))}: self.{key}}})"
            yield obj.try_edit(Edit(request.place, {"body": body}), _ACCEPTED, accepted)
    suspects = [one.slot for one in refusal.named] or [slot for slot in slots if not slot.parent]
    suspects = [s for s in suspects if s.get(created) is not ABSENT and s.attribute.updatable]
    # That a new value is refused doesn't show that every one is, unless the API says so.
    for slot in (s for s in suspects if s.get(created) != s.get(updated) and not s.attribute.children):
        if IMMUTABLE.search(refusal.text) and refusal.named:
            edit = Edit(slot.attribute.place, {"force_new": True})
            yield obj.try_edit(edit, REFUSES_CHANGE, lambda revision: obj.write("update", config, revision))
    unchanged = [
        s.attribute for s in suspects if s.get(created) == s.get(updated) and not s.attribute.in_path
    ]
    for attribute in (
        unchanged[:_MOST_SUSPECTS] if IMMUTABLE.search(refusal.text) or not refusal.named else ()
    ):
        yield obj.try_edit(Edit(attribute.place, {"sent": "create"}), _ACCEPTED, accepted)
