"""Writes that fail, half succeed, or whose outcome nobody knows."""

from types import SimpleNamespace

import pytest

from tests.support.mock_api import DROP, Reply

MAPPING = """
version: 1
provider: {name: shop}
resources:
  thing:
    path: /{kind}/things
    attributes:
      id: {type: string, computed: true}
      kind: {type: string, required: true}
      name: {type: string, required: true}
      size: {type: integer, computed: true, returned: once}
  built:
    path: /built
    create:
      wait:
        path: /jobs/{response.body.job}
        until: response.body.state == 'done'
        failed: response.body.state == 'failed'
    attributes:
      id: {type: string, computed: true}
      name: {type: string, required: true}
"""
BEFORE = """
resource "shop_thing" "stubborn" {
  kind = "stubborn"
  name = "one"
}
"""
AFTER = (
    BEFORE.replace("one", "two")
    + """
resource "shop_thing" "it" {
  for_each = toset(["misshapen", "garbled", "lost", "gateway", "busy"])
  kind     = each.key
  name     = "a"
}
resource "shop_built" "it" { name = "a" }
"""
)


@pytest.fixture(scope="module")
def life(shop, shared_api):
    api = shared_api
    api.collection("/stubborn/things")
    api.on("PUT /stubborn/things/{id}", Reply(422, {"message": "names are for ever"}))
    api.collection("/built", store=lambda item: item | {"job": 9})
    api.on("GET /jobs/9", {"state": "failed", "message": "out of disk"})
    api.collection("/misshapen/things", store=lambda item: item | {"size": "huge"})
    for kind, reply in {"garbled": Reply(201, '{"id": '), "lost": DROP, "gateway": 504}.items():
        things = api.collection(f"/{kind}/things")
        api.on(
            f"POST /{kind}/things",
            lambda request, things=things, reply=reply: things.create(request) and reply,
        )
    api.collection("/busy/things")
    api.on("POST /busy/things", Reply(429, None, {"Retry-After": "1"}), times=1)

    workspace = shop("terraform", api, MAPPING, BEFORE)
    workspace.apply()
    workspace.write(AFTER)
    errors = {error.address: error for error in workspace.apply(fails=True).errors}
    next_plan = workspace.plan("-target=shop_thing.stubborn", "-target=shop_built.it")
    return SimpleNamespace(api=api, errors=errors, instances=workspace.instances, next_plan=next_plan)


def test_a_refused_update_keeps_the_prior_state_and_is_planned_again(life):
    assert "names are for ever" in life.errors["shop_thing.stubborn"]
    assert life.instances["shop_thing.stubborn"]["attributes"]["name"] == "one"
    assert life.next_plan.changed["shop_thing.stubborn"] == {"name"}


@pytest.mark.parametrize(
    ("address", "why"), [("shop_built.it", "out of disk"), ('shop_thing.it["misshapen"]', "size")]
)
def test_a_create_that_fails_once_it_has_an_id_is_saved_tainted(life, address, why):
    assert why in life.errors[address]
    assert life.instances[address]["status"] == "tainted"
    assert life.instances[address]["attributes"]["id"] == "1"


def test_the_object_of_a_failed_job_is_replaced_next_time(life):
    assert life.next_plan.actions["shop_built.it"] == "replace"


@pytest.mark.parametrize("kind", ["garbled", "lost", "gateway"])
def test_a_create_with_an_unknown_outcome_is_sent_once_and_says_how_to_import(life, kind):
    address = f'shop_thing.it["{kind}"]'
    assert life.api.log.count(f"POST /{kind}/things") == 1
    assert address not in life.instances
    assert "may exist" in life.errors[address]
    assert f'id = "{kind}/<id>"' in life.errors[address]


def test_a_429_on_a_post_is_waited_out(life):
    assert life.api.log.count("POST /busy/things") == 2
    assert "status" not in life.instances['shop_thing.it["busy"]']
