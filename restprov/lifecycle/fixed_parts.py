"""The parts of a value that no update can change, so that a change to one replaces the object."""

from functools import partial

from restprov.mapping.mapper.compare import comparable
from restprov.mapping.mapper.walk import holds, located_objects, map_children
from restprov.mapping.model import Attribute
from restprov.values.equality import is_empty
from restprov.values.paths import path_text
from restprov.values.types import UNKNOWN, Value, has_unknown, is_null


def fixed_parts_differ(attribute: Attribute, before: Value, after: Value) -> bool:
    return _text(attribute, before) != _text(attribute, after)


def asks_for_other_fixed_parts(attribute: Attribute, before: Value, after: Value, *, imported: bool) -> bool:
    """Whether they still differ when the children that ask for nothing stay as they are.

    Those are left to the API, or in an imported object are unconfigured, empty or unreadable.
    """
    fixed = _only_fixed(attribute)
    return fixed_parts_differ(fixed, before, _asked_for(fixed, after, before, imported=imported))


def without_fixed_parts(attribute: Attribute, value: Value) -> Value:
    if attribute.replaces:
        return None
    if not _has_fixed_part(attribute):
        return value
    return map_children(attribute, value, None, lambda child, item, _: without_fixed_parts(child, item))


def _has_fixed_part(attribute: Attribute) -> bool:
    return holds(attribute, lambda inner: inner.replaces)


def _only_fixed(attribute: Attribute) -> Attribute:
    """So that elements are paired whatever has become of their other children."""
    children = tuple(_only_fixed(child) for child in attribute.children if _has_fixed_part(child))
    return attribute._replace(children=children or attribute.children)


def _asked_for(attribute: Attribute, after: Value, before: Value, *, imported: bool) -> Value:
    if not attribute.children:
        return after
    rule = partial(_child_asked_for, imported=imported)
    return map_children(attribute, after, before, rule, by_position=attribute.compare != "unordered")


def _child_asked_for(child: Attribute, after: Value, before: Value, *, imported: bool) -> Value:
    if is_null(after) and (child.computed or imported):
        return before
    if imported and is_null(before) and (child.returned != "always" or is_empty(after)):
        return before
    return _asked_for(child, after, before, imported=imported)


def _text(attribute: Attribute, value: Value) -> str:
    """Empty if the value has no fixed part."""
    if is_null(value) or not _has_fixed_part(attribute):
        return ""
    if value is UNKNOWN or not attribute.children:
        return "?" if has_unknown(value) else comparable(attribute, value)
    parts = []
    for path, item in located_objects(attribute.type, value, ()):
        texts = [f"{c.name}={text}" for c in attribute.children if (text := _text(c, item[c.name]))]
        if texts or attribute.replaces:
            position = "" if attribute.compare == "unordered" else path_text(path)
            parts.append(f"{position}({','.join(texts)})")
    elements = value.values() if isinstance(value, dict) else value
    if attribute.type.inner and any(element is UNKNOWN for element in elements):
        parts.append("?")
    return f"[{','.join(sorted(parts))}]" if parts or attribute.replaces else ""
