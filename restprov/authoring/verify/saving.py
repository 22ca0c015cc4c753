"""Writes what `--fix` has found into the files of the mapping and the samples."""

import difflib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from restprov.authoring.verify.edits import Revision
from restprov.authoring.verify.trial import Trial
from restprov.authoring.yaml_edits import Change, Comment, changes_between, edited, text_of
from restprov.mapping.catalog import Mapping
from restprov.mapping.compiler.requests import spell_out
from restprov.mapping.compiler.resources import OPERATIONS
from restprov.mapping.document import Document
from restprov.mapping.errors import MappingErrors
from restprov.mapping.loader import load_mapping
from restprov.mapping.sources import read_sources
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import ABSENT, dig
from restprov.values.paths import path_text

_REQUESTS = (*OPERATIONS, "list")


class Rewrite(NamedTuple):
    """A file's content, before and after the fixes."""

    path: Path
    old: bytes
    new: bytes

    def diff(self) -> str:
        old, new = (text_of(content).splitlines() for content in (self.old, self.new))
        return "\n".join(difflib.unified_diff(old, new, str(self.path), str(self.path), n=2, lineterm=""))


class Files:
    """The files as they were when the run began."""

    def __init__(self, mapping: Mapping, samples: Path) -> None:
        self._sources = read_sources(mapping.files[0], MappingErrors())
        self._samples = samples, samples.read_bytes()

    def save(self, trials: list[Trial]) -> list[Rewrite]:
        """Write the fixes, and return each file that they change. An error in the result undoes it."""
        if not (rewrites := self._rewrites(trials)):
            return []
        for rewrite in rewrites:
            if rewrite.path.read_bytes() != rewrite.old:
                raise Diagnostic(f"{rewrite.path} was edited while verify ran, so no file is changed.")
        try:
            for rewrite in rewrites:
                _replace(rewrite.path, rewrite.new)
            load_mapping(self._sources.files[0].path)
        except Diagnostic as error:
            for rewrite in rewrites:
                _replace(rewrite.path, rewrite.old)
            raise error.add("That was with the fixes, so no file is changed. Make them by hand.") from None
        return rewrites

    def _rewrites(self, trials: list[Trial]) -> list[Rewrite]:
        """Return each file that the trials' fixes change."""
        changes: dict[Path, list[Change]] = {}
        for trial in {trial.sample.resource: trial for trial in trials}.values():
            if trial.revision.data != trial.sample.revision.data:
                path, found = self._mapping_changes(trial.sample.revision, trial.revision)
                changes.setdefault(path, []).extend(found)
        contents = dict([self._samples, *((file.path, file.content) for file in self._sources.files)])
        changes[self._samples[0]] = [change for trial in trials for change in _sample_changes(trial)]
        comments = {self._samples[0]: [comment for trial in trials for comment in _sample_comments(trial)]}
        return [
            Rewrite(path, contents[path], edited(contents[path], own, comments.get(path, ())))
            for path, own in changes.items()
            if own
        ]

    def _mapping_changes(self, written: Revision, fixed: Revision) -> tuple[Path, list[Change]]:
        """Return the file that is to hold a resource's fixes, and the changes to it."""
        steps, (files, parts) = ("resources", written.entry.name), self._sources
        own = next(found for part in parts if (found := dig(part.data, steps)) is not None)
        new = _with_own_keys(own, written.data, fixed.data)
        if "extends" not in files[0].data:
            file = next(file for file in files if dig(file.data, steps) is not None)
            return file.path, list(changes_between(own, new, steps))
        file = next((file for file in _top_layer(files) if dig(file.data, steps) is not None), files[0])
        thin = dig(file.data, steps)
        return file.path, list(changes_between(thin or ABSENT, _overlay(thin or {}, own, new, ()), steps))


def _replace(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that no failure leaves half of it."""
    real = path.resolve()
    with tempfile.NamedTemporaryFile(dir=real.parent, prefix=f".{real.name}.", delete=False) as stream:
        stream.write(content)
    shutil.copymode(real, stream.name)
    os.replace(stream.name, real)


def _with_own_keys(own: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Return a resource's own keys, given its changed ones. What `defaults` gave it is copied."""
    own = dict(own)
    for key in (key for key in old | new if old.get(key, ABSENT) != new.get(key, ABSENT)):
        if key == "attributes":
            own[key] = own.get(key, {}) | {
                name: one for name, one in new[key].items() if one != old[key].get(name)
            }
        elif key in _REQUESTS and isinstance(new[key], dict):
            was, mine = spell_out(old.get(key)), spell_out(own.get(key))
            changed = {
                name: value for name, value in new[key].items() if name in mine or value != was.get(name)
            }
            # The one key that a fix takes from a request is a flag, which a default could set again.
            own[key] = changed | {name: False for name in was if name not in new[key] and name not in mine}
        else:
            own[key] = new[key]
    return own


def _overlay(thin: Any, old: Any, new: Any, steps: tuple[str, ...]) -> Any:
    """Return the part of a file with `extends` that gives `new` where it gave `old`. A null removes a key."""
    if (
        isinstance(new, dict)
        and (isinstance(old, str) or old is True)
        and steps[-1] not in ("clear", "default")
    ):
        old, thin = (_spelled_out(side, steps) for side in (old, thin))
    if not (isinstance(old, dict) and isinstance(new, dict)) or steps[-1:] in (("clear",), ("default",)):
        return new
    changed = (key for key in old | new if old.get(key, ABSENT) != new.get(key, ABSENT))
    thin = thin or {}
    return thin | {key: _overlay(thin.get(key), old.get(key), new.get(key), (*steps, key)) for key in changed}


def _spelled_out(shorthand: Any, steps: tuple[str, ...]) -> dict[str, Any]:
    is_attribute = steps[-2:-1] == ("attributes",) and isinstance(shorthand, str)
    return {"type": shorthand} if is_attribute else spell_out(shorthand)


def _top_layer(files: list[Document]) -> list[Document]:
    """Return the file with `extends` and those that it includes, which are read before the one below."""
    below = files[0].path.parent / files[0].data["extends"]
    return files[: next(index for index, file in enumerate(files) if file.path == below)]


def _sample_changes(trial: Trial) -> Iterator[Change]:
    sample, created, updated = trial.sample, trial.created, trial.updated
    if sample.before:
        if sample.name in trial.shared.made:
            yield Change((sample.name,), sample.data | {"create": created}, before=sample.before)
    elif (created, updated) != (sample.created, sample.updated):
        names = dict.fromkeys([*sample.data.get("update", {}), *updated, *created])
        update = {name: updated.get(name) for name in names if updated.get(name) != created.get(name)}
        new = sample.data | {"create": created, "update": update}
        yield from changes_between(
            sample.data, {key: new[key] for key in new if new[key] != {}}, (sample.name,)
        )


def _sample_comments(trial: Trial) -> Iterator[Comment]:
    """Say why the sample has lost each value, since no later run will. None quotes what may be a secret."""
    sample, by_reason = trial.sample, dict[str, list[str]]()
    for lineage, why in trial.lost.items():
        old = sample.created.get(lineage[0]), sample.updated.get(lineage[0])
        if old != (trial.created.get(lineage[0]), trial.updated.get(lineage[0])):
            by_reason.setdefault(why, []).append(path_text(lineage))
    for why, names in by_reason.items():
        yield Comment(sample.name, f"verify --fix dropped a value of {', '.join(names)}: {why}.")
