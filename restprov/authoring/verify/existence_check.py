"""Checks that no object has a sample's name.

The mapping may be wrong, so this also looks where its read doesn't: in the list, and at the URL of a PUT.
"""

from collections.abc import Iterator
from contextlib import suppress

from restprov.api.existence import look_for
from restprov.api.reply import Reply
from restprov.api.send import send
from restprov.authoring.samples.safety import first_write
from restprov.authoring.verify.edits import Edit
from restprov.authoring.verify.lists import case_edits, item_of
from restprov.authoring.verify.testobject import TestObject
from restprov.mapping.language.expression import Condition
from restprov.mapping.mapper.walk import Object
from restprov.values.diagnostics import Diagnostic


def find_existing(obj: TestObject, values: Object) -> Reply | None:
    """Return a reply that shows an object with this identity. Raises if the resource's own read fails."""
    if found := look_for(obj.call(), values).found:
        return found.reply
    for probe in (_in_list, _at_written_url):
        with suppress(Diagnostic):
            if reply := probe(obj, values):
                return reply
    return None


def _in_list(obj: TestObject, values: Object) -> Reply | None:
    if "list" not in obj.entry.requests:
        return None
    revision = obj.revision
    for edit in _wider_searches(obj):
        revision = revision.edited(edit) or revision
    item = item_of(obj, values, revision)
    return item.reply if item else None


def _wider_searches(obj: TestObject) -> Iterator[Edit]:
    yield from case_edits(obj)
    if not (request := obj.entry.requests["list"][0]).paginate:
        yield Edit(request.place, {"paginate": {"type": "link"}})


def _at_written_url(obj: TestObject, values: Object) -> Reply | None:
    entry, call = obj.entry, obj.call()
    write = first_write(entry)
    reads = entry.requests.get("read", ())
    if (
        write.method != "PUT"
        or not write.path.placeholders
        or any(r.path.text == write.path.text for r in reads)
    ):
        return None
    probe = write._replace(method="GET", safe=True, body=None, ok=Condition())
    reply, _ = send(call, probe, call.scope(values), gone=entry.gone)
    return reply if reply.body else None
