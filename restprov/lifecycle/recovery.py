"""The state after an update that failed: what the API has, never what was planned."""

from restprov.api.call import Call
from restprov.api.errors import Elsewhere, Gone
from restprov.api.lookup import find
from restprov.lifecycle.draft import Draft
from restprov.lifecycle.identity import identity_of, import_block, is_named
from restprov.lifecycle.own_values import own_values
from restprov.lifecycle.private import Memory, Stored
from restprov.lifecycle.reconcile import refreshed
from restprov.mapping.mapper.walk import Object
from restprov.values.diagnostics import Diagnostic
from restprov.values.types import has_unknown

_RECOVERY_SECONDS = 30


def recover(draft: Draft, prior: Object, memory: Memory, diagnostic: Diagnostic) -> Stored:
    """What is read under the new identity, then under the old."""
    call, mapper = draft.call, draft.call.mapper
    results = (a.name for a in draft.attributes if not a.configurable and has_unknown(draft.planned[a.name]))
    old = prior | {name: draft.learned.values[name] for name in results} | identity_of(mapper, prior)
    new = old | identity_of(mapper, draft.values)
    # Where an update gives a new ID although the mapping didn't say so, only its reply knows.
    told = old | {a.name: draft.learned.told[a.name] for a in mapper.identity if not a.configurable}
    # Once the API has confirmed the move, a lagging replica's word for the old identity doesn't count.
    moved = draft.renamed and draft.written and new != old
    candidates = [new] if moved or new == old else [new, old]
    if told not in (old, new) and is_named(mapper, told):
        candidates.append(told)
    candidate, found = _first_found(call, candidates) or (new if moved else old, None)
    was_to_move = identity_of(mapper, draft.planned) != identity_of(mapper, old)
    if candidate is told:
        diagnostic.add('The update gave the object a new ID. Say "stable: false" on that attribute.')
    elif candidate == old and was_to_move and call.entry.readable:
        diagnostic.add(
            "The object may exist under its new identity. If it does, remove this one from the state "
            f"and import it:\n\n{import_block(mapper, draft.planned)}"
        )
    state = candidate if found is None else refreshed(draft.attributes, candidate, found, memory)
    return Stored(state, memory.dump())


def _first_found(call: Call, candidates: list[Object]) -> tuple[Object, Object] | None:
    call.limit("read", _RECOVERY_SECONDS)
    for candidate in candidates if call.entry.readable else ():
        try:
            return candidate, own_values(call, candidate, find(call, candidate, fresh=True))
        except (Gone, Elsewhere):
            continue
        except Diagnostic:
            break
    return None
