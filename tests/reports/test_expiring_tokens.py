"""Credentials that stop working in the middle of an apply."""

import threading

MAPPING = """
version: 1
provider:
  name: shop
  auth: AUTH
resources:
  widget:
    path: /widgets
    attributes:
      id: {type: string, computed: true}
      name: {type: string, required: true}
"""
LOGIN = """
    type: login
    request: {method: POST, path: /login, body: '{user: provider.username, password: provider.password}'}
    token: response.body.session"""
CONFIGURATION = """
resource "shop_widget" "first" { name = "first" }
resource "shop_widget" "rest" {
  count = 5
  name  = "${count.index} after ${shop_widget.first.id}"
}
"""


def test_an_expired_session_causes_one_login_for_all_waiting_requests(shop, api):
    widgets, together = api.collection("/widgets"), threading.Barrier(5)

    @api.route("POST /widgets")
    def expire(request):
        if widgets.items and request.headers["Authorization"] == "Bearer session-token-1":
            together.wait(30)
            return 401
        return None

    api.on("POST /login", lambda _: {"session": f"session-token-{api.log.count('POST /login')}"})
    workspace = shop("terraform", api, MAPPING.replace("AUTH", LOGIN), CONFIGURATION)
    workspace.env |= {"SHOP_USERNAME": "ann", "SHOP_PASSWORD": "open sesame"}
    workspace.apply()

    assert api.log.count("POST /login") == 2
    assert api.log.count("POST /widgets") == 11
    assert len(widgets.items) == len(workspace.state) == 6
    assert "session-token" not in (workspace.directory / "terraform.tfstate").read_text()


def test_a_token_file_is_read_again_after_a_401(shop, api, tmp_path):
    widgets, token = api.collection("/widgets"), tmp_path / "token"
    token.write_text("old-token\n")
    api.on("POST /widgets", lambda _: token.write_text("new-token\n") and None, times=1)
    api.on(
        "* /{+any}", lambda r: None if r.headers["Authorization"][7:] == token.read_text().strip() else 401
    )
    workspace = shop("tofu", api, MAPPING.replace("AUTH", "{type: bearer}"), CONFIGURATION)
    workspace.env["SHOP_TOKEN_FILE"] = str(token)
    workspace.apply()

    assert len(widgets.items) == 6
    used = [request.headers["Authorization"] for request in api.requests]
    assert used == ["Bearer old-token"] * 2 + ["Bearer new-token"] * 11
