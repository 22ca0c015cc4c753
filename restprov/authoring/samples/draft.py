"""Drafts a sample for each resource of a mapping. It makes no request.

A sample that sets everything makes a poor parent: its flags may turn features off, and its update may replace
it. So each resource that others refer to also gets a *base* sample, with only what it requires.
"""

import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from graphlib import TopologicalSorter
from itertools import count, islice
from typing import Any, NamedTuple

from restprov.authoring.samples.references import (
    References,
    is_membership,
    looks_like_id,
    may_be_id,
    names_kind,
)
from restprov.authoring.samples.safety import is_setting, may_lock_out, may_vary, overwrite_risk
from restprov.authoring.samples.unused_ids import is_unused_id
from restprov.authoring.samples.values import NAME, Maker
from restprov.mapping.catalog import Mapping
from restprov.mapping.model import Attribute, Attributes, Entry, attribute_at, descendants
from restprov.values.types import PRIMITIVES, Type

# Optional attributes are set down to this depth. Below it, most choose between alternatives.
_OPTIONAL_DEPTH = 2
# What tells objects apart, so that two without it may clash.
_TELLING = ("name", "title", "email")
_ONLY_FOR = re.compile(r"Only for `.+?`\.")
# Flags that lock an object, or that make demands of others.
_BLOCKING = re.compile(r"(^|_)(archived|immutable|locked|required(_on|_for)?|unique)$")
# From an attribute to the text that refers to another sample's value, if there is one.
Refer = Callable[[Attribute], str | None]


class Draft(NamedTuple):
    # By name, in an order in which each refers only to earlier ones.
    samples: dict[str, dict[str, Any]]
    # The resources that have no sample, each with the reason.
    skipped: dict[str, str]


class Filler(NamedTuple):
    """Gives values to the attributes of one sample."""

    maker: Maker
    refer: Refer
    is_base: bool = False
    # Whether an attribute names another resource's object, even if no sample can give one.
    is_foreign_key: Callable[[Attribute], bool] = lambda _: False

    def attributes(self, attributes: Attributes) -> dict[str, Any]:
        values = {a.name: self.value(a) for a in attributes if a.required or self._wants(a, attributes)}
        return _one_variant(attributes, {name: value for name, value in values.items() if value is not None})

    def value(self, attribute: Attribute) -> Any:
        """Return a value for the attribute, or None if there is no good one."""
        if attribute.children:
            # An object with another's ID only stands for that one, and its other values would change it.
            link = {c.name: text for c in attribute.children if c.name == "id" and (text := self.refer(c))}
            inner = link | self.attributes(tuple(c for c in attribute.children if c.required or not link))
            if attribute.optional and any(map(is_unused_id, inner.values())):
                return None
            if any(child.required and child.name not in inner for child in attribute.children):
                return None
            if inner:
                return collected(attribute.type, inner)
            if not attribute.required:
                return None
            is_list = attribute.type.kind in ("list", "set") and "minItems" not in (attribute.validate or {})
            return [] if is_list else collected(attribute.type, {})
        if reference := self.refer(attribute):
            return collected(attribute.type, reference)
        is_id = may_be_id(attribute) or self.is_foreign_key(attribute)
        if is_id and not attribute.required:
            return None
        if is_id and attribute.type.innermost.kind in ("integer", "number"):
            return collected(attribute.type, self.maker.unused_id())
        if may_be_id(attribute) and (attribute.validate or {}).get("format") == "uuid":
            return str(uuid.uuid4())
        return next(self.maker.candidates(attribute), None)

    def _wants(self, attribute: Attribute, siblings: Attributes) -> bool:
        """Whether to set an optional attribute. One that no read shows would prove nothing."""
        if not attribute.optional or attribute.local or attribute.deprecated is not None:
            return False
        if attribute.computed and attribute.sensitive:  # The API makes a better key, and a new one each time.
            return False
        if attribute.in_path or (attribute.name in _TELLING and len(attribute.lineage) == 1):
            return True
        # The API fills in an owner or a tenant. Another one may put the object out of our reach.
        if attribute.computed and attribute.sent == "update" and looks_like_id(attribute):
            return False
        id_name = re.sub("_type$", "_id", attribute.name)
        has_id_beside = id_name != attribute.name and any(other.name == id_name for other in siblings)
        is_choice = attribute.type.kind == "bool" or "enum" in (attribute.validate or {})
        if has_id_beside or (is_choice and _BLOCKING.search(attribute.name)):
            return False
        # Deep in an object, such a name ties it to something that has to do its part, such as a machine.
        if len(attribute.lineage) > 1 and attribute.name.endswith("_name"):
            return False
        if self.is_base:
            # A parent is of more use with its first contents, such as a repository with a commit, and with
            # the kinds of object that it admits.
            is_filling = attribute.type.kind == "bool" and re.search(r"(^|_)init", attribute.name)
            return bool(is_filling or (attribute.type.inner and attribute.name == "content_types"))
        is_alternative = attribute.children and len(attribute.lineage) >= _OPTIONAL_DEPTH
        is_shallow = len(attribute.lineage) <= _OPTIONAL_DEPTH and not is_alternative
        return is_shallow and attribute.returned == "always" and attribute.sent != "never"

    def mark(self, attributes: Attributes) -> dict[str, Any]:
        """Return one optional text, which sets an object apart from another that has only references."""
        full = self._replace(is_base=False)
        texts = (a for a in attributes if a.type.kind == "string" and a.sent != "update" and not a.sensitive)
        free = (a for a in texts if full._wants(a, attributes) and not (a.validate or {}).get("enum"))
        plain = (a for a in free if not (self.refer(a) or may_be_id(a) or names_kind(a)))
        return {a.name: value for a in islice(plain, 1) if (value := self.value(a)) is not None}

    def changes(self, attributes: Attributes, created: dict[str, Any], *, replacing: bool) -> dict[str, Any]:
        """Return another value for each attribute that an update can change in place, or is `replacing`."""
        changed: dict[str, Any] = {}
        for attribute in attributes:
            if (old := created.get(attribute.name)) is None or self.refer(attribute) or may_be_id(attribute):
                continue
            # Another type of object would need other values throughout.
            is_own_type = attribute.required and attribute.name.endswith("_type")
            if names_kind(attribute) or is_own_type or attribute.name in ("type", "kind"):
                continue
            if attribute.children and attribute.updatable and old != []:
                element = _element(attribute.type, old)
                inner = self.changes(attribute.children, element, replacing=False)
                changed |= {attribute.name: collected(attribute.type, element | inner)} if inner else {}
            elif (attribute.updatable or replacing) and not attribute.children:
                others = (new for new in self.maker.candidates(attribute) if new != old)
                changed |= {attribute.name: new} if (new := next(others, None)) is not None else {}
        return changed


def draft_samples(mapping: Mapping) -> Draft:
    return _Drafter(References(mapping.resources.values())).draft()


class _Drafter:
    def __init__(self, references: References) -> None:
        self._references = references
        self._resources = references.resources
        self._numbers: dict[str, Iterator[int]] = {name: count(2) for name in self._resources}
        self._bases: dict[str, dict[str, Any]] = {}
        # By sample, the base samples that it refers to.
        self._needs: dict[str, dict[str, None]] = {}
        self._skipped: dict[str, str] = {}
        for entry in self._resources.values():
            has_parent = any(references.of(entry, a) for a in entry.attributes if a.in_path)
            if (risk := overwrite_risk(entry)) and not has_parent:
                self._skipped[entry.name] = risk
            elif any(may_lock_out(entry, a) for a in entry.attributes if a.required):
                self._skipped[entry.name] = (
                    "a made-up value for a setting that it requires might lock you out"
                )
            elif not all(may_vary(entry, a) for a in entry.attributes if a.required):
                self._skipped[entry.name] = (
                    "no read shows a value that it requires, so that couldn't be restored"
                )
            elif name := self._unfilled(entry):
                self._skipped[entry.name] = f"no value was found that {name} allows"

    def _unfilled(self, entry: Entry) -> str | None:
        """Name a required attribute that would get no value. Its sample would make the whole file invalid."""
        filler = Filler(Maker(entry.name), lambda a: "{}" if self._references.of(entry, a) else None, True)
        return next((a.name for a in entry.attributes if a.required and filler.value(a) is None), None)

    def draft(self) -> Draft:
        full = {
            name: self._full(entry) for name, entry in self._resources.items() if name not in self._skipped
        }
        # `--fix` can refer to a member only if its membership comes first. One with more parents may be
        # what another needs, as a team's member is a member of the team's organization too.
        ties = [name for name in full if is_membership(self._resources[name])]
        first = {name: full[name] for name in sorted(ties, key=lambda name: -len(self._ancestors(name)))}
        return Draft({name: self._bases[name] for name in self._order()} | first | full, self._skipped)

    def _ancestors(self, sample: str) -> set[str]:
        return set(self._needs[sample]).union(*map(self._ancestors, self._needs[sample]))

    def _order(self) -> list[str]:
        """Order the base samples. Each follows those that it refers to, and if it can, those that it might.

        An API may want a reference that its document calls optional, and `--fix` can add one only to an
        earlier sample. So those that can refer to any kind of object go last.
        """
        needs = {name: dict(self._needs[name]) for name in self._bases}
        resources = {name: self._resources[data["resource"]] for name, data in self._bases.items()}
        open_ended = [
            n for n, entry in resources.items() if any(a.required and names_kind(a) for a in entry.attributes)
        ]
        wishes = [(name, other) for name in open_ended for other in needs if other not in open_ended]
        optional = [(name, other) for name, entry in resources.items() for other in self._needs[entry.name]]
        # Of two that might refer to each other, the one that more refer to is the likelier parent.
        uses = Counter(other for own in self._needs.values() for other in own)
        wishes += sorted(optional, key=lambda wish: -uses[wish[1]])

        def follows(name: str, other: str, seen: set[str]) -> bool:
            seen.add(name)
            return name == other or any(follows(one, other, seen) for one in needs[name] if one not in seen)

        for name, other in wishes:
            if not follows(other, name, set()):
                needs[name][other] = None
        return list(TopologicalSorter(needs).static_order())

    def _full(self, entry: Entry) -> dict[str, Any]:
        filler = self._filler(entry, entry.name, is_base=False)
        created = filler.attributes(tuple(a for a in entry.attributes if may_vary(entry, a)))
        # The API may want one of the references that the sample leaves out, so `--fix` gets their objects.
        for attribute in (a for a in entry.attributes if a.configurable and a.returned != "always"):
            filler.refer(attribute)
        changes = filler.changes(entry.attributes, created, replacing=False)
        if not changes and "delete" in entry.requests:
            named = tuple(a for a in entry.attributes if NAME.search(a.name) and a.type.kind in PRIMITIVES)
            changes = filler.changes(named[:1], created, replacing=True)
        if "delete" not in entry.requests and not is_setting(entry):
            # Its one object has to show what the API fills in too, since no other can be made for that.
            later = {name for name in changes if entry.attribute(name).optional}
            changes |= {name: value for name, value in created.items() if name in later}
            created = {name: value for name, value in created.items() if name not in later}
        return {"create": created} | ({"update": changes} if changes else {})

    def _base(self, entry: Entry) -> str:
        """Return the name of the resource's base sample, which is drafted when it is first needed."""
        name = f"base_{entry.name}"
        while name in self._resources:
            name += "_"
        if name not in self._needs:
            filler = self._filler(entry, name, is_base=True)
            created = filler.attributes(entry.attributes)
            if all(filler.refer(a) for a in entry.attributes if a.name in created):
                created |= filler.mark(entry.attributes)
            self._bases[name] = {"resource": entry.name, "create": created}
        return name

    def _is_mirrored(self, entry: Entry, attribute: Attribute, target: Entry) -> bool:
        """Whether it is in an optional list, and the other resource sets the same relation from its side.

        The API would then change the base sample's object, which a plan shows as drift.
        """
        top = entry.attribute(attribute.lineage[0])
        if top.required or not top.type.inner or target is entry:
            return False
        back = (self._references.of(target, a) for a in descendants(target.attributes) if a.configurable)
        return any(found and found.resource == entry.name for found in back)

    def _copied(self, entry: Entry, attribute: Attribute, refer: Refer) -> str | None:
        """Refer to the same value of the object that the attribute's own holder stands for.

        An API that embeds whole objects, as in `{"id": 4, "name": "Oak"}`, may rename that one otherwise.
        """
        if attribute.name == "id" or attribute.type.kind not in PRIMITIVES or len(attribute.lineage) < 2:
            return None
        holder = attribute_at(entry.attributes, attribute.lineage[:-1])
        for link in (refer(child) for child in holder.children if child.name == "id"):
            base = link.strip("{}").partition(".")[0] if link else ""
            if base and attribute.name in self._bases[base]["create"]:
                return f"{{{base}.{attribute.name}}}"
        return None

    def _filler(self, entry: Entry, sample: str, *, is_base: bool) -> Filler:
        needs = self._needs[sample] = {}

        def refer(attribute: Attribute) -> str | None:
            found = self._references.of(entry, attribute)
            if not found and attribute.required:
                return self._copied(entry, attribute, refer)
            target = (
                self._resources[found.resource] if found and found.resource not in self._skipped else None
            )
            if not (found and target) or is_setting(target):
                return None
            if "delete" not in target.requests and not attribute.required:
                return None
            if self._is_mirrored(entry, attribute, target):
                return None
            # One that is still being drafted refers to this one in turn.
            if (base := self._base(target)) not in self._bases:
                return None
            needs[base] = None
            return f"{{{base}.{found.attribute}}}"

        def is_foreign_key(attribute: Attribute) -> bool:
            return attribute.type.innermost.kind == "integer" and bool(self._references.of(entry, attribute))

        return Filler(Maker(sample, self._numbers[entry.name]), refer, is_base, is_foreign_key)


def variants_of(attribute: Attribute) -> list[str]:
    """Name the variants of a union that have this attribute, if its description says that only some do."""
    found = _ONLY_FOR.match(attribute.description)
    return re.findall("`(.+?)`", found[0]) if found else []


def _one_variant(attributes: Attributes, values: dict[str, Any]) -> dict[str, Any]:
    """Keep only one variant's attributes of a union."""
    variants = {a.name: names for a in attributes if a.name in values and (names := variants_of(a))}
    known = [variant for names in variants.values() for variant in names]
    # The discriminator's value, if there is one.
    chosen = next((value for value in values.values() if value in known), next(iter(known), None))
    return {name: value for name, value in values.items() if chosen in variants.get(name, [chosen])}


def collected(type_: Type, element: Any) -> Any:
    """Return the collection of this type that holds only the element."""
    if not type_.inner:
        return element
    inner = collected(type_.inner, element)
    return {"one": inner} if type_.kind == "map" else [inner]


def _element(type_: Type, collection: Any) -> Any:
    """Undo `collected`."""
    if not type_.inner:
        return collection
    return _element(type_.inner, collection["one"] if type_.kind == "map" else collection[0])
