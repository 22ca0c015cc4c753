"""Turns a change into a list of steps, and runs them in one loop.

A step that merges reads the object first, and is built again from a fresh read for every further try.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from restprov.api.build import Overrides
from restprov.api.call import Call
from restprov.api.errors import Gone, RequestError
from restprov.api.lookup import Found, capture
from restprov.api.poller import Poller
from restprov.api.reply import Reply
from restprov.api.send import Sender
from restprov.lifecycle.carried import Omissions
from restprov.lifecycle.change import Change, Progress, Step
from restprov.lifecycle.existence import check_still_absent
from restprov.lifecycle.merge import Merge, carried_digest
from restprov.lifecycle.read import read_patiently, set_deadline
from restprov.mapping.language.expression import Condition
from restprov.mapping.language.scope import Scope
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Entry, Operation, Request, Wait
from restprov.values.diagnostics import Diagnostic
from restprov.values.types import UNKNOWN, plain

_REMOVALS = ("delete", "close")
_CONFLICTS = (409, 412)
_NOT_IMPLEMENTED = 501


def steps_of(entry: Entry, operation: Operation, change: Change) -> list[Step]:
    requests = entry.requests.get(operation, ())
    if operation in _REMOVALS:
        return [Step(request, operation, gone=_gone(entry, request)) for request in requests]
    gets_new_id = any(change.planned[name] is UNKNOWN for name in entry.identity)
    makes_object = gets_new_id or operation in ("create", "open")
    # Until the last write that needs the old name, the object may yet be under it.
    old_names = {("prior", name) for name in entry.identity}
    needs_old_name = [not request.safe and bool(old_names & request.path.references) for request in requests]
    return [
        Step(request, operation, makes_object=makes_object, renames=not any(needs_old_name[index + 1 :]))
        for index, request in enumerate(requests)
    ]


def _gone(entry: Entry, request: Request) -> Condition | None:
    """The resource's `gone`, except for a GET that may be about something else than the object."""
    reads = entry.requests.get("read", ())
    is_own_read = bool(reads) and request.path.text == reads[0].path.text
    return entry.gone if is_own_read or not request.safe else None


@contextmanager
def writing(call: Call, operation: Operation, values: Object) -> Iterator[None]:
    """Hold the resource's lock. The deadline starts once it is our turn."""
    name = call.entry.lock.render(call.scope(values)) if call.entry.lock else None
    with nullcontext() if name is None else call.holding(call.session.shared(("lock", name), threading.Lock)):
        set_deadline(call, operation, values)
        yield


def run(call: Call, change: Change, steps: Iterable[Step], progress: Progress) -> None:
    """Send each step that is needed, learn from its reply, and wait if it says so."""
    call.hide(progress.learned)
    for step in steps:
        merge = Merge(call, change, step, progress)
        # In a removal, one step's target being gone says nothing of the next one's.
        with suppress(Gone) if step.operation in _REMOVALS else nullcontext():
            if merge.is_ruled_out or not (answer := _send(call, change, step, merge, progress)):
                continue
            _learn(call, step, *answer, progress)
            if step.request.wait:
                _wait(call, change, step, step.request.wait, progress)


def _send(
    call: Call, change: Change, step: Step, merge: Merge, progress: Progress
) -> tuple[Reply, Scope] | None:
    """Read, merge and send until the API accepts the request. None if there is nothing to send."""
    sender = Sender(call, step.request, step.gone, step.makes_object and not progress.written)
    omissions = Omissions(call.entry, progress.dropped)
    current = progress.whole if merge.needs_read and not progress.written else None
    refused_etag, absent_at = None, step.absent_at
    while True:
        if merge.needs_read:
            current = _checked(call, change, progress, current or _read(call, change, merge, progress))
        body = merge.body(current, omissions)
        if body is None:
            return None
        if omissions.leave_out_masks(body.carried, untouched=bool(progress.untouched)):
            continue
        overrides = Overrides(body=body.patch, referrer=progress.last[0].url if progress.last else None)
        if absent_at:
            overrides = overrides._replace(headers=(("If-None-Match", "*"),), only_at=absent_at)
        elif (
            current
            and step.operation == "update"
            and (etag := _strong_etag(current)) not in (None, refused_etag)
        ):
            overrides = overrides._replace(headers=(("If-Match", str(etag)),), only_at=current.reply.url)
        if not step.request.safe:
            progress.whole = None
        try:
            if answer := sender.attempt(body.scope, overrides):
                return answer
            current = None
        except RequestError as error:
            if "if-none-match" in sender.added_headers and _may_refuse_precondition(error):
                check_still_absent(call, progress.values, may_be_ours=sender.may_have_acted)
                absent_at = None
            elif current and step.operation == "update" and _is_conflict(error, sender, step.request):
                refused_etag = _strong_etag(current) if sender.added_headers else refused_etag
                # An ETag that is refused although it is the latest was mangled on its way to us.
                current = _read(call, change, merge, progress) if sender.added_headers else None
                if not (current and _strong_etag(current) == refused_etag):
                    current = None
                    if not sender.back_off():
                        raise error.add(
                            "The object kept changing, or the change conflicts with it."
                        ) from None
            elif not omissions.leave_out_refused(error, body.carried, untouched=bool(progress.untouched)):
                raise
        finally:
            progress.uncertain |= sender.may_have_acted and not step.request.safe


def _read(call: Call, change: Change, merge: Merge, progress: Progress) -> Found:
    values, prior = progress.located, plain(change.prior)
    # An earlier step may have just made or renamed the object.
    is_new, first_only = progress.written and merge.is_update, merge.needs_first_read_only
    return read_patiently(call, values, is_new=is_new, first_only=first_only, prior=prior)


def _checked(call: Call, change: Change, progress: Progress, current: Found) -> Found:
    """Note whether someone else has changed what an update carries. After our own write, nobody can tell."""
    has_written = progress.written or progress.uncertain
    if change.stored and progress.untouched is not False and (progress.untouched is None or not has_written):
        progress.untouched = carried_digest(call, change.stored, current) == change.baseline.carried
    return current


def _strong_etag(found: Found) -> str | None:
    etag = found.reply.headers.get("etag", "").strip()
    return etag if etag and not etag.startswith(("W/", "w/")) and etag.isprintable() else None


def _may_refuse_precondition(error: RequestError) -> bool:
    status = error.reply.status if error.reply else 0
    return status in (304, _NOT_IMPLEMENTED) or (400 <= status < 500 and status not in (401, 429))


def _is_conflict(error: RequestError, sender: Sender, request: Request) -> bool:
    """Whether a fresh read may get the request accepted."""
    if error.reply is None:
        return False
    if sender.added_headers:
        is_named = error.reply.status == 400 and "if-match" in error.reply.text.lower()
        return is_named or error.reply.status in (*_CONFLICTS, _NOT_IMPLEMENTED)
    # The mapping's own precondition holds a stored value, which no read changes.
    has_own = any(name.lower() == "if-match" for name, _ in request.headers) and not request.mentions(
        "current"
    )
    return error.reply.status in _CONFLICTS and not has_own


def _learn(call: Call, step: Step, reply: Reply, seen: Scope, progress: Progress) -> None:
    request, data = step.request, reply.object
    progress.last = reply, seen
    if not request.safe:
        progress.written, progress.renamed = True, progress.renamed or step.renames
    is_resource = "create" in call.entry.requests
    # A GET ahead of the first write is about something else, such as the parent.
    is_about_object = (progress.written or not is_resource) and step.operation not in _REMOVALS
    may_fill = is_about_object and reply.status < 300
    if may_fill and (isinstance(data, dict) or (data is not None and not is_resource)):
        progress.learn_object(request, data, seen)
    captures = capture(call, request.capture, seen)
    progress.learn_captures(captures)
    if request.complete and may_fill and not request.wait and isinstance(data, dict):
        progress.whole = Found(data, reply, seen, captures)


def _wait(call: Call, change: Change, step: Step, wait: Wait, progress: Progress) -> None:
    assert progress.last is not None
    reply, seen = progress.last
    values = call.mapper.with_write_only(progress.values, change.config)
    poller = Poller(call, wait, seen | {"self": plain(values)})
    try:
        poller.run(reply, progress.located, deleting=step.operation == "delete", prior=change.prior)
    except Diagnostic:
        if poller.last:
            with suppress(Diagnostic):  # A job that failed may still name the object that it made.
                progress.learn_captures(capture(call, wait.capture, poller.last[1]))
        raise
    if poller.last:
        progress.last, progress.whole = poller.last, poller.found
        progress.learn_captures(capture(call, wait.capture, poller.last[1]))
