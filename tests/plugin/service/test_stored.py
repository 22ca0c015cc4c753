"""State, private bytes and identities: those that earlier code wrote, newer ones, and damaged ones."""

import base64
import json
import random
import shutil
from dataclasses import replace

import pytest

from restprov.lifecycle.private_formats import load_baseline
from restprov.lifecycle.private_state import FORMAT
from restprov.mapping.loader import load_mapping
from restprov.mapping.mapper.compiled import Mapper
from restprov.plugin.stubs import tfplugin6_pb2 as pb
from restprov.values.jsontext import dump_json, parse_json
from tests.fixtures.write import CURRENT, PATH
from tests.support.client import Client, Result, diagnostics
from tests.support.state_json import to_json

FOLDERS = [CURRENT.with_name(f"format_{number}") for number in range(1, FORMAT + 1)]
JUNK = [
    *(
        None,
        True,
        0,
        -1,
        10**40,
        "",
        "x",
        "{",
        "[1]",
        "\ud800",
        "/",
        "{id}",
        [],
        {},
        [[]],
        [None],
        [{}],
        {"a": {}},
    ),
    *({"value": 1, "type": notation} for notation in ("dynamic", "string", [], ["list"], ["object", 1], {})),
    {"value": [1, "a"], "type": ["list", "dynamic"]},
    {"value": {"a": 1}, "type": ["tuple", ["number"]]},
]


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture
def widgets(api, folder):
    widgets = api.collection(PATH)
    for item in parse_json((folder / "objects.json").read_bytes()):
        widgets.add(item)
    return widgets


@pytest.fixture
def client(folder, api, widgets):
    with Client(folder / "mapping.yaml") as client:
        assert client.configure(base_url=api.url).ok
        yield client


def stored(folder):
    """Each object by name, its state as the file's JSON."""
    return {
        resource["name"]: Result(
            resource["type"],
            dump_json(instance["attributes"]).encode(),
            base64.b64decode(instance["private"]),
            instance["identity"],
        )
        for resource in parse_json((folder / "state.json").read_bytes())["resources"]
        for instance in resource["instances"]
    }


def restore(workspace, folder, api):
    workspace.install(folder / "mapping.yaml")
    workspace.env["SHOP_BASE_URL"] = api.url
    shutil.copy(folder / "main.tf", workspace.directory)
    return shutil.copy(folder / "state.json", workspace.directory / "terraform.tfstate")


def test_kept_state_plans_empty(workspace, folder, api, widgets):
    restore(workspace, folder, api)
    plan = workspace.plan()
    assert (plan.exit_code, plan.warnings) == (0, [])
    assert len(api.log) == 2


def test_kept_state_opens_whole(client, folder):
    for kept in stored(folder).values():
        read = client.refresh(client.upgrade(kept).ok).ok
        assert parse_json(to_json(read.state)) == parse_json(kept.state)
        assert read.identity == kept.identity


def test_private_bytes_of_the_current_format_are_written_as_they_were_read():
    mapper = Mapper(load_mapping(CURRENT / "mapping.yaml").resources["shop_widget"])
    privates = [kept.private for kept in stored(CURRENT).values()]
    assert [load_baseline(mapper, private).dump() for private in privates] == privates


def test_kept_private_bytes_still_tell_the_apis_doing_from_drift(client, folder, widgets):
    made = client.upgrade(stored(folder)["made"])
    forgotten = client.refresh(replace(made, private=b""))
    assert (forgotten["name"], client.refresh(made)["name"]) == ("Café ☕-01", "Café ☕")
    widgets.items["1"]["status"] = "changed outside"
    assert client.refresh(made)["status"] == "changed outside"


@pytest.mark.parametrize(
    ("name", "action", "if_owned"), [("format_1", "no-op", "replace"), ("format_2", "no-op", "update")]
)
def test_kept_private_bytes_still_tell_what_was_only_imported(name, action, if_owned):
    folder = CURRENT.with_name(name)
    with Client(folder / "mapping.yaml") as client:
        made, imported = (client.upgrade(stored(folder)[name]) for name in ("made", "imported"))
        config = {"shelf": "top", "name": "old", "status": "ready"}
        config |= {"region": "north", "seed": imported["seed"]} if name == "format_2" else {}
        assert client.plan("shop_widget", config, imported).action == action
        assert client.plan("shop_widget", config, replace(imported, private=made.private)).action == if_owned


def test_private_bytes_from_a_newer_format_are_refused_and_left_as_they_are(workspace, api):
    path = restore(workspace, CURRENT, api)
    state = parse_json(path.read_bytes())
    for resource in state["resources"]:
        resource["instances"][0]["private"] = base64.b64encode(bytes([FORMAT + 1]) + b"anything").decode()
    path.write_text(dump_json(state), encoding="utf-8")
    before = workspace.instances
    for refused in (workspace.apply(fails=True), workspace.destroy("-refresh=false", fails=True)):
        assert ["written by a newer restprov" in error for error in refused.errors] == [True, True]
    assert workspace.instances == before
    assert api.log == []


def damaged_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        data[start : start + rng.choice([0, 1, 1, 3, 1000])] = rng.randbytes(rng.choice([0, 1, 1, 3]))
    return bytes(data)


def damaged_data(rng, data):
    if not isinstance(data, dict | list) or not data or rng.random() < 0.2:
        return rng.choice(JUNK)
    copy = data.copy()
    key = rng.choice([*data] if isinstance(data, dict) else range(len(data)))
    copy[key] = damaged_data(rng, data[key])
    return copy


def damaged_json(rng, text):
    return (
        damaged_bytes(rng, text)
        if rng.random() < 0.3
        else json.dumps(damaged_data(rng, json.loads(text))).encode()
    )


def test_damaged_state_opens_as_a_value_that_can_be_stored_again_or_is_refused_clearly(client, folder):
    rng, kept, outcomes = random.Random(1), stored(folder)["made"], set()
    for _ in range(3000):
        text = damaged_json(rng, kept.state)
        opened = client.upgrade(replace(kept, state=text), rng.choice([0, 2]))
        outcomes.add(opened.errors[0].summary if opened.errors else "opened")
        assert not any("Internal error" in error for error in opened.errors), (text, opened.errors)
        if not opened.errors:
            assert client.upgrade(opened).state == opened.state, text
            errors = client.plan("shop_widget", {"shelf": "top", "name": "a"}, opened).errors
            assert not any("Internal error" in error for error in errors), (text, errors)
    assert outcomes == {"opened", "The stored state is damaged", "The stored state doesn't fit the mapping"}


def test_damaged_private_bytes_are_refused_clearly_or_cost_no_object(client, folder):
    rng, kept, outcomes = random.Random(2), client.upgrade(stored(folder)["made"]), set()
    for _ in range(1500):
        read = client.refresh(replace(kept, private=damaged_bytes(rng, kept.private)))
        outcomes.add(read.errors[0].summary if read.errors else "opened")
        assert read.identity == kept.identity
    assert outcomes == {
        "opened",
        "This object's private data in the state is damaged",
        "This object's state was written by a newer restprov",
    }


@pytest.mark.parametrize("source", ["restapi_object", "restful_resource"])
def test_damaged_state_of_another_provider_moves_or_is_refused_clearly(tmp_path, source):
    body = dump_json(parse_json((CURRENT / "objects.json").read_bytes())[1])
    output = {"value": {"id": 1}, "type": ["object", {"id": "number"}]}
    state = {"path": PATH, "id": "1", "data": body, "api_response": body, "read_path": None}
    state |= {"id": f"{PATH}/1", "body": output, "output": output} if source == "restful_resource" else {}
    rng, outcomes = random.Random(3), set()
    mapping = (CURRENT / "mapping.yaml").read_text() + f"    moved_from: [{source}]\n"
    with Client.of(tmp_path, mapping) as client:
        for _ in range(1000):
            raw = pb.RawState(json=damaged_json(rng, json.dumps(state).encode()))
            fields = {"source_type_name": source, "target_type_name": "shop_widget", "source_state": raw}
            errors = diagnostics(client.rpc("MoveResourceState", **fields).diagnostics)
            assert not any("Internal error" in error for error in errors), (raw, errors)
            outcomes.add(bool(errors))
    assert outcomes == {True, False}
