"""GenerateResourceConfig: the configuration that keeps an object as it is."""

from restprov.mapping.mapper.walk import Object, blank, is_vacant, map_objects
from restprov.mapping.model import Attribute, Attributes
from restprov.values.types import Value

_EMPTY: dict[str, Value] = {
    "string": "",
    "number": 0,
    "integer": 0,
    "bool": False,
    "list": [],
    "set": [],
    "map": {},
}


def configuration(attributes: Attributes, state: Object) -> Object:
    """The state less what can't be configured, and less what is empty or a default."""
    return blank(attributes) | {a.name: _setting(a, state[a.name]) for a in attributes if a.configurable}


def _setting(attribute: Attribute, value: Value) -> Value:
    if value is None and attribute.required and attribute.returned == "always":
        return _EMPTY.get(attribute.type.kind)  # Some APIs leave empty values out of their replies.
    is_only_optional = not (attribute.computed or attribute.required)
    if value == attribute.default or (is_only_optional and is_vacant(attribute, value)):
        return None
    if not attribute.children:
        return value
    return map_objects(attribute, value, None, lambda item, _: configuration(attribute.children, item))
