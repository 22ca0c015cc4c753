"""Ephemeral resources are opened, renewed and closed, whatever becomes of the run."""

import time

import pytest

from tests.support.client import Client, decode, diagnostics, encode
from tests.support.mock_api import Reply
from tests.support.servers import eventually

MAPPING = """
    version: 1
    provider: {name: shop}
    ephemeral_resources:
      token:
        open: POST /tokens
        renew: {path: "/tokens/{id}/renew", warn: response.body.warning}
        close: DELETE /tokens/{id}
        expires_in: response.body.ttl
        attributes: &token
          scope: {type: string, default: read}
          id: {type: string, computed: true, sensitive: false}
          secret: {type: string, computed: true}
      fetched:
        open: GET /credentials
        close: DELETE /tokens/{id}
        attributes: *token
      activated:
        open: [POST /tokens, "POST /tokens/{id}/activate"]
        close: DELETE /tokens/{id}
        attributes: *token
    resources:
      hook:
        path: /hooks
        attributes:
          id: {type: string, computed: true}
          key: {type: string, write_only: true}
"""
CONFIGURATION = """
    ephemeral "shop_token" "t" {}
    resource "shop_hook" "a" { key = ephemeral.shop_token.t.secret }
"""


@pytest.fixture
def tokens(api):
    return api.collection("/tokens", store=lambda item: item | {"secret": f"hush-{item['id']}", "ttl": 300})


@pytest.fixture
def client(tmp_path, api, tokens):
    with Client.of(tmp_path, MAPPING) as client:
        assert client.configure(base_url=api.url).ok
        yield client


def open_(client, name="shop_token"):
    config = encode(client.type_of("ephemeral_resource", name), {})
    return client.rpc("OpenEphemeralResource", type_name=name, config=config)


def then(client, step, opened, name="shop_token"):
    return client.rpc(f"{step}EphemeralResource", type_name=name, private=opened.private)


def test_a_token_feeds_a_write_only_attribute_and_is_renewed_and_closed(workspace, api):
    tokens = api.collection("/tokens", store=lambda item: item | {"secret": f"hush-{item['id']}", "ttl": 0.3})
    hooks = api.collection("/hooks")
    api.on("POST /tokens/{id}/renew", {"ttl": 300, "warning": "capped"})

    @api.route("POST /hooks")
    def outlast_the_token(request):
        eventually(lambda: f"POST /tokens/{request.json['key'].removeprefix('hush-')}/renew" in api.log)

    workspace.install(MAPPING)
    workspace.env["SHOP_BASE_URL"] = api.url
    workspace.write(CONFIGURATION)
    applied = workspace.apply()
    assert hooks.items["1"]["key"] == "hush-2"
    assert "POST /tokens/2/renew" in api.log
    assert any("capped" in warning for warning in applied.warnings)
    assert tokens.items == {}
    assert "hush-" not in applied.output + (workspace.directory / "terraform.tfstate").read_text()


def test_a_token_is_closed_after_a_failed_run(workspace, api, tokens):
    api.on("POST /hooks", lambda request: Reply(400, {"error": f"bad key {request.json['key']}"}))
    workspace.install(MAPPING)
    workspace.env["SHOP_BASE_URL"] = api.url
    workspace.write(CONFIGURATION)
    failed = workspace.apply(fails=True)
    assert "bad key (sensitive)" in failed.errors[0]
    assert api.log.count("POST /tokens") == 2
    assert tokens.items == {}


def test_open_gives_the_result_and_asks_for_renewal_before_it_expires(client, api):
    before = time.time()
    opened = open_(client)
    result = decode(client.type_of("ephemeral_resource", "shop_token"), opened.result)
    assert result == {"scope": "read", "id": "1", "secret": "hush-1"}
    assert api.writes[0].json == {"scope": "read"}
    assert before + 199 <= opened.renew_at.seconds <= time.time() + 200
    assert b"hush" not in opened.private


@pytest.mark.parametrize(("reply", "seconds"), [({"ttl": "30m"}, 1200), (204, 200), ({"ttl": 0}, None)])
def test_a_renewal_sets_the_next_by_its_reply_or_else_as_before(client, api, reply, seconds):
    api.on("POST /tokens/1/renew", reply)
    before = time.time()
    renewed = then(client, "Renew", open_(client))
    assert not renewed.diagnostics
    assert renewed.HasField("renew_at") == bool(seconds)
    assert not seconds or before + seconds - 1 <= renewed.renew_at.seconds <= time.time() + seconds


def test_close_uses_what_the_last_renewal_told_and_happens_once(client, api, tokens):
    api.on("POST /tokens/1/renew", {"id": "next"})
    opened = open_(client)
    then(client, "Renew", opened)
    assert not then(client, "Close", opened).diagnostics  # The API answers 404, so it is gone.
    then(client, "Close", opened)
    client.close()
    assert [line for line in api.log if line.startswith("DELETE")] == ["DELETE /tokens/next"]


def test_a_lease_that_a_get_opened_is_closed(client, api, tokens):
    api.on("GET /credentials", lambda _: tokens.add({}))
    then(client, "Close", open_(client, "shop_fetched"), "shop_fetched")
    assert api.log == ["GET /credentials", "DELETE /tokens/1"]


def test_a_lease_whose_second_step_failed_is_closed_at_the_end(client, api, tokens):
    api.on("POST /tokens/1/activate", Reply(400, {"error": "hush-1 is no good"}))
    (error,) = diagnostics(open_(client, "shop_activated").diagnostics)
    assert "(sensitive) is no good" in error
    client.close()
    assert tokens.items == {}


def test_a_refused_open_leaves_nothing_to_close(client, api):
    api.on("POST /tokens", 403)
    assert "403" in diagnostics(open_(client).diagnostics)[0]
    client.close()
    assert api.log == ["POST /tokens"]


def test_a_reply_without_any_result_is_an_error(client, api):
    api.on("GET /credentials", {"data": {"secret": "hush"}})
    (error,) = diagnostics(open_(client, "shop_fetched").diagnostics)
    assert "id, secret" in error and "hush" not in error


def test_close_still_works_after_ctrl_c(client, tokens):
    opened = open_(client)
    client.stop()
    assert not then(client, "Close", opened).diagnostics
    assert tokens.items == {}


def test_a_lease_that_cant_be_renewed_warns_when_it_nears_its_end(tmp_path, api, tokens):
    with Client.of(tmp_path, MAPPING.replace("renew: {", "# {")) as client:
        client.configure(base_url=api.url)
        opened = open_(client)
        assert not then(client, "Renew", opened).HasField("renew_at")
        assert "expires soon" in diagnostics(then(client, "Close", opened).diagnostics)[0]
