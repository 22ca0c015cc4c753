import json
from base64 import b64encode
from dataclasses import replace

import pytest
import yaml

from tests.support.mock_api import Reply
from tests.support.shared_life import SharedLife, SharedObject, Stage, edited
from tests.support.whole_life import found

DERIVED = ["metadata.resourceVersion", "metadata.generation", "metadata.managedFields*"]
PATCH = {"method": "PATCH", "encoding": "merge_patch"}
IN_NAMESPACE = {"namespace": "${kubernetes_namespace.it.name}", "name": "shop"}
NOTHING = Stage({}, {})


def kubernetes_object(http, path, created=NOTHING, updated=NOTHING, unset=NOTHING, theirs=None, **others):
    """A SharedObject that also has labels and annotations, both ours and theirs."""
    team, old, note = "metadata.labels.team", "metadata.labels.old", "metadata.annotations.note"

    def both(stage, arguments, values):
        return Stage(stage.arguments | arguments, stage.values | values)

    return SharedObject(
        created=both(created, {"labels": {"team": "a", "old": "x"}}, {team: "a", old: "x"}),
        updated=both(
            updated,
            {"labels": {"team": "b"}, "annotations": {"note": "x"}},
            {team: "b", old: None, note: "x"},
        ),
        unset=both(unset, {}, {team: None, note: None}),
        theirs=lambda turn: {
            "metadata.labels.audit": str(turn),
            f"metadata.annotations.seen{turn}": "x",
            **(theirs(turn) if theirs else {}),
        },
        read=lambda: found(http.get(path)),
        write=lambda document: http.put(path, json=document),
        delete=lambda: http.delete(path),
        **{"fixed": IN_NAMESPACE, "import_id": "{namespace}/{name}"} | others,
    )


def namespace(http, name):
    return kubernetes_object(
        http,
        f"/api/v1/namespaces/{name}",
        type="kubernetes_namespace",
        fixed={"name": name},
        drift=("labels.team", {"metadata.labels.team": "x"}),
        import_id="{name}",
    )


def config_map(http, name):
    return kubernetes_object(
        http,
        f"/api/v1/namespaces/{name}/configmaps/shop",
        type="kubernetes_config_map",
        created=Stage({"data": {"mode": "a", "old": "x"}}, {"data": {"mode": "a", "old": "x"}}),
        updated=Stage({"data": {"mode": "b"}}, {"data.mode": "b", "data.old": None}),
        unset=Stage({}, {"data.mode": None}),
        theirs=lambda turn: {
            f"data.key{turn}": "x",
            "data.banner": "/*** It looks like a masked secret, but isn't. ***/",
            "binaryData.logo": b64encode(bytes([255, turn])).decode(),
            "metadata.ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": str(turn)}],
        },
        drift=("data.mode", {"data.mode": None}),
    )


def secret(http, name):
    def encoded(word):
        return b64encode(f"{word}-secret".encode()).decode()

    first = {"password": encoded("first"), "old": encoded("old")}
    second = {"password": encoded("second"), "user": encoded("user")}
    return kubernetes_object(
        http,
        f"/api/v1/namespaces/{name}/secrets/shop",
        type="kubernetes_secret",
        created=Stage({"data": first}, {"data": first}),
        updated=Stage(
            {"data": second},
            {"data.password": second["password"], "data.user": second["user"], "data.old": None},
        ),
        unset=Stage({}, {"data.password": None, "data.user": None}),
        theirs=lambda turn: {"data.token": encoded(turn)},
        drift=("data.password", {"data.password": encoded("third")}),
    )


def deployment(http, name):
    path = f"/apis/apps/v1/namespaces/{name}/deployments/shop"
    pod = "spec.template.spec"
    app, proxy = f"{pod}.containers[app]", f"{pod}.containers[proxy]"
    mode, old, new = ({"name": name, "value": "a"} for name in ("MODE", "OLD", "NEW"))

    def containers(**arguments):
        return {"containers": [{"name": "app", **arguments}]}

    def write(document):
        # Their container goes first, so that ours can't be found by its position.
        document["spec"]["template"]["spec"]["containers"].sort(key=lambda it: it["name"] == "app")
        return http.put(path, json=document)

    shared = kubernetes_object(
        http,
        path,
        type="kubernetes_deployment",
        fixed=IN_NAMESPACE | {"selector": {"app": "shop"}, "pod_labels": {"app": "shop"}},
        created=Stage(
            containers(image="app:1", env=[old, mode]), {f"{app}.image": "app:1", f"{app}.env": [old, mode]}
        ),
        updated=Stage(
            containers(image="app:2", args=["-v"], env=[mode | {"value": "b"}, new]),
            {
                f"{app}.image": "app:2",
                f"{app}.args": ["-v"],
                f"{app}.env[OLD]": None,
                f"{app}.env[MODE].value": "b",
                f"{app}.env[NEW]": new,
            },
        ),
        unset=Stage(
            containers(image="app:2"),
            {f"{app}.args": None, f"{app}.env[MODE]": None, f"{app}.env[NEW]": None},
        ),
        theirs=lambda turn: {
            "spec.replicas": 1 + turn,
            "spec.strategy.rollingUpdate.maxSurge": turn,
            "spec.template.metadata.labels.mesh": str(turn),
            "spec.template.metadata.annotations.restartedAt": str(turn),
            f"{pod}.nodeSelector.zone": f"zone{turn}",
            f"{app}.resources.limits.cpu": f"{100 + turn}m",
            f"{app}.env[TRACE{turn}]": {"name": f"TRACE{turn}", "value": "x"},
            f"{app}.env[NODE]": {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}},
            f"{proxy}.name": "proxy",
            f"{proxy}.image": f"proxy:{turn}",
            f"{proxy}.securityContext.runAsUser": turn,
        },
        drift=("containers[0].image", {f"{app}.image": "app:3"}),
    )
    return replace(shared, write=write)


def service(http, name):
    """Its type makes the server allot a `nodePort` to each port, which has to stay."""
    port = "spec.ports[http]"
    return kubernetes_object(
        http,
        f"/api/v1/namespaces/{name}/services/shop",
        type="kubernetes_service",
        fixed=IN_NAMESPACE | {"type": "NodePort"},
        created=Stage(
            {"selector": {"app": "shop", "old": "x"}, "ports": [{"name": "http", "port": 80}]},
            {"spec.selector": {"app": "shop", "old": "x"}, f"{port}.port": 80, f"{port}.targetPort": 80},
        ),
        updated=Stage(
            {"selector": {"app": "shop"}, "ports": [{"name": "http", "port": 81, "target_port": 8080}]},
            {"spec.selector": {"app": "shop"}, f"{port}.port": 81, f"{port}.targetPort": 8080},
        ),
        unset=Stage({"ports": [{"name": "http", "port": 81}]}, {"spec.selector": None}),
        theirs=lambda turn: {
            "spec.externalTrafficPolicy": "Local",
            f"{port}.appProtocol": f"example.com/v{turn}",
            "spec.ports[metrics].name": "metrics",
            "spec.ports[metrics].port": 9000 + turn,
        },
        drift=("ports[0].port", {f"{port}.port": 82}),
    )


def definition(http, name):
    group = f"{name}.example"
    schema = "spec.versions[v1].schema.openAPIV3Schema"
    free = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    described = free | {"description": "A backup."}

    def versions(schema):
        return {"versions": [{"name": "v1", "schema": json.dumps(schema)}]}

    return kubernetes_object(
        http,
        f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/backups.{group}",
        type="kubernetes_custom_resource_definition",
        fixed={"name": f"backups.{group}", "group": group, "kind": "Backup", "plural": "backups"},
        created=Stage(versions(free), {schema: free}),
        updated=Stage(
            versions(described) | {"short_names": ["bk"]},
            {schema: described, "spec.names.shortNames": ["bk"]},
        ),
        unset=Stage(versions(free), {schema: free, "spec.names.shortNames": None}),
        theirs=lambda turn: {
            "spec.names.categories": [f"group{turn}"],
            "spec.versions[v1].additionalPrinterColumns": [
                {"name": "Keep", "type": "integer", "jsonPath": ".spec.keep", "priority": turn}
            ],
        },
        drift=("versions[0].schema", {f"{schema}.description": "X"}),
        import_id="{name}",
    )


def custom_resource(http, name):
    kind = "kubernetes_custom_resource_definition.it"
    first = {"keep": 7, "old": True, "targets": [{"name": "orders", "full": True}]}
    second = {"keep": 14, "window": {"start": 3}, "targets": [{"name": "orders", "full": False}]}
    orders = "spec.targets[orders]"
    return kubernetes_object(
        http,
        f"/apis/{name}.example/v1/namespaces/{name}/backups/shop",
        type="kubernetes_custom_resource",
        fixed=IN_NAMESPACE | {"api_version": f"${{{kind}.group}}/v1", "kind": "Backup", "plural": "backups"},
        created=Stage({"spec": first}, {"spec": first}),
        updated=Stage(
            {"spec": second},
            {"spec.keep": 14, "spec.old": None, "spec.window.start": 3, f"{orders}.full": False},
        ),
        unset=Stage(
            {"spec": {"targets": [{"name": "orders"}]}},
            {"spec.keep": None, "spec.window.start": None, f"{orders}.full": None},
        ),
        theirs=lambda turn: {
            "spec.paused": turn % 2 == 0,
            "spec.window.zone": f"zone{turn}",
            f"{orders}.bucket": f"bucket{turn}",
            "spec.targets[audit]": {"name": "audit", "level": turn},
            "status.runs": turn,
        },
        drift=("spec.keep", {"spec.keep": 1}),
        import_id=f"{name}.example%2Fv1/{{namespace}}/{{plural}}/{{name}}",
    )


def test_every_object_goes_through_its_whole_life_beside_a_second_writer(workspace, example, kubernetes):
    """Under OpenTofu, the kinds that the example updates by PUT get a merge patch, and the others a PUT."""
    folder = example("kubernetes", kubernetes)
    if workspace.cli == "tofu":
        mapping = yaml.safe_load((folder / "kubernetes.yaml").read_text("utf-8"))
        for resource in mapping["resources"].values():
            resource["update"] = "PUT" if resource.get("update") == PATCH else PATCH
        workspace.install(json.dumps(mapping))
    kinds = (namespace, config_map, secret, deployment, service, definition, custom_resource)
    objects = [make(kubernetes.http, f"shared-{workspace.cli}") for make in kinds]

    SharedLife(workspace, objects, [*DERIVED, "status.acceptedNames.*"]).check()


def command_for_service_account(http, name, folder):
    """A command that prints an ExecCredential, with a token that the server has issued to a new account."""
    accounts = "/api/v1/namespaces/default/serviceaccounts"
    http.post(accounts, json={"metadata": {"name": name}}).raise_for_status()
    status = http.post(f"{accounts}/{name}/token", json={"spec": {}}).raise_for_status().json()["status"]
    credential = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}
    (path := folder / "credential.json").write_text(json.dumps(credential))
    return ["cat", str(path)]


def test_the_configuration_runs_with_a_token_from_a_command(workspace, applied_example, kubernetes, tmp_path):
    command = command_for_service_account(kubernetes.http, workspace.cli, tmp_path)
    env = kubernetes.env | {"KUBERNETES_TOKEN": "", "TF_VAR_token_command": json.dumps(command)}
    applied_example("kubernetes", replace(kubernetes, env=env))

    get = kubernetes.http.get
    service = get("/api/v1/namespaces/shop/services/storefront").json()
    assert workspace.outputs == {"cluster_ip": service["spec"]["clusterIP"]}
    assert get("/apis/shop.example/v1/namespaces/shop/backups/nightly").json()["spec"]["keep"] == 7


def apply_config_map(workspace, name, data, immutable=None, **options):
    arguments = {"namespace": "default", "name": name, "data": data, "immutable": immutable}
    workspace.write(json.dumps({"resource": {"kubernetes_config_map": {"it": arguments}}}), "main.tf.json")
    return workspace.apply(**options)


@pytest.mark.cli("tofu")
def test_a_write_between_our_read_and_our_put_is_kept(workspace, example, kubernetes, api):
    example("kubernetes", kubernetes)
    http, path = kubernetes.http, "/api/v1/namespaces/default/configmaps/raced"
    workspace.env["KUBERNETES_BASE_URL"] = api.url
    statuses = []

    @api.route("* /{+path}")
    def forward(request):
        headers = {"Content-Type": "application/json"}
        reply = http.request(request.method, request.target, content=request.body, headers=headers)
        if request.method == "PUT" and not request.query:
            statuses.append(reply.status_code)
        return Reply(reply.status_code, reply.json())

    @api.route(f"PUT {path}")
    def write_first(request):
        if not (request.query or statuses):
            http.put(path, json=edited(http.get(path).json(), {"data.theirs": "x"})).raise_for_status()

    for mode in ("a", "b"):
        assert apply_config_map(workspace, "raced", {"mode": mode}).warnings == []

    assert statuses == [409, 200]
    assert http.get(path).json()["data"] == {"mode": "b", "theirs": "x"}


@pytest.mark.cli("tofu")
def test_their_value_stays_when_a_refusal_names_it_for_conflicting_with_ours(workspace, example, kubernetes):
    example("kubernetes", kubernetes)
    http, path = kubernetes.http, "/api/v1/namespaces/default/configmaps/conflicting"
    apply_config_map(workspace, "conflicting", {"mode": "a"})
    before = http.put(path, json=edited(http.get(path).json(), {"binaryData.logo": "/w=="})).json()

    [error] = apply_config_map(workspace, "conflicting", {"mode": "a", "logo": "x"}, fails=True).errors

    assert "duplicate of key present in binaryData" in error
    assert http.get(path).json() == before


@pytest.mark.cli("terraform")
def test_new_data_replaces_a_config_map_only_once_it_is_immutable(workspace, example, kubernetes):
    example("kubernetes", kubernetes)
    uids = []
    for mode, immutable in (("a", None), ("b", True), ("c", True), ("c", None)):
        assert apply_config_map(workspace, "frozen", {"mode": mode}, immutable).warnings == []
        held = kubernetes.http.get("/api/v1/namespaces/default/configmaps/frozen").json()
        assert (held["data"], held.get("immutable")) == ({"mode": mode}, immutable)
        uids.append(held["metadata"]["uid"])

    assert [uids.index(uid) for uid in uids] == [0, 0, 2, 3]


def test_a_replacement_that_would_be_refused_fails_the_plan_and_destroys_nothing(
    workspace, example, kubernetes
):
    example("kubernetes", kubernetes)
    path = f"/apis/apps/v1/namespaces/default/deployments/{workspace.cli}"
    configuration = f"""
        resource "kubernetes_deployment" "it" {{
          namespace  = "default"
          name       = "{workspace.cli}"
          selector   = {{ app = "%s" }}
          pod_labels = {{ app = "%s" }}
          containers = [{{ name = "app", image = "app:1" }}]
        }}
    """
    workspace.write(configuration % ("a", "a"))
    workspace.apply()
    before = kubernetes.http.get(path).json()

    workspace.write(configuration % ("b", "a"))
    [error] = workspace.apply(fails=True).errors
    assert "does not match template" in error and "dry run" in error
    workspace.write(configuration % ("b", "b"))
    assert workspace.plan().actions == {"kubernetes_deployment.it": "replace"}
    assert kubernetes.http.get(path).json() == before
