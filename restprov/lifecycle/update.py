"""Changes an object."""

from restprov.api.call import Call
from restprov.lifecycle.differences import differences, real_differences
from restprov.lifecycle.draft import Draft
from restprov.lifecycle.identity import identity_of, import_block, import_id
from restprov.lifecycle.kept_secrets import with_secrets
from restprov.lifecycle.private import Memory, Stored
from restprov.lifecycle.recovery import recover
from restprov.lifecycle.settle import settle, writing
from restprov.lifecycle.vacancy import occupant
from restprov.mapping.mapper.walk import Object
from restprov.values.diagnostics import Diagnostic, as_diagnostic


def update(call: Call, prior: Object, planned: Object, config: Object, private: bytes) -> Stored:
    """Reports an error rather than raising it, if there is new state to save with it."""
    memory = Memory.load(call.mapper, private)
    draft = Draft(call, planned, prior, config)
    values = draft.values
    if memory.imported and _secrets_added_by(draft, prior):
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
            _keep_secrets(draft, prior, memory)
        try:
            for request in call.entry.requests.get("update", ()):
                draft.run(request, "update")
            draft.renamed = True
            has_moved = identity_of(call.mapper, draft.values) != identity_of(call.mapper, prior)
            return settle(draft, memory, is_new=has_moved)
        except Exception as error:
            diagnostic = as_diagnostic(error)
            if not draft.may_have_written(diagnostic):
                raise diagnostic from None
            call.report.diagnostics.append(diagnostic)
            return recover(draft, prior, memory, diagnostic)


def _keep_secrets(draft: Draft, prior: Object, memory: Memory) -> None:
    """Has the draft send the API's own secrets where the configuration leaves them out."""
    call = draft.call
    # Once it is ours, a secret that was in the state and now is left out is meant to go.
    removed = {} if memory.imported else _secrets_added_by(draft, prior)
    kept = _secrets_added_by(draft, draft.find().values(call))
    draft.kept = {name: value for name, value in kept.items() if name not in removed}
    call.mapper.hide(call.report.secrets, draft.values | draft.kept)


def _secrets_added_by(draft: Draft, source: Object) -> Object:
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
    raise Diagnostic(f"A {call.entry.type_name} with the new name exists already", detail)
