"""Checks an expression against the scope that it will run in."""

from collections.abc import Iterator

from restprov.mapping.language.expression import Expression
from restprov.mapping.language.syntax import syntax_errors
from restprov.values.diagnostics import did_you_mean


def expression_errors(expression: Expression, scope: dict[str, frozenset[str] | None]) -> Iterator[str]:
    found = syntax_errors(expression.text)
    if found:
        yield from found
        expression.references = frozenset()
    for root, name in sorted(expression.references):
        members = scope.get(root)
        if not root:
            continue
        if root not in scope:
            is_attribute = root in (scope.get("self") or ())
            fix = f"write self.{root}" if is_attribute else did_you_mean(root, scope)
            yield f'names "{root}", which isn\'t in scope here; {fix}'
        elif name and members is not None and name not in members:
            yield f'names "{name}", which isn\'t an attribute of {root}; {did_you_mean(name, members)}'
        elif root == "response" and name == "headers" and (header := _capitalised_header(expression)):
            yield f'names the header "{header}", but their names are lower-case; write "{header.lower()}"'


def _capitalised_header(expression: Expression) -> str | None:
    names = expression.names
    triples = zip(names, names[1:], names[2:], strict=False)
    headers = (name for *way, name in triples if way == ["response", "headers"])
    return next((name for name in headers if name != name.lower()), None)
