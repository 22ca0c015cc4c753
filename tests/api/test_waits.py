import pytest

from restprov.api import waiting
from tests.api.shop import ATTRIBUTES, change, create, error, read, stored
from tests.support.mock_api import Reply

pytestmark = pytest.mark.usefixtures("sleeps")
READY = {"until": "response.object.state == 'ready'", "failed": "response.object.state == 'broken'"}
JOB = READY | {"path": "{response.headers.location}", "capture": {"id": "response.body.made"}}


def in_turn(api, route, *answers):
    """The last answer stays."""
    api.on(route, answers[-1])
    for answer in reversed(answers[:-1]):
        api.on(route, answer, times=1)


def states(*names, **more):
    return [{"id": "2", "name": "new", "state": name} | more for name in names]


def test_a_wait_polls_the_read_at_growing_intervals_past_a_lagging_replica(connect, api, widgets, sleeps):
    in_turn(api, "GET /widgets/2", 404, *states(*["pending"] * 9, "ready"))
    assert create(connect({"create": {"wait": READY}})).ok["id"] == "2"
    assert api.log.count("GET /widgets/2") == 11
    assert (sleeps[:2], sleeps[-1]) == ([0.25, 0.375], 5)


def test_a_job_is_polled_at_its_url_when_the_api_asks_and_gives_the_id(connect, api, widgets, sleeps):
    api.on("POST /widgets", Reply(202, {"id": "job"}, {"Location": "/jobs/7?v=1", "Retry-After": "9"}))
    slow = Reply(200, {"state": "pending"}, {"Retry-After": "7"})
    in_turn(api, "GET /jobs/7", slow, {"state": "pending"}, {"state": "ready", "made": "1"})
    assert create(connect({"create": {"wait": JOB | {"interval": "2s"}}}), name="one").ok["id"] == "1"
    assert api.log == ["POST /widgets", *["GET /jobs/7?v=1"] * 3, "GET /widgets/1"]
    assert sleeps == [9, 7, 2]


def test_a_job_that_redirects_to_its_result_is_followed(connect, api, widgets):
    api.on("POST /widgets", Reply(202, {"job": "a/b"}))
    in_turn(api, "GET /jobs/a%2Fb", 202, Reply(303, headers={"Location": "/widgets/1"}))
    wait = {"path": "/jobs/{response.body.job}", "until": 200, "capture": {"id": "response.body.id"}}
    assert create(connect({"create": {"wait": wait}}), name="one").ok["id"] == "1"


def test_a_failed_job_quotes_the_api_and_saves_what_it_made_as_tainted(connect, api):
    api.on("POST /widgets", Reply(202, headers={"Location": "/jobs/7"}))
    api.on("GET /jobs/7", {"state": "broken", "message": "disk full", "made": "1"})
    result = create(connect({"create": {"wait": JOB}}))
    assert "disk full" in error(result)
    assert (result["id"], result.tainted) == ("1", True)


@pytest.mark.parametrize(
    ("widget", "said"),
    [
        ({"create": {"wait": READY | {"timeout": "50ms"}}}, "After 0.05s"),
        ({"create": {"wait": READY}, "timeouts": {"create": "1s"}}, "timeouts"),
    ],
)
def test_a_wait_that_never_ends_times_out_with_the_object_saved(connect, api, widgets, widget, said):
    api.on("GET /widgets/2", Reply(200, states("pending")[0], delay=0.02))
    result = create(connect(widget))
    assert said in error(result)
    assert (result["id"], result.tainted) == ("2", True)


def test_a_poll_that_hangs_does_not_outlast_the_wait(connect, api, widgets, monkeypatch):
    monkeypatch.setattr(waiting, "_LAST_POLL_SECONDS", 0.1)
    api.on("GET /widgets/2", Reply(delay=600))
    result = create(connect({"create": {"wait": READY | {"timeout": "50ms"}}}, timeout="10m"))
    assert "After 0.05s" in error(result)
    assert result.tainted


def test_an_error_does_not_pass_for_the_end_of_a_wait(connect, api, widgets):
    api.on("GET /widgets/2", Reply(500, {}))
    assert "500" in error(
        create(connect({"create": {"wait": {"until": "response.body.state != 'pending'"}}}))
    )


@pytest.mark.parametrize(
    "wait", [{"until": "gone"}, {"until": 404}, {"until": "gone", "path": "/widgets/{id}"}]
)
def test_a_delete_waits_until_the_object_is_gone(connect, api, wait):
    api.on("DELETE /widgets/1", 202)
    in_turn(api, "GET /widgets/1", {"id": "1"}, {"id": "1"}, 404)
    assert change(connect({"delete": {"wait": wait}}), stored(), None).ok.state is None
    assert api.log == ["DELETE /widgets/1", *["GET /widgets/1"] * 3]


def test_a_wait_ahead_of_the_write_holds_it_until_the_parent_is_ready(connect, api, widgets):
    in_turn(api, "GET /parent", *states("pending", "ready", id="parent"))
    widget = {"create": [{"method": "GET", "path": "/parent", "wait": READY}, "POST /widgets"]}
    assert create(connect(widget)).ok["id"] == "2"
    assert api.log[:3] == ["GET /parent", "GET /parent", "POST /widgets"]


def test_readiness_that_shows_only_in_the_list_is_seen_in_new_pages(connect, api, widgets):
    in_turn(api, "GET /widgets", [], states("pending"), states("ready"))
    assert create(connect({"read": "list", "create": {"wait": READY}})).ok["id"] == "2"
    assert api.log.count("GET /widgets") == 3


def test_a_read_that_waits_gives_its_last_poll(connect, api):
    in_turn(api, "GET /widgets/2", *states("pending", "ready"))
    widget = {
        "read": {"wait": READY},
        "attributes": ATTRIBUTES | {"state": {"type": "string", "computed": True}},
    }
    assert read(connect(widget), "2").ok["state"] == "ready"


def test_pages_from_the_middle_of_a_job_do_not_answer_the_read_after_it(connect, api, widgets):
    wait = {"path": "/job", "until": 200}
    client = connect({"read": "list", "update": {"wait": wait}})
    api.on("PUT /widgets/1", 202)

    @api.route("GET /job")
    def finish(_):
        assert read(client).ok["name"] == "one"
        widgets.items["1"]["name"] = "two"
        return 200

    assert change(client, stored(), {"name": "two"}).diagnostics == ()
