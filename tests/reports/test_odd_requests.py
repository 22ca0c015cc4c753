"""APIs that want an unusual body, or keep things at another address."""

import base64
from email import message_from_bytes, policy
from types import SimpleNamespace

import pytest

from tests.support.mock_api import MockApi

MAPPING = """
version: 1
provider:
  name: shop
  attributes: {annex_url: string}
  origins: ['{provider.annex_url}']
resources:
  upload:
    path: /uploads
    create: {encoding: multipart}
    update: false
    attributes:
      id: {type: string, computed: true}
      title: string
      file:
        type: object
        returned: never
        attributes: {filename: string, content_type: string, base64: string}
  topics:
    path: /repos/{repo}/topics
    create: {method: PUT, body: self.names}
    read: {path: '/repos/{repo}/topics', select: '{names: @}'}
    update: {body: self.names}
    attributes:
      repo: {type: string, required: true}
      names: {type: list(string), required: true}
  echoed:
    path: /v1/echoed
    update: {body: 'merge(fields, {id: self.id})'}
    attributes:
      id: {type: integer, computed: true}
      name: {type: string, required: true}
  annexed:
    base_url: '{provider.annex_url}'
    path: /annexed
    attributes: &named
      id: {type: string, computed: true}
      name: {type: string, required: true}
  unlisted:
    base_url: UNLISTED
    path: /unlisted
    attributes: *named
"""
CONFIGURATION = """
variable "name" { default = "one" }
resource "shop_upload" "it" {
  title = "Logo"
  file  = { filename = "logo.png", content_type = "image/png", base64 = "BASE64" }
}
resource "shop_topics" "it" {
  repo  = "r"
  names = [var.name, "fixed"]
}
resource "shop_echoed" "it" { name = var.name }
resource "shop_annexed" "it" { name = var.name }
"""
EVERY_BYTE = bytes(range(256)) + b"\r\n--\r\n"


@pytest.fixture(scope="module")
def life(shop, shared_api):
    api, topics = shared_api, []
    api.on("POST /uploads", {"id": "1"})
    api.on("GET /uploads/1", {"id": "1", "title": "Logo"})
    api.on("PUT /repos/r/topics", lambda request: topics.append(request.json) or 204)
    api.on("GET /repos/r/topics", lambda _: topics[-1] if topics else 404)
    echoed = api.collection("/v1/echoed", ids=[7])

    with MockApi() as annex, MockApi() as unlisted:
        annex.collection("/annexed")
        mapping = MAPPING.replace("UNLISTED", unlisted.url)
        configuration = CONFIGURATION.replace("BASE64", base64.b64encode(EVERY_BYTE).decode())
        workspace = shop("terraform", api, mapping, configuration)
        workspace.env["SHOP_ANNEX_URL"] = annex.url
        workspace.apply()
        workspace.write('resource "shop_unlisted" "it" { name = "a" }', "unlisted.tf")
        errors = workspace.apply("-var", "name=two", fails=True).errors

        workspace.write("", "unlisted.tf")
        api.on("* /v1/{+rest}", 410)
        api.collection("/v2/echoed").items.update(echoed.items)
        workspace.install(mapping.replace("/v1/", "/v2/"))
        plan = workspace.plan("-var", "name=two")
    return SimpleNamespace(api=api, topics=topics, annex=annex, unlisted=unlisted, errors=errors, plan=plan)


def test_a_file_goes_as_a_form_part_byte_for_byte(life):
    (request,) = [request for request in life.api.writes if request.path == "/uploads"]
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    parts = message_from_bytes(head + request.body, policy=policy.HTTP).iter_parts()
    found = {
        part.get_param("name", header="Content-Disposition"): (part.get_filename(), part.get_content_type())
        for part in parts
    }
    assert found == {"title": (None, "text/plain"), "file": ("logo.png", "image/png")}
    assert b"\r\n\r\n" + EVERY_BYTE + b"\r\n--" in request.body


def test_a_bare_array_is_the_body(life):
    assert life.topics == [["one", "fixed"], ["two", "fixed"]]


def test_an_updates_body_repeats_the_id(life):
    bodies = [request.json for request in life.api.writes if "echoed" in request.path]
    assert bodies == [{"name": "one"}, {"name": "two", "id": 7}]


def test_a_second_host_is_reached_only_if_origins_lists_it(life):
    assert [str(request) for request in life.annex.writes] == ["POST /annexed", "PUT /annexed/1"]
    (error,) = life.errors
    assert "origins" in error
    assert life.unlisted.requests == []


def test_old_state_gives_an_empty_plan_once_the_mapping_follows_the_api_to_v2(life):
    assert life.plan.actions == {}
    assert "GET /v2/echoed/7" in life.api.log
