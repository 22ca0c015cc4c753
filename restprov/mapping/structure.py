"""Checks a file against the language's JSON Schema, in words for the file's author."""

import json
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import jsonschema

from restprov.mapping.document import Document
from restprov.mapping.place import Place, Steps
from restprov.values.diagnostics import did_you_mean
from restprov.values.jsontext import as_text

_TYPE_WORDS = {"object": "a map", "array": "a list", "string": "text", "boolean": "true or false"}


def schema_text() -> str:
    return files("restprov.mapping").joinpath("schema.json").read_text(encoding="utf-8")


@cache
def _validator() -> jsonschema.Draft202012Validator:
    schema = json.loads(schema_text())
    definitions = schema.pop("$defs")

    # Resolving a $ref at each use is most of jsonschema's time on a large mapping.
    def inline(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return definitions[node["$ref"].rpartition("/")[2]]
        if isinstance(node.get("description"), str):
            del node["description"]
        node.update({key: inline(value) for key, value in node.items()})
        return node

    for definition in definitions.values():
        if "$ref" not in definition:
            inline(definition)
    return jsonschema.Draft202012Validator(inline(schema))


def check_structure(document: Document) -> tuple[list[str], set[Steps]]:
    """The faults, and the parts that they make unfit for the checks of meaning."""
    faults, unfit = [], set()
    for error in _validator().iter_errors(document.data):
        steps = tuple(error.absolute_path)
        if error.validator == "additionalProperties":
            known = error.schema["properties"]
            for key in (key for key in error.instance if key not in known):
                owner = Place(lambda _, at=(*steps, key): document.locate(at), steps)  # type: ignore[misc]
                faults.append(owner.fault(f'unknown key "{key}"; {did_you_mean(key, known)}'))
                unfit.add((*steps, key))
        else:
            faults += [Place(document.locate, steps).fault(message) for message in _explain(error)]
            unfit.add(steps)
    return list(dict.fromkeys(faults)), unfit


def _explain(error: Any) -> Iterator[str]:
    wanted, found = error.validator_value, error.instance
    if error.validator == "required":
        yield from (f'the key "{key}" is missing; add it' for key in wanted if key not in found)
    elif error.validator == "enum":
        yield f"{_describe(found)} isn't allowed; {did_you_mean(as_text(found), wanted)}"
    elif error.validator == "const":
        yield f"{_describe(found)} isn't allowed; write {as_text(wanted)}"
    elif error.validator == "type":
        kinds = [wanted] if isinstance(wanted, str) else wanted
        words = " or ".join(_TYPE_WORDS.get(kind, f"a{'n' * (kind == 'integer')} {kind}") for kind in kinds)
        yield f"found {_describe(found)}; write {words}{_hint(kinds, found)}"
    elif error.validator == "minItems":
        yield "the list is empty; give it a request"
    else:
        yield f"{_describe(found)} is out of range; write {'at least' if 'min' in error.validator else 'at most'} {wanted}"


def _describe(found: Any) -> str:
    if isinstance(found, dict | list):
        return "a map" if isinstance(found, dict) else "a list"
    return (
        "no value" if found is None else json.dumps(found[:80]) if isinstance(found, str) else as_text(found)
    )


def _hint(kinds: list[str], found: Any) -> str:
    if "string" not in kinds or found is None:
        return ""
    if isinstance(found, dict | list):
        return " (an expression or template that starts with { or [ needs quotes around it)"
    return f' (in quotes; as an expression, "`{as_text(found)}`")'
