"""Brings an object's state up to date."""

from contextlib import suppress

from restprov.api.call import Call
from restprov.api.errors import Gone
from restprov.api.lookup import Found, find, find_among_many
from restprov.lifecycle.identity import import_block
from restprov.lifecycle.own_values import own_values
from restprov.lifecycle.private import Memory, Stored
from restprov.lifecycle.reconcile import refreshed
from restprov.lifecycle.settle import set_deadline
from restprov.mapping.mapper.walk import Object
from restprov.values.diagnostics import Diagnostic


def refresh(call: Call, state: Object, private: bytes) -> Stored:
    """The state is None only if the `gone` condition held. Any other failure raises."""
    call.mapper.hide(call.report.secrets, state)
    memory = Memory.load(call.mapper, private)
    if not call.entry.readable:
        return Stored(state, private)
    set_deadline(call, "read", state)
    try:
        found = _read(call, state, is_import=memory.unread)
    except Gone as gone:
        if memory.unconfirmed:
            _warn_of_dropping(call, state, gone)
        return Stored(None)
    return Stored(refreshed(call.mapper.attributes, state, found, memory), memory.dump())


def _read(call: Call, state: Object, *, is_import: bool) -> Object:
    def values_of(found: Found) -> Object:
        # An import may name the object by an alias.
        return found.values(call) if is_import else own_values(call, state, found)

    with suppress(Diagnostic):  # Whatever is wrong with the list, the object's own read decides.
        if listed := find_among_many(call, state):
            return values_of(listed)
    return values_of(find(call, state, refreshing=True))


def _warn_of_dropping(call: Call, state: Object, gone: Gone) -> None:
    detail = (
        f"{gone.detail}\nIt hasn't been read since its create, so it may exist all the same. Check the "
        f'resource\'s "read" ({call.entry.place}). If it is there, import it:\n\n'
        f"{import_block(call.mapper, state)}"
    )
    call.report.warn(f"A {call.entry.type_name} that was never found is dropped from the state", detail)
