import pytest

from tests.api.shop import error, read

BEARER = {"auth": {"type": "bearer"}}


def test_scalars_fall_back_to_the_environment_and_the_block_wins(connect, api, widgets, monkeypatch):
    for name, value in {"BASE_URL": api.url, "TOKEN": "outer", "MAX_RETRIES": "0", "INSECURE": "1"}.items():
        monkeypatch.setenv(f"SHOP_{name}", value)
    assert read(connect(provider=BEARER, base_url=None)).ok
    monkeypatch.setenv("SHOP_TOKEN_FILE", "absent")
    api.on("GET /widgets/1", 503)
    assert "503" in error(read(connect(provider=BEARER, token="inner")))
    assert [request.headers["Authorization"] for request in api.requests] == ["Bearer outer", "Bearer inner"]


def test_the_mappings_own_arguments_fill_its_base_url_headers_and_query(connect, api, monkeypatch):
    api.collection("/acme/widgets").add({"name": "one"})
    provider = {
        "attributes": {"tenant": {"type": "string", "env": "TENANT"}},
        "base_url": api.url + "/{provider.tenant}",
        "headers": {"X-Tenant": "{provider.tenant}", "X-A": "mapping", "X-B": "mapping"},
        "query": {"tenant": "{provider.tenant}"},
    }
    monkeypatch.delenv("TENANT", raising=False)
    assert "TENANT or SHOP_TENANT" in error(read(connect(provider=provider, base_url=None)))
    monkeypatch.setenv("TENANT", "acme")
    widget, block = {"read": {"headers": {"x-b": "request"}}}, {"x-a": "block", "X-b": "block"}
    assert read(connect(widget, provider, base_url=None, headers=block)).ok
    (request,) = api.requests
    assert request.target == "/acme/widgets/1?tenant=acme"
    assert [request.headers.get_all(n) for n in ("X-Tenant", "X-A", "X-B")] == [
        ["acme"],
        ["block"],
        ["request"],
    ]


@pytest.mark.parametrize(
    ("variable", "value", "said"),
    [
        ("TIMEOUT", "soon", "such as 30s"),
        ("TIMEOUT", "0s", "such as 30s"),
        ("MAX_RETRIES", "-1", "0 or more"),
        ("MAX_RETRIES", "many", "SHOP_MAX_RETRIES"),
        ("RATE_LIMIT", "-2", "requests a second"),
        ("INSECURE", "perhaps", "SHOP_INSECURE"),
        ("PROXY", "socks5://ann:hunter22@127.0.0.1:1", "HTTP URL"),
        ("BASE_URL", "shop.example/api", "https://shop.example/api"),
        ("BASE_URL", "http://ann:hunter22@127.0.0.1:1", "no user, password"),
        ("BASE_URL", "http://127.0.0.1:1?key=hunter22", "no user, password"),
        ("BASE_URL", "http://127.0.0.1:port", "Invalid base URL"),
    ],
)
def test_a_bad_setting_gets_its_remedy(connect, api, monkeypatch, variable, value, said):
    monkeypatch.setenv("SHOP_BASE_URL", api.url)
    monkeypatch.setenv(f"SHOP_{variable}", value)
    text = error(read(connect(base_url=None)))
    assert said in text
    assert "hunter22" not in text
    assert api.requests == []
