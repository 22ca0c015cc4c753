"""Drafts from GETs of a live API."""

import base64

import pytest

from restprov.authoring.observed.probe import MAX_GETS_FOR_URL
from restprov.cli.main import main
from tests.support.mock_api import DROP, MockApi, Reply

WIDGETS = [
    {"id": n, "name": f"hush-{n}", "size": n, "updated_at": "2024-01-02T03:04:05Z"}
    for n in (4711, 4712, 4713)
]


@pytest.fixture
def shop(api):
    widgets = api.collection("/api/widgets", ids=range(1, 999))
    for widget in WIDGETS:
        widgets.add(widget)
    return f"{api.url}/api/widgets"


def test_gets_alone_give_a_resource_whose_writes_are_called_guesses(api, shop, generate):
    draft = generate(shop, "--name", "shop")
    assert draft.provider["base_url"] == f"{api.url}/api" and "auth" not in draft.provider
    assert draft.requests() == {"path": "/widgets", "update": {"method": "PATCH"}, "list": {}}
    assert draft.computed() == {"id", "updated_at"}
    assert draft.attributes()["size"] == {"type": "integer"}
    assert "Guess: no write was seen" in draft.text
    assert "its create; its update, a PATCH; its delete" in draft.text
    assert not api.writes
    assert "hush" not in draft.text + draft.messages


def test_verify_corrects_the_guesses(api, shop, generate, monkeypatch, tmp_path):
    api.on("PATCH /api/widgets/{id}", 405)
    api.on("POST /api/widgets", lambda r: None if "size" in r.json else Reply(422, {"size": ["is required"]}))
    draft, samples = generate(shop, "--name", "shop"), str(tmp_path / "samples.yaml")
    assert main(["samples", str(draft.file), "--output", samples]) == 0
    assert main(["verify", str(draft.file), samples, "--fix", "--yes"]) == 0
    assert "required: true" in draft.file.read_text()
    assert "method: PATCH" not in draft.file.read_text()


def test_an_author_is_the_apis_own_unless_it_has_a_list_of_authors(api, generate):
    api.collection("/api/authors").add({"id": 1, "name": "hush"})
    api.collection("/api/books").add({"id": 2, "title": "hush", "author": 1})
    books, authors = f"{api.url}/api/books", f"{api.url}/api/authors"
    assert generate(books).computed("book") == {"id", "author"}
    author = generate(books, authors).attributes("book")["author"]
    assert author == {"type": "integer", "validate": {"$comment": "refers to author.id"}}


def by_page(query, first=1):
    size = int(query.get("per_page", 30))
    return WIDGETS[max(int(query.get("page", first)) - first, 0) * size :][:size]


def by_cursor(query):
    start, size = int(query.get("page_token", 0)), int(query.get("pageSize", 30))
    return {
        "widgets": WIDGETS[start:][:size],
        "nextPageToken": str(start + size) if WIDGETS[start + size :] else "",
    }


def by_link(query):
    return Reply(200, by_page(query), {"Link": '<?page=2>; rel="next"'} if "per_page" in query else {})


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (by_page, {"type": "page", "param": "page", "size_param": "per_page"}),
        (lambda query: by_page(query, 0), {"type": "page", "start": 0}),
        (
            lambda query: {"items": WIDGETS[int(query.get("offset", 0)) :]},
            {"type": "offset", "param": "offset"},
        ),
        (by_cursor, {"type": "cursor", "param": "page_token", "next": "response.body.nextPageToken"}),
        (by_link, {"type": "link"}),
        (
            lambda query: {"next": None, "results": WIDGETS},
            {"type": "next_url", "next": "response.body.next"},
        ),
    ],
)
def test_pages_are_found_although_the_list_fits_on_one(api, shop, generate, answer, expected):
    api.on("GET /api/widgets", lambda request: answer(request.query))
    assert generate(shop).requests()["list"]["paginate"].items() >= expected.items()


def test_the_key_is_the_field_that_leads_to_the_same_object(api, generate):
    tickets = [{"id": 2, "number": 1, "title": "a"}, {"id": 3, "number": 2, "title": "b"}]
    api.on("GET /tickets", tickets)
    api.on("GET /tickets/{n}", lambda r: next((t for t in tickets if str(t["id"]) == r.params["n"]), None))
    assert "read" not in generate(f"{api.url}/tickets").requests("ticket")
    api.on("GET /tickets/{n}", lambda r: next((t for t in tickets if str(t["number"]) == r.params["n"]), 404))
    assert generate(f"{api.url}/tickets").requests("ticket")["read"] == "GET /tickets/{number}"


def test_parents_are_found_and_drafted_too(api, generate):
    api.collection("/shelves", key="slug").add({"slug": "hush", "note": "a"})
    api.collection("/shelves/{shelf}/widgets").add(WIDGETS[0])
    draft = generate(f"{api.url}/shelves/hush/widgets")
    assert draft.attributes("shelf")["slug"]["required"]
    assert draft.requests("shelf_widget")["path"] == "/shelves/{shelf_slug}/widgets"
    assert "refers to shelf.slug" in draft.text
    assert "hush" not in draft.text + draft.messages


def test_a_query_goes_with_every_get_and_stays_out_of_the_draft(api, shop, generate):
    api.on("GET /{+path}", lambda request: None if request.query.get("api-version") == "hush" else 400)
    draft = generate(f"{shop}?api-version=hush")
    assert "Every request had api-version in its query" in draft.text
    assert "widget" in draft.resources and "hush" not in draft.text + draft.messages


def test_counts_are_the_apis_own(api, shop, generate):
    widget = WIDGETS[0] | {"open_orders": 1, "part_count": 2, "allowed_retries": 3}
    api.on("GET /api/widgets/{id}", widget)
    assert generate(shop).computed() == {"id", "updated_at", "open_orders", "part_count"}


def test_the_allow_header_is_believed(api, shop, generate):
    api.on("GET /api/widgets/{id}", Reply(200, WIDGETS[0], {"Allow": "GET, PUT"}))
    assert generate(shop).requests() == {"path": "/widgets", "delete": False, "list": {}}


@pytest.mark.parametrize(
    ("header", "value", "auth"),
    [
        ("Authorization", "Bearer hush", {"type": "bearer"}),
        ("Authorization", "Token hush", {"type": "api_key", "header": "Authorization", "prefix": "Token "}),
        ("X-API-Key", "hush", {"type": "api_key", "header": "X-API-Key"}),
        ("Authorization", "Basic " + base64.b64encode(b"me:hush").decode(), {"type": "basic"}),
    ],
)
@pytest.mark.parametrize("stranger", [401, []])
def test_the_scheme_is_found_by_trying(api, shop, generate, monkeypatch, header, value, auth, stranger):
    for name, text in {"TOKEN": "hush", "USERNAME": "me", "PASSWORD": "hush"}.items():
        monkeypatch.setenv(f"SHOP_{name}", text)
    api.on("GET /{+path}", lambda request: None if request.headers[header] == value else stranger)
    draft = generate(shop, "--name", "shop")
    assert draft.provider["auth"] == auth
    assert "hush" not in draft.text + draft.messages + "".join(api.log)


def test_a_header_of_its_own_can_be_named(api, shop, generate, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hush")
    api.on("GET /{+path}", lambda r: None if r.headers["X-Shop"] else Reply(401, {"message": "hush-name"}))
    refused = generate(shop, "--name", "shop").messages
    assert "status 401" in refused and "--token-header" in refused and "hush" not in refused
    assert generate(shop, "--name", "shop", "--token-header", "X-Shop").provider["auth"]["header"] == "X-Shop"


def test_nothing_leads_to_another_origin(api, shop, generate, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hush")
    with MockApi() as other:
        listed = [widget | {"url": f"{other.url}/api/widgets/{widget['id']}"} for widget in WIDGETS]
        api.on("GET /api/widgets", {"results": listed, "next": f"{other.url}/api/widgets?page=2"})
        api.on("GET /api/widgets/{id}", Reply(302, None, {"Location": f"{other.url}/in"}))
        assert "no GET finds one by one" in generate(shop, "--name", "shop").messages
        assert "leaves its origin" in generate(f"{shop}/1", "--name", "shop").messages
        assert "several origins" in generate(shop, other.url, "--name", "shop").messages
        monkeypatch.setenv("SHOP_BASE_URL", api.url)
        assert "Nothing was sent" in generate(f"{other.url}/widgets", "--name", "shop").messages
    assert not other.requests


def test_without_a_name_no_token_is_sent(api, shop, generate, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hush")
    assert generate(shop).provider["name"] == "api"
    assert not [request for request in api.requests if "hush" in str(request.headers)]


def test_a_link_that_is_not_the_objects_own_is_left_alone(api, shop, generate):
    api.on("GET /api/widgets", [WIDGETS[0] | {"id": 1, "url": f"{api.url}/api/deploy/1"}])
    generate(shop)
    assert "GET /api/deploy/1" not in api.log


def test_a_server_that_hangs_up_is_named_without_the_path(api, generate, monkeypatch):
    monkeypatch.setenv("SHOP_MAX_RETRIES", "0")
    api.on("GET /{+path}", DROP)
    messages = generate(f"{api.url}/orgs/hush/widgets", "--name", "shop").messages
    assert "A GET got no reply from 127.0.0.1" in messages and "hush" not in messages


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["http://me:hush@{host}/widgets"], "Invalid URL"),
        (["http://{host}/widgets", "shop.har"], "Too many sources"),
        (["http://{host}/widgets", "--base-url", "http://{host}/api"], "No request lies below --base-url"),
        (["http://{host}/widgets", "--token-header", "X-Key: hush"], "Invalid --token-header"),
        (["openapi.json", "--token-header", "X-Key"], "aren't for a document"),
    ],
)
def test_wrong_arguments_are_refused_before_any_request(api, generate, arguments, said):
    messages = generate(*(text.format(host=api.url.removeprefix("http://")) for text in arguments)).messages
    assert said in messages and "hush" not in messages
    assert not api.requests


def test_the_requests_are_bounded(api, generate):
    api.on("GET /{+path}", WIDGETS)
    draft = generate(api.url + "/parts/1" * 15 + "/widgets")
    assert len(api.requests) == MAX_GETS_FOR_URL
    assert f"took its {MAX_GETS_FOR_URL} GETs" in draft.messages


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ([], "is an empty list"),
        (Reply(200, "<html><title>hush</title>"), "answered with a web page"),
        (Reply(404, {"message": "hush"}), "answered with the status 404"),
    ],
)
def test_a_url_that_shows_nothing_says_why(api, generate, answer, said):
    api.on("GET /widgets", answer)
    messages = generate(f"{api.url}/widgets?key=hush").messages
    assert said in messages and "hush" not in messages
