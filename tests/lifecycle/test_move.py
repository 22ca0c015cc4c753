"""`moved` blocks between types: our own, restapi's, restful's and other providers'."""

import json

import pytest

from restprov.plugin.stubs import tfplugin6_pb2 as pb
from restprov.values.convert import converter
from restprov.values.types import DYNAMIC
from tests.support import tools
from tests.support.client import Client, Result, diagnostics
from tests.support.state_json import to_json

MAPPING = """
    version: 1
    provider: {name: shop}
    defaults:
      moved_from: [restapi_object, restful_resource, shop_gadget, other_widget]
    resources:
      widget:
        path: /api/shelves/{shelf}/widgets
        version: 1
        timeouts: {create: 1m}
        attributes:
          shelf: {type: string, required: true}
          id: {type: integer, computed: true}
          name: {type: string, required: true, force_new: true, renamed_from: title}
          colour: {type: string, field: style.colour}
          size: {type: integer, encode: to_string(@)}
          tags: set(string)
          state: string
          seed: {type: string, returned: never, sent: create}
          key: {type: string, computed: true, returned: once, sensitive: true}
      page:
        path: /api/pages/{+name}
        attributes:
          name: {type: string, required: true}
          text: string
      boxed:
        path: /api/boxes
        select: box
        create: {body: "{box: fields}"}
        attributes:
          id: {type: string, computed: true}
          label: string
      listed:
        path: /api/notes
        read: list
        identity: [id]
        update: false
        delete: false
        attributes:
          id: {type: string, computed: true}
"""
SENT = {"name": "bolt", "style": {"colour": "red"}, "size": "4", "tags": ["a"], "seed": "s"}
WIDGET = """
    resource "shop_widget" "a" {
      shelf  = "top"
      name   = "bolt"
      colour = "red"
      size   = 4
      tags   = ["a"]
      seed   = "s"
    }
"""


def moved(source, target):
    return f"moved {{\n  from = {source}\n  to = {target}\n}}\n"


@pytest.fixture
def widgets(api):
    """The API fills in `state`, never shows `seed`, and shows `key` once."""
    widgets = api.collection(
        "/api/shelves/top/widgets",
        store=lambda item: {name: item[name] for name in item.keys() - {"seed"}} | {"state": "ready"},
    )
    api.on("POST /api/shelves/top/widgets", lambda request: widgets.add(request.json) | {"key": "hush"})
    return widgets


def restful_state(path, id_, body, output):
    """Laid out as the documented schema of restful 0.25 has it, since conda-forge has no build of it."""
    dynamic = converter(DYNAMIC)
    state = {
        "path": path,
        "id": id_,
        "body": dynamic(body),
        "output": dynamic(output),
        "sensitive_output": None,
    }
    return json.loads(to_json(state))


def move(folder, source, state, target="shop_widget", private=b""):
    with Client.of(folder, MAPPING) as client:
        response = client.rpc(
            "MoveResourceState",
            source_type_name=source,
            source_state=pb.RawState(json=json.dumps(state).encode()),
            source_private=private,
            target_type_name=target,
        )
        if response.diagnostics:
            return Result(diagnostics=diagnostics(response.diagnostics))
        return client.resource(
            target, response.target_state, response.target_private, response.target_identity
        )


def test_objects_that_the_real_restapi_made_move_over_with_no_write(workspace, api, widgets):
    api.collection("/api/pages", key="name")
    tools.add_provider(workspace, "restapi")
    workspace.install(MAPPING)
    workspace.env["SHOP_BASE_URL"] = api.url
    workspace.write(f"""
        provider "restapi" {{
          uri                   = "{api.url}/api"
          create_returns_object = true
        }}
        resource "restapi_object" "a" {{
          path                    = "/shelves/top/widgets"
          data                    = jsonencode({json.dumps(SENT)})
          ignore_server_additions = true
        }}
        resource "restapi_object" "b" {{
          path         = "/pages"
          id_attribute = "name"
          data         = jsonencode({{ name = "home", text = "hi" }})
        }}
    """)
    workspace.apply()
    writes = len(api.writes)
    page = 'resource "shop_page" "b" {\n  name = "home"\n  text = "hi"\n}\n'
    workspace.write(
        WIDGET + page + moved("restapi_object.a", "shop_widget.a") + moved("restapi_object.b", "shop_page.b")
    )
    assert workspace.plan().actions == {}
    workspace.apply_plan()
    assert workspace.state.keys() == {"shop_widget.a", "shop_page.b"}
    widget = workspace.state["shop_widget.a"]
    assert (widget["id"], widget["key"], widget["state"]) == (1, "hush", None)
    assert len(api.writes) == writes


def test_an_object_moves_between_our_own_types_after_its_old_one_is_gone(workspace, api, widgets):
    workspace.install(
        MAPPING.replace("  widget:", "  gadget:")
        .replace(
            "name: {type: string, required: true, force",
            "title: {field: name, type: string, required: true, force",
        )
        .replace(", renamed_from: title", "")
    )
    workspace.env["SHOP_BASE_URL"] = api.url
    workspace.write(WIDGET.replace("shop_widget", "shop_gadget").replace("name ", "title"))
    workspace.apply()
    before = workspace.state["shop_gadget.a"]
    workspace.write(MAPPING, "mapping.yaml")
    workspace.write(WIDGET + moved("shop_gadget.a", "shop_widget.a"))
    workspace.apply()
    assert workspace.state == {"shop_widget.a": {"name": before.pop("title"), **before}}
    assert len(api.writes) == 1


def test_an_object_from_restful_plans_no_change(tmp_path, api, widgets):
    path = "/api/shelves/top/widgets"
    state = restful_state(path, f"{path}/1", SENT, widgets.add(SENT))
    stored = move(tmp_path, "restful_resource", state, private=b'{"ephemeral_body": "e30="}').ok
    assert stored.identity == {"shelf": "top", "id": 1}
    config = {"shelf": "top", "name": "bolt", "colour": "red", "size": 4, "tags": ["a"], "seed": "s"}
    with Client.of(tmp_path, MAPPING, grpc=True) as client:
        client.configure(base_url=api.url)
        stored = client.refresh(stored).ok
        assert client.plan("shop_widget", config, stored).action == "no-op"
        assert client.plan("shop_widget", config | {"colour": "blue"}, stored).action == "update"


@pytest.mark.parametrize(
    ("target", "state", "expected"),
    [
        ("shop_widget", {"path": "/v2/api/shelves/a%20b/widgets/", "id": "7"}, {"shelf": "a b", "id": 7}),
        ("shop_widget", {"path": "/shelves/s/widgets?token=x", "id": "7"}, {"shelf": "s", "id": 7}),
        (
            "shop_widget",
            {"path": "/x", "read_path": "/shelves/s/widgets/{id}", "id": "7"},
            {"shelf": "s", "id": 7},
        ),
        (
            "shop_widget",
            {"path": "/shelves/s/widgets", "read_path": "/shelves/s/widgets?id={id}", "id": "7"},
            {"shelf": "s", "id": 7},
        ),
        ("shop_page", {"path": "/api/pages", "read_path": "/api/pages?name={id}", "id": "a"}, {"name": "a"}),
        ("shop_page", {"path": "/api/pages/{id}", "id": "a/b"}, {"name": "a/b"}),
        ("shop_listed", {"path": "/notes", "id": "n1", "data": "not JSON"}, {"id": "n1"}),
        (
            "shop_boxed",
            {"path": "/", "id": "b1", "data": '{"box": {"label": "x"}}'},
            {"id": "b1", "label": "x"},
        ),
    ],
)
def test_the_identity_is_found_wherever_restapi_kept_it(tmp_path, target, state, expected):
    assert expected.items() <= move(tmp_path, "restapi_object", state, target).ok.state.items()


@pytest.mark.parametrize(
    ("source", "target", "state", "text"),
    [
        ("shop_other", "shop_widget", {}, 'add "moved_from: [shop_other]"'),
        ("restapi_object", "shop_boxed", {"path": "/api/users", "id": "1"}, "It was made at /api/users"),
        ("restapi_object", "shop_widget", {"path": "/widgets", "id": "1"}, "doesn't tell its shelf"),
        (
            "restapi_object",
            "shop_page",
            {"path": "/pages", "id": "5", "data": '{"name": "a"}'},
            "different values",
        ),
        ("restful_resource", "shop_widget", [], "damaged"),
        ("other_widget", "shop_widget", {"shelf": "s", "id": "s/1"}, "id can't take its new type"),
    ],
)
def test_a_move_that_would_have_to_guess_is_refused(tmp_path, source, target, state, text):
    (error,) = move(tmp_path, source, state, target).errors
    assert text in error


def test_another_providers_attributes_carry_over_by_name_as_if_imported(tmp_path):
    state = {"shelf": "s", "id": "1", "name": "bolt", "colour": "", "tags": [], "theirs": 1}
    stored = move(tmp_path, "other_widget", state, private=b'{"schema_version": "0"}').ok
    assert (stored["id"], stored["colour"], stored["tags"]) == (1, None, None)
    with Client.of(tmp_path, MAPPING) as client:
        assert (
            client.plan("shop_widget", {"shelf": "s", "name": "bolt", "seed": "new"}, stored).action
            == "update"
        )
