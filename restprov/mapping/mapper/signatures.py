"""Text for the parts of an object that count, so that objects that are alike can be found by hashing."""

from collections.abc import Iterator

from restprov.mapping.mapper.compare import ONE_SIDED, comparable
from restprov.mapping.model import Attribute, Attributes
from restprov.values.equality import is_empty
from restprov.values.types import UNKNOWN, Type, Value, has_unknown, is_null

# The children that count: each one's position, and for one with children its own mask.
Mask = tuple[tuple[int, "Mask | None"], ...]


def objects_in(type_: Type, value: Value) -> Iterator[dict[str, Value]]:
    """The objects that a value holds, through any collections."""
    if value is None or value is UNKNOWN:
        return
    if type_.inner is None:
        yield value
        return
    for item in value.values() if type_.kind == "map" else value:
        yield from objects_in(type_.inner, item)


def fingerprint(attribute: Attribute, value: Value, element: Type | None = None) -> str:
    """Text for what a configuration can say of a value, or of one `element` of it.

    Digests of this text are stored in private bytes, so its form is part of that format.
    """
    if not attribute.children:
        return comparable(attribute, value)
    mask = _configured(attribute.children)
    return signature(element or _compared_as(attribute), attribute.children, mask, value, reply=True)


def _compared_as(attribute: Attribute) -> Type:
    is_unordered_list = attribute.compare == "unordered" and attribute.type.kind == "list"
    return Type("set", attribute.type.inner) if is_unordered_list else attribute.type


def _configured(children: Attributes) -> Mask:
    return tuple(
        (index, _configured(child.children) if child.children and not child.compare_by else None)
        for index, child in enumerate(children)
        if not child.write_only and (not child.computed or child.default is not None)
    )


def common_mask(children: Attributes, objects: list[dict[str, Value]], reply: bool) -> Mask:
    """The children that every one of `objects` pins down."""
    mask: list[tuple[int, Mask | None]] = []
    for index, child in enumerate(children):
        unreadable = reply and (child.returned != "always" or child.compare in ONE_SIDED)
        if not child.configurable or child.write_only or unreadable:
            continue
        values = [item[child.name] for item in objects]
        if any(value is UNKNOWN or ((reply or child.computed) and is_null(value)) for value in values):
            continue
        if child.children and not child.compare_by:
            inner = [item for value in values for item in objects_in(child.type, value)]
            mask.append((index, common_mask(child.children, inner, reply)))
        elif not any(map(has_unknown, values)):
            mask.append((index, None))
    return tuple(mask)


def signature(type_: Type, children: Attributes, mask: Mask, value: Value, reply: bool) -> str:
    """In a reply, whatever is empty gives no text at all."""
    if value is None or value is UNKNOWN:
        return "" if reply and value is None else repr(value)
    if type_.kind == "map":
        texts = ((key, signature(type_.element, children, mask, value[key], reply)) for key in sorted(value))
        parts = [f"{len(key)}:{key}={text}" for key, text in texts]
    elif type_.inner:
        parts = [signature(type_.inner, children, mask, item, reply) for item in value]
        parts = sorted(parts) if type_.kind == "set" else parts
    else:
        parts = []
        for index, inner in mask:
            child = children[index]
            item = value[child.name]
            if inner is None:
                text = "" if reply and is_empty(item) else comparable(child, item)
            else:
                text = signature(_compared_as(child), child.children, inner, item, reply)
            if text:
                parts.append(f"{child.name}={text}")
        parts.sort()
    return f"({','.join(parts)})" if parts or not reply else ""
