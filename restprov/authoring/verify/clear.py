"""The `clear` step: removes optional values, and finds the fix for one that the API keeps."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.results import Fix, StepDiagnostic
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.value_fixes import values_of
from restprov.mapping.mapper.walk import Object, holds
from restprov.mapping.model import Attribute, Attributes
from restprov.values.diagnostics import Diagnostic
from restprov.values.equality import is_empty, meaning
from restprov.values.paths import path_text

_EMPTY: dict[str, list[Any]] = {
    "string": [""],
    "number": [0],
    "integer": [0],
    "bool": [False],
    "list": [[]],
    "set": [[]],
    "map": [{}],
    "object": [{}],
}


def removable(attributes: Attributes, config: Object) -> Iterator[Attribute]:
    """Yield the attributes that an update can remove from `config`."""
    for attribute in attributes:
        value = config[attribute.name]
        if value is None or value == attribute.default or not attribute.updatable or attribute.write_only:
            continue
        fixed = attribute.in_path or holds(attribute, lambda inner: inner.requires_replace)
        if attribute.optional and not fixed and (attribute.default is not None or not attribute.computed):
            yield attribute
        elif attribute.type.kind == "object":
            yield from removable(attribute.children, value)


def _without(config: Object, lineage: tuple[str, ...]) -> Object:
    name, rest = lineage[0], lineage[1:]
    return config | {name: _without(config[name], rest) if rest else None}


def clear(obj: TestObject, config: Object, attributes: list[Attribute]) -> Iterator[StepDiagnostic]:
    """Remove the attributes in one update, since some may only go together.

    If that is refused, remove them one by one.
    """
    bare = config
    for attribute in attributes:
        bare = _without(bare, attribute.lineage)
    try:
        obj.round_trips.append(obj.write("clear", bare))
    except Diagnostic:
        for attribute in attributes:
            obj.call().check()
            fewer = _without(obj.round_trips[-1].config, attribute.lineage)
            try:
                obj.round_trips.append(obj.write("clear", fewer))
            except Diagnostic as error:
                detail = f"Removing {path_text(attribute.lineage)} failed. {error.detail or error}"
                yield StepDiagnostic("clear", attribute.place, detail, fix_clear(obj, attribute, fewer))


def fix_clear(obj: TestObject, attribute: Attribute, config: Object) -> Fix | None:
    """Find the edit that clears an attribute which `config` lacks and the API still has."""

    def takes(revision: Revision, expected: Any = None) -> bool:
        trip = obj.write("clear", config, revision)
        left = values_of(obj, attribute, trip.found and obj.values(trip.found, revision))
        differences = obj.differences(trip, revision)
        stays = any(difference.attribute.lineage == attribute.lineage for difference in differences)
        return bool(trip.writes) and not stays and (expected is None or left == [expected])

    if attribute.default is not None:
        return None
    for literal in [*_EMPTY.get(attribute.type.kind, [{}, []]), None]:
        edit = Edit(attribute.place, {"clear": literal})
        if fix := obj.try_edit(edit, "Sending that cleared it.", takes):
            return fix
    if (own := _own_value(obj, attribute)) is not None:
        evidence = "The API had that while it was unset, and took it back."
        edit = Edit(attribute.place, {"default": meaning(attribute.type, own)})
        if fix := obj.try_edit(edit, evidence, partial(takes, expected=own)):
            return fix
    evidence = "No empty value clears it. With this, removing it keeps the API's value and plans nothing."
    edit = Edit(attribute.place, {"optional": True, "computed": True})
    return obj.try_edit(edit, evidence, lambda revision: _keeps(obj, attribute, config, revision))


def _own_value(obj: TestObject, attribute: Attribute) -> Any:
    """Return the value that the API filled in, if the sample's create left the attribute unset."""
    created = obj.round_trips[0]
    if attribute.sensitive or not created.found or values_of(obj, attribute, created.config):
        return None
    found = values_of(obj, attribute, obj.values(created.found))
    return found[0] if len(found) == 1 and not is_empty(found[0]) else None


def _keeps(obj: TestObject, attribute: Attribute, config: Object, revision: Revision) -> bool:
    differences = obj.differences(obj.write("clear", config, revision), revision)
    return all(difference.attribute.lineage != attribute.lineage for difference in differences)
