"""Finds which elements of two lists or sets are the same ones, in close to linear time.

With `key`, elements pair by it and by nothing else. Otherwise equal elements pair first, then those with
equal required children, then the rest by position if the length is unchanged.
"""

from collections import Counter, defaultdict
from collections.abc import Container
from itertools import islice

from restprov.mapping.mapper.compare import comparable, equivalent
from restprov.mapping.mapper.slots import Slot
from restprov.mapping.model import Attribute
from restprov.values.documents import ABSENT
from restprov.values.equality import is_empty
from restprov.values.types import UNKNOWN, Value, has_unknown, is_null

# For each of our elements, the index of its partner.
Partners = list[int | None]
# Scalars, each as the names on the way to it and its text. They find candidates, which `covers` then tests.
_Leaves = frozenset[tuple[str, str]]
# A document declares no required children, so these members stand in for them.
_NAMING_MEMBERS = ("name", "Name", "id", "ID", "key")
# Up to this many elements are paired by trying each against each.
_FEW = 30


def agrees(attribute: Attribute, wanted: Value, found: Value) -> bool:
    """Whether the API's value has all that `wanted` sets."""
    if attribute.compare_by and wanted is not None and equivalent(attribute, wanted, found):
        return True
    return covers(Slot(attribute), wanted, found)


def covers(slot: Slot, ours: Value, theirs: Value, reply: bool = True) -> bool:
    """Whether `theirs` has all that `ours` sets. A `reply` may leave out what is empty or unreadable."""
    if ours is UNKNOWN or theirs is UNKNOWN or (not slot.in_document and ours == theirs):
        return True
    if theirs is ABSENT:
        return False
    if slot.is_document or slot.in_document:
        theirs = slot.opened(theirs)[1]
        slot, ours = slot.opened(ours)
    if slot.is_object and ours is not None:
        for child in slot.children:
            name = child.attribute.name
            mine, other = ours[name], theirs and theirs[name]
            if mine is not None and mine != other and not _covers_child(child, mine, other, reply):
                return False
        return True
    if theirs is None:
        return ours is None or (reply and is_empty(ours))
    if type(ours) is dict and type(theirs) is dict:
        return all(covers(slot.inner(key), item, theirs.get(key), reply) for key, item in ours.items())
    if type(ours) is list and type(theirs) is list:
        if len(ours) != len(theirs) and not slot.is_shared:
            return False
        pairing = Pairing(slot, ours, theirs, reply=reply)
        return None not in (pairing.in_order(range(len(ours))) if slot.is_ordered else pairing.join_equal())
    return ours is UNKNOWN or slot.text(ours) == slot.text(theirs)


def _covers_child(slot: Slot, ours: Value, theirs: Value, reply: bool) -> bool:
    child = slot.attribute
    if is_null(ours) or not _tells_apart(child, reply):
        return True
    if child.compare_by and not (has_unknown(ours) or has_unknown(theirs) or is_null(theirs)):
        return comparable(child, ours) == comparable(child, theirs)
    return covers(slot, ours, theirs, reply)


def _tells_apart(child: Attribute, reply: bool) -> bool:
    is_comparable = not reply or (child.returned == "always" and child.compare != "echo")
    return is_comparable and (child.required or child.optional) and not child.write_only


def is_in_order(partners: Partners) -> bool:
    paired = [partner for partner in partners if partner is not None]
    return paired == sorted(paired)


def pair(slot: Slot, ours: list[Value], theirs: list[Value]) -> Partners:
    """Pair the elements of a list or set in `slot` with those of a reply."""
    pairing = Pairing(slot, ours, theirs, reply=True)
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
        # Each pair is tested once, or the cost would multiply with each level of nested lists.
        self._fitting: dict[tuple[Slot, int, int], bool] = {}

    def join(self, one: int, other: int) -> None:
        self.partners[one], self.owners[other] = other, one

    def join_equal(self) -> Partners:
        """Pair each of ours with one that has all that it sets."""
        slot, ours, theirs = self._slot, self._ours, self._theirs
        indexes = range(len(ours))
        may_be_unmoved = len(ours) == len(theirs) and (slot.is_ordered or ours == theirs)
        if may_be_unmoved and all(self._fits(slot, index, index) for index in indexes):
            self.partners[:], self.owners = indexes, {index: index for index in indexes}
            return self.partners
        self._join_covered(slot)
        if slot.is_ordered and not is_in_order(self.partners):
            # Look-alikes may have been paired crosswise, though the order is unchanged.
            mine = [one for one, partner in enumerate(self.partners) if partner is not None]
            if None not in (others := self.in_order(mine)):
                self.owners.clear()
                for one, other in zip(mine, others, strict=True):
                    self.join(one, other or 0)
        return self.partners

    def in_order(self, mine: range | list[int]) -> Partners:
        """For each of these, the next of theirs that covers it."""
        others = iter(range(len(self._theirs)))
        return [next((other for other in others if self._fits(self._slot, one, other)), None) for one in mine]

    def join_named(self, new: Container[int] = ()) -> Partners:
        """Pair by `key`, or else by the required children. `new` has those of ours that are being added."""
        slot, attribute = self._slot, self._slot.attribute
        if attribute.key:
            children = tuple(child for child in attribute.children if child.name in attribute.key)
            self._join_covered(Slot(attribute._replace(children=children), slot.type))
            return self.partners
        mine, free = self._free()
        names = [self._name(other, element) for other, element in enumerate(self._theirs if mine else [])]
        counts, by_name = Counter(names), defaultdict(list)
        for other in reversed(free if mine else []):
            by_name[names[other]].append(other)
        for one in mine:
            if not (name := self._name(one, self._ours[one])) or not by_name[name]:
                continue
            # A wrong guess in a shared collection would overwrite someone else's element.
            is_unsure = counts[name] > 1 or (one in new and self._contradict(one, by_name[name][-1], name))
            if not (slot.is_shared and is_unsure):
                self.join(one, by_name[name].pop())
        return self.partners

    def _contradict(self, one: int, other: int, name: _Leaves) -> bool:
        """Whether two elements set a leaf to different values, and have no real name in common."""
        if any(names.rpartition(".")[2] in _NAMING_MEMBERS for names, _ in name):
            return False
        slot = self._slot.inner(one)
        ours, theirs = (_leaves(slot, side, self._reply) for side in (self._ours[one], self._theirs[other]))
        return not dict(ours - theirs).keys().isdisjoint(dict(theirs))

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

    def _fits(self, slot: Slot, one: int, other: int) -> bool:
        if (fits := self._fitting.get((slot, one, other))) is None:
            ours, theirs = self._ours[one], self._theirs[other]
            fits = ours is not UNKNOWN and covers(slot.inner(one), ours, theirs, self._reply)
            self._fitting[slot, one, other] = fits
        return fits

    def _leaves(self, slot: Slot, values: list[Value], indexes: list[int]) -> dict[int, _Leaves]:
        """The leaves of some elements. Those of a set are sorted, since its order may change at any time."""
        found = [(index, _leaves(slot.inner(index), values[index], self._reply)) for index in indexes]
        if not slot.is_ordered:
            found.sort(key=lambda item: (len(item[1]), sorted(item[1])))
        return dict(found)

    def _join_covered(self, slot: Slot) -> None:
        mine, free = self._free()
        if not (mine and free):
            return
        ours, theirs = self._leaves(slot, self._ours, mine), self._leaves(slot, self._theirs, free)
        # Twins first. Then those that differ only in leaves that none of ours sets, such as defaults.
        self._join_alike(slot, ours, theirs)
        set_by_us = {names for leaves in ours.values() for names, _ in leaves}
        theirs = {
            other: frozenset([leaf for leaf in leaves if leaf[0] in set_by_us])
            for other, leaves in theirs.items()
            if other not in self.owners
        }
        self._join_alike(slot, ours, theirs)
        self._join_holders(slot, ours, theirs)
        if len(mine) <= _FEW and len(free) <= _FEW:
            for one in (one for one in mine if self.partners[one] is None):
                self._make_room(slot, one, free, set())

    def _join_alike(self, slot: Slot, ours: dict[int, _Leaves], theirs: dict[int, _Leaves]) -> None:
        by_leaves = defaultdict(list)
        for other in reversed(theirs):
            by_leaves[theirs[other]].append(other)
        for one, leaves in ours.items():
            alike = by_leaves.get(leaves)
            if alike and self.partners[one] is None and self._fits(slot, one, alike[-1]):
                self.join(one, alike.pop())

    def _join_holders(self, slot: Slot, ours: dict[int, _Leaves], theirs: dict[int, _Leaves]) -> None:
        """Only an element that has one's rarest leaf can cover it. The most specific go first."""
        free = {other: leaves for other, leaves in theirs.items() if other not in self.owners}
        holders: dict[tuple[str, str], dict[int, _Leaves]] = defaultdict(dict)
        for other, leaves in free.items():
            for leaf in leaves:
                holders[leaf][other] = leaves
        mine = [one for one in ours if self.partners[one] is None]
        for one in sorted(mine, key=lambda one: -len(ours[one])):
            candidates = min((holders[leaf] for leaf in ours[one]), key=len, default=free)
            supersets = (other for other, leaves in candidates.items() if ours[one] <= leaves)
            likely = islice(supersets, _FEW)
            if (
                partner := next((other for other in likely if self._fits(slot, one, other)), None)
            ) is not None:
                self.join(one, partner)
                for leaf in free.pop(partner):
                    del holders[leaf][partner]

    def _make_room(self, slot: Slot, one: int, others: list[int], tried: set[int]) -> bool:
        """Find `one` a partner by moving others of ours to partners that fit them as well."""
        for other in others:
            if other not in tried and self._fits(slot, one, other):
                tried.add(other)
                if other not in self.owners or self._make_room(slot, self.owners[other], others, tried):
                    self.join(one, other)
                    return True
        return False

    def _join_most_alike(self, mine: list[int], free: list[int]) -> None:
        """A set has no positions, so its elements pair by how many leaves they share."""
        ours, theirs = (
            self._leaves(self._slot, self._ours, mine),
            self._leaves(self._slot, self._theirs, free),
        )
        if len(ours) <= _FEW:
            pairs = [(one, other) for one in ours for other in theirs]
            pairs.sort(key=lambda both: -len(ours[both[0]] & theirs[both[1]]))
        else:
            pairs = list(zip(ours, theirs, strict=False))
        for one, other in pairs:
            if self.partners[one] is None and other not in self.owners:
                self.join(one, other)

    def _name(self, index: int, element: Value) -> _Leaves | None:
        """What names an element when there is no `key`; None or empty if nothing does."""
        slot, element = self._slot.inner(index).opened(element)
        if type(element) is not dict:
            return None
        if slot.is_object:
            part = {c.name: element[c.name] if c.required else None for c in slot.attribute.children}
        else:
            names = [name for name in _NAMING_MEMBERS if slot.in_document and element.get(name)]
            part = {name: element[name] for name in names[:1]}
        return None if has_unknown(part) else _leaves(slot, part, self._reply)


def _leaves(slot: Slot, element: Value, reply: bool) -> _Leaves:
    """The scalars that any element which covers this one must have."""
    found = []
    pending = [(slot, element, "")]
    while pending:
        slot, value, names = pending.pop()
        if slot.is_document or slot.in_document:
            slot, value = slot.opened(value)
        if value is None or value is UNKNOWN:
            continue
        if slot.is_object:
            for child in slot.children:
                attribute = child.attribute
                if (item := value[attribute.name]) is None or not _tells_apart(attribute, reply):
                    continue
                if not attribute.compare_by:
                    pending.append((child, item, f"{names}.{attribute.name}"))
                elif not has_unknown(item) and not is_empty(item):
                    found.append((f"{names}.{attribute.name}", comparable(attribute, item)))
        elif type(value) is dict:
            pending += [(slot.inner(key), item, f"{names}.{key}") for key, item in value.items()]
        elif type(value) is list:
            pending += [(slot.inner(index), item, names) for index, item in enumerate(value)]
        elif value or not reply or not names:
            found.append((names, slot.text(value)))
    return frozenset(found)
