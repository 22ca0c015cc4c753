"""`restprov serve --debug`, with the real CLIs and grpcurl."""

import base64
import json
import shlex
import signal
import stat
import subprocess
from pathlib import Path

import grpc
import pytest

from tests.plugin.running import CHANNEL_OPTIONS, PATIENCE, SCRIPTS, listening_sockets, status_of
from tests.support import tools
from tests.support.mock_api import MockApi

MAPPING = """\
version: 1
provider: {name: shop}
resources:
  widget:
    path: /widgets
    attributes:
      id: {type: string, computed: true}
      name: string
"""


class Debugger:
    def __init__(self, folder):
        self.mapping = folder / "shop.yaml"
        self.mapping.write_text(MAPPING)
        self.env_file = folder / ".env"
        self.env_file.write_text("KEPT=1\nTF_REATTACH_PROVIDERS=stale\nLAST=2")
        self.process = subprocess.Popen(
            [
                SCRIPTS / "restprov",
                "serve",
                "--mapping",
                self.mapping,
                "--debug",
                "--env-file",
                self.env_file,
            ],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.printed = self.process.stdout.readline()
        self.reattach = shlex.split(self.printed)[1].removeprefix("TF_REATTACH_PROVIDERS=")
        self.socket = Path(json.loads(self.reattach)["local/restprov/shop"]["Addr"]["String"])

    def grpcurl(self, *words, request=None):
        data = ["-d", json.dumps(request)] if request else []
        command = [tools.program("grpcurl"), "-plaintext", *data, f"unix://{self.socket}", *words]
        return subprocess.check_output(command, text=True, timeout=PATIENCE)

    def call(self, method, **request):
        return json.loads(self.grpcurl(f"tfplugin6.Provider/{method}", request=request))


@pytest.fixture
def debugger(tmp_path):
    debugger = Debugger(tmp_path)
    with debugger.process:
        yield debugger
        debugger.process.terminate()


def as_json(**attributes):
    return {"json": base64.b64encode(json.dumps(attributes).encode()).decode()}


def test_it_serves_run_after_run_with_aliases_apart_and_edits_picked_up(debugger, workspace, api):
    workspace.require("shop", "local/restprov/shop")
    workspace.env["TF_REATTACH_PROVIDERS"] = debugger.reattach
    with MockApi() as other:
        here, there = api.collection("/widgets"), other.collection("/widgets")
        workspace.write(f"""
            provider "shop" {{ base_url = "{api.url}" }}
            provider "shop" {{
              alias    = "other"
              base_url = "{other.url}"
            }}
            resource "shop_widget" "a" {{ name = "here" }}
            resource "shop_widget" "b" {{
              provider = shop.other
              name     = "there"
            }}
        """)
        workspace.apply()
        assert [made.items["1"]["name"] for made in (here, there)] == ["here", "there"]
        assert workspace.plan().actions == {}
        debugger.mapping.write_text(MAPPING + "      colour: {type: string, default: red}\n")
        assert workspace.plan().changed == {"shop_widget.a": {"colour"}, "shop_widget.b": {"colour"}}


def test_grpcurl_lists_and_describes_without_a_proto_file(debugger):
    services = debugger.grpcurl("list").split()
    assert {"tfplugin6.Provider", "plugin.GRPCController", "grpc.health.v1.Health"} <= set(services)
    assert "rpc PlanResourceChange" in debugger.grpcurl("describe")
    assert "bytes msgpack = 1;" in debugger.grpcurl("describe", "tfplugin6.DynamicValue")


def test_grpcurl_configures_in_one_call_and_reads_in_a_later_one(debugger, api):
    api.collection("/widgets").add({"name": "Sprocket"})
    schema = debugger.call("GetProviderSchema")
    unset = {attribute["name"]: None for attribute in schema["provider"]["block"]["attributes"]}
    assert debugger.call("ConfigureProvider", config=as_json(**unset | {"base_url": api.url})) == {}
    assert debugger.grpcurl("plugin.GRPCController/Shutdown").strip() == "{}"
    read = debugger.call("ReadDataSource", type_name="shop_widget", config=as_json(id="1", name=None))
    assert b"Sprocket" in base64.b64decode(read["state"]["msgpack"])


def test_only_its_user_can_reach_it(debugger):
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (debugger.socket.parent, debugger.socket)]
    assert modes == [0o700, 0o600]
    port, private = listening_sockets(debugger.process.pid)
    assert private == f"unix:{debugger.socket}"
    with grpc.insecure_channel(port, CHANNEL_OPTIONS) as channel:
        for path in (
            "/tfplugin6.Provider/GetProviderSchema",
            "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
        ):
            assert status_of(channel, path) == grpc.StatusCode.UNAUTHENTICATED


def test_ctrl_c_stops_it_and_takes_its_line_out_of_the_env_file(debugger):
    assert debugger.env_file.read_text() == "KEPT=1\nLAST=2\n" + debugger.printed.removeprefix("export ")
    debugger.process.send_signal(signal.SIGINT)
    assert debugger.process.wait(PATIENCE) == 0
    assert "Traceback" not in debugger.process.stderr.read()
    assert debugger.env_file.read_text() == "KEPT=1\nLAST=2\n"
    assert not debugger.socket.parent.exists()
