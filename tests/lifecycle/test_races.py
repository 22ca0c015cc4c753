"""Someone else writes between restprov's read and its write."""

import hashlib

import pytest

from tests.lifecycle.one_object import PATCHES, WHOLE
from tests.support.mock_api import Reply


@pytest.fixture(autouse=True)
def _retries_without_a_wait(shop, monkeypatch):
    shop.settings["max_retries"] = 2
    monkeypatch.setattr("restprov.api.retries._FIRST_BACK_OFF", 0)


def etag(shop):
    return f'"{hashlib.sha256(repr(shop.held).encode()).hexdigest()[:8]}"'


def serve_etags(shop, shown=lambda tag: tag):
    """Reads give an ETag, as `shown` rewrites it, and a write with another in `If-Match` gets 412."""

    @shop.api.route("* /things/1")
    def answer(request):
        if request.method == "GET":
            return Reply(200, shop.server.read(request), {"ETag": shown(etag(shop))})
        return 412 if request.headers.get("If-Match", etag(shop)) != etag(shop) else None


def just_before_the_write(shop, change, answer=None, times=1):
    for method in ("PUT", "POST", "PATCH"):
        shop.api.on(f"{method} /things/1", lambda _: change() or answer, times=times)


def sent(shop, header):
    return [write.headers[header] for write in shop.writes]


def test_a_strong_etag_goes_back_and_a_412_leads_to_a_new_merge(shop, style):
    shop.serve("members: {type: list(string), compare: superset}", style)
    serve_etags(shop)
    shop.settle(members=["ada"])
    first = etag(shop)
    just_before_the_write(shop, lambda: shop.held["members"].append("theirs"))
    shop.settle(members=["ada", "bob"])
    assert sorted(shop.held["members"]) == ["ada", "bob", "theirs"]
    refused, accepted = sent(shop, "If-Match")
    assert refused == first and accepted not in (first, None)


def test_a_weak_etag_does_not_go_back(shop):
    shop.serve()
    serve_etags(shop, lambda tag: f"W/{tag}")
    shop.settle()
    shop.settle(name="b")
    assert sent(shop, "If-Match") == [None]


def test_an_etag_that_is_refused_although_it_is_current_is_left_out(shop):
    shop.serve(fills={"acl": ["ops"]})
    serve_etags(shop, lambda tag: f'{tag[:-1]}-gzip"')
    shop.settle()
    rewritten = f'{etag(shop)[:-1]}-gzip"'
    shop.settle(name="b")
    assert (sent(shop, "If-Match"), shop.held) == ([rewritten, None], {"name": "b", "acl": ["ops"]})


def test_a_header_that_the_mapping_sets_is_never_left_out(shop):
    shop.serve(more="""update: {headers: {If-Match: '"own"'}}""")
    serve_etags(shop)
    shop.settle()
    (error,) = shop.attempt(name="b").errors
    assert "412" in error and set(sent(shop, "If-Match")) == {'"own"'}
    assert shop.held == {"name": "a"}


@pytest.mark.parametrize("attributes", ["", "version: {type: integer, computed: true}"], ids=["", "mapped"])
def test_a_version_in_the_object_is_carried_so_that_the_api_notices_a_race(shop, attributes):
    shop.serve(attributes, store=lambda item: item | {"version": item.get("version", 0) + 1})
    shop.api.on("PUT /things/1", lambda put: 409 if put.json["version"] != shop.held["version"] else None)
    shop.settle()
    just_before_the_write(shop, lambda: shop.held.update(version=2, acl=["ops"]))
    shop.settle(name="b")
    assert shop.bodies == [{"name": "b", "version": 1}, {"name": "b", "version": 2, "acl": ["ops"]}]


@pytest.mark.parametrize("style", PATCHES)
def test_a_patch_touches_only_what_it_sends(shop, style):
    shop.serve("quota: integer", style, fills={"quota": 50, "acl": []})
    shop.settle()
    just_before_the_write(shop, lambda: shop.held.update(quota=80, acl=["ops"]))
    assert not shop.attempt(name="b").errors
    assert shop.held == {"name": "b", "quota": 80, "acl": ["ops"]}


@pytest.mark.parametrize(
    ("status", "keys"), [(409, ""), (412, ""), (429, ""), (503, ""), (423, "retry: 423"), (400, "retry: 400")]
)
def test_each_retry_reads_and_merges_anew(shop, status, keys):
    shop.serve(more=keys)
    shop.settle()
    just_before_the_write(shop, lambda: shop.held.update(acl=["ops"]), status)
    shop.settle(name="b")
    assert shop.bodies == [{"name": "b"}, {"name": "b", "acl": ["ops"]}]


@pytest.mark.parametrize("style", WHOLE[:2])
@pytest.mark.parametrize("max_retries", [0, 2])
def test_conflicts_are_retried_within_max_retries(shop, style, max_retries):
    shop.settings["max_retries"] = max_retries
    shop.serve(style=style, fills={"count": 0})
    serve_etags(shop)
    shop.settle()
    just_before_the_write(shop, lambda: shop.held.update(count=shop.held["count"] + 1), times=None)
    (error,) = shop.attempt(name="b").errors
    assert "412" in error and len(shop.writes) == 1 + max_retries
    assert shop.held["name"] == shop.stored["name"] == "a"


@pytest.fixture
def named(shop):
    """The objects of an API that takes a create by PUT, and ignores `If-None-Match`."""
    items = {}
    shop.map("path: /things/{name}\nattributes: {name: {type: string, required: true}, value: string}")
    shop.api.on("GET /things/a", lambda _: items.get("a"))
    shop.api.on("PUT /things/a", lambda request: items.update(a=request.json) or 204)
    return items


def test_only_a_create_by_put_sends_if_none_match(shop, named):
    shop.settle(value="1")
    assert sent(shop, "If-None-Match") == ["*"]
    shop.settle(value="2")
    assert sent(shop, "If-None-Match") == [None]


@pytest.mark.parametrize("status", [412, 409, 400])
def test_a_create_by_put_spares_an_object_that_was_made_just_after_the_check(shop, named, status):
    @shop.api.route("PUT /things/a")
    def take_the_name(request):
        named["a"] = {"value": "theirs"}
        return status if request.headers["If-None-Match"] == "*" else None

    result = shop.attempt(value="ours")
    assert "import" in result.errors[0]
    assert (result.state, named) == (None, {"a": {"value": "theirs"}})


@pytest.mark.parametrize("status", [400, 412, 501])
def test_a_create_goes_on_without_a_refused_if_none_match_if_the_object_is_still_absent(shop, named, status):
    shop.api.on("PUT /things/a", lambda request: status if "If-None-Match" in request.headers else None)
    shop.settle(value="ours")
    assert [request.method for request in shop.requests[:4]] == ["GET", "PUT", "GET", "PUT"]
    assert (sent(shop, "If-None-Match"), named) == (["*", None], {"a": {"value": "ours"}})


@pytest.mark.parametrize("keys", ["create: POST", "create: PUT /new/{name}", "read: false"])
def test_if_none_match_needs_a_put_to_the_url_that_gave_404(shop, named, keys):
    shop.map(f"path: /things/{{name}}\n{keys}\nattributes: {{name: {{type: string, required: true}}}}")
    for route in ("POST /things/a", "PUT /new/a"):
        shop.api.on(route, lambda _: named.update(a={"name": "a"}) or 204)
    shop.settle()
    assert sent(shop, "If-None-Match") == [None]
