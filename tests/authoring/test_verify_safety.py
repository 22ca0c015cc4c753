"""verify asks first, keeps off what isn't its own, cleans up, and shows no secret."""

import os
import pty
import signal
import subprocess
import sys
import threading

import pytest

from tests.support.mock_api import DROP, Reply
from tests.support.verifying import RENAME, widget

BY_NAME = {"path": "/widgets/{name}", "base": "name: {type: string, required: true}\nsize: integer"}
FAMILY = """
version: 1
provider: {name: shop}
resources:
  org:
    path: /orgs
    attributes: &named
      id: {type: string, computed: true}
      name: {type: string, required: true}
  repo:
    path: /repos
    attributes: *named
"""
FAMILY_SAMPLES = "org: {create: {name: acme}}\nrepo: {create: {name: '{org.name}'}, update: {name: two}}"


def by_name(api):
    widgets = api.collection("/widgets", key="name")
    api.on("PUT /widgets/{id}", lambda request: widgets.add(request.json | {"name": request.params["id"]}))
    return widgets


@pytest.fixture
def command(api, tmp_path):
    """Starts verify as a process, on the two resources of FAMILY."""
    (tmp_path / "mapping.yaml").write_text(FAMILY)
    (tmp_path / "samples.yaml").write_text(FAMILY_SAMPLES)
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}

    def start(*options, python=(), **streams):
        return subprocess.Popen(
            [sys.executable, *python, "-m", "restprov", "verify", "mapping.yaml", "samples.yaml", *options],
            cwd=tmp_path,
            env=environment | {"SHOP_BASE_URL": api.url, "TERM": "xterm"},
            text=True,
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
        )

    return start


def test_without_a_terminal_or_yes_nothing_is_sent(command, api):
    process = command()
    _, errors = process.communicate()

    assert process.returncode == 1
    assert api.url in errors
    assert "--yes" in errors
    assert api.requests == []


@pytest.mark.parametrize(("answer", "status"), [("\n", 1), ("y\n", 0)])
def test_on_a_terminal_it_asks_and_uses_colour(command, api, answer, status):
    api.collection("/orgs"), api.collection("/repos")
    ours, theirs = pty.openpty()
    process = command(stdin=theirs, stdout=theirs)
    os.write(ours, answer.encode())
    _, errors = process.communicate()

    assert (process.returncode, bool(api.writes)) == (status, not status)
    assert "Go ahead?" in errors
    assert (b"\x1b[32mok" in os.read(ours, 65536)) == (not status)
    os.close(ours), os.close(theirs)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_a_create_still_deletes_everything_in_reverse(command, api, number):
    orgs, repos = api.collection("/orgs"), api.collection("/repos")
    arrived, signalled = threading.Event(), threading.Event()
    api.on("POST /repos", lambda _: arrived.set() or (signalled.wait(30) and None))
    process = command("--yes")
    assert arrived.wait(30)
    process.send_signal(number)
    assert any("Interrupted" in line for line in process.stderr)
    signalled.set()
    output, _ = process.communicate()

    assert process.returncode == 128 + number
    assert [str(r) for r in api.writes] == ["POST /orgs", "POST /repos", "DELETE /repos/1", "DELETE /orgs/1"]
    assert orgs.items == repos.items == {}
    assert "Left behind" not in output


def test_a_second_signal_gives_up_and_lists_what_is_left(command, api):
    api.collection("/orgs"), api.collection("/repos")
    waiting = {method: threading.Event() for method in ("PUT", "DELETE")}
    for method, event in waiting.items():
        busy = Reply(429, None, {"Retry-After": "1" if method == "PUT" else "60"})
        api.on(f"{method} /repos/1", lambda _, event=event, busy=busy: event.set() or busy)
    process = command("--yes")
    for event in waiting.values():
        assert event.wait(30)
        process.send_signal(signal.SIGINT)
    output, _ = process.communicate(timeout=30)

    assert 'Left behind:\n  shop_org "1" wasn\'t deleted\n  shop_repo "1" wasn\'t deleted' in output


def test_closed_output_does_not_stop_the_deletes_and_the_plugin_is_not_imported(command, api):
    orgs, repos = api.collection("/orgs"), api.collection("/repos")
    process = command("--yes")
    process.stdout.close(), process.stderr.close()
    process.wait()
    _, imports = command("--yes", python=("-X", "importtime")).communicate()

    assert api.log.count("POST /repos") == 2
    assert orgs.items == repos.items == {}
    assert "restprov.lifecycle" in imports
    assert "restprov.plugin" not in imports
    assert "grpc" not in imports


@pytest.mark.parametrize("keys", ["", "adopt: true"])
def test_an_object_with_the_samples_name_is_never_written(verify, api, keys):
    by_name(api).add({"name": "one", "size": 5})
    result = verify(widget(keys=keys, **BY_NAME), "widget: {create: {name: one, size: 1}}")

    assert result.status == 1
    assert 'shop_widget "one" was there before' in result.out
    assert api.writes == []


@pytest.mark.parametrize(
    ("keys", "stored_as"),
    [("read: list", "ONE"), ("read: list", "one"), ("read: GET /wrong/{name}", "one")],
)
def test_an_old_object_that_a_wrong_mapping_would_miss_is_never_written(verify, api, keys, stored_as):
    by_name(api).add({"name": stored_as})
    second_page = [{"name": stored_as}]
    first_page = Reply(200, [{"name": "other"}], {"Link": '</widgets?page=2>; rel="next"'})
    api.on("GET /widgets", lambda request: second_page if request.query else first_page)
    result = verify(widget(keys=keys, **BY_NAME), "widget: {create: {name: one}}")

    assert "was there before" in result.out
    assert api.writes == []


def test_a_replacement_does_not_take_a_name_that_is_in_use(verify, api):
    widgets = by_name(api)
    theirs = widgets.add({"name": "two", "size": 5})
    result = verify(widget(**BY_NAME))

    assert result.failed == ["update"]
    assert [str(request) for request in api.writes] == ["PUT /widgets/one", "DELETE /widgets/one"]
    assert widgets.items == {"two": theirs}


def test_an_update_that_replaces_deletes_both_objects(verify, api):
    widgets = by_name(api)

    assert verify(widget(**BY_NAME)).status == 0
    assert [request.path[9:] for request in api.writes] == ["one", "one", "two", "two"]
    assert widgets.items == {}


@pytest.mark.parametrize("keys", ["", "list: {}"])
def test_an_old_object_that_matches_only_the_required_values_is_not_deleted(verify, api, keys):
    widgets = api.collection("/widgets")
    theirs = widgets.add({"kind": "mail"})
    api.on("POST /widgets", lambda request: None if "address" in request.json else theirs)
    base = "id: {type: string, computed: true}\nkind: {type: string, required: true}\naddress: string"
    samples = "widget: {create: {kind: mail, address: restprov-a}}"
    result = verify(widget(keys=keys, base=base), samples, ("--yes", "--fix"))

    assert widgets.items == {"1": theirs}
    assert not [request for request in api.writes if request.path == "/widgets/1"]
    assert 'answered with the older shop_widget "1"' in result.out


def test_a_name_that_cannot_be_checked_is_not_written(verify, api):
    api.on("GET /widgets/{name}", Reply(400, {"message": "no such widget"}))
    result = verify(widget(**BY_NAME))

    assert result.fixes == ["give widget `gone: [404, 410, 400]`"]
    assert api.writes == []


def test_an_old_object_that_a_create_answers_with_is_left_alone(verify, api):
    widgets = api.collection("/widgets")
    theirs = widgets.add({"name": "one"})
    api.on("POST /widgets", theirs)
    mapping = widget("size: {type: integer, sent: update}", "list: {}")
    result = verify(mapping, "widget: {create: {name: one, size: 1}}")

    assert "The create answered with an existing shop_widget" in result.out
    assert {str(request) for request in api.writes} == {"POST /widgets"}


@pytest.mark.parametrize("keys", ["", "list: GET /nowhere"])
@pytest.mark.parametrize("wrap", [dict, lambda item: {"data": item}], ids=["bare", "misread"])
def test_without_a_list_a_create_that_gives_one_id_twice_is_left_alone(verify, api, keys, wrap):
    widgets = api.collection("/widgets")
    theirs = widgets.add({"name": "one"})
    api.on("POST /widgets", wrap(theirs))
    api.on("GET /nowhere", 500)
    result = verify(
        widget("size: {type: integer, sent: update}", keys), "widget: {create: {name: one, size: 1}}"
    )

    assert result.failed == ["create"]
    assert {str(request) for request in api.writes} == {"POST /widgets"}
    assert f'Left behind:\n  shop_widget "{1 if wrap is dict else "<id>"}" may' in result.out


def test_the_second_object_of_a_repeated_create_is_deleted(verify, api):
    widgets = api.collection("/widgets")
    api.on("POST /widgets", lambda request: widgets.add(request.json))
    result = verify(widget())

    assert result.status == 0
    assert api.log.count("POST /widgets") == 2
    assert widgets.items == {}
    assert "Left behind" not in result.out


@pytest.mark.parametrize(("second", "is_ours"), [(409, True), (503, False), (DROP, False)])
def test_only_a_refusal_of_the_repeated_create_shows_that_the_first_was_new(verify, api, second, is_ours):
    widgets = api.collection("/widgets")
    api.on("POST /widgets", second)
    api.on("POST /widgets", lambda request: widgets.add(request.json), times=1)
    result = verify(widget())

    assert (result.status == 0, widgets.items == {}) == (is_ours, is_ours)
    assert ('shop_widget "1" may be somebody' in result.out) != is_ours


def test_the_list_is_read_once_before_a_create_which_then_is_not_repeated(verify, api):
    widgets = api.collection("/widgets")
    api.on("POST /widgets", lambda request: widgets.add(request.json))
    verify(widget(keys="list: {}"))

    assert api.log[:3] == ["GET /widgets", "POST /widgets", "GET /widgets/1"]


def test_a_list_by_post_is_not_taken_for_the_create(verify, api):
    widgets = api.collection("/widgets")
    api.on("POST /search", widgets.list)

    assert verify(widget(keys="list: POST /search")).status == 0
    assert api.log.count("POST /widgets") == 1


@pytest.mark.parametrize("keys", ["", "list: {}"])
def test_a_jobs_id_does_not_lead_to_the_object_that_has_it(verify, api, keys):
    widgets = api.collection("/widgets")
    theirs = widgets.add({"name": "theirs"})
    api.on("POST /widgets", lambda request: widgets.add(request.json) and Reply(202, {"id": "1"}))
    result = verify(widget(keys=keys))

    assert widgets.items["1"] == theirs
    assert ("2" in widgets.items) == ('shop_widget "<id>" may exist' in result.out) == (not keys)


def test_a_gateways_404_page_does_not_show_that_the_object_is_gone(verify, api):
    api.collection("/widgets")
    page = Reply(404, "<html><body>No route</body></html>", {"Content-Type": "text/html"})
    api.on("DELETE /widgets/1", lambda _: api.on("GET /{+any}", page) or 204)
    result = verify(widget())

    assert (result.failed, result.fixes) == (["gone"], [])
    assert 'shop_widget "1" may still exist' in result.out


def test_the_object_of_a_lost_reply_is_found_in_the_list_and_deleted(verify, api):
    widgets = api.collection("/widgets")
    twin = widgets.add({"name": "one"})
    api.on("POST /widgets", lambda request: widgets.create(request) and DROP)
    result = verify(widget(keys="list: {}"))

    assert result.failed == ["create"]
    assert widgets.items == {"1": twin}
    assert "Left behind" not in result.out


def test_the_object_of_a_lost_reply_is_listed_where_nothing_can_find_it(verify, api):
    api.on("POST /widgets", DROP)

    assert 'Left behind:\n  shop_widget "<id>" may exist' in verify(widget()).out


def test_the_object_of_a_failed_job_is_deleted(verify, api):
    widgets = api.collection("/widgets")
    result = verify(widget(keys="create: [POST /widgets, 'POST /widgets/{id}/start']"))

    assert result.failed == ["create"]
    assert widgets.items == {}


def test_a_failed_sample_skips_those_that_refer_to_it(verify, api):
    api.on("POST /orgs", Reply(403, {"message": "not allowed"}))
    result = verify(FAMILY, FAMILY_SAMPLES)

    assert result.status == 1
    assert "not allowed" in result.out
    assert "Not tried: repo." in result.out
    assert "Left behind" not in result.out


def test_a_refused_delete_is_listed_and_the_others_go_on(verify, api):
    orgs, _ = api.collection("/orgs"), api.collection("/repos")
    api.on("DELETE /repos/1", 409)
    result = verify(FAMILY, FAMILY_SAMPLES)

    assert result.failed == ["delete"]
    assert 'Left behind:\n  shop_repo "1" wasn\'t deleted\n\n' in result.out
    assert orgs.items == {}


def test_a_refused_delete_is_sent_again_once_the_others_are_gone(verify, api):
    orgs, repos = api.collection("/orgs"), api.collection("/repos")
    api.on("DELETE /repos/1", lambda _: 409 if orgs.items else None)
    result = verify(FAMILY, FAMILY_SAMPLES)

    assert (result.failed, repos.items) == (["delete"], {})
    assert "Left behind" not in result.out


@pytest.mark.parametrize(
    ("status", "step", "said"), [(204, "gone", "may still exist"), (404, "delete", "wasn't deleted")]
)
def test_a_delete_that_does_nothing_is_listed(verify, api, status, step, said):
    api.collection("/widgets")
    api.on("DELETE /wrong/{id}", status)
    result = verify(widget(keys="delete: DELETE /wrong/{id}"))

    assert (result.failed, result.fixes) == ([step], [])
    assert f'shop_widget "1" {said}' in result.out


def test_an_object_that_cannot_be_deleted_is_announced_and_listed(verify, api):
    api.collection("/widgets")
    result = verify(widget(keys="delete: false"))

    assert result.status == 0
    assert "these will stay: widget" in result.err
    assert 'shop_widget "1" stays' in result.out


def test_no_secret_is_shown(verify, api, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "provider-token")
    widgets = api.collection("/widgets", store=lambda item: item | {"key": "api-made-key", "pin": "rehashed"})
    api.on("DELETE /widgets/1", lambda r: Reply(400, f"{r.headers['Authorization']} {widgets.items}\x1b[2J"))
    attributes = """
        pin: {type: string, sensitive: true}
        password: {type: string, write_only: true}
        key: {type: string, computed: true, sensitive: true}"""
    mapping = widget(attributes).replace("{name: shop}", "{name: shop, auth: {type: bearer}}")
    result = verify(mapping, "widget: {create: {name: n, pin: sample-pin, password: sample-password}}")

    assert result.failed == ["read", "delete"]
    assert "(sensitive)" in result.out
    for secret in ("provider-token", "api-made-key", "rehashed", "sample-pin", "sample-password", "\x1b"):
        assert secret not in result.out + result.err


def test_a_missing_base_url_names_its_variable(verify, monkeypatch):
    monkeypatch.delenv("SHOP_BASE_URL")
    result = verify(widget(), RENAME)

    assert result.status == 1
    assert "SHOP_BASE_URL" in result.err


@pytest.mark.parametrize(
    "attribute",
    ["allowed_hosts: list(string)", "smtp_password: {type: string, sensitive: true, returned: never}", ""],
)
def test_a_repair_makes_up_no_setting_that_could_lock_it_out_or_not_be_restored(verify, api, attribute):
    field = attribute.partition(":")[0] or "unmapped"
    api.on("GET /settings", {"title": "Theirs"})
    api.on("PUT /settings", Reply(400, {field: ["This field is required."]}))
    keys = "adopt: true\ndelete: false\ncreate: PUT /settings\nread: GET /settings\nupdate: PUT /settings"
    mapping = widget(f"title: string\n{attribute}", keys, path="/settings", base="")
    verify(mapping, "widget: {create: {title: restprov-a}}", ("--yes", "--fix", "--settings"))

    assert api.writes and not any(field in request.json for request in api.writes)


def test_the_token_in_an_argument_for_a_whole_header_is_masked_by_itself(verify, api, monkeypatch):
    monkeypatch.setenv("SHOP_AUTHORIZATION", "Bearer s3cr3tT0kenValue99")
    api.on("POST /widgets", Reply(401, {"message": "s3cr3tT0kenValue99 has expired"}))
    keys = "headers: {Authorization: '{provider.authorization}'}"
    keys += ", attributes: {authorization: {type: string, sensitive: true}}"
    result = verify(widget().replace("{name: shop}", f"{{name: shop, {keys}}}"))

    assert "(sensitive) has expired" in result.out


MAIL = """
version: 1
provider: {name: shop}
resources:
  board:
    path: /boards
    attributes: {id: &computed {type: string, computed: true}, org: *computed, title: string}
  org: {path: /org, adopt: true, delete: false, read: GET /org, attributes: {slug: *computed, title: string}}
  mail:
    path: /orgs/{org}/mail
    read: GET /orgs/{org}/mail
    adopt: true
    delete: false
    attributes: {org: {type: string, required: true}, password: {type: string, returned: never}}
"""


@pytest.mark.parametrize("reference", ["board.org", "org.slug"])
def test_a_path_is_not_our_own_for_a_reference_to_what_was_there_before(verify, api, reference):
    first = f"{reference.partition('.')[0]}: {{create: {{title: a}}}}\n"
    result = verify(MAIL, first + f"mail: {{create: {{org: '{{{reference}}}', password: made-up}}}}")

    assert 'no read shows "password", so it couldn\'t be restored' in result.err
    assert api.requests == []
