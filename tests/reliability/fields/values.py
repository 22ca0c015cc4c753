"""Makes and edits values at random, for the user and for other writers alike."""

import random

_EMPTY = {"string": "", "integer": 0}
# What a trip through Terraform's types, or a test for emptiness, would change.
_OPAQUE = (
    [],
    {},
    0,
    False,
    "",
    2**70 + 1,
    "e\u0301",
    "*** keep out ***",
    [1, "1", None, {"a": [True]}],
    {"a.b": {"c": []}},
)


class Writer:
    """Each text and number that it makes is new, so a story shows where a value came from."""

    def __init__(self, seed, serial):
        self._chance = random.Random(seed)
        self._serial = serial

    def made(self, field, *, may_be_empty=False):
        chance = self._chance
        match field.kind:
            case "object":
                return {
                    name: self._made_field(child)
                    for name, child in field.inner.items()
                    if child.trait == "required" or chance.random() < 0.55
                }
            case "map":
                return {self._key(): self.made(field.inner) for _ in range(chance.choice((0, 1, 2, 2, 3)))}
            case "list":
                return [self.made(field.inner) for _ in range(chance.choice((0, 1, 2, 2, 3)))]
            case "bool":
                return chance.random() < 0.5
            case "opaque":
                return chance.choice(_OPAQUE)
        if may_be_empty and chance.random() < 0.1:
            return _EMPTY[field.kind]
        number = next(self._serial)
        return (
            number if field.kind == "integer" else f"{'V' if field.trait == 'lower-cased' else 'v'}{number}"
        )

    def with_edit(self, field, values, name):
        """An object with one change at any depth of its field `name`."""
        child, value = field.inner[name], values.get(name)
        if value is None:
            value = self._made_field(child)
        elif self._chance.random() < (0.12 if child.inner else 0.35):
            value = None
        else:
            value = self._edited(child, value)
        return {key: item for key, item in (values | {name: value}).items() if item is not None}

    def part_of(self, field, value):
        """Some of a value, as a user who sets only what matters would write it."""
        if field.kind == "object":
            return {
                name: self.part_of(field.inner[name], item)
                for name, item in value.items()
                if field.inner[name].trait == "required" or self._chance.random() < 0.7
            }
        if field.kind == "map":
            return {k: self.part_of(field.inner, v) for k, v in value.items() if self._chance.random() < 0.7}
        if field.kind == "list":
            return [self.part_of(field.inner, item) for item in value if self._chance.random() < 0.8]
        return value

    def _made_field(self, field):
        return self.made(field, may_be_empty=field.filled is None and not field.trait)

    def _edited(self, field, value):
        if field.kind == "object":
            names = [name for name, child in field.inner.items() if child.trait != "required"]
            return self.with_edit(field, value, self._chance.choice(names)) if names else value
        if field.kind == "map":
            return self._edited_map(field.inner, dict(value))
        if field.kind == "list":
            return self._edited_list(field.inner, list(value))
        return not value if field.kind == "bool" else self._made_field(field)

    def _edited_map(self, element, items):
        key = self._chance.choice([*items] or [None])
        match self._chance.choice(("add", "remove", "edit")) if items else "add":
            case "add":
                items[self._key()] = self.made(element)
            case "remove":
                del items[key]
            case "edit":
                items[key] = self._edited(element, items[key]) if element.inner else self.made(element)
        return items

    def _edited_list(self, element, items):
        chance = self._chance
        at = chance.randrange(len(items) or 1)
        match (
            chance.choice(("add", "add", "remove", "move", "rename", "edit", "edit", "edit"))
            if items
            else "add"
        ):
            case "add":
                items.insert(chance.randint(0, len(items)), self.made(element))
            case "remove":
                del items[at]
            case "move":
                items.insert(chance.randrange(len(items)), items.pop(at))
            case _ if element.kind != "object":
                items[at] = self.made(element)
            case "rename":
                items[at] = items[at] | {"name": self.made(element.inner["name"])}
            case "edit":
                items[at] = self._edited(element, items[at])
        return items

    def _key(self):
        """Some need escaping in a JSON pointer, or look like a dotted field."""
        return f"{self._chance.choice(('k', 'k', 'app.io/k', '~k'))}{next(self._serial)}"


def within(field, value):
    """A value without the fields that `field` lacks."""
    if field.kind == "object":
        known = ((name, item) for name, item in value.items() if name in field.inner and item is not None)
        return {name: within(field.inner[name], item) for name, item in known}
    if field.kind == "map":
        return {key: within(field.inner, item) for key, item in value.items()}
    return [within(field.inner, item) for item in value] if field.kind == "list" else value


def restricted(field, allows, place=""):
    """A field with only the places inside it that `allows` accepts."""
    if field.kind in ("map", "list"):
        return field._replace(inner=restricted(field.inner, allows, place))
    if field.kind != "object":
        return field
    places = {name: f"{place}.{name}".lstrip(".") for name in field.inner}
    inner = {name: restricted(field.inner[name], allows, at) for name, at in places.items() if allows(at)}
    return field._replace(inner=inner)
