"""Brings an object's state up to date."""

from contextlib import suppress

from restprov.lifecycle.private import Memory, Stored
from restprov.lifecycle.reconcile import refreshed
from restprov.lifecycle.settle import set_deadline
from restprov.mapping.mapper.walk import Object
from restprov.rest.call import Call
from restprov.rest.lookup import find, find_among_many
from restprov.rest.reply import Gone
from restprov.values.diagnostics import Problem


def refresh(call: Call, state: Object, private: bytes) -> Stored:
    """The state is None only if the `gone` condition held. Any other failure raises."""
    call.mapper.hide(call.report.secrets, state)
    memory = Memory.load(call.mapper, private)
    if not call.entry.readable:
        return Stored(state, private)
    set_deadline(call, "read", state)
    try:
        found = _read(call, state)
    except Gone:
        return Stored(None)
    return Stored(refreshed(call.mapper.attributes, state, found, memory), memory.dump())


def _read(call: Call, state: Object) -> Object:
    with suppress(Problem):  # Whatever is wrong with the list, the object's own read decides.
        if listed := find_among_many(call, state):
            return listed.values(call)
    return find(call, state, refreshing=True).values(call)
