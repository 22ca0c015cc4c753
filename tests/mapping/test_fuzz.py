"""Seeded mutations of valid mappings give errors or a schema, and random ones give a schema that loads."""

import copy
import json
import random
import re
from pathlib import Path

import pytest

from restprov.mapping.catalog import Mapping
from restprov.mapping.document import read_document
from restprov.mapping.loader import load_mapping
from restprov.mapping.structure import schema_text
from restprov.plugin.service.schemas import describe
from restprov.values.diagnostics import Diagnostic
from restprov.values.jsontext import dump_json

EXAMPLES = sorted(
    path for path in Path(__file__).parents[2].glob("examples/*/*.yaml") if path.stem == path.parent.name
)
KEYS = sorted(
    {key for part in json.loads(schema_text())["$defs"].values() for key in part.get("properties", ())}
)
ODD_VALUES = [
    *(None, True, False, 0, -1, 404, 10**30, "", " ", "list", "gone", "@", "{", "/{id}", "GET", "a\nb", "\0"),
    *(
        "object",
        "set(object)",
        "dynamic",
        "json",
        "self",
        "never",
        "update",
        "1s",
        [],
        [[]],
        [None],
        {},
        {"": {}},
    ),
    *({"type": "object"}, {"type": "login", "request": {}}, {"until": "gone"}, {"by": "@"}, {"type": "page"}),
]
ERROR = re.compile(r"m\.(json|yaml):\d+:\d+: .+[;?] ?.*")


def slots(node):
    for step in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, step
        yield from slots(node[step])


def mutate(chance, data):
    everywhere = list(slots(data))
    (holder, step), (other, other_step) = chance.choices(everywhere, k=2)
    value = copy.deepcopy(chance.choice([other[other_step], chance.choice(ODD_VALUES)]))
    kind = chance.randrange(5) if isinstance(holder, dict) else chance.randrange(2)
    if kind == 0:
        holder[step] = value
    elif kind == 1:
        del holder[step]
    elif kind == 2:
        holder[step[:-1]] = holder.pop(step)
    else:
        holder[chance.choice([*KEYS, str(other_step)])] = value


def passes(files, content, name):
    try:
        mapping = files.load(content, name)
    except Diagnostic as diagnostic:
        assert [line for line in str(diagnostic).split("\n") if not ERROR.fullmatch(line)] == []
        return False
    assert describe(Mapping(mapping.snapshot)) == describe(mapping)
    return True


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_mutated_data_gives_located_errors_or_a_schema(files, example, seed=1, rounds=150):
    chance, text, verdicts = random.Random(seed), dump_json(read_document(example).data), set()
    for _ in range(rounds):
        data = json.loads(text)
        for _ in range(chance.choice([1, 1, 2, 8])):
            mutate(chance, data) if data else None
        verdicts.add(passes(files, json.dumps(data, indent=1).encode(), "m.json"))
    assert verdicts == {True, False}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_mutated_text_gives_located_errors_or_a_schema(files, example, seed=1, rounds=100):
    chance, text, verdicts = random.Random(seed), example.read_bytes(), set()
    anchors = [b" *" + name + b" #" for name in re.findall(rb" &(\w+)", text)]
    for _ in range(rounds):
        start = chance.choice([chance.randrange(len(text)), text.find(b":", chance.randrange(len(text))) + 1])
        insert = chance.choice([b"", *anchors, *(bytes([byte]) for byte in b"\t\n {}[]:,'\"&*!|>#-\0\xff")])
        verdicts.add(
            passes(files, text[:start] + insert + text[start + chance.choice([0, 1, 9]) :], "m.yaml")
        )
    assert verdicts == {True, False}


TYPES = ["string", "string", "number", "integer", "bool", "json", "dynamic", "object", "object", "object"]
FLAGS = ["required", "optional", "computed", "sensitive", "write_only", "force_new", "stable", "deprecated"]


def random_attributes(chance, depth=0):
    attributes = {}
    for name in chance.sample(
        ["a", "b", "c", "_", "id", "items", "for", "version", "config"], chance.randint(1, 3)
    ):
        type_ = kind = chance.choice(TYPES[:-3] if depth == 3 else TYPES)
        for collection in chance.choices(["list", "set", "map"], k=chance.choice([0, 0, 1, 1, 2])):
            type_ = f"{collection}({type_})"
        attributes[name] = {"type": type_} | {flag: True for flag in FLAGS if chance.random() < 0.1}
        if chance.random() < 0.1:
            attributes[name]["returned"] = chance.choice(["once", "never"])
        if kind == "object":
            attributes[name]["attributes"] = random_attributes(chance, depth + 1)
    return attributes


def random_entry(chance, section):
    attributes = random_attributes(chance)
    placeholder = f"/{{self.{chance.choice(list(attributes))}}}"
    if section == "functions":
        parameters = [{"name": name, **item} for name, item in attributes.items()]
        return {"parameters": parameters[1:], "returns": next(iter(attributes.values())), "expression": "@"}
    if section == "resources":
        optional = {
            "list": chance.choice(["/all", placeholder]),
            "timeouts": {},
            "identity": [],
            "update": False,
        }
        chosen = {key: value for key, value in optional.items() if chance.random() < 0.4}
        return {
            "create": "/c",
            "read": chance.choice(["/r", placeholder]),
            "attributes": attributes,
            **chosen,
        }
    operation = {"data_sources": "read", "ephemeral_resources": "open", "actions": "invoke"}[section]
    return {operation: chance.choice(["/r", placeholder]), "attributes": attributes}


def random_mapping(folder, seed, size):
    """The random entries that pass the check, all in one mapping."""
    chance, path = random.Random(seed), folder / "one.json"

    def sound(make):
        while True:
            path.write_text(json.dumps({"version": 1} | (part := make())))
            try:
                load_mapping(path)
            except Diagnostic:
                continue
            return part

    mapping = {"version": 1} | sound(
        lambda: {
            "provider": {
                "name": "shop",
                "meta": random_attributes(chance),
                "attributes": random_attributes(chance),
            }
        }
    )
    for section in ("resources", "data_sources", "ephemeral_resources", "actions", "functions"):
        entries = (
            sound(lambda section=section: {section: {"x": random_entry(chance, section)}})[section]["x"]
            for _ in range(size * 4 if section == "resources" else size)
        )
        mapping[section] = {f"{section[0]}{index}": entry for index, entry in enumerate(entries)}
    return mapping


def test_both_clis_accept_the_schema_of_whatever_passes_the_check(workspace, tmp_path, seed=1, size=25):
    mapping = random_mapping(tmp_path, seed, size)
    workspace.install(json.dumps(mapping), "mapping.json")
    workspace.write('provider "shop" {}')
    assert workspace.validate().errors == []
    (schema,) = workspace.run("providers", "schema", "-json").messages[0]["provider_schemas"].values()
    assert len(schema["resource_schemas"]) == len(mapping["resources"])
