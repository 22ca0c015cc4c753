"""`verify --fix` finds the object where a draft's read doesn't, and gets by a value that ruins a sample."""

import itertools
from pathlib import Path

import pytest

from restprov.cli.main import main
from restprov.mapping.document import read_document
from tests.support.mock_api import Reply
from tests.support.verifying import RENAME, widget

FIX = ("--yes", "--fix")


@pytest.fixture(autouse=True)
def no_lag(monkeypatch):
    monkeypatch.setattr("restprov.api.lookup.LAG_SECONDS", 0)


def saved(name):
    return read_document(Path(f"{name}.yaml")).data


def resource():
    return saved("mapping")["resources"]["widget"]


def holds(*options):
    return main(["verify", "mapping.yaml", "samples.yaml", "--yes", *options]) == 0


def test_a_path_gets_the_id_where_the_configured_key_finds_nothing(verify, api):
    widgets = api.collection("/widgets")
    mapping = widget("widget_id: {type: string, required: true}", "read: GET /widgets/{widget_id}")
    result = verify(mapping, "widget: {create: {name: one, widget_id: w}, update: {name: two}}", FIX)

    assert result.status == 0
    assert resource()["read"] == {"method": "GET", "path": "/widgets/{id}"}
    assert holds()
    assert widgets.items == {}


def test_another_key_is_not_taken_if_it_leads_to_somebody_elses_object(verify, api):
    theirs = {"id": "9", "name": "one", "owner": "them"}
    api.on("POST /widgets", Reply(201, {"id": "1", "name": "one", "owner": "us"}))
    api.on("* /widgets/one", theirs)
    verify(mapping := widget(), "widget: {create: {name: one}}", FIX)

    assert Path("mapping.yaml").read_text() == mapping
    assert "GET /widgets/one" in api.log
    assert "DELETE /widgets/one" not in api.log


def test_an_object_whose_read_gives_something_else_is_found_in_the_list(verify, api):
    widgets = api.collection("/widgets")
    api.on("GET /widgets/{id}", {"rendered": "text"})
    result = verify(widget(keys="list: true"), RENAME, FIX)

    assert (result.status, resource()["read"]) == (0, "list")
    assert holds()
    assert widgets.items == {}


def test_a_read_that_fails_for_a_deleted_object_gives_way_to_the_list(verify, api):
    widgets = api.collection("/widgets", key="slug")
    api.on("GET /widgets/{id}", lambda request: None if widgets.read(request) else 500)
    base = "slug: {type: string, computed: true}\nname: {type: string, required: true}\n"
    result = verify(widget(keys="read: GET /widgets/{slug}\nlist: true", base=base), RENAME, FIX)

    assert (result.status, resource()["read"]) == (0, "list")
    assert resource()["delete"] == {"path": "/widgets/{slug}"}
    assert "Left behind" not in result.out
    assert holds()


def test_a_list_that_shows_less_than_the_failing_read_does_not_stand_in(verify, api):
    widgets = api.collection("/widgets")
    api.on("GET /widgets/{id}", lambda request: None if widgets.read(request) else 500)
    api.on("GET /widgets", lambda _: [{"id": key} for key in widgets.items])
    result = verify(widget(keys="list: true"), RENAME, FIX)

    assert result.failed == ["gone"]
    assert "read" not in resource()


def test_a_403_for_a_deleted_object_stays_a_mismatch_and_stops_no_other_step(verify, api):
    widgets = api.collection("/widgets", store=lambda item: item | {"name": item["name"].upper()})
    api.on("GET /widgets/{id}", lambda request: None if widgets.read(request) else 403)
    result = verify(widget(keys="list: true"), RENAME, FIX)

    assert result.failed == ["gone"]
    assert result.out.count("lost the right to see") == 1
    assert "gone" not in resource()
    assert resource()["attributes"]["name"]["compare"] == "case_insensitive"
    assert "Left behind" not in result.out


def test_settings_in_an_envelope_are_found_before_they_are_changed_and_so_restored(verify, api):
    settings = {"size": 3, "colour": "red"}
    api.on("GET /settings", lambda _: {"request": "r1", "data": dict(settings)})
    api.on("PUT /settings", lambda request: settings.update(request.json) or 204)
    keys = "create: PUT\nread: GET /settings\ndelete: false\nadopt: true"
    attributes = "".join(
        f"{name}: {{type: {type_}, optional: true, computed: true}}\n"
        for name, type_ in (("size", "integer"), ("colour", "string"))
    )
    samples = "widget: {create: {size: 5}, update: {size: 6}}"
    result = verify(widget(attributes, keys, "/settings", base=""), samples, (*FIX, "--settings"))

    assert (result.status, resource()["read"]["select"]) == (0, "data")
    assert settings == {"size": 3, "colour": "red"}


def test_a_patch_of_the_wrong_media_type_becomes_a_merge_patch(verify, api):
    api.collection("/widgets")
    api.on("PATCH /widgets/{id}", lambda r: None if "merge-patch" in r.headers["Content-Type"] else 415)

    assert verify(widget(keys="update: PATCH"), RENAME, FIX).status == 0
    assert resource()["update"]["encoding"] == "merge_patch"


def test_a_list_that_ignores_its_offset_loses_its_paginate(verify, api):
    api.collection("/widgets")

    assert verify(widget(keys="list: {paginate: {type: offset}}"), RENAME, FIX).status == 0
    assert "paginate" not in resource()["list"]


HOUSED = widget("description: string\nhousehold: string")
MOVING = """
widget:
  create: {name: restprov-a, description: restprov-b, household: elsewhere}
  update: {description: restprov-c}
"""


def test_a_sample_whose_value_puts_its_object_out_of_reach_falls_back_to_the_plainest(verify, api):
    widgets = api.collection("/widgets")
    api.on("* /widgets/{id}", lambda r: 404 if "household" in (widgets.read(r) or {}) else None)
    result = verify(HOUSED, MOVING, FIX)

    assert (result.status, result.failed) == (1, ["create"])
    assert 'shop_widget "1" wasn\'t deleted' in result.out
    assert list(widgets.items) == ["1"]
    assert saved("samples")["widget"] == {
        "create": {"name": "restprov1-a", "description": "restprov1-b"},
        "update": {"description": "restprov1-c"},
    }
    assert "# verify --fix dropped a value of household" in Path("samples.yaml").read_text()
    assert holds()


def test_a_sample_keeps_its_values_where_the_plainest_get_no_further(verify, api):
    api.collection("/widgets")
    api.on("PUT /widgets/{id}", 401)
    result = verify(HOUSED, MOVING, FIX)

    assert "update" in result.failed
    assert saved("samples")["widget"]["create"]["household"] == "elsewhere"


def test_a_value_that_is_made_from_the_samples_own_is_no_constant(verify, api):
    widgets = api.collection("/widgets", store=lambda item: {"label": f"the {item['name']}"} | item)
    api.on("PATCH /widgets/{id}", lambda r: widgets.read(r) if r.json.get("label", 1) is None else None)
    samples = "widget: {create: {name: restprov-a, label: x}, update: {label: y}}"
    verify(widget("label: string", "update: PATCH"), samples, FIX)

    assert "restprov" not in Path("mapping.yaml").read_text()


@pytest.mark.parametrize(
    "refusal",
    [
        {"errors": [{"attr": "size", "detail": "Must be one of: small, large."}]},
        {"issues": [{"path": ["size"], "message": "Must be one of: small, large."}]},
        {"errors": [{"message": "Must be one of: small, large.", "extensions": {"field": "size"}}]},
        ["Error", "1 error:\n {'type': 'enum', 'loc': ('body', 'size'), 'msg': 'One of: small, large'}"],
    ],
)
def test_a_refusal_that_locates_its_field_costs_one_more_write(verify, api, refusal):
    api.collection("/widgets")
    api.on("POST /widgets", lambda r: Reply(422, refusal) if r.json["size"] != "small" else None)
    mapping = widget("size: {type: string, required: true}\nnote: string")
    verify(mapping, "widget: {create: {name: n, note: kept, size: huge}}", FIX)

    assert [request.json.get("size") for request in api.writes[:2]] == ["huge", "small"]
    assert saved("samples")["widget"]["create"] == {"name": "n", "note": "kept", "size": "small"}


def test_a_setting_that_had_no_value_has_none_again(verify, api):
    settings = {"size": None, "colour": "red"}
    api.on("GET /settings", lambda _: dict(settings))
    api.on("PATCH /settings", lambda request: settings.update(request.json) or 204)
    keys = "create: PATCH\nread: GET /settings\nupdate: PATCH\ndelete: false\nadopt: true"
    attributes = "size: {type: integer, optional: true, computed: true}"
    mapping = widget(attributes, keys, "/settings", base="")
    result = verify(mapping, "widget: {create: {size: 5}, update: {size: 6}}", ("--yes", "--settings"))

    assert (result.status, settings) == (0, {"size": None, "colour": "red"})


def test_each_object_gets_a_new_name_where_a_deleted_one_keeps_its_own(verify, api):
    widgets, names = api.collection("/widgets", store=lambda item: item | {"size": 3}), set()

    def refuse_used_names(request):
        is_used = request.json["name"] in names
        names.add(request.json["name"])
        return Reply(409, {"message": "An archived one with that name already exists"}) if is_used else None

    api.on("POST /widgets", refuse_used_names)
    result = verify(
        widget("size: integer\nzone: string"), "widget: {create: {name: restprov-a, zone: restprov-z}}", FIX
    )

    assert (result.status, widgets.items) == (0, {})
    assert "seems to keep its name" in result.out
    assert saved("samples")["widget"]["create"]["name"] not in names
    assert saved("samples")["widget"]["create"]["zone"] == "restprov-z"
    assert holds()


def test_a_value_that_a_create_ignores_and_wants_all_the_same_is_still_sent(verify, api):
    widgets = api.collection("/widgets")

    def create(request):
        is_whole = "state" in request.json
        return Reply(201, widgets.add(request.json | {"state": "new"})) if is_whole else 400

    api.on("POST /widgets", create)
    mapping = widget("state: {type: string, required: true}")
    verify(mapping, "widget: {create: {name: a, state: open}}", FIX)

    assert "sent" not in resource()["attributes"]["state"]
    assert holds()


def test_a_required_list_of_objects_is_tried_empty(verify, api):
    api.collection("/widgets")
    api.on("POST /widgets", lambda request: 500 if request.json["guests"] else None)
    mapping = widget("guests: {type: list(object), required: true, attributes: {nick: string}}")
    result = verify(mapping, "widget: {create: {name: a, guests: [{}]}}", FIX)

    assert (result.status, saved("samples")["widget"]["create"]["guests"]) == (0, [])


def test_a_value_is_not_blamed_because_its_lack_is_refused_sooner(verify, api):
    api.collection("/widgets")

    def refuse(request):
        if not {"login", "mail"} & request.json.keys():
            return Reply(400, {"message": "You must specify login or mail"})
        return Reply(400, {"message": "No way"}) if "rank" in request.json else None

    api.on("POST /widgets", refuse)
    mapping = widget("rank: string\nlogin: string\nmail: string")
    verify(mapping, "widget: {create: {name: a, rank: top, login: ann, mail: a@example.com}}", FIX)

    assert saved("samples")["widget"]["create"] == {"name": "a", "login": "ann", "mail": "a@example.com"}


def test_an_optional_object_that_the_api_drops_goes_with_its_required_part(verify, api):
    api.collection("/widgets", store=lambda item: item | {"logo": None})
    mapping = widget("logo: {type: object, attributes: {file: {type: string, required: true}}}")
    verify(mapping, "widget: {create: {name: a, logo: {file: restprov-b}}}", FIX)

    assert saved("samples")["widget"]["create"] == {"name": "a"}
    assert holds()


def test_a_flag_that_the_api_sets_only_beside_another_is_no_constant(verify, api):
    api.collection(
        "/widgets", store=lambda item: item | {"staff": bool(item.get("staff") or item.get("root"))}
    )
    verify(widget("staff: bool\nroot: bool"), "widget: {create: {name: a, root: true}}", FIX)

    assert resource()["attributes"]["staff"] == {"type": "bool", "optional": True, "computed": True}


def test_an_embedded_owner_is_no_envelope(verify, api):
    owner = {"id": "9", "name": "alice"}
    widgets = api.collection("/widgets", store=lambda item: {"id": item["id"], "owner": owner})
    widgets.add({"id": "9"})
    verify(widget(), RENAME, FIX)

    assert list(widgets.items) == ["9"]
    assert "select" not in Path("mapping.yaml").read_text()


@pytest.mark.parametrize("status", [403, 500])
def test_a_list_that_never_had_the_object_does_not_show_it_gone(verify, api, status):
    api.collection("/widgets")
    api.on("GET /widgets", [])
    api.on("DELETE /widgets/{id}", 202)
    api.on("GET /widgets/{id}", lambda request: status if f"DELETE {request.path}" in api.log else None)

    assert 'shop_widget "1" may still exist' in verify(widget(keys="list: true"), RENAME, FIX).out


def test_a_secret_that_no_read_gives_does_not_replace_an_imported_object(verify, api):
    api.collection("/widgets", store=lambda item: {"id": item["id"], "name": item["name"]})
    mapping = widget("password: {type: string, sensitive: true, compare: echo}", "update: false")
    verify(mapping, "widget: {create: {name: a, password: long-enough}}", FIX)

    assert resource()["attributes"]["password"] == {"type": "string", "sensitive": True, "returned": "never"}


def test_other_parts_are_tried_once_an_object_has_had_each_of_its_optional_ones(verify, api):
    api.collection("/widgets")
    refusal = Reply(422, {"detail": [{"loc": ["body", "spec"], "msg": "Mode does not match"}]})
    api.on("POST /widgets", lambda request: None if request.json["spec"]["mode"] == "chat" else refusal)
    parts = "{mode: {type: string, required: true, validate: {enum: [text, chat]}}, note: string}"
    mapping = widget(f"spec: {{type: object, required: true, attributes: {parts}}}")

    assert verify(mapping, "widget: {create: {name: a, spec: {mode: text}}}", FIX).status == 0
    assert saved("samples")["widget"]["create"]["spec"]["mode"] == "chat"


def test_a_value_that_a_refusal_names_in_vain_is_not_taken_for_needed(verify, api):
    api.collection("/widgets", store=lambda item: item | {"access": None})
    refusal = Reply(400, {"message": "The access of units should not be empty"})
    api.on("POST /widgets", lambda request: None if "units" in request.json else refusal)
    verify(widget("access: string\nunits: string"), "widget: {create: {name: a, access: r, units: u}}", FIX)

    assert saved("samples")["widget"]["create"] == {"name": "a", "units": "u"}


@pytest.mark.parametrize("options", [FIX, ("--yes",)])
@pytest.mark.parametrize("keys", ["list: GET /widgets", ""])
@pytest.mark.parametrize("theirs", [1, 2])
def test_nothing_is_sent_to_a_path_that_no_read_confirms_and_that_may_be_anothers(
    verify, api, options, keys, theirs
):
    items, ids = [{"id": 50, "ticket_no": theirs, "name": "theirs"}], itertools.count(1)

    @api.route("POST /widgets")
    def create(request):
        items.append({"id": (number := next(ids)), "ticket_no": 100 + number} | request.json)
        return Reply(201, items[-1])

    api.on("GET /widgets", lambda _: items)
    result = verify(widget(keys=keys), options=options)

    assert f"/widgets/{theirs}" not in {request.path for request in api.writes}
    assert result.status == 1
    assert 'shop_widget "1"' in result.out.partition("Left behind")[2]


@pytest.mark.parametrize("read", [403, 405, "list"])
@pytest.mark.parametrize(("field", "is_rival"), [("number", True), ("display_id", True), ("position", False)])
def test_a_first_object_that_only_the_list_shows_is_left_if_its_number_may_be_anothers(
    verify, api, read, field, is_rival
):
    widgets = api.collection("/widgets", store=lambda item: {field: 100} | item)
    widgets.items["50"] = {"id": "50", field: 1, "name": "theirs"}
    api.on("GET /widgets/{id}", 404 if read == "list" else read)
    result = verify(widget(keys="list: GET /widgets\n" + "read: list" * (read == "list")))

    assert ("DELETE /widgets/1" in api.log) is not is_rival
    assert ("may lead to another object" in result.out) is is_rival


def test_the_plainest_sample_has_no_made_up_key_of_another_object(verify, api):
    widgets = api.collection("/widgets")
    api.on("GET /widgets/{id}", lambda r: 500 if "parent_key" in (widgets.read(r) or {}) else None)
    verify(widget("parent_key: string"), "widget: {create: {name: restprov-a, parent_key: restprov-b}}", FIX)

    assert saved("samples")["widget"]["create"].keys() == {"name"}


def test_a_repair_stops_once_a_refused_create_has_left_an_object_that_no_read_gives(verify, api):
    broken = set()
    api.on("POST /widgets", lambda request: broken.add(request.json["name"]) or Reply(500, {}))
    api.on(
        "GET /widgets/{name}", lambda request: Reply(500, {}) if request.params["name"] in broken else None
    )
    mapping = widget(
        "size: string", "read: GET /widgets/{name}", base="name: {type: string, required: true}\n"
    )
    result = verify(mapping, "widget: {create: {name: restprov-a, size: big}}", FIX)

    assert result.failed == ["create"]
    assert len(broken) <= 2


def test_a_reply_is_not_complete_if_it_differs_from_a_read_after_a_removal(verify, api):
    widgets = api.collection("/widgets", store=lambda item: item | {"note": item.get("note") or ""})

    @api.route("PUT /widgets/{id}")
    def update(request):
        widgets.update(request)
        return widgets.items[request.params["id"]] | {"note": request.json.get("note", "none")}

    verify(widget("note: string"), "widget: {create: {name: a, note: x}, update: {note: y}}", FIX)

    assert resource()["create"] == {"complete": True}
    assert "update" not in resource()
