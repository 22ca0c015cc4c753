"""The rules of RFC 6265, section 5. No request is sent."""

import pytest

from restprov.http.auth.cookies import CookieJar
from restprov.http.messages import HttpRequest, HttpResponse
from restprov.http.urls import origin_of

SHOP = "https://shop.example"
PAST = "Expires=Thu, 01 Jan 1970 00:00:00 GMT"


def returned(lines, set_at=SHOP, sent_to=SHOP, headers=()):
    first, second = (HttpRequest("GET", url, origin_of(url), [*headers], None) for url in (set_at, sent_to))
    jar = CookieJar()
    jar.take_from(HttpResponse(first, 200, [("set-cookie", line) for line in lines], b""))
    return dict(jar.add_to(second).headers).get("Cookie")


@pytest.mark.parametrize(
    ("attributes", "set_at", "sent_to", "is_sent"),
    [
        ("Domain=localhost", "http://localhost:1", "http://localhost:2", True),
        ("Domain=.GITEA", "http://gitea", "http://gitea", True),
        ("Domain=127.0.0.1", "http://127.0.0.1", "http://127.0.0.1", True),
        ("", "http://[::1]", "http://[::1]", True),
        ("Domain=0.0.1", "http://127.0.0.1", "http://127.0.0.1", False),
        ("Domain=shop.example", "https://in.shop.example", "https://api.shop.example", True),
        ("Domain=shop.example", SHOP, "https://myshop.example", False),
        ("Domain=other.example", SHOP, "https://other.example", False),
        ("Domain=example", SHOP, SHOP, False),
        ("Domain=", SHOP, "https://api.shop.example", False),
        ("", f"{SHOP}/api/login?a=/b", f"{SHOP}/api/things", True),
        ("Path=x", f"{SHOP}/api/login", f"{SHOP}/things", False),
        ("Path=/api", SHOP, f"{SHOP}/api?a", True),
        ("Path=/api", SHOP, f"{SHOP}/apis", False),
        ("Path=/api/", SHOP, f"{SHOP}/api", False),
        ("Path=/a; path = /b", SHOP, f"{SHOP}/b/c", True),
        ("Secure", SHOP, SHOP, True),
        ("secure", SHOP, "http://shop.example", False),
    ],
)
def test_where_a_cookie_goes(attributes, set_at, sent_to, is_sent):
    assert returned([f"a=1; {attributes}"], set_at, sent_to) == ("a=1" if is_sent else None)


@pytest.mark.parametrize(
    ("lines", "header"),
    [
        (['a = "x y=z" ; Version=1; Port=1; HttpOnly'], 'a="x y=z"'),
        (["bare", "=1", "a="], "a="),
        (["a=1", "b=2", "a=3; Domain=shop.example"], "a=3; b=2"),
        (["a=1", "b=2; Path=/api"], "b=2; a=1"),
        (["a=1", "a=; Max-Age=0"], None),
        (["a=1", f"a=; {PAST}"], None),
        (["a=1; Expires=Sunday, 06-Nov-94 08:49:37 GMT", "b=2; expires=Sun Nov  6 08:49:37 1994"], None),
        ([f"a=1; Max-Age={'9' * 400}; {PAST}"], "a=1"),
        (["a=1; Max-Age=soon; Expires=0", "b=2; Expires=31 Feb 1999 00:00:00"], "a=1; b=2"),
        (["a=1; Expires=Fri, 31 Dec 9999 23:59:59 GMT"], "a=1"),
    ],
)
def test_what_is_kept(lines, header):
    assert returned(lines, sent_to=f"{SHOP}/api") == header


def test_the_mappings_own_cookies_stay():
    assert returned(["a=1"], headers=[("cookie", "own=2")]) == "own=2; a=1"
