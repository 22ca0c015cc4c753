"""Seeded properties: for random schemas, configurations and replies, Terraform's rules hold.

The client asserts what core does of an apply. The rules of a plan are checked here.
"""

import json
import random
from functools import partial

import pytest

from restprov.values.equality import canonical
from restprov.values.types import UNKNOWN, has_unknown
from tests.lifecycle import random_objects as objects
from tests.support.client import Client, complete

SEEDS, RESOURCES = range(4), 60


def serve(api, seed, count, store):
    """A mapping of random resources, each with a collection on `api`."""
    rng = random.Random(seed)
    specs = {f"r{index}": objects.attributes(rng) for index in range(count)}
    resources, collections = {}, {}
    for name, spec in specs.items():
        resources[name] = {
            "path": f"/{name}",
            "attributes": {"id": {"type": "string", "computed": True}, **spec},
        }
        keep = partial(_with_id, store, random.Random(name), spec)
        collections[name] = api.collection(f"/{name}", store=keep)
    return (
        json.dumps({"version": 1, "provider": {"name": "shop"}, "resources": resources}),
        specs,
        collections,
    )


def _with_id(store, rng, spec, item):
    return store(rng, spec, item) | {"id": item["id"]}


def hostile(rng, spec, item):
    return objects.anything(rng, spec) if rng.random() < 0.6 else objects.kept_faithfully(rng, spec, item)


def assert_valid(specs, types, config, prior, planned):
    for name, spec in specs.items():
        type_, given, old, new = types[name], config[name], prior and prior[name], planned[name]
        if canonical(type_, new) == canonical(type_, given):
            continue
        if given is None:
            assert spec.get("computed") or "default" in spec, name
        elif old is None or canonical(type_, new) != canonical(type_, old):
            assert "attributes" in spec and given is not UNKNOWN, name
            assert_valid_inside(spec["attributes"], type_, given, old, new)


def assert_valid_inside(specs, type_, given, old, new):
    if type_.kind == "object":
        return assert_valid(specs, dict(type_.members), given, old, new)
    assert len(new) == len(given)
    if type_.kind == "set":
        assert has_unknown(new) or len({canonical(type_.inner, item) for item in new}) == len(given)
        return None
    olds = old or {} if type_.kind == "map" else dict(enumerate(old or []))
    for key, item in given.items() if type_.kind == "map" else enumerate(given):
        if item is UNKNOWN:
            assert new[key] is UNKNOWN
        else:
            assert_valid(specs, dict(type_.inner.members), item, olds.get(key), new[key])
    return None


def is_duplicate(result):
    """Random sets can hold two elements that their defaults make one, which is refused."""
    assert all("Duplicate element" in error for error in result.errors), result.errors
    return bool(result.errors)


@pytest.fixture
def provider(tmp_path, api):
    def start(mapping):
        (tmp_path / "shop.json").write_text(mapping)
        client = Client(tmp_path / "shop.json")
        assert not client.configure(base_url=api.url).errors
        return client

    return start


@pytest.mark.parametrize("seed", SEEDS)
def test_plans_and_results_are_valid_whatever_the_api_answers(provider, api, seed):
    mapping, specs, _ = serve(api, seed, RESOURCES, hostile)
    with provider(mapping) as client:
        for name, spec in specs.items():
            rng, type_, stored = (
                random.Random(f"{seed}{name}"),
                client.type_of("resource", f"shop_{name}"),
                None,
            )
            config = objects.configuration(rng, spec)
            for _ in range(4):
                prior = stored and client.refresh(client.upgrade(stored).ok).ok
                for trial in (objects.edited(rng, spec, config, unknowns=0.2), config):
                    plan = client.plan(f"shop_{name}", trial, prior)
                    if not is_duplicate(plan):
                        before = None if plan.action in ("create", "replace") else prior.state
                        assert_valid(spec, dict(type_.members), complete(type_, trial), before, plan.state)
                stored = stored if is_duplicate(plan) else client.apply(plan).ok
                config = objects.edited(rng, spec, config)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_api_that_keeps_what_it_is_sent_leaves_the_next_plan_empty(provider, api, seed):
    mapping, specs, collections = serve(api, seed, RESOURCES, objects.kept_faithfully)
    with provider(mapping) as client:
        for name, spec in specs.items():
            rng, stored = random.Random(f"{seed}{name}"), None
            config = objects.configuration(rng, spec)
            for step in range(3):
                result = client.converge(f"shop_{name}", config, stored)
                if not is_duplicate(result):
                    stored = result
                    assert step or stored.warnings == [], (spec, config, collections[name].items)
                    again = client.plan(f"shop_{name}", config, client.refresh(client.upgrade(stored)))
                    assert again.action == "no-op" or stored.warnings, (spec, config, collections[name].items)
                config = objects.edited(rng, spec, config)


def test_the_real_clis_accept_every_plan_and_result(workspace, api):
    mapping, specs, _ = serve(api, workspace.cli, 80, hostile)
    workspace.install(mapping, "shop.json")
    workspace.env["SHOP_BASE_URL"] = api.url
    rng = random.Random(workspace.cli)
    configs = {name: objects.configuration(rng, spec) for name, spec in specs.items()}
    with Client(workspace.directory / "shop.json") as client:
        for _ in range(4):
            for name, spec in specs.items():
                configs[name] = objects.edited(rng, spec, configs[name])
                while is_duplicate(client.plan(f"shop_{name}", configs[name])):
                    configs[name] = objects.configuration(rng, spec)
            workspace.write("".join(resource(name, config, rng) for name, config in configs.items()))
            workspace.apply()
    assert len(workspace.state) == 2 * len(specs)


def resource(name, config, rng):
    """One attribute of each comes through a resource that changes, so it is unknown at plan."""
    later = rng.choice(list(config))
    values = {key: objects.hcl(value) for key, value in config.items() if value is not None}
    source = f"input = [jsonencode({values.get(later, 'null')}), {rng.random()}]"
    if later in values:
        # As JSON it has no type yet. OpenTofu 1.11 fails on some typed unknowns, whatever the provider.
        values[later] = f"jsondecode(terraform_data.{name}.output[0])"
    body = "".join(f"{key} = {value}\n" for key, value in values.items())
    return f'resource "terraform_data" "{name}" {{ {source} }}\nresource "shop_{name}" "a" {{\n{body}}}\n'
