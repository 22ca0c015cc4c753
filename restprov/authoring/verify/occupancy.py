"""Whether a name is taken. The mapping may be wrong, so its own read doesn't have the last word."""

from collections.abc import Iterator
from contextlib import suppress

from restprov.authoring.verify.edits import Edit, first_write
from restprov.authoring.verify.listing import case_edits, item_of
from restprov.authoring.verify.specimen import Specimen
from restprov.lifecycle.vacancy import occupant
from restprov.mapping.language.expression import Condition
from restprov.mapping.mapper.walk import Object
from restprov.rest.reply import Reply
from restprov.rest.runner import send
from restprov.values.diagnostics import Diagnostic


def sign_of_occupant(specimen: Specimen, values: Object) -> Reply | None:
    """A reply that shows an object with this identity. Raises if the resource's own read fails."""
    if found := occupant(specimen.call(), values):
        return found.reply
    for look in (_in_list, _at_written_url):
        with suppress(Diagnostic):
            if reply := look(specimen, values):
                return reply
    return None


def _in_list(specimen: Specimen, values: Object) -> Reply | None:
    if "list" not in specimen.entry.requests:
        return None
    revision = specimen.revision
    for edit in _widenings(specimen):
        revision = revision.edited(edit) or revision
    item = item_of(specimen, values, revision)
    return item.reply if item else None


def _widenings(specimen: Specimen) -> Iterator[Edit]:
    yield from case_edits(specimen)
    if not (request := specimen.entry.requests["list"][0]).paginate:
        yield Edit(request.place, {"paginate": {"type": "link"}})


def _at_written_url(specimen: Specimen, values: Object) -> Reply | None:
    entry, call = specimen.entry, specimen.call()
    write = first_write(entry)
    reads = entry.requests.get("read", ())
    if (
        write.method != "PUT"
        or not write.path.placeholders
        or any(r.path.text == write.path.text for r in reads)
    ):
        return None
    look = write._replace(method="GET", safe=True, body=None, ok=Condition())
    reply, _ = send(call, look, call.scope(values), gone=entry.gone)
    return reply if reply.body else None
