"""Picks parts out of a value: those worth storing, those that only a replacement can change, and so on."""

from collections.abc import Callable
from functools import partial

from restprov.mapping.mapper.compare import comparable
from restprov.mapping.mapper.walk import Object, holds, is_vacant, located_objects, map_children, map_objects
from restprov.mapping.model import Attribute, Attributes
from restprov.values.documents import ABSENT
from restprov.values.equality import is_empty
from restprov.values.paths import path_text
from restprov.values.types import UNKNOWN, Type, Value, has_unknown, is_null


def first_sight(attribute: Attribute, found: Value, *, keeps_empty: bool = False) -> Value:
    """The state for a value that we had nothing for. An optional attribute's empty value becomes null."""
    if found is None:
        return attribute.default if is_empty(attribute.default) else None  # Absent counts as empty.
    if attribute.children and attribute.configurable:
        inside = partial(first_sights, attribute.children, keeps_empty=keeps_empty)
        found = map_objects(attribute, found, None, lambda item, _: inside(item))
    is_only_optional = not (attribute.computed or attribute.required)
    return None if is_only_optional and not keeps_empty and is_vacant(attribute, found) else found


def first_sights(attributes: Attributes, found: Object, *, keeps_empty: bool = False) -> Object:
    readable = (a for a in attributes if a.returned == "always")
    return found | {a.name: first_sight(a, found[a.name], keeps_empty=keeps_empty) for a in readable}


def with_defaults(attributes: Attributes, config: Object) -> Object:
    """The configuration, with each `default` in place of a null."""

    def filled(attribute: Attribute, value: Value) -> Value:
        value = attribute.default if is_null(value) and attribute.default is not None else value
        if not any(holds(child, lambda inner: inner.default is not None) for child in attribute.children):
            return value
        return map_objects(attribute, value, None, lambda item, _: with_defaults(attribute.children, item))

    return {attribute.name: filled(attribute, config[attribute.name]) for attribute in attributes}


def keep_unreturned(attribute: Attribute, new: Value, old: Value) -> Value:
    """`new`, with what `old` has of the values that replies don't repeat."""
    if new is None:
        return old if attribute.returned != "always" or attribute.keep_if_absent else None
    if old is None or not any(holds(child, lambda a: a.returned == "once") for child in attribute.children):
        return new
    return map_children(attribute, new, old, keep_unreturned)


def _has_fixed_part(attribute: Attribute) -> bool:
    return holds(attribute, lambda inner: inner.requires_replace)


def without_parts(attributes: Attributes, values: Object, test: Callable[[Attribute], bool]) -> Object:
    """The object with null for each attribute, at any depth, that passes `test`."""

    def without(attribute: Attribute, value: Value) -> Value:
        if test(attribute) or not holds(attribute, test):
            return None if test(attribute) else value
        return map_objects(
            attribute, value, None, lambda item, _: without_parts(attribute.children, item, test)
        )

    return {attribute.name: without(attribute, values[attribute.name]) for attribute in attributes}


def fixed_parts(attribute: Attribute, value: Value, type_: Type) -> str:
    """Text for the parts of a value that require replace. It is empty if there are none."""
    if value is ABSENT or is_null(value) or not _has_fixed_part(attribute):
        return ""
    if value is UNKNOWN or not attribute.children:
        return "?" if has_unknown(value) else comparable(attribute, value)
    parts = []
    for path, item in located_objects(type_, value, ()):
        texts = [
            f"{c.name}={text}" for c in attribute.children if (text := fixed_parts(c, item[c.name], c.type))
        ]
        if texts or attribute.requires_replace:
            position = "" if attribute.compare == "unordered" else path_text(path)
            parts.append(f"{position}({','.join(texts)})")
    elements = value.values() if isinstance(value, dict) else value
    if type_.inner and any(element is UNKNOWN for element in elements):
        parts.append("?")
    return f"[{','.join(sorted(parts))}]" if parts or attribute.requires_replace else ""


def with_write_only(
    attributes: Attributes, values: Object, source: Object | None, *, by_version: bool = False
) -> Object:
    """`values`, with the write-only values of `source`. `by_version` takes only those of the same version."""
    if source is None:
        return values
    result = dict(values)
    for attribute in attributes:
        name, version = attribute.name, f"{attribute.name}_version"
        if attribute.write_only:
            changed = by_version and values.get(version) != source.get(version)
            result[name] = None if changed else source[name]
        elif holds(attribute, lambda inner: inner.write_only):
            inside = partial(with_write_only, attribute.children, by_version=by_version)
            in_order = attribute.compare != "unordered"
            result[name] = map_objects(attribute, values[name], source[name], inside, by_position=in_order)
    return result
