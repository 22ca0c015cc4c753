"""ReadResource: brings an object's state up to date. The reads around a write are here too."""

import time
from contextlib import suppress
from typing import Any

from restprov.api.call import Call
from restprov.api.errors import Elsewhere, Gone
from restprov.api.lookup import Found, find, find_among_many
from restprov.api.object_checks import is_same_name
from restprov.lifecycle.import_state import import_block
from restprov.lifecycle.private_formats import load_baseline
from restprov.lifecycle.private_state import Baseline, Origin, Stored
from restprov.lifecycle.reconcile import Observed, refreshed
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attribute, Operation
from restprov.values.diagnostics import Diagnostic
from restprov.values.times import parse_duration
from restprov.values.types import Value

# A replica may not have a new object yet.
LAG_SECONDS = 10.0


def read(call: Call, state: Object, private: bytes) -> Stored:
    """Refresh an object. The state is None only if the `gone` condition held, and any other failure raises."""
    call.hide(state)
    baseline = load_baseline(call.mapper, private)
    if not call.entry.readable:
        return Stored(state, private)
    set_deadline(call, "read", state)
    try:
        seen = _observe_anyhow(call, state, is_import=baseline.origin is Origin.IMPORTING)
    except Gone as gone:
        if baseline.origin is Origin.UNCONFIRMED:
            _warn_of_dropping(call, state, gone)
        return Stored(None)
    return reconciled(call, state, seen, baseline)


def reconciled(call: Call, state: Object, seen: Observed, baseline: Baseline) -> Stored:
    """The state and private state that follow from a read."""
    state, baseline = refreshed(call.mapper_for(state).root, state, seen, baseline)
    return Stored(state, baseline.dump())


def _observe_anyhow(call: Call, state: Object, *, is_import: bool) -> Observed:
    # An import may name the object by an alias.
    asked_for = None if is_import else state
    with suppress(Diagnostic):  # Whatever is wrong with the list, the object's own read decides.
        if listed := find_among_many(call, state):
            return observe(call, listed, asked_for)
    return observe(call, find(call, state, refreshing=True), asked_for)


def observe(call: Call, found: Found, asked_for: Object | None) -> Observed:
    """Flatten what a read gave, under the IDs that it was `asked_for`.

    Another ID in the state would send the next update or delete to another object.
    """
    values = found.values(call)
    for attribute in call.mapper.identity if asked_for else ():
        name, told = attribute.name, values[attribute.name]
        ours = asked_for[name] if asked_for else None
        if ours == told or ours is None or attribute.configurable or not attribute.stable:
            continue
        values[name] = ours
        if told is not None and not _may_be_one_id(call, attribute, ours, told):
            detail = (
                f'{found.reply} with another "{name}" than the one asked for. If the API has merged or '
                "renumbered the object, remove it from the state and import it. If updates give it a new "
                f'{name}, say "stable: false" at {attribute.place}.'
            )
            raise Elsewhere("The read gave another object", detail)
    return Observed(values, found.object)


def _may_be_one_id(call: Call, attribute: Attribute, ours: Value, told: Value) -> bool:
    """Whether the two may name one object. A captured ID needn't be spelled as the object's own field is."""
    captured = (name for request in call.entry.requests["create"] for name, _ in request.capture)
    return is_same_name(attribute, ours, told) or attribute.name in captured


def read_patiently(call: Call, values: Object, *, is_new: bool, **options: Any) -> Found:
    """Read the object. If it `is_new` and seems gone, wait for eventual consistency."""
    started, pause, fresh = time.monotonic(), 0.1, False
    while True:
        try:
            return find(call, values, fresh=fresh, **options)
        except Gone:
            if not is_new or time.monotonic() - started >= LAG_SECONDS:
                raise
        call.sleep(pause)
        pause, fresh = min(pause * 2, 1.0), True


def set_deadline(call: Call, operation: Operation, values: Object) -> None:
    """Limit the call by the configuration's `timeouts`, or else by the mapping's."""
    own = next((values[a.name] for a in call.entry.attributes if a.local), None) or {}
    configured = parse_duration(own.get(operation))
    call.limit(operation, float(configured) if configured else dict(call.entry.timeouts).get(operation))


def _warn_of_dropping(call: Call, state: Object, gone: Gone) -> None:
    detail = (
        f"{gone.detail}\nIt hasn't been read since its create, so it may exist all the same. Check the "
        f'resource\'s "read" ({call.entry.place}). If it is there, import it:\n\n'
        f"{import_block(call.mapper, state)}"
    )
    call.report.warn(f"A {call.entry.type_name} that was never found is dropped from the state", detail)
