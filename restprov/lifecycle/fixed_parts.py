"""The parts of a value that no update can change, so that a change to one replaces the object."""

from restprov.lifecycle.private import Memory, Trail, trail_step
from restprov.mapping.mapper.compare import comparable
from restprov.mapping.mapper.walk import Object, holds, located_objects, map_children, map_objects
from restprov.mapping.model import Attribute
from restprov.values.equality import is_empty
from restprov.values.paths import path_text
from restprov.values.types import UNKNOWN, Value, has_unknown, is_null


def fixed_parts_differ(attribute: Attribute, before: Value, after: Value) -> bool:
    return _text(attribute, before) != _text(attribute, after)


def asks_for_other_fixed_parts(attribute: Attribute, before: Value, after: Value, memory: Memory) -> bool:
    """Whether they still differ when the children that ask for nothing new stay as they are."""
    return fixed_parts_differ(attribute, before, _asked_for(attribute, after, before, memory, ()))


def without_fixed_parts(attribute: Attribute, value: Value) -> Value:
    if attribute.requires_replace:
        return None
    if not _has_fixed_part(attribute):
        return value
    return map_children(attribute, value, None, lambda child, item, _: without_fixed_parts(child, item))


def _has_fixed_part(attribute: Attribute) -> bool:
    return holds(attribute, lambda inner: inner.requires_replace)


def _only_fixed(attribute: Attribute) -> Attribute:
    """So that elements are paired whatever has become of their other children."""
    children = tuple(_only_fixed(child) for child in attribute.children if _has_fixed_part(child))
    return attribute._replace(children=children or attribute.children)


def _asked_for(attribute: Attribute, after: Value, before: Value, memory: Memory, trail: Trail) -> Value:
    if not attribute.children or not _has_fixed_part(attribute):
        return after
    element = attribute.type.element
    trails = {
        id(item): (*trail, *(trail_step(attribute, element, step, item) for step in path))
        for path, item in located_objects(attribute.type, before, ())
        if attribute.nested
    }

    def combine(new: Object, old: Object | None) -> Object:
        if old is None:
            return new
        here = trails.get(id(old), trail)
        return {
            c.name: _child_asked_for(c, new[c.name], old[c.name], memory, here) for c in attribute.children
        }

    in_order = attribute.compare != "unordered"
    return map_objects(_only_fixed(attribute), after, before, combine, by_position=in_order)


def _child_asked_for(child: Attribute, after: Value, before: Value, memory: Memory, trail: Trail) -> Value:
    if is_null(after):
        return before if child.computed or memory.imported else after
    if not is_null(before):
        return _asked_for(child, after, before, memory, trail)
    # An import stores null for what is empty or can't be read.
    may_be_there = memory.imported and (child.returned != "always" or is_empty(after))
    is_there = not has_unknown(after) and memory.was_filled(child, trail, after)
    return before if may_be_there or is_there else after


def _text(attribute: Attribute, value: Value) -> str:
    """Empty if the value has no fixed part."""
    if is_null(value) or not _has_fixed_part(attribute):
        return ""
    if value is UNKNOWN or not attribute.children:
        return "?" if has_unknown(value) else comparable(attribute, value)
    parts = []
    for path, item in located_objects(attribute.type, value, ()):
        texts = [f"{c.name}={text}" for c in attribute.children if (text := _text(c, item[c.name]))]
        if texts or attribute.requires_replace:
            position = "" if attribute.compare == "unordered" else path_text(path)
            parts.append(f"{position}({','.join(texts)})")
    elements = value.values() if isinstance(value, dict) else value
    if attribute.type.inner and any(element is UNKNOWN for element in elements):
        parts.append("?")
    return f"[{','.join(sorted(parts))}]" if parts or attribute.requires_replace else ""
