"""Removes an object."""

from restprov.api.call import Call
from restprov.lifecycle.change import Change, Progress
from restprov.lifecycle.private_state import Baseline
from restprov.lifecycle.steps import run, steps_of, writing
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Operation
from restprov.values.types import UNKNOWN


def delete(call: Call, prior: Object) -> None:
    with writing(call, "delete", prior):
        remove(call, prior, "delete")


def remove(call: Call, stored: Object, operation: Operation) -> None:
    """Run the requests of a delete or a close."""
    requests = call.entry.requests.get(operation, ())
    captures = [capture for request in requests for capture in request.capture]
    captures += [capture for request in requests if request.wait for capture in request.wait.capture]
    # Replies fill only what is unknown, which until then has its stored value.
    planned = stored | {name: UNKNOWN for name, _ in captures}
    change = Change(planned, Baseline(call.mapper), stored=stored, prior=stored)
    run(call, change, steps_of(call.entry, operation, change), Progress(call.mapper, change))
