"""APIs whose replies aren't simply what was written."""

import itertools
import json
from types import SimpleNamespace

import pytest

from tests.support.mock_api import Reply

MAPPING = r"""
version: 1
provider: {name: shop}
resources:
  wrapped:
    path: /wrapped
    select: data
    attributes:
      id: {type: string, computed: true}
      name: {type: string, required: true}
      colour: string
      tags: set(string)
      hosts: {type: list(string), compare: unordered}
      created: {type: string, computed: true, stable: true}
  stamped:
    path: /stamped
    attributes:
      id: {type: string, computed: true}
      name: {type: string, required: true}
      declared: {type: string, returned: never}
      modified: {type: integer, computed: true}
  swallowing:
    path: /swallowing
    attributes:
      id: {type: string, computed: true}
      name: {type: string, required: true}
      note: string
  hollow:
    path: /hollow
    gone: [404, 'response.body == `{}`']
    attributes: &named
      id: {type: string, computed: true}
      name: {type: string, required: true}
  guarded:
    path: /guarded
    select: from_json(replace(@, `")]}'"`, ''))
    attributes: *named
  versioned:
    path: /versioned
    attributes:
      id: {type: string, computed: true, stable: false}
      name: {type: string, required: true}
  blind:
    path: /blind/{key}
    read: false
    attributes:
      key: {type: string, required: true}
      name: {type: string, required: true}
  idle:
    path: /idle
    update: {ok: 304}
    delete: {ok: 409}
    create: [POST /idle, {method: POST, path: '/idle/{id}/enable', ok: 409}]
    attributes: *named
"""
CONFIGURATION = """
variable "name" { default = "one" }
resource "shop_wrapped" "it" {
  name   = "fixed"
  colour = "red"
  tags   = ["a", "b", "c"]
  hosts  = ["x", "y", "z"]
}
resource "shop_stamped" "it" {
  name     = var.name
  declared = var.name
}
resource "shop_swallowing" "it" {
  name = "fixed"
  note = "never seen again"
}
resource "shop_hollow" "it" { name = "fixed" }
resource "shop_guarded" "it" { name = var.name }
resource "shop_versioned" "it" { name = var.name }
resource "shop_blind" "it" {
  key  = "k"
  name = var.name
}
resource "shop_idle" "it" { name = var.name }
"""


def dressed(api, path, dress, **options):
    """A collection whose objects pass through `dress` on their way out."""
    things = api.collection(path, **options)
    api.on(f"POST {path}", lambda request: Reply(201, dress(things.add(request.json))))
    for method, answer in (("GET", things.read), ("PUT", things.update)):
        api.on(
            f"{method} {path}/{{id}}", lambda r, answer=answer: (it := answer(r)) and Reply(200, dress(it))
        )
    return things


def without(name, item):
    return {key: value for key, value in item.items() if key != name}


@pytest.fixture(scope="module")
def life(shop, shared_api):
    api, clock = shared_api, itertools.count(1)

    def wrap(item):
        for name in ("tags", "hosts"):
            item[name] = item[name][1:] + item[name][:1]
        return {"data": item | {"created": "2024-05-01T10:00:00Z", "seen": next(clock)}, "meta": {}}

    wrapped = dressed(api, "/wrapped", wrap)
    api.collection("/stamped", store=lambda item: without("declared", item) | {"modified": next(clock)})
    api.collection("/swallowing", store=lambda item: without("note", item))
    hollow = api.collection("/hollow")
    api.on("GET /hollow/{id}", lambda request: hollow.read(request) or {})
    guarded = dressed(api, "/guarded", lambda item: ")]}'\n" + json.dumps(item))
    versioned = api.collection("/versioned")
    api.on("PUT /versioned/{id}", lambda request: versioned.delete(request) and versioned.add(request.json))
    api.on("* /blind/{key}", lambda request: 405 if request.method == "GET" else 204)
    idle = api.collection("/idle")
    api.on("POST /idle/{id}/enable", 409)
    api.on("PUT /idle/{id}", lambda request: idle.update(request) and 304)
    api.on("DELETE /idle/{id}", lambda request: idle.delete(request) and 409)

    workspace = shop("terraform", api, MAPPING, CONFIGURATION)
    life = SimpleNamespace(api=api, hollow=hollow, guarded=guarded, versioned=versioned, idle=idle)
    life.create, life.created = workspace.apply(), workspace.state
    life.second_plan = workspace.plan()
    wrapped.items["1"]["colour"] = "blue"
    hollow.items.clear()
    life.changes = workspace.plan("-var", "name=two")
    life.update, life.updated = workspace.apply_plan(), workspace.state
    hollow.items.clear()
    workspace.destroy("-refresh=false", "-var", "name=two")
    life.destroyed = workspace.state
    return life


def test_only_the_undeclared_swallowed_field_shows_in_the_second_plan(life):
    assert life.second_plan.changed == {"shop_swallowing.it": {"note"}}


def test_an_outside_change_to_a_wrapped_and_reordered_object_shows_on_that_field_alone(life):
    assert life.changes.changed["shop_wrapped.it"] == {"colour"}
    assert life.changes.changes["shop_wrapped.it"].unknown == set()
    assert life.updated["shop_wrapped.it"]["hosts"] == ["x", "y", "z"]


def test_a_bumped_timestamp_and_a_field_that_never_returns_apply(life):
    before, after = life.created["shop_stamped.it"], life.updated["shop_stamped.it"]
    assert after["modified"] > before["modified"]
    assert after["declared"] == "two"


def test_the_only_warning_is_of_the_undeclared_field_and_names_its_key(life):
    for result in (life.create, life.update):
        (warning,) = result.warnings
        assert warning.address == "shop_swallowing.it"
        assert "returned: never" in warning


def test_an_empty_200_declared_as_gone_makes_the_object_again(life):
    assert life.changes.actions["shop_hollow.it"] == "create"
    assert life.updated["shop_hollow.it"]["id"] == "2"


def test_404_on_delete_is_success(life):
    assert "DELETE /hollow/2" in life.api.log
    assert life.destroyed == {}


def test_select_strips_a_guard_line_and_parses_the_rest(life):
    assert life.updated["shop_guarded.it"] == {"id": "1", "name": "two"}
    assert life.guarded.items == {}


def test_the_state_follows_an_id_that_each_update_changes(life):
    assert life.changes.actions["shop_versioned.it"] == "update"
    assert life.updated["shop_versioned.it"]["id"] == "2"
    writes = [str(request) for request in life.api.writes if "versioned" in request.path]
    assert writes == ["POST /versioned", "PUT /versioned/1", "DELETE /versioned/2"]


def test_an_api_that_cannot_be_read_is_only_written(life):
    sent = [(r.method, r.body and r.json) for r in life.api.requests if r.path == "/blind/k"]
    assert sent == [("PUT", {"name": "one"}), ("PUT", {"name": "two"}), ("DELETE", b"")]


def test_409_and_304_are_successes_under_ok(life):
    writes = [str(request) for request in life.api.writes if "idle" in request.path]
    assert writes == ["POST /idle", "POST /idle/1/enable", "PUT /idle/1", "DELETE /idle/1"]
    assert life.updated["shop_idle.it"]["name"] == "two"
