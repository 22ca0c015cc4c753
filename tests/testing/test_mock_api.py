import ssl

import httpx
import pytest

from tests.support.mock_api import DROP, MockApi, Reply


def test_a_collection_keeps_exact_numbers_and_serves_one_connection(api):
    widgets = api.collection("/widgets")
    with httpx.Client(base_url=api.url) as http:
        http.post("/widgets", content='{"n":0.1234567890123456789,"big":123456789012345678901234567890}')
        http.patch("/widgets/1", json={"name": "a"})
        listed = http.get("/widgets").text
        assert (
            listed == '[{"id":"1","n":0.1234567890123456789,"big":123456789012345678901234567890,"name":"a"}]'
        )
        assert [http.delete("/widgets/1").status_code for _ in range(2)] == [204, 404]
    assert widgets.items == {}
    assert len({request.client_port for request in api.requests}) == 1


def test_a_newer_route_overrides_an_older_one_for_so_many_requests(api):
    api.on("* /a/{+rest}", lambda request: request.params | request.query)
    api.on("LIST /a/{x}/c", 503, times=1)
    first, second = (httpx.request("LIST", f"{api.url}/a/b%20b/c?q=1") for _ in range(2))
    assert (first.status_code, second.json()) == (503, {"rest": "b b/c", "q": "1"})


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (DROP, httpx.RemoteProtocolError),
        (Reply(body="whole", cut=2), httpx.RemoteProtocolError),
        (Reply(delay=60), httpx.ReadTimeout),
        (Reply(body="slow", trickle=60), httpx.ReadTimeout),
    ],
)
def test_replies_can_break_off_or_stall(api, reply, error):
    api.on("GET /", reply)
    with pytest.raises(error):
        httpx.get(api.url, timeout=httpx.Timeout(30, read=0.2 if error is httpx.ReadTimeout else 30))


def test_a_fault_in_a_handler_reaches_the_test():
    with pytest.raises(KeyError), MockApi() as api:
        api.on("GET /", lambda request: request.query["missing"])
        httpx.get(api.url)


def test_the_tls_api_is_trusted_only_with_its_authority(tls_api, certificate_authority):
    tls_api.on("GET /", 204)
    with pytest.raises(httpx.ConnectError):
        httpx.get(tls_api.url)
    trusting = ssl.create_default_context(cadata=certificate_authority.cert_pem.bytes().decode())
    assert httpx.get(tls_api.url, verify=trusting).status_code == 204
