"""Finds the key for an update that fails."""

from collections.abc import Iterator

from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.findings import Fix
from restprov.authoring.verify.specimen import Specimen
from restprov.mapping.mapper.walk import Object
from restprov.rest.reply import RequestError
from restprov.values.diagnostics import Diagnostic

_ACCEPTED = "With it, the update was accepted."


def fix_update(specimen: Specimen, config: Object, prior: Object, diagnostic: Diagnostic) -> Fix | None:
    """`prior` is the state before the update. If there is a fix, the update has been made with it."""
    return next(filter(None, _trials(specimen, config, prior, diagnostic)), None)


def _trials(
    specimen: Specimen, config: Object, prior: Object, diagnostic: Diagnostic
) -> Iterator[Fix | None]:
    entry, earlier = specimen.entry, specimen.sightings[-1].config

    def accepted(revision: Revision) -> bool:
        return bool(specimen.write("update", config, revision).writes)

    def followed(revision: Revision) -> bool:
        specimen.write("update", earlier, revision)
        return accepted(revision)

    ids = [attribute for attribute in specimen.revision.mapper.identity if not attribute.configurable]
    for attribute in ids:
        if specimen.state[attribute.name] != prior[attribute.name]:
            evidence = "With it, the state followed the new ID of another update."
            yield specimen.try_edit(Edit(attribute.place, {"stable": False}), evidence, followed)
    reply = diagnostic.reply if isinstance(diagnostic, RequestError) else None
    requests = [request for request in entry.requests["update"] if reply and request.method == reply.method]
    if reply is None or not requests:
        return
    request = requests[-1]
    if reply.status in (404, 405, 501) and request.method in ("PUT", "PATCH"):
        method = "PATCH" if request.method == "PUT" else "PUT"
        yield specimen.try_edit(Edit(request.place, {"method": method}), _ACCEPTED, accepted)
    if reply.status not in (400, 409, 422):
        return
    for attribute in ids:
        yield specimen.try_edit(Edit(attribute.place, {"sent": "always"}), _ACCEPTED, accepted)
    sent = [a for a in entry.attributes if a.sent == "always" and a.configurable and not a.in_path]
    for attribute in sorted(sent, key=lambda a: config[a.name] == earlier[a.name]):
        if prior[attribute.name] is not None:
            evidence = _ACCEPTED
            if config[attribute.name] != earlier[attribute.name]:
                evidence += " If only this value is refused, change the sample instead."
            yield specimen.try_edit(Edit(attribute.place, {"sent": "create"}), evidence, accepted)
