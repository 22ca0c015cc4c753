"""Parses JMESPath, and finds the mistakes that it would accept."""

import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import jmespath.exceptions
import jmespath.lexer
import jmespath.parser
import jmespath.visitor

from restprov.mapping.language.functions import ARITIES, Functions
from restprov.values.diagnostics import did_you_mean
from restprov.values.jsontext import parse_json

Node = Any
_INTERPRETER = jmespath.visitor.TreeInterpreter(jmespath.visitor.Options(custom_functions=Functions()))
_JSON_LITERAL = re.compile(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
# Nodes whose later children start at what the first one gives.
_CHAINS = {"subexpression", "index_expression", "projection", "value_projection", "filter_projection", "pipe"}


class _Parser(jmespath.parser.Parser):
    """Reads the numbers in literals exactly."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text

    def _token_nud_literal(self, token: Node) -> Node:
        literal = _JSON_LITERAL.match(self.text, token["start"])
        try:
            value = parse_json(literal[1].replace("\\`", "`")) if literal else token["value"]
        except ValueError:
            raise ValueError(f"{literal and literal[0]} isn't JSON; write text in single quotes") from None
        return {"type": "literal", "value": value, "children": []}


def parse(text: str) -> Node:
    """Raises ValueError with the cause and the remedy."""
    try:
        # Not parse(), whose cache is shared with botocore's use of the library.
        tree: Node = _Parser(text)._do_parse(text).parsed  # type: ignore[attr-defined]
    except jmespath.exceptions.ParseError as error:
        remedy = "write text as 'text', numbers as `1` and odd names as \"max-size\""
        raise ValueError(f"isn't valid JMESPath from character {error.lex_position + 1}; {remedy}") from None
    except jmespath.exceptions.EmptyExpressionError:
        raise ValueError("is empty; write an expression") from None
    except RecursionError:
        raise ValueError("is nested too deeply; simplify it") from None
    return tree


def compile_search(text: str) -> Callable[[Any], Any]:
    tree = parse(text)
    return lambda value: _INTERPRETER.visit(tree, value)


def mistakes(text: str, roots: frozenset[str] | None) -> Iterator[str]:
    """`roots` are the names in scope, for an expression that starts there."""
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = parse(text)
        except ValueError as error:
            yield str(error)
            return
        tokens = list(jmespath.lexer.Lexer().tokenize(text))
    words = ("true", "false", "null")
    for i, token in enumerate(tokens):
        is_name = (i and tokens[i - 1]["type"] == "dot") or (
            tokens[i + 1 :][:1] and tokens[i + 1]["type"] == "colon"
        )
        if token["type"] == "unquoted_identifier" and token["value"] in words and not is_name:
            yield f"takes the bare {token['value']} for a field's name; write `{token['value']}`, in backticks"
    yield from _bad_calls(tree)
    for name in sorted(set(_heads(tree)) - roots - set(words)) if roots is not None else ():
        yield f'names "{name}", which isn\'t in scope here; {did_you_mean(name, roots or ())}'


def _children(node: Node) -> list[Node]:
    return [child for child in node["children"] if isinstance(child, dict)]


def _bad_calls(tree: Node) -> Iterator[str]:
    pending = [tree]
    while pending:
        node = pending.pop()
        pending += _children(node)
        if node["type"] != "function_expression":
            continue
        name, count = node["value"], len(node["children"])
        if name not in ARITIES:
            yield f"calls the unknown function {name}(); {did_you_mean(name, ARITIES)}"
            continue
        least, most = ARITIES[name]
        if count < least or (most is not None and count > most):
            wanted = least if least == most else f"{least} or more" if most is None else f"{least} or {most}"
            yield f"calls {name}() with {count} arguments; give it {wanted}"


def _heads(tree: Node) -> Iterator[str]:
    """The names that an expression looks up in the value that it starts at."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if node["type"] == "field":
            yield node["value"]
        elif node["type"] != "expref":
            pending += _children(node)[:1] if node["type"] in _CHAINS else _children(node)
