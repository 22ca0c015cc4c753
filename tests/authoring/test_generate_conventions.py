"""Drafts of the ways to lay objects out: metadata, JSON:API, settings, arrays, unions and lists."""

import random

import jmespath
import pytest

from tests.support.mock_api import MockApi, Reply
from tests.support.openapi import (
    BOOL,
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
    ref,
)

WIDGET = record("name", id=ID, name=STRING)


@pytest.mark.parametrize("placeholder", ["name", "className"])
def test_a_name_in_the_metadata_identifies_the_object(tmp_path, placeholder):
    metadata = record(
        name=STRING,
        labels={"additionalProperties": STRING},
        uid=STRING | {"description": "Unique in time. Read-only."},
        owners=array(STRING),
    )
    schemas = {
        "Pool": record(
            "driverName", metadata=metadata, driverName=STRING, spec=record(size=INTEGER), status=STRING
        )
    }
    paths = crud(ref("Pool"), path="/pools", placeholder=placeholder)
    item = f"/pools/{{{placeholder}}}"
    paths[f"{item}/status"] = paths[item] | {"delete": None}
    drafted = Drafted(tmp_path, document(paths, schemas))
    attributes = drafted.attributes("pool")
    assert attributes["name"] == {"type": "string", "required": True, "field": "metadata.name"}
    assert attributes["labels"] == {"type": "map(string)", "field": "metadata.labels", "compare": "superset"}
    assert [name for name, keys in attributes.items() if "computed" in keys] == ["uid", "status"]
    assert "as the server keeps them: owners" in drafted.text
    assert list(drafted.resources) == ["pool"] and "another view" in drafted.skipped[f"{item}/status"]


@pytest.mark.parametrize(("beside", "select"), [("show_title", "result"), ("name", None)])
def test_an_envelope_with_other_parts_is_told_by_the_fields_that_a_create_writes(tmp_path, beside, select):
    stored = record(id=ID, result=WIDGET, columns=array(STRING), **{beside: STRING})
    drafted = Drafted(tmp_path, document(crud(stored, record("name", name=STRING))))

    assert drafted.resources["widget"].get("select") == select
    assert "returned" not in drafted.attributes()["name"]


@pytest.mark.parametrize(
    ("placeholder", "is_read"), [("id_or_slug", True), ("identifier", True), ("slug", False)]
)
def test_a_read_under_another_placeholder_counts_if_that_takes_the_id(tmp_path, placeholder, is_read):
    paths = crud(WIDGET)
    paths[f"/widgets/{{{placeholder}}}"] = {"get": paths["/widgets/{id}"].pop("get")}
    resource = Drafted(tmp_path, document(paths)).resources.get("widget", {"read": False})

    assert ("read" not in resource) == is_read


def test_json_api_attributes_and_relationships_are_plain_attributes(tmp_path, api):
    def linkage(kind):
        return record(id=STRING, type={"enum": [kind]})

    def enveloped(**more):
        relationships = record(owner=record(data=linkage("users")), tags=record(data=array(linkage("tags"))))
        attributes = record("name", name=STRING, type=STRING)
        return record(
            data=record(
                type={"enum": ["widgets"]}, attributes=attributes, relationships=relationships, **more
            )
        )

    paths = crud(enveloped(id=STRING), enveloped(), enveloped(id=STRING), method="patch")
    held = {}

    @api.route("* /widgets{+rest}")
    def serve(request):
        if request.body:
            held.update(request.json["data"], id="7")
            held["attributes"] = held["attributes"] | {"created": "today"}
        return {"data": held}

    config = {"name": "a", "type": "round", "owner": "u1", "tags": ["t1"]}
    with Drafted(tmp_path, document(paths)).client(api) as client:
        widget = client.converge("shop_widget", config).ok
        assert not client.converge("shop_widget", config | {"owner": None, "tags": None}, widget).diagnostics
    related = {
        "owner": {"data": {"id": "u1", "type": "users"}},
        "tags": {"data": [{"id": "t1", "type": "tags"}]},
    }
    data = {"type": "widgets", "attributes": {"name": "a", "type": "round"}}
    assert [request.json["data"] for request in api.writes] == [
        data | {"relationships": related},
        data | {"id": "7", "relationships": {"owner": {"data": None}, "tags": {"data": []}}},
    ]


def test_settings_change_only_what_is_configured_and_outlast_a_destroy(tmp_path, api):
    shape = record("theme", "quota", theme=STRING, quota=INTEGER)
    item = {"get": operation(reply=shape), "put": operation(shape), "delete": operation()}
    settings = {"theme": "light", "quota": 50, "unlisted": True}
    api.on("GET /settings", settings)
    api.on("PUT /settings", lambda request: settings.clear() or settings.update(request.json) or 204)
    with Drafted(tmp_path, document({"/settings": item})).client(api) as client:
        mine = client.converge("shop_settings", {"theme": "dark"}).ok
        settings["quota"] = 60
        assert client.plan("shop_settings", {"theme": "dark"}, client.refresh(mine)).action == "no-op"
        assert client.converge("shop_settings", None, mine).ok
    assert settings == {"theme": "dark", "quota": 60, "unlisted": True} and len(api.writes) == 1


def test_a_post_changes_settings_only_if_it_says_so_or_takes_just_what_the_get_gives(tmp_path):
    shape = record(theme=STRING, quota=INTEGER)
    posts = {
        "a": operation(shape),
        "b": operation(record(theme=STRING)),
        "c": operation(record(theme=STRING), summary="Set it"),
    }
    paths = {f"/{name}": {"get": operation(reply=shape), "post": post} for name, post in posts.items()}
    assert list(Drafted(tmp_path, document(paths)).resources) == ["a", "c"]


def test_a_bare_array_that_a_put_replaces_is_one_attribute(tmp_path, api):
    hosts = ["old"]
    api.on("GET /walls/1/hosts", hosts)
    api.on("PUT /walls/1/hosts", lambda request: hosts.clear() or hosts.extend(request.json) or 204)
    item = {"get": operation(reply=array(STRING)), "put": operation(array(STRING))}
    with Drafted(tmp_path, document({"/walls/{id}/hosts": item})).client(api) as client:
        made = client.converge("shop_wall_hosts", {"wall_id": "1", "hosts": ["a", "b"]})
        assert not made.diagnostics and hosts == ["a", "b"]
        hosts.append("c")
        assert client.refresh(made)["hosts"] == ["a", "b", "c"]
    item["get"]["parameters"] = [parameter("page")]
    assert not Drafted(tmp_path, document({"/walls/{id}/hosts": item})).resources


@pytest.mark.parametrize("wrapper", [None, "records"])
def test_a_create_that_takes_many_objects_is_sent_one(tmp_path, api, wrapper):
    many = record(records=array(WIDGET)) if wrapper else array(WIDGET)
    paths = crud(WIDGET) | {"/widgets": {"post": operation(many, many)}}
    made = [{"id": 4, "name": "a"}]
    api.on("POST /widgets", Reply(201, {wrapper: made} if wrapper else made))
    api.on("GET /widgets/4", made[0])
    with Drafted(tmp_path, document(paths)).client(api) as client:
        assert client.converge("shop_widget", {"name": "a"}).ok["id"] == 4
    assert api.writes[0].json == ({wrapper: [{"name": "a"}]} if wrapper else [{"name": "a"}])


@pytest.mark.parametrize("by_body", [True, False])
def test_a_membership_is_found_in_a_list_of_names(tmp_path, api, by_body):
    paths = {"/members": {"get": operation(reply=array(STRING))}, "/members/{login}": {"delete": operation()}}
    if by_body:
        paths["/members"]["post"] = operation(record("login", login=STRING))
    else:
        paths["/members/{login}"]["put"] = operation()
    members = ["bo"]
    api.on("* /members{+rest}", lambda _: members.append("ann") or 204)
    api.on("GET /members", members)
    drafted = Drafted(tmp_path, document(paths))
    with drafted.client(api) as client:
        member = client.converge("shop_member", {"login": "ann"}).ok
        assert client.refresh(member)["login"] == "ann"
    members.remove("ann")
    with drafted.client(api) as client:
        assert client.refresh(member).ok.state is None


def test_a_key_of_two_parts_comes_from_the_creates_body(tmp_path):
    paths = crud(record("name", "type", name=STRING, type=STRING, ttl=INTEGER), path="/records")
    paths["/records/{rr_name}/{rr_type}"] = paths.pop("/records/{id}")
    assert Drafted(tmp_path, document(paths)).requests("record")["read"] == "GET /records/{name}/{type}"


def test_an_object_that_its_parent_has_one_of_may_be_made_by_post(tmp_path):
    domain = record(host=STRING)
    item = {"get": operation(reply=domain), "post": operation(domain, domain, "201"), "delete": operation()}
    requests = Drafted(tmp_path, document({"/sites/{id}/domain": item})).requests("site_domain")
    assert requests == {
        "path": "/sites/{site_id}/domain",
        "read": "GET /sites/{site_id}/domain",
        "update": False,
    }


def test_the_members_of_a_union_are_typed_and_say_which_has_a_field(tmp_path):
    hook, mail = (
        record("url", kind={"const": "hook"}, url=STRING),
        record(kind={"const": "mail"}, digest=BOOL),
    )
    drafted = Drafted(tmp_path, document(crud(record(id=ID, targets=array({"oneOf": [hook, mail]})))))
    assert drafted.attributes()["targets"]["attributes"] == {
        "kind": {"type": "string", "validate": {"enum": ["hook", "mail"]}},
        "url": {"type": "string", "description": "Only for `hook`."},
        "digest": {"type": "bool", "description": "Only for `mail`."},
    }


def test_each_variant_of_a_path_is_a_resource_and_its_fragment_is_not_sent(tmp_path):
    paths = {}
    for kind in ("Cors", "RateLimit"):
        plugin = record("name", id=ID, name={"const": kind}, size=INTEGER)
        paths |= {f"{path}#{kind}": item for path, item in crud(plugin, path="/plugins").items()}
    drafted = Drafted(tmp_path, document(paths))
    assert drafted.requests("plugin_cors") == drafted.requests("plugin_rate_limit") == {"path": "/plugins"}
    assert drafted.attributes("plugin_cors")["name"]["default"] == "Cors"


def test_a_list_by_post_pages_in_its_body(tmp_path, api):
    widgets = [{"id": number, "name": "a"} for number in range(150)]
    api.on("POST /widgets/filter", lambda r: widgets[r.json.get("offset", 0) :][: r.json["limit"]])
    search = operation(record(limit=INTEGER, offset=INTEGER), array(WIDGET))
    with Drafted(tmp_path, document(crud(WIDGET) | {"/widgets/filter": {"post": search}})).client(
        api
    ) as client:
        assert client.read_data("shop_widget_list", {}).ok["items"] == widgets


def test_a_list_goes_on_after_its_last_id(tmp_path, api):
    def page(request):
        number = int(request.query.get("starting_after", 0)) + 1
        return {"data": [{"id": number, "name": "a"}], "has_more": number < 3}

    api.on("GET /widgets", page)
    listing = operation(
        reply=record(data=array(WIDGET), has_more=BOOL), parameters=[parameter("starting_after")]
    )
    with Drafted(tmp_path, document(crud(WIDGET, listing=listing))).client(api) as client:
        assert [item["id"] for item in client.read_data("shop_widget_list", {}).ok["items"]] == [1, 2, 3]


def test_paths_that_can_only_be_read_are_data_sources(tmp_path, api):
    zone = record(name=STRING, free=INTEGER)
    query = [
        parameter("page"),
        parameter("tier", schema=STRING, required=True),
        parameter("open", schema=BOOL),
    ]
    paths = {
        "/zones": {"get": operation(reply=record(zones=array(zone)), parameters=query)},
        "/zones/{name}": {"get": operation(reply=record(zone=zone))},
        "/limits": {"get": operation(reply={"additionalProperties": INTEGER})},
        "/sizes": {"get": operation(reply=array(STRING))},
    }
    zones = [{"name": "a", "free": 1}, {"name": "b", "free": 2}]
    api.on("GET /zones", lambda request: {"zones": zones[int(request.query["page"]) - 1 :][:1]})
    api.on("GET /zones/b", {"zone": zones[1]})
    api.on("GET /limits", {"disks": 3})
    api.on("GET /sizes", ["s", "m"])
    with Drafted(tmp_path, document(paths)).client(api) as client:
        assert client.read_data("shop_zones", {"tier": "x", "open": True}).ok["items"] == zones
        assert api.requests[0].query == {"tier": "x", "open": "true", "page": "1"}
        assert client.read_data("shop_zone", {"zone_name": "b"}).ok["free"] == 2
        assert client.read_data("shop_limits", {}).ok["value"] == {"disks": 3}
        assert client.read_data("shop_sizes", {}).ok["items"] == ["s", "m"]


def test_names_depend_on_neither_the_order_of_paths_nor_the_selection(tmp_path):
    paths = {}
    for path in ("/v1/limits", "/v2/limits", "/v10/limits", "/api/v1/limits", "/limit-lists"):
        paths |= crud(WIDGET, path=path, listing=operation(reply=array(WIDGET)))

    def names(paths, **selection):
        resources = Drafted(tmp_path, document(dict(paths)), **selection).resources
        return {resource["path"]: name for name, resource in resources.items()}

    expected = names(paths)
    assert [expected[f"/v{number}/limits"] for number in (1, 2, 10)] == ["limit", "limit_v2", "limit_v10"]
    for seed in range(5):
        assert names(random.Random(seed).sample(list(paths.items()), len(paths))) == expected
    assert names(paths, include=["/v2"]) == {"/v2/limits": "limit_v2"}


def test_parents_and_foreign_keys_say_what_they_refer_to(tmp_path):
    schemas = {"Site": WIDGET, "Role": WIDGET, "RackRole": WIDGET, "BriefRackRole": WIDGET}
    brief = record(name=STRING) | {"description": "On write, it accepts a primary key or these fields."}
    create = record(role={"oneOf": [INTEGER, brief]}, roles=array(brief), site_name=STRING, rack=INTEGER)
    stored = record(
        id=ID, role=ref("BriefRackRole"), roles=array(ref("Role")), site_name=STRING, rack=INTEGER
    )
    paths = crud(stored, create, path="/sites/{id}/racks")
    for name, path in (("Site", "/sites"), ("Role", "/roles"), ("RackRole", "/rack-roles")):
        paths |= crud(ref(name), path=path)
    attributes = Drafted(tmp_path, document(paths, schemas)).attributes("site_rack")
    assert {
        name: keys["validate"]["$comment"] for name, keys in attributes.items() if "validate" in keys
    } == {
        "site_id": "refers to site.id",
        "role": "refers to rack_role.id",
        "roles": "refers to role.id",
        "site_name": "refers to site.name",
    }
    assert attributes["roles"]["type"] == "list(integer)"


def test_names_of_users_and_of_other_objects_say_what_they_refer_to(tmp_path):
    grant = record(push_usernames=array(STRING), merge_teams=array(STRING))
    item = {"put": operation(grant, status="201"), "get": operation(reply=grant), "delete": operation()}
    item["parameters"] = [parameter("guest", "path", STRING, description="username of the guest")]
    paths = (
        crud(WIDGET, path="/users", placeholder="name")
        | crud(WIDGET, path="/teams")
        | {"/guests/{guest}": item}
    )
    attributes = Drafted(tmp_path, document(paths)).attributes("guest")
    targets = [keys["validate"]["$comment"].split()[-1] for keys in attributes.values()]
    assert targets == ["user.name", "user.name", "team.name"]


@pytest.mark.parametrize(
    ("hint", "member"),
    [({}, "slug"), ({"description": "ID or name of the zone."}, "name"), ({"example": "North"}, "name")],
)
def test_a_text_that_is_read_as_an_object_is_the_field_that_the_document_hints_at(tmp_path, hint, member):
    zone = record(id=INTEGER, name=STRING | {"example": "North"}, slug=STRING)
    paths = crud(record(id=ID, zone=zone), record(zone=STRING | hint))
    assert Drafted(tmp_path, document(paths)).attributes()["zone"]["read"] == f"zone.{member}"


def test_an_operation_that_a_resource_does_without_is_named(tmp_path):
    paths = crud(WIDGET)
    paths["/widgets"]["delete"] = operation()
    paths["/widgets/{id}"]["post"] = operation(operationId="polish")
    assert Drafted(tmp_path, document(paths)).skipped == {
        "DELETE /widgets": "it works on many objects at once",
        "POST /widgets/{id}": "its resource does without it",
    }


def test_a_choice_a_range_an_amount_and_an_id_of_any_kind_refer_to_nothing(tmp_path):
    named = record("name", id=ID, name=STRING)
    shelf = record(
        id=ID,
        site_id=INTEGER,
        group={**INTEGER, "enum": [1, 2]},
        group_id={**INTEGER, "maximum": 255},
        disk={**INTEGER, "minimum": 0},
        disk_id=INTEGER,
        disk_type=STRING,
    )
    paths = crud(shelf, path="/shelves")
    for path in ("/sites", "/groups", "/disks"):
        paths |= crud(named, path=path)
    attributes = Drafted(tmp_path, document(paths)).attributes("shelf")

    assert [name for name, keys in attributes.items() if "refers to" in str(keys)] == ["site_id"]


@pytest.mark.parametrize(
    ("part", "fields", "read"),
    [
        ("details", {}, "details.licence"),
        ("legal", {"terms": STRING}, "legal.licence"),
        ("legal", {}, None),
        ("vendor", {"id": ID, "terms": STRING}, None),
    ],
)
def test_a_written_field_is_read_from_a_part_of_the_reply_that_is_no_other_object(
    tmp_path, part, fields, read
):
    stored = record(id=ID, name=STRING, **{part: record(licence=STRING, **fields)})
    written = record(name=STRING, licence=STRING, terms=STRING)
    licence = Drafted(tmp_path, document(crud(stored, written))).attributes()["licence"]

    assert (licence.get("read"), licence.get("returned")) == (read, None if read else "never")


def test_a_uuid_that_is_written_under_a_resources_name_refers_to_it_and_reads_its_id(tmp_path):
    paths = crud(
        record(id=ID, name=STRING, site_id=STRING), record(name=STRING, site=STRING | {"format": "uuid4"})
    )
    paths |= crud(record(id=STRING, name=STRING), path="/sites")

    assert Drafted(tmp_path, document(paths)).attributes()["site"] == {
        "type": "string",
        "read": "site_id",
        "validate": {"format": "uuid", "$comment": "refers to site.id"},
    }


@pytest.mark.parametrize("is_expanded", [False, True])
def test_a_value_that_is_an_id_or_its_whole_object_is_the_id(tmp_path, is_expanded):
    either = {"oneOf": [STRING, ref("Site")]}
    paths = crud(record(id=ID, home=either, others=array(either))) | crud(ref("Site"), path="/sites")
    attributes = Drafted(tmp_path, document(paths, {"Site": record(id=STRING, name=STRING)})).attributes()
    site = {"id": "a", "name": "A"} if is_expanded else "a"

    for name, type_, value in (("home", "string", "a"), ("others", "list(string)", ["a"])):
        assert attributes[name]["type"] == type_
        assert attributes[name]["validate"] == {"$comment": "refers to site.id"}
        assert jmespath.search(attributes[name]["read"], {"home": site, "others": [site]}) == value


def test_an_update_may_wrap_its_fields_in_a_part_of_any_name(tmp_path):
    fields = {"name": STRING, "note": STRING}
    paths = crud(record(id=ID, **fields), record(**fields), record(meta=record(**fields)))

    assert Drafted(tmp_path, document(paths)).requests()["update"] == {"body": "{meta: fields}"}


def test_the_tag_of_a_union_is_required_although_each_member_has_a_default(tmp_path):
    members = [record(kind={"const": name, "default": name}, size=INTEGER) for name in ("round", "flat")]
    written = {"oneOf": members, "discriminator": {"propertyName": "kind"}}
    drafted = Drafted(tmp_path, document(crud(record(id=ID, kind=STRING, size=INTEGER), written)))

    assert drafted.attributes()["kind"]["required"]


def test_a_list_ends_at_its_count_of_pages(tmp_path):
    page = record(items=array(WIDGET), meta=record(page=INTEGER, totalPages=INTEGER))
    paths = crud(WIDGET, listing=operation(reply=page, parameters=[parameter("page")]))
    paginate = Drafted(tmp_path, document(paths)).requests()["list"]["paginate"]

    assert paginate["next"] == "!(response.body.meta.page >= response.body.meta.totalPages)"


def test_a_create_of_many_that_is_described_as_a_page_gives_a_bare_array(tmp_path):
    paths, page = crud(WIDGET), record(count=INTEGER, next=STRING, results=array(WIDGET))
    paths["/widgets"]["post"] = operation(
        array(record(name=STRING)), page, "201", parameters=[parameter("page")]
    )

    assert Drafted(tmp_path, document(paths)).requests()["create"] == {"body": "[fields]", "select": "[0]"}


def test_a_post_with_no_body_creates_an_object_whose_fields_only_an_update_sets(tmp_path):
    stored = record(name=STRING, admin=BOOL, kind=STRING)
    paths = crud(stored, update=record(admin=BOOL), placeholder="name", method="patch")
    paths["/widgets"]["post"] = operation(record(names=array(STRING)), array(stored), "201")
    paths["/widgets/{name}"]["post"] = operation(reply=stored, status="201")
    drafted = Drafted(tmp_path, document(paths))

    assert drafted.requests() == {
        "path": "/widgets/{name}",
        "create": {"method": "POST", "body": False},
        "update": {"method": "PATCH"},
    }
    assert list(drafted.attributes()) == ["name", "admin", "kind"]


def test_of_two_writes_that_answer_201_the_one_called_a_create_is_taken(tmp_path):
    item = crud(record(name=STRING, size=INTEGER), placeholder="name", method="patch")["/widgets/{name}"]
    for method, summary in (("post", "Start a widget"), ("put", "Create a widget")):
        item[method] = operation(record(size=INTEGER), status="201", summary=summary)

    assert "create" not in Drafted(tmp_path, document({"/widgets/{name}": item})).requests()


def test_a_required_text_that_is_called_like_an_object_with_no_id_is_its_key(tmp_path):
    paths = crud(record("widget", widget=STRING, note=STRING))
    paths |= crud(record("widget", id=ID, widget=STRING), path="/parts")
    drafted = Drafted(tmp_path, document(paths))

    assert drafted.requests()["read"] == "GET /widgets/{widget}"
    assert drafted.attributes("part")["widget"]["validate"] == {"$comment": "refers to widget.widget"}


def test_a_key_of_two_parts_needs_no_read_of_its_own(tmp_path):
    peer = record(host=STRING, zone=STRING, note=STRING)
    paths = {
        "/peers": {"get": operation(reply=array(peer)), "post": operation(peer, status="201")},
        "/peers/{host}/{zone}": {"delete": operation(status="204")},
    }
    requests = Drafted(tmp_path, document(paths)).requests("peer")

    assert (requests["read"], requests["delete"]) == ("list", "DELETE /peers/{host}/{zone}")


def test_the_author_of_an_object_is_set_by_the_api_although_a_write_lists_it(tmp_path):
    fields = {"name": STRING, "created_by": record(email=STRING), "created_at": STRING}
    attributes = Drafted(tmp_path, document(crud(record(id=ID, **fields), record(**fields)))).attributes()

    assert "computed" in attributes["created_by"] and "computed" not in attributes["created_at"]


def test_the_keys_of_a_map_are_validated(tmp_path):
    sizes = {"type": "object", "additionalProperties": INTEGER, "propertyNames": {"enum": ["width", "depth"]}}
    attribute = Drafted(tmp_path, document(crud(record(id=ID, sizes=sizes)))).attributes()["sizes"]

    assert attribute["validate"] == {"propertyNames": {"enum": ["width", "depth"]}}


@pytest.mark.parametrize(
    ("beside", "is_link"),
    [(["href"], True), (["url", "object_type"], True), (["url"], False), (["object_type"], False)],
)
def test_an_id_beside_a_link_is_a_reference(tmp_path, beside, is_link):
    link = record(id={"oneOf": [STRING, INTEGER]}, **dict.fromkeys(beside, STRING))
    paths = crud(record(id=ID, site=link, parent=link)) | crud(WIDGET, path="/sites")
    attributes = Drafted(tmp_path, document(paths)).attributes()

    for name, target in (("site", "site"), ("parent", "widget")):
        reference = {
            "type": "string",
            "read": f"{name}.id",
            "encode": "{id: @}",
            "validate": {"$comment": f"refers to {target}.id"},
        }
        assert (attributes[name] == reference) == is_link


def test_a_required_text_refers_to_no_resource_that_has_both_an_id_and_a_name(tmp_path):
    paths = crud(WIDGET) | crud(record("widget", id=ID, widget=STRING), path="/parts")

    assert "validate" not in Drafted(tmp_path, document(paths)).attributes("part")["widget"]


def test_a_links_short_name_stands_for_the_resource_that_shares_its_owners_name(tmp_path):
    paths = crud(record(id=ID, group=record(id=INTEGER, href=STRING)))
    paths |= crud(WIDGET, path="/groups") | crud(WIDGET, path="/widget-groups")
    paths |= crud(record(id=ID, group=record(id=INTEGER, href=STRING)), path="/user-groups")
    drafted = Drafted(tmp_path, document(paths))

    assert drafted.attributes()["group"]["validate"] == {"$comment": "refers to widget_group.id"}
    assert drafted.attributes("user_group")["group"]["validate"] == {"$comment": "refers to group.id"}


def test_the_values_that_only_some_members_of_a_union_list_are_examples(tmp_path):
    mode = {"oneOf": [STRING | {"const": "fast"}, STRING]}
    attribute = Drafted(tmp_path, document(crud(record(id=ID, mode=mode)))).attributes()["mode"]

    assert attribute["validate"] == {"examples": ["fast"]}


def test_an_update_takes_only_a_change_under_its_new_name(tmp_path, api):
    fields = {"name": STRING, "note": STRING}
    paths = crud(record(id=ID, **fields), record(**fields), record(new_name=STRING, note=STRING))
    held = {"id": 7}

    @api.route("* /widgets{+rest}")
    def serve(request):
        sent = request.json if request.body else {}
        held.update({name.removeprefix("new_"): value for name, value in sent.items() if value})
        return held

    with Drafted(tmp_path, document(paths)).client(api) as client:
        widget = client.converge("shop_widget", {"name": "a", "note": "x"}).ok
        for note in ("x", "y"):
            widget = client.converge("shop_widget", {"name": "b", "note": note}, widget).ok
    assert [request.json for request in api.writes[1:]] == [{"new_name": "b", "note": "x"}, {"note": "y"}]


@pytest.mark.parametrize(("summary", "is_settings"), [("Check version", False), ("", True)])
def test_a_post_that_only_checks_what_a_get_gives_sets_nothing(tmp_path, summary, is_settings):
    version = record(version=STRING)
    paths = {"/version": {"get": operation(reply=version), "post": operation(version, summary=summary)}}

    assert bool(Drafted(tmp_path, document(paths)).resources) == is_settings


def test_a_placeholder_keeps_its_listed_values(tmp_path):
    paths = crud(WIDGET, path="/{zone}/widgets")
    paths["/{zone}/widgets"]["parameters"] = [parameter("zone", "path", {"enum": ["north", "south"]})]

    assert Drafted(tmp_path, document(paths)).attributes()["zone"]["validate"] == {"enum": ["north", "south"]}


def test_the_untyped_secrets_of_an_embedded_object_stay_out_of_the_state(tmp_path):
    account = record(token=STRING, **{f"field_{number}": STRING for number in range(40)})
    stored = record(id=ID, name=STRING, owner=record(id=ID, account=account), login=record(account=account))
    attributes = Drafted(tmp_path, document(crud(stored, record(name=STRING)))).attributes()

    assert list(attributes["owner"]["attributes"]) == ["id"]
    assert attributes["login"]["attributes"]["account"] == {"type": "dynamic", "sensitive": True}


def test_data_that_has_the_id_is_the_object_whatever_lies_beside_it(tmp_path):
    paths = crud(record(data=WIDGET, rights=array(STRING)), record("name", name=STRING))
    drafted = Drafted(tmp_path, document(paths))

    assert drafted.requests() == {"path": "/widgets", "select": "data"}
    assert list(drafted.attributes()) == ["id", "name"]


@pytest.mark.parametrize(("limits", "read"), [({}, "kind.id"), ({"maxLength": 255}, "kind.name")])
def test_a_text_of_limited_length_is_the_name_of_an_object_that_has_a_uuid(tmp_path, limits, read):
    kind = record(id=STRING | {"format": "uuid"}, name=STRING)
    paths = crud(record(id=ID, kind=kind), record(kind=STRING | limits))

    assert Drafted(tmp_path, document(paths)).attributes()["kind"]["read"] == read


@pytest.mark.parametrize(("other", "rules"), [("uuid", {"format": "uuid"}), ("email", None)])
def test_a_field_has_the_format_that_all_members_of_a_union_give_it(tmp_path, other, rules):
    written = {"oneOf": [record(site=STRING | {"format": form}, size=INTEGER) for form in ("uuid", other)]}
    paths = crud(record(id=ID, size=INTEGER), written)

    assert Drafted(tmp_path, document(paths)).attributes()["site"].get("validate") == rules


def test_a_text_that_is_called_like_an_object_is_no_key_without_a_read(tmp_path):
    comment = record("comment", comment=STRING)
    paths = crud(record(events=array(STRING)), comment, path="/comments")
    del paths["/comments/{id}"]["get"]

    assert not Drafted(tmp_path, document(paths)).resources


def test_a_value_that_may_be_written_as_a_whole_object_stays_dynamic(tmp_path):
    either = {"oneOf": [STRING, record("id", "source", id=STRING, source=STRING)]}
    drafted = Drafted(tmp_path, document(crud(record(id=ID, guest=either))))

    assert drafted.attributes()["guest"]["type"] == "dynamic"


def test_fields_beside_a_creates_envelope_join_those_inside_it(tmp_path):
    fields = {"name": STRING, "size": INTEGER, "colour": STRING}
    create = record("tool", tool=record("name", **fields), team=STRING)
    stored = record(id=ID, team=STRING, **fields)
    draft = Drafted(tmp_path, document(crud(stored, create, record(**fields))))
    config = {"name": "a", "size": 1, "team": "t"}

    assert list(draft.attributes()) == ["id", "name", "size", "colour", "team"]
    assert draft.attributes()["name"]["required"]
    assert create_body(draft, config) == {"team": "t", "tool": {"name": "a", "size": 1}}


def create_body(draft, config):
    with MockApi() as api, draft.client(api) as client:
        api.on("* /{+any}", {"id": 1, **config})
        client.converge("shop_widget", config)
    return api.writes[0].json


def test_a_write_that_is_described_with_its_parents_schema_is_left_out(tmp_path):
    paths = crud(ref("Group"), path="/groups") | {
        "/groups/{id}/roles": {"post": operation(ref("Group"), ref("Group"))},
        "/groups/{id}/roles/{role_id}": {"delete": operation(status="204")},
    }
    draft = Drafted(tmp_path, document(paths, {"Group": WIDGET}))

    assert list(draft.resources) == ["group"]
    assert "the body of the object above it" in draft.skipped["/groups/{id}/roles"]


def test_a_placeholder_that_takes_either_of_two_fields_gets_the_id(tmp_path):
    stored = record("name", uid=STRING | {"readOnly": True}, key=STRING, name=STRING)
    draft = Drafted(tmp_path, document(crud(stored, placeholder="key_or_uid")))
    assert draft.requests()["read"] == "GET /widgets/{uid}"


def test_a_url_that_is_named_like_a_resource_refers_to_its_url(tmp_path):
    link = STRING | {"format": "uri"}
    project = record("name", id=ID, name=STRING, url=link | {"readOnly": True})
    widget = record("project", id=ID, project=link, website=link)
    draft = Drafted(tmp_path, document(crud(project, path="/projects") | crud(widget)))

    assert draft.attributes()["project"]["validate"]["$comment"] == "refers to project.url"
    assert "$comment" not in draft.attributes()["website"]["validate"]


def test_an_optional_field_that_a_query_requires_is_required(tmp_path):
    paths = crud(record("name", id=ID, name=STRING, team=STRING))
    paths["/widgets"]["post"]["parameters"] = [parameter("team", schema=STRING, required=True)]
    assert Drafted(tmp_path, document(paths)).attributes()["team"]["required"]


def test_an_add_on_that_is_edited_is_not_created(tmp_path):
    item = {
        "get": operation(reply=WIDGET),
        "put": operation(WIDGET, WIDGET, summary="Edit an add-on"),
        "delete": operation(status="204"),
    }
    assert list(
        Drafted(tmp_path, document(crud(record("a", id=ID, a=STRING)) | {"/addons/{id}": item})).resources
    ) == ["widget"]


def test_a_lasting_token_goes_before_a_jwt_with_the_prefix_of_its_example(tmp_path):
    header = {"type": "apiKey", "in": "header", "name": "Authorization"}
    schemes = {
        "JWT": header | {"description": "Authorization: Bearer xxx.xxx.xxx"},
        "Token": header | {"description": "Authorization: Token key_xxxx"},
    }
    assert Drafted(tmp_path, document(crud(WIDGET), security=schemes)).provider["auth"]["prefix"] == "Token "


@pytest.mark.parametrize("header", [None, "Token abc"])
def test_without_a_scheme_the_environment_may_give_the_header(tmp_path, api, monkeypatch, header):
    api.collection("/widgets", ids=[1])
    monkeypatch.setenv("SHOP_AUTHORIZATION", header or "")
    with Drafted(tmp_path, document(crud(WIDGET))).client(api) as client:
        assert client.converge("shop_widget", {"name": "a"}).ok

    assert {request.headers.get("authorization") for request in api.requests} == {header}


@pytest.mark.parametrize(("body", "log"), [(None, ["POST /widgets/1/delete"]), (record(tag=STRING), [])])
def test_a_call_below_the_item_deletes_it_unless_it_takes_more_than_flags(tmp_path, api, body, log):
    widgets = api.collection("/widgets", ids=[1])
    api.on("POST /widgets/{id}/delete", lambda request: widgets.items.pop(request.params["id"]) and 204)
    paths = crud(WIDGET) | {"/widgets/{id}/delete": {"post": operation(body)}}
    del paths["/widgets/{id}"]["delete"]
    with Drafted(tmp_path, document(paths)).client(api) as client:
        assert client.converge("shop_widget", None, client.converge("shop_widget", {"name": "a"})).ok

    assert [str(request) for request in api.writes[1:]] == log


def test_what_a_create_needs_in_its_query_is_set_by_the_user_although_only_replies_have_it(tmp_path, api):
    api.collection("/widgets", ids=[1], store=lambda item: item | {"teamId": "blue"})
    paths = crud(record(id=ID, name=STRING, teamId=STRING), record("name", name=STRING))
    paths["/widgets"]["post"]["parameters"] = [parameter("team_id", schema=STRING, required=True)]
    with Drafted(tmp_path, document(paths)).client(api) as client:
        made = client.converge("shop_widget", {"name": "a", "team_id": "blue"}).ok
        assert client.plan("shop_widget", {"name": "a", "team_id": "red"}, made).action == "replace"

    assert (str(api.writes[0]), api.writes[0].json) == ("POST /widgets?team_id=blue", {"name": "a"})


def test_a_pk_is_the_apis_although_a_schema_for_both_directions_requires_it(tmp_path):
    drafted = Drafted(
        tmp_path, document(crud(ref("Widget")), {"Widget": record("pk", "name", pk=INTEGER, name=STRING)})
    )
    assert drafted.attributes()["pk"]["computed"] and "required" not in drafted.attributes()["pk"]


def test_a_parent_named_in_short_is_of_the_kind_that_the_resource_is_named_after(tmp_path):
    stored = record(id=ID, parent_group=record(id=ID, name=STRING))
    paths = crud(stored, record("parent_group", parent_group=INTEGER), path="/dynamic-group-memberships")
    paths |= crud(WIDGET, path="/groups") | crud(WIDGET, path="/dynamic-groups")
    parent = Drafted(tmp_path, document(paths)).attributes("dynamic_group_membership")["parent_group"]
    assert parent["validate"] == {"$comment": "refers to dynamic_group.id"}


@pytest.mark.parametrize(("required", "key"), [(["name"], "name"), ([], "id")])
def test_a_child_refers_to_its_parent_by_the_key_in_its_path_if_each_has_one(tmp_path, required, key):
    paths = crud(record(*required, id=ID, name=STRING), path="/shops") | crud(
        WIDGET, path="/shops/{shop_name}/widgets"
    )
    parent = Drafted(tmp_path, document(paths)).attributes("shop_widget")["shop_name"]
    assert parent["validate"] == {"$comment": f"refers to shop.{key}"}
