"""Reads the samples file, and checks all of it before anything is written."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from restprov.authoring.verify.configurations import ConfigBuilder
from restprov.authoring.verify.edits import Revision, first_write
from restprov.mapping.catalog import Mapping
from restprov.mapping.document import read_document
from restprov.mapping.errors import MappingErrors
from restprov.mapping.mapper.walk import Object
from restprov.mapping.source_location import SourceLocation
from restprov.values.diagnostics import Diagnostic, did_you_mean
from restprov.values.documents import dig
from restprov.values.jsontext import as_text
from restprov.values.types import UNKNOWN, plain

_KEYS = ("create", "update", "resource")
_EXAMPLE = 'write each as in "widget: {create: {name: one}, update: {name: two}}"'


class Sample(NamedTuple):
    """One entry of the samples file: the values to create and update an object with."""

    name: str
    place: SourceLocation
    revision: Revision
    data: dict[str, Any]
    # The samples that it refers to.
    needs: set[str]

    def configurations(self, made: dict[str, Object]) -> tuple[Object, Object]:
        """Return the configurations for the create and the update, given the earlier samples' states."""
        errors = MappingErrors()

        def resolve(name: str, path: tuple[str, ...], place: SourceLocation) -> Any:
            if (value := dig(plain(made[name]), path)) is None:
                errors.add(place, f"{name}.{'.'.join(path)} has no value; give it one in its sample")
            return UNKNOWN if value is None else value

        configurations = ConfigBuilder(resolve, errors).configurations(
            self.revision.mapper, self.data, self.place
        )
        errors.raise_if_any()
        return configurations


def read_samples(path: Path, mapping: Mapping) -> list[Sample]:
    """Read and check the samples. Raises one Diagnostic that lists every error, one to a line."""
    document = read_document(path)
    root = SourceLocation(document.locate)
    if not isinstance(document.data, dict) or not document.data:
        raise Diagnostic(f"{root}: there are no samples; {_EXAMPLE}")
    reader = _Reader(mapping, list(document.data))
    for name, data in document.data.items():
        reader.add(name, {} if data is None else data, root.at(name))
    reader.errors.raise_if_any()
    return list(reader.samples.values())


class _Reader:
    def __init__(self, mapping: Mapping, names: list[str]) -> None:
        self._mapping = mapping
        self._names = names
        self.samples: dict[str, Sample] = {}
        self.errors = MappingErrors()

    def add(self, name: str, data: Any, place: SourceLocation) -> None:
        if not isinstance(data, dict):
            self.errors.add(place, f"a sample must be a map; {_EXAMPLE}")
            return
        for key in data:
            if key not in _KEYS:
                self.errors.add(place.at(key), f'unknown key "{key}"; {did_you_mean(key, _KEYS)}')
        resource, prefix = as_text(data.get("resource", name)), f"{self._mapping.provider.name}_"
        if prefix + resource not in self._mapping.resources:
            hint = did_you_mean(resource, (known.removeprefix(prefix) for known in self._mapping.resources))
            at = place.at("resource") if "resource" in data else place
            self.errors.add(at, f'the mapping has no resource "{resource}"; {hint}')
            return
        sample = Sample(name, place, Revision(self._mapping, prefix + resource), data, set())
        builder = ConfigBuilder(partial(self._check_reference, sample), self.errors)
        builder.configurations(sample.revision.mapper, data, place)
        self._check_no_overwrite(sample)
        self.samples[name] = sample

    def _check_reference(
        self, sample: Sample, name: str, path: tuple[str, ...], place: SourceLocation
    ) -> Any:
        sample.needs.add(name)
        if name not in self._names:
            hint = f"{did_you_mean(name, self._names)} (for plain text, put a backslash before the brace)"
            self.errors.add(place, f'there is no sample "{name}" to refer to; {hint}')
        elif self._names.index(name) >= self._names.index(sample.name):
            self.errors.add(place, f'"{name}" isn\'t made yet; refer only to samples above this one')
        elif name in self.samples:
            known = [a.name for a in self.samples[name].revision.entry.attributes if not a.write_only]
            if path[0] not in known:
                hint = did_you_mean(path[0], known)
                self.errors.add(place, f'"{name}" keeps no attribute "{path[0]}"; {hint}')
        return UNKNOWN

    def _check_no_overwrite(self, sample: Sample) -> None:
        """Refuse a sample whose create might overwrite an object that no read can check for first."""
        entry = sample.revision.entry
        is_named = all(entry.attribute(name).configurable for name in entry.identity)
        write = first_write(entry)
        if is_named and not entry.readable:
            why = 'with "read: false"'
        elif not is_named and write.method == "PUT" and write.path.text.rstrip("/").endswith("}"):
            why = "as it is written by name and read by a computed ID"
        else:
            return
        message = f"{why}, nothing can tell whether this would overwrite an object; remove the sample"
        self.errors.add(sample.place, message)
