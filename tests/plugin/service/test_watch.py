"""The log, the decoded trace and the raw dumps."""

import json
import re
import stat
from concurrent.futures import ThreadPoolExecutor

import msgpack
import pytest

from restprov.values.types import STRING
from tests.support.client import Client, encode
from tests.support.mock_api import DROP, Reply

MAPPING = """
    version: 1
    provider: {name: shop, auth: {type: bearer}}
    resources:
      widget:
        path: /widgets
        list: GET /widgets
        attributes:
          id: {type: string, computed: true}
          name: {type: string, force_new: true}
          pin: {type: string, sensitive: true}
          key: {type: string, computed: true, sensitive: true}
          parts: {type: list(object), attributes: {code: {type: string, write_only: true}}}
      ticket:
        path: /tickets/{code}
        attributes:
          code: {type: string, required: true, sensitive: true}
    ephemeral_resources:
      token:
        open: POST /tokens
        attributes:
          data: {type: map(string), computed: true}
    functions:
      shout: {parameters: [{name: text, type: string}], returns: string, expression: upper(text)}
"""


@pytest.fixture
def widgets(api):
    return api.collection("/widgets", store=lambda item: item | {"key": "hush-key"})


@pytest.fixture
def client(tmp_path, api, widgets, monkeypatch):
    monkeypatch.setenv("RESTPROV_TRACE", str(tmp_path / "trace.jsonl"))
    with Client.of(tmp_path, MAPPING) as client:
        assert client.configure(base_url=api.url, token="hush-token", max_retries=0).ok
        yield client


def traced(folder, rpc):
    records = map(json.loads, (folder / "trace.jsonl").read_text().splitlines())
    return [record for record in records if record["rpc"] == rpc]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_run_is_logged_traced_and_dumped(workspace, api, widgets):
    workspace.install(MAPPING)
    workspace.env |= {
        "SHOP_BASE_URL": api.url,
        "SHOP_TOKEN": "hush-token",
        "TF_LOG_PROVIDER": "DEBUG",
        "RESTPROV_TRACE": "trace.jsonl",
        "TF_LOG_SDK_PROTO_DATA_DIR": "dumps",
    }
    workspace.write('resource "shop_widget" "a" {\n  count = 3\n  pin = "hush-pin"\n}')
    log = workspace.apply().stderr
    assert len(re.findall(r"\[DEBUG\].*restprov: POST /widgets: 201 in \d+ ms", log)) == 3
    assert len(re.findall(r"\[DEBUG\].*restprov: ApplyResourceChange shop_widget: [\d.]+ ms", log)) == 3

    trace, dumps = workspace.directory / "trace.jsonl", workspace.directory / "dumps"
    record = traced(workspace.directory, "ApplyResourceChange")[0]
    assert record["type"] == "shop_widget" and record["ms"] > 0
    assert record["request"]["planned_state"]["id"] == "(unknown)"
    assert record["response"]["new_state"]["pin"] == "(sensitive)"
    exchanges = [(sent["method"], sent["status"]) for sent in record["http"]]
    assert exchanges[-2:] == [("POST", 201), ("GET", 200)]  # The first create of a run also reads the list.
    assert "hush-" not in log + trace.read_text()

    states = [
        msgpack.unpackb(f.read_bytes()) for f in dumps.glob("*_ApplyResourceChange_Response_NewState.msgpack")
    ]
    assert sorted(state["id"] for state in states) == ["1", "2", "3"]
    assert len(list(dumps.glob("*_ApplyResourceChange_Response_Private"))) == 3
    assert {mode(trace), *map(mode, dumps.iterdir())} == {0o600} and mode(dumps) == 0o700


def test_the_trace_says_what_replaces_an_object_and_what_a_stream_gave(tmp_path, client, widgets):
    widget = client.converge("shop_widget", {"name": "a"}).ok
    client.plan("shop_widget", {"name": "b"}, widget)
    assert traced(tmp_path, "PlanResourceChange")[-2]["response"]["requires_replace"] == ["name"]
    widgets.add({})
    list(client.rpc("ListResource", type_name="shop_widget"))
    assert traced(tmp_path, "ListResource")[0]["response"] == {"identity": [{"id": "1"}, {"id": "2"}]}


def test_no_secret_is_in_the_trace_or_log_wherever_it_travels(tmp_path, client, api, monkeypatch, capsys):
    monkeypatch.setenv("TF_LOG", "TRACE")
    api.on(
        "POST /tokens", Reply(200, {"data": {"a": "hush-a"}, "other": "hush-b"}, {"Set-Cookie": "s=hush-c"})
    )
    api.on(
        "PUT /tickets/{code}",
        lambda request: Reply(400, f"{request.path} {request.headers['Authorization']}"),
    )
    widget = client.converge("shop_widget", {"pin": "hush-pin", "parts": [{"code": "hush-code"}]}).ok
    client.converge("shop_widget", None, widget)
    client.converge("shop_widget", {"pin": "hush-pin"})
    client.read_data("shop_widget_list", {})
    list(client.rpc("ListResource", type_name="shop_widget"))
    assert client.converge("shop_ticket", {"code": "hush-ticket/1"}).errors
    client.import_("shop_ticket", "hush-import")
    client.rpc("OpenEphemeralResource", type_name="shop_token")
    client.rpc("CallFunction", name="shout", arguments=[encode(STRING, "hush-f")])
    client.configure(proxy="http://ada:hush-proxy@127.0.0.1:1", headers={"X-Key": "hush-header"})
    trace, log = (tmp_path / "trace.jsonl").read_text(), capsys.readouterr().err
    assert "[ERROR] restprov: ApplyResourceChange: The API refused" in log
    assert "PUT /tickets/(sensitive): 400" in log
    assert re.findall(r"hush-\w*", trace + log, re.IGNORECASE) == []


def test_a_request_without_a_reply_is_traced(tmp_path, client, api):
    api.on("POST /widgets", DROP)
    client.converge("shop_widget", {})
    (record,) = traced(tmp_path, "ApplyResourceChange")
    assert [(sent["status"], sent["response"]) for sent in record["http"] if sent["method"] == "POST"] == [
        (None, None)
    ]
    assert record["diagnostics"][0]["severity"] == "error"


def test_parallel_calls_give_whole_lines_and_files_of_their_own(tmp_path, client, monkeypatch):
    monkeypatch.setenv("TF_LOG_SDK_PROTO_DATA_DIR", str(tmp_path / "dumps"))
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda n: client.validate("shop_widget", {"name": f"{n}" * 9000}), range(50)))
    assert len(traced(tmp_path, "ValidateResourceConfig")) == len(list((tmp_path / "dumps").iterdir())) == 50


def test_a_record_that_cannot_be_written_costs_no_state(tmp_path, client, monkeypatch, capsys):
    monkeypatch.setenv("TF_LOG", "WARN")
    monkeypatch.setenv("RESTPROV_TRACE", str(tmp_path))
    monkeypatch.setenv("TF_LOG_SDK_PROTO_DATA_DIR", str(tmp_path / "mapping.yaml"))
    assert client.converge("shop_widget", {}).ok["id"] == "1"
    assert capsys.readouterr().err.count("[WARN] restprov: ApplyResourceChange couldn't be recorded") == 2
