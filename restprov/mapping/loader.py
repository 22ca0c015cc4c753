"""Reads a mapping and checks all of it."""

import hashlib
import re
from pathlib import Path
from typing import Any

from restprov.mapping.catalog import Mapping, Snapshot
from restprov.mapping.document import Document
from restprov.mapping.expand.provider import credential_names
from restprov.mapping.expand.resources import with_defaults
from restprov.mapping.place import Place, Steps
from restprov.mapping.sources import merge_sources, read_sources
from restprov.mapping.structure import check_structure
from restprov.values.diagnostics import Problem
from restprov.values.jsontext import dump_json

_SECTIONS = ("resources", "data_sources", "ephemeral_resources", "actions", "functions")
# Stands in for an attribute that is malformed, so that what names it isn't blamed too.
_PLACEHOLDER = "string"


def load_mapping(path: Path) -> Mapping:
    """Raises a Problem that lists every fault, one to a line."""
    faults: list[str] = []
    documents = read_sources(path, faults)
    root = documents[0]
    if not isinstance(root.data, dict) or "version" not in root.data:
        faults.append(
            Place(root.locate).fault('the key "version" is missing; start the file with "version: 1"')
        )
    sound = []
    for document in documents:
        found, unfit = check_structure(document) if document.data is not None else ([], {()})
        faults += found
        if () not in unfit:
            sound.append(document._replace(data=_pruned(document.data, unfit)) if unfit else document)
    mapping = Mapping(_snapshot(documents, merge_sources(sound, faults)), faults, documents)
    _check_meaning(mapping, faults)
    if faults:
        raise Problem("\n".join(sorted(dict.fromkeys(faults), key=_position)))
    return mapping


def _snapshot(documents: list[Document], merged: dict[str, dict[str, Any]]) -> Snapshot:
    defaults = merged.get("defaults", {})
    merged["resources"] = {
        name: with_defaults(defaults, data) for name, data in merged.get("resources", {}).items()
    }
    provider = merged.get("provider", {})
    entries = [entry for section in _SECTIONS for entry in merged.get(section, {}).values()]
    return Snapshot(
        {str(document.path): hashlib.sha256(document.content).digest() for document in documents},
        dump_json(provider),
        list(dict.fromkeys(credential_names([provider, *entries]))),
        {
            section: {name: dump_json(data) for name, data in merged.get(section, {}).items()}
            for section in _SECTIONS
        },
    )


def _check_meaning(mapping: Mapping, faults: list[str]) -> None:
    # Expanding an entry is what checks it.
    for section in (
        mapping.own_data_sources,
        mapping.ephemeral_resources,
        mapping.actions,
        mapping.functions,
    ):
        list(section.values())
    for type_name, resource in mapping.resources.items():
        if "list" not in resource.requests:
            continue
        if twin := mapping.resources.get(f"{type_name}_list"):
            faults.append(
                twin.place.fault(f'the list of "{resource.name}" takes the name "{twin.name}"; rename one')
            )
        if ("self", "items") in resource.requests["list"][0].references:
            faults.append(
                resource.place.at("list").fault('"items" holds the list\'s result; rename that attribute')
            )


def _pruned(data: Any, unfit: set[Steps]) -> Any:
    """The data without its malformed parts, so that the rest can still be checked for meaning."""
    on_the_way = {steps[:length] for steps in unfit for length in range(len(steps))}

    def prune(node: Any, steps: Steps) -> Any:
        """None stands for a part that has to go."""
        if steps in unfit:
            return None
        if steps not in on_the_way:
            return node
        if isinstance(node, list):
            items = [prune(item, (*steps, index)) for index, item in enumerate(node)]
            return None if None in items else items
        kept = {key: prune(value, (*steps, key)) for key, value in node.items()}
        lost = {key for key, value in kept.items() if value is None and (*steps, key) in unfit | on_the_way}
        if steps[-1:] == ("attributes",):
            return kept | dict.fromkeys(lost, _PLACEHOLDER)
        # Without one of these, what holds it would only give further, misleading faults.
        if len(steps) > 1 and lost & _VITAL:
            return None
        return {key: value for key, value in kept.items() if key not in lost}

    return prune(data, ())


_VITAL = {
    "type",
    "name",
    "by",
    "until",
    "path",
    "read",
    "open",
    "invoke",
    "returns",
    "expression",
    "parameters",
}


def _position(fault: str) -> tuple[str, int, int]:
    found = re.match(r"(.*?):(\d+):(\d+): ", fault)
    return (found[1], int(found[2]), int(found[3])) if found else (fault, 0, 0)
