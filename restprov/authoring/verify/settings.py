"""Settings that always exist: verify notes their values, changes them, and puts them back."""

from contextlib import suppress

from restprov.api.existence import look_for
from restprov.authoring.verify.edits import Edit
from restprov.authoring.verify.misfits import check_envelope
from restprov.authoring.verify.testobject import TestObject
from restprov.lifecycle.import_state import configuration
from restprov.lifecycle.plan import plan
from restprov.mapping.mapper.compare import equivalent, json_data
from restprov.mapping.mapper.identity import is_named
from restprov.mapping.mapper.walk import Object, fill_unknowns, holds, is_vacant
from restprov.mapping.model import Attribute
from restprov.values.diagnostics import Diagnostic
from restprov.values.jsontext import dump_json


class NoConsent(Diagnostic):
    """A sample would change settings that verify didn't make, and the user hasn't agreed to that."""


def original_settings(obj: TestObject, config: Object) -> Object | None:
    """Return the values of the settings that a create would adopt, or None if it would make an object."""
    trial, mapper = obj.trial, obj.revision.mapper
    if not trial.sample.is_setting:
        return None
    values = fill_unknowns(mapper.attributes, plan(mapper, config, None).state, None)
    if not is_named(mapper, values) or not (found := look_for(obj.call(), values).found):
        return None
    for diagnostic in check_envelope(obj, found):  # Or the values to restore would all seem unset.
        trial.result.add(diagnostic)
        found = obj.read(values=values)
    if not (trial.shared.may_change_settings or trial.sample.has_own_parent):
        raise NoConsent("These settings always exist, so they weren't changed. Give --settings to try them.")
    original = found.state_values(obj.call()) | {name: values[name] for name in obj.entry.identity}
    mapper.hide(obj.secrets, original)
    return original


def restore_settings(obj: TestObject, original: Object) -> str:
    """Write back each value that differs from the original. Say which still differ, if any do."""
    changed = _changed(obj, original)
    if changed:
        obj.stored = obj.imported(obj.read(values=original), original)
        obj.forget_latest()
        config = configuration(obj.entry.attributes, original)
        # An empty value is written too, where a configuration would leave it out.
        emptied = {a.name: original[a.name] for a in changed if config[a.name] is None and not a.children}
        obj.write("delete", config | emptied)
        changed = _changed(obj, original)
    if unset := [a for a in changed if original[a.name] is None]:
        _unset(obj, original, unset)
        changed = _changed(obj, original)
    return ", ".join(f"{a.name} was {dump_json(json_data(a.type, original[a.name]))}" for a in changed)


def _unset(obj: TestObject, original: Object, attributes: list[Attribute]) -> None:
    """Send null for settings that had no value, which the mapping would leave as they are."""
    revision = obj.revision
    for attribute in attributes:
        edit = Edit(attribute.place, {"optional": True, "clear": None}, drops=("computed", "default"))
        revision = revision.edited(edit) or revision
    obj.stored = obj.imported(obj.read(revision, original), original, revision)
    obj.forget_latest()
    with suppress(Diagnostic):  # The values that still differ get reported.
        obj.write("delete", configuration(revision.entry.attributes, original), revision)


def _changed(obj: TestObject, original: Object) -> list[Attribute]:
    now = obj.read(values=original).state_values(obj.call())
    return [
        a
        for a in obj.entry.attributes
        if a.configurable and not a.in_path and not holds(a, lambda inner: inner.returned != "always")
        if not equivalent(a, original[a.name], now[a.name])
        if not (is_vacant(a, original[a.name]) and is_vacant(a, now[a.name]))
    ]
