"""Quirks of the real servers that the examples' mappings steer around, met head-on here."""

import pytest

pytestmark = pytest.mark.cli("tofu")

GITEA = """
    version: 1
    provider: {name: gitea, auth: {type: bearer}}
    resources:
      repo:
        create: POST /user/repos
        read: GET /repos/boss/{name}
        update: {method: PATCH}
        attributes:
          name: {type: string, required: true}
          allow_rebase: {type: bool, sent: update}
          website: {type: string, sent: update}
      hook:
        path: /repos/boss/{repo}/hooks
        update: {method: PATCH}
        attributes:
          id: {type: integer, computed: true}
          repo: {type: string, required: true}
          type: {type: string, default: gitea}
          config: {type: map(string), required: true}
          events: {type: set(string), required: true, compare: superset}
      team:
        create: POST /orgs/quirks/teams
        read: GET /teams/{id}
        attributes:
          id: {type: integer, computed: true}
          name: {type: string, required: true}
          units: {type: set(string), required: true}
          permission: {type: string, required: true, compare: echo}
"""


def test_gitea_ignoring_a_value_or_failing_to_clear_it_is_never_passed_off_as_applied(workspace, gitea):
    workspace.install(GITEA)
    workspace.env |= gitea.env
    configuration = 'resource "gitea_repo" "it" {\n name = "ignoring"\n %s\n}'
    workspace.write(configuration % 'website = "https://one.example"')
    assert workspace.apply().warnings == []

    workspace.write(configuration % "allow_rebase = false")
    warned = "\n".join(map(str, workspace.apply().warnings))

    assert all(word in warned for word in ("allow_rebase", "website", "clear"))
    assert workspace.plan().changed == {"gitea_repo.it": {"allow_rebase", "website"}}


def test_gitea_expanding_events_and_hiding_a_permission_leaves_the_plan_empty(workspace, gitea):
    workspace.install(GITEA)
    workspace.env |= gitea.env
    gitea.http.post("/user/repos", json={"name": "expanding"}).raise_for_status()
    gitea.http.post("/orgs", json={"username": "quirks"}).raise_for_status()
    workspace.write(f"""
        resource "gitea_hook" "it" {{
          repo   = "expanding"
          config = {{ url = "{gitea.url}/hook", content_type = "json" }}
          events = ["push", "issues"]
        }}
        resource "gitea_team" "it" {{
          name       = "writers"
          units      = ["repo.code"]
          permission = "write"
        }}
    """)

    assert workspace.apply().warnings == []

    [hook] = gitea.http.get("/repos/boss/expanding/hooks").json()
    team = gitea.http.get(f"/teams/{workspace.state['gitea_team.it']['id']}").json()
    assert (len(hook["events"]), team["permission"], team["units_map"]) == (6, "none", {"repo.code": "write"})
    assert workspace.plan().changed == {}


RABBITMQ = """
    version: 1
    provider: {name: rabbitmq, auth: {type: basic}}
    resources:
      queue:
        path: /queues/lag/{name}
        create:
          wait: {until: response.object.policy, interval: 200ms}
        attributes:
          name: {type: string, required: true}
          durable: {type: bool, default: true}
          arguments: {type: dynamic, compare: superset}
          policy: {type: string, computed: true}
"""


def test_rabbitmq_lag_is_waited_out_and_a_refused_update_is_planned_again(workspace, rabbitmq):
    workspace.install(RABBITMQ)
    workspace.env |= rabbitmq.env
    rabbitmq.http.put("/vhosts/lag").raise_for_status()
    rabbitmq.http.put(
        "/policies/lag/short", json={"pattern": ".", "definition": {"max-length": 5}}
    ).raise_for_status()
    configuration = 'resource "rabbitmq_queue" "it" {\n name = "it"\n arguments = { x-message-ttl = %d }\n}'
    workspace.write(configuration % 1000)
    assert workspace.apply().warnings == []
    assert workspace.state["rabbitmq_queue.it"]["policy"] == "short"

    workspace.write(configuration % 2000)
    [error] = workspace.apply(fails=True).errors

    assert "inequivalent arg" in error
    assert workspace.plan().changed == {"rabbitmq_queue.it": {"arguments.x-message-ttl"}}
