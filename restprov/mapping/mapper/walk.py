"""Walks values beside their attributes."""

from collections.abc import Callable, Iterator

from restprov.mapping.mapper.pairing import pair
from restprov.mapping.mapper.slots import Slot
from restprov.mapping.model import Attribute, Attributes
from restprov.values.equality import is_empty
from restprov.values.paths import Key, Member, Path
from restprov.values.types import UNKNOWN, Type, Value, has_unknown

Object = dict[str, Value]
Combine = Callable[[Object, Object | None], Value]
Rule = Callable[[Attribute, Value, Value], Value]


def blank(attributes: Attributes) -> Object:
    return dict.fromkeys(attribute.name for attribute in attributes)


def located_objects(type_: Type, value: Value, path: Path) -> Iterator[tuple[Path, Object]]:
    if value is None or value is UNKNOWN:
        return
    if type_.inner is None:
        yield path, value
    elif type_.kind == "map":
        for name, item in value.items():
            yield from located_objects(type_.inner, item, (*path, Key(name)))
    else:
        for index, item in enumerate(value):
            yield from located_objects(type_.inner, item, (*path, Member() if type_.kind == "set" else index))


def every_value(
    attributes: Attributes, values: Object, path: Path = ()
) -> Iterator[tuple[Attribute, Value, Path]]:
    """Each attribute at any depth that isn't null, parents first."""
    for attribute in attributes:
        if (value := values[attribute.name]) is not None:
            here = (*path, attribute.name)
            yield attribute, value, here
            for at, item in located_objects(attribute.type, value, here) if attribute.children else ():
                yield from every_value(attribute.children, item, at)


def map_objects(
    attribute: Attribute,
    value: Value,
    other: Value,
    combine: Combine,
    *,
    by_position: bool = False,
    type_: Type | None = None,
) -> Value:
    """`value` with each object replaced by `combine` of it and its counterpart in `other`, if it has one."""
    type_ = type_ or attribute.type
    if value is None or value is UNKNOWN:
        return value
    other = None if other is UNKNOWN else other
    if type_.inner is None:
        return combine(value, other)

    def inside(item: Value, counterpart: Value) -> Value:
        return map_objects(attribute, item, counterpart, combine, by_position=by_position, type_=type_.inner)

    if type_.kind == "map":
        return {name: inside(item, (other or {}).get(name)) for name, item in value.items()}
    if not other:
        return [inside(item, None) for item in value]
    if by_position and type_.kind == "list":
        partners = [index if index < len(other) else None for index in range(len(value))]
    else:
        partners = pair(Slot(attribute, type_), value, other)
    return [inside(item, None if j is None else other[j]) for item, j in zip(value, partners, strict=True)]


def map_children(
    attribute: Attribute, value: Value, other: Value, rule: Rule, *, by_position: bool = False
) -> Value:
    """`value` with each child of its objects replaced by `rule` of it and its counterpart, or null."""

    def combine(one: Object, counterpart: Object | None) -> Object:
        return {
            child.name: rule(child, one[child.name], counterpart[child.name] if counterpart else None)
            for child in attribute.children
        }

    return map_objects(attribute, value, other, combine, by_position=by_position)


def fill_unknowns(attributes: Attributes, planned: Object, source: Object | None) -> Object:
    """`planned`, with what `source` has in place of each unknown."""
    return {a.name: fill_unknown(a, planned[a.name], source[a.name] if source else None) for a in attributes}


def fill_unknown(attribute: Attribute, planned: Value, source: Value) -> Value:
    if planned is UNKNOWN:
        return source
    if not attribute.children or not has_unknown(planned):
        return planned
    return map_children(attribute, planned, source, fill_unknown)


def holds(attribute: Attribute, test: Callable[[Attribute], object]) -> bool:
    """Whether the attribute or one below it passes `test`."""
    return bool(test(attribute)) or any(holds(child, test) for child in attribute.children)


def is_vacant(attribute: Attribute, value: Value) -> bool:
    """Whether the value holds nothing that a configuration would say."""
    if attribute.type.kind == "object" and value:
        return all(is_vacant(child, value[child.name]) for child in attribute.children if child.configurable)
    return is_empty(value) or (attribute.type.kind == "json" and value in ("{}", "[]"))


def may_stay_unset(attribute: Attribute) -> bool:
    """Whether a plan may keep its stored value although the configuration leaves it out.

    Terraform allows that only for a computed attribute, so these are served as computed.
    """
    is_version = attribute.returned == "never" and attribute.sent == "never"
    return attribute.optional and not is_version and not holds(attribute, lambda inner: inner.write_only)


def is_hidden(attribute: Attribute) -> bool:
    """Terraform can't hide a part of a set's element, nor of a type whose children it doesn't know."""
    hides_whole = not attribute.nested or attribute.type.kind == "set"
    return attribute.sensitive or (hides_whole and holds(attribute, lambda inner: inner.sensitive))
