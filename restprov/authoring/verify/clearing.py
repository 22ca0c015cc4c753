"""Removes optional values, and finds the key for one that stays."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.findings import Finding, Fix
from restprov.authoring.verify.specimen import Specimen
from restprov.authoring.verify.values import values_of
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
    """The values whose removal is an update."""
    for attribute in attributes:
        value = config[attribute.name]
        if value is None or value == attribute.default or not attribute.updatable or attribute.write_only:
            continue
        fixed = attribute.in_path or holds(attribute, lambda inner: inner.requires_replace)
        if attribute.optional and not fixed and (attribute.default is not None or not attribute.computed):
            yield attribute
        elif attribute.type.kind == "object":
            yield from removable(attribute.children, value)


def _less(config: Object, lineage: tuple[str, ...]) -> Object:
    name, rest = lineage[0], lineage[1:]
    return config | {name: _less(config[name], rest) if rest else None}


def clear(specimen: Specimen, config: Object, attributes: list[Attribute]) -> Iterator[Finding]:
    """All at once, since some values may only go together; if that is refused, one by one."""
    bare = config
    for attribute in attributes:
        bare = _less(bare, attribute.lineage)
    try:
        specimen.sightings.append(specimen.write("clear", bare))
    except Diagnostic:
        for attribute in attributes:
            specimen.call().check()
            fewer = _less(specimen.sightings[-1].config, attribute.lineage)
            try:
                specimen.sightings.append(specimen.write("clear", fewer))
            except Diagnostic as diagnostic:
                facts = f"Removing {path_text(attribute.lineage)} failed. {diagnostic.detail or diagnostic}"
                yield Finding("clear", attribute.place, facts, fix_clear(specimen, attribute, fewer))


def fix_clear(specimen: Specimen, attribute: Attribute, config: Object) -> Fix | None:
    """`config` lacks the attribute, and the API still has its value."""

    def takes(revision: Revision, expected: Any = None) -> bool:
        sighting = specimen.write("clear", config, revision)
        left = values_of(specimen, attribute, sighting.found and specimen.values(sighting.found, revision))
        faults = specimen.discrepancies(sighting, revision)
        stays = any(fault.attribute.lineage == attribute.lineage for fault in faults)
        return bool(sighting.writes) and not stays and (expected is None or left == [expected])

    if attribute.default is not None:
        return None
    for literal in [*_EMPTY.get(attribute.type.kind, [{}, []]), None]:
        edit = Edit(attribute.place, {"clear": literal})
        if fix := specimen.try_edit(edit, "Sending that cleared it.", takes):
            return fix
    if (own := _own_value(specimen, attribute)) is not None:
        evidence = "The API had that while it was unset, and took it back."
        edit = Edit(attribute.place, {"default": meaning(attribute.type, own)})
        if fix := specimen.try_edit(edit, evidence, partial(takes, expected=own)):
            return fix
    evidence = "No empty value clears it. With this, removing it keeps the API's value and plans nothing."
    edit = Edit(attribute.place, {"optional": True, "computed": True})
    return specimen.try_edit(edit, evidence, lambda revision: _keeps(specimen, attribute, config, revision))


def _own_value(specimen: Specimen, attribute: Attribute) -> Any:
    """What the API filled in, if the sample's create left the attribute unset."""
    created = specimen.sightings[0]
    if attribute.sensitive or not created.found or values_of(specimen, attribute, created.config):
        return None
    found = values_of(specimen, attribute, specimen.values(created.found))
    return found[0] if len(found) == 1 and not is_empty(found[0]) else None


def _keeps(specimen: Specimen, attribute: Attribute, config: Object, revision: Revision) -> bool:
    faults = specimen.discrepancies(specimen.write("clear", config, revision), revision)
    return all(fault.attribute.lineage != attribute.lineage for fault in faults)
