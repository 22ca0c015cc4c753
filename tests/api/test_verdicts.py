import pytest

from tests.api.shop import ATTRIBUTES, WIDGET, change, create, error, read, stored
from tests.support.client import Result
from tests.support.mock_api import Reply


@pytest.mark.parametrize("ok", [409, "response.body.code == 'unchanged'", [304, 409]])
def test_ok_makes_an_error_status_a_success(connect, api, widgets, ok):
    api.on("PUT /widgets/1", Reply(409, {"code": "unchanged"}))
    widgets.items["1"]["name"] = "two"
    assert change(connect({"update": {"ok": ok}}), stored(), {"name": "two"}).ok["name"] == "two"


def test_failed_makes_a_200_an_error_that_quotes_the_api(connect, api):
    api.on("POST /widgets", {"error": "no room"})
    result = create(connect({"create": {"failed": "response.body.error"}}))
    assert "no room" in error(result)
    assert "may exist" not in error(result)
    assert result.state is None


def test_retry_repeats_any_method_while_it_holds(connect, api, widgets, sleeps):
    api.on("POST /widgets", Reply(409, {"code": "busy"}), times=2)
    assert create(connect({"create": {"retry": "response.body.code == 'busy'"}})).ok
    assert (len(api.writes), len(sleeps)) == (3, 2)


@pytest.mark.parametrize("key", ["retry", "failed"])
def test_a_condition_that_breaks_on_a_success_admits_that_the_object_may_exist(connect, widgets, key):
    said = error(create(connect({"create": {key: "abs(response.body.name)"}})))
    assert "abs" in said
    assert "may exist" in said


def test_warn_shows_each_of_the_apis_warnings(connect, api, widgets):
    api.on("POST /widgets", lambda request: widgets.add(request.json) | {"warnings": ["a", "", "b"]})
    result = create(connect({"create": {"warn": "response.body.warnings"}})).ok
    assert [warning.detail for warning in result.warnings] == [
        f"POST /widgets answered 200 OK: {w}" for w in "ab"
    ]


def test_a_warn_that_breaks_does_not_lose_the_object(connect, widgets):
    result = create(connect({"create": {"warn": "abs(response.body.name)"}})).ok
    assert result["id"] == "2"
    assert "abs" in result.warnings[0]


@pytest.mark.parametrize(
    "answer",
    [
        Reply(200, "<!DOCTYPE html><title>Sign in</title>"),
        Reply(200, '{"id": "1", "na'),
        *(Reply(status, {}) for status in (401, 403, 500)),
        Reply(304),
    ],
)
def test_no_page_cut_text_or_refusal_passes_for_gone(connect, api, answer):
    api.on("GET /widgets/1", answer)
    assert read(connect({"gone": "response.body.id == `null`"})).errors


@pytest.mark.parametrize(
    ("encoding", "content_type"),
    [
        ("utf-8-sig", "application/json"),
        ("utf-16", "application/json"),
        ("latin-1", 'application/json; charset="ISO-8859-1"'),
        ("utf-8", "application/json; charset=unheard-of"),
        ("utf-8", "text/html"),
        ("utf-8", "application/json;charset=ISO-8859-1"),
        ("cp1252", "text/plain; charset=windows-1252"),
    ],
)
def test_a_reply_is_read_in_the_encoding_that_it_has(connect, api, encoding, content_type):
    api.on("GET /widgets/1", Reply(200, '{"name": "é"}'.encode(encoding), {"Content-Type": content_type}))
    assert read(connect()).ok["name"] == "é"


@pytest.mark.parametrize("text", ["007", "7", "1.10", "12e345", "true"])
def test_an_id_in_plain_text_stays_text(connect, api, widgets, text):
    api.on(
        "POST /widgets", lambda request: widgets.add(request.json | {"id": text}) and Reply(201, f"{text}\n")
    )
    assert create(connect({"create": {"capture": {"id": "trim(response.body)"}}})).ok["id"] == text


def test_select_can_say_that_a_reply_with_no_body_is_the_object(connect, api):
    api.on("GET /widgets/1", 204)
    attributes = {"name": {"type": "string", "required": True}}
    client = connect({"path": "/widgets/{name}", "read": {"select": "`{}`"}, "attributes": attributes})
    assert client.refresh(Result(WIDGET, {"name": "1"})).ok["name"] == "1"


@pytest.mark.parametrize("path", ["/widgets/1", "/widgets/1/size"])
@pytest.mark.parametrize("answer", [{"status": "ok"}, {}, Reply(200)])
def test_among_several_reads_none_passes_for_a_part_that_it_lacks(connect, api, widgets, path, answer):
    attributes = ATTRIBUTES | {
        "name": {"type": "string", "required": True},
        "size": {"type": "integer", "force_new": True},
        "note": "string",
    }
    api.on("GET /widgets/1/size", {"size": 3})
    api.on("GET /widgets/1/note", {})
    reads = ["/widgets/{id}", "/widgets/{id}/size", "/widgets/{id}/note"]
    client = connect({"read": reads, "attributes": attributes})
    assert read(client, size=3, note="cleared since").ok["note"] is None
    api.on(f"GET {path}", answer)
    assert f"GET {path} answered" in error(read(client, size=3))


def test_no_import_or_data_source_is_made_of_a_reply_that_is_not_the_object(connect, api):
    api.on("GET /widgets/one", {"status": "ok"})
    required = {"type": "string", "required": True}
    client = connect({"path": "/widgets/{name}", "attributes": {"name": required, "colour": required}})
    assert "doesn't fit" in error(client.import_(WIDGET, "one"))
    assert "doesn't fit" in error(client.read_data(WIDGET, {"name": "one"}))
