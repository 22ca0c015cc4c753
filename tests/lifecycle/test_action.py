"""Actions: requests that are run on demand and leave no state."""

import pytest

from tests.support.client import Client, diagnostics, encode
from tests.support.mock_api import DROP, Reply

MAPPING = """
    version: 1
    provider: {name: shop}
    resources:
      widget:
        path: /widgets
        attributes:
          id: {type: string, computed: true}
    actions:
      restock:
        attributes:
          widget: {type: string, required: true}
          amount: {type: integer, default: 5, validate: {minimum: 1}}
          pin: {type: string, write_only: true}
          job: {type: string, computed: true}
        invoke:
          - path: /widgets/{widget}/restock
            wait:
              path: /jobs/{job}
              until: response.body.state == 'done'
              failed: response.body.state == 'failed'
              interval: 10ms
          - POST /jobs/{job}/acknowledge
"""


@pytest.fixture(autouse=True)
def _jobs(api):
    api.on("POST /widgets/{id}/restock", Reply(202, {"job": "j1"}))
    api.on("GET /jobs/j1", {"state": "done"})
    api.on("GET /jobs/j1", {"state": "running"}, times=2)
    api.on("POST /jobs/j1/acknowledge", 204)


@pytest.fixture
def client(tmp_path, api):
    with Client.of(tmp_path, MAPPING) as client:
        assert client.configure(base_url=api.url).ok
        yield client


def ask(client, method, **config):
    value = encode(client.type_of("action", "shop_restock"), {"widget": "7"} | config)
    return client.rpc(method, action_type="shop_restock", config=value)


def outcome(events):
    *progress, last = events
    assert [event.WhichOneof("type") for event in (*progress, last)] == ["progress"] * len(progress) + [
        "completed"
    ]
    return diagnostics(last.completed.diagnostics)


@pytest.mark.cli("terraform")
def test_an_action_runs_on_its_trigger_and_on_invoke_and_reports_progress(workspace, api):
    api.collection("/widgets")
    workspace.install(MAPPING)
    workspace.env |= {"SHOP_BASE_URL": api.url, "TF_VAR_pin": "hush-pin"}
    workspace.write("""
        variable "pin" { ephemeral = true }
        resource "shop_widget" "a" {}
        resource "shop_widget" "b" {
          lifecycle {
            action_trigger {
              events  = [after_create]
              actions = [action.shop_restock.a]
            }
          }
        }
        action "shop_restock" "a" {
          config {
            widget = shop_widget.a.id
            pin    = var.pin
          }
        }
    """)
    triggered = workspace.apply()
    progress = [line["@message"] for line in triggered.messages if line["type"] == "action_progress"]
    assert sum("Still waiting" in message for message in progress) == 2
    restock = f"POST /widgets/{workspace.state['shop_widget.a']['id']}/restock"
    assert api.log.count(restock) == 1
    invoked = workspace.apply("-invoke=action.shop_restock.a")
    assert api.log[-3:] == [restock, "GET /jobs/j1", "POST /jobs/j1/acknowledge"]
    assert api.writes[-2].json == {"amount": 5, "pin": "hush-pin"}
    assert "hush-pin" not in triggered.output + invoked.output


def test_planning_checks_the_arguments_and_sends_nothing(client, api):
    assert not ask(client, "PlanAction").diagnostics
    for method in ("ValidateActionConfig", "PlanAction"):
        assert [error.path for error in diagnostics(ask(client, method, amount=0).diagnostics)] == [
            ("amount",)
        ]
    assert api.log == []


def test_progress_streams_while_the_work_goes_on_and_a_stop_ends_it(tmp_path, api):
    api.on("GET /jobs/j1", {"state": "running"})
    with Client.of(tmp_path, MAPPING, grpc=True) as client:
        client.configure(base_url=api.url)
        events = ask(client, "InvokeAction")
        assert "Still waiting" in next(events).progress.message
        client.stop()
        assert [error.summary for error in outcome(events)] == ["Interrupted"]


def test_a_failed_job_is_an_error_without_the_secret_and_ends_the_steps(client, api):
    api.on("GET /jobs/j1", {"state": "failed", "why": "wrong pin hush-pin"})
    (error,) = outcome(ask(client, "InvokeAction", pin="hush-pin"))
    assert "wrong pin (sensitive)" in error
    assert api.log[-1] == "GET /jobs/j1"


def test_an_action_whose_reply_is_lost_is_not_repeated(client, api):
    api.on("POST /widgets/7/restock", DROP)
    (error,) = outcome(ask(client, "InvokeAction"))
    assert "may have carried it out" in error
    assert len(api.log) == 1


def test_an_unknown_action_completes_with_an_error(client):
    (error,) = outcome(client.rpc("InvokeAction", action_type="shop_other"))
    assert 'no action "shop_other"' in error
