import pytest

from restprov.api import pages
from restprov.http.headers import links
from tests.api.shop import ATTRIBUTES, error, list_all, read
from tests.support.mock_api import Reply

ITEMS = [{"id": str(number)} for number in range(7)]
NEXT = {"next": "response.body.next"}
KINDS = {
    "link": {"type": "link"},
    "next_url": {"type": "next_url", "next": "response.body.url"},
    "cursor": {"type": "cursor", **NEXT},
    "page": {"type": "page"},
    "offset": {"type": "offset"},
}


def page(request):
    """Three items, whatever the limit, in a way that suits every kind."""
    asked = request.query | (request.json if request.body else {})
    start = int(asked.get("cursor") or asked.get("offset") or (int(asked.get("page", 1)) - 1) * 3)
    more = start + 3 < len(ITEMS)
    url = f"widgets?cursor={start + 3}" if more else None
    body = {"items": ITEMS[start : start + 3], "next": start + 3 if more else None, "url": url}
    return Reply(200, body, {"Link": f'<{url}>; rel="next"'} if more else {})


def listing(paginate, **keys):
    return {"list": {"select": "items", "paginate": paginate} | keys}


def ids(result):
    return [item["id"] for item in result.ok["items"]]


@pytest.mark.parametrize(
    ("paginate", "queries"),
    [
        (KINDS["link"], ["q=x&limit=5", "cursor=3", "cursor=6"]),
        (KINDS["next_url"], ["q=x&limit=5", "cursor=3", "cursor=6"]),
        (KINDS["cursor"], ["q=x&limit=5", "q=x&limit=5&cursor=3", "q=x&limit=5&cursor=6"]),
        (KINDS["page"], [f"q=x&limit=5&page={number}" for number in (1, 2, 3, 4)]),
        (KINDS["page"] | NEXT, [f"q=x&limit=5&page={number}" for number in (1, 2, 3)]),
        (KINDS["offset"] | {"size_param": "n"}, [f"q=x&n=5&offset={number}" for number in (0, 3, 6, 7)]),
    ],
)
def test_every_kind_goes_on_past_short_pages(connect, api, paginate, queries):
    api.on("GET /widgets", page)
    assert ids(list_all(connect(listing(paginate | {"size": 5}, query={"q": "x"})))) == list("0123456")
    assert api.log == [f"GET /widgets?{query}" for query in queries]


def test_a_list_by_post_has_its_cursor_in_the_body_and_is_retried(connect, api, sleeps):
    api.on("POST /widgets", page)
    api.on("POST /widgets", 502, times=1)
    widget = listing(KINDS["cursor"] | {"in": "body"}, method="POST", body="{q: 'x'}")
    assert ids(list_all(connect(widget))) == list("0123456")
    assert [request.json for request in api.requests] == [{"q": "x"}] * 2 + [
        {"q": "x", "cursor": n} for n in (3, 6)
    ]


def test_a_page_number_replaces_one_in_the_path(connect, api):
    api.on("GET /widgets", page)
    assert len(ids(list_all(connect(listing(KINDS["page"], path="/widgets?page=1"))))) == 7


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "second", ["again", 404, 500, Reply(200, '{"items": [{"id"'), Reply(200), {"other": 1}]
)
def test_a_repeated_or_failed_page_is_an_error_and_never_not_found(connect, api, kind, second):
    api.on("GET /widgets", (lambda _: page(api.requests[0])) if second == "again" else second)
    api.on("GET /widgets", page, times=1)
    assert read(connect(listing(KINDS[kind]) | {"read": "list"}), "5").errors
    assert len(api.requests) == 2


@pytest.mark.parametrize("kind", ["link", "next_url", "cursor"])
def test_a_cursor_or_url_that_comes_round_again_is_an_error(connect, api, kind):
    @api.route("GET /widgets")
    def circle(_):
        turn = len(api.requests)
        url = f"?at={turn % 2}"
        return Reply(
            200, {"items": [{"id": turn}], "next": turn % 2, "url": url}, {"Link": f"<{url}>; rel=next"}
        )

    assert "repeated a cursor or URL" in error(list_all(connect(listing(KINDS[kind]))))
    assert len(api.requests) == 3


def test_a_list_with_no_end_stops_at_the_page_limit(connect, api, monkeypatch):
    monkeypatch.setattr(pages, "MAX_PAGES", 20)
    api.on("GET /widgets", lambda request: {"items": [{"id": request.query["page"]}]})
    assert "limit of 20 pages" in error(list_all(connect(listing(KINDS["page"]))))
    assert len(api.requests) == 20


def test_empty_pages_with_a_next_are_crossed_but_not_for_ever(connect, api):
    api.on(
        "GET /widgets", lambda _: {"items": ITEMS[:1] * (len(api.requests) == 3), "next": len(api.requests)}
    )
    assert ids(list_all(connect(listing(KINDS["cursor"])))) == ["0"]
    assert len(api.requests) == 13


def test_an_object_that_may_lie_past_empty_pages_is_not_gone(connect, api):
    api.on("GET /widgets", lambda _: {"items": [], "next": len(api.requests)})
    assert "may lie further on" in read(connect(listing(KINDS["cursor"]) | {"read": "list"})).errors[0]


@pytest.mark.parametrize("answer", [404, 204, {"items": None}, {"items": []}])
def test_a_first_page_that_is_gone_or_null_is_an_empty_list(connect, api, answer):
    api.on("GET /widgets", answer)
    assert ids(list_all(connect(listing(KINDS["page"])))) == []


@pytest.mark.parametrize("answer", [Reply(200, '{"items": [{"id"'), Reply(200)])
def test_a_default_in_select_makes_no_empty_list_of_a_broken_reply(connect, api, answer):
    api.on("GET /widgets", answer)
    assert read(connect({"read": "list", "list": {"select": "items || `[]`"}})).errors


def test_a_gone_meant_for_one_object_does_not_empty_the_list(connect, widgets):
    assert ids(list_all(connect({"list": {}, "gone": "response.body.id == `null`"}))) == ["1"]


def test_a_read_in_pages_gives_all_items_and_can_be_gone(connect, api):
    api.on("GET /widgets/1", page)
    attributes = {
        "id": ATTRIBUTES["id"] | {"read": "scope().self.id"},
        "name": {"type": "string", "read": "join('', [].id)"},
    }
    client = connect({"read": {"select": "items", "paginate": KINDS["cursor"]}, "attributes": attributes})
    assert read(client).ok["name"] == "0123456"
    assert read(client, "2").ok.state is None


@pytest.mark.parametrize(
    ("header", "url"),
    [
        ('</a>; rel="prev", </b?x=1,2;y>; rel="next"', "/b?x=1,2;y"),
        ('</a>; title="x, <y>; rel=next", </b>; REL = "last NEXT"', "/b"),
        ("</a>; rel=prev; rel=next, </b>;rel=next", "/b"),
        ('</a>; rel=next; anchor="/elsewhere"', None),
        ('</a>; rel="next-archive"', None),
    ],
)
def test_a_link_header_is_read_as_rfc_8288_says(header, url):
    assert links({"link": header}).get("next") == url
