"""APIs that give and take their IDs in unusual ways."""

from types import SimpleNamespace

import pytest

from tests.support.mock_api import Reply

MAPPING = """
version: 1
provider: {name: shop}
resources:
  located:
    path: /located
    create:
      capture: {id: "split(response.headers.location, '/')[-1]"}
    attributes: &named
      id: {type: string, computed: true}
      name: {type: string, required: true}
  texted:
    path: /texted
    create:
      capture: {id: trim(response.body)}
    attributes: *named
  listed:
    path: /listed
    create:
      - POST /listed
      - method: GET
        path: /listed
        select: '[?name == scope().self.name] | [0]'
    attributes: *named
  big:
    path: /big
    attributes:
      id: {type: integer, computed: true}
      name: {type: string, required: true}
      parent: number
  big_text:
    path: /big_text
    attributes: *named
  queried:
    create: POST /queried
    read: {path: /queried, query: {id: '{id}'}}
    update: {path: /queried, query: {id: '{id}'}}
    delete: {path: /queried, query: {id: '{id}'}}
    identity: [id]
    attributes: *named
  suffixed:
    create: POST /suffixed.json
    read: GET /suffixed/{id}.json
    attributes: *named
"""
CONFIGURATION = """
resource "shop_located" "it" { name = "a" }
resource "shop_texted" "it" { name = "a" }
resource "shop_listed" "it" { name = "a" }
resource "shop_big" "parent" { name = "a" }
resource "shop_big" "child" {
  name   = "b"
  parent = shop_big.parent.id
}
resource "shop_big_text" "it" { name = "a" }
resource "shop_queried" "it" { name = "a" }
resource "shop_suffixed" "it" { name = "a" }
"""
BEYOND_DOUBLES = 9007199254740993


@pytest.fixture(scope="module")
def life(shop, shared_api):
    api = shared_api
    things = {
        name: api.collection(f"/{name}", ids=[7]) for name in ("located", "texted", "listed", "suffixed")
    }
    located, texted, listed, suffixed = things.values()
    api.on("POST /located", lambda r: Reply(201, None, {"Location": f"/located/{located.add(r.json)['id']}"}))
    api.on("POST /texted", lambda request: Reply(201, f"{texted.add(request.json)['id']}\n"))
    listed.add({"id": 3, "name": "someone else's"})
    api.on("POST /listed", lambda request: listed.create(request) and 204)
    things["big"] = api.collection("/big", ids=[BEYOND_DOUBLES, 5350200])
    things["big_text"] = api.collection("/big_text", ids=[BEYOND_DOUBLES])
    things["queried"] = queried = api.collection("/queried", ids=[7])
    for method, answer in (("GET", queried.read), ("DELETE", queried.delete)):
        api.on(f"{method} /queried", lambda r, answer=answer: r.params.update(r.query) or answer(r) or 404)
    api.on("POST /suffixed.json", suffixed.create)
    api.on("GET /suffixed/{id}.json", suffixed.read)
    api.on("DELETE /suffixed/{id}.json", suffixed.delete)

    workspace = shop("tofu", api, MAPPING, CONFIGURATION)
    workspace.apply()
    life = SimpleNamespace(api=api, things=things, created=workspace.state)
    life.second_plan = workspace.plan()
    (workspace.directory / "terraform.tfstate").unlink()
    blocks = (f'import {{\n  to = {to}\n  id = "{state["id"]}"\n}}\n' for to, state in life.created.items())
    workspace.write("".join(blocks), "imports.tf")
    workspace.apply()
    life.imported = workspace.state
    workspace.destroy()
    return life


def writes_to(life, name):
    return [str(request) for request in life.api.writes if request.path.split("/")[1].startswith(name)]


def test_the_second_plan_is_empty(life):
    assert life.second_plan.actions == {}


@pytest.mark.parametrize("name", ["located", "texted", "listed"])
def test_an_id_outside_the_object_makes_one_object_that_is_read_and_destroyed(life, name):
    assert life.created[f"shop_{name}.it"]["id"] == "7"
    assert f"GET /{name}/7" in life.api.log
    assert writes_to(life, name) == [f"POST /{name}", f"DELETE /{name}/7"]


def test_long_ids_keep_their_digits_in_url_body_and_state(life):
    assert life.created["shop_big.parent"]["id"] == BEYOND_DOUBLES
    assert life.created["shop_big.child"]["id"] == 5350200
    assert life.created["shop_big_text.it"]["id"] == str(BEYOND_DOUBLES)
    assert {"DELETE /big/5350200", f"DELETE /big/{BEYOND_DOUBLES}"} < set(life.api.log)
    assert any(b":%d" % BEYOND_DOUBLES in request.body.replace(b" ", b"") for request in life.api.writes)


def test_import_gives_the_state_that_create_gave(life):
    assert life.imported == life.created


def test_an_id_goes_in_the_query_or_before_a_suffix(life):
    assert writes_to(life, "queried") == ["POST /queried", "DELETE /queried?id=7"]
    assert writes_to(life, "suffixed") == ["POST /suffixed.json", "DELETE /suffixed/7.json"]


def test_only_the_object_that_was_there_before_is_left(life):
    assert [item["id"] for things in life.things.values() for item in things.items.values()] == [3]
