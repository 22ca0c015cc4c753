"""`verify --fix` edits the mapping and the samples until they hold."""

import itertools
import json
import re
from pathlib import Path
from textwrap import dedent

import pytest

from restprov.authoring.verify.repair import MAX_WRITES
from restprov.cli.main import main
from restprov.mapping.document import read_document
from tests.support.mock_api import Reply
from tests.support.verifying import widget

FIX = ("--yes", "--fix")
PATCH = "update: PATCH"
SHOUTING = {"store": lambda item: item | ({"colour": item["colour"].upper()} if item.get("colour") else {})}
COLOURS = "widget: {create: {name: n, colour: red}, update: {colour: blue}}"


def saved(name):
    return read_document(Path(f"{name}.yaml")).data


def attribute(name):
    return saved("mapping")["resources"]["widget"]["attributes"][name]


def holds():
    """Whether verify passes on the files as they are now."""
    return main(["verify", "mapping.yaml", "samples.yaml", "--yes"]) == 0


def refusing(api, objection, methods=("POST", "PUT", "PATCH"), status=422):
    """Refuse each write for which `objection` gives a body."""
    for method in methods:
        path = "/widgets" if method == "POST" else "/widgets/{id}"
        api.on(
            f"{method} {path}",
            lambda request: ((body := objection(request.json)) and Reply(status, body)) or None,
        )


def test_a_fix_is_saved_and_shown_and_a_second_run_changes_nothing(verify, api):
    widgets = api.collection("/widgets", **SHOUTING)
    result = verify(widget("# The paint.\ncolour: string  # any"), COLOURS, FIX)
    fixed = Path("mapping.yaml").read_text()

    assert (result.status, result.table["widget"]["read"]) == (0, "fixed")
    assert "\n+      colour: {type: string, compare: case_insensitive} # any\n" in result.out
    assert "      # The paint.\n" in fixed
    assert widgets.items == {}
    assert verify(fixed, COLOURS, FIX).fixed == []


def test_what_defaults_give_is_fixed_only_for_the_one_resource(verify, api):
    api.collection("/widgets", **SHOUTING)
    defaults = "defaults:\n  attributes: {colour: string}\n  update: PATCH\n"
    verify(widget() + defaults, COLOURS, FIX)

    assert Path("mapping.yaml").read_text().endswith(defaults)
    assert attribute("colour") == {"type": "string", "compare": "case_insensitive"}


def test_with_extends_only_the_thin_file_changes(verify, api, tmp_path):
    api.collection("/widgets", **SHOUTING)
    (draft := tmp_path / "draft.yaml").write_text(text := widget("colour: string", "list: {complete: true}"))
    result = verify("# Ours.\nextends: draft.yaml\n", COLOURS, FIX)

    assert result.status == 0
    assert draft.read_text() == text
    assert saved("mapping")["resources"]["widget"]["attributes"] == {
        "colour": {"compare": "case_insensitive"}
    }
    assert holds()


def test_a_resource_in_an_included_file_is_fixed_there(verify, api, tmp_path):
    api.collection("/widgets", **SHOUTING)
    (tmp_path / "part.yaml").write_text(widget("colour: string"))
    verify(top := "version: 1\ninclude: part.yaml\n", COLOURS, FIX)

    assert Path("mapping.yaml").read_text() == top
    assert "case_insensitive" in Path("part.yaml").read_text()


def test_a_file_that_is_edited_meanwhile_is_not_overwritten(verify, api, tmp_path):
    api.collection("/widgets", **SHOUTING)
    api.on("PUT /widgets/{id}", lambda _: (tmp_path / "mapping.yaml").write_text("# mine") and None)
    result = verify(widget("colour: string"), COLOURS, FIX)

    assert result.status == 1
    assert "was edited while verify ran" in result.err
    assert Path("mapping.yaml").read_text() == "# mine"


@pytest.mark.parametrize(
    "refusal",
    [
        {"tier": ["Must be one of: gold, silver."]},
        {"detail": [{"loc": ["body", "tier"], "msg": "Input should be 'gold' or 'silver'", "input": "x"}]},
        {
            "errors": [
                {"source": {"pointer": "/data/attributes/tier"}, "detail": 'allowed values: "gold", "silver"'}
            ]
        },
        {"details": {"causes": [{"field": "tier", "message": 'supported values: "gold", "silver"'}]}},
        {"message": "tier must be one of gold|silver"},
    ],
)
def test_a_refused_value_gets_one_that_the_refusal_lists(verify, api, refusal):
    widgets = api.collection("/widgets")
    refusing(api, lambda body: body["tier"] not in ("gold", "silver") and refusal)
    samples = "widget: {create: {name: n, tier: first}, update: {tier: second}}"
    result = verify(widget("tier: {type: string, required: true}"), samples, FIX)

    assert result.status == 0
    assert saved("samples")["widget"] == {
        "create": {"name": "n", "tier": "gold"},
        "update": {"tier": "silver"},
    }
    assert widgets.items == {}


@pytest.mark.parametrize("status", [400, 500])
def test_a_refusal_that_names_nothing_costs_only_the_value_at_fault(verify, api, status):
    widgets = api.collection("/widgets")
    refusing(api, lambda body: "f" in body and {"message": "no"}, status=status)
    values = dict.fromkeys("abcdefgh", 1)
    samples = json.dumps({"widget": {"create": {"name": "n", **values}}})
    result = verify(widget("\n".join(f"{letter}: integer" for letter in values), "list: {}"), samples, FIX)

    assert result.status == 0
    assert json.loads(Path("samples.yaml").read_text())["widget"]["create"].keys() == {"name", *"abcdegh"}
    assert widgets.items == {}
    assert "Left behind" not in result.out


def test_an_api_that_refuses_everything_gets_a_bounded_number_of_writes_and_no_edit(verify, api):
    refusing(api, lambda _: {"message": "not today"})
    mapping = widget("\n".join(f"a{number}: string" for number in range(200)))
    result = verify(mapping, samples := "widget: {create: {name: n, a1: x}}", FIX)

    assert (result.status, result.failed) == (1, ["create"])
    assert "not today" in result.out
    assert len(api.writes) <= 2 * (MAX_WRITES + 1)  # With all its values, and with the plainest.
    assert (Path("mapping.yaml").read_text(), Path("samples.yaml").read_text()) == (mapping, samples)


def test_of_an_object_that_cannot_be_deleted_a_repair_makes_only_one(verify, api):
    widgets = api.collection("/widgets")
    refusing(api, lambda body: "c" in body and {"message": "no"})
    mapping = widget("a: integer\nb: integer\nc: integer", "delete: false")

    assert verify(mapping, "widget: {create: {name: n, a: 1, b: 1, c: 1}}", FIX).status == 0
    assert len(widgets.items) == 1


def test_of_a_unions_complaints_only_the_nearest_variants_are_answered(verify, api):
    api.collection("/widgets")
    variants = {"Range": {"low", "high"}, "Cron": {"cron"}}

    def objection(body):
        errors = [
            {"loc": ["body", "when", name, key], "msg": "Field required" if key in keys else "Extra inputs"}
            for name, keys in variants.items()
            for key in sorted(keys ^ body["when"].keys())
        ]
        return body["when"].keys() not in variants.values() and {"detail": errors}

    refusing(api, objection)
    when = "when: {type: object, required: true, attributes: {low: integer, high: integer, cron: string}}"
    result = verify(widget(when), "widget: {create: {name: n, when: {}}}", FIX)

    assert list(saved("samples")["widget"]["create"]["when"]) == ["cron"]
    assert not any("required" in fix for fix in result.fixed)


def test_an_optional_object_goes_if_it_needs_an_id_that_no_sample_can_give(verify, api):
    api.collection("/widgets")
    refusing(api, lambda body: "source" in body and {"source": {"job_id": ["It is required."]}})
    mapping = widget("source: {type: object, attributes: {job_id: string, note: string}}")

    assert verify(mapping, "widget: {create: {name: n, source: {note: a}}}", FIX).status == 0
    assert saved("samples")["widget"]["create"] == {"name": "n"}


def test_a_missing_attribute_is_added_and_becomes_required(verify, api):
    api.collection("/widgets")
    refusing(api, lambda body: "email" not in body and {"detail": "Bad name", "email": ["It is required."]})
    verify(widget("email: string"), "widget: {create: {name: n}}", FIX)

    assert saved("samples")["widget"]["create"]["email"].endswith("@example.com")
    assert attribute("email") == {"type": "string", "required": True}
    assert holds()


def test_one_of_two_is_not_called_required_and_each_is_removed_by_itself(verify, api):
    api.collection("/widgets")
    refusing(
        api,
        lambda body: not (body.get("users") or body.get("groups")) and {"message": "missing users or groups"},
    )
    mapping = widget("users: list(string)\ngroups: list(string)")
    result = verify(mapping, "widget: {create: {name: n, users: [a], groups: [b]}}", FIX)

    assert result.status == 0
    assert (attribute("users"), attribute("groups")) == ("list(string)", "list(string)")
    assert {"name": "n", "users": ["a"]} in [
        request.json for request in api.writes if request.method == "PUT"
    ]


def test_a_type_that_the_api_refuses_is_changed_with_its_values(verify, api):
    api.collection("/widgets")
    refusing(
        api, lambda body: type(body.get("size", 0)) is str and {"size": ["A valid integer is required."]}
    )
    verify(widget("size: string"), "widget: {create: {name: n, size: large}, update: {size: small}}", FIX)

    assert attribute("size") == {"type": "integer"}
    assert holds()


@pytest.mark.parametrize(
    ("keys", "store", "fixed"),
    [
        ("{type: string, computed: true}", lambda _: ["a"], {"type": "list(string)", "computed": True}),
        ("{type: integer, computed: true}", lambda _: 1.5, {"type": "number", "computed": True}),
        ("string", lambda it: it and {"label": "East", "slug": it}, {"type": "string", "read": "it.slug"}),
    ],
)
def test_a_reply_that_does_not_fit_gets_a_type_or_a_read(verify, api, keys, store, fixed):
    widgets = api.collection("/widgets", store=lambda item: item | {"it": store(item.get("it"))})
    result = verify(
        widget(f"it: {keys}"), f"widget: {{create: {{name: n{', it: east' * (keys == 'string')}}}}}", FIX
    )

    assert (result.status, attribute("it")) == (0, fixed)
    assert widgets.items == {}


def test_a_constant_gets_clear_and_a_generated_value_gets_computed(verify, api):
    numbers = itertools.count(5)

    def filled(item):
        own = {"plan": "free", "slug": f"{item['name']}-slug", "rank": next(numbers)}
        return own | {key: value for key, value in item.items() if value is not None}

    api.collection("/widgets", store=filled)
    verify(
        widget("plan: string\nslug: string\nrank: integer", PATCH),
        "widget: {create: {name: one, plan: pro}}",
        FIX,
    )

    assert attribute("plan") == {"type": "string", "clear": "free"}
    assert attribute("slug") == {"type": "string", "optional": True, "computed": True}
    assert attribute("rank") == {"type": "integer", "optional": True, "computed": True}
    assert holds()


def test_a_value_that_the_api_calls_immutable_replaces_the_object_and_one_that_it_dislikes_does_not(
    verify, api
):
    api.collection("/widgets")
    refusing(api, lambda body: body["zone"] != "a" and {"zone": ["field is immutable"]}, ["PUT"])
    refusing(api, lambda body: body["mode"] != "a" and {"mode": ["not now"]}, ["PUT"])
    mapping = widget("zone: {type: string, required: true}\nmode: {type: string, required: true}")
    verify(mapping, "widget: {create: {name: n, zone: a, mode: a}, update: {name: m, zone: b, mode: b}}", FIX)

    assert (attribute("zone").get("force_new"), attribute("mode")) == (
        True,
        {"type": "string", "required": True},
    )
    assert saved("samples")["widget"]["update"] == {"name": "m"}


def test_a_value_that_is_accepted_and_not_kept_is_reported_and_hidden_by_no_key(verify, api):
    api.collection("/widgets", store=lambda item: item | {"limit": None})
    result = verify(
        widget("limit: integer"), "widget: {create: {name: n, limit: 5}, update: {limit: 6}}", FIX
    )

    assert (result.status, result.failed) == (1, ["read"])
    assert "The sample now does without it" in result.out
    assert attribute("limit") == "integer"
    comment = "# verify --fix dropped a value of limit: the API didn't keep it.\n"
    assert Path("samples.yaml").read_text() == comment + "widget: {create: {name: n}}\n"
    assert holds()


@pytest.mark.parametrize("second", ["refused", "the same"])
def test_a_name_that_no_two_objects_share_becomes_unique(verify, api, second):
    widgets = api.collection("/widgets")

    @api.route("POST /widgets")
    def create(request):
        for same in (one for one in widgets.items.values() if one["name"] == request.json["name"]):
            return same if second == "the same" else Reply(400, {"name": ["It already exists."]})
        return None

    result = verify(widget("size: integer", "list: {}"), "widget: {create: {name: n, size: 1}}", FIX)

    assert (result.status, saved("mapping")["resources"]["widget"]["unique"]) == (0, ["name"])
    assert widgets.items == {}


def test_names_that_may_repeat_do_not_become_unique(verify, api):
    widgets = api.collection("/widgets")
    verify(widget(keys="list: {}"), options=FIX)

    assert "unique" not in saved("mapping")["resources"]["widget"]
    assert widgets.items == {}


def test_an_update_that_wipes_unmapped_fields_gets_preserve(verify, api):
    widgets = api.collection("/widgets")
    api.on("POST /widgets", lambda request: Reply(201, widgets.add(request.json | {"acl": ["ops"]})))
    api.on("PUT /widgets/{id}/all", widgets.update)
    result = verify(widget(keys="update: PUT /widgets/{id}/all"), options=FIX)

    assert "give widget `preserve: true`" in result.fixed
    assert "The update emptied acl" in result.out
    assert holds()


def test_an_odd_gone_is_kept_only_if_the_create_then_works(verify, api):
    mapping = widget(path="/widgets/{name}", base="name: {type: string, required: true}")
    api.on("* /widgets/{name}", Reply(400, {"message": "bad name"}))

    assert verify(mapping, "widget: {create: {name: restprov-a}}", FIX).status == 1
    assert Path("mapping.yaml").read_text() == mapping


def test_a_reference_to_any_kind_of_object_gets_an_earlier_sample(verify, api):
    api.collection("/shop/price-lists")
    notes = api.collection("/notes")
    wanted = {"target_type": "shop.pricelist", "target_id": "1"}
    api.on(
        "POST /notes",
        lambda r: (
            None
            if r.json.keys() == wanted.keys() and r.json["target_type"] == "shop.pricelist"
            else Reply(400, {"target_type": ["Invalid."]})
        ),
    )
    mapping = dedent("""
        version: 1
        provider: {name: shop}
        defaults: {attributes: {id: {type: string, computed: true}}}
        resources:
          price_list: {path: /shop/price-lists}
          note:
            path: /notes
            attributes:
              target_type: {type: string, required: true}
              target_id: {type: string, required: true}
    """)
    result = verify(mapping, "price_list: {}\nnote: {create: {target_type: x, target_id: y}}", FIX)

    assert result.status == 0
    assert saved("samples")["note"]["create"] == wanted | {"target_id": "{price_list.id}"}
    assert notes.items == {}


def test_drafted_samples_lead_to_a_provider_that_imports_with_an_empty_plan(verify, api, workspace, capsys):
    api.collection("/widgets", store=lambda item: {"active": True} | SHOUTING["store"](item))
    Path("mapping.yaml").write_text(mapping := widget("colour: string\nactive: bool"))
    assert main(["samples", "mapping.yaml"]) == 0
    assert verify(mapping, capsys.readouterr().out, FIX).status == 0

    workspace.env["SHOP_BASE_URL"] = api.url
    workspace.install(Path("mapping.yaml"))
    workspace.write(block := 'resource "shop_widget" "a" {\n name = "a"\n colour = "red"\n}\n')
    workspace.apply()
    identity = workspace.state["shop_widget.a"]["id"]
    workspace.run("state", "rm", "shop_widget.a")
    workspace.write(f'{block}import {{\n to = shop_widget.a\n id = "{identity}"\n}}')
    assert workspace.plan().actions == {"shop_widget.a": "no-op"}


WRITER = widget("writer: {type: integer, required: true}")
UNUSED = "widget: {create: {name: n, writer: 2147483646}}"


def test_no_other_number_is_tried_for_what_may_be_an_id(verify, api):
    api.collection("/widgets")
    refusing(api, lambda body: body["writer"] > 99 and {"writer": ["No object has the key 99."]})
    result = verify(WRITER, UNUSED, FIX)

    assert result.failed == ["create"]
    assert "Nothing says what to refer to in writer." in result.out
    assert {request.json["writer"] for request in api.requests if request.method == "POST"} == {2147483646}


@pytest.mark.parametrize(
    ("name", "type_", "said"),
    [
        *(("tenant", type_, "Give a number.") for type_ in ("dynamic", "json", "string", "number")),
        ("tenants", "dynamic", "Give a list of numeric values."),
        ("tenants", "list(string)", "Give digits."),
        ("rear_port", "dynamic", "Give a numeric ID or a dictionary."),
    ],
)
def test_a_repair_puts_no_small_number_into_a_foreign_key_of_any_type(verify, api, name, type_, said):
    api.collection("/widgets")
    refusing(api, lambda _: {name: [said]})
    first = {"number": 2147483646, "string": "x"}.get(type_, ["x"])
    samples = json.dumps({"widget": {"create": {"name": "n", name: first}}})
    result = verify(widget(f"{name}: {{type: {type_}, required: true}}"), samples, FIX)

    sent = json.dumps([request.json[name] for request in api.writes])
    assert result.failed == ["create"]
    assert re.findall(r"(?<![\w-])\d{1,9}\b", sent) == []
    assert re.search(r"\b2147\d{6}\b", sent)


def test_the_limits_of_another_value_make_no_quantity_of_what_may_be_an_id(verify, api):
    api.collection("/widgets")
    refusing(api, lambda _: {"message": "The name exceeds 30 bytes."})

    assert verify(WRITER, UNUSED, FIX).failed == ["create"]
    assert {request.json["writer"] for request in api.writes} == {2147483646}


def test_a_quantity_with_no_type_is_repaired_with_a_small_number(verify, api):
    api.collection("/widgets")
    refusing(api, lambda body: type(body["size"]) is not int and {"size": ["Give a number."]})
    result = verify(
        widget("size: {type: dynamic, required: true}"), "widget: {create: {name: n, size: x}}", FIX
    )

    assert result.status == 0
    assert saved("samples")["widget"]["create"]["size"] < 100


def test_a_number_that_the_api_calls_too_large_is_repaired(verify, api):
    api.collection("/widgets")
    refusing(api, lambda body: body["writer"] > 5 and {"writer": ["must be at most 5"]})

    assert verify(WRITER, UNUSED, FIX).status == 0
    assert saved("samples")["widget"]["create"]["writer"] == 5


def freeing_ids(api, after_delete=lambda widgets: None):
    """An API whose DELETE answers 500 and yet deletes, and which gives the ID out again."""
    widgets = api.collection("/widgets", ids=iter(lambda: str(len(widgets.items) + 1), None))

    @api.route("DELETE /widgets/{id}")
    def delete(request):
        widgets.delete(request)
        after_delete(widgets)
        return 500

    return widgets


def test_an_id_that_a_failed_delete_has_freed_is_no_strangers(verify, api):
    widgets = freeing_ids(api)
    samples = """
    first: {resource: widget, create: {name: restprov-1}}
    second: {resource: widget, create: {name: restprov-2, colour: red}}
    """
    result = verify(widget("colour: string", "list: {}"), samples, FIX)

    assert set(result.failed) == {"delete"}
    assert api.log.count("POST /widgets") < 10
    assert widgets.items == {}
    assert "Left behind" not in result.out


def test_a_failed_delete_is_not_sent_again_to_the_next_owner_of_the_id(verify, api):
    widgets = freeing_ids(api, lambda widgets: widgets.items or widgets.add({"name": "theirs"}))
    result = verify(widget(), "widget: {create: {name: restprov-1}}")

    assert api.log.count("DELETE /widgets/1") == 1
    assert widgets.items == {"1": {"id": "1", "name": "theirs"}}
    assert "may be somebody's by now" in result.out


def test_both_of_a_samples_values_take_the_apis_spelling(verify, api):
    api.collection("/widgets", store=lambda item: item | {"opens": item["opens"].removesuffix("Z")})
    sample = "widget: {create: {name: n, opens: '04:00Z'}, update: {opens: '07:00Z'}}"
    result = verify(widget("opens: {type: string, required: true}"), sample, FIX)

    assert result.table["widget"]["import"] == "ok"
    assert saved("samples")["widget"] == {
        "create": {"name": "n", "opens": "04:00"},
        "update": {"opens": "07:00"},
    }


def test_a_read_that_gives_one_bare_value_gets_a_select(verify, api):
    widgets = api.collection("/widgets")
    api.on("GET /widgets/{id}", lambda r: (found := widgets.read(r)) and Reply(200, found["name"]))
    result = verify(widget(), options=FIX)

    assert result.status == 0
    assert saved("mapping")["resources"]["widget"]["read"] == {"select": "{name: @}"}
    assert widgets.items == {}


@pytest.mark.parametrize("keys", ["", "list: {select: '@'}"])
def test_an_id_beside_the_envelope_of_a_creates_reply_is_captured(verify, api, keys):
    widgets = api.collection("/widgets")
    api.on("POST /widgets", lambda r: Reply(201, {"id": widgets.add(r.json)["id"]}))
    api.on("GET /widgets/{id}", lambda r: {"result": widgets.items[r.params["id"]]} if widgets.items else 404)
    create = "create: {capture: {id: response.body.result.id}}"
    result = verify(widget(keys=f"select: result\n{create}\n{keys}"), "widget: {create: {name: n}}", FIX)

    assert result.status == 0
    assert saved("mapping")["resources"]["widget"]["create"]["capture"] == {"id": "response.body.id"}
    assert widgets.items == {}


def test_an_object_that_the_api_merges_is_cleared_by_its_parts(verify, api):
    widgets = api.collection("/widgets")

    @api.route("PATCH /widgets/{id}")
    def merge(request):
        old, new = widgets.read(request), request.json.get("data", {})
        if new is None or None in new.values():
            return 400
        return widgets.add(old | request.json | {"data": old.get("data", {}) | new})

    mapping = widget("data: {type: object, attributes: {tags: list(string)}}", PATCH)
    result = verify(mapping, "widget: {create: {name: n, data: {tags: [a]}}}", FIX)

    assert result.status == 0
    assert attribute("data")["attributes"]["tags"]["clear"] == []


def test_a_create_that_a_fix_has_spoiled_is_repaired_again(verify, api):
    widgets = api.collection("/widgets")
    api.on("POST /widgets", lambda r: Reply(201, widgets.add(r.json | {"late": None})))
    refusing(api, lambda body: body.get("size") == 1 and {"size": ["Too small."]}, ["PUT"])
    samples = "widget: {create: {name: n, late: a, size: 1}, update: {size: 2}}"
    result = verify(widget("late: string\nsize: integer"), samples, FIX)

    assert result.table["widget"]["create"] == "ok"
    assert attribute("late")["sent"] == "update"
    assert saved("samples")["widget"]["create"].get("size") != 1


@pytest.mark.parametrize(
    ("stale", "said"), [("TWO", "A second update fails"), ("ONE", "After somebody else's change")]
)
def test_an_update_that_would_send_back_a_stale_derived_value_sends_only_changes(verify, api, stale, said):
    api.collection("/widgets", store=lambda item: item | {"slug": item["name"].upper()})
    refusing(api, lambda body: body.get("slug") == stale and {"error": "No."}, ["PATCH"])
    result = verify(widget("slug: string", PATCH), options=FIX)

    assert said in result.out
    assert result.status == 0
    assert saved("mapping")["resources"]["widget"]["update"]["body"] == "changes.fields"


@pytest.mark.parametrize(("field", "body"), [("widget", "merge(fields, {widget: self.id})"), ("note", None)])
def test_an_update_repeats_the_id_only_in_a_missing_field_that_is_named_for_it(verify, api, field, body):
    api.collection("/widgets")
    refusing(api, lambda sent: field not in sent and {field: ["This field is required."]}, ["PATCH"])
    verify(widget(keys="update: {method: PATCH}"), options=FIX)

    assert saved("mapping")["resources"]["widget"]["update"].get("body") == body


@pytest.mark.parametrize("mapped", ["", "shelf_code: {type: string, computed: true, field: shelfCode}"])
@pytest.mark.parametrize("refusal", [{"shelfCode": ["is required"]}, {"error": '"shelfCode" is required.'}])
def test_a_missing_field_that_the_mapping_does_not_send_becomes_required(verify, api, mapped, refusal):
    widgets = api.collection("/widgets")
    refusing(api, lambda body: "shelfCode" not in body and refusal, methods=["POST"])
    result = verify(widget(mapped), options=FIX)

    assert result.status == 0
    assert attribute("shelf_code") == {"type": "string", "required": True, "field": "shelfCode"}
    assert widgets.items == {}
    assert holds()


def test_a_field_that_does_not_help_is_not_added(verify, api):
    api.collection("/widgets")
    refusing(api, lambda _: {"error": '"licence" is required.'})

    assert verify(text := widget(), options=FIX).status == 1
    assert Path("mapping.yaml").read_text() == text


def test_text_that_the_api_parses_becomes_json(verify, api):
    def parsed(item):
        return item | ({"rules": json.loads(item["rules"])} if isinstance(item.get("rules"), str) else {})

    api.collection("/widgets", store=parsed)
    result = verify(widget("rules: string"), """widget: {create: {name: n, rules: '{"a": 1}'}}""", FIX)

    assert (result.status, attribute("rules")) == (0, {"type": "json"})
    assert holds()


def test_a_403_for_a_deleted_object_is_not_taken_for_gone(verify, api):
    widgets = api.collection("/widgets")
    api.on("GET /widgets/{id}", lambda request: None if request.path[9:] in widgets.items else 403)

    assert verify(widget(keys="list: true"), options=FIX).status == 1
    assert "gone" not in saved("mapping")["resources"]["widget"]


def test_a_missing_secret_becomes_sensitive(verify, api):
    api.collection("/widgets")
    refusing(api, lambda body: "password" not in body and {"password": ["is required"]}, methods=["POST"])

    assert verify(widget(), options=FIX).status == 0
    assert attribute("password") == {"type": "string", "required": True, "sensitive": True}


@pytest.mark.parametrize(
    ("paginate", "count"),
    [
        ("{type: page}", "page_count"),
        ("{type: cursor, next: response.body.cursor, param: page}", "totalPages"),
    ],
)
def test_a_list_is_not_ended_by_a_number_that_fits_by_chance(verify, api, paginate, count):
    widgets = api.collection("/widgets")

    @api.route("GET /widgets")
    def page(request):
        body = {"items": [*widgets.items.values()], "page": 1, count: 1, "cursor": "2"}
        return body if request.query.get("page", "1") == "1" else 400

    assert verify(widget(keys=f"list: {{select: items, paginate: {paginate}}}"), options=FIX).status == 1
    assert count not in Path("mapping.yaml").read_text()


def test_a_mask_that_shows_a_part_of_the_secret_keeps_its_echo(verify, api):
    def masked(item):
        return item | ({"pin": "********" + item["pin"][-4:]} if item.get("pin") else {})

    api.collection("/widgets", store=masked)
    samples = "widget: {create: {name: n, pin: sesame1234}, update: {pin: sesame9876}}"
    verify(widget("pin: {type: string, sensitive: true, compare: echo}"), samples, FIX)

    assert attribute("pin") == {"type": "string", "sensitive": True, "compare": "echo"}


def test_a_list_that_fails_past_its_last_page_learns_where_it_ends(verify, api):
    widgets = api.collection("/widgets")

    @api.route("GET /widgets")
    def page(request):
        items, number = [*widgets.items.values()] or [{"id": "0"}], int(request.query["page"])
        body = {"items": items[number - 1 : number], "page": number, "totalPages": len(items)}
        return body if number <= len(items) else 400

    result = verify(widget(keys="list: {select: items, paginate: {type: page}}"), options=FIX)

    assert result.status == 0
    assert saved("mapping")["resources"]["widget"]["list"]["paginate"] == {
        "type": "page",
        "next": "response.body.page < response.body.totalPages",
    }


def test_a_secret_that_reads_mask_is_never_returned(verify, api):
    api.collection("/widgets", store=lambda item: item | ({"pin": "*****"} if item.get("pin") else {}))
    mapping = widget("pin: {type: string, sensitive: true, compare: echo}")
    result = verify(mapping, "widget: {create: {name: n, pin: sesame}}", FIX)

    assert result.status == 0
    assert attribute("pin") == {"type": "string", "sensitive": True, "returned": "never"}


@pytest.mark.parametrize(
    ("name", "type_", "value"),
    [
        ("organization", "integer", 1),
        ("contact", "string", "a@example.com"),
        ("code", "string", "t_20270105"),
    ],
)
def test_what_comes_from_the_account_or_the_clock_is_no_constant(verify, api, name, type_, value):
    api.collection("/widgets", store=lambda item: {name: value} | item)
    verify(widget(f"{name}: {type_}"), options=FIX)

    assert attribute(name) == {"type": type_, "optional": True, "computed": True}


@pytest.mark.parametrize(
    ("refusal", "form"),
    [
        ("bad GraphQL", r"\{.*__typename \}"),
        ("invalid SQL", r"SELECT \d+"),
        ("Not a valid field", "name|description"),
        ("needs a trailing dot", r".*\.example\.com\."),
        ("Can't resolve hostname", r"https://192\.0\.2\.1/.*"),
    ],
)
def test_a_text_gets_the_form_that_a_refusal_asks_for(verify, api, refusal, form):
    api.collection("/widgets")
    refusing(api, lambda body: not re.fullmatch(form, body["target"]) and {"target": [refusal]})
    result = verify(
        widget("target: {type: string, required: true}"), "widget: {create: {name: n, target: x}}", FIX
    )

    assert result.status == 0
    assert re.fullmatch(form, saved("samples")["widget"]["create"]["target"])


def test_a_refusal_that_repeats_the_request_costs_no_value(verify, api):
    api.collection("/widgets")
    refusing(api, lambda body: "shelf" not in body and {"error": f"Set a shelf. [input_value={body}]"})
    samples = "widget: {create: {name: n, note: restprov-note}}"

    assert verify(widget("note: string\nshelf: string"), samples, FIX).status == 0
    assert saved("samples")["widget"]["create"]["note"] == "restprov-note"


def test_a_choice_that_the_api_makes_at_random_is_no_constant(verify, api):
    colours = itertools.cycle(["red", "red", "red", "blue"])
    api.collection("/widgets", store=lambda item: {"colour": next(colours)} | item)
    verify(widget("colour: {type: string, validate: {enum: [red, blue]}}", PATCH), options=FIX)

    assert attribute("colour").keys() == {"type", "validate", "optional", "computed"}


def test_an_ignored_value_that_updates_require_is_still_sent(verify, api):
    widgets = api.collection("/widgets")

    @api.route("PUT /widgets/{id}")
    def update(request):
        if "size" not in request.json["box"]:
            return Reply(422, {"message": "incomplete"})
        item = widgets.items[request.path[9:]]
        item |= {"name": request.json["name"]}
        return item

    box = "box: {type: object, required: true, attributes: {size: {type: string, required: true}}}"
    samples = "widget: {create: {name: a, box: {size: small}}, update: {name: b, box: {size: large}}}"

    assert verify(widget(box, "preserve: false"), samples, FIX).status == 0
    assert attribute("box")["attributes"]["size"]["force_new"] is True


def test_a_guess_that_only_breaks_another_value_is_no_progress(verify, api):
    api.collection("/widgets")

    def objection(body):
        if not isinstance(body["options"], dict):
            return {"message": "options should be a dictionary"}
        return "shelf" not in body and {"message": "no"}

    refusing(api, objection)
    mapping = widget("options: {type: dynamic, required: true}\nshelf: string")

    assert verify(mapping, "widget: {create: {name: n, options: {a: b}}}", FIX).status == 0


SHELVES = """
  shelf:
    path: /shop/shelves
    attributes:
      id: {type: string, computed: true}
      name: {type: string, required: true}
"""


def test_a_reference_that_the_api_does_not_find_by_id_goes_by_name(verify, api):
    api.collection("/widgets"), api.collection("/shop/shelves")
    refusing(api, lambda body: body["shelf"].isdigit() and {"message": "No shelf with that name"})
    samples = 'shelf: {create: {name: top}}\nwidget: {create: {name: n, shelf: "{shelf.id}"}}'

    assert verify(widget("shelf: {type: string, required: true}") + SHELVES, samples, FIX).status == 0
    assert saved("samples")["widget"]["create"]["shelf"] == "{shelf.name}"


def test_a_list_of_kinds_gets_those_that_refer_to_the_object_and_that_the_api_knows(verify, api):
    def objection(body):
        wrong = [kind for kind in body["content_types"] if kind != "shop.shelf"]
        said = [f"No {kind}" if "." in kind else "Write <app_label>.<model_name>" for kind in wrong]
        return said and {"content_types": said}

    api.collection("/widgets")
    refusing(api, objection)
    shelves = SHELVES + "      widget_id: string\n"
    mapping = widget("content_types: {type: list(string), required: true}") + shelves
    mapping += shelves.replace("shelves", "bins").replace("shelf", "bin")

    assert verify(mapping, "widget: {create: {name: n, content_types: [x]}}", FIX).status == 0
    assert saved("samples")["widget"]["create"]["content_types"] == ["shop.shelf"]


def test_a_parent_that_no_sample_makes_is_named_and_nobodys_is_taken(verify, api):
    api.on("GET /servers", [{"id": "main"}])
    mapping = widget("server: {type: string, required: true}", path="/servers/{server}/widgets")
    result = verify(mapping, "widget: {create: {name: n, server: restprov-1}}", FIX)

    assert "Nothing says what to refer to in server." in result.out
    assert not any("main" in request.path for request in api.writes)


def test_a_removal_that_an_unchanged_value_spoils_sends_only_the_changes(verify, api):
    widgets = api.collection("/widgets")

    def objection(body):
        return any(body.get("name") == item["name"] for item in widgets.items.values()) and {"message": "no"}

    refusing(api, objection, methods=["PATCH"])
    result = verify(widget("note: string", PATCH), "widget: {create: {name: n, note: a}}", FIX)

    assert result.status == 0
    assert saved("mapping")["resources"]["widget"]["update"]["body"] == "changes.fields"


def test_each_of_several_flags_of_which_the_api_wants_one_gets_its_clear(verify, api):
    widgets = api.collection("/widgets", store=lambda item: {"up": False, "down": False} | item)

    def check(request):
        if nulls := [name for name, value in request.json.items() if value is None]:
            return Reply(400, {name: ["This field may not be null."] for name in nulls})
        flags = widgets.items.get(request.params.get("id"), {}) | request.json
        return None if flags.get("up") or flags.get("down") else Reply(400, {"message": "Choose an event"})

    api.on("POST /widgets", check)
    api.on("PATCH /widgets/{id}", check)
    samples = "widget: {create: {name: a, up: true, down: true}}"
    result = verify(widget("up: bool\ndown: bool", "update: PATCH"), samples, FIX)

    assert result.status == 0
    assert {"give widget.up `clear: false`", "give widget.down `clear: false`"} <= {*result.fixed}
    assert "up is optional, but a create with only the required values needs it" in result.out


def test_a_needed_value_is_not_removed_while_nothing_stands_in_for_it(verify, api):
    api.collection("/widgets")
    refusal = Reply(400, {"message": "Give either team or user"})
    api.on("POST /widgets", lambda request: None if "team" in request.json else refusal)
    result = verify(widget("team: string\nuser: string"), "widget: {create: {name: a, team: blue}}", FIX)

    assert result.status == 0
    assert all(request.json["team"] for request in api.writes if request.method == "PUT")
    assert "team is optional, but" in result.out
