"""Checks a file against the language's JSON Schema, in words for the file's author."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from restprov.mapping.document import Document
from restprov.mapping.errors import MappingErrors
from restprov.mapping.source_location import SourceLocation, Steps
from restprov.values.diagnostics import did_you_mean
from restprov.values.jsontext import as_text

_TYPE_WORDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "object": "a map",
    "array": "a list",
}
# Stands in for a malformed attribute, so that what names it isn't blamed too.
_STAND_IN = "string"
_PLAIN_RULE = {"type", "description"}
# Without these, nothing that the entry's expressions name could be checked.
_NAMESPACES = ("attributes", "parameters")


def schema_text() -> str:
    return files("restprov.mapping").joinpath("schema.json").read_text(encoding="utf-8")


@cache
def _validator() -> Any:
    schema = json.loads(schema_text())
    definitions = schema["$defs"]
    # Keys whose rule, if they have one, looks only at the value's type.
    typed = {
        key for key, rule in definitions["attribute"]["properties"].items() if rule.keys() <= _PLAIN_RULE
    }
    valid: set[object] = set()

    def signature_of(attribute: Any) -> tuple[object, ...]:
        items = attribute.items() if isinstance(attribute, dict) else ()
        return type(attribute), *((key, type(item) if key in typed else repr(item)) for key, item in items)

    def follow(validator: Any, reference: str, data: Any, _: Any) -> list[ValidationError]:
        """Follow a `$ref`, checking alike attributes only once, since they are most of a large mapping."""
        name, signature = reference.rpartition("/")[2], None
        if name == "attribute":
            signature = signature_of(data)
            if signature in valid:
                return []
        violations = list(validator.descend(data, definitions[name]))
        if signature and not violations:
            valid.add(signature)
        return violations

    # With "$schema", jsonschema would go back to its own validator.
    del schema["$schema"]
    return validators.extend(Draft202012Validator, {"$ref": follow})(schema)  # type: ignore[no-untyped-call]


def check_structure(document: Document, errors: MappingErrors) -> None:
    """Report each malformed part, and repair or remove it so that the rest can be checked for meaning."""
    repairer = _Repairer(document, errors)
    while violations := list(_validator().iter_errors(document.data)):
        repairer.repair(violations)


class _Repairer:
    def __init__(self, document: Document, errors: MappingErrors) -> None:
        self.document = document
        self.errors = errors
        # The keys that were renamed or removed, under the id() of their map: their error is reported.
        self.repaired: set[tuple[int, str | int]] = set()

    def repair(self, violations: list[ValidationError]) -> None:
        # Misspelt keys come first, since one may be the key that seems to be missing.
        misspelt = [error for error in violations if error.validator == "additionalProperties"]
        # Aliases share their data, so every part is looked up before any is changed.
        for error, nodes in [
            (error, self._nodes_along(error.absolute_path)) for error in misspelt or violations
        ]:
            steps, keyword = tuple(error.absolute_path), str(error.validator)
            rule: Any = error.schema
            if misspelt:
                self._repair_keys(nodes[-1], steps, rule["properties"])
                continue
            if keyword == "required":
                found = [
                    key
                    for key in rule[keyword]
                    if key not in nodes[-1] and self._is_unreported(nodes[-1], key)
                ]
            else:
                found = [nodes[-1]] if self._is_unreported(nodes[-2], steps[-1]) else []
            for culprit in found:
                self.errors.add(SourceLocation(self.document.locate, steps), _explain(keyword, rule, culprit))
            self._remove(nodes, steps)

    def _is_unreported(self, holder: Any, key: str | int) -> bool:
        return (id(holder), key) not in self.repaired

    def _nodes_along(self, steps: Iterable[str | int]) -> list[Any]:
        nodes = [self.document.data]
        for step in steps:
            nodes.append(nodes[-1][step])
        return nodes

    def _repair_keys(self, node: dict[str, Any], steps: Steps, known: dict[str, Any]) -> None:
        marks = self.document.marks[id(node)]
        for key in [key for key in node if key not in known]:
            message = f'unknown key "{key}"; {did_you_mean(key, known)}'
            self.errors.add_at(self.document.locate((*steps, key)), message, steps)
            value = node.pop(key)
            for meant in get_close_matches(key.lower(), known, n=1, cutoff=0.75):
                if meant not in node and (id(node), meant) not in self.repaired:
                    node[meant], marks[meant] = value, marks[key]
                    self.repaired.add((id(node), meant))

    def _remove(self, nodes: list[Any], steps: Steps) -> None:
        # A list goes whole, or its later items would seem to be written elsewhere.
        while isinstance(steps[-1], int):
            steps = steps[:-1]
        if len(steps) == 3 and steps[2] in _NAMESPACES and steps[0] not in ("provider", "defaults"):
            steps = steps[:2]
        holder = nodes[len(steps) - 1]
        self.errors.mark_invalid(steps)
        if len(steps) > 2 and steps[-2] in ("attributes", "meta") and holder.get(steps[-1]) != _STAND_IN:
            holder[steps[-1]] = _STAND_IN
        else:
            holder.pop(steps[-1], None)
            self.repaired.add((id(holder), steps[-1]))


def _explain(keyword: str, rule: dict[str, Any], found: Any) -> str:
    wanted = rule[keyword]
    if keyword == "required":
        return f'the key "{found}" is missing; add it'
    if keyword == "enum":
        return f"{_describe(found)} isn't allowed; {did_you_mean(as_text(found)[:80], wanted)}"
    if keyword == "const":
        alternative = ", or leave the key out" if wanted is False else ", without quotes"
        return f"{_describe(found)} isn't allowed; write {as_text(wanted)}{alternative}"
    if keyword == "type":
        kinds = [wanted] if isinstance(wanted, str) else wanted
        words = " or ".join(_TYPE_WORDS[kind] for kind in kinds)
        hint = _text_hint(found) if "string" in kinds else _map_hint(rule, found)
        return f"found {_describe(found)}; write {words}{hint}"
    if keyword == "minItems":
        return "the list is empty; give it an item"
    bound = "at least" if keyword == "minimum" else "at most"
    return f"{_describe(found)} is out of range; write {bound} {wanted}"


def _describe(found: Any) -> str:
    if isinstance(found, dict | list):
        return "a map" if isinstance(found, dict) else "a list"
    if isinstance(found, str):
        return f'"{found[:80]}"'
    return "no value" if found is None else as_text(found)


def _map_hint(rule: dict[str, Any], found: Any) -> str:
    if rule["type"] != "object":
        return ""
    keys = rule.get("properties", {})
    if choices := keys.get("type", {}).get("enum"):
        meant = "none" if found is False else found
        return f", such as {{type: {meant if meant in choices else choices[0]}}}"
    if keys:
        return f" with keys such as {', '.join(list(keys)[:4])}"
    return ", or remove the key" if found is None else " by name, with one `NAME: ...` to a line"


def _text_hint(found: Any) -> str:
    if found is None:
        return ""
    if isinstance(found, dict | list):
        return " (an expression or template that starts with { or [ needs quotes around it)"
    return f' (in quotes; as an expression, "`{as_text(found)}`")'
