"""What OpenAPI says of security requirements, servers and arrays in forms."""

from urllib.parse import parse_qsl

import pytest

from tests.support.client import Client
from tests.support.openapi import ID, INTEGER, STRING, Drafted, array, crud, document, operation, record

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
    assert drafted.provider["attributes"]["app_key_header"]["sensitive"]
    assert "also wants the security scheme session (sid)" in drafted.text


def test_a_key_that_does_alone_gets_no_other(tmp_path):
    assert "X-App-Key" not in secured(tmp_path, ["api", "app"], ["api"], ["app"]).text


@pytest.mark.parametrize("method", [None, "get", "put", "delete"])
@pytest.mark.parametrize(("servers", "is_skipped"), [([OTHER], True), ([OTHER, MAIN], False)])
def test_a_request_on_another_server_skips_its_resource(tmp_path, method, servers, is_skipped):
    paths = crud(WIDGET) | crud(WIDGET, path="/gadgets")
    item = paths["/widgets/{id}"]
    item |= {method: item[method] | {"servers": servers}} if method else {"servers": servers}
    drafted = Drafted(tmp_path, document(paths, servers=[MAIN]))
    assert ("another server" in drafted.skipped.get("/widgets/{id}", "")) == is_skipped
    assert ("widget" not in drafted.resources) == is_skipped


def test_a_list_on_another_server_is_left_out(tmp_path):
    paths = crud(WIDGET, listing=operation(reply=array(WIDGET), servers=[OTHER]))
    assert Drafted(tmp_path, document(paths, servers=[MAIN])).requests() == {"path": "/widgets"}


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
