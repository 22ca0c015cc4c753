"""Random mappings of the model API's object, and what each says about a leaf."""

import json
from functools import cache
from typing import NamedTuple

from restprov.values.types import UNKNOWN
from tests.reliability.fields.api import KEY
from tests.reliability.fields.shape import FIELDS, GENERATED, THING, fields_of, joined, lineage, place_of
from tests.reliability.fields.values import restricted
from tests.reliability.promises import Broken

UPDATES = {
    "put": "PUT",
    "post": "POST",
    "deep_merge": {"method": "PUT", "body": "deep_merge(current, fields)"},
    "shallow patch": "PATCH",
    "deep patch": "PATCH",
    "merge_patch": {"method": "PATCH", "encoding": "merge_patch"},
    "json_patch": {"method": "PATCH", "encoding": "json_patch"},
}
DOCUMENTS = ("json", "dynamic")
_ROLES = {
    "": {},
    "required": {"required": True},
    "computed": {"computed": True},
    "chosen": {"optional": True, "computed": True},
    "clear": {"clear": ""},
    "sensitive": {"sensitive": True},
    "unread": {"sensitive": True, "returned": "never"},
    "write_only": {"write_only": True},
}
_DEFAULTS = {"string": "usual", "integer": 7, "bool": True}


class Attribute(NamedTuple):
    """One whose parent object has no attribute gets a dotted `field`."""

    place: str
    type: str
    role: str = ""  # one of _ROLES, or default
    compare: str = ""
    key: bool = False

    @property
    def default(self):
        field = FIELDS[self.place]
        value = field.filled or _DEFAULTS.get(field.kind)
        return None if self.role != "default" else str(value) if self.type == "string" else value


class Mapping(NamedTuple):
    update: str
    by_name: bool  # The configuration names the object, so a create is a PUT, and adopts.
    attributes: tuple[Attribute, ...]
    preserve: bool | tuple[str, ...] | None = None

    @property
    def sends_whole(self):
        return "patch" not in self.update

    def with_edit(self, place, attributes):
        """With these attributes at and under `place`, less any that then can't stand."""
        kept = [attribute for attribute in self.attributes if place not in lineage(attribute.place)]
        return self._replace(attributes=_sound(sorted([*kept, *attributes])))


def _sound(attributes):
    types = {attribute.place: attribute.type for attribute in attributes}

    def stands(attribute):
        *parents, place = lineage(attribute.place)
        if not all("object" in types.get(parent, FIELDS[parent].kind) for parent in parents):
            return False
        if FIELDS[place].kind == "list" and "object" in attribute.type:
            return f"{place}.name" in types
        return "object" not in attribute.type or any(other.startswith(f"{place}.") for other in types)

    sound = tuple(filter(stands, attributes))
    return sound if len(sound) == len(attributes) else _sound(sound)


def random_mapping(chance, update):
    names = [name for name in THING.inner if chance.random() < (0.5 if THING.inner[name].inner else 0.3)]
    attributes = [
        found for name in {"title": 0} | dict.fromkeys(names) for found in _random_attributes(chance, name)
    ]
    listed = tuple(name for name in ("audit", "extra", "serial", "style", "rules") if chance.random() < 0.7)
    preserve = chance.choice([None] * 12 + [True, False, listed or False])
    return Mapping(update, chance.random() < 0.4, _sound(sorted(attributes)), preserve)


def _random_attributes(chance, place):
    """The attribute for a field, and those for some of the fields inside it."""
    field = FIELDS[place]
    if field.trait in ("unmappable", "masked"):
        return
    type_ = chance.choice(_types(place))
    if type_ != "dotted":
        role = chance.choice(_roles(field, type_))
        compare = chance.choice(_compares(field, type_, role))
        yield Attribute(place, type_, role, compare, type_.endswith("t(object)") and chance.random() < 0.5)
    if type_ == "dotted" or "object" in type_:
        for name, child in fields_of(field).items():
            if child.trait == "required" or chance.random() < 0.6:
                yield from _random_attributes(chance, joined(place, name))


def _types(place):
    field = FIELDS[place]
    # OpenTofu can't plan an unknown object with a dynamic child.
    documents = ["json"] if "." in place else [*DOCUMENTS]
    element = "object" if fields_of(field) else "string"
    return {
        "string": ["string"],
        "bool": ["bool"],
        "integer": ["integer", "integer", "number", "string"],
        "object": ["object", "object", "dotted", "dotted", *documents * (3 if place == "spec" else 1)],
        "map": [f"map({element})"] * 4 + documents,
        "list": [f"list({element})", f"set({element})"],
    }[field.kind]


def _roles(field, type_):
    by_trait = {
        "required": ["required"],
        "read-only": ["computed"],
        "sensitive": ["sensitive"],
        "secret": ["write_only", "unread"],
        "lower-cased": [""],
    }
    if field.trait:
        return by_trait[field.trait]
    if field.inner:
        return [""] * 7 + ["chosen"]
    if field.filled is not None:
        return ["", "", "chosen", "computed" if field.filled is GENERATED else "default"]
    return [""] * 5 + ["chosen", "default"] + ["clear"] * (field.kind == type_ == "string")


def _compares(field, type_, role):
    if field.trait == "lower-cased":
        return ["case_insensitive", "by"]
    if field.inner and type_ != "object" and not role:
        return ["", "", "", "superset", "superset"] + ["unordered"] * (type_ == "list(string)")
    return [""] * 5 + ["case_insensitive"] * (field.kind == "string" and not field.trait)


def random_edit(chance, mapping):
    """A place, and its attributes once one is added or dropped, or has another type, `compare` or `key`."""
    places = {attribute.place: attribute for attribute in mapping.attributes}
    while True:
        kind = chance.choice(("add", "drop", "type", "compare"))
        place = chance.choice([*FIELDS] if kind == "add" else [*places])
        inside = attributes_at(mapping, place)
        if kind == "add":
            edited = inside or tuple(_random_attributes(chance, place))
        elif kind == "drop":
            edited = inside if place == "title" or place.endswith(".name") else ()
        else:
            edited = (_varied(chance, inside[0], kind), *inside[1:])
        if mapping.with_edit(place, edited) != mapping:
            return place, edited


def _varied(chance, attribute, kind):
    field = FIELDS[attribute.place]
    if kind == "type":
        typed = "object" in attribute.type
        types = [t for t in _types(attribute.place) if t != "dotted" and ("object" in t) == typed]
        varied = attribute._replace(type=chance.choice(types))
        return varied if varied.compare in _compares(field, varied.type, varied.role) else attribute
    if attribute.type.endswith("t(object)") and chance.random() < 0.3:
        return attribute._replace(key=not attribute.key)
    return attribute._replace(compare=chance.choice(_compares(field, attribute.type, attribute.role)))


def attributes_at(mapping, place):
    return tuple(attribute for attribute in mapping.attributes if place in lineage(attribute.place))


@cache
def schema_of(mapping):
    return Schema(mapping)


class Schema:
    """Translates between a mapping's attributes and the API's fields, without the provider's help."""

    def __init__(self, mapping):
        self.mapping = mapping
        self._attributes = {attribute.place: attribute for attribute in mapping.attributes}
        self._children = {"": []} | {place: [] for place in self._attributes}
        for place, attribute in self._attributes.items():
            parent = next((p for p in reversed(lineage(place)[:-1]) if p in self._attributes), "")
            self._children[parent].append((place.removeprefix(parent).lstrip(".").split("."), attribute))
        self._chains = {place: self._chain(place) for place in FIELDS}
        self.configurable = restricted(THING, self._is_configurable)

    def chain(self, path):
        """The attributes around a path, outermost first, whether or not the innermost maps it."""
        return self._chains.get(place_of(path), ())

    def attribute(self, path):
        """The attribute that holds a path, or None if it is unmapped."""
        last = (self.chain(path) or [None])[-1]
        return last if last and (last.place == place_of(path) or last.type in DOCUMENTS) else None

    def role(self, path):
        attribute = self.attribute(path)
        return attribute and attribute.role

    def supersets(self, path):
        """The places of the shared collections around a path."""
        return {attribute.place for attribute in self.chain(path) if attribute.compare == "superset"}

    def is_shared(self, path):
        return bool(self.supersets(path))

    def is_computed(self, path):
        return any(attribute.role in ("computed", "chosen") for attribute in self.chain(path))

    def is_ordered(self, path):
        attribute = self.attribute(path)
        return not attribute or not (attribute.type.startswith("set") or attribute.compare == "unordered")

    def resource(self, user):
        """The resource in the mapping language."""
        mapping, path = self.mapping, f"/{user}/things"
        if mapping.by_name:
            keys, identity = {"path": path + "/{name}", "adopt": True}, {"name": {"required": True}}
        else:
            keys, identity = {"path": path}, {"id": {"computed": True}}
        keys |= {} if mapping.preserve is None else {"preserve": mapping.preserve}
        attributes = {name: {"type": "string", **more} for name, more in identity.items()} | self._declared(
            ""
        )
        return keys | {"update": UPDATES[mapping.update], "attributes": attributes}

    def configuration(self, thing):
        return self._to_terraform("", thing) | ({"name": KEY} if self.mapping.by_name else {})

    def fields(self, values, parent="", *, defaults=False):
        """Terraform's values as the API would hold them."""
        thing = {}
        for steps, attribute in self._children[parent]:
            value = (values or {}).get("_".join(steps))
            value = attribute.default if value is None and defaults else value
            if value is not None:
                holder = thing
                for step in steps[:-1]:
                    holder = holder.setdefault(step, {})
                holder[steps[-1]] = self._field(attribute, value, defaults)
        return thing

    def _field(self, attribute, value, defaults):
        if value is UNKNOWN:
            return value
        if attribute.type == "json":
            if not isinstance(value, str):
                raise Broken("inconsistent", f"{attribute.place} is {value!r}, which isn't a string")
            return json.loads(value)
        return _each_object(
            attribute, value, lambda item: self.fields(item, attribute.place, defaults=defaults)
        )

    def _to_terraform(self, parent, thing):
        values = {}
        for steps, attribute in self._children[parent]:
            value = thing
            for step in steps:
                value = (value or {}).get(step)
            if value is not None:
                values["_".join(steps)] = self._value(attribute, value)
        return values

    def _value(self, attribute, value):
        if attribute.type in ("json", "string"):
            return json.dumps(value, sort_keys=True) if attribute.type == "json" else str(value)
        if attribute.type in ("integer", "number"):
            return int(value)
        value = _each_object(attribute, value, lambda item: self._to_terraform(attribute.place, item))
        return sorted(value, key=str) if attribute.type.startswith("set") else value

    def _declared(self, parent):
        declared = {}
        for steps, attribute in self._children[parent]:
            keys = {"type": attribute.type} | _ROLES.get(attribute.role, {"default": attribute.default})
            optional = {
                "field": len(steps) > 1 and ".".join(steps),
                "compare": {"by": "lower(@)"} if attribute.compare == "by" else attribute.compare,
                "key": attribute.key and "name",
                "attributes": self._declared(attribute.place),
            }
            declared["_".join(steps)] = keys | {key: value for key, value in optional.items() if value}
        return declared

    def _chain(self, place):
        return tuple(self._attributes[parent] for parent in lineage(place) if parent in self._attributes)

    def _is_configurable(self, place):
        if FIELDS[place].trait in ("read-only", "masked", "unmappable") or self.role(place) == "computed":
            return False
        return bool(self.attribute(place)) or any(place in lineage(other) for other in self._attributes)


def _each_object(attribute, value, convert):
    if "object" not in attribute.type:
        return value
    if attribute.type == "object":
        return convert(value)
    if attribute.type == "map(object)":
        return {key: convert(item) for key, item in value.items()}
    return [*map(convert, value)]


def mapping_text(resources):
    provider = {"name": "shop", "auth": {"type": "bearer"}}
    return json.dumps({"version": 1, "provider": provider, "resources": resources})
