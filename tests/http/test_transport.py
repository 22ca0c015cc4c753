import gzip
import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import psutil
import pytest

from restprov.http import transport
from tests.api.shop import create, error, mapping, read, together
from tests.http.servers import dribble, raw_server
from tests.support.mock_api import Reply

ONE = json.dumps({"id": "1", "name": "packed"}).encode()


def test_connections_are_reused_and_none_is_left_after_closing(connect, api, widgets):
    client = connect()
    assert all(create(client).ok for _ in range(5))
    assert len({request.client_port for request in api.requests}) == 1
    assert all(result.ok for result in together(lambda _: read(client), range(100), threads=5))
    ports = {request.client_port for request in api.requests}
    assert len(ports) <= 5
    client.close()
    assert not ports & {held.laddr.port for held in psutil.Process().net_connections()}


def test_a_connection_that_the_server_ends_is_replaced(connect, api, widgets):
    api.on("GET /widgets/1", Reply(200, ONE, {"Connection": "close"}))
    client = connect(max_retries=0)
    assert read(client).ok and create(client).ok


@pytest.mark.parametrize(
    ("scheme", "serve"),
    [
        pytest.param("http", dribble(b"", b""), id="silence"),
        pytest.param("http", dribble(b"HTTP/1.1 200 OK\r\nX: ", b"x"), id="headers"),
        pytest.param("http", dribble(b"", b"HTTP/1.1 102 Processing\r\n\r\n"), id="interim replies"),
        pytest.param("http", dribble(b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n", b" "), id="body"),
        pytest.param("http", dribble(b"HTTP/1.0 200 OK\r\n\r\n" + ONE, b" "), id="body with no length"),
        pytest.param("https", dribble(b"\x16\x03\x03\x30\x00", b"\x00"), id="handshake"),
    ],
)
def test_the_timeout_bounds_a_reply_that_trickles(connect, scheme, serve):
    with raw_server(serve) as port:
        client = connect(base_url=f"{scheme}://127.0.0.1:{port}", timeout="200ms", max_retries=0)
        assert "timed out after 0.2s" in error(read(client))


def test_the_timeout_bounds_a_trickle_on_a_reused_tls_connection(connect, tls_api):
    tls_api.on("GET /widgets/1", Reply(200, ONE * 999, trickle=0.05))
    tls_api.on("GET /widgets/1", Reply(200, ONE), times=1)
    client = connect(base_url=tls_api.url, insecure=True, timeout="1s", max_retries=0)
    assert read(client).ok
    assert "timed out" in error(read(client))


def test_a_create_that_times_out_may_exist_and_is_not_repeated(connect, api):
    api.on("POST /widgets", Reply(delay=600))
    assert "may exist" in error(create(connect(timeout="300ms")))
    assert len(api.requests) == 1


def test_a_reply_that_is_not_http_is_an_error_that_quotes_none_of_it(connect):
    with raw_server(dribble(b"secret-token\r\n\r\n", b"")) as port:
        said = error(read(connect(base_url=f"http://127.0.0.1:{port}", max_retries=0)))
    assert "illegal status line" in said
    assert "secret" not in said


def test_a_compressed_reply_is_unpacked(connect, api):
    api.on("GET /widgets/1", Reply(200, gzip.compress(ONE), {"Content-Encoding": "gzip"}))
    assert read(connect()).ok["name"] == "packed"


@pytest.mark.parametrize(
    ("content", "encoding", "said"),
    [
        (gzip.compress(ONE, mtime=0)[:-4], "gzip", "damaged"),
        (ONE, "gzip", "damaged"),
        (gzip.compress(gzip.compress(ONE, mtime=0), mtime=0), "gzip, gzip", "wasn't asked for"),
    ],
    ids=["cut", "plain", "twice"],
)
def test_bad_compression_is_an_error(connect, api, content, encoding, said):
    api.on("GET /widgets/1", Reply(200, content, {"Content-Encoding": encoding}))
    assert said in error(read(connect(max_retries=0)))


def test_a_reply_that_unpacks_to_gigabytes_is_refused_in_little_memory(connect, api):
    api.on("GET /widgets/1", Reply(200, gzip.compress(bytes(2**22)) * 1000, {"Content-Encoding": "gzip"}))
    client = connect()
    tracemalloc.start()
    try:
        said, (_, peak) = error(read(client)), tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "limit of 128 MiB" in said
    assert peak < 32 * 2**20
    assert len(api.requests) == 1


def test_an_endless_reply_is_cut_off_at_the_limit(connect, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 2**22)
    with raw_server(dribble(b"HTTP/1.0 200 OK\r\n\r\n", bytes(2**16), pause=0)) as port:
        assert "limit of 4 MiB" in error(read(connect(base_url=f"http://127.0.0.1:{port}")))


def test_a_plan_that_makes_no_request_loads_no_http_library(tmp_path):
    (path := tmp_path / "shop.json").write_text(json.dumps(mapping()))
    program = (
        "import sys; from tests.support.client import Client\n"
        "with Client(sys.argv[1]) as client:\n"
        "    assert client.configure(base_url='http://127.0.0.1').ok\n"
        "    assert client.plan('shop_widget', {'name': 'new'}).ok\n"
        "print(*sys.modules)"
    )
    root = Path(__file__).parents[2]
    imported = subprocess.check_output([sys.executable, "-c", program, path], text=True, cwd=root).split()
    assert "restprov.lifecycle.plan" in imported
    assert {"httpcore", "httpx", "botocore", "oauthlib", "restprov.http.client"}.isdisjoint(imported)
