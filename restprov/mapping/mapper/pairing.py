"""Finds which objects of two collections are the same ones, in linear time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

from restprov.mapping.mapper.compare import ONE_SIDED, comparable
from restprov.mapping.model import Attribute, Attributes
from restprov.values.equality import canonical, is_empty
from restprov.values.types import UNKNOWN, Type, Value, has_unknown, is_null

# The children that count: each one's position, and for one with children its own mask.
Mask = tuple[tuple[int, "Mask | None"], ...]
_MOST_TRIALS = 400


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
    attribute: Attribute,
    element: Type,
    ones: list[Value],
    others: list[Value],
    *,
    reply: bool,
    loosely: bool,
    fits: Callable[[Value, Value], bool] | None = None,
) -> list[int | None]:
    """For each of `ones`, the index of the one among `others` that has all that it sets.

    In a `reply`, a child that isn't set may hold anything, and an empty one may be absent.
    `loosely` then pairs whatever is left over, in order. `fits` is an exact test, for a few look-alikes.
    """
    pairing = _Pairing(attribute.children, element, ones, others, reply)
    every_one, every_other = range(len(ones)), range(len(others))
    # What all of them set tells most apart. Only those that it doesn't need a closer look.
    for mine, theirs in pairing.groups(pairing.mask_of(every_one), every_one, every_other):
        if len(mine) > 1 or len(theirs) > 1:
            # So that the result doesn't depend on the order that the API chose this time.
            theirs.sort(key=lambda index: canonical(element, others[index]))
            pairing.join_most_specific_first(mine, theirs)
            if fits and len(mine) * len(theirs) <= _MOST_TRIALS:
                pairing.reassign(mine, theirs, fits)
        if loosely or len(mine) == len(theirs) == 1:
            pairing.join(mine, theirs)
    if loosely:
        pairing.join(every_one, every_other)
    return pairing.partners


class _Pairing:
    def __init__(
        self, children: Attributes, element: Type, ones: list[Value], others: list[Value], reply: bool
    ) -> None:
        self.children, self.element, self.reply = children, element, reply
        self.ones, self.others = ones, others
        self.partners: list[int | None] = [None] * len(ones)
        self.owners: dict[int, int] = {}

    def mask_of(self, mine: Iterable[int]) -> Mask:
        objects = [item for index in mine for item in objects_in(self.element, self.ones[index])]
        return _mask(self.children, objects, self.reply)

    def groups(
        self, mask: Mask, mine: Iterable[int], theirs: Iterable[int]
    ) -> list[tuple[list[int], list[int]]]:
        """Those still free on the two sides that are alike under `mask`."""
        groups: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        sign = partial(_signature, self.element, self.children, mask)
        for index in mine:
            groups[sign(self.ones[index], self.reply)][0].append(index)
        for index in theirs:
            if index not in self.owners:
                groups[sign(self.others[index], self.reply)][1].append(index)
        return [group for group in groups.values() if all(group)]

    def join(self, mine: Iterable[int], theirs: Iterable[int]) -> None:
        free = (index for index in theirs if index not in self.owners)
        for index in mine:
            if self.partners[index] is None and (partner := next(free, None)) is not None:
                self.partners[index], self.owners[partner] = partner, index

    def join_most_specific_first(self, mine: list[int], theirs: list[int]) -> None:
        masks = {index: self.mask_of([index]) for index in mine}
        mine = sorted(mine, key=lambda index: -_size(masks[index]))
        # Equal objects first, which usually leaves few masks to try.
        for same in self.groups(_mask(self.children, [], self.reply), mine, theirs):
            self.join(*same)
        by_mask = defaultdict(list)
        for index in mine:
            if self.partners[index] is None:
                by_mask[masks[index]].append(index)
        for mask, indexes in by_mask.items():
            for alike in self.groups(mask, indexes, theirs):
                self.join(*alike)

    def reassign(self, mine: list[int], theirs: list[int], fits: Callable[[Value, Value], bool]) -> None:
        """Undoes pairs that don't fit, then moves others aside wherever that lets one more fit."""

        @cache
        def fit(one: int, other: int) -> bool:
            return fits(self.ones[one], self.others[other])

        def place(one: int, tried: set[int]) -> bool:
            for other in theirs:
                if other not in tried and fit(one, other):
                    tried.add(other)
                    if other not in self.owners or place(self.owners[other], tried):
                        self.partners[one], self.owners[other] = other, one
                        return True
            return False

        for one in mine:
            if (other := self.partners[one]) is not None and not fit(one, other):
                self.partners[one] = None
                del self.owners[other]
        for one in mine:
            if self.partners[one] is None:
                place(one, set())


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
