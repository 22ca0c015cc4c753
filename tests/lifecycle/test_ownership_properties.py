"""For random objects, an update leaves alone what the configuration doesn't set."""

import json
import random
from copy import deepcopy

import pytest

from tests.lifecycle.one_object import STYLES

SCALARS = {"string": ["a", "b", "c"], "integer": [1, 2, 3], "bool": [True, False]}
FOREIGN = ["x", 7, False, ["y", "x"], {"deep": [{"er": 1}]}]
NAMES = "abcdef"


def attributes(rng, depth=0):
    return {f"a{index}": attribute(rng, depth) for index in range(rng.randint(2, 3))}


def attribute(rng, depth):
    containers = ["object", "list(object)", "set(object)", "map(object)"] * (2 - depth)
    spec = {"type": rng.choice([*SCALARS, *containers])}
    if "object" in spec["type"]:
        spec["attributes"] = attributes(rng, depth + 1)
    if spec["type"].startswith(("list", "set")):
        spec["attributes"]["name"] = {"type": "string", "required": True}
        spec["key"] = "name"
    return spec


def configuration(rng, specs):
    """Values for all the attributes, so that every field that is left is an unmapped one."""
    return {name: value(rng, spec) for name, spec in specs.items()}


def value(rng, spec):
    if spec["type"] in SCALARS:
        return rng.choice(SCALARS[spec["type"]])
    if spec["type"] == "object":
        return configuration(rng, spec["attributes"])
    elements = {name: configuration(rng, spec["attributes"]) for name in rng.sample("abc", rng.randint(1, 3))}
    return [item | {"name": name} for name, item in elements.items()] if "key" in spec else elements


def objects(specs, item, path=()):
    """Yield each object in `item` with its path, in which an element goes by its name or key."""
    yield path, item
    for name, spec in specs.items():
        if spec["type"] == "object":
            yield from objects(spec["attributes"], item[name], (*path, name))
        elif "attributes" in spec:
            elements = {one["name"]: one for one in item[name]} if "key" in spec else item[name]
            for key, element in elements.items():
                yield from objects(spec["attributes"], element, (*path, name, key))


def own_fields(specs, item):
    """By the path of each object, its scalars and its unmapped field."""
    return {
        path: {
            name: field for name, field in one.items() if name == "foreign" or type(field) not in (dict, list)
        }
        for path, one in objects(specs, item)
    }


@pytest.mark.parametrize("seed", range(4 * len(STYLES)))
def test_an_update_writes_the_configuration_and_keeps_the_unmapped_fields_of_each_part_that_stays(shop, seed):
    rng = random.Random(seed)
    specs = attributes(rng)
    shop.serve(json.dumps(specs)[1:-1], list(STYLES)[seed % len(STYLES)])
    shop.settle(**configuration(rng, specs))
    for _ in range(2):
        foreign = {}
        for path, item in objects(specs, shop.held):
            item["foreign"] = foreign[path] = deepcopy(rng.choice(FOREIGN))
        shop.settle(**configuration(rng, specs))
        expected = {
            path: fields | ({"foreign": foreign[path]} if path in foreign else {})
            for path, fields in own_fields(specs, shop.config).items()
        }
        assert own_fields(specs, shop.held) == expected


IDENTIFIED = [
    "type: list(object), key: name, attributes: {name: string, port: integer}",
    "type: set(object), key: name, attributes: {name: string, port: integer}",
    "type: set(object), attributes: {name: {type: string, required: true}, port: integer}",
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("keys", IDENTIFIED)
def test_a_shared_element_pairs_with_its_namesake_wherever_others_insert_theirs(shop, keys, seed):
    rng = random.Random(seed)
    shop.serve(f"items: {{compare: superset, {keys}}}")
    shop.settle(items=[])
    theirs = []
    for turn in range(4):
        for item in shop.held["items"]:
            item["of"] = item["name"]
        theirs.append({"name": f"theirs-{turn}", "port": rng.randint(1, 2), "of": f"theirs-{turn}"})
        shop.held["items"].insert(rng.randint(0, len(shop.held["items"])), dict(theirs[-1]))
        old = {item["name"] for item in shop.config["items"]}
        ours = [{"name": name, "port": rng.randint(1, 2)} for name in rng.sample(NAMES, rng.randint(1, 5))]
        shop.settle(items=ours)
        ours = [item | ({"of": item["name"]} if item["name"] in old else {}) for item in ours]
        held = shop.held["items"]
        assert sorted(held, key=lambda item: item["name"]) == sorted(ours + theirs, key=lambda i: i["name"])
        assert "set" in keys or [item for item in held if item not in theirs] == ours


@pytest.mark.parametrize("seed", range(6))
def test_without_a_key_an_unchanged_element_pairs_with_itself_wherever_it_moves(shop, seed):
    rng = random.Random(seed)
    shop.serve("items: {type: list(object), attributes: {port: integer}}")
    shop.settle(items=[])
    for _ in range(4):
        for item in shop.held["items"]:
            item["of"] = item["port"]
        old = [item["port"] for item in shop.held["items"]]
        ports = rng.sample(range(1, 8), rng.choice([count for count in range(1, 7) if count != len(old)]))
        shop.settle(items=[{"port": port} for port in ports])
        assert shop.held["items"] == [
            {"port": port} | ({"of": port} if port in old else {}) for port in ports
        ]
