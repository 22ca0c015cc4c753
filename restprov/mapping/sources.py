"""A mapping's files: the one named, and those that it includes."""

import os
from pathlib import Path
from typing import Any

from restprov.mapping.document import Document, Unreadable, read_document
from restprov.mapping.errors import MappingErrors
from restprov.mapping.source_location import Position, SourceLocation, Steps

MAX_INCLUDE_DEPTH = 16
MAX_FILES = 2000


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def read_sources(path: Path, errors: MappingErrors) -> list[Document]:
    """Read `path` and then each file that it includes, once. An included file's errors go to `errors`."""
    documents: list[Document] = []
    seen = {Path(os.path.realpath(path))}

    def add(document: Document, chain: tuple[Path, ...]) -> None:
        documents.append(document)
        included = document.data.get("include") if isinstance(document.data, dict) else None
        for index, name in enumerate(as_list(included)):
            if not isinstance(name, str):
                continue
            place = SourceLocation(
                document.locate, ("include", index) if isinstance(included, list) else ("include",)
            )
            file = document.path.parent / name
            real = Path(os.path.realpath(file)) if os.path.isfile(file) else None
            if real is None:
                errors.add(place, f'there is no file "{name}"; give a path relative to this file')
                errors.mark_invalid(("provider",))
            elif real in chain:
                errors.add(place, f'"{name}" includes this file in turn; remove one of the two')
            elif real in seen:
                continue
            elif len(chain) > MAX_INCLUDE_DEPTH or len(seen) >= MAX_FILES:
                limits = f"{MAX_INCLUDE_DEPTH} levels or {MAX_FILES:,} files"
                errors.add(place, f'"{name}" takes includes past the limit of {limits}; use fewer')
            else:
                seen.add(real)
                try:
                    add(read_document(file, errors), (*chain, real))
                except Unreadable as unreadable:
                    errors.add_at(unreadable.position, unreadable.cause)
                    errors.mark_invalid(())

    add(read_document(path, errors), tuple(seen))
    return documents


def merge_sources(documents: list[Document], errors: MappingErrors) -> dict[str, dict[str, Any]]:
    """Join the sections of all files, and report any name that is defined twice."""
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
                    errors.add(SourceLocation(document.locate, (section, name)), message)
    return merged


def locate(documents: list[Document], steps: Steps) -> Position:
    """Where the merged mapping's `steps` were written, which may be under `defaults`."""
    candidates = [(document.depth(steps), document, steps) for document in documents]
    if steps[:1] == ("resources",) and len(steps) > 2:
        inherited = ("defaults", *steps[2:])
        candidates += [(document.depth(inherited) + 1, document, inherited) for document in documents]
    _, document, found = max(candidates, key=lambda candidate: candidate[0])
    return document.locate(found)
