"""Other objects for a sample to refer to, where the API has refused a reference or misses one.

Each is an earlier sample's object, or a spare that is made for this sample. None was there before the run.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, takewhile
from typing import Any

from inflection import singularize

from restprov.authoring.samples.draft import collected
from restprov.authoring.samples.references import holds_uuid, looks_like_id, shared_words
from restprov.authoring.samples.texts import DOMAIN, PREFIX
from restprov.authoring.samples.unused_ids import NOT_FOUND, is_unused_id
from restprov.authoring.samples.values import NAME
from restprov.authoring.verify.complaints import DUPLICATE, UUID, Complaint, words_of
from restprov.authoring.verify.configurations import has_reference, redirected, referred_samples
from restprov.authoring.verify.memberships import members
from restprov.authoring.verify.samples import Sample, Values
from restprov.authoring.verify.slots import Slot
from restprov.authoring.verify.trial import Trial
from restprov.mapping.model import Attribute

_MOST_NAMES = 6
_MOST_MEMBERS = 3
_MOST_VARIANTS = 12
# The words of a refusal that say what it hasn't found.
_OPENING_WORDS = 12
# What follows these is something else, as in "No such device at this site".
_AFTER_SUBJECT = {"at", "by", "for", "from", "in", "match", "named", "of", "on", "under", "with", "within"}
_NO_SUCH = re.compile(rf"{NOT_FOUND.pattern}|\bno [\w ]{{1,40}} (with|named|match|found)")
# As in "The shelf that holds it", but not "The shelf keeper".
_SUBJECT = re.compile(r"(?i)(?:the|an?) (\w+)(?: (?:that|this|which|to|it)(?: \w+){0,4})?\.?$")
# A shorter word may be in a sentence and a choice by chance.
_TELLING_LENGTH = 5
# Values for one slot, or for several that go together.
Proposal = list[tuple[Slot, Any]]


class Referents:
    """Proposes references for one sample."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self._shared = trial, trial.shared
        earlier = [trial.shared.samples[name] for name in trial.shared.earlier_than(trial.sample)]
        # By a reference to an object's name, the one to its ID that it has replaced.
        self._by_id: dict[str, Any] = {}
        # Those with no update go first, since they stay as they are.
        self.made = sorted(
            (s for s in earlier if s.name in trial.shared.made), key=lambda s: s.created != s.updated
        )

    def is_reference(self, slot: Slot, values: Values) -> bool:
        """Whether the slot refers to a sample, or the mapping says which resource it would refer to."""
        return has_reference(slot.get(values)) or bool(self._target(slot.attribute))

    def first(self, attribute: Attribute) -> str | None:
        """Return the likeliest reference for an attribute, among the objects that are made."""
        target = self._target(attribute)
        return next(self._texts(*target, may_make=False), None) if target else None

    def proposals(self, complaint: Complaint, siblings: list[Slot], values: Values) -> Iterator[Proposal]:
        """Yield other references for a slot that `is_reference`, the likeliest first."""
        slot, text, _ = complaint
        if (_NO_SUCH.search(text) or slot.attribute.in_path) and (
            by_id := self._by_id.get(str(slot.get(values)))
        ):
            values = slot.put(values, by_id)  # Its name did no better, so other objects go by ID again.
        attribute, old = slot.attribute, slot.get(values)
        through = members(self._trial, attribute) if has_reference(old) else ()
        yield from _each(slot, islice(through, _MOST_MEMBERS))
        yield from self.mentioned(complaint, values)
        yield from self.of_any_kind(complaint)
        yield from _each(slot, self._by_name(attribute, old, text))
        yield from self._other_objects(complaint, siblings, values)
        if self._is_dispensable(slot, values):
            return
        if target := self._target(attribute):
            yield from _each(slot, self._texts(*target, may_make=bool(text)))
        yield from _each(slot, self.names(attribute, text, old))
        for name in sorted(referred_samples(old)) if text and not _is_taken(text) else ():
            for changes in islice(self._variants(name, text), _MOST_VARIANTS):
                if spare := self._shared.make_spare(self._trial, name, str(changes), changes):
                    yield [(slot, redirected(old, name, spare))]

    def mentioned(self, complaint: Complaint, values: Values) -> Iterator[Proposal]:
        """Yield references to what the API says it hasn't found, as in "No Maker matches that ID"."""
        slot, text, _ = complaint
        type_ = slot.attribute.type
        if (
            type_.innermost.kind not in ("string", "integer")
            or type_.kind == "map"
            or not _NO_SUCH.search(text)
        ):
            return
        known = {self._shared.samples[name].resource for name in referred_samples(slot.get(values))}
        opening = words_of(re.sub(rf"(?i){PREFIX}[\w-]*|{UUID.pattern}", "", text))[:_OPENING_WORDS]
        words = [*takewhile(lambda word: word not in _AFTER_SUBJECT, opening)]
        named = partial(self._trial.sample.references.mentioned, self._trial.revision.entry)
        described = _SUBJECT.match(slot.attribute.description) if is_unused_id(slot.get(values)) else None
        subject = words_of(described[1]) if described else []
        # Only the likeliest, since the number of one kind of object may be that of somebody's of another.
        for entry in (named(words) or named(subject))[:1]:
            yield from _each(slot, self._in_domain_of(entry.name, slot.get(values)))
            for key in entry.identity[-1:] if entry.name not in known else ():
                yield from _each(slot, islice(self._texts(entry.name, key, may_make=True), 1))

    def of_any_kind(self, complaint: Complaint) -> Iterator[Proposal]:
        """Yield references to objects of several kinds, for a required UUID that the API hasn't found."""
        slot, text, _ = complaint
        is_wanted = holds_uuid(slot.attribute) and slot.attribute.required
        if is_wanted and _NO_SUCH.search(text) and not self._target(slot.attribute):
            yield from _each(slot, islice(self._uuids(), _MOST_VARIANTS))

    def _in_domain_of(self, resource: str, old: Any) -> Iterator[str]:
        """Yield a made-up host or mail address, moved into the domain that such an object is named after."""
        if not (isinstance(old, str) and old.endswith(DOMAIN)):
            return
        for reference in islice(self._texts(resource, "name", may_make=True), 1):
            (sample,) = referred_samples(reference)
            if str(self._shared.made[sample].get("name")).rstrip(".").endswith(f".{DOMAIN}"):
                yield old.removesuffix(DOMAIN) + reference

    def _uuids(self) -> Iterator[str]:
        """Yield a reference to one object of each other resource, if its ID can't be somebody else's too."""
        own = self._trial.sample.resource
        samples = {s.resource: s for s in reversed(self.made) if s.resource != own}.values()
        for sample in sorted(samples, key=lambda s: -shared_words(s.resource, own)):
            for key in sample.revision.entry.identity[-1:]:
                if UUID.fullmatch(str(self._shared.made[sample.name][key])):
                    yield f"{{{sample.name}.{key}}}"

    def names(self, attribute: Attribute, text: str, old: Any) -> Iterator[str]:
        """Yield the names of earlier objects, in case the text has to name one. The likeliest go first."""
        trial, referred = self._trial, referred_samples(old)
        is_free = not (looks_like_id(attribute) or {"format", "enum"} & (attribute.validate or {}).keys())
        if not is_free or attribute.type.innermost.kind != "string" or attribute.type.kind == "map":
            return
        words = {singularize(word) for word in re.findall("[a-z]+", f"{attribute.name} {text[:40]}".lower())}

        def nearness(sample: Sample) -> tuple[bool, bool, int]:
            is_mentioned = sample.resource.rpartition("_")[2] in words
            return (
                sample.name not in referred,
                not is_mentioned,
                -shared_words(sample.resource, trial.sample.resource),
            )

        for sample in sorted(self.made, key=nearness)[:_MOST_NAMES]:
            own = [
                name
                for name, value in sample.created.items()
                if NAME.search(name) and not has_reference(value)
            ]
            if sample.resource.rpartition("_")[2] == singularize(attribute.name):
                ids = (a for a in sample.revision.mapper.identity[-1:] if a.type.kind == "string")
                own[:0] = [a.name for a in ids if a.name not in own[:1]]
                yield from (f"{{{sample.name}.{name}}}" for name in own[:2])
            else:
                yield from (f"{{{sample.name}.{name}}}" for name in own[:1])
        for parent in sorted(trial.sample.needs & trial.shared.made.keys()) if not attribute.in_path else ():
            defaults = (
                name for name, value in trial.shared.made[parent].items() if value and isinstance(value, str)
            )
            yield from (f"{{{parent}.{name}}}" for name in defaults if name.startswith("default_"))

    def parents(self, values: Values) -> set[str]:
        """Name the samples that the referred ones refer to in turn."""
        standing = self._shared.standing
        referred = (standing[name] for name in referred_samples(values) if name in standing)
        return {name for trial in referred for name in trial.ancestors}

    def apart(self, values: Values) -> Values:
        """Return the values with a spare for each required reference, but for parents of the others.

        This is for a sample that has no name to tell it from an earlier one. With one spare it would be
        accepted, but what the two still share might clash if a configuration made them in another order.
        """
        required = [values.get(a.name) for a in self._trial.revision.entry.attributes if a.required]
        for name in sorted(referred_samples(required) - self.parents(values)):
            if spare := self._shared.make_spare(self._trial, name, "", {}):
                values = redirected(values, name, spare)
        return values

    def _target(self, attribute: Attribute) -> tuple[str, str] | None:
        trial = self._trial
        return trial.sample.references.of(trial.revision.entry, attribute) if attribute.lineage else None

    def _texts(self, resource: str, key: str, *, may_make: bool) -> Iterator[str]:
        """Yield a reference to each object of the resource. With none so far, it `may_make` a spare."""
        names = [sample.name for sample in self.made if sample.resource == resource]
        if may_make and not names:
            models = (s.name for s in self._shared.samples.values() if s.resource == resource)
            spares = (self._shared.make_spare(self._trial, name, "", {}) for name in islice(models, 1))
            names = [*filter(None, spares)]
        return (f"{{{name}.{key}}}" for name in names)

    def _by_name(self, attribute: Attribute, old: Any, text: str) -> Iterator[str]:
        """Yield the name of the object that the API hasn't found by its ID."""
        is_open = attribute.type.innermost.kind == "string" and "format" not in (attribute.validate or {})
        is_open = is_open and not attribute.encode
        # A wrong key in a path may get a page that says nothing.
        is_missed = _NO_SUCH.search(text) or attribute.in_path
        for sample in sorted(referred_samples(old)) if is_open and is_missed else ():
            if "name" in self._shared.samples[sample].created:
                self._by_id[str(collected(attribute.type, f"{{{sample}.name}}"))] = old
                yield f"{{{sample}.name}}"

    def _other_objects(self, complaint: Complaint, slots: list[Slot], values: Values) -> Iterator[Proposal]:
        """Yield references to another object of that resource, for all slots that refer to this one.

        A spare goes first, since nothing else uses or changes it.
        """
        slot, shared = complaint.slot, self._shared
        is_dispensable = self._is_dispensable(slot, values)
        for name in sorted(referred_samples(slot.get(values))):
            together = [
                s
                for s in slots
                if not s.attribute.children and not s.is_key and name in referred_samples(s.get(values))
            ]
            if slot not in together or (is_dispensable and not _is_taken(complaint.text)):
                continue
            changes = _asked_of(shared.standing.get(name), complaint.text)
            if changes and (spare := shared.make_spare(self._trial, name, str(slot.steps), changes)):
                yield [(slot, redirected(slot.get(values), name, spare))]
            if spare := shared.make_spare(self._trial, name, "", {}):
                # Two ends that are the same object may be what the API objects to.
                if sum(s.get(values) == slot.get(values) for s in together) > 1:
                    yield [(slot, redirected(slot.get(values), name, spare))]
                yield [(s, redirected(s.get(values), name, spare)) for s in together]
            resource = shared.samples[name].resource
            for other in (s.name for s in self.made if s.resource == resource and s.name != name):
                if not is_dispensable:
                    yield [(s, redirected(s.get(values), name, other)) for s in together]

    def _variants(self, name: str, text: str, *, of_parents: bool = True) -> Iterator[Values]:
        """Yield changes that make another kind of the sample's object, since only some kinds may do.

        Where the refusal speaks of that object's own parent, as of a device's type, its kinds go first.
        """
        if not (other := self._shared.standing.get(name)):
            return
        for attribute, value in other.created.items() if of_parents else ():
            if not set(words_of(attribute)) <= set(words_of(text)):
                continue
            for parent in sorted(referred_samples(value)):
                for changes in self._variants(parent, text, of_parents=False):
                    if spare := self._shared.make_spare(self._trial, parent, str(changes), changes):
                        yield {attribute: redirected(value, parent, spare)}
        for flag in (a for a in other.revision.entry.attributes if a.configurable and a.type.kind == "bool"):
            stem = flag.name.rpartition("_")[2]
            # As in "Cannot assign an inactive user".
            if len(stem) >= _TELLING_LENGTH and stem in text.lower():
                yield {flag.name: not self._shared.made[name][flag.name]}
        kinds = [a for a in other.revision.entry.attributes if a.configurable and _choices(a)]
        for kind in sorted(kinds, key=lambda a: not re.search(r"(^|_)(type|kind|role|mode)$", a.name)):
            now = self._shared.made[name][kind.name]
            yield from ({kind.name: choice} for choice in _choices(kind) if choice and choice != now)

    def _is_dispensable(self, slot: Slot, values: Values) -> bool:
        """Whether it is a reference that the sample had better lose than aim at an object that changes."""
        is_drafted = has_reference(slot.get(values)) and has_reference(slot.get(self._trial.sample.created))
        return is_drafted and slot.attribute.optional and not slot.attribute.in_path


def _is_taken(text: str) -> bool:
    """Whether a refusal says that the object is in use. One that can't find it may speak of unique keys."""
    return bool(DUPLICATE.search(text)) and not _NO_SUCH.search(text)


def _each(slot: Slot, texts: Iterator[str]) -> Iterator[Proposal]:
    return ([(slot, collected(slot.attribute.type, text))] for text in texts)


def _choices(attribute: Attribute) -> list[Any]:
    return list((attribute.validate or {}).get("enum", []))


def _asked_of(other: Trial | None, text: str) -> Values:
    """Return the choice that a refusal seems to ask of an object which the sample refers to.

    It names the attribute or its present value, and has a word of the wanted one.
    """
    words = re.findall("[a-z]+", re.sub(rf"{PREFIX}[\w-]*", "", text.lower()))
    said = f"_{'_'.join(words)}_"
    for attribute in other.revision.entry.attributes if other else ():
        old = other.created.get(attribute.name) if other else None
        if not (attribute.configurable and (f"_{attribute.name}_" in said or f"_{old}_".lower() in said)):
            continue
        known = {*attribute.name.split("_"), *str(old).lower().split("-")}
        telling = {word for word in words if len(word) >= _TELLING_LENGTH} - known
        for choice in _choices(attribute):
            if telling.intersection(re.findall("[a-z]+", str(choice).lower())):
                return {attribute.name: choice}
    return {}
