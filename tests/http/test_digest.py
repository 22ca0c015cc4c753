"""Answers are checked against RFC 7616's example, and by a computation of our own from its section 3.4."""

import hashlib
from urllib.request import parse_http_list, parse_keqv_list

import pytest

from restprov.http.auth import digest
from restprov.http.messages import HttpRequest, HttpResponse

POST = HttpRequest("POST", "http://shop/a?b=c", ("http", "shop", 80), [], b"{}")
PLAIN = 'Digest realm="r", nonce="n", qop="auth"'


def fields(request):
    scheme, _, rest = dict(request.headers)["Authorization"].partition(" ")
    assert scheme == "Digest"
    return parse_keqv_list(parse_http_list(rest))


def sent(signer, *replies, request=POST):
    """The requests of one flow. Each reply is the WWW-Authenticate lines of a 401, or a success's headers."""
    flow = signer.flow(request)
    requests = [next(flow)]
    for reply in replies:
        status, lines = (200, [*reply.items()]) if isinstance(reply, dict) else (401, reply)
        lines = [line if isinstance(line, tuple) else ("www-authenticate", line) for line in lines]
        try:
            requests.append(flow.send(HttpResponse(requests[-1], status, lines, b"")))
        except StopIteration:
            break
    return requests


@pytest.fixture
def signer():
    return digest.DigestSigner("ann", "secret")


@pytest.mark.parametrize(
    ("algorithm", "response"),
    [
        ("MD5", "8ca523f5e9506fed4657c9700eebdbec"),
        ("SHA-256", "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"),
    ],
)
def test_the_example_of_the_rfc(monkeypatch, algorithm, response):
    monkeypatch.setattr(digest, "token_hex", lambda _: "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ")
    challenge = (
        f'Digest realm="http-auth@example.org", qop="auth, auth-int", algorithm={algorithm}, '
        'nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v"'
    )
    request = POST._replace(method="GET", url="http://shop/dir/index.html")
    _, answer = sent(digest.DigestSigner("Mufasa", "Circle of Life"), [challenge], request=request)
    assert fields(answer)["response"] == response


@pytest.mark.parametrize(
    "lines",
    [
        ['Digest realm="x", nonce="x", algorithm=SHA-3', PLAIN],
        ['Digest realm="x", nonce="x", qop="auth-conf"', 'Digest realm="x"', PLAIN],
        [PLAIN, 'Digest realm="x", nonce="x", algorithm=SHA-256'],
        [f'Basic realm="x, Digest nonce=x", {PLAIN}, Bearer realm="x"'],
        [f"Negotiate, NTLM YWJj==, Other YWJj, {PLAIN}"],
        ['DIGEST Realm = "r" ,, NONCE=n,qop="Auth-Int , AUTH"'],
    ],
)
def test_the_first_supported_challenge_is_answered(signer, lines):
    given = fields(sent(signer, lines)[1])
    assert (given["realm"], given["nonce"], given["qop"]) == ("r", "n", "auth")


def test_a_session_with_integrity_and_a_hashed_name(signer):
    def hashed(*parts):
        return hashlib.new("sha512_256", ":".join(parts).encode()).hexdigest()

    challenge = 'Digest realm="r", nonce="n", qop="auth-int", algorithm=SHA-512-256-sess, userhash=true'
    first, second = fields(sent(signer, [challenge], {})[1]), fields(sent(signer, {})[0])
    key, line = hashed(hashed("ann:r:secret"), "n", first["cnonce"]), hashed("POST", "/a?b=c", hashed("{}"))
    for given, count in ((first, "00000001"), (second, "00000002")):
        assert given["response"] == hashed(key, "n", count, given["cnonce"], "auth-int", line)
        assert (given["username"], given["userhash"], given["nc"]) == (hashed("ann:r"), "true", count)


def test_quotes_are_escaped_and_an_empty_opaque_goes_back():
    _, answer = sent(digest.DigestSigner("corp\\ann", "x"), [r'Digest realm="a \"b\"", nonce="n", opaque=""'])
    given = fields(answer)
    assert (given["username"], given["realm"], given["opaque"]) == ("corp\\ann", 'a "b"', "")
    key, line = (hashlib.md5(text).hexdigest() for text in (b'corp\\ann:a "b":x', b"POST:/a?b=c"))
    assert given["response"] == hashlib.md5(f"{key}:n:{line}".encode()).hexdigest()


@pytest.mark.parametrize(
    ("challenge", "count"), [(PLAIN, 2), (f"{PLAIN}, stale=TRUE", 3), ("Basic realm=r", 1)]
)
def test_only_a_stale_nonce_gets_a_second_answer(signer, challenge, count):
    assert len(sent(signer, *[[challenge]] * 9)) == count


def test_the_next_nonce_is_used_and_only_at_its_origin(signer):
    sent(signer, [PLAIN], {"authentication-info": 'qop=auth, nextnonce="m"'})
    assert sent(signer, {}, request=POST._replace(origin=("http", "other", 80)))[0].headers == []
    given = fields(sent(signer, {})[0])
    assert (given["nonce"], given["nc"]) == ("m", "00000001")


def test_the_challenges_cookie_goes_with_its_answer(signer):
    assert ("Cookie", "node=2") in sent(signer, [PLAIN, ("set-cookie", "node=2")])[1].headers
