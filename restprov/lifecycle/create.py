"""Makes an object. Once it exists, it is in the state or the error says how to import it."""

import threading
from contextlib import AbstractContextManager, nullcontext

from restprov.lifecycle.draft import Draft
from restprov.lifecycle.identity import import_block, import_id, is_named
from restprov.lifecycle.private import Memory, Stored
from restprov.lifecycle.settle import settle, writing
from restprov.lifecycle.vacancy import occupant_before_create
from restprov.mapping.mapper.walk import Object, every_value
from restprov.rest.call import Call
from restprov.rest.lookup import Found
from restprov.rest.reply import Failure
from restprov.rest.waits import WaitFailed
from restprov.values.diagnostics import Problem, as_problem
from restprov.values.jsontext import shape_of
from restprov.values.types import UNKNOWN


def create(call: Call, planned: Object, config: Object) -> Stored:
    """Reports an error rather than raising it, if there is state to save with it."""
    draft = Draft(call, planned, None, config)
    requests = call.entry.requests["create"]
    first_write = next(index for index, request in enumerate(requests) if not request.safe)
    with _claiming_name(call, planned), writing(call, "create", draft.values):
        for request in requests[:first_write]:
            draft.run(request, "create")
        if existing := _existing(draft):
            return _adopt(draft, existing)
        try:
            for request in requests[first_write:]:
                draft.run(request, "create")
            _check_named(draft)
            if any(
                attribute.sent == "update"
                for attribute, _, _ in every_value(draft.attributes, _given(draft, config))
            ):
                draft.begin_follow_up()
                for request in call.entry.requests["update"]:
                    draft.run(request, "update")
            return settle(draft, Memory(call.mapper), is_new=True)
        except Exception as error:
            return _salvage(draft, as_problem(error))


def _claiming_name(call: Call, planned: Object) -> AbstractContextManager[None]:
    """Or two resources with one name could both find it free."""
    if not is_named(call.mapper, planned):
        return nullcontext()
    name = ("name", call.entry.type_name, import_id(call.mapper, planned).casefold())
    return call.holding(call.session.shared(name, threading.Lock))


def _given(draft: Draft, config: Object) -> Object:
    """The values that the configuration or a default sets."""
    planned = draft.planned
    return {name: config[name] if planned[name] in (None, UNKNOWN) else planned[name] for name in planned}


def _existing(draft: Draft) -> Found | None:
    entry, values = draft.call.entry, draft.values
    if not entry.readable or not is_named(draft.call.mapper, values):
        return None
    lookup = entry.requests["list" if entry.found_in_list else "read"][0]
    if any(values[name] is None for name in lookup.path.attributes):
        return None
    return occupant_before_create(draft.call, values)


def _adopt(draft: Draft, existing: Found) -> Stored:
    """A failure saves nothing: tainted, the object would be deleted though we didn't make it."""
    call = draft.call
    if not call.entry.adopt:
        block = import_block(call.mapper, draft.values)
        detail = f"{existing.reply}, so nothing was written. To manage that object, import it:\n\n{block}"
        raise Problem(f"This {call.entry.type_name} exists already", detail)
    draft.prior = existing.values(call) | {
        a.name: draft.planned[a.name]
        for a in draft.attributes
        if a.pinned and draft.planned[a.name] is not UNKNOWN
    }
    draft.learned.update(draft.prior)
    draft.whole = existing
    for request in call.entry.requests.get("update", ()):
        draft.run(request, "update")
    return settle(draft, Memory(call.mapper), is_new=False)


def _check_named(draft: Draft) -> None:
    for attribute in draft.call.mapper.identity:
        if (
            draft.learned[attribute.name] in (None, "")
            and draft.planned[attribute.name] is UNKNOWN
            and draft.last
        ):
            if attribute.name in draft.misfits:
                raise draft.misfits[attribute.name]
            reply = draft.last[0]
            body = (
                "text that isn't JSON" if isinstance(reply.body, str) else f"the shape {shape_of(reply.body)}"
            )
            detail = (
                f"{reply} with {'no body' if reply.is_blank else body}, "
                f"which gave no {attribute.name} ({attribute.place}). "
                'Say where it is with "select", "field" or "capture".'
            )
            raise Problem(f"The API's reply doesn't give the new object's {attribute.name}", detail)


def _salvage(draft: Draft, problem: Problem) -> Stored:
    call, values = draft.call, draft.values
    if not draft.written and not (isinstance(problem, Failure) and problem.uncertain):
        raise problem
    # The work under a name that we chose may have failed because the name is someone else's.
    maybe_not_ours = isinstance(problem, WaitFailed) and is_named(call.mapper, draft.planned)
    if not draft.written or maybe_not_ours or not is_named(call.mapper, values):
        advice = "The object may exist, but it isn't in the state. Look for it before you apply again."
        if call.entry.readable:
            advice += f" If it is there and is yours, import it:\n\n{import_block(call.mapper, values)}"
        raise problem.add(advice)
    call.report.problems.append(
        problem.add("The object was made. It is saved as tainted, so the next apply replaces it.")
    )
    return Stored(values, Memory(call.mapper).dump())
