"""Decides what one object's block says, with no secret in it and with nothing for its first plan to write."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from restprov.api.call import Call
from restprov.authoring.embedded_secrets import has_secret_member, has_secret_url, is_secret_pair
from restprov.lifecycle.import_state import first_plan, generate_configuration
from restprov.lifecycle.reconcile import OnPlan
from restprov.lifecycle.validate import validate
from restprov.mapping.mapper.compare import json_data
from restprov.mapping.mapper.walk import Object, every_value, located_objects, map_objects
from restprov.mapping.model import Attribute, Attributes
from restprov.redaction.masks import is_mask, may_name_secret
from restprov.redaction.secrets import MASK
from restprov.values.equality import is_empty
from restprov.values.paths import Member, Path
from restprov.values.types import Value, plain

# Text that has a shorter secret in it may do so by chance.
_SHORTEST_LEAK = 8


class Placeholder(Enum):
    """Stands in a draft for a value that only the user can give."""

    VARIABLE = auto()


class Remark(Enum):
    """Why an attribute isn't simply written. Each ends a sentence that starts with its name."""

    LEAKS = "is left out, since it holds a secret or its mask"
    INVALID = "is left out, since the API's value breaks the mapping's \"validate\""
    NEEDS_VARIABLE = "has a variable that is ignored until you take it out of ignore_changes"
    UNREADABLE = "is ignored, since an import can't read it, and a plan would write it"
    STATE_ONLY = "will show a change that only the state takes"
    WRITES = "will show a change that is written to the API, so look at the plan"
    FAILS_CHECK = 'of the mapping fail, so edit the block or the mapping\'s "checks"'
    CYCLE = "has a literal in place of a reference, which would make a cycle"


class Draft(NamedTuple):
    """An object's block, before its references are known."""

    config: Object
    # What is under `ignore_changes`.
    ignored: list[Path]
    remarks: list[tuple[str, Remark]]


def draft(call: Call, state: Object, parents: Object) -> Draft:
    """Draft the block for an imported state. `parents` has what the object's list was asked with."""
    mapper, attributes = call.mapper_for(state), call.entry.attributes
    config = generate_configuration(mapper, state)
    config |= {a.name: parents[a.name] for a in attributes if _is_parent(a, state, parents)}
    written = _with_variables(attributes, config, Placeholder.VARIABLE)
    # What the provider is given while no variable is set.
    given = _with_variables(attributes, config, None)
    remarks = dict(_unwritable(call, given))
    left_out = dict.fromkeys(remarks.keys() & config.keys())
    written, given = written | left_out, given | left_out
    ignored: list[Path] = []
    actions = first_plan(mapper, given, state)
    for attribute in (a for a in attributes if a.name in actions):
        name = attribute.name
        if paths := [*_variables(attribute, written[name], (name,))]:
            remarks[name] = Remark.NEEDS_VARIABLE
        elif name not in remarks and actions[name] is OnPlan.STATE_ONLY:
            continue
        remarks.setdefault(name, Remark.UNREADABLE)
        # Terraform puts the stored value in the place of what is ignored. No path leads into a set.
        is_narrow = paths and not any(isinstance(step, Member) for path in paths for step in path)
        ignored += paths if is_narrow else [(name,)]
        given[name] = config[name] if is_narrow else state[name]
    # An empty value that may simply be left out isn't worth a word.
    said = [(n, why) for n, why in remarks.items() if n in actions or not is_empty(config.get(n, True))]
    for name, action in (first_plan(mapper, given, state) if ignored else actions).items():
        said.append((name, Remark.STATE_ONLY if action is OnPlan.STATE_ONLY else Remark.WRITES))
    return Draft(written, ignored, said)


def _unwritable(call: Call, given: Object) -> Iterator[tuple[str, Remark]]:
    """The attributes that a file can't have, and "checks" if one of those fails."""
    for error in validate(call.entry.attributes, given, call.entry.checks):
        if error.summary.startswith("Invalid value"):
            yield str(error.path[0]), Remark.INVALID
        elif not error.warning:
            yield "checks", Remark.FAILS_CHECK
    yield from ((name, Remark.LEAKS) for name in _leaking(call, given))


def _variables(attribute: Attribute, value: Value, path: Path) -> Iterator[Path]:
    if value is Placeholder.VARIABLE:
        yield path
    elif attribute.children:
        for at, item in located_objects(attribute.type, value, path):
            for child in attribute.children:
                yield from _variables(child, item[child.name], (*at, child.name))


def _is_parent(attribute: Attribute, state: Object, parents: Object) -> bool:
    """Whether the create needs it, and only the list that the object was found in tells it."""
    return attribute.required and state[attribute.name] is None and attribute.name in parents


def _with_variables(attributes: Attributes, config: Object, stand_in: Value) -> Object:
    """The configuration, with `stand_in` for each secret and each required value that can't be read."""

    def replaced(attribute: Attribute, value: Value) -> Value:
        is_unread = attribute.configurable and attribute.returned != "always"
        if attribute.sensitive:
            return stand_in if is_unread or value is not None else None
        if attribute.required and value is None:
            return stand_in
        if not attribute.children:
            return value
        inside = attribute.children
        return map_objects(attribute, value, None, lambda item, _: _with_variables(inside, item, stand_in))

    return {attribute.name: replaced(attribute, config[attribute.name]) for attribute in attributes}


def _leaking(call: Call, public: Object) -> Iterator[str]:
    """The attributes that aren't `sensitive`, and yet hold a secret or show a mask for one."""
    holds_secret = secret_finder(call)
    for attribute in call.entry.attributes:
        name = attribute.name
        if name in call.entry.identity or public[name] is None:
            continue
        if (
            (name == "value" and is_secret_pair(public))
            or any(_looks_secret(*found) for found in every_value((attribute,), public))
            or any(map(holds_secret, _texts(plain(public[name]))))
        ):
            yield name


def _looks_secret(attribute: Attribute, value: Value, path: Path) -> bool:
    """Whether a value shows a mask, or has a secret under a name that the API's user chose."""
    if attribute.children:
        return any(is_secret_pair(item) for _, item in located_objects(attribute.type, value, path))
    is_masked = may_name_secret(attribute.name) and is_mask(attribute.name, value)
    return is_masked or has_secret_member(json_data(attribute.type, value))


def secret_finder(call: Call) -> Callable[[str], bool]:
    """Return a test of whether a text holds a secret of the object or the provider, or one in a URL."""
    mask = call.report.secrets.masker()

    def holds_secret(text: str) -> bool:
        if has_secret_url(text):
            return True
        if len(text) < _SHORTEST_LEAK or (masked := mask(text)) == text:
            return False
        return len(text) - len(masked.replace(MASK, "")) >= _SHORTEST_LEAK

    return holds_secret


def _texts(data: Value) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _texts(part)
