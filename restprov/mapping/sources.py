"""A mapping's files: the one named, and those that it includes."""

import os
from pathlib import Path
from typing import Any

from restprov.mapping.document import Document, read_document
from restprov.mapping.place import Place, Steps
from restprov.values.diagnostics import Problem

MAX_INCLUDE_DEPTH = 16
MAX_FILES = 2000


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def read_sources(path: Path, faults: list[str]) -> list[Document]:
    """Each file once, the one named first. A fault in an included file goes to `faults`."""
    documents: dict[Path, Document] = {}

    def add(document: Document, chain: tuple[Path, ...]) -> None:
        documents[chain[-1]] = document
        included = document.data.get("include") if isinstance(document.data, dict) else None
        for index, name in enumerate(as_list(included)):
            if not isinstance(name, str):
                continue
            place = Place(document.locate, ("include", index) if isinstance(included, list) else ("include",))
            file = document.path.parent / name
            real = Path(os.path.realpath(file)) if os.path.isfile(file) else None
            if real is None:
                faults.append(place.fault(f'there is no file "{name}"; give a path relative to this file'))
            elif real in chain:
                faults.append(place.fault(f'"{name}" includes this file in turn; remove one of the two'))
            elif len(chain) > MAX_INCLUDE_DEPTH or len(documents) >= MAX_FILES:
                limits = f"{MAX_INCLUDE_DEPTH} levels or {MAX_FILES} files"
                faults.append(place.fault(f'"{name}" takes includes past the limit of {limits}; use fewer'))
            elif real not in documents:
                try:
                    add(read_document(file), (*chain, real))
                except Problem as problem:
                    faults.append(str(problem))

    add(read_document(path), (Path(os.path.realpath(path)),))
    return list(documents.values())


def merge_sources(documents: list[Document], faults: list[str]) -> dict[str, dict[str, Any]]:
    """The sections of all files, joined. A name may be defined only once."""
    merged: dict[str, dict[str, Any]] = {}
    owners: dict[Steps, Document] = {}
    for document in documents:
        for section, entries in document.data.items():
            for name, entry in entries.items() if isinstance(entries, dict) else ():
                owner = owners.setdefault((section, name), document)
                if owner is document:
                    merged.setdefault(section, {})[name] = entry
                else:
                    message = f'"{name}" is also defined at {owner.locate((section, name))}; keep one'
                    faults.append(Place(document.locate, (section, name)).fault(message))
    return merged


def locate(documents: list[Document], steps: Steps) -> str:
    """Where the merged mapping's `steps` were written, which may be under `defaults`."""
    candidates = [(document.position(steps)[2], document, steps) for document in documents]
    if steps[:1] == ("resources",) and len(steps) > 2:
        inherited = ("defaults", *steps[2:])
        candidates += [(document.position(inherited)[2] + 1, document, inherited) for document in documents]
    _, document, found = max(candidates, key=lambda candidate: candidate[0])
    return document.locate(found)
