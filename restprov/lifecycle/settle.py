"""What creates, updates and deletes share: deadline, lock, and the read after the last write."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from restprov.api.call import Call
from restprov.api.errors import Gone
from restprov.api.lookup import Found
from restprov.lifecycle.discrepancies import warning
from restprov.lifecycle.draft import Draft
from restprov.lifecycle.learning import keep_unreturned
from restprov.lifecycle.own_values import own_values
from restprov.lifecycle.private import Memory, Stored
from restprov.lifecycle.reconcile import applied
from restprov.mapping.mapper.walk import Object
from restprov.values.times import parse_duration
from restprov.values.types import has_unknown

# A replica may not have a new object yet.
LAG_SECONDS = 10.0


def set_deadline(call: Call, operation: str, values: Object) -> None:
    own = next((values[a.name] for a in call.entry.attributes if a.local), None) or {}
    configured = parse_duration(own.get(operation))
    call.limit(operation, float(configured) if configured else dict(call.entry.timeouts).get(operation))


@contextmanager
def writing(call: Call, operation: str, values: Object) -> Iterator[None]:
    """Holds the resource's lock. The deadline starts once it is our turn."""
    name = call.entry.lock.render(call.scope(values)) if call.entry.lock else None
    with nullcontext() if name is None else call.holding(call.session.shared(("lock", name), threading.Lock)):
        set_deadline(call, operation, values)
        yield


def settle(draft: Draft, memory: Memory, *, is_new: bool) -> Stored:
    """Reads the object after its last write, and warns of each value that the API didn't take."""
    call, learned = draft.call, draft.learned.values
    for name, misfit in draft.learned.misfits.items():
        has_no_second_chance = call.entry.attribute(name).returned == "once"
        if has_no_second_chance and learned[name] is None and has_unknown(draft.planned[name]):
            raise misfit
    found = learned
    if call.entry.readable:
        read = own_values(call, draft.values, draft.whole or _read_back(draft, is_new))
        found = {a.name: keep_unreturned(a, read[a.name], learned[a.name]) for a in draft.attributes}
    state, memory, discrepancies = applied(draft.attributes, draft.planned, found, draft.stored, memory)
    call.report.diagnostics += [warning(discrepancy, call.report.secrets) for discrepancy in discrepancies]
    return Stored(state, memory.dump())


def _read_back(draft: Draft, is_new: bool) -> Found:
    started, pause, fresh = time.monotonic(), 0.1, False
    while True:
        try:
            return draft.find(fresh=fresh)
        except Gone as gone:
            if not is_new or time.monotonic() - started >= LAG_SECONDS:
                gone.summary = "The object can't be found after it was written"
                gone.add(f'Check the resource\'s "read" and "identity" ({draft.call.entry.place}).')
                raise
        draft.call.sleep(pause)
        pause, fresh = min(pause * 2, 1.0), True
