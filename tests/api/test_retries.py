import socket
from decimal import Decimal

import pytest

from tests.api.shop import change, create, error, read, stored, together
from tests.support.mock_api import DROP, Reply

pytestmark = pytest.mark.usefixtures("sleeps")
NAMED = {"path": "/widgets/{name}", "attributes": {"name": {"type": "string", "required": True}}}
STEPS = {
    "read": read,
    "create": create,
    "update": lambda client: change(client, stored(), {"name": "two"}),
    "delete": lambda client: change(client, stored(), None),
}


@pytest.mark.parametrize(
    ("step", "request_", "repeated_after"),
    [
        ("read", {"method": "GET"}, {429, 502, 503, 504, "lost"}),
        ("read", {"method": "POST"}, {429, 502, 503, 504, "lost"}),
        ("create", {"method": "POST"}, {429}),
        ("create", {"method": "PUT"}, {429}),
        ("create", {"method": "POST", "idempotency_key": "Key"}, {429, 502, 503, 504, "lost"}),
        ("update", {"method": "PUT"}, {409, 429, 502, 503, 504, "lost"}),
        ("update", {"method": "PATCH"}, {429}),
        ("update", {"method": "PATCH", "encoding": "merge_patch"}, {429, 502, 503, 504, "lost"}),
        ("update", {"method": "PATCH", "encoding": "json_patch"}, {409, 429}),
        ("delete", {"method": "DELETE"}, {429, 502, 503, 504, "lost"}),
        ("delete", {"method": "POST"}, {429}),
    ],
)
def test_a_request_is_repeated_only_where_that_is_safe(connect, api, widgets, step, request_, repeated_after):
    client, method, tries = connect({step: request_}, max_retries=2), request_["method"], {}
    for fault in (400, 408, 409, 429, 500, 502, 503, 504, "lost"):
        api.requests.clear()
        api.on(f"{method} /widgets{{+rest}}", DROP if fault == "lost" else fault)
        assert STEPS[step](client).errors
        tries[fault] = [request.method for request in api.requests].count(method)
    assert tries == {fault: 3 if fault in repeated_after else 1 for fault in tries}


@pytest.mark.parametrize(("fault", "tries"), [(503, 2), (DROP, 1)])
def test_a_put_under_a_chosen_name_is_repeated_after_a_gateway_error_only(connect, api, fault, tries):
    api.on("PUT /widgets/new", fault)
    assert "may exist" in error(create(connect(NAMED, max_retries=1)))
    assert len(api.writes) == tries


def test_an_idempotency_key_is_the_same_for_each_try_and_new_for_each_object(connect, api, widgets):
    api.on("POST /widgets", DROP, times=1)
    client = connect({"create": {"idempotency_key": "Idempotency-Key"}})
    assert create(client).ok and create(client).ok
    first, again, second = (request.headers["Idempotency-Key"] for request in api.writes)
    assert first == again != second


def test_back_off_doubles_with_jitter_up_to_a_limit(connect, api, sleeps):
    api.on("GET /widgets/1", Reply(503, {"message": "later"}))
    said = error(read(connect(max_retries=9)))
    assert "GET /widgets/1 answered 503 Service Unavailable: later\nIt was tried 10 times." in said
    shares = [slept / most for slept, most in zip(sleeps, [0.5, 1, 2, 4, 8, 16, 30, 30, 30], strict=True)]
    assert all(0.5 <= share <= 1 for share in shares)
    assert len(set(shares)) > 1


@pytest.mark.parametrize(
    "value",
    ["90", "Sun, 06 Nov 1994 08:51:07 GMT", "Sunday, 06-Nov-94 08:51:07 GMT", "Sun Nov  6 08:51:07 1994"],
)
def test_retry_after_is_seconds_or_a_date_on_the_servers_clock(
    connect, api, widgets, sleeps, monkeypatch, value
):
    monkeypatch.setattr("email.utils.formatdate", lambda *_, **__: "Sun, 06 Nov 1994 08:49:37 GMT")
    api.on("GET /widgets/1", Reply(503, headers={"Retry-After": value}), times=1)
    assert read(connect()).ok
    assert sleeps == [pytest.approx(90.25, abs=0.25)]


@pytest.mark.parametrize("value", ["soon", "-5", "Sun, 06 Nov 1994 08:51:07 GMT", "1e999"])
def test_a_senseless_or_past_retry_after_causes_no_long_wait(connect, api, widgets, sleeps, value):
    api.on("GET /widgets/1", Reply(429, headers={"Retry-After": value}), times=1)
    assert read(connect()).ok
    assert 0 <= sum(sleeps) <= 0.5


def test_a_retry_after_of_hours_is_an_error_at_once(connect, api, sleeps):
    api.on("POST /widgets", Reply(429, headers={"Retry-After": "7200"}))
    said = error(create(connect()))
    assert "asks to wait 7200s" in said
    assert "may exist" not in said
    assert sleeps == []


def test_a_429_holds_back_the_other_requests_too(connect, api, widgets, sleeps):
    api.on("GET /widgets/1", Reply(429, headers={"Retry-After": "500"}), times=1)
    client = connect()
    assert read(client).ok
    sleeps.clear()
    assert read(client).ok
    assert sleeps == [pytest.approx(500, abs=50)]


def test_a_rate_limit_gives_each_request_its_own_turn(connect, widgets, sleeps):
    client = connect(rate_limit=Decimal("0.001"))
    assert all(result.ok for result in together(lambda _: read(client), range(10)))
    assert sorted(sleeps) == pytest.approx([1000 * turn for turn in range(1, 10)], abs=50)


def test_a_create_that_cannot_connect_is_retried_and_known_to_have_made_nothing(connect):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        said = error(create(connect(base_url=f"http://127.0.0.1:{unheard.getsockname()[1]}")))
    assert "no connection could be made" in said
    assert "tried 5 times" in said
    assert "may exist" not in said


def test_a_refusal_after_a_lost_try_still_says_that_the_object_may_exist(connect, api):
    api.on("POST /widgets", 409)
    api.on("POST /widgets", DROP, times=1)
    assert "may exist" in error(create(connect({"create": {"idempotency_key": "Key"}})))


def test_a_body_that_is_cut_short_is_asked_for_again(connect, api, widgets):
    api.on("GET /widgets/1", Reply(200, {"id": "1", "name": "cut"}, cut=5), times=1)
    assert read(connect()).ok["name"] == "one"
