import json

import pytest

from tests.support.shared_life import SharedLife, SharedObject, Stage
from tests.support.whole_life import found

DERIVED = ["*Index", "Hash", "RulesJSON.*", "ModifyTime", "SubmitTime", "Version", "Status"]
SCHEDULER = "/operator/scheduler/configuration"
READ, WRITE = (f'namespace "default" {{ policy = "{policy}" }}' for policy in ("read", "write"))


def at(http, path):
    return {
        "read": lambda: found(http.get(path)),
        "write": lambda document: http.put(path, json=document),
        "delete": lambda: http.delete(path),
    }


def named(http, kind, id_field, name):
    """The same as `at`, for a role or token, whose ID Nomad chooses."""

    def path():
        ids = [item[id_field] for item in http.get(f"/acl/{kind}s").json() if item["Name"] == name]
        assert len(ids) <= 1
        return ids and f"/acl/{kind}/{ids[0]}"

    return {
        "read": lambda: found(http.get(path())) if path() else None,
        "write": lambda document: http.put(path(), json=document),
        "delete": lambda: http.delete(path()),
    }


def namespace(http, name):
    drivers = "Capabilities.DisabledTaskDrivers"
    return SharedObject(
        type="nomad_namespace",
        fixed={"name": name},
        created=Stage(
            {"description": "One", "meta": {"team": "a", "old": "x"}, "disabled_task_drivers": ["qemu"]},
            {"Description": "One", "Meta.team": "a", "Meta.old": "x", drivers: ["qemu"]},
        ),
        updated=Stage(
            {"description": "Two", "meta": {"team": "b"}, "disabled_task_drivers": ["java"]},
            {"Description": "Two", "Meta.team": "b", "Meta.old": None, drivers: ["java"]},
        ),
        unset=Stage({}, {"Description": None, "Meta.team": None, drivers: None}),
        theirs=lambda turn: {
            "Meta.audit": str(turn),
            f"Meta.note{turn}": "x",
            "Capabilities.DisabledNetworkModes": [f"cni/{turn}"],
        },
        drift=("meta.team", {"Meta.team": "x"}),
        import_id="{name}",
        **at(http, f"/namespace/{name}"),
    )


def policy(http, name):
    return SharedObject(
        type="nomad_acl_policy",
        fixed={"name": name},
        created=Stage({"description": "One", "rules": READ}, {"Description": "One", "Rules": READ}),
        updated=Stage({"description": "Two", "rules": WRITE}, {"Description": "Two", "Rules": WRITE}),
        unset=Stage({"rules": WRITE}, {"Description": None}),
        theirs=lambda turn: {"JobACL.Namespace": "default", "JobACL.JobID": f"job{turn}"},
        drift=("rules", {"Rules": READ}),
        import_id="{name}",
        **at(http, f"/acl/policy/{name}"),
    )


def role(http, name):
    ours, spare = {"name": "${nomad_acl_policy.it.name}"}, {"name": "spare"}
    return SharedObject(
        type="nomad_acl_role",
        fixed={"name": name},
        created=Stage(
            {"description": "One", "policies": [ours]}, {"Description": "One", "Policies": [{"Name": name}]}
        ),
        updated=Stage(
            {"description": "Two", "policies": [ours, spare]},
            {"Description": "Two", f"Policies[{name}].Name": name, "Policies[spare].Name": "spare"},
        ),
        unset=Stage({"policies": [ours]}, {"Description": None, "Policies[spare]": None}),
        theirs=lambda turn: {
            f"Policies[theirs{turn % 3}].Name": f"theirs{turn % 3}",
            f"Policies[theirs{(turn + 1) % 3}]": None,
        },
        drift=("description", {"Description": "X"}),
        import_id="{id}",
        **named(http, "role", "ID", name),
    )


def token(http, name):
    """An update that lacks `ExpirationTime` succeeds, and the token then never expires."""
    return SharedObject(
        type="nomad_acl_token",
        fixed={"name": name, "type": "client", "ttl": "90m", "roles": [{"id": "${nomad_acl_role.it.id}"}]},
        created=Stage(
            {"policies": ["a", "old"]},
            {"Policies": ["a", "old"], f"Roles[{name}].Name": name, "ExpirationTTL": "1h30m0s"},
        ),
        updated=Stage(
            {"policies": ["a", "b"]}, {"Policies[a]": "a", "Policies[b]": "b", "Policies[old]": None}
        ),
        unset=Stage({}, {"Policies[a]": None, "Policies[b]": None}),
        theirs=lambda turn: {f"Policies[theirs{turn}]": f"theirs{turn}", "Roles[theirs].Name": "theirs"},
        drift=("policies", {"Policies[b]": None}),
        import_id="{id}",
        **named(http, "token", "AccessorID", name),
    )


def variable(http, name):
    return SharedObject(
        type="nomad_variable",
        fixed={"namespace": "${nomad_namespace.it.name}", "path": "app/db"},
        created=Stage(
            {"items": {"password": "first-secret", "old": "old-secret"}},
            {"Items": {"password": "first-secret", "old": "old-secret"}},
        ),
        updated=Stage(
            {"items": {"password": "second-secret", "user": "some-user"}},
            {"Items.password": "second-secret", "Items.user": "some-user", "Items.old": None},
        ),
        unset=Stage({"items": {"password": "second-secret"}}, {"Items.user": None}),
        theirs=lambda turn: {"Items.rotated": f"their-secret-{turn}", f"Items.key{turn}": "their-key"},
        drift=("items.password", {"Items.password": "third-secret"}),
        import_id="{namespace}/{path}",
        **at(http, f"/var/app/db?namespace={name}"),
    )


def scheduler(http):
    batch = "PreemptionConfig.BatchSchedulerEnabled"
    return SharedObject(
        type="nomad_scheduler_config",
        created=Stage({"algorithm": "spread"}, {"SchedulerAlgorithm": "spread"}),
        updated=Stage(
            {"algorithm": "spread", "preempt_batch_jobs": True}, {"SchedulerAlgorithm": "spread", batch: True}
        ),
        unset=Stage({}, {"SchedulerAlgorithm": "binpack", batch: False}),
        theirs=lambda turn: {
            "MemoryOversubscriptionEnabled": True,
            "PreemptionConfig.ServiceSchedulerEnabled": turn % 2 == 0,
            "PreemptionConfig.SysBatchSchedulerEnabled": turn % 2 == 1,
        },
        drift=("algorithm", {"SchedulerAlgorithm": "binpack"}),
        import_id="scheduler",
        read=lambda: http.get(SCHEDULER).json()["SchedulerConfig"],
        write=lambda document: http.put(SCHEDULER, json=document),
        delete=None,
    )


def job(http, name):
    path = f"/job/shop?namespace={name}"
    group = "TaskGroups[web]"
    task = f"{group}.Tasks[app]"

    def groups(config, **arguments):
        app = {"name": "app", "driver": "docker", "config": json.dumps(config), **arguments}
        return [{"name": "web", "tasks": [app]}]

    def write(document):
        # Their task goes first, so that ours can't be found by its position.
        document["TaskGroups"][0]["Tasks"].sort(key=lambda task: task["Name"] == "app")
        return http.post(path, json={"Job": document})

    return SharedObject(
        type="nomad_job",
        fixed={"namespace": "${nomad_namespace.it.name}", "id": "shop"},
        created=Stage(
            {
                "meta": {"team": "a"},
                "groups": groups({"image": "app:1", "init": True}, env={"MODE": "a", "OLD": "x"}),
            },
            {
                "Meta": {"team": "a"},
                f"{task}.Config": {"image": "app:1", "init": True},
                f"{task}.Env": {"MODE": "a", "OLD": "x"},
            },
        ),
        updated=Stage(
            {
                "priority": 70,
                "meta": {"team": "b"},
                "groups": groups({"image": "app:2"}, env={"MODE": "b"}, memory_mb=128),
            },
            {
                "Priority": 70,
                "Meta.team": "b",
                f"{task}.Config.image": "app:2",
                f"{task}.Config.init": None,
                f"{task}.Env.MODE": "b",
                f"{task}.Env.OLD": None,
                f"{task}.Resources.MemoryMB": 128,
            },
        ),
        unset=Stage(
            {"groups": groups({"image": "app:2"})},
            {"Priority": 50, "Meta.team": None, f"{task}.Env.MODE": None, f"{task}.Resources.MemoryMB": 300},
        ),
        theirs=lambda turn: {
            "Datacenters": [f"dc{turn}"],
            "Meta.audit": str(turn),
            f"{group}.Count": 1 + turn,
            f"{group}.RestartPolicy.Attempts": turn,
            f"{task}.Config.hostname": f"host{turn}",
            f"{task}.Env.TRACE{turn}": "x",
            f"{task}.Resources.CPU": 100 + turn,
            f"{group}.Tasks[logs].Name": "logs",
            f"{group}.Tasks[logs].Driver": "docker",
            f"{group}.Tasks[logs].Config.image": f"logs:{turn}",
        },
        drift=("groups[0].tasks[0].env.MODE", {f"{task}.Env.MODE": "x"}),
        import_id="{namespace}/{id}",
        read=lambda: found(http.get(path)),
        write=write,
        delete=lambda: http.delete(f"{path}&purge=true"),
    )


def test_every_object_goes_through_its_whole_life_beside_a_second_writer(workspace, example, nomad):
    example("nomad", nomad)
    http, name = nomad.http, f"life-{workspace.cli}"
    for other in ("spare", "theirs0", "theirs1", "theirs2"):
        http.put(f"/acl/policy/{other}", json={"Name": other, "Rules": READ}).raise_for_status()
    if not named(http, "role", "ID", "theirs")["read"]():
        http.put("/acl/role", json={"Name": "theirs", "Policies": [{"Name": "spare"}]}).raise_for_status()
    http.put(SCHEDULER, json={}).raise_for_status()
    objects = [make(http, name) for make in (namespace, policy, role, token, variable, job)]

    SharedLife(workspace, [*objects, scheduler(http)], DERIVED).check()


def test_the_configuration_runs_and_its_token_reads_the_job(workspace, example, nomad):
    workspace.write((example("nomad", nomad) / "main.tf").read_text("utf-8"))
    (workspace.directory / "providers.tf.json").unlink()

    assert workspace.apply().warnings == []
    assert workspace.plan().changed == {}

    pipeline = {"X-Nomad-Token": workspace.outputs["pipeline_token"]}
    assert nomad.http.get("/job/storefront?namespace=shop", headers=pipeline).status_code == 200
    assert nomad.http.get("/jobs?namespace=default", headers=pipeline).status_code == 403

    assert {it.summary for it in workspace.destroy().warnings} == {
        "This nomad_scheduler_config isn't deleted"
    }
    assert nomad.http.get("/namespace/shop").status_code == 404


@pytest.mark.cli("tofu")
def test_a_renamed_token_still_expires_and_a_new_ttl_replaces_it(workspace, example, nomad):
    example("nomad", nomad)

    def apply(name, ttl):
        arguments = {"name": name, "type": "client", "ttl": ttl, "policies": ["a"]}
        workspace.write(json.dumps({"resource": {"nomad_acl_token": {"it": arguments}}}), "main.tf.json")
        assert workspace.apply().warnings == []
        return nomad.http.get(f"/acl/token/{workspace.state['nomad_acl_token.it']['id']}").json()

    first, renamed, longer = apply("One", "1h"), apply("Two", "60m"), apply("Two", "2h")

    assert first["ExpirationTime"] is not None
    assert renamed == first | {"Name": "Two"} | {key: renamed[key] for key in ("Hash", "ModifyIndex")}
    assert longer["ExpirationTTL"] == "2h0m0s"
    assert nomad.http.get(f"/acl/token/{first['AccessorID']}").status_code == 404
