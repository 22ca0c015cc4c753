"""One view of a schema in any OpenAPI version, with `$ref`, `allOf` and nullable unions worked out."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

from restprov.authoring.generate.names import snake_case
from restprov.authoring.generate.nodes import Node

MAX_PARTS = 100
MAX_PARTS_OF_UNION = 500
SCALARS = frozenset({"string", "integer", "number", "bool"})

_KINDS = {
    "string": "string",
    "integer": "integer",
    "number": "number",
    "boolean": "bool",
    "array": "list",
    "file": "file",
}
_VALUE_KINDS = {str: "string", int: "integer", Decimal: "number", bool: "bool"}


def kind_of(value: object) -> str:
    return _VALUE_KINDS.get(type(value), "any")


class Shape:
    """A value that fits all of `nodes` and one of `choices`. It unfolds on demand, so cycles cost nothing."""

    def __init__(self, nodes: Sequence[Node] = (), choices: Sequence[Sequence[Node]] = ()) -> None:
        self._nodes = [*nodes, *choices[0]] if len(choices) == 1 else nodes
        self._choices = choices if len(choices) > 1 else ()

    @cached_property
    def _parts(self) -> list[Node]:
        parts: dict[int, Node] = {}
        waiting = deque(self._nodes)
        while waiting and len(parts) < MAX_PARTS:
            node = waiting.popleft()
            if not isinstance(node.data, dict) or id(node.data) in parts:
                continue
            parts[id(node.data)] = node
            if target := node.target():
                waiting.append(target)
            waiting.extend(node.child("allOf").elements())
            if len(options := _options(node)) == 1:
                waiting.extend(options)
        return list(parts.values())

    @cached_property
    def variants(self) -> list[Shape]:
        """The members of a union, with unions inside it flattened."""
        variants = []
        seen: set[int] = set()
        waiting = deque([self, *map(Shape, self._choices)])
        left = MAX_PARTS_OF_UNION
        while waiting and left > 0:
            shape = waiting.popleft()
            left -= len(shape._parts) or 1
            unions = [part for part in shape._parts if id(part.data) not in seen and len(_options(part)) > 1]
            seen.update(id(part.data) for part in unions)
            waiting.extend(Shape([option]) for part in unions for option in _options(part))
            if shape is not self and (not unions or shape._own_properties):
                shape.variants = []
                variants.append(shape)
        return variants

    def keyword(self, name: str) -> object:
        return next((value for part in self._parts if (value := part.value(name)) is not None), None)

    def flag(self, name: str) -> bool:
        if self.keyword(name) is True:
            return True
        return bool(self.variants) and all(variant.keyword(name) is True for variant in self.variants)

    @property
    def description(self) -> str:
        text = self.keyword("description")
        return text if isinstance(text, str) else ""

    @property
    def nullable(self) -> bool:
        return any(
            part.flag("nullable")
            or part.flag("x-nullable")
            or "null" in part.texts("type")
            or len(_options(part)) < len(_members(part))
            for part in self._parts
        )

    @property
    def values(self) -> list[object]:
        """The only values allowed, if it lists them."""
        listed = self.keyword("enum")
        values = listed if isinstance(listed, list) else [self.keyword("const")]
        return [value for value in values if value is not None]

    @cached_property
    def kind(self) -> str:
        """One of SCALARS, `list`, `map`, `object` (it has named fields), `file` or `any`."""
        if self._own_kind not in ("any", "map") or not self.variants:
            return self._own_kind
        kind = _common_kind({variant._own_kind for variant in self.variants})
        return kind if kind in SCALARS or kind == "object" else "any"

    @property
    def is_union(self) -> bool:
        return bool(self.variants) and not self._own_properties

    @cached_property
    def _own_kind(self) -> str:
        declared = (part.texts("type") or part.text("type").split() for part in self._parts)
        types = set(next(filter(None, declared), [])) - {"null"}
        if types - {"object"}:
            kind = _common_kind({_KINDS.get(name, "any") for name in types})
            return "file" if kind == "string" and self.keyword("format") == "binary" else kind
        if self._own_properties:
            return "object"
        if types or self.keyword("additionalProperties"):
            return "map"
        return "list" if self.keyword("items") else _common_kind(set(map(kind_of, self.values)))

    @cached_property
    def _own_properties(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for part in self._parts:
            for name, node in part["properties"].members().items():
                if name and node.data is not False:
                    found.setdefault(name, []).append(node)
        return found

    @cached_property
    def properties(self) -> dict[str, Shape]:
        """The named fields; of a union, those of all its members."""
        if self.kind != "object":
            return {}
        choices: dict[str, list[list[Node]]] = {}
        for variant in self.variants:
            for name, nodes in variant._own_properties.items():
                choices.setdefault(name, []).append(nodes)
        own = self._own_properties
        return {
            name: shared_shape(own[name]) if name in own else Shape(choices=choices[name])
            for name in own | choices
        }

    @cached_property
    def writable(self) -> dict[str, Shape]:
        fields = self.properties.items()
        return {name: shape for name, shape in fields if not shape.flag("readOnly") and shape.kind != "file"}

    @cached_property
    def readable(self) -> dict[str, Shape]:
        return {name: shape for name, shape in self.properties.items() if not shape.flag("writeOnly")}

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The API's spelling of each field, by its snake_case name."""
        return {snake_case(name): name for name in reversed(self.properties)}

    @cached_property
    def required(self) -> set[str]:
        shared = set.intersection(*(variant._own_required for variant in self.variants or [self]))
        return self._own_required | shared

    @property
    def _own_required(self) -> set[str]:
        return {name for part in self._parts for name in part.texts("required")}

    @cached_property
    def element(self) -> Shape:
        key = "items" if self.kind == "list" else "additionalProperties"
        return shared_shape([part.child(key) for part in self._parts if part.value(key) is not None])

    @cached_property
    def origin(self) -> frozenset[int]:
        """Identifies the object schema, so that two uses of it compare equal."""
        parts = (part for shape in (self, *self.variants) for part in shape._parts)
        return frozenset(id(part.data) for part in parts if part.value("properties"))


def shared_shape(nodes: Sequence[Node]) -> Shape:
    """One shape for all the uses of a schema, so that it unfolds once."""
    if not nodes:
        return Shape()
    nodes = [(node.target() or node) if node.members().keys() == {"$ref"} else node for node in nodes]
    shape: Shape = nodes[0].files.derived.setdefault(tuple(id(node.data) for node in nodes), Shape(nodes))
    return shape


def _members(node: Node) -> list[Node]:
    return node.child("oneOf").elements() or node.child("anyOf").elements()


def _options(node: Node) -> list[Node]:
    return [member for member in _members(node) if not _is_null(member.resolved())]


def _is_null(node: Node) -> bool:
    return node.text("type") == "null" or node.value("enum") == [None]


def _common_kind(kinds: set[str]) -> str:
    if kinds == {"integer", "number"}:
        return "number"
    return next(iter(kinds)) if len(kinds) == 1 else "any"
