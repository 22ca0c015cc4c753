"""Which resources a draft finds, and the requests that it gives them."""

import pytest

from tests.support.openapi import (
    ID,
    INTEGER,
    STRING,
    Drafted,
    array,
    crud,
    document,
    operation,
    parameter,
    record,
)

WIDGET = record("name", id=ID, name=STRING, colour=STRING)
SCHEMAS = {"Widget": WIDGET}
DELETE = operation(status="204")


def test_a_tidy_resource_needs_only_its_path(tmp_path):
    drafted = Drafted(tmp_path, document(crud(WIDGET, listing=operation(reply=array(WIDGET)))))
    assert drafted.text.startswith("# yaml-language-server: $schema=restprov.schema.json\n")
    assert drafted.text.endswith(
        "resources:\n"
        "  widget:\n"
        "    path: /widgets\n"
        "    list: {}\n"
        "    attributes:\n"
        "      id: {type: integer, computed: true}\n"
        "      name: {type: string, required: true}\n"
        "      colour: string\n"
    )
    assert drafted.skipped == {}


def test_a_child_takes_its_parents_id_under_the_parents_name(tmp_path):
    paths = crud(WIDGET, path="/api/v2/categories/{id}/widgets", placeholder="widgetId")
    drafted = Drafted(tmp_path, document(paths))
    assert drafted.requests("category_widget") == {"path": "/api/v2/categories/{category_id}/widgets"}
    assert drafted.attributes("category_widget")["category_id"] == {"type": "string", "required": True}


def test_a_put_to_a_name_creates(tmp_path):
    policy = record(rules=STRING)
    item = {"put": operation(policy, status="201"), "get": operation(reply=policy), "delete": DELETE}
    drafted = Drafted(tmp_path, document({"/policies/{policyName}": item}))
    assert drafted.requests("policy") == {"path": "/policies/{name}"}
    assert drafted.attributes("policy") == {"name": {"type": "string", "required": True}, "rules": "string"}


def test_a_post_that_writes_what_the_get_gives_creates_and_updates(tmp_path):
    policy = record(rules=STRING)
    item = {
        "post": operation(policy, summary="Write a policy"),
        "get": operation(reply=policy),
        "delete": DELETE,
    }
    requests = Drafted(tmp_path, document({"/policies/{name}": item})).requests("policy")
    assert requests["create"] == requests["update"] == {"method": "POST"}


def test_a_create_on_another_path_is_found_by_its_fields(tmp_path):
    paths = crud(WIDGET)
    paths["/shops/{shop}/widgets"] = paths.pop("/widgets")
    assert Drafted(tmp_path, document(paths)).requests("shop_widget") == {
        "path": "/shops/{shop}/widgets",
        "read": "GET /widgets/{id}",
        "identity": ["shop", "id"],
    }


def test_an_item_without_a_get_is_read_from_the_list(tmp_path):
    paths = crud(WIDGET, listing=operation(reply=array(WIDGET)))
    del paths["/widgets/{id}"]["get"]
    assert Drafted(tmp_path, document(paths)).requests() == {"path": "/widgets", "read": "list", "list": {}}


def test_a_membership_has_no_body_and_no_fields(tmp_path):
    item = {"put": operation(status="204"), "get": operation(status="204"), "delete": DELETE}
    drafted = Drafted(tmp_path, document({"/teams/{id}/members/{username}": item}))
    assert drafted.requests("team_member") == {
        "path": "/teams/{team_id}/members/{username}",
        "create": {"body": False},
        "read": {"select": "`{}`"},
        "update": False,
    }


def test_envelopes_are_opened_and_closed(tmp_path):
    wrapped = record(widget=WIDGET)
    listing = operation(reply=record(total=INTEGER, errors=array(record(text=STRING)), widgets=array(WIDGET)))
    paths = crud(record(data=WIDGET, meta=record(took=INTEGER)), wrapped, listing=listing)
    assert Drafted(tmp_path, document(paths)).requests() == {
        "path": "/widgets",
        "select": "data",
        "create": {"body": "{widget: fields}"},
        "update": {"body": "{widget: fields}"},
        "list": {"select": "widgets"},
    }


def test_a_body_with_fields_beside_the_object_is_sent_whole(tmp_path):
    drafted = Drafted(tmp_path, document(crud(WIDGET, record(widget=record(size=INTEGER), status=STRING))))
    assert {"widget", "status"} <= drafted.attributes().keys()
    assert drafted.requests() == {"path": "/widgets"}


def test_an_objects_own_data_field_is_no_envelope(tmp_path):
    inner = record(size=INTEGER)
    drafted = Drafted(tmp_path, document(crud(record(id=ID, data=inner), record(data=inner))))
    assert drafted.requests() == {"path": "/widgets"}
    assert drafted.attributes()["data"] == {"type": "object", "attributes": {"size": "integer"}}


@pytest.mark.parametrize(
    ("parameters", "fields", "headers", "expected"),
    [
        (["page"], {}, ["Link"], {"type": "link"}),
        (["offset"], {"next": STRING}, [], {"type": "next_url", "next": "response.body.next"}),
        (
            ["pageToken"],
            {"meta": record(nextPageToken=STRING)},
            [],
            {"type": "cursor", "param": "pageToken", "next": "response.body.meta.nextPageToken"},
        ),
        (
            ["page", "per_page"],
            {},
            [],
            {"type": "page", "param": "page", "size_param": "per_page", "size": 100},
        ),
        (["skip", "top"], {}, [], {"type": "offset", "param": "skip", "size_param": "top", "size": 100}),
    ],
)
def test_pagination_follows_from_parameters_and_reply(tmp_path, parameters, fields, headers, expected):
    reply = record(items=array(WIDGET), **fields)
    listing = operation(reply=reply, headers=headers, parameters=[parameter(name) for name in parameters])
    assert (
        Drafted(tmp_path, document(crud(WIDGET, listing=listing))).requests()["list"]["paginate"] == expected
    )


def test_pages_keep_to_the_documents_first_page_and_largest_size(tmp_path):
    page, size = (
        parameter("page", schema={**INTEGER, "default": 0}),
        parameter("size", schema={"maximum": 20}),
    )
    paths = crud(WIDGET, listing=operation(reply=array(WIDGET), parameters=[page, size]))
    paginate = Drafted(tmp_path, document(paths)).requests()["list"]["paginate"]
    assert (paginate["start"], paginate["size"]) == (0, 20)


def test_a_patch_is_preferred_unless_it_takes_fewer_fields(tmp_path):
    paths = crud(WIDGET) | crud(WIDGET, path="/robots")
    paths["/widgets/{id}"]["patch"] = operation(WIDGET, media_type="application/merge-patch+json")
    paths["/robots/{id}"]["patch"] = operation(record(colour=STRING))
    drafted = Drafted(tmp_path, document(paths))
    assert drafted.requests()["update"] == {"method": "PATCH", "encoding": "merge_patch"}
    assert drafted.requests("robot") == {"path": "/robots"}


def test_a_put_with_undocumented_fields_keeps_those_that_are_not_mapped(tmp_path):
    drafted = Drafted(tmp_path, document(crud(WIDGET, update={"type": "object"})))
    assert drafted.requests()["update"] == {"body": "deep_merge(current, fields)"}


def test_required_parameters_become_constants_attributes_and_arguments(tmp_path):
    paths = crud(WIDGET)
    paths["/widgets/{id}"]["parameters"] = [
        parameter("v", schema={"enum": ["{2}"]}, required=True),
        parameter("regionName", schema=STRING, required=True),
        parameter("X-Tenant", "header", STRING, required=True),
        parameter("verbose"),
    ]
    drafted = Drafted(tmp_path, document(paths))
    assert drafted.requests()["read"] == {
        "query": {"v": "{{2}}", "regionName": "{region_name}"},
        "headers": {"X-Tenant": "{provider.tenant_header}"},
    }
    assert drafted.requests()["identity"] == ["region_name", "id"]
    assert list(drafted.provider["attributes"]) == ["authorization", "tenant_header"]


@pytest.mark.parametrize(
    ("placeholder", "keys", "expected"),
    [
        ("widgetId", {}, "widget_id"),
        ("spare_widget_id", {}, "id"),
        ("widget_name", {"schema": STRING}, "name"),
        ("index", {"schema": INTEGER}, "number"),
        ("widget", {"schema": STRING}, "name"),
        ("widget", {"schema": INTEGER, "description": "The ID of the widget"}, "id"),
    ],
)
def test_the_items_placeholder_is_matched_to_a_field(tmp_path, placeholder, keys, expected):
    paths = crud(
        record("name", id=ID, number=ID, widget_id=ID, name=STRING, colour=STRING), placeholder=placeholder
    )
    paths[f"/widgets/{{{placeholder}}}"]["parameters"] = [parameter(placeholder, "path", **keys)]
    read = Drafted(tmp_path, document(paths)).requests().get("read", "GET /widgets/{id}")
    assert read == f"GET /widgets/{{{expected}}}"


def _with_create(create):
    return crud(WIDGET) | {"/widgets": {"post": create}}


def test_where_no_reply_has_the_id_a_put_that_creates_lets_the_user_choose_it(tmp_path):
    note = record(text=STRING, colour=STRING)
    item = {"put": operation(note, note, "201"), "get": operation(reply=note), "delete": DELETE}
    paths = {"/notes": {"post": operation(note, note, "201")}, "/notes/{id}": item}
    drafted = Drafted(tmp_path, document(paths))
    assert drafted.requests("note") == {"path": "/notes/{id}"}
    assert drafted.attributes("note")["id"] == {"type": "string", "required": True}


def test_an_id_is_captured_from_a_part_that_only_the_creates_reply_has(tmp_path):
    reply = record(result=record(id=INTEGER), quota=record(left=INTEGER))
    drafted = Drafted(tmp_path, document(_with_create(operation(WIDGET, reply))))
    assert drafted.requests()["create"]["capture"] == {"id": "response.body.result.id"}


def _ambiguous_key():
    paths = crud(record(id=ID, number=ID, name=STRING), placeholder="widget")
    paths["/widgets/{widget}"]["parameters"] = [parameter("widget", "path")]
    return paths


def _unfollowable_pages():
    paths = crud(WIDGET, listing=operation(reply=array(WIDGET), parameters=[parameter("limit")]))
    del paths["/widgets/{id}"]["get"]
    return paths


@pytest.mark.parametrize(
    ("paths", "reason"),
    [
        ({"/secrets/{name}": {"put": operation(record(value=STRING)), "delete": DELETE}}, "could overwrite"),
        (_with_create(operation(WIDGET, record(id=INTEGER, state=STRING), "202")), "starts a job"),
        (_with_create(operation(WIDGET, record(done=STRING))), "doesn't give the new object's ID"),
        (_with_create(operation({**STRING, "format": "binary"}, WIDGET, media_type="image/png")), "uploads"),
        (_with_create(operation(WIDGET, WIDGET, media_type="application/xml")), "only application/xml"),
        (_ambiguous_key(), "no field clearly gives the {widget}"),
        (_unfollowable_pages(), "how to follow them"),
        ({"/health": {"get": operation()}}, "what it gives"),
        ({"/reindex": {"post": operation()}}, "an action"),
        (crud(WIDGET, path="//other.example/widgets"), "isn't a plain path"),
    ],
)
def test_what_can_not_be_mapped_safely_is_skipped_with_its_reason(tmp_path, paths, reason):
    drafted = Drafted(tmp_path, document(paths | crud(WIDGET, path="/gadgets")))
    assert list(drafted.resources) == ["gadget"]
    assert {place.split()[-1] for place in drafted.skipped} == paths.keys()
    assert all(reason in given for given in drafted.skipped.values())


def test_no_resource_takes_the_name_of_anothers_list(tmp_path):
    listing = operation(reply=array(WIDGET))
    paths = crud(WIDGET, path="/prices", listing=listing) | crud(WIDGET, path="/price-lists")
    assert list(Drafted(tmp_path, document(paths)).resources) == ["price", "price_list_2"]


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({"include": ["/shops"]}, ["shop", "shop_widget"]),
        ({"include": ["/shops/*/widgets", "PARTS"]}, ["shop_widget", "part"]),
        ({"exclude": ["parts"]}, ["shop", "shop_widget"]),
        ({"include": ["/shops"], "exclude": ["/shops/{id}/widgets"]}, ["shop"]),
    ],
)
def test_include_and_exclude_choose_by_path_or_tag(tmp_path, selection, expected):
    paths = (
        crud(WIDGET, path="/shops") | crud(WIDGET, path="/shops/{id}/widgets") | crud(WIDGET, path="/parts")
    )
    paths["/parts"]["post"]["tags"] = ["Parts"]
    assert list(Drafted(tmp_path, document(paths), **selection).resources) == expected


def _key(name, description=""):
    return {"type": "apiKey", "in": "header", "name": name, "description": description}


@pytest.mark.parametrize(
    ("schemes", "expected"),
    [
        ([{"type": "http", "scheme": "basic"}, {"type": "http", "scheme": "Bearer"}], {"type": "bearer"}),
        ([_key("Sudo"), {"type": "http", "scheme": "basic"}], {"type": "basic"}),
        ([_key("X-Old-Key", "Deprecated."), _key("X-Key")], {"type": "api_key", "header": "X-Key"}),
        ([_key("Authorization")], {"type": "api_key", "header": "Authorization", "prefix": ""}),
        (
            [_key("Authorization", "Send `Key <your key>`.")],
            {"type": "api_key", "header": "Authorization", "prefix": "Key "},
        ),
        (
            [{"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}}],
            {"type": "oauth2", "token_url": "https://eu.shop.example/token"},
        ),
    ],
)
def test_the_provider_gets_the_address_and_the_best_way_to_sign_in(tmp_path, schemes, expected):
    servers = [{"url": "https://{region}.shop.example/v1/", "variables": {"region": {"default": "eu"}}}]
    security = {f"scheme{number}": scheme for number, scheme in enumerate(schemes)}
    assert Drafted(tmp_path, document(crud(WIDGET), security=security, servers=servers)).provider == {
        "name": "shop",
        "base_url": "https://eu.shop.example/v1",
        "auth": expected,
    }


def test_a_swagger_2_document_gives_forms_and_its_address(tmp_path):
    form = [{"name": "name", "in": "formData", "type": "string", "required": True}]
    body = [{"name": "body", "in": "body", "schema": {"$ref": "#/definitions/Widget"}}]
    reply = {"responses": {"200": {"schema": {"$ref": "#/definitions/Widget"}}}}
    spec = {
        "swagger": "2.0",
        "host": "shop.example",
        "basePath": "/v1",
        "definitions": SCHEMAS,
        "paths": {
            "/widgets": {"post": {"parameters": form, **reply}},
            "/widgets/{id}": {"get": reply, "put": {"parameters": body, **reply}, "delete": reply},
        },
    }
    drafted = Drafted(tmp_path, spec)
    assert drafted.provider["base_url"] == "https://shop.example/v1"
    assert drafted.requests() == {"path": "/widgets", "create": {"encoding": "form"}}
    assert drafted.attributes()["colour"] == {"type": "string", "sent": "update"}


def test_a_post_to_the_item_updates_it_only_if_it_takes_the_fields_of_the_create(tmp_path):
    drafted = Drafted(tmp_path, document(crud(WIDGET, method="post")))
    assert drafted.requests()["update"] == {"method": "POST"}
    assert "# Guess: this POST updates the object" in drafted.text

    paths = crud(WIDGET, update=record(name=STRING, signal=STRING), method="post")
    assert Drafted(tmp_path, document(paths)).requests()["update"] is False


@pytest.mark.parametrize(("name", "update"), [("PostWidgetsId", {"method": "POST"}), ("submitWidget", False)])
def test_a_post_to_the_item_that_is_named_as_an_action_is_no_update(tmp_path, name, update):
    paths = crud(WIDGET, method="post")
    paths["/widgets/{id}"]["post"]["operationId"] = name
    assert Drafted(tmp_path, document(paths)).requests()["update"] == update
