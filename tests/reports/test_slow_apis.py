"""APIs that take their time, or can do only one thing at once."""

import threading
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.support.mock_api import Reply

MAPPING = """
version: 1
provider: {name: shop}
resources:
  queued:
    path: /{kind}/things
    timeouts: {create: 1m}
    create:
      wait: {until: "response.object.state == 'ready'", interval: 20ms}
    attributes:
      id: {type: string, computed: true}
      kind: {type: string, required: true}
      state: {type: string, computed: true}
  replicated:
    path: /replicated
    attributes: &named
      id: {type: string, computed: true}
      name: {type: string, required: true}
  rule:
    path: /zones/{zone}/rules
    lock: zone {zone}
    attributes:
      id: {type: string, computed: true}
      zone: {type: string, required: true}
      name: {type: string, required: true}
  child:
    path: /parents/{parent}/children
    create:
      - method: GET
        path: /parents/{parent}
        wait: {until: response.body.ready, interval: 20ms}
      - POST /parents/{parent}/children
    attributes:
      id: {type: string, computed: true}
      parent: {type: string, required: true}
  volume:
    path: /volumes
    read: list
    create:
      wait: {until: "response.object.state == 'ready'", interval: 20ms}
    attributes:
      id: {type: string, computed: true}
      state: {type: string, computed: true}
"""
CONFIGURATION = """
resource "shop_queued" "lagging" { kind = "lagging" }
resource "shop_queued" "stuck" {
  kind     = "stuck"
  timeouts = { create = "1s" }
}
resource "shop_replicated" "it" { name = "a" }
resource "shop_rule" "it" {
  count = 6
  zone  = count.index % 2 == 0 ? "east" : "west"
  name  = "rule ${count.index}"
}
resource "shop_child" "it" { parent = "p" }
resource "shop_volume" "it" {}
"""


def racy_zone(api, zone, both_zones):
    """Each write stores the rules as it found them, with its own. The first waits for the other zone's."""
    rules = api.collection(f"/zones/{zone}/rules")

    @api.route(f"POST /zones/{zone}/rules")
    def create(request):
        before = dict(rules.items)
        if not before:
            both_zones.wait(30)
        api.stopping.wait(0.05)
        made = rules.add(request.json)
        rules.items = before | {made["id"]: made}
        return made

    return rules


@pytest.fixture(scope="module")
def life(shop, shared_api):
    api = shared_api
    for kind, state in (("lagging", "ready"), ("stuck", "pending")):
        api.on(f"POST /{kind}/things", Reply(202, {"id": "1", "state": "pending"}))
        api.on(f"GET /{kind}/things/1", {"id": "1", "state": state})
    api.on("GET /lagging/things/1", {"id": "1", "state": "pending"}, times=2)
    api.on("GET /lagging/things/1", 404, times=2)
    api.collection("/replicated")
    api.on("GET /replicated/1", 404, times=2)
    both_zones = threading.Barrier(2)
    zones = [racy_zone(api, zone, both_zones) for zone in ("east", "west")]
    api.collection("/parents/p/children", ids=["c"])
    api.on("POST /parents/p/children", lambda _: 409 if api.log.count("GET /parents/p") < 3 else None)
    api.on("GET /parents/p", {"id": "p", "ready": True})
    api.on("GET /parents/p", {"id": "p", "ready": False}, times=2)
    other = {"id": "0", "state": "ready"}
    api.on("POST /volumes", {"id": "1"})
    api.on("GET /volumes", [other, {"id": "1", "state": "ready"}])
    api.on("GET /volumes", [other, {"id": "1", "state": "creating"}], times=2)
    api.on("GET /volumes", [other], times=1)  # Ahead of the create.

    workspace = shop("tofu", api, MAPPING, CONFIGURATION)
    errors = workspace.apply("-parallelism=16", fails=True).errors
    return SimpleNamespace(asked=Counter(api.log), errors=errors, workspace=workspace, zones=zones)


def test_a_202_is_polled_through_a_lagging_replicas_404s(life):
    assert life.workspace.state["shop_queued.lagging"]["state"] == "ready"
    assert life.asked["GET /lagging/things/1"] == 5


def test_polling_ends_at_the_deadline_with_the_object_tainted(life):
    (error,) = life.errors
    assert error.address == "shop_queued.stuck"
    assert "timeouts.create" in error
    assert life.workspace.instances["shop_queued.stuck"]["status"] == "tainted"


def test_a_404_just_after_a_create_is_waited_out(life):
    assert life.workspace.state["shop_replicated.it"]["id"] == "1"
    assert (life.asked["POST /replicated"], life.asked["GET /replicated/1"]) == (1, 3)


def test_a_lock_keeps_every_object_while_other_locks_run_beside_it(life):
    assert [len(rules.items) for rules in life.zones] == [3, 3]


def test_a_wait_ahead_of_the_write_holds_a_child_until_its_parent_is_ready(life):
    assert life.workspace.state["shop_child.it"]["id"] == "c"
    assert life.asked["POST /parents/p/children"] == 1


def test_a_wait_sees_readiness_in_the_lists_item(life):
    assert life.workspace.state["shop_volume.it"]["state"] == "ready"
    assert life.asked["GET /volumes"] == 4
