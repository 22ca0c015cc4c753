"""Takes over an object from another type's state, with no request."""

from restprov.lifecycle.identity import is_named
from restprov.lifecycle.migration import GENERIC_TYPES, migrate
from restprov.lifecycle.private import Memory, Stored, is_foreign
from restprov.lifecycle.reconcile import first_sights
from restprov.lifecycle.upgrade import Upgrader, parse_state
from restprov.mapping.mapper.compiled import Mapper
from restprov.values.diagnostics import Diagnostic


def move(mapper: Mapper, source_type: str, text: bytes, private: bytes) -> Stored:
    entry = mapper.entry
    if source_type not in entry.moved_from:
        key = f"moved_from: [{source_type}]"
        detail = f'If the two are the same kind of object, add "{key}" at {entry.place}.'
        raise Diagnostic(f"A {source_type} can't be moved to a {entry.type_name}", detail)
    is_ours = bool(private) and not is_foreign(private) and source_type not in GENERIC_TYPES
    memory = Memory.load(mapper, private if is_ours else b"")
    memory.imported = memory.imported or not is_ours
    try:
        if source_type in GENERIC_TYPES:
            state = migrate(mapper, GENERIC_TYPES[source_type](parse_state(text)))
        else:
            state = Upgrader(mapper.attributes, renames=True).upgrade(text)
            state = state if is_ours else first_sights(mapper.attributes, state)
        if not is_named(mapper, state):
            missing = ", ".join(name for name in entry.identity if state[name] in (None, ""))
            raise Diagnostic(f"This {source_type} can't be moved", f"Its state doesn't tell its {missing}.")
    except Diagnostic as diagnostic:
        diagnostic.add("A removed block and an import block take the object over without its state.")
        raise
    return Stored(state, memory.dump())
