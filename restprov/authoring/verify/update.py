"""Finds the fix for an update that the API refuses."""

from collections.abc import Iterator

from restprov.api.errors import RequestError
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.results import Fix
from restprov.authoring.verify.testobject import TestObject
from restprov.mapping.mapper.walk import Object
from restprov.values.diagnostics import Diagnostic

_ACCEPTED = "With it, the update was accepted."


def fix_update(obj: TestObject, config: Object, prior: Object, error: Diagnostic) -> Fix | None:
    """Find an edit under which the update works, and leave it applied. `prior` is the state before it."""
    return next(filter(None, _attempts(obj, config, prior, error)), None)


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
    if reply.status in (404, 405, 501) and request.method in ("PUT", "PATCH"):
        method = "PATCH" if request.method == "PUT" else "PUT"
        yield obj.try_edit(Edit(request.place, {"method": method}), _ACCEPTED, accepted)
    if reply.status not in (400, 409, 422):
        return
    for attribute in ids:
        yield obj.try_edit(Edit(attribute.place, {"sent": "always"}), _ACCEPTED, accepted)
    sent = [a for a in entry.attributes if a.sent == "always" and a.configurable and not a.in_path]
    for attribute in sorted(sent, key=lambda a: config[a.name] == earlier[a.name]):
        if prior[attribute.name] is not None:
            evidence = _ACCEPTED
            if config[attribute.name] != earlier[attribute.name]:
                evidence += " If only this value is refused, change the sample instead."
            yield obj.try_edit(Edit(attribute.place, {"sent": "create"}), evidence, accepted)
