"""What OpenAPI says of security requirements, servers and arrays in forms."""

from urllib.parse import parse_qsl

import pytest

from tests.support.client import Client
from tests.support.openapi import ID, INTEGER, STRING, Drafted, array, crud, document, record

WIDGET = record("name", id=ID, name=STRING, sizes=array(INTEGER))
MAIN, OTHER = {"url": "https://shop.example"}, {"url": "https://shop.example/v2"}
SCHEMES = {
    "api": {"type": "apiKey", "in": "header", "name": "X-Api-Key"},
    "app": {"type": "apiKey", "in": "header", "name": "X-App-Key"},
    "user": {"type": "apiKey", "in": "query", "name": "user"},
    "session": {"type": "apiKey", "in": "cookie", "name": "sid"},
}


def secured(tmp_path, *options):
    requirements = [{name: [] for name in option} for option in options]
    return Drafted(tmp_path, document(crud(WIDGET), security=SCHEMES) | {"security": requirements})


def created(drafted, api, config, **block):
    api.on("* /widgets{+rest}", {"id": 1} | config)
    with Client(drafted.file) as client:
        assert client.configure(base_url=api.url, **block).ok
        assert client.apply(client.plan("shop_widget", config)).ok
    return api.writes[-1]


def test_keys_that_are_needed_together_are_all_sent(tmp_path, api):
    drafted = secured(tmp_path, SCHEMES)
    sent = created(drafted, api, {"name": "a"}, token="one", app_key_header="two", user_query="three")
    assert (sent.headers["X-Api-Key"], sent.headers["X-App-Key"], sent.query) == (
        "one",
        "two",
        {"user": "three"},
    )
    assert "also wants the security scheme session (sid)" in drafted.text


def test_a_key_that_does_alone_gets_no_other(tmp_path):
    assert "X-App-Key" not in secured(tmp_path, ["api", "app"], ["api"], ["app"]).text


@pytest.mark.parametrize(
    ("servers", "base_url", "origins"),
    [
        ([OTHER], "/v2", None),
        ([{"url": "/v3"}], "/v3", None),
        ([{"url": "https://files.example/v1"}], "https://files.example/v1", ["https://files.example"]),
        ([OTHER, MAIN], None, None),
    ],
)
def test_a_path_or_an_operation_may_have_its_own_server(tmp_path, servers, base_url, origins):
    paths = crud(WIDGET) | crud(WIDGET, path="/gadgets")
    paths["/widgets"]["servers"] = paths["/widgets/{id}"]["servers"] = servers
    paths["/gadgets/{id}"]["delete"]["servers"] = servers
    drafted = Drafted(tmp_path, document(paths, servers=[MAIN]))
    assert (
        drafted.requests().get("base_url")
        == drafted.requests("gadget").get("delete", {}).get("base_url")
        == base_url
    )
    assert "base_url" not in drafted.requests("gadget")
    assert drafted.provider.get("origins") == origins


def test_a_server_whose_address_is_incomplete_skips_its_resource(tmp_path):
    paths = crud(WIDGET) | crud(WIDGET, path="/gadgets")
    paths["/widgets"]["servers"] = [{"url": "https://{tenant}.shop.example"}]
    drafted = Drafted(tmp_path, document(paths, servers=[MAIN]))
    assert list(drafted.resources) == ["gadget"] and "another server" in drafted.skipped["/widgets"]


def test_a_key_goes_beside_a_bearer_token_but_not_in_its_header(tmp_path, api):
    schemes = SCHEMES | {
        "token": {"type": "http", "scheme": "bearer"},
        "basic": {"type": "http", "scheme": "basic"},
    }
    spec = document(crud(WIDGET), security=schemes) | {"security": [{"api": [], "token": [], "basic": []}]}
    drafted = Drafted(tmp_path, spec)
    sent = created(drafted, api, {"name": "a"}, token="one", api_key_header="two")
    assert (sent.headers["Authorization"], sent.headers["X-Api-Key"]) == ("Bearer one", "two")
    assert "also wants the security scheme basic" in drafted.text


@pytest.mark.parametrize(
    ("encoding", "expected"), [({"style": "deepObject"}, ("limits[max]", "1")), ({}, ("limits", '{"max":1}'))]
)
def test_a_forms_object_is_spelled_out_in_brackets_or_sent_as_json(tmp_path, api, encoding, expected):
    widget = record(id=ID, name=STRING, limits=record(max=INTEGER))
    paths, content = crud(widget), {"schema": widget, "encoding": {"limits": encoding}}
    paths["/widgets"]["post"]["requestBody"] = {"content": {"application/x-www-form-urlencoded": content}}
    sent = created(Drafted(tmp_path, document(paths)), api, {"name": "a", "limits": {"max": 1}})
    assert parse_qsl(sent.body.decode()) == [("name", "a"), expected]


def swagger(**keys):
    reply = {"responses": {"200": {"schema": WIDGET}}}
    fields = [{"name": "name", **STRING}, {"name": "sizes", **array(INTEGER), **keys}]
    create = {"parameters": [field | {"in": "formData"} for field in fields], **reply}
    paths = {"/widgets": {"post": create}, "/widgets/{id}": {"get": reply, "delete": reply}}
    return {"swagger": "2.0", "info": {"title": "Shop"}, "paths": paths}


def openapi(**keys):
    paths, content = crud(WIDGET), {"schema": WIDGET, "encoding": {"sizes": keys}}
    paths["/widgets"]["post"]["requestBody"] = {"content": {"application/x-www-form-urlencoded": content}}
    return document(paths)


@pytest.mark.parametrize(
    ("spec", "texts"),
    [
        (swagger(), ["1,2"]),
        (swagger(collectionFormat="tsv"), ["1\t2"]),
        (swagger(collectionFormat="multi"), ["1", "2"]),
        (openapi(), ["1", "2"]),
        (openapi(explode=False), ["1,2"]),
        (openapi(style="pipeDelimited"), ["1|2"]),
    ],
)
def test_a_forms_array_is_sent_as_the_document_says(tmp_path, api, spec, texts):
    drafted = Drafted(tmp_path, spec)
    sent = created(drafted, api, {"name": "a", "sizes": [1, 2]})
    assert parse_qsl(sent.body.decode()) == [("name", "a"), *(("sizes", text) for text in texts)]
    assert created(drafted, api, {"name": "a"}).body == b"name=a"


def test_a_scheme_that_opens_few_operations_gives_way(tmp_path):
    schemes = {
        "app": {"type": "http", "scheme": "bearer"},
        "admin": {"type": "apiKey", "in": "header", "name": "X-Admin-Key"},
    }
    paths = crud(WIDGET)
    operations = [one for path in paths.values() for method, one in path.items() if method != "parameters"]
    for operation in operations:
        operation["security"] = [{"admin": []}]
    operations[0]["security"].append({"app": []})

    assert Drafted(tmp_path, document(paths, security=schemes)).provider["auth"]["header"] == "X-Admin-Key"
