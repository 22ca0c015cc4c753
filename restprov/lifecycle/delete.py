"""Removes an object."""

from contextlib import suppress

from restprov.api.call import Call
from restprov.api.errors import Gone
from restprov.lifecycle.draft import Draft
from restprov.lifecycle.settle import writing
from restprov.mapping.mapper.walk import Object
from restprov.values.types import UNKNOWN


def delete(call: Call, prior: Object) -> None:
    with writing(call, "delete", prior):
        remove(call, prior, "delete")


def remove(call: Call, stored: Object, operation: str) -> None:
    """Runs the requests of a delete or a close."""
    requests = call.entry.requests.get(operation, ())
    captures = [capture for request in requests for capture in request.capture]
    captures += [capture for request in requests if request.wait for capture in request.wait.capture]
    # Replies fill only what is unknown, which until then has its stored value.
    captured = {name: UNKNOWN for name, _ in captures}
    draft = Draft(call, stored | captured, stored)
    for request in requests:
        # One step's target being gone says nothing of the next one's.
        with suppress(Gone):
            draft.run(request, operation)
