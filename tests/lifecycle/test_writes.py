"""The requests of creates, updates and deletes, and what a failure of each leaves in the state."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.client import Client
from tests.support.mock_api import DROP, Reply

BY_ID = """
    path: /things
    attributes:
      id: {type: string, computed: true}
      name: string
"""
BY_NAME = """
    path: /things/{name}
    update: PATCH /things/{prior.name}
    attributes:
      name: {type: string, required: true, force_new: false}
      note: string
"""


@pytest.fixture
def named(api):
    items = {}

    def write(request):
        name = request.params["name"]
        if request.method == "PATCH" and name not in items:
            return 404
        item = items.pop(name, {"name": name}) | request.json
        items[item["name"]] = item
        return item

    api.on("PUT /things/{name}", write)
    api.on("PATCH /things/{name}", write)
    api.on("GET /things/{name}", lambda request: items.get(request.params["name"]))
    return items


def test_an_attribute_in_the_path_is_in_the_body_only_when_it_is_renamed(shop, named):
    shop.map(BY_NAME)
    for config in ({"name": "a", "note": "1"}, {"name": "a", "note": "2"}, {"name": "b", "note": "2"}):
        assert shop.apply(config).diagnostics == ()
    assert [(str(write), write.json) for write in shop.api.writes] == [
        ("PUT /things/a", {"note": "1"}),
        ("PATCH /things/a", {"note": "2"}),
        ("PATCH /things/a", {"name": "b", "note": "2"}),
    ]
    assert shop.stored.identity == {"name": "b"}


def test_a_rename_never_takes_over_another_object(shop, named):
    shop.map(BY_NAME)
    shop.apply({"name": "a"})
    named["b"] = {"name": "b", "note": "theirs"}
    assert "exists already" in shop.apply({"name": "b"}).errors[0]
    assert (shop.stored["name"], named["b"]["note"]) == ("a", "theirs")


@pytest.mark.parametrize(("carried_out", "name"), [(True, "b"), (False, "a")])
def test_a_rename_whose_reply_is_lost_is_looked_up_under_both_names(shop, named, carried_out, name):
    shop.map(BY_NAME)
    shop.apply({"name": "a"})

    @shop.api.route("PATCH /things/a")
    def lose(request):
        if carried_out:
            named["b"] = named.pop("a") | request.json
        return DROP

    assert shop.apply({"name": "b"}).errors
    assert shop.stored["name"] == name


@pytest.mark.parametrize("body", [{"ok": False, "error": "locked"}, '{"ok": fal'])
@pytest.mark.parametrize(("carried_out", "name"), [(True, "b"), (False, "a")])
def test_a_read_decides_after_a_doubtful_rename(shop, named, body, carried_out, name):
    shop.map(BY_NAME + "    timeouts: {update: 1s}")
    shop.apply({"name": "a"})

    @shop.api.route("PATCH /things/a")
    def answer(request):
        if carried_out:
            named["b"] = named.pop("a") | request.json
        return Reply(200, body)

    assert bool(shop.apply({"name": "b"}).errors) != carried_out
    assert shop.stored["name"] == name


def test_adopt_updates_what_is_there_and_saves_nothing_if_that_fails(shop, named):
    shop.map(BY_NAME + "    adopt: true")
    named["a"] = {"name": "a", "note": "old"}
    shop.api.on("PATCH /things/a", 500, times=1)
    assert shop.apply({"name": "a", "note": "new"}).state is None
    assert shop.apply({"name": "a", "note": "new"}).diagnostics == ()
    assert [write.method for write in shop.api.writes] == ["PATCH", "PATCH"]
    assert named["a"]["note"] == "new"


def test_a_check_that_cant_tell_whether_the_name_is_free_stops_the_create(shop, named):
    shop.map(BY_NAME)
    shop.api.on("GET /things/a", 403)
    assert "nothing was written" in shop.apply({"name": "a"}).errors[0]
    assert named == {}


def test_a_value_that_only_updates_take_follows_the_create(shop, api):
    shop.map(
        BY_ID + "      wiki: {type: bool, sent: update}\n    update: {method: PATCH, encoding: merge_patch}"
    )
    api.collection("/things", store=lambda item: {"wiki": True} | item)
    assert shop.apply({"name": "a", "wiki": False}).diagnostics == ()
    assert [write.json for write in api.writes] == [{"name": "a"}, {"wiki": False}]
    shop.stored = None
    shop.apply({"name": "b"})
    assert len(api.writes) == 3


def test_current_keeps_the_fields_that_the_mapping_doesnt_name(shop, api):
    shop.map(
        BY_ID
        + "      colour: {type: string, field: style.colour}\n"
        + "    update: {body: 'deep_merge(current, fields)'}"
    )
    items = api.collection("/things").items
    shop.apply({"name": "a", "colour": "red"})
    items["1"] |= {"owner": "ops", "style": {"colour": "red", "size": 2}}
    assert shop.apply({"colour": "blue"}).diagnostics == ()
    assert items["1"] == {"id": "1", "owner": "ops", "style": {"colour": "blue", "size": 2}}


def test_a_later_steps_reply_doesnt_change_the_id(shop, api):
    shop.map(BY_ID + "    create: [POST, 'POST /things/{id}/notes']")
    api.collection("/things")
    api.on("POST /things/1/notes", {"id": "note-9"})
    assert shop.apply({}).ok["id"] == "1"


def test_a_failed_second_step_leaves_what_the_first_did(shop, api):
    shop.map(BY_ID + "      pin: {type: string, returned: never}\n    update: [PUT, 'PUT /things/{id}/pin']")
    api.collection("/things")
    shop.apply({"name": "a", "pin": "1"})
    assert "PUT /things/1/pin answered 404" in shop.apply({"name": "b", "pin": "2"}).errors[0]
    assert shop.stored.state == {"id": "1", "name": "b", "pin": "1"}


@pytest.mark.parametrize("reply", [DROP, Reply(500), Reply(201, "created"), Reply(201, {"id": [1]})])
def test_a_create_with_no_usable_reply_says_how_to_import(shop, api, reply):
    shop.map(BY_ID)
    api.on("POST /things", reply)
    result = shop.apply({})
    assert result.state is None
    assert 'id = "<id>"' in result.errors[0]
    assert len(api.writes) == 1


def test_a_refused_create_doesnt_claim_that_an_object_may_exist(shop, api):
    shop.map(BY_ID)
    api.on("POST /things", 422)
    assert "may exist" not in shop.apply({}).errors[0]


def test_without_a_delete_the_object_is_forgotten_with_a_warning(shop, api):
    shop.map(BY_ID + "    delete: false")
    items = api.collection("/things").items
    shop.apply({})
    assert "stays in the API" in shop.apply(None).warnings[0]
    assert (shop.stored.state, list(items)) == (None, ["1"])


def test_several_reads_are_merged_and_only_the_first_can_say_gone(shop, api):
    shop.map(
        BY_ID
        + "      topics: {type: set(string), computed: true}\n    read: [GET, 'GET /things/{id}/topics']"
    )
    api.collection("/things")
    api.on("GET /things/1/topics", {"topics": ["t"]}, times=1)
    assert shop.apply({"name": "a"}).state == {"id": "1", "name": "a", "topics": ["t"]}
    assert shop.apply({"name": "a"}).errors
    assert shop.stored["id"] == "1"


def test_a_name_that_differs_only_in_case_may_be_someone_elses_too(shop, named):
    shop.map(BY_NAME)
    shop.apply({"name": "a"})
    named["A"] = {"name": "A"}
    assert "exists already" in shop.apply({"name": "A"}).errors[0]
    shop.api.on("GET /things/A", lambda _: named.get("a"))  # Now as an API that ignores case.
    assert shop.apply({"name": "A"}).ok["name"] == "A"


def test_a_required_value_that_is_null_is_never_written(shop, api):
    shop.map(BY_ID + "      password: {type: string, required: true, returned: never}")
    api.collection("/things").add({"name": "a"})
    shop.import_("1")
    assert shop.plan({"name": "a"}).action == "no-op"
    assert shop.apply({"name": "b"}).errors[0].path == ("password",)
    assert api.writes == []


def test_a_listed_name_in_another_case_isnt_overwritten_unless_the_mapping_tells_them_apart(shop, api, named):
    mapping = "path: /things/{name}\nread: list\nattributes:\n  name: {type: string, required: true}"
    api.on("GET /things", lambda _: list(named.values()))
    named["KEY"] = {"name": "KEY"}
    shop.map(mapping)
    assert "case_insensitive" in shop.apply({"name": "key"}).errors[0]
    assert api.writes == []
    shop.map(mapping.replace("true}", "true, compare: {by: '@'}}"))
    assert shop.apply({"name": "key"}).diagnostics == ()
    assert list(named) == ["KEY", "key"]


def test_of_two_creates_with_one_name_at_once_only_one_writes(shop, api, named):
    shop.map(BY_NAME)
    api.on("GET /things/a", lambda _: None if named else Reply(404, delay=0.1))
    with Client(shop.path) as client, ThreadPoolExecutor() as pool:
        client.configure(base_url=api.url)
        results = list(
            pool.map(lambda note: client.converge("shop_thing", {"name": "a", "note": note}), "xy")
        )
    assert sorted(len(result.errors) for result in results) == [0, 1]
    assert len(api.writes) == 1


POSTED = """
    path: /things
    read: GET /things/{name}
    list: true
    attributes:
      name: {type: string, required: true}
      note: string
"""


def test_a_forbidden_read_stops_a_create_although_the_list_lacks_the_name(shop, api):
    shop.map(POSTED)
    api.on("GET /things/a", 403)
    api.on("GET /things", [])
    assert "nothing was written" in shop.apply({"name": "a"}).errors[0]
    assert api.writes == []


def test_a_write_that_is_only_accepted_is_read_until_it_shows(shop, api):
    shop.map(BY_ID)
    things = api.collection("/things")
    shop.apply({"name": "a"})

    @api.route("PUT /things/{id}")
    def later(request):
        api.on("GET /things/1", dict(things.items["1"]), times=2)
        things.update(request)
        return 202

    result = shop.apply({"name": "b"})
    assert (result.diagnostics, result.state["name"]) == ((), "b")
