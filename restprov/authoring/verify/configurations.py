"""Turns a sample's data into configurations, filling in its references."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from restprov.lifecycle.plan import plan
from restprov.lifecycle.validate import validate
from restprov.mapping.errors import MappingErrors
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.walk import Object, blank
from restprov.mapping.model import Attributes
from restprov.mapping.source_location import SourceLocation
from restprov.redaction.secrets import Secrets
from restprov.values.convert import ConversionError, converter
from restprov.values.diagnostics import Diagnostic, did_you_mean
from restprov.values.jsontext import as_text
from restprov.values.types import UNKNOWN, Type, Value, has_unknown

# `${a.b}` and `{{a.b}}` belong to the API's own template languages.
_REFERENCE = re.compile(r"(?<![${])(\\?)\{([A-Za-z_]\w*)((?:\.\w+)+)\}")
# From a sample's name and a path into its attributes, to the value there.
Resolve = Callable[[str, tuple[str, ...], SourceLocation], Any]


def referred_samples(data: Any) -> set[str]:
    """Name the samples that a sample's data refers to."""
    if isinstance(data, dict | list):
        return {
            name
            for item in (data.values() if isinstance(data, dict) else data)
            for name in referred_samples(item)
        }
    return {name for name, _ in references_in(data)}


def text_parts(text: str) -> list[str | tuple[str, tuple[str, ...]]]:
    """Split a sample's text into plain parts and references, each a sample's name and a path."""
    parts: list[str | tuple[str, tuple[str, ...]]] = []
    plain, end = "", 0
    for found in _REFERENCE.finditer(text):
        plain, end = plain + text[end : found.start()] + found[0][1:] * bool(found[1]), found.end()
        if not found[1]:
            parts += [plain, (found[2], tuple(found[3][1:].split(".")))]
            plain = ""
    return [part for part in (*parts, plain + text[end:]) if part]


def references_in(text: Any) -> list[tuple[str, str]]:
    """Return the sample and the attribute of each reference in a text."""
    found = _REFERENCE.findall(text) if isinstance(text, str) else []
    return [(name, path.removeprefix(".")) for escape, name, path in found if not escape]


def has_reference(data: Any) -> bool:
    return bool(referred_samples(data))


def redirected(data: Any, old: str, new: str) -> Any:
    """Return a value whose references to the sample `old` go to `new`."""
    if isinstance(data, dict):
        return {key: redirected(item, old, new) for key, item in data.items()}
    if isinstance(data, list):
        return [redirected(item, old, new) for item in data]
    return data.replace(f"{{{old}.", f"{{{new}.") if isinstance(data, str) else data


class ConfigBuilder(NamedTuple):
    """Builds and validates a sample's configurations, collecting the errors with their lines."""

    resolve: Resolve
    errors: MappingErrors

    def configurations(
        self, mapper: Mapper, sample: dict[str, Any], at: SourceLocation
    ) -> tuple[Object, Object]:
        """Return the create's configuration, and the update's, whose values are laid over it."""
        attributes = mapper.attributes
        config = blank(attributes)
        configs: list[Object] = []
        for operation in ("create", "update"):
            place, count = at.at(operation), len(self.errors.lines())
            given = self._object(attributes, sample.get(operation) or {}, place)
            config = config | given
            self._check_required(attributes, config, place, given if configs else config)
            if len(self.errors.lines()) == count and given:
                self._check(mapper, config, place, given)
            configs.append(config)
        return configs[0], configs[1]

    def _check(self, mapper: Mapper, config: Object, place: SourceLocation, given: Object) -> None:
        secrets = Secrets()
        mapper.hide(secrets, config)
        diagnostics = [
            one for one in validate(mapper.attributes, config, mapper.entry.checks) if not one.warning
        ]
        try:
            plan(mapper, config, None)
        except Diagnostic as error:
            diagnostics.append(error)
        for diagnostic in diagnostics:
            if not diagnostic.path or diagnostic.path[0] in given:
                self.errors.add(place.at(*diagnostic.path), secrets.mask(diagnostic.detail))

    def _check_required(
        self, attributes: Attributes, values: Object, place: SourceLocation, among: Object
    ) -> None:
        for attribute in attributes:
            if attribute.required and attribute.name in among and values[attribute.name] is None:
                self.errors.add(place, f'"{attribute.name}" is required; give it a value')

    def _object(self, attributes: Attributes, data: Any, place: SourceLocation) -> Object:
        """Convert the attributes that `data` names, and leave out the others."""
        if not isinstance(data, dict):
            self.errors.add(place, "this must be a map of attributes, such as {name: one}")
            return {}
        settable = {attribute.name: attribute for attribute in attributes if attribute.configurable}
        values = {}
        for name, item in data.items():
            if attribute := settable.get(name):
                values[name] = self._value(attribute.children, attribute.type, item, place.at(name))
            elif name in blank(attributes):
                self.errors.add(place.at(name), f'"{name}" is computed by the API; remove it')
            else:
                hint = did_you_mean(name, settable)
                self.errors.add(place.at(name), f'unknown attribute "{name}"; {hint}')
        return values

    def _value(self, children: Attributes, type_: Type, data: Any, place: SourceLocation) -> Value:
        if children and isinstance(data, dict) and type_.kind == "object":
            values = blank(children) | self._object(children, data, place)
            self._check_required(children, values, place, values)
            return values
        if isinstance(data, dict) and type_.kind == "map":
            return {k: self._value(children, type_.element, item, place.at(k)) for k, item in data.items()}
        if isinstance(data, list) and type_.kind in ("list", "set"):
            return [self._value(children, type_.element, item, place.at(i)) for i, item in enumerate(data)]
        if has_unknown(data := self._resolved(data, place)):
            return UNKNOWN
        try:
            return data if type_.kind == "json" and isinstance(data, str) else converter(type_)(data)
        except ConversionError as error:
            self.errors.add(place, f"{error}; write a value of type {type_}")
            return UNKNOWN

    def _resolved(self, data: Any, place: SourceLocation) -> Any:
        if isinstance(data, dict):
            return {key: self._resolved(item, place.at(key)) for key, item in data.items()}
        if isinstance(data, list):
            return [self._resolved(item, place.at(index)) for index, item in enumerate(data)]
        if not isinstance(data, str):
            return data
        values = [part if isinstance(part, str) else self.resolve(*part, place) for part in text_parts(data)]
        if len(values) == 1:
            return values[0]
        return UNKNOWN if has_unknown(values) else "".join(map(as_text, values))
