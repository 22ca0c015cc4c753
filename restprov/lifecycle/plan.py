"""What an object is to become. Makes no request."""

from collections.abc import Sequence
from typing import NamedTuple

from restprov.lifecycle.private import Memory
from restprov.mapping.language.urls import check_path
from restprov.mapping.mapper.compare import equivalent
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.pairing import pair
from restprov.mapping.mapper.walk import Object, holds, located_objects
from restprov.mapping.model import Attribute, Attributes, Entry
from restprov.values.diagnostics import Diagnostic
from restprov.values.equality import canonical, equal
from restprov.values.paths import Path, path_text
from restprov.values.types import UNKNOWN, Value, has_unknown, is_null, plain


class Plan(NamedTuple):
    state: Object
    # The attributes whose change replaces the object.
    replaces: Sequence[Path] = ()


def plan(mapper: Mapper, config: Object, prior: Object | None, private: bytes = b"") -> Plan:
    mapper = mapper.within({"self": plain(config), "prior": plain(prior)})
    attributes, replaces = mapper.attributes, []
    if prior is not None:
        memory = Memory.load(mapper, private)
        unchanged = _Planner(writing=False).object(attributes, config, prior, prior)
        if equal(mapper.codec.type, unchanged, prior):
            return Plan(unchanged)
        # Imported late: a process that only validates, or plans no change, starts without it.
        from restprov.lifecycle.differences import real_differences, replacing_paths

        differences = real_differences(attributes, prior, unchanged, memory)
        if not differences:
            return Plan(unchanged)  # Only the state changes.
        replaces = replacing_paths(differences, memory)
    planned = plan_new(attributes, config, prior)
    _check_paths(mapper, planned)
    return Plan(planned, replaces)


def plan_new(attributes: Attributes, config: Object, prior: Object | None = None) -> Object:
    """The configuration with its defaults, and unknowns for what the requests will tell."""
    planned: Object = _Planner(writing=True).object(attributes, config, prior, prior)
    _check_required(attributes, config, ())
    return planned


def _check_required(attributes: Attributes, config: Object, path: Path) -> None:
    """Terraform lets an explicit null through, and generates one for each sensitive attribute."""
    for attribute in attributes:
        value, here = config[attribute.name], (*path, attribute.name)
        if attribute.required and is_null(value):
            name = path_text(here)
            detail = f"{name} is required. A write without it could erase what the API has. Set it."
            raise Diagnostic(f"{name} is null", detail, here)
        for at, item in located_objects(attribute.type, value, here) if attribute.children else ():
            _check_required(attribute.children, item, at)


def forgetting(entry: Entry) -> Diagnostic:
    """The warning for a destroy under `delete: false`."""
    detail = 'Its mapping says "delete: false", so it is only removed from the state. It stays in the API.'
    return Diagnostic(f"This {entry.type_name} isn't deleted", detail, warning=True)


def _check_paths(mapper: Mapper, planned: Object) -> None:
    known = {a.name: planned[a.name] for a in mapper.attributes if a.configurable and not a.write_only}
    values = {name: plain(value) for name, value in known.items() if not has_unknown(value)}
    for operation, requests in mapper.entry.requests.items():
        for request in requests:
            if not request.when and (operation != "list" or mapper.entry.found_in_list):
                check_path(request.path, values)


class _Planner(NamedTuple):
    """`prior` is the value at the same place, whose spelling may be kept.

    `kept` is the object that this one was, wherever it stood, which gives the computed values.
    """

    # A write will follow, so whatever it may change is unknown.
    writing: bool

    def object(self, attributes: Attributes, config: Value, prior: Value, kept: Value) -> Value:
        if config is None or config is UNKNOWN:
            return config
        return {
            a.name: self._attribute(a, config[a.name], prior[a.name] if prior else None, kept)
            for a in attributes
        }

    def _attribute(self, attribute: Attribute, config: Value, prior: Value, owner: Object | None) -> Value:
        if attribute.write_only:
            return None
        kept = owner[attribute.name] if owner else None
        if is_null(config) or not attribute.configurable:
            if attribute.default is not None and attribute.configurable:
                config = attribute.default
            elif attribute.computed:
                return UNKNOWN if self.writing and not (attribute.stable and owner) else kept
            else:
                return config
        if config is UNKNOWN:
            return config
        if not attribute.nested or attribute.compare_by:
            if prior is not None and equivalent(attribute, config, prior):
                return prior
            if not attribute.nested:
                return config
        children, kind = attribute.children, attribute.type.kind
        if kind == "object":
            return self.object(children, config, prior, kept)
        if kind == "map":
            prior, kept = prior or {}, kept or {}
            return {
                key: self.object(children, item, prior.get(key), kept.get(key))
                for key, item in config.items()
            }
        return (self._set if kind == "set" else self._list)(attribute, config, prior or [], kept or [])

    def _set(self, attribute: Attribute, config: list[Value], prior: list[Value], kept: list[Value]) -> Value:
        if len(config) > 1 and holds(attribute, lambda inner: inner.default is not None):
            _check_distinct(attribute, config)
        partners = _partners(attribute, config, kept)
        return [
            self.object(attribute.children, item, old, old)
            for item, old in zip(config, partners, strict=True)
        ]

    def _list(
        self, attribute: Attribute, config: list[Value], prior: list[Value], kept: list[Value]
    ) -> Value:
        may_be_reordered = attribute.compare == "unordered" and len(config) == len(prior) > 0
        if may_be_reordered and equivalent(attribute, self._set(attribute, config, prior, prior), prior):
            return prior
        places, partners = _resized(prior, len(config)), _resized(kept, len(config))
        if self.writing and kept and any(holds(child, _is_stable_result) for child in attribute.children):
            partners = _followed(attribute, config, kept)
        triples = zip(config, places, partners, strict=True)
        return [self.object(attribute.children, item, place, partner) for item, place, partner in triples]


def _resized(items: list[Value], length: int) -> list[Value]:
    return items[:length] + [None] * (length - len(items))


def _is_stable_result(attribute: Attribute) -> bool:
    return attribute.computed and attribute.stable


def _with_defaults(attribute: Attribute, config: list[Value]) -> list[Value]:
    return [_Planner(writing=False).object(attribute.children, item, None, None) for item in config]


def _partners(attribute: Attribute, config: list[Value], kept: list[Value]) -> list[Value]:
    """For each configured object, the stored one that it is, if that is certain."""
    partners: list[Value] = [None] * len(config)
    if kept:
        known = [index for index, item in enumerate(config) if not has_unknown(item)]
        ones = _with_defaults(attribute, [config[index] for index in known])
        found = pair(attribute, attribute.type.element, ones, kept, reply=False, loosely=False)
        for index, partner in zip(known, found, strict=True):
            partners[index] = None if partner is None else kept[partner]
    return partners


def _followed(attribute: Attribute, config: list[Value], kept: list[Value]) -> list[Value]:
    """A stable value follows its object when that moves in the list, and stays where it is edited."""
    if has_unknown(config):  # The plan made at apply, with all known, might pair them otherwise.
        return [None] * len(config)
    partners = _partners(attribute, config, kept)
    if len(config) != len(kept):
        return partners
    taken = set(map(id, partners))
    return [
        partner or (None if id(old) in taken else old) for partner, old in zip(partners, kept, strict=True)
    ]


def _check_distinct(attribute: Attribute, config: list[Value]) -> None:
    known = _with_defaults(attribute, [item for item in config if not has_unknown(item)])
    distinct = {canonical(attribute.type.element, item) for item in known}
    if len(distinct) < len(known):
        name = attribute.name
        detail = f"Two elements of {name} are the same once their defaults are filled in. Remove one."
        raise Diagnostic("Duplicate element in a set", detail, attribute.lineage[:1])
