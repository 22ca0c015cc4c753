"""Finds which objects of two collections are the same ones, in linear time."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from restprov.mapping.mapper.signatures import Mask, common_mask, objects_in, signature
from restprov.mapping.model import Attribute, Attributes
from restprov.values.equality import canonical
from restprov.values.types import Type, Value

_MOST_TRIALS = 400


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

    def sign(self, mask: Mask, value: Value) -> str:
        return signature(self.element, self.children, mask, value, self.reply)

    def mask_of(self, mine: Iterable[int]) -> Mask:
        objects = [item for index in mine for item in objects_in(self.element, self.ones[index])]
        return common_mask(self.children, objects, self.reply)

    def groups(
        self, mask: Mask, mine: Iterable[int], theirs: Iterable[int]
    ) -> list[tuple[list[int], list[int]]]:
        """Those still free on the two sides that are alike under `mask`."""
        groups: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for index in mine:
            groups[self.sign(mask, self.ones[index])][0].append(index)
        for index in theirs:
            if index not in self.owners:
                groups[self.sign(mask, self.others[index])][1].append(index)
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
        for same in self.groups(common_mask(self.children, [], self.reply), mine, theirs):
            self.join(*same)
        by_mask = defaultdict(list)
        for index in mine:
            if self.partners[index] is None:
                by_mask[masks[index]].append(index)
        index_of_theirs = _ChildIndex(self.sign, {index: self.others[index] for index in theirs})
        for mask, indexes in by_mask.items():
            candidates = index_of_theirs.like(mask, [self.ones[index] for index in indexes])
            for alike in self.groups(mask, indexes, candidates):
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


class _ChildIndex:
    """Finds objects by their children's values, so that each of many masks needn't go through them all."""

    def __init__(self, sign: Callable[[Mask, Value], str], objects: dict[int, Value]) -> None:
        self._sign, self._objects = sign, objects
        self._ranks = {index: rank for rank, index in enumerate(objects)}
        self._by_child: dict[Mask, dict[str, set[int]]] = {}

    def like(self, mask: Mask, samples: list[Value]) -> list[int]:
        """In their first order, those that agree with one of `samples` in each child of `mask`."""
        if not mask:
            return list(self._objects)
        children = [(child,) for child in mask]
        found: set[int] = set()
        for texts in {tuple(self._sign(child, sample) for child in children) for sample in samples}:
            found |= set.intersection(*sorted(map(self._having, children, texts), key=len))
        return sorted(found, key=self._ranks.__getitem__)

    def _having(self, child: Mask, text: str) -> set[int]:
        if child not in self._by_child:
            by_text = self._by_child[child] = defaultdict(set)
            for index, item in self._objects.items():
                by_text[self._sign(child, item)].add(index)
        return self._by_child[child][text]


def _size(mask: Mask) -> int:
    return sum(1 + _size(inner or ()) for _, inner in mask)
