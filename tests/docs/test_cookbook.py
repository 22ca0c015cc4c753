"""Recipes of docs/cookbook.md, run as they are written against an API with their symptom."""

import pytest

from tests.docs.pages import ROOT, blocks, write_mapping
from tests.support.client import Client
from tests.support.mock_api import Reply

RECIPES = list(blocks(ROOT / "docs" / "cookbook.md"))


@pytest.fixture
def cook(api, tmp_path):
    """Applies each configuration in turn, with no warning and an empty plan after it, then destroys."""

    def run(heading, *configurations, variant=0):
        block = [block for block in RECIPES if block.heading == heading][variant]
        with Client(write_mapping(block, tmp_path)) as client:
            client.configure(base_url=api.url)
            stored = None
            for config in configurations:
                stored = client.converge("shop_widget", {"name": "a"} | config, stored).ok
                assert stored.warnings == []
                assert (
                    client.plan("shop_widget", {"name": "a"} | config, client.refresh(stored).ok).action
                    == "no-op"
                )
            assert client.converge("shop_widget", None, stored).ok.state is None
        return stored

    return run


def writes(api):
    return [(str(request), request.json if request.body else None) for request in api.writes]


def test_the_id_comes_from_a_header(cook, api):
    widgets = api.collection("/widgets", ids=["a b"])
    api.on("POST /widgets", lambda r: widgets.create(r) and Reply(201, None, {"Location": "/widgets/a%20b"}))
    assert cook("The ID is in a header", {})["id"] == "a b"


@pytest.mark.parametrize("id_", ["w1", "7"])
def test_the_id_comes_as_text(cook, api, id_):
    widgets = api.collection("/widgets", ids=[id_])
    api.on("POST /widgets", lambda request: widgets.create(request) and Reply(201, f"{id_}\n"))
    assert cook("The ID comes as plain text", {})["id"] == id_


def test_the_id_comes_from_the_list(cook, api):
    widgets = api.collection("/widgets")
    widgets.add({"name": "other"})
    api.on("POST /widgets", lambda request: widgets.create(request) and 204)
    assert cook("The ID is only in the list", {})["id"] == "2"


def test_the_id_comes_from_a_job(cook, api):
    widgets = api.collection("/widgets")
    api.on("POST /widgets", lambda r: widgets.create(r) and Reply(202, {"id": "j"}, {"Location": "/jobs/j"}))
    api.on("GET /jobs/j", {"state": "done", "widget_id": "1"})
    api.on("GET /jobs/j", {"state": "running"}, times=1)
    assert cook("Create returns a job", {})["id"] == "1"


def test_a_rename_is_a_call_of_its_own(cook, api):
    widgets = api.collection("/widgets", key="name", store=lambda item: item | {"id": "1"})

    @api.route("POST /widgets/a/rename")
    def rename(request):
        return widgets.add(widgets.items.pop("a") | {"name": request.json["new_name"]})

    cook("A rename moves the URL", {}, {"name": "b"}, variant=1)
    assert [line for line, _ in writes(api)][1:] == [
        "POST /widgets/a/rename",
        "PATCH /widgets/b",
        "DELETE /widgets/b",
    ]


def test_changed_values_keep_their_spelling(cook, api):
    stored = {
        "key": "K",
        "ttl": 3600,
        "expires": "2030-01-01T01:00:00+01:00",
        "colour": "ff00aa",
        "query": "x=1",
    }
    api.collection("/widgets", store=lambda item: item | stored)
    config = {
        "key": "k",
        "ttl": "1h",
        "expires": "2030-01-01T00:00:00Z",
        "colour": "#FF00AA",
        "query": "x = 1",
    }
    assert cook("The API changes my value", config).state.items() >= config.items()


def test_a_part_with_its_own_url_is_written_read_and_cleared(cook, api):
    api.collection("/widgets", store=lambda item: {"id": item["id"], "name": item["name"]})
    topics = {"names": []}
    api.on("PUT /widgets/1/topics", lambda request: topics.update(request.json) or 204)
    api.on("GET /widgets/1/topics", topics)
    cook("A part of the object has its own URL", {"topics": ["x"]}, {"topics": ["x"], "name": "b"}, {})
    assert [body for line, body in writes(api) if "topics" in line] == [{"names": ["x"]}, {"names": []}]


def test_an_update_carries_the_latest_etag_and_the_id(cook, api):
    widgets = api.collection("/widgets")
    api.on("GET /widgets/{id}", lambda r: Reply(200, widgets.read(r), {"ETag": widgets.read(r)["name"]}))
    cook("An update needs the ID or an ETag", {}, {"name": "b"}, {"name": "c"})
    updates = [(r.headers["If-Match"], r.json["id"]) for r in api.writes if r.method == "PUT"]
    assert updates == [("a", "1"), ("b", "1")]


def test_an_update_keeps_unmapped_fields(cook, api):
    widgets = api.collection("/widgets")
    api.on("POST /widgets", lambda request: widgets.add(request.json | {"owner": "ann"}))
    api.on("POST /widgets/{id}/replace", widgets.update)
    cook("An update wipes fields that I don't map", {}, {"name": "b"})
    assert writes(api)[1] == ("POST /widgets/1/replace", {"name": "b", "owner": "ann"})


def test_an_update_sends_back_only_the_listed_fields(cook, api):
    widgets = api.collection("/widgets")
    theirs = {"acl": ["ops"], "meta": {"owner": "ann", "size": 1}, "stamp": 1}
    api.on("POST /widgets", lambda request: widgets.add(request.json | theirs))
    cook("An update is refused for fields that I don't map", {}, {"name": "b"})
    assert writes(api)[1] == ("PUT /widgets/1", {"name": "b", "acl": ["ops"], "meta": {"owner": "ann"}})


def test_other_peoples_labels_and_elements_stay(cook, api):
    widgets = api.collection("/widgets")
    theirs = {"labels": {"team": "a", "audit": "on"}, "rules": [{"name": "x"}, {"name": "ssh", "port": 22}]}
    api.on("POST /widgets", lambda request: widgets.add(request.json | theirs))
    ours = {"labels": {"team": "a"}, "rules": [{"name": "ssh", "port": 22}]}
    cook("Other people add labels or elements", ours, {})
    assert writes(api)[1][1] == {"name": "a", "labels": {"audit": "on"}, "rules": [{"name": "x"}]}


def test_an_object_that_always_exists_is_updated_and_left(cook, api):
    settings = {"name": "x", "theme": "light"}
    api.on("GET /settings", settings)
    api.on("PUT /settings", lambda request: settings.update(request.json) or 204)
    cook("The object always exists", {"theme": "dark"})
    assert writes(api) == [("PUT /settings", {"name": "a", "theme": "dark"})]
