"""Types, and the values that Python has no word for.

A value is None, a bool, an int or Decimal, an NFC string, a list (for lists, sets and tuples),
a dict (for maps and objects, which carry every attribute), a `Dynamic` or `UNKNOWN`.
"""

import json
from typing import Any, Final, Literal, NamedTuple

Value = Any
Kind = Literal[
    "string", "number", "integer", "bool", "json", "dynamic", "object", "tuple", "list", "set", "map"
]


class Unknown:
    """A value that only apply will tell."""

    def __repr__(self) -> str:
        return "(known after apply)"


UNKNOWN: Final = Unknown()


class Type(NamedTuple):
    """An attribute's type. `integer` and `json` are a number and a string to Terraform, with more rules."""

    kind: Kind
    inner: "Type | None" = None
    # An object's attributes, or a tuple's elements under their positions.
    members: "tuple[tuple[str, Type], ...]" = ()

    @property
    def element(self) -> "Type":
        return self.inner or DYNAMIC

    @property
    def innermost(self) -> "Type":
        return self.inner.innermost if self.inner else self

    def around(self, innermost: "Type") -> "Type":
        """Return the same nesting of collections with another innermost type."""
        return Type(self.kind, self.inner.around(innermost)) if self.inner else innermost

    def __str__(self) -> str:
        return f"{self.kind}({self.inner})" if self.inner else self.kind


STRING: Final = Type("string")
NUMBER: Final = Type("number")
INTEGER: Final = Type("integer")
BOOL: Final = Type("bool")
JSON: Final = Type("json")
DYNAMIC: Final = Type("dynamic")
PRIMITIVES: Final = frozenset({"string", "number", "integer", "bool"})


class Dynamic(NamedTuple):
    """The value of a `dynamic` attribute, with the type that Terraform expects back."""

    type: Type
    value: Value


def is_null(value: Value) -> bool:
    return value is None or (type(value) is Dynamic and value.value is None)


def has_unknown(value: Value) -> bool:
    kind = type(value)
    if kind is dict:
        return any(map(has_unknown, value.values()))
    if kind is list:
        return any(map(has_unknown, value))
    return has_unknown(value.value) if kind is Dynamic else value is UNKNOWN


def plain(value: Value) -> Any:
    """The value as JSON data: no `Dynamic` wrappers, and null for what is unknown."""
    kind = type(value)
    if kind is dict:
        return {name: plain(item) for name, item in value.items()}
    if kind is list:
        return [plain(item) for item in value]
    if kind is Dynamic:
        return plain(value.value)
    return None if value is UNKNOWN else value


def type_to_wire(type_: Type, *, optional_members: bool = False) -> Any:
    """The type in Terraform's JSON notation."""
    if type_.inner:
        return [type_.kind, type_to_wire(type_.inner, optional_members=optional_members)]
    members = {name: type_to_wire(t, optional_members=optional_members) for name, t in type_.members}
    if type_.kind == "object":
        return ["object", members, list(members)] if optional_members else ["object", members]
    if type_.kind == "tuple":
        return ["tuple", list(members.values())]
    return {"integer": "number", "json": "string"}.get(type_.kind, type_.kind)


def type_to_bytes(type_: Type, *, optional_members: bool = False) -> bytes:
    return json.dumps(type_to_wire(type_, optional_members=optional_members), separators=(",", ":")).encode()


def type_from_wire(notation: Any) -> Type:
    match notation:
        case "string" | "number" | "bool" | "dynamic":
            return Type(notation)
        case ["list" | "set" | "map" as kind, inner]:
            return Type(kind, type_from_wire(inner))
        case ["object", dict(members), *_]:
            return Type("object", None, tuple((name, type_from_wire(t)) for name, t in members.items()))
        case ["tuple", list(members)]:
            return Type("tuple", None, tuple((str(i), type_from_wire(t)) for i, t in enumerate(members)))
    raise ValueError("not a Terraform type")
