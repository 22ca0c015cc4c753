"""Finds what an expression takes from the scope."""

from restprov.mapping.language.scope import Reference
from restprov.mapping.language.syntax import Node, children
from restprov.values.documents import Field

# Each child starts at what the one before it gives.
_CHAINS = ("subexpression", "pipe", "index_expression")
# The later children start at each element of what the first one gives.
_PROJECTIONS = ("projection", "value_projection", "filter_projection")


def references_in(tree: Node, *, at_scope: bool) -> frozenset[Reference]:
    """Return each name, with its member, that a parsed expression takes from the scope."""
    found: set[Reference] = set()

    def use(node: Node, start: Field | None) -> None:
        if (field := follow(node, start)) is not None:
            root, member, *_ = (*field, "", "")
            found.add((root, member))

    def follow(node: Node, start: Field | None) -> Field | None:
        """The names that lead from the scope to the node's value, if it is a part of the scope."""
        kind, parts = node["type"], children(node)
        if kind == "field":
            return None if start is None else (*start, node["value"])
        if kind in ("current", "identity"):
            return start
        if kind == "function_expression" and node["value"] == "scope":
            return ()
        if kind in _CHAINS:
            for part in parts:
                start = follow(part, start)
            return start
        if kind in ("index", "slice", "literal") and start:
            use({"type": "current", "children": []}, start)
        for index, part in enumerate(parts):
            use(part, None if kind == "expref" or (kind in _PROJECTIONS and index) else start)
        return None

    use(tree, () if at_scope else None)
    return frozenset(found)
