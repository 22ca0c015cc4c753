"""Finds the resource that an attribute refers to: a parent in the path, or a foreign key."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from inflection import singularize

from restprov.authoring.samples.texts import kinds_named
from restprov.mapping.language.template import Template
from restprov.mapping.model import Attribute, Entry
from restprov.redaction.masks import may_name_secret

_DECLARED = re.compile(r"refers to (\w+)\.(\w+)")
_SUFFIX = re.compile(r"_(id|uuid|name|slug)$")
LOOKS_LIKE_ID = re.compile(r"(^|_)(u?u?id|pk)s?$")
_QUANTITY = re.compile(
    r"(?i)(\b|_)(count|number|num|amount|total|size|length|width|height|depth|weight|limit|quota|capacity"
    r"|min(imum)?|max(imum)?|threshold|percent(age)?|rate|priority|position|port|ttl|age|time(out)?|interval"
    r"|duration|delay|period|ms|(milli)?second|minute|hour|day|year|byte|[kmgt]i?b|memory|cpu"
    r"|price|cost|ratio|factor|score|latitude|longitude)s?(\b|_)"
)
# What a refusal may call any object or its ID, whatever resources there are.
_ANY_THING = {
    "entity",
    "entry",
    "error",
    "field",
    "id",
    "item",
    "key",
    "object",
    "record",
    "resource",
    "type",
    "value",
}
_AFTER_NOUN = {
    *("id", "uuid", "pk", "identifier", "key", "name", "slug", "object", "instance", "record", "not", "no"),
    *(singularize(word) for word in ("does", "is", "was", "has", "exists")),
    *("do", "don", "doesn", "isn", "wasn", "are", "were", "could", "couldn", "can", "cannot", "must", "or"),
    *("found", "unknown", "invalid", "specified", "given", "provided", "matching", "that", "you", "to"),
}
_PERSON = re.compile(r"(^|_)(owner|author|assignee|reporter|manager|lead|member)$")
_LIMITS = {"enum", "const", "maximum", "exclusiveMaximum", "multipleOf"}
# Some documents give each integer the limit of its type.
_LARGEST_ID = 2**31 - 1


class Reference(NamedTuple):
    resource: str
    attribute: str


class References:
    """The references among a mapping's resources."""

    def __init__(self, resources: Iterable[Entry]) -> None:
        self.resources = {entry.name: entry for entry in resources}
        # Under `site` are `site` and `dcim_site`. With no underscores, `phase1` finds `phase_1` too.
        self._by_ending: dict[str, list[Entry]] = {}
        for entry in self.resources.values():
            words = entry.name.split("_")
            for start in range(len(words)):
                self._by_ending.setdefault("".join(words[start:]), []).append(entry)
        self._items: dict[tuple[str, ...], list[tuple[Entry, Template]]] = {}
        for entry in sorted(self.resources.values(), key=lambda entry: len(entry.name)):
            for operation in ("read", "delete"):
                for request in entry.requests.get(operation, ())[:1]:
                    self._items.setdefault(_shape(request.path), []).append((entry, request.path))

    def of(self, entry: Entry, attribute: Attribute) -> Reference | None:
        """Return what the attribute, or each of its elements, refers to."""
        for found in self._candidates(entry, attribute):
            target = self.resources.get(found.resource)
            kept = {a.name: a.type.kind for a in target.attributes if not a.write_only} if target else {}
            # One path may name a parent by its number, where the parent's own takes a key.
            if attribute.type.kind == kept.get("id") == "integer" and kept.get(found.attribute) == "string":
                return found._replace(attribute="id")
            if found.attribute in kept:
                return found
        return None

    def mentioned(self, entry: Entry, words: list[str]) -> list[Entry]:
        """Return the other resources that these words of a sentence name, those with most words first.

        A name has to end its phrase, since a domain administrator is no domain.
        """
        ends = (end for end, word in enumerate([*words, "id"]) if word in _AFTER_NOUN)
        spans = [(start, end) for end in ends for start in range(max(end - 3, 0), end)]
        spans.sort(key=lambda span: span[0] - span[1])
        names = ("_".join(words[start:end]) for start, end in spans)
        named = (other for name in names if name not in _ANY_THING for other in self._named(entry, name))
        return list({other.name: other for other in named if other.name != entry.name}.values())

    def _candidates(self, entry: Entry, attribute: Attribute) -> Iterator[Reference]:
        if declared := _declared(attribute):
            yield declared
        elif attribute.name == "id" and len(attribute.lineage) > 1:
            yield from self._whole_objects(entry, singularize(attribute.lineage[-2]))
        elif attribute.type.innermost.kind in ("string", "integer") and attribute.type.kind != "map":
            yield from self._parents(entry, attribute)
            yield from self._beside(entry, attribute)
            yield from self._by_name(entry, attribute)
        elif attribute.type.kind == "dynamic":
            yield from self._whole_objects(entry, attribute.name)

    def _whole_objects(self, entry: Entry, name: str) -> Iterator[Reference]:
        """Yield the IDs of the resources that a value of this name may be an object of, or stand for one."""
        named = (other for other in self._named(entry, name) if len(other.identity) == 1)
        yield from (Reference(other.name, other.identity[0]) for other in named if other.name != entry.name)

    def _beside(self, entry: Entry, attribute: Attribute) -> Iterator[Reference]:
        """Yield the resources that another part of the path refers to, and whose identity has this name."""
        for other in (a for a in entry.attributes if a.in_path) if attribute.in_path else ():
            target = self.resources.get((_declared(other) or Reference("", "")).resource)
            if target and attribute.name in target.identity[:-1]:
                yield Reference(target.name, attribute.name)

    def _parents(self, entry: Entry, attribute: Attribute) -> Iterator[Reference]:
        """Yield the resources whose own path is a start of this one's, and has this placeholder."""
        for request in entry.requests["create"][:1] if len(attribute.lineage) == 1 else ():
            names, shape = [p.attribute for p in request.path.placeholders], _shape(request.path)
            if attribute.name not in names:
                continue
            index = names.index(attribute.name)
            for length in range(1, len(shape)):
                for parent, path in self._items.get(shape[:length], ()):
                    own = [placeholder.attribute for placeholder in path.placeholders]
                    if parent.name != entry.name and index < len(own) and shape[length - 1] == "{}":
                        yield Reference(parent.name, own[index] or "")

    def _by_name(self, entry: Entry, attribute: Attribute) -> Iterator[Reference]:
        """Yield the resources that names such as `site`, `site_id` and `parent_site_name` point to."""
        name = _Name.of(attribute)
        if _holds_plain_value(entry, attribute, name):
            return
        is_own_parent = name.stem == "parent" and not attribute.required
        is_number = attribute.type.innermost.kind == "integer"
        for other in [entry] if is_own_parent else self._targets(entry, attribute, name):
            is_integer = {a.name: a.type.kind == "integer" for a in other.attributes}
            keys = _likely_keys(other, attribute, name)
            yield from (Reference(other.name, key) for key in keys if is_integer.get(key) is is_number)

    def _targets(self, entry: Entry, attribute: Attribute, name: "_Name") -> list[Entry]:
        """Return the resources that the name may stand for. The surer it is a key, the looser the match."""
        stem, is_uuid = name.stem, holds_uuid(attribute)
        is_number = attribute.type.innermost.kind == "integer" and not is_quantity(attribute)
        is_key = attribute.required and (is_uuid or is_number)
        # With `owner_type: [host, service]` beside it, a sample's `owner_id` is a host's.
        kinds = (
            a for a in entry.attributes if a.required and a.name == f"{stem}_type" and name.suffix == "id"
        )
        first = next((str(choice) for kind in kinds for choice in value_rules(kind).get("enum", ())), stem)
        named = self._named(entry, stem) or self._named(entry, first.lower())
        if not named and (is_uuid or name.suffix == "id"):
            named = self._compounds(stem)
        if name.suffix or is_key:
            named += [other for other in self.resources.values() if stem.endswith(f"_{other.name}")]
        if is_key and _PERSON.search(stem):
            named += self._named(entry, "user")
        if is_key and not name.suffix and stem == entry.name:  # As a language's `language` says which it is.
            named += self._named(entry, f"{stem}_type")
        # The first object of a kind has no other to refer to.
        is_needed = attribute.required or attribute.lineage == tuple(entry.identity[-1:])
        return [other for other in named if not (is_needed and other.name == entry.name)]

    def _compounds(self, stem: str) -> list[Entry]:
        """Return the resources whose last word ends so after another, as a `mealplan` is a `plan`."""
        pattern = re.compile(rf"[a-z]{{4}}{re.escape(stem)}$")
        return [other for other in self.resources.values() if len(stem) > 3 and pattern.search(other.name)]

    def _named(self, entry: Entry, stem: str) -> list[Entry]:
        """Return the resources whose name ends so, the nearest to `entry` first."""

        def nearness(other: Entry) -> tuple[bool, int, int]:
            return other.name != stem, -shared_words(other.name, entry.name), len(other.name)

        return sorted(self._by_ending.get(stem.replace("_", ""), ()), key=nearness)


class _Name(NamedTuple):
    """An attribute's name in the singular, as what it names and by which key: `site` and `id`."""

    stem: str
    suffix: str

    @classmethod
    def of(cls, attribute: Attribute) -> "_Name":
        name = singularize(attribute.name) if attribute.type.inner else attribute.name
        name = name.replace("username", "user_name")
        name = re.sub("_(identifier|pk)$", "_id", name) if attribute.in_path else name
        found = _SUFFIX.search(name)
        return cls(name[: found.start()], found[1]) if found else cls(name, "")


def _holds_plain_value(entry: Entry, attribute: Attribute, name: _Name) -> bool:
    """Whether it names no object of one kind, even if it is called like a resource."""
    is_number, rules = attribute.type.innermost.kind == "integer", attribute.validate or {}
    if _is_limited(attribute):
        return True
    if name.suffix:
        # A user's `username` is its own, even where another path makes users too.
        is_own = (
            name.suffix == "name" and f"_{entry.name}".endswith(f"_{name.stem}") and not attribute.in_path
        )
        # With `owner_type` beside it, `owner_id` may name an object of any kind.
        has_kind = any(a.name == f"{name.stem}_type" and names_kind(a) for a in entry.attributes)
        return is_own or (is_number and has_kind)
    is_parent = attribute.name in entry.requests["create"][0].path.attributes
    if may_name_secret(name.stem) and not (is_number or is_parent or holds_uuid(attribute)):
        return True  # An `api_key` is its own, or one for some other service.
    # An optional text such as `label` is too often just text.
    is_text = not (attribute.required or holds_uuid(attribute) or _reads_id(attribute))
    is_text = not is_number and (is_text or bool(kinds_named(attribute.name)))
    is_amount, is_choice = rules.get("minimum") == 0, "|" in rules.get("pattern", "")
    return not attribute.in_path and (is_text or is_amount or is_choice)


def _likely_keys(target: Entry, attribute: Attribute, name: _Name) -> list[str]:
    """Name the target's attributes that may have the value, the likeliest first."""
    spelled = [f"{name.stem}{name.suffix}", name.suffix] if name.suffix else []
    if name.suffix in ("name", "slug") and not attribute.in_path:
        return [*spelled, *(key for key in target.identity[-1:] if target.attribute(key).required)]
    return [*spelled, *target.identity[-1:], "id"]


def holds_uuid(attribute: Attribute) -> bool:
    return value_rules(attribute).get("format") == "uuid"


def _is_limited(attribute: Attribute) -> bool:
    """Whether its rules list its values or give an upper limit, as those of no foreign key do."""
    rules = value_rules(attribute)
    return "enum" in rules or rules.get("maximum", _LARGEST_ID) < _LARGEST_ID


def value_rules(attribute: Attribute) -> dict[str, Any]:
    """Return the rules for each of its elements, or else its own."""
    rules = attribute.validate or {}
    return rules.get("items") or rules


def is_membership(entry: Entry) -> bool:
    """Whether its object only ties others together, which its path names."""
    named = [entry.attribute(name) for name in entry.identity]
    is_tie = len(named) > 1 and all(a.in_path and _declared(a) for a in named)
    return is_tie and "delete" in entry.requests


def looks_like_id(attribute: Attribute) -> bool:
    """Whether it seems to name another object, so that a made-up value might name somebody's."""
    is_named_so = LOOKS_LIKE_ID.search(attribute.name) and not _is_limited(attribute)
    return bool(is_named_so or _reads_id(attribute) or _declared(attribute))


def _reads_id(attribute: Attribute) -> bool:
    return attribute.read is not None and attribute.read.text.endswith("id")


def may_be_id(attribute: Attribute) -> bool:
    """Whether it looks like an ID, or is a number that nothing shows to be a quantity.

    Many documents describe a foreign key, such as `keeper`, only as an integer or a number.
    """
    is_number = attribute.type.innermost.kind in ("integer", "number")
    return looks_like_id(attribute) or (is_number and not is_quantity(attribute))


def is_quantity(attribute: Attribute) -> bool:
    """Whether its name, its limits or its default show that a number in it names no object."""
    if attribute.type.kind == "map":
        return True
    rules = value_rules(attribute)
    # Many IDs have the minimum 1.
    has_limits = rules.get("minimum", 1) != 1 or not _LIMITS.isdisjoint(rules)
    is_count = attribute.type.kind in ("integer", "number") and singularize(attribute.name) != attribute.name
    has_default = any(value for value in (*attribute.clear, attribute.default))
    # A list such as `limit_tracks` holds what its last word names.
    name = attribute.name.rpartition("_")[2] if attribute.type.inner else attribute.name
    return bool(has_limits or is_count or has_default or _QUANTITY.search(name))


def names_kind(attribute: Attribute) -> bool:
    """Whether it seems to say what kind of object another attribute refers to, as `parent_type` does."""
    is_open = attribute.type.innermost.kind == "string" and "enum" not in value_rules(attribute)
    return is_open and bool(re.search(r"_types?$", attribute.name)) and not kinds_named(attribute.name)


def shared_words(one: str, other: str) -> int:
    """Count the words that two resources' names start with alike. Mostly they name parents."""
    return len(
        [*takewhile(lambda pair: pair[0] == pair[1], zip(one.split("_"), other.split("_"), strict=False))]
    )


def _declared(attribute: Attribute) -> Reference | None:
    found = _DECLARED.fullmatch(str((attribute.validate or {}).get("$comment", "")))
    return Reference(*found.groups()) if found else None


def _shape(path: Template) -> tuple[str, ...]:
    text = "".join(part if isinstance(part, str) else "{}" for part in path.parts)
    return tuple(text.partition("?")[0].strip("/").split("/"))
