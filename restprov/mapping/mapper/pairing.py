"""Finds which elements of two lists or sets are the same ones, in close to linear time.

With `key`, elements pair by it and by nothing else. Otherwise equal elements pair first, then those with
equal required children, then the rest by position if the length is unchanged.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from restprov.mapping.mapper.compare import comparable, equivalent
from restprov.mapping.model import Attribute
from restprov.values.equality import is_empty, meaning
from restprov.values.types import DYNAMIC, UNKNOWN, Dynamic, Type, Value, has_unknown, is_null

# For each of our elements, the index of its partner.
Partners = list[int | None]
# The names on the way to a scalar, without indexes, and then its text.
_Leaf = tuple[str, ...]
# A document declares no required children, so these members stand in for them.
_NAMING_MEMBERS = ("name", "Name", "id", "ID", "key")
# Up to this many elements are paired by trying each against each.
_FEW = 30


class Slot(NamedTuple):
    """The kind of value that lies at one place inside an attribute."""

    attribute: Attribute
    type: Type
    # It is a part of a `json` or `dynamic` value, and so is plain JSON data.
    in_document: bool = False

    def opened(self, value: Value) -> tuple["Slot", Value]:
        """The data inside a `json` or `dynamic` value, and its slot. Any other value stays as it is."""
        if type(value) is Dynamic:
            return Slot(self.attribute, value.type, True).opened(value.value)
        if self.type.kind in ("json", "dynamic") and not self.in_document:
            data = value if value is UNKNOWN else meaning(self.type, value)
            return Slot(self.attribute, DYNAMIC, True), data
        return self, value

    def inner(self, step: str | int) -> "Slot":
        """The slot of an element, or of a map's value."""
        members = self.type.members
        if not members:
            return Slot(self.attribute, self.type.element, self.in_document)
        if isinstance(step, int):
            return Slot(self.attribute, members[step][1] if step < len(members) else DYNAMIC, True)
        return Slot(self.attribute, next((type_ for name, type_ in members if name == step), DYNAMIC), True)

    @property
    def is_object(self) -> bool:
        """Whether its parts are the attribute's children."""
        return self.type.kind == "object" and not self.in_document

    @property
    def is_ordered(self) -> bool:
        return self.type.kind != "set" and self.attribute.compare != "unordered"

    @property
    def is_shared(self) -> bool:
        """Whether other people own the keys and elements that we don't set."""
        return self.attribute.compare == "superset"


def slot_of(attribute: Attribute) -> Slot:
    return Slot(attribute, attribute.type)


def covers(slot: Slot, ours: Value, theirs: Value, *, reply: bool = True) -> bool:
    """Whether `theirs` has all that `ours` sets. A `reply` may leave out what is empty or unreadable."""
    theirs = slot.opened(theirs)[1]
    slot, ours = slot.opened(ours)
    if ours is UNKNOWN or theirs is UNKNOWN:
        return True
    if slot.is_object and ours is not None:
        children = slot.attribute.children
        return all(_covers_child(c, ours[c.name], theirs and theirs[c.name], reply) for c in children)
    if theirs is None:
        return ours is None or (reply and is_empty(ours))
    if type(ours) is dict and type(theirs) is dict:
        return all(covers(slot.inner(key), item, theirs.get(key), reply=reply) for key, item in ours.items())
    if type(ours) is list and type(theirs) is list:
        if len(ours) != len(theirs) and not slot.is_shared:
            return False
        partners = Pairing(slot, ours, theirs, reply=reply).join_equal()
        return None not in partners and (not slot.is_ordered or is_in_order(partners))
    return comparable(slot.attribute, ours, slot.type) == comparable(slot.attribute, theirs, slot.type)


def agrees(attribute: Attribute, wanted: Value, found: Value) -> bool:
    """Whether the API's value has all that `wanted` sets."""
    if attribute.compare_by and wanted is not None and equivalent(attribute, wanted, found):
        return True
    return covers(slot_of(attribute), wanted, found)


def _covers_child(child: Attribute, ours: Value, theirs: Value, reply: bool) -> bool:
    if is_null(ours) or not _tells_apart(child, reply):
        return True
    if child.compare_by and not (has_unknown(ours) or has_unknown(theirs) or is_null(theirs)):
        return comparable(child, ours) == comparable(child, theirs)
    return covers(slot_of(child), ours, theirs, reply=reply)


def _tells_apart(child: Attribute, reply: bool) -> bool:
    is_comparable = not reply or (child.returned == "always" and child.compare != "echo")
    return child.configurable and not child.write_only and is_comparable


def is_in_order(partners: Partners) -> bool:
    paired = [partner for partner in partners if partner is not None]
    return paired == sorted(paired)


def pair(slot: Slot, ours: list[Value], theirs: list[Value], *, reply: bool = True) -> Partners:
    """Pair the elements of a list or set in `slot`. In a `reply`, a shared one has other people's too."""
    pairing = Pairing(slot, ours, theirs, reply=reply)
    pairing.join_equal()
    pairing.join_named()
    return pairing.join_by_position()


class Pairing:
    """One pairing in progress. Each `join_` method pairs what is still free, and gives all pairs so far."""

    def __init__(self, slot: Slot, ours: list[Value], theirs: list[Value], *, reply: bool) -> None:
        self._slot, self._ours, self._theirs, self._reply = slot, ours, theirs, reply
        self.partners: Partners = [None] * len(ours)
        # The reverse of `partners`.
        self.owners: dict[int, int] = {}

    def join(self, one: int, other: int) -> None:
        self.partners[one], self.owners[other] = other, one

    def join_equal(self) -> Partners:
        """Pair each of ours with one that has all that it sets."""
        indexes = range(len(self._ours))
        is_unmoved = len(self._ours) == len(self._theirs) and all(
            self._fits(index, index) if self._slot.is_ordered else self._is_identical(index)
            for index in indexes
        )
        if is_unmoved:
            for index in indexes:
                self.join(index, index)
            return self.partners
        self._join_covered(self._slot.attribute)
        if self._slot.is_ordered and not is_in_order(self.partners):
            self._rejoin_in_order()
        return self.partners

    def join_named(self, among: set[int] | None = None) -> Partners:
        """Pair by `key`, or else by the required children. `among` limits which of ours take part."""
        attribute = self._slot.attribute
        if attribute.key and self._slot.type.element.kind == "object":
            self._join_covered(_with_only(attribute, attribute.key))
            return self.partners
        mine, free = self._free()
        by_name = defaultdict(list)
        for other in reversed(free):
            by_name[self._name(other, self._theirs[other])].append(other)
        for one in mine:
            name = self._name(one, self._ours[one]) if among is None or one in among else None
            if name and by_name[name]:
                self.join(one, by_name[name].pop())
        return self.partners

    def join_by_position(self, *, all_ours: bool = False) -> Partners:
        """Pair the rest, if the length is unchanged. `all_ours` says that no element is someone else's."""
        slot, (mine, free) = self._slot, self._free()
        if not mine or len(self._ours) != len(self._theirs) or slot.attribute.key:
            return self.partners
        if slot.is_shared and not all_ours:
            # In a document, a list is more often one value, such as a command, than a shared collection.
            mine = [one for one in mine if slot.in_document and not self._name(one, self._ours[one])]
        if slot.is_ordered:
            for one in (one for one in mine if one not in self.owners):
                self.join(one, one)
        else:
            self._join_most_alike(mine, free)
        return self.partners

    def _free(self) -> tuple[list[int], list[int]]:
        mine = [one for one, partner in enumerate(self.partners) if partner is None]
        return mine, [other for other in range(len(self._theirs)) if other not in self.owners]

    def _is_identical(self, index: int) -> bool:
        return bool(self._ours[index] == self._theirs[index]) and self._fits(index, index)

    def _fits(self, one: int, other: int, attribute: Attribute | None = None) -> bool:
        slot = self._slot.inner(one)
        slot = slot._replace(attribute=attribute) if attribute else slot
        ours = self._ours[one]
        return ours is not UNKNOWN and covers(slot, ours, self._theirs[other], reply=self._reply)

    def _leaves(
        self, attribute: Attribute, values: list[Value], indexes: list[int]
    ) -> dict[int, frozenset[_Leaf]]:
        """The leaves of some elements. Those of a set are sorted, since its order may change at any time."""
        slot = self._slot._replace(attribute=attribute)
        found = [
            (index, frozenset(_leaves(slot.inner(index), values[index], (), self._reply)))
            for index in indexes
        ]
        if not slot.is_ordered:
            found.sort(key=lambda item: (len(item[1]), sorted(item[1])))
        return dict(found)

    def _join_covered(self, attribute: Attribute) -> None:
        mine, free = self._free()
        if not (mine and free):
            return
        ours, theirs = self._leaves(attribute, self._ours, mine), self._leaves(attribute, self._theirs, free)
        # Twins first. Then those that differ only in leaves that none of ours sets, such as defaults.
        self._join_alike(attribute, ours, theirs)
        set_by_us = {leaf[:-1] for leaves in ours.values() for leaf in leaves}
        theirs = {
            other: frozenset(leaf for leaf in leaves if leaf[:-1] in set_by_us)
            for other, leaves in theirs.items()
            if other not in self.owners
        }
        self._join_alike(attribute, ours, theirs)
        self._join_holders(attribute, ours, theirs)
        if len(mine) <= _FEW and len(free) <= _FEW:
            for one in (one for one in mine if self.partners[one] is None):
                self._make_room(attribute, one, free, set())

    def _join_alike(
        self, attribute: Attribute, ours: dict[int, frozenset[_Leaf]], theirs: dict[int, frozenset[_Leaf]]
    ) -> None:
        by_leaves = defaultdict(list)
        for other in reversed(theirs):
            by_leaves[theirs[other]].append(other)
        for one, leaves in ours.items():
            alike = by_leaves.get(leaves)
            if alike and self.partners[one] is None and self._fits(one, alike[-1], attribute):
                self.join(one, alike.pop())

    def _join_holders(
        self, attribute: Attribute, ours: dict[int, frozenset[_Leaf]], theirs: dict[int, frozenset[_Leaf]]
    ) -> None:
        """Only an element that has one's rarest leaf can cover it. The most specific go first."""
        free = {other: leaves for other, leaves in theirs.items() if other not in self.owners}
        holders: dict[_Leaf, dict[int, frozenset[_Leaf]]] = defaultdict(dict)
        for other, leaves in free.items():
            for leaf in leaves:
                holders[leaf][other] = leaves
        for one in sorted(
            (one for one in ours if self.partners[one] is None), key=lambda one: -len(ours[one])
        ):
            candidates = min((holders[leaf] for leaf in ours[one]), key=len, default=free)
            supersets = (other for other, leaves in candidates.items() if ours[one] <= leaves)
            partner = next((other for other in supersets if self._fits(one, other, attribute)), None)
            if partner is not None:
                self.join(one, partner)
                for leaf in free.pop(partner):
                    del holders[leaf][partner]

    def _make_room(self, attribute: Attribute, one: int, others: list[int], tried: set[int]) -> bool:
        """Find `one` a partner by moving others of ours to partners that fit them as well."""
        for other in others:
            if other not in tried and self._fits(one, other, attribute):
                tried.add(other)
                if other not in self.owners or self._make_room(attribute, self.owners[other], others, tried):
                    self.join(one, other)
                    return True
        return False

    def _rejoin_in_order(self) -> None:
        """Look-alikes may have been paired crosswise, though the order is unchanged."""
        mine = [one for one, partner in enumerate(self.partners) if partner is not None]
        others = iter(range(len(self._theirs)))
        in_order = [next((other for other in others if self._fits(one, other)), None) for one in mine]
        if None not in in_order:
            self.owners.clear()
            for one, other in zip(mine, in_order, strict=True):
                assert other is not None
                self.join(one, other)

    def _join_most_alike(self, mine: list[int], free: list[int]) -> None:
        """A set has no positions, so its elements pair by how many leaves they share."""
        attribute = self._slot.attribute
        ours, theirs = self._leaves(attribute, self._ours, mine), self._leaves(attribute, self._theirs, free)
        if len(ours) <= _FEW:
            pairs = [(one, other) for one in ours for other in theirs]
            pairs.sort(key=lambda both: -len(ours[both[0]] & theirs[both[1]]))
        else:
            pairs = list(zip(ours, theirs, strict=False))
        for one, other in pairs:
            if self.partners[one] is None and other not in self.owners:
                self.join(one, other)

    def _name(self, index: int, element: Value) -> Hashable:
        """What names an element when there is no `key`; None if nothing does."""
        slot, element = self._slot.inner(index).opened(element)
        if type(element) is not dict or has_unknown(element := _naming_part(slot, element)):
            return None
        if slot.is_object:
            required = (child for child in slot.attribute.children if child.name in element)
            return frozenset(
                leaf for c in required for leaf in _child_leaves(c, element[c.name], (), self._reply)
            )
        return frozenset(_leaves(slot, element, (), self._reply))


def _naming_part(slot: Slot, element: dict[str, Value]) -> dict[str, Value]:
    if slot.is_object:
        return {child.name: element[child.name] for child in slot.attribute.children if child.required}
    members = (name for name in _NAMING_MEMBERS if slot.in_document and element.get(name))
    return {name: element[name]} if (name := next(members, None)) else {}


def _with_only(attribute: Attribute, names: tuple[str, ...]) -> Attribute:
    return attribute._replace(children=tuple(child for child in attribute.children if child.name in names))


def _leaves(slot: Slot, value: Value, names: tuple[str, ...], reply: bool) -> Iterator[_Leaf]:
    """The scalars that any element which covers this one must have."""
    slot, value = slot.opened(value)
    if value is None or value is UNKNOWN:
        return
    if slot.is_object:
        for child in slot.attribute.children:
            yield from _child_leaves(child, value[child.name], names, reply)
    elif type(value) is dict:
        for key, item in value.items():
            yield from _leaves(slot.inner(key), item, (*names, key), reply)
    elif type(value) is list:
        for index, item in enumerate(value):
            yield from _leaves(slot.inner(index), item, names, reply)
    elif value or not reply or not names:
        yield (*names, comparable(slot.attribute, value, slot.type))


def _child_leaves(child: Attribute, value: Value, names: tuple[str, ...], reply: bool) -> Iterator[_Leaf]:
    if is_null(value) or not _tells_apart(child, reply):
        return
    if not child.compare_by:
        yield from _leaves(slot_of(child), value, (*names, child.name), reply)
    elif not has_unknown(value) and not is_empty(value):
        yield (*names, child.name, comparable(child, value))
