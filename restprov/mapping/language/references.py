"""Finds what an expression takes from the scope, or from the value that it starts at."""

from restprov.mapping.language.scope import Reference
from restprov.mapping.language.syntax import Node, children
from restprov.values.documents import Field

# Each child starts at what the one before it gives.
_CHAINS = ("subexpression", "pipe", "index_expression")
# The later children start at each element of what the first one gives.
_PROJECTIONS = ("projection", "value_projection", "filter_projection")


def references_in(tree: Node, *, at_scope: bool) -> frozenset[Reference]:
    fields = _fields(tree, () if at_scope else None, scope=())
    return frozenset((root, member) for root, member, *_ in ((*field, "", "") for field in fields))


def fields_in(tree: Node) -> tuple[Field, ...]:
    """The fields that an expression uses of the value that it starts at."""
    return tuple(sorted(filter(None, _fields(tree, (), scope=None))))


def _fields(tree: Node, origin: Field | None, *, scope: Field | None) -> set[Field]:
    """The chains of names that lead from one value. It is the `origin` or the `scope`, whichever is ()."""
    found: set[Field] = set()

    def use(node: Node, start: Field | None) -> None:
        if (field := follow(node, start)) is not None:
            found.add(field)

    def follow(node: Node, start: Field | None) -> Field | None:
        """The names that lead to the node's value, if it is a part of the value that is followed."""
        kind, parts = node["type"], children(node)
        if kind == "field":
            return None if start is None else (*start, node["value"])
        if kind in ("current", "identity"):
            return start
        if kind == "function_expression" and node["value"] == "scope":
            return scope
        if kind in _CHAINS:
            for part in parts:
                start = follow(part, start)
            return start
        if kind in ("index", "slice", "literal") and start:
            use({"type": "current", "children": []}, start)
        for index, part in enumerate(parts):
            use(part, None if kind == "expref" or (kind in _PROJECTIONS and index) else start)
        return None

    use(tree, origin)
    return found
