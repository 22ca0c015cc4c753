"""An object's whole life under the real CLIs."""

from decimal import Decimal

import pytest

from tests.support.mock_api import Reply

SHOP = """
version: 1
provider: {name: shop, auth: {type: bearer}}
resources:
  widget:
    path: /widgets
    attributes:
      id: {type: string, computed: true}
      name: {type: string, required: true}
      kind: {type: string, force_new: true}
      colour: {type: string, field: style.colour}
      size: {type: integer, default: 3, validate: {minimum: 1}}
      price: number
      old: {type: string, deprecated: Use name.}
      tags: set(string)
      labels: map(string)
      extra: dynamic
      policy: json
      revision: {type: integer, computed: true}
      rules:
        type: list(object)
        attributes:
          port: {type: integer, required: true, validate: {maximum: 65535}}
          protocol: string
          hosts: set(string)
          rule_id: {type: string, computed: true, field: id}
      members:
        type: set(object)
        attributes:
          user: {type: string, required: true}
          role: {type: string, default: reader}
          since: {type: string, computed: true}
      zones:
        type: map(object)
        attributes:
          limits: {type: object, attributes: {cpu: number, memory: integer}}
      grid:
        type: map(list(object))
        attributes: {x: {type: integer, required: true}, y: integer}
"""
FULL = """
resource "shop_widget" "a" {
  name    = "one"
  colour  = "red"
  price   = 0.1
  tags    = ["b", "a"]
  labels  = { "a.b" = "c" }
  extra   = { list = tolist(["x"]), set = toset([2, 1]), nested = { on = true, nothing = null } }
  policy  = "{ \\"b\\": 1.50, \\"a\\": [] }"
  rules   = [{ port = 80, hosts = ["y", "x"] }, { port = 443, protocol = "udp" }]
  members = [{ user = "ann" }, { user = "bob", role = "admin" }]
  zones   = { east = { limits = { cpu = 0.5 } }, west = {} }
  grid    = { top = [{ x = 1 }, { x = 2, y = 3 }] }
}
"""


def as_a_real_api_stores(item):
    """Fills in defaults, adds fields, and reorders what has no order."""
    rules = [
        {"protocol": "tcp", "hosts": []} | rule | {"id": f"r{rule['port']}"} for rule in item.get("rules", [])
    ]
    members = [member | {"since": "2020"} for member in reversed(item.get("members", []))]
    filled = {"kind": "plain", "old": "", "labels": {}, "unmapped": [1]}
    changed = {"rules": rules, "members": members, "tags": sorted(item.get("tags", []), reverse=True)}
    return filled | item | changed | {"revision": len(str(item))}


@pytest.fixture
def widgets(workspace, api):
    workspace.install(SHOP)
    workspace.env |= {"SHOP_BASE_URL": api.url, "SHOP_TOKEN": "token-1234"}
    return api.collection("/widgets", store=as_a_real_api_stores)


def test_every_type_is_created_kept_repaired_and_destroyed(workspace, api, widgets):
    workspace.write(FULL + 'data "shop_widget" "a" { id = shop_widget.a.id }')
    assert workspace.apply().warnings == []
    sent = api.writes[0].json
    assert sent["style"] == {"colour": "red"}
    assert sent["policy"] == {"a": [], "b": Decimal("1.5")}
    assert sent["rules"] == [{"port": 80, "hosts": ["x", "y"]}, {"port": 443, "protocol": "udp"}]
    assert api.writes[0].headers["Authorization"] == "Bearer token-1234"
    state, seen = workspace.state["shop_widget.a"], workspace.state["data.shop_widget.a"]
    assert [(rule["rule_id"], rule["protocol"]) for rule in state["rules"]] == [
        ("r80", None),
        ("r443", "udp"),
    ]
    assert (seen["rules"][0]["protocol"], seen["kind"], seen["size"]) == ("tcp", "plain", 3)
    workspace.write(FULL)
    assert workspace.plan().actions == {}

    stored = widgets.items["1"]
    stored["rules"][0]["protocol"] = "icmp"
    stored["zones"]["east"]["limits"]["cpu"] = 2
    stored["unmapped"] = "changed"
    assert workspace.plan().changed == {"shop_widget.a": {"rules[0].protocol", "zones.east.limits.cpu"}}
    assert workspace.apply_plan().warnings == []
    assert widgets.items["1"]["rules"][0]["protocol"] == "tcp"
    assert widgets.items["1"]["zones"]["east"] == {"limits": {"cpu": Decimal("0.5")}}

    widgets.items.clear()
    assert workspace.plan().actions == {"shop_widget.a": "create"}
    workspace.apply_plan()
    workspace.destroy()
    assert widgets.items == {}
    assert workspace.state == {}


def test_values_that_only_apply_tells_may_lie_at_any_depth(workspace, widgets):
    def configure(seed, user):
        workspace.write(f"""
            resource "terraform_data" "later" {{ input = {{ text = "{user}", port = 22, seed = {seed} }} }}
            locals {{ later = terraform_data.later.output }}
            resource "shop_widget" "a" {{
              name    = "refined-${{local.later.text}}"
              tags    = ["known", local.later.text]
              extra   = {{ deep = [local.later.port, "x"] }}
              rules   = [{{ port = local.later.port, hosts = [local.later.text, "h"] }}, {{ port = 1 }}]
              members = [{{ user = local.later.text }}, {{ user = "bob" }}]
              zones   = {{ east = local.later.port > 0 ? {{ limits = {{ memory = 1 }} }} : null }}
            }}
        """)

    configure(1, "ann")
    assert workspace.apply().warnings == []
    configure(2, "ann")  # Unknown again, and the same in the end.
    assert workspace.plan().actions["shop_widget.a"] == "update"
    workspace.apply_plan()
    configure(3, "cy")
    assert workspace.apply().warnings == []
    assert {member["user"] for member in widgets.items["1"]["members"]} == {"bob", "cy"}
    assert widgets.items["1"]["rules"][0]["hosts"] == ["cy", "h"]
    assert workspace.plan().actions == {}


def test_numbers_are_exact_and_text_compares_under_nfc(workspace, api):
    workspace.install(SHOP.replace("id: {type: string", "id: {type: number"))
    workspace.env |= {"SHOP_BASE_URL": api.url, "SHOP_TOKEN": "token-1234"}
    numbers = [
        "0.1",
        "9007199254740993",
        "123456789012345678901234567890",
        "0.123456789012345678901234567891",
    ]
    widgets = api.collection(
        "/widgets", ids=[9007199254740993], store=lambda item: item | {"name": "cafe\u0301"}
    )
    workspace.write(f"""
        resource "shop_widget" "a" {{
          name  = "caf\u00e9"
          price = {numbers[-1]}
          extra = [{", ".join(numbers)}]
        }}
    """)
    assert workspace.apply().warnings == []
    assert f"[{','.join(numbers)}]".encode() in api.writes[0].body
    assert api.log[-1] == "GET /widgets/9007199254740993"
    state = workspace.state["shop_widget.a"]
    assert (state["id"], state["price"]) == (9007199254740993, Decimal(numbers[-1]))
    assert workspace.plan().actions == {}
    widgets.items["9007199254740993"]["extra"][1] -= 1
    assert workspace.plan().actions == {"shop_widget.a": "update"}


def test_validate_needs_no_api_and_points_at_each_line(workspace):
    workspace.install(SHOP)
    workspace.write("""
        resource "shop_widget" "a" {
          name   = "one"
          size   = 0
          old    = "x"
          policy = "{not json"
          rules  = [{ port = 1 }, { port = 1.5 }, { port = 70000 }]
          grid   = { top = [{ y = 1 }] }
        }
    """)
    result = workspace.validate(fails=True)
    lines = {
        error.summary.removeprefix("Invalid value for "): error.line.split()[0] for error in result.errors
    }
    nested = {"rules[1].port": "rules", "rules[2].port": "rules", 'grid["top"][0]': "grid"}
    if workspace.cli == "tofu":  # It follows a path only as far as blocks go.
        nested = dict.fromkeys(nested, "resource")
    assert lines == {"size": "size", "policy": "policy"} | nested
    assert any("Use name." in warning for warning in result.warnings)


def test_a_fixed_attribute_replaces_the_object_and_a_refusal_keeps_the_state(workspace, api, widgets):
    workspace.write('resource "shop_widget" "a" {\n name = "one"\n kind = "a"\n}')
    workspace.apply()
    workspace.write('resource "shop_widget" "a" {\n name = "one"\n kind = "b"\n}')
    assert workspace.plan().actions == {"shop_widget.a": "replace"}
    workspace.apply_plan()
    assert list(widgets.items) == ["2"]

    api.on("PUT /widgets/{id}", Reply(422, {"message": "That name is rude, token-1234"}))
    workspace.write('resource "shop_widget" "a" {\n name = "two"\n kind = "b"\n}')
    [error] = workspace.apply(fails=True).errors
    assert "PUT /widgets/2 answered 422" in error
    assert "That name is rude, (sensitive)" in error
    assert workspace.state["shop_widget.a"]["name"] == "one"


def test_an_import_writes_nothing_by_command_or_by_generated_block(workspace, api, widgets):
    workspace.write(FULL)
    workspace.apply()
    workspace.run("state", "rm", "shop_widget.a")
    api.requests.clear()

    workspace.write('import {\n to = shop_widget.a\n id = "1"\n}')
    workspace.run("plan", "-generate-config-out=generated.tf")
    assert workspace.plan().actions == {"shop_widget.a": "no-op"}
    workspace.write("")
    workspace.import_("shop_widget.a", "1")
    assert workspace.plan().actions == {}
    assert workspace.state["shop_widget.a"]["old"] == ""
    assert api.writes == []


def test_state_survives_attributes_being_added_and_removed(workspace, widgets):
    workspace.write(FULL)
    workspace.apply()
    edited = SHOP.replace(
        "      old: {type: string, deprecated: Use name.}\n", "      unmapped: list(number)\n"
    )
    workspace.install(
        edited.replace("          protocol: string\n", "          protocol: string\n          note: string\n")
    )
    workspace.apply("-refresh-only")
    assert workspace.plan().actions == {}
    widgets.items["1"]["unmapped"] = [2]
    assert workspace.plan().changed == {"shop_widget.a": {"unmapped"}}


def test_an_object_whose_read_fails_after_its_create_is_saved_as_tainted(workspace, api, widgets):
    api.on("GET /widgets/{id}", Reply(500, "oops"), times=1)
    workspace.write(FULL)
    assert "GET /widgets/1 answered 500" in workspace.apply(fails=True).errors[0]
    assert workspace.instances["shop_widget.a"]["status"] == "tainted"
    workspace.apply()
    assert list(widgets.items) == ["2"]


def test_a_create_that_would_overwrite_shows_an_import_block_that_works(workspace, api):
    workspace.install("""
        version: 1
        provider: {name: shop}
        resources:
          note:
            path: /shelves/{shelf}/notes/{name}
            attributes:
              shelf: {type: string, required: true}
              name: {type: string, required: true}
              text: string
    """)
    workspace.env["SHOP_BASE_URL"] = api.url
    api.on("GET /shelves/{shelf}/notes/{name}", {"text": "theirs"})
    resource = 'resource "shop_note" "NAME" {\n shelf = "a/%2F"\n name = "$${x}\\"/?"\n text = "theirs"\n}\n'
    workspace.write(resource)
    [error] = workspace.apply(fails=True).errors
    workspace.write(resource + error.detail[error.detail.index("  import {") :])
    assert workspace.plan().actions == {"shop_note.NAME": "no-op"}
    assert set(api.log) == {"GET /shelves/a%2F%252F/notes/%24%7Bx%7D%22%2F%3F"}

    workspace.write(resource.replace("a/%2F", ".."))
    assert workspace.plan(fails=True).errors[0].line == 'shelf = ".."'


def test_a_sensitive_value_shows_in_no_plan_at_any_depth(workspace, api):
    workspace.install("""
        version: 1
        provider: {name: shop}
        resources:
          account:
            path: /accounts
            attributes:
              id: {type: string, computed: true}
              pin: {type: string, sensitive: true}
              keys:
                type: list(object)
                attributes: &pair {name: string, secret: {type: string, sensitive: true}}
              peers: {type: set(object), attributes: *pair}
    """)
    workspace.env["SHOP_BASE_URL"] = api.url
    api.collection("/accounts", store=lambda item: item | {"pin": item["pin"].upper()})
    workspace.write("""
        resource "shop_account" "a" {
          pin   = "hush-1"
          keys  = [{ name = "visible", secret = "hush-2" }]
          peers = [{ name = "p", secret = "hush-3" }]
        }
    """)
    output = workspace.run("apply", "-auto-approve").output + workspace.run("plan").output
    assert "visible" in output
    assert "didn't keep pin" in output
    assert "hush" not in output.lower()
