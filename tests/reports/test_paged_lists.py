"""Objects that only a paged list shows."""

from types import SimpleNamespace

import pytest

from tests.support.mock_api import Reply

MAPPING = """
version: 1
provider: {name: shop}
resources:
  paged:
    path: /shelves/{shelf}/items
    read: list
    list:
      select: items
      paginate: {type: cursor, next: response.body.next, param: after}
    attributes:
      id: {type: string, computed: true}
      shelf: {type: string, required: true}
      name: {type: string, required: true}
  posted:
    create: POST /rpc/create
    read: {method: POST, path: /rpc/get, body: '{id: self.id}'}
    update: false
    delete: {method: POST, path: /rpc/delete, body: '{id: self.id}'}
    identity: [id]
    list:
      method: POST
      path: /rpc/list
      select: items
      paginate: {type: cursor, next: response.body.next, param: after, in: body}
    attributes:
      id: {type: string, computed: true}
      name: {type: string, required: true}
"""
CONFIGURATION = """
resource "shop_paged" "it" {
  for_each = toset(["sound", "broken", "looping"])
  shelf    = each.key
  name     = "mine"
}
resource "shop_posted" "it" { name = "mine" }
data "shop_posted_list" "all" { depends_on = [shop_posted.it] }
"""


def page(things, after):
    items, start = [*things.items.values()], int(after or 0)
    return {"items": items[start : start + 2], "next": str(start + 2) if start + 2 < len(items) else None}


def crowded(api, path):
    things = api.collection(path)
    for number in range(4):
        things.add({"name": f"other {number}"})
    return things


@pytest.fixture(scope="module")
def life(shop, shared_api):
    api = shared_api
    for shelf in ("sound", "broken", "looping"):
        things = crowded(api, f"/shelves/{shelf}/items")
        api.on(f"GET /shelves/{shelf}/items", lambda r, things=things: page(things, r.query.get("after")))
    posted = crowded(api, "/posted")
    api.on("POST /rpc/create", posted.create)
    api.on("POST /rpc/get", lambda request: posted.items.get(request.json["id"]))
    api.on("POST /rpc/list", lambda request: page(posted, request.body and request.json.get("after")))
    for path in ("/rpc/get", "/rpc/list"):
        api.on(f"POST {path}", Reply(503, None, {"Retry-After": "0"}), times=1)

    workspace = shop("tofu", api, MAPPING, CONFIGURATION)
    workspace.apply()
    life = SimpleNamespace(api=api, created=workspace.state, applied_log=api.log)
    api.on("GET /shelves/broken/items", lambda request: 500 if "after" in request.query else None)
    api.on("GET /shelves/looping/items", lambda r: {"items": [{"id": f"x{len(api.requests)}"}], "next": "2"})
    life.errors = workspace.apply(fails=True).errors
    life.later = workspace.state
    return life


def test_an_item_on_a_later_page_is_found(life):
    assert life.created['shop_paged.it["sound"]']["id"] == "5"
    assert "GET /shelves/sound/items?after=4" in life.applied_log


@pytest.mark.parametrize(("shelf", "why"), [("broken", "500"), ("looping", "cursor")])
def test_a_list_that_cannot_be_read_to_its_end_is_an_error_and_no_deletion(life, shelf, why):
    (error,) = [error for error in life.errors if f"/{shelf}/" in error]
    assert why in error
    assert len(life.errors) == 2
    assert life.later == life.created
    assert life.api.log.count(f"POST /shelves/{shelf}/items") == 1


def test_reads_and_lists_by_post_are_retried_and_paged(life):
    assert [item["id"] for item in life.created["data.shop_posted_list.all"]["items"]] == [*"12345"]
    assert life.applied_log.count("POST /rpc/get") == 2
    bodies = [request.body and request.json for request in life.api.requests if request.path == "/rpc/list"]
    assert bodies[-2:] == [{"after": "2"}, {"after": "4"}]
