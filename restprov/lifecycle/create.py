"""Makes an object. Once it exists, it is in the state or the error says how to import it."""

import threading
from contextlib import AbstractContextManager, nullcontext

from restprov.api.call import Call
from restprov.api.lookup import Found
from restprov.lifecycle.draft import Draft
from restprov.lifecycle.identity import import_block, import_id, is_named
from restprov.lifecycle.private import Memory, Stored
from restprov.lifecycle.salvage import salvage
from restprov.lifecycle.settle import settle, writing
from restprov.lifecycle.vacancy import occupant_before_create
from restprov.mapping.mapper.walk import Object, every_value
from restprov.values.diagnostics import Diagnostic, as_diagnostic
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
            if _needs_follow_up(draft, config):
                draft.begin_follow_up()
                for request in call.entry.requests["update"]:
                    draft.run(request, "update")
            return settle(draft, Memory(call.mapper), is_new=True)
        except Exception as error:
            return salvage(draft, as_diagnostic(error))


def _claiming_name(call: Call, planned: Object) -> AbstractContextManager[None]:
    """Or two resources with one name could both find it free."""
    if not is_named(call.mapper, planned):
        return nullcontext()
    name = ("name", call.entry.type_name, import_id(call.mapper, planned).casefold())
    return call.holding(call.session.shared(name, threading.Lock))


def _needs_follow_up(draft: Draft, config: Object) -> bool:
    """Whether the configuration or a default sets a value that only an update can send."""
    given = config | {name: value for name, value in draft.planned.items() if value not in (None, UNKNOWN)}
    return any(attribute.sent == "update" for attribute, _, _ in every_value(draft.attributes, given))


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
        raise Diagnostic(f"This {call.entry.type_name} exists already", detail)
    in_paths = {a.name: draft.planned[a.name] for a in draft.attributes if a.in_path}
    known = {name: value for name, value in in_paths.items() if value is not UNKNOWN}
    draft.prior = existing.values(call) | known
    draft.learned.values.update(draft.prior)
    draft.whole = existing
    for request in call.entry.requests.get("update", ()):
        draft.run(request, "update")
    return settle(draft, Memory(call.mapper), is_new=False)


def _check_named(draft: Draft) -> None:
    for attribute in draft.call.mapper.identity:
        name = attribute.name
        if draft.last and draft.planned[name] is UNKNOWN and draft.learned.values[name] in (None, ""):
            if name in draft.learned.misfits:
                raise draft.learned.misfits[name]
            reply = draft.last[0]
            detail = (
                f"{reply.outline}, which gave no {name} ({attribute.place}). "
                'Say where it is with "select", "field" or "capture".'
            )
            diagnostic = Diagnostic(f"The API's reply doesn't give the new object's {name}", detail)
            raise reply.with_complaint(diagnostic, draft.call.report.secrets)
