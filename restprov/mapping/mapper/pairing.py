"""Finds which objects of two collections are the same ones, in linear time."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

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


def pair(
    attribute: Attribute, element: Type, ones: list[Value], others: list[Value], *, reply: bool, loosely: bool
) -> list[int | None]:
    """For each of `ones`, the index of the one among `others` that has all that it sets.

    In a `reply`, a child that isn't set may hold anything, and an empty one may be absent.
    `loosely` then pairs whatever is left over, in order.
    """
    children = attribute.children
    partners: list[int | None] = [None] * len(ones)
    taken: set[int] = set()

    def match(mask: Mask, mine: Iterable[int], theirs: Iterable[int]) -> list[tuple[list[int], list[int]]]:
        groups: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, indexes, values in ((0, mine, ones), (1, theirs, others)):
            for index in indexes:
                groups[_signature(element, children, mask, values[index], reply)][side].append(index)
        return [group for group in groups.values() if all(group)]

    def join(mine: Iterable[int], theirs: Iterable[int]) -> None:
        free = deque(index for index in theirs if index not in taken)
        for index in mine:
            if free and partners[index] is None:
                partners[index] = partner = free.popleft()
                taken.add(partner)

    def mask_of(indexes: Iterable[int]) -> Mask:
        return _mask(children, [item for i in indexes for item in objects_in(element, ones[i])], reply)

    # What all of them set tells most apart. Only those that it doesn't need a closer look.
    for mine, theirs in match(mask_of(range(len(ones))), range(len(ones)), range(len(others))):
        if len(mine) > 1 or len(theirs) > 1:
            for same in match(_configured(children), mine, theirs):
                join(*same)
            by_mask = defaultdict(list)
            for index in (index for index in mine if partners[index] is None):
                by_mask[mask_of([index])].append(index)
            for mask in sorted(by_mask, key=_size, reverse=True):
                for alike in match(mask, by_mask[mask], (index for index in theirs if index not in taken)):
                    join(*alike)
        if loosely or len(mine) == len(theirs) == 1:
            join(mine, theirs)
    if loosely:
        join(range(len(ones)), range(len(others)))
    return partners


def fingerprint(attribute: Attribute, value: Value, type_: Type | None = None) -> str:
    """Text for what a configuration can say of a value, or of one element of it that has `type_`."""
    if not attribute.children:
        return comparable(attribute, value)
    unordered = type_ is None and attribute.compare == "unordered"
    type_ = Type("set", attribute.type.inner) if unordered and attribute.type.kind == "list" else type_
    return _signature(
        type_ or attribute.type, attribute.children, _configured(attribute.children), value, True
    )


def _configured(children: Attributes) -> Mask:
    return tuple(
        (index, _configured(child.children) if child.children and not child.compare_by else None)
        for index, child in enumerate(children)
        if not child.write_only and (not child.computed or child.default is not None)
    )


def _mask(children: Attributes, objects: list[dict[str, Value]], reply: bool) -> Mask:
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
            mask.append((index, _mask(child.children, inner, reply)))
        elif not any(map(has_unknown, values)):
            mask.append((index, None))
    return tuple(mask)


def _size(mask: Mask) -> int:
    return sum(1 + _size(inner or ()) for _, inner in mask)


def _signature(type_: Type, children: Attributes, mask: Mask, value: Value, reply: bool) -> str:
    """In a reply, whatever is empty gives no text at all."""
    if value is None or value is UNKNOWN:
        return "" if reply and value is None else repr(value)
    if type_.kind == "map":
        parts = [
            f"{len(k)}:{k}={_signature(type_.element, children, mask, value[k], reply)}"
            for k in sorted(value)
        ]
    elif type_.inner:
        parts = [_signature(type_.inner, children, mask, item, reply) for item in value]
        parts = sorted(parts) if type_.kind == "set" else parts
    else:
        parts = []
        for index, inner in mask:
            child = children[index]
            item = value[child.name]
            if inner is None:
                text = "" if reply and is_empty(item) else comparable(child, item)
            else:
                unordered = child.compare == "unordered" and child.type.kind == "list"
                own_type = Type("set", child.type.inner) if unordered else child.type
                text = _signature(own_type, child.children, inner, item, reply)
            if text:
                parts.append(f"{child.name}={text}")
        parts.sort()
    return f"({','.join(parts)})" if parts or not reply else ""
