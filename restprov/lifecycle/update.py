"""Changes an object. After a failure, the state is what the API has, never what was planned."""

from restprov.lifecycle.differences import differences, real_differences
from restprov.lifecycle.draft import Draft
from restprov.lifecycle.identity import identity_of, import_block, import_id, is_named
from restprov.lifecycle.kept_secrets import with_secrets
from restprov.lifecycle.private import Memory, Stored
from restprov.lifecycle.reconcile import refreshed
from restprov.lifecycle.settle import settle, writing
from restprov.lifecycle.vacancy import occupant
from restprov.mapping.mapper.walk import Object
from restprov.rest.call import Call
from restprov.rest.lookup import Elsewhere, find
from restprov.rest.reply import Failure, Gone
from restprov.values.diagnostics import Problem, as_problem
from restprov.values.types import has_unknown

_RECOVERY_SECONDS = 30


def update(call: Call, prior: Object, planned: Object, config: Object, private: bytes) -> Stored:
    """Reports an error rather than raising it, if there is new state to save with it."""
    memory = Memory.load(call.mapper, private)
    draft = Draft(call, planned, prior, config)
    values = draft.values
    call.scope(values)  # For scope() in `compare`.
    if memory.imported and _kept_secrets(draft, prior):
        memory.keeps_secrets = True
        memory.mark_unmapped()
    if not real_differences(draft.attributes, prior, values, memory):
        for difference in differences(draft.attributes, prior, values):
            if difference.replaces and difference.after is not None:
                memory.note_echo(difference.attribute, difference.after, difference.before)
        return Stored(values, memory.dump())
    with writing(call, "update", values):
        _check_new_name(call, prior, values)
        if memory.keeps_secrets:
            # Once it is ours, a secret that was in the state and now is left out is meant to go.
            removed = {} if memory.imported else _kept_secrets(draft, prior)
            kept = _kept_secrets(draft, draft.find().values(call))
            draft.kept = {name: value for name, value in kept.items() if name not in removed}
            call.mapper.hide(call.report.secrets, values | draft.kept)
        try:
            for request in call.entry.requests.get("update", ()):
                draft.run(request, "update")
            draft.renamed = True
            return settle(
                draft,
                memory,
                is_new=identity_of(call.mapper, draft.values) != identity_of(call.mapper, prior),
            )
        except Exception as error:
            problem = as_problem(error)
            if not draft.written and not (isinstance(problem, Failure) and problem.uncertain):
                raise problem from None
            call.report.problems.append(problem)
            return _recover(draft, prior, memory, problem)


def _kept_secrets(draft: Draft, source: Object) -> Object:
    """The attributes to which `source` adds a secret, with it."""
    values = draft.values
    filled = {
        a.name: with_secrets(a, values[a.name], source[a.name]) for a in draft.attributes if a.configurable
    }
    return {name: value for name, value in filled.items() if value != values[name]}


def _check_new_name(call: Call, prior: Object, values: Object) -> None:
    mapper = call.mapper
    old, new = import_id(mapper, prior), import_id(mapper, values)
    if not call.entry.readable or old == new or not (taken := occupant(call, values)):
        return
    # Where names ignore case, the object is found in its own way.
    if old.casefold() == new.casefold() and (own := occupant(call, prior)) and own.object == taken.object:
        return
    detail = (
        f"{taken.reply}, so the rename wasn't sent. Choose another name, or to manage that object, "
        f"remove this one from the state and import it:\n\n{import_block(mapper, values)}"
    )
    raise Problem(f"A {call.entry.type_name} with the new name exists already", detail)


def _recover(draft: Draft, prior: Object, memory: Memory, problem: Problem) -> Stored:
    """What is read under the new identity, then under the old."""
    call, mapper = draft.call, draft.call.mapper
    results = (a.name for a in draft.attributes if not a.configurable and has_unknown(draft.planned[a.name]))
    old = prior | {name: draft.learned[name] for name in results} | identity_of(mapper, prior)
    new = old | identity_of(mapper, draft.values)
    # Where an update gives a new ID although the mapping didn't say so, only its reply knows.
    told = old | {a.name: draft.told[a.name] for a in mapper.identity if not a.configurable}
    # Once the API has confirmed the move, a lagging replica's word for the old identity doesn't count.
    moved = draft.renamed and draft.written and new != old
    candidates = [new] if moved or new == old else [new, old]
    if told not in (old, new) and is_named(mapper, told):
        candidates.append(told)
    candidate, found = _first_found(call, candidates) or (new if moved else old, None)
    if candidate is told:
        problem.add('The update gave the object a new ID. Say "stable: false" on that attribute.')
    elif (
        candidate == old
        and call.entry.readable
        and identity_of(mapper, draft.planned) != identity_of(mapper, old)
    ):
        problem.add(
            "The object may exist under its new identity. If it does, remove this one from the state "
            f"and import it:\n\n{import_block(mapper, draft.planned)}"
        )
    state = candidate if found is None else refreshed(draft.attributes, candidate, found, memory)
    return Stored(state, memory.dump())


def _first_found(call: Call, candidates: list[Object]) -> tuple[Object, Object] | None:
    call.limit("read", _RECOVERY_SECONDS)
    for candidate in candidates if call.entry.readable else ():
        try:
            return candidate, find(call, candidate, fresh=True).values(call)
        except (Gone, Elsewhere):
            continue
        except Problem:
            break
    return None
