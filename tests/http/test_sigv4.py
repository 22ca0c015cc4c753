"""Signatures are checked by a computation of our own, from AWS's description of the scheme."""

import hashlib
import hmac
import re
from urllib.parse import quote, unquote

import pytest

from tests.api.shop import create, error, read
from tests.support.mock_api import Reply

KEYS = {"access_key_id": "AKIDEXAMPLE", "secret_access_key": "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"}
S3_NAMES = ("s3", "s3-outposts", "s3-object-lambda", "s3express")
PROVIDER = {"auth": {"type": "aws_sigv4", "service": "execute-api"}}


def verified_scope(request):
    """The key's ID, region and service, if the signature is right."""
    pattern = r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
    key_id, scope, names, signature = re.fullmatch(pattern, request.headers["Authorization"]).groups()
    _, region, service, _ = scope.split("/")
    assert {"host", "x-amz-date"} <= set(names.split(";"))
    pairs = (part.partition("=")[::2] for part in request.target.partition("?")[2].split("&") if part)
    query = sorted(tuple(quote(unquote(side), safe="") for side in pair) for pair in pairs)
    headers = [
        f"{name}:{','.join(' '.join(value.split()) for value in request.headers.get_all(name))}\n"
        for name in names.split(";")
    ]
    canonical = [
        request.method,
        request.path if service in S3_NAMES else quote(request.path),
        "&".join(map("=".join, query)),
        "".join(headers),
        names,
        hashlib.sha256(request.body).hexdigest(),
    ]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    key = f"AWS4{KEYS['secret_access_key']}".encode()
    for part in (*scope.split("/"), f"AWS4-HMAC-SHA256\n{request.headers['X-Amz-Date']}\n{scope}\n{digest}"):
        key = hmac.digest(key, part.encode(), "sha256")
    assert signature == key.hex()
    return key_id, region, service


@pytest.mark.parametrize("service", ["execute-api", "aoss", "glacier", *S3_NAMES])
def test_odd_paths_queries_headers_and_bodies_are_signed_as_aws_checks_them(connect, api, service):
    api.collection("/widgets", ids=["a b/é+~"])
    request = {
        "path": "/widgets?z=a:b/c&flag",
        "query": {"b": "x y+é", "a": "{['2', '1']}"},
        "headers": {"X-Many": "{['p   q', 'r']}"},
    }
    provider = {"auth": {"type": "aws_sigv4", "service": service}}
    client = connect({"create": request}, provider, region="eu-west-1", session_token="temporary", **KEYS)
    assert create(client, name="ü").ok["id"] == "a b/é+~"
    assert [verified_scope(request) for request in api.requests] == [
        ("AKIDEXAMPLE", "eu-west-1", service)
    ] * 2
    assert "x-amz-security-token" in api.requests[0].headers["Authorization"]
    for sent in api.requests:
        content_hash = None if service == "execute-api" else hashlib.sha256(sent.body).hexdigest()
        assert sent.headers["X-Amz-Content-SHA256"] == content_hash


def test_credentials_come_from_the_usual_variables_and_stay_out_of_errors(connect, api, monkeypatch):
    for name, value in (KEYS | {"region": "us-east-2", "session_token": "temporary-token"}).items():
        monkeypatch.setenv(f"AWS_{name.upper()}", value)
    api.on("GET /widgets/1", lambda request: Reply(403, f"signed {request.headers['X-Amz-Security-Token']}"))
    assert "signed (sensitive)" in error(read(connect(provider=PROVIDER)))
    assert verified_scope(api.requests[0])[1] == "us-east-2"


def test_a_profile_gives_credentials_and_region(connect, api, widgets, monkeypatch, tmp_path):
    keys = "".join(f"aws_{name} = {value}\n" for name, value in KEYS.items())
    (tmp_path / "config").write_text(f"[profile work]\nregion = ap-south-1\n{keys}")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    assert read(connect(provider=PROVIDER, profile="work")).ok
    assert verified_scope(api.requests[0])[1] == "ap-south-1"


@pytest.mark.parametrize(
    ("block", "said"),
    [({"region": "eu-west-1"}, "access_key_id"), (KEYS, "SHOP_REGION"), ({"profile": "absent"}, "absent")],
)
def test_what_is_missing_is_named_before_any_request(connect, api, block, said):
    assert said in error(read(connect(provider=PROVIDER, **block)))
    assert api.requests == []
