"""The state for values that we had nothing for, as after an import."""

from restprov.mapping.mapper.walk import Object, map_objects
from restprov.mapping.model import Attribute, Attributes
from restprov.values.equality import is_empty
from restprov.values.types import Value


def first_sight(attribute: Attribute, found: Value) -> Value:
    """An optional attribute's empty value is null."""
    if found is None:
        return attribute.default if is_empty(attribute.default) else None
    if attribute.children and attribute.configurable:
        found = map_objects(attribute, found, None, lambda item, _: first_sights(attribute.children, item))
    is_only_optional = not (attribute.computed or attribute.required)
    return None if is_only_optional and is_vacant(attribute, found) else found


def first_sights(attributes: Attributes, found: Object) -> Object:
    return {
        a.name: first_sight(a, found[a.name]) if a.returned == "always" else found[a.name] for a in attributes
    }


def is_vacant(attribute: Attribute, value: Value) -> bool:
    """Whether it holds nothing that a configuration would say."""
    if attribute.type.kind == "object" and value:
        return all(is_vacant(child, value[child.name]) for child in attribute.children if child.configurable)
    return is_empty(value) or (attribute.type.kind == "json" and value in ("{}", "[]"))
