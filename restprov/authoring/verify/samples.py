"""Reads the samples file, and checks all of it before anything is written."""

import re
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from restprov.authoring.samples.references import References
from restprov.authoring.samples.safety import first_write, is_restorable, is_setting, may_vary, overwrite_risk
from restprov.authoring.verify.configurations import ConfigBuilder, references_in, referred_samples
from restprov.authoring.verify.edits import Revision
from restprov.mapping.catalog import Mapping
from restprov.mapping.document import read_document
from restprov.mapping.errors import MappingErrors
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attribute
from restprov.mapping.source_location import SourceLocation
from restprov.mapping.sources import read_sources
from restprov.redaction.secrets import Secrets
from restprov.values.diagnostics import Diagnostic, did_you_mean
from restprov.values.documents import dig
from restprov.values.jsontext import as_text
from restprov.values.types import UNKNOWN, plain

# An object's attributes as the samples file writes them, with references and with no nulls.
Values = dict[str, Any]
_KEYS = ("create", "update", "resource")
_OWN_KEY = re.compile(r"u?u?id|pk|slug|key|login|number|url|(user_?)?name")
_EXAMPLE = 'write each as in "widget: {create: {name: one}, update: {name: two}}"'


class Sample(NamedTuple):
    """One entry of the samples file: the values to create and update an object with."""

    name: str
    place: SourceLocation
    revision: Revision
    data: dict[str, Any]
    references: References
    # Its two configurations as far as the file tells them, with unknowns for the references.
    outlines: tuple[Object, ...] = ()
    # Its path leads through another sample's object, so that nothing there is anybody else's.
    has_own_parent: bool = False
    # For a spare, which the file doesn't have yet, the sample that it is to stand before.
    before: str = ""
    # For a spare, the sample that it is like.
    model: str = ""

    @property
    def resource(self) -> str:
        return self.revision.entry.name

    @property
    def created(self) -> Values:
        return _set(self.data.get("create"))

    @property
    def updated(self) -> Values:
        return _set(self.created | (self.data.get("update") or {}))

    @property
    def needs(self) -> set[str]:
        """The samples that it refers to."""
        return referred_samples(self.data)

    @property
    def is_setting(self) -> bool:
        return is_setting(self.revision.written)

    def may_vary(self, attribute: Attribute) -> bool:
        """Whether a repair may make up a value for this top-level attribute."""
        return self.has_own_parent or may_vary(self.revision.written, attribute)

    def hide(self, secrets: Secrets) -> None:
        for outline in self.outlines:
            self.revision.mapper.hide(secrets, outline)

    def configuration(self, values: Values, revision: Revision, made: dict[str, Object]) -> Object:
        """Return the configuration that these values stand for, given the earlier samples' states."""
        errors = MappingErrors()

        def resolve(name: str, path: tuple[str, ...], place: SourceLocation) -> Any:
            if (value := dig(plain(made.get(name)), path)) is None:
                errors.add(place, f"{name}.{'.'.join(path)} has no value; give it one in its sample")
            return UNKNOWN if value is None else value

        config, _ = ConfigBuilder(resolve, errors).configurations(
            revision.mapper, {"create": values}, self.place
        )
        errors.raise_if_any()
        return config


def _set(values: Any) -> Values:
    return (
        {name: value for name, value in values.items() if value is not None}
        if isinstance(values, dict)
        else {}
    )


def selected(samples: list[Sample], patterns: list[str]) -> list[Sample]:
    """Return the samples whose name or resource matches a pattern, with all that they refer to."""
    wanted = set() if patterns else {sample.name for sample in samples}
    for pattern in patterns:
        matches = {
            s.name for s in samples if fnmatchcase(s.name, pattern) or fnmatchcase(s.resource, pattern)
        }
        if not matches:
            hint = did_you_mean(pattern, (sample.name for sample in samples))
            raise Diagnostic(f'--only "{pattern}" matches no sample; {hint}')
        wanted |= matches
    for sample in reversed(samples):
        wanted |= sample.needs if sample.name in wanted else set()
    return [sample for sample in samples if sample.name in wanted]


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
        self._documents = read_sources(mapping.files[0], MappingErrors()).parts
        self._references = References(mapping.resources.values())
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
        sample = Sample(
            name, place, Revision(self._mapping, prefix + resource, self._documents), data, self._references
        )
        in_path = (sample.created.get(one) for one in first_write(sample.revision.entry).path.attributes)
        is_below_ours = any(self._is_ours(*found) for text in in_path for found in references_in(text))
        sample = sample._replace(has_own_parent=is_below_ours)
        builder = ConfigBuilder(partial(self._check_reference, sample), self.errors)
        sample = sample._replace(outlines=builder.configurations(sample.revision.mapper, data, place))
        self._check_harmless(sample)
        self.samples[name] = sample

    def _is_ours(self, name: str, attribute: str) -> bool:
        """Whether a reference names an object that a sample makes, and not one that it only mentions."""
        if not (other := self.samples.get(name)) or (other.is_setting and not other.has_own_parent):
            return False
        return attribute in other.revision.entry.identity[-1:] or bool(_OWN_KEY.fullmatch(attribute))

    def _check_reference(
        self, sample: Sample, name: str, path: tuple[str, ...], place: SourceLocation
    ) -> Any:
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

    def _check_harmless(self, sample: Sample) -> None:
        """Refuse a sample that might overwrite what no read can check for first, or restore afterwards."""
        if sample.has_own_parent:
            return
        if risk := overwrite_risk(sample.revision.entry):
            self.errors.add(sample.place, f"{risk}; remove the sample")
        for operation in ("create", "update") if sample.is_setting else ():
            given = _set(sample.data.get(operation))
            for attribute in (a for a in sample.revision.entry.attributes if a.name in given):
                if not is_restorable(attribute):
                    message = f'no read shows "{attribute.name}", so it couldn\'t be restored; remove it'
                    self.errors.add(sample.place.at(operation, attribute.name), message)
