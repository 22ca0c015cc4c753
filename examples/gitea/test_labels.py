"""A mapping author's test: restprov.testing, and a stand-in for the API from the standard library.

Outside this repository, add a conftest.py with `pytest_plugins = ["restprov.testing.fixtures"]`.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

MAPPING = Path(__file__).with_name("gitea.yaml")
LABEL = """
    resource "gitea_label" "bug" {
      owner = "acme"
      repo  = "site"
      name  = "bug"
      color = "%s"
    }
"""


@pytest.fixture
def label(workspace):
    """The one label of a server that stores every colour as ff00aa."""
    stored = {}

    class Labels(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            stored.update(sent, id=1, color="ff00aa")
            self.do_GET()

        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(stored).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Labels) as server:
        threading.Thread(target=server.serve_forever).start()
        workspace.env |= {
            "GITEA_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "GITEA_TOKEN": "test-token",
        }
        yield stored
        server.shutdown()


def test_a_colour_differs_by_its_meaning_and_not_by_its_spelling(workspace, label):
    workspace.install(MAPPING)
    workspace.write(LABEL % "#F0A")
    assert workspace.apply().warnings == []
    assert workspace.plan().actions == {}

    label["color"] = "00ff00"
    assert workspace.plan().changed == {"gitea_label.bug": {"color"}}


def test_a_colours_name_is_refused_before_any_request(workspace):
    workspace.install(MAPPING)
    workspace.write(LABEL % "red")

    [error] = workspace.validate(fails=True).errors

    assert error.line == 'color = "red"'
