"""The state after a create that failed: the object if we know it for ours, else advice on importing it."""

from contextlib import suppress

from restprov.api.errors import Gone, WaitFailed
from restprov.api.lookup import find
from restprov.lifecycle.draft import Draft
from restprov.lifecycle.identity import import_block, is_named
from restprov.lifecycle.private import Memory, Stored
from restprov.mapping.mapper.walk import Object
from restprov.values.diagnostics import Diagnostic

_CREATED = 201


def salvage(draft: Draft, diagnostic: Diagnostic) -> Stored:
    """Raises `diagnostic` if there is nothing to save, and reports it otherwise."""
    call, values = draft.call, draft.values
    if not draft.may_have_written(diagnostic):
        raise diagnostic
    # The work under a name that we chose may have failed because the name is someone else's.
    maybe_not_ours = isinstance(diagnostic, WaitFailed) and is_named(call.mapper, draft.planned)
    if not draft.written or maybe_not_ours or not is_named(call.mapper, values):
        advice = "The object may exist, but it isn't in the state. Look for it before you apply again."
        if call.entry.readable:
            advice += f" If it is there and is yours, import it:\n\n{import_block(call.mapper, values)}"
        raise diagnostic.add(advice)
    if isinstance(diagnostic, Gone):
        values = _after_not_found(draft, diagnostic)
    else:
        diagnostic.add(
            "The object was made. It is saved as tainted, to be replaced once this error is mended."
        )
    call.report.diagnostics.append(diagnostic)
    memory = Memory(call.mapper)
    memory.unconfirmed = True
    return Stored(values, memory.dump())


def _after_not_found(draft: Draft, diagnostic: Diagnostic) -> Object:
    """The values to save. The API may have given the object another name than we did."""
    mapper, values, told = draft.call.mapper, draft.values, draft.learned.told
    respelled = {a.name: told[a.name] for a in mapper.identity if told[a.name] not in (None, values[a.name])}
    as_told = values | respelled
    if respelled:
        diagnostic.add(f"The API's reply gave it another {' and '.join(respelled)}. Configure that one.")
        if _is_certainly_new(draft) and _exists(draft, as_told):
            diagnostic.add("The object was found so, and is saved as tainted under that identity.")
            return as_told
    diagnostic.add(
        "The object may exist all the same. It is saved as tainted, but a refresh that can't find it "
        "drops it. Look for it before you apply again. If it is there, remove this one from the state "
        f"and import it:\n\n{import_block(mapper, as_told)}"
    )
    return values


def _is_certainly_new(draft: Draft) -> bool:
    """Any other reply may name a part of the object, or one that was there before, which isn't ours."""
    writes = [request for request in draft.call.entry.requests["create"] if not request.safe]
    was_only_write = len(writes) == 1 and draft.prior is None
    return was_only_write and draft.last is not None and draft.last[0].status == _CREATED


def _exists(draft: Draft, values: Object) -> bool:
    with suppress(Diagnostic):
        find(draft.call, values, fresh=True)
        return True
    return False
