"""`verify --fix` takes an ID from a read-only list only where referring to its item can't change it."""

from pathlib import Path

import pytest

from restprov.mapping.document import read_document
from tests.support.mock_api import Reply
from tests.support.verifying import widget

FIX = ("--yes", "--fix")
UNUSED = 2147000002


def listing(name):
    items = "{type: list(object), computed: true, read: '@', attributes: {code: string}}"
    return f"data_sources:\n  {name}: {{read: GET /{name}, attributes: {{items: {items}}}}}\n"


def created(sample="widget"):
    return read_document(Path("samples.yaml")).data[sample]["create"]


def wants(api, field, allowed):
    refusal = Reply(400, {field: ["Object does not exist."]})
    api.on("POST /widgets", lambda request: None if request.json[field] in allowed else refusal)


@pytest.mark.parametrize(
    ("field", "type_", "source", "value"),
    [
        ("category", "integer", "widgetcategories", 7),
        ("home_region_id", "integer", "regions", 7),
        ("language", "string", "language", "nl"),
    ],
)
def test_a_required_value_comes_from_the_lookup_table_of_its_name(verify, api, field, type_, source, value):
    widgets = api.collection("/widgets")
    api.on(f"GET /{source}", [{"id": 7, "code": "nl"}, {"id": 8, "code": "pt"}])
    wants(api, field, [value])
    mapping = widget(f"{field}: {{type: {type_}, required: true}}") + listing(source)
    result = verify(mapping, f"widget: {{create: {{name: one, {field}: '{UNUSED}'}}}}", FIX)

    assert (result.status, created()[field]) == (0, value)
    assert f"{field} now names an item of the data source shop_{source}" in result.out
    assert api.log.count(f"GET /{source}") == 1
    assert widgets.items == {}


@pytest.mark.parametrize(("field", "count"), [("user", 1), ("device", 1), ("project", 2)])
def test_somebodys_object_is_not_referred_to_although_it_can_only_be_listed(verify, api, field, count):
    api.collection("/widgets")
    api.on(f"GET /{field}s", [{"id": 7}, {"id": 8}][:count])
    wants(api, field, [7, 8])
    mapping = widget(f"{field}: {{type: integer, required: true}}") + listing(f"{field}s")
    result = verify(mapping, f"widget: {{create: {{name: one, {field}: {UNUSED}}}}}", FIX)

    assert result.failed == ["create"]
    assert not {7, 8} & {request.json[field] for request in api.writes}


@pytest.mark.parametrize(("servers", "failed"), [(["main"], []), (["main", "other"], ["create"])])
def test_a_parent_that_nothing_makes_is_taken_if_there_is_only_one(verify, api, servers, failed):
    widgets = api.collection("/servers/main/widgets")
    api.on("GET /servers", [{"id": name} for name in servers])
    mapping = widget("server_id: {type: string, required: true}", path="/servers/{server_id}/widgets")
    result = verify(mapping + listing("servers"), "widget: {create: {name: a, server_id: restprov-x}}", FIX)

    assert result.failed == failed
    assert ("POST /servers/main/widgets" in api.log) == (not failed)
    assert widgets.items == {}


def test_one_of_several_terms_is_no_parent(verify, api):
    api.collection("/roles/admin/widgets")
    api.on("GET /roles", [{"id": "admin"}, {"id": "other"}])
    mapping = widget("role_id: {type: string, required: true}", path="/roles/{role_id}/widgets")
    result = verify(mapping + listing("roles"), "widget: {create: {name: a, role_id: restprov-x}}", FIX)

    assert result.failed == ["create"]
    assert "POST /roles/admin/widgets" not in api.log


@pytest.mark.parametrize(("noun", "is_taken"), [("role", True), ("device", False), ("project", False)])
def test_only_a_term_is_put_under_an_object_of_ours(verify, api, noun, is_taken):
    api.collection("/widgets")
    api.on(f"GET /{noun}s", [{"id": "theirs"}])
    member = f"""\
  member:
    path: /widgets/{{widget_id}}/{noun}s/{{{noun}}}
    attributes: {{widget_id: {{type: string, required: true}}, {noun}: {{type: string, required: true}}}}
"""
    samples = (
        f"widget: {{create: {{name: a}}}}\nmember: {{create: {{widget_id: '{{widget.id}}', {noun}: x}}}}"
    )
    verify(widget() + member + listing(f"{noun}s"), samples, FIX)

    assert any(request.path.endswith("/theirs") for request in api.writes) == is_taken


@pytest.mark.parametrize("secret", ["region_code", "code"])
def test_no_secret_is_copied_from_a_list(verify, api, secret):
    api.collection("/widgets")
    api.on("GET /regions", [{"code": "very-secret"}])
    wants(api, "region_code", ["very-secret"])
    mapping = widget("region_code: {type: string, required: true}") + listing("regions")
    mapping = mapping.replace("{code: string}", "{code: {type: string}}")
    start = f"{{{secret}: {{type: string" if secret == "code" else f"{secret}: {{type: string"
    result = verify(
        mapping.replace(start, f"{start}, sensitive: true"),
        "widget: {create: {name: a, region_code: x}}",
        FIX,
    )

    assert result.failed == ["create"]
    assert "very-secret" not in Path("samples.yaml").read_text()


def test_the_item_is_named_also_where_only_one_object_can_be_made(verify, api):
    api.collection("/widgets")
    api.on("GET /projects", [{"id": 7}])
    wants(api, "project", [7])
    mapping = widget("project: {type: integer, required: true}", "delete: false") + listing("projects")
    result = verify(mapping, f"widget: {{create: {{name: one, project: {UNUSED}}}}}", FIX)

    assert "project now names an item of the data source shop_projects" in result.out


@pytest.mark.parametrize(
    ("noun", "below", "failed"), [("fair", 5, []), ("fair", 4, ["create"]), ("user", 5, ["create"])]
)
def test_the_only_parent_of_nearly_all_resources_is_taken_unless_it_is_a_person(
    verify, api, noun, below, failed
):
    api.collection(f"/{noun}s/main/widgets")
    api.on(f"GET /{noun}s", [{"slug": "main"}])
    mapping = widget(f"{noun}: {{type: string, required: true}}", path=f"/{noun}s/{{{noun}}}/widgets")
    body = mapping.partition("  widget:\n")[2]
    mapping += "".join(f"  w{number}:\n{body.replace('widgets', f'w{number}')}" for number in range(1, below))
    result = verify(
        mapping + listing(f"{noun}s"), f"widget: {{create: {{name: a, {noun}: restprov-x}}}}", FIX
    )

    assert result.failed == failed
    assert (f"POST /{noun}s/main/widgets" in api.log) == (not failed)
