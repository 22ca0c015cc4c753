"""Other values for a place in a sample that the API has complained of."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from restprov.authoring.samples.draft import Filler, collected
from restprov.authoring.samples.references import looks_like_id, may_be_id, value_rules
from restprov.authoring.samples.texts import PREFIX, choices
from restprov.authoring.samples.unused_ids import NOT_FOUND, shows_quantity
from restprov.authoring.samples.values import Maker, key_of
from restprov.authoring.verify.complaints import REQUIRED, Complaint, missing_keys
from restprov.authoring.verify.lookups import Lookups
from restprov.authoring.verify.object_kinds import kind_and_id, kinds_of_object
from restprov.authoring.verify.referents import Proposal, Referents
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.slots import Slot
from restprov.authoring.verify.trial import Trial
from restprov.authoring.yaml_edits import with_value
from restprov.mapping.model import Attribute
from restprov.mapping.source_location import Steps
from restprov.values.documents import ABSENT
from restprov.values.types import DYNAMIC

# Above the numbers that a draft has used.
_FIRST_NUMBER = 60
_MOST_CANDIDATES = 12
_NO_TEXT = re.compile(r"(?i)\b(list|array|dict(ionary)?|object|integer|number)\b")


class Alternatives:
    """Proposes values for one sample."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        siblings = [s.name for s in trial.shared.samples.values() if s.resource == trial.sample.resource]
        self._next = count(_FIRST_NUMBER * (1 + siblings.index(trial.sample.name)))
        # By slot, the number that its values are made from, so that asking again gives the same ones.
        self._numbers: defaultdict[Steps, int] = defaultdict(self._next.__next__)
        self._maker = Maker(trial.sample.name, self._next)
        self.referents = Referents(trial)
        self.lookups = Lookups(trial)
        self._filler = Filler(self._maker, self.referents.first, is_base=True)

    def values(self, complaint: Complaint, siblings: list[Slot], values: Values) -> Iterator[Proposal]:
        """Yield proposals, the likeliest first. Each gives values to one slot, or to two that go together."""
        slot, text, rest = complaint
        attribute, old = slot.attribute, slot.get(values)
        if pair := kind_and_id(slot, siblings, text):
            yield from kinds_of_object(self._trial, self.referents.made, *pair, text)
        elif attribute.children:
            yield from ([(slot, new)] for new in self._objects(slot, rest, values))
        elif self.referents.is_reference(slot, values):
            yield from self.referents.proposals(complaint, siblings, values)
        else:
            yield from self.referents.mentioned(complaint, values)
            is_wanted = attribute.required or (old is ABSENT and REQUIRED.search(text))
            if is_wanted and "enum" not in value_rules(attribute) and not slot.is_key:
                yield from ([(slot, new)] for new in self.lookups.values(slot, values) if new != old)
            yield from self.referents.of_any_kind(complaint)
            yield from self._made_up(complaint, old) if _may_make_up(attribute, text) else ()

    def _made_up(self, complaint: Complaint, old: Any) -> Iterator[Proposal]:
        slot, text, _ = complaint
        yield from self._keys(complaint, old) if isinstance(old, dict) and not slot.is_key else ()
        names = [
            collected(slot.attribute.type, one) for one in self.referents.names(slot.attribute, text, old)
        ]
        candidates = [*islice(self._candidates(slot, text), _MOST_CANDIDATES)]
        ordered = names + candidates if NOT_FOUND.search(text) else candidates + names
        yield from ([(slot, new)] for new in ordered if new != old)

    def _keys(self, complaint: Complaint, old: dict[str, Any]) -> Iterator[Proposal]:
        """Yield changes to the keys of a map or a document."""
        slot, text, rest = complaint
        for key in (slot.key(name) for name in rest[-1:] or missing_keys(text) if name not in old):
            if REQUIRED.search(text):
                yield [(key, next(self._candidates(key, "")))]
        for key in map(slot.key, choices(text) or missing_keys(text)):
            yield [(slot, {key.attribute.name: next(self._candidates(key, ""))})]
        if PREFIX in old and len(old) > 1:
            yield [(slot.key(PREFIX), ABSENT)]

    def taken(self, values: Values, proposal: Proposal) -> Values:
        for slot, value in proposal:
            values = self._put(values, slot, value)
        return values

    def _put(self, values: Values, slot: Slot, value: Any) -> Values:
        """Set a slot, with what the objects around it require."""
        if value is not ABSENT and slot.parent and slot.parent.get(values) is ABSENT:
            outer = slot.parent.attribute
            values = self._put(
                values, slot.parent, collected(outer.type, self._filler.attributes(outer.children))
            )
        return slot.put(values, value)

    def _candidates(self, slot: Slot, hint: str) -> Iterator[Any]:
        attribute = slot.attribute
        # In a document, a key holds text unless the API asks for something else.
        if slot.is_key and slot.parent and not slot.parent.attribute.type.inner and _NO_TEXT.search(hint):
            attribute = attribute._replace(type=DYNAMIC)
        return self._maker.candidates(attribute, hint, self._numbers[slot.steps])

    def _objects(self, slot: Slot, keys: tuple[str, ...], values: Values) -> Iterator[Any]:
        """Yield the object with what it requires, and then with each optional child in turn.

        `keys` are names that the API misses somewhere inside it.
        """
        attribute, old = slot.attribute, slot.get(values)
        # With numbers of its own, so that asking again gives the same, and the proposals come to an end.
        maker = Maker(self._trial.sample.name, count(self._numbers[slot.steps]))
        filler = self._filler._replace(maker=maker)
        least = collected(attribute.type, filler.attributes(attribute.children))
        if old is ABSENT:
            yield least
        start = least if old is ABSENT else old
        first = [0] * (attribute.type.kind in ("list", "set")) + ["one"] * (attribute.type.kind == "map")
        for child in sorted(attribute.children, key=lambda child: bool(child.children)):
            if keys and child.type.kind in ("map", "dynamic", "json") and not child.children:
                value = next(self._maker.candidates(key_of(child, keys[-1]), number=_FIRST_NUMBER))
                yield with_value(start, (*first, child.name), {keys[-1]: value})
            elif child.optional and (value := filler.value(child)) is not None:
                yield with_value(start, (*first, child.name), value)


def _may_make_up(attribute: Attribute, text: str) -> bool:
    """Whether no made-up value can name somebody's object. A refusal's `text` may show a quantity."""
    if shows_quantity(text):
        return not looks_like_id(attribute)
    return not may_be_id(attribute)
