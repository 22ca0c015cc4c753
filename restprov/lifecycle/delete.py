"""Removes an object.

The state forgets it only on good evidence. An API may answer 404 to a caller who isn't allowed to delete,
or put a refusal into a 200, so after either of these a read decides.
"""

from restprov.api.call import Call
from restprov.api.errors import Gone, refusal
from restprov.api.lookup import find
from restprov.api.reply import Reply
from restprov.lifecycle.change import Change, Progress
from restprov.lifecycle.private_state import Baseline
from restprov.lifecycle.steps import run_step, steps_of, writing
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Entry, Operation, Request
from restprov.values.diagnostics import Diagnostic
from restprov.values.types import UNKNOWN, plain

_NO_READ = 'No read can tell whether the object is gone. If it is, declare this reply in "ok".'


def delete(call: Call, prior: Object) -> None:
    with writing(call, "delete", prior):
        doubtful = remove(call, prior, "delete")
        if doubtful and call.entry.readable:
            _check_gone(call, prior, doubtful)


def remove(call: Call, stored: Object, operation: Operation) -> Reply | None:
    """Run the requests of a delete or a close. Return a reply that leaves the outcome in doubt, if any."""
    requests = call.entry.requests.get(operation, ())
    captures = [capture for request in requests for capture in request.capture]
    captures += [capture for request in requests if request.wait for capture in request.wait.capture]
    # Replies fill only what is unknown, which until then has its stored value.
    planned = stored | {name: UNKNOWN for name, _ in captures}
    change = Change(planned, Baseline(call.mapper), stored=stored, prior=stored)
    progress, doubtful = Progress(call.mapper, change), None
    call.hide(stored)
    for step in steps_of(call.entry, operation, change):
        try:
            reply = run_step(call, change, step, progress)
        except Gone as gone:  # One step's target being gone says nothing of the next one's.
            doubtful = doubtful or gone.reply
            continue
        if reply is None or step.request.safe or operation != "delete":
            continue
        if reply.status < 300 and reply.admits_failure:
            doubtful = doubtful or reply
            seen = call.scope(stored, prior=plain(stored), response=reply.response)
            if not call.entry.readable and not step.request.ok.holds(seen):
                raise refusal(reply, call.report.secrets, _NO_READ)
        elif reply.status < 300 and _deletes_object(call.entry, step.request):
            doubtful = None
    return doubtful


def _deletes_object(entry: Entry, request: Request) -> bool:
    """Whether it is the DELETE of the object itself, whose success settles what came before it."""
    reads = entry.requests.get("read", ())
    return request.method == "DELETE" and any(request.path.text == read.path.text for read in reads[:1])


def _check_gone(call: Call, prior: Object, doubtful: Reply) -> None:
    """Raise unless a read shows that the object is gone."""
    quote = doubtful.quote(call.report.secrets)
    said = f"{doubtful}{': ' + quote if quote else '.'}"
    try:
        found = find(call, prior, fresh=True, refreshing=True, first_only=True, prior=plain(prior))
    except Gone:
        return
    except Diagnostic as error:
        raise error.add(f"This was the check that the object is gone, after {said}") from None
    detail = f"{said}\nBut then {found.reply} with the object, so it stays in the state."
    if doubtful.status >= 300:
        detail += ' Check that the credentials may delete it, and the resource\'s "delete".'
    raise Diagnostic("The object wasn't deleted", detail)
