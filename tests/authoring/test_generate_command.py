"""`restprov generate` as a user runs it, and with documents that are odd or hostile."""

import json
import os
import random
import subprocess
import sys
from dataclasses import replace

import pytest
import yaml

from restprov.authoring.generate.description.api import describe, read_description
from restprov.authoring.generate.draft import draft_mapping
from restprov.authoring.generate.selection import Selection
from restprov.cli.main import main
from restprov.mapping.loader import load_mapping
from restprov.values.diagnostics import Diagnostic
from tests.support.openapi import (
    ID,
    INTEGER,
    STRING,
    Drafted,
    array,
    crud,
    document,
    operation,
    parameter,
    record,
    ref,
    save,
)

WIDGET = record("name", id=ID, name={**STRING, "description": "Désignation"}, colour=STRING)
SPEC = document(crud(WIDGET) | {"/health": {"get": operation()}})
HOSTILE = [
    "a\nresources: {}\n#",
    "{provider.token}",
    "}{",
    "'\"\\`",
    "x: [1], *a &b !c",
    "\x1b[2J\x85\u2028\ufeff",
    "null",
    "0x1F",
    "a || `true`",
    " \U0001f600 ",
]


def test_the_draft_goes_to_stdout_and_the_summary_to_stderr(tmp_path, capsys):
    assert main(["generate", str(save(tmp_path, SPEC)), "--name", "my-shop"]) == 0
    draft, summary = capsys.readouterr()
    assert yaml.safe_load(draft)["provider"]["name"] == "my-shop"
    assert (
        summary
        == "Skipped, as the document doesn't say what it gives:\n  /health\nDrafted 1 resource: widget\n"
    )


def test_the_folder_of_the_output_is_made(tmp_path):
    output = tmp_path / "new" / "folder" / "shop.yaml"
    assert main(["generate", str(save(tmp_path, SPEC)), "--output", str(output)]) == 0
    assert "widget:" in output.read_text(encoding="utf-8")


def test_a_file_is_overwritten_only_with_force(tmp_path, capsys):
    output = tmp_path / "shop.yaml"
    output.write_text("mine")
    command = ["generate", str(save(tmp_path, SPEC)), "--output", str(output)]
    assert main(command) == 1
    assert "--force" in capsys.readouterr().err
    assert output.read_text() == "mine"
    assert main([*command, "--force"]) == 0
    assert "widget:" in output.read_text(encoding="utf-8")


def test_force_lists_what_the_new_draft_breaks_and_a_thin_file_keeps_its_edits(tmp_path, capsys):
    def regenerate(paths):
        spec, draft = save(tmp_path, document(paths)), tmp_path / "draft.yaml"
        assert main(["generate", str(spec), "--output", str(draft), "--force"]) == 0
        return capsys.readouterr().err.partition("existing configurations or state")[2].splitlines()

    def widget(*required, **fields):
        return record(*required, id=ID, name=STRING, **fields)

    limited = {"tier": {"enum": ["a", "b"]}, "code": {**STRING, "maxLength": 5}}
    old = widget(size=INTEGER, zone=STRING, note=STRING, style=record(colour=STRING), **limited)
    listing = operation(reply=array(old))
    paths = crud(old, listing=listing) | crud(WIDGET, path="/gadgets", listing=listing)
    assert regenerate(paths) == []
    assert regenerate(paths | crud(WIDGET, path="/parts")) == ["."]

    limited = {"tier": {"enum": ["a", "c"]}, "code": {**STRING, "maxLength": 9}}
    new = widget("name", size=STRING, zone=STRING, extra=STRING, style=record(shade=STRING), **limited)
    update = {
        **new,
        "properties": {name: field for name, field in new["properties"].items() if name != "zone"},
    }
    assert regenerate(crud(new, new, update) | crud(WIDGET, path="/parts", placeholder="name"))[:-1] == [
        ":",
        "  shop_widget.name: it is now required",
        "  shop_widget.size: its type is string and was integer",
        "  shop_widget.zone: a change now replaces the object",
        "  shop_widget.note: it is removed",
        "  shop_widget.style.colour: it is removed",
        '  shop_widget.tier: its values are limited by an enum without ["b"]',
        "  shop_gadget: it is removed, so state that holds one can't be planned",
        "  shop_part: its identity is name and was id",
        "  shop_part: it is read from /parts/{name} and was from /parts/{id}",
        "  shop_part.name: a change now replaces the object",
        "  data.shop_widget_list: it is removed",
    ]
    thin = tmp_path / "shop.yaml"
    thin.write_text("extends: draft.yaml\nresources: {widget: {attributes: {size: {compare: echo}}}}")
    size = load_mapping(thin).resources["shop_widget"].attribute("size")
    assert (str(size.type), size.compare) == ("string", "echo")


def test_a_description_need_not_come_from_a_file(tmp_path):
    from_file, from_data = read_description(save(tmp_path, SPEC)), describe(SPEC, tmp_path / "none")
    assert draft_mapping(from_data, None, Selection()) == draft_mapping(from_file, None, Selection())


def test_the_maker_of_a_description_may_add_notes_guesses_and_a_prefix(tmp_path):
    paths = crud(WIDGET)
    paths["/widgets"]["post"]["x-restprov-guesses"] = ["no create was seen."]
    key = {"type": "apiKey", "in": "header", "name": "Authorization", "x-restprov-prefix": "Key "}
    description = replace(
        describe(document(paths, security={"key": key}), tmp_path), notes=["From\nreplies."]
    )
    text = draft_mapping(description, None, Selection()).text
    assert "#\n# From replies.\nversion: 1" in text and "# Guess: no create was seen.\n  widget:" in text
    assert yaml.safe_load(text)["provider"]["auth"]["prefix"] == "Key "


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        (["a list"], [], "isn't an OpenAPI"),
        ({"swagger": "1.2"}, [], "isn't an OpenAPI"),
        (document({}), [], "found nothing to draft"),
        (SPEC, ["--include", "widgts"], "No path or tag matches 'widgts'"),
    ],
)
def test_a_run_that_drafts_nothing_says_why_and_writes_nothing(tmp_path, capsys, spec, options, message):
    assert (
        main(["generate", str(save(tmp_path, spec)), "--output", str(tmp_path / "out.yaml"), *options]) == 1
    )
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out.yaml").exists()


def test_the_draft_is_the_same_in_every_process_and_however_the_document_was_saved(tmp_path):
    windows = tmp_path / "my api.yaml"
    text = yaml.safe_dump(json.loads(json.dumps(SPEC)), sort_keys=False, allow_unicode=True)
    windows.write_text(text, encoding="utf-16", newline="\r\n")
    first, second = (
        subprocess.run(
            [sys.executable, "-m", "restprov", "generate", file],
            env={**os.environ, "PYTHONHASHSEED": seed, "PYTHONIOENCODING": "ascii"},
            capture_output=True,
            check=True,
        ).stdout
        for seed, file in (("1", save(tmp_path, SPEC)), ("2", windows))
    )
    assert first == second
    assert "Désignation" in first.decode()


def test_references_reach_local_files_and_never_the_network(tmp_path, api):
    (tmp_path / "my models").mkdir()
    remote, missing = f"{api.url}/size.json", "absent.json#/Shape"
    widget = record(id=ID, colour={"$ref": "../openapi.json#/x~1colour"}, size={"$ref": remote})
    widget["properties"]["shape"] = {"$ref": missing}
    save(tmp_path / "my models", {"Widget": widget}, "widget.json")
    spec = document(crud({"$ref": "my%20models/widget.json#/Widget"}), **{"x/colour": STRING})
    drafted = Drafted(tmp_path, spec)
    assert [drafted.attributes()[name] for name in ("colour", "size", "shape")] == [
        "string",
        "dynamic",
        "dynamic",
    ]
    assert drafted.unfollowed.keys() == {remote, missing}
    assert api.requests == []


@pytest.mark.parametrize("text", HOSTILE)
def test_the_documents_text_stays_text(tmp_path, text):
    widget = record(id=ID, **{text: {"enum": [text], "description": text}})
    paths = crud(record(**{text: widget}), path="/widgets")
    paths["/widgets"]["post"]["parameters"] = [parameter(text, schema={"default": "{a}"}, required=True)]
    drafted = Drafted(tmp_path, document(paths, info={"title": text}, servers=[{"url": text}]))
    assert list(drafted.resources) == ["widget"]
    assert list(drafted.provider) == ["name", "headers", "attributes"]
    assert drafted.requests()["create"]["query"] == {text: "{{a}}"}
    (attribute,) = (value for name, value in drafted.attributes().items() if name != "id")
    assert json.loads(attribute["field"]) == json.loads(drafted.requests()["select"]) == text
    assert attribute["validate"] == {"enum": [text]}


def test_a_stray_brace_or_space_in_a_path_is_encoded(tmp_path):
    drafted = Drafted(tmp_path, document(crud(WIDGET, path="/a b}/{provider.token}/widgets")))
    assert drafted.requests("a_b_widget") == {"path": "/a%20b%7D/{provider_token}/widgets"}


def _damage(value, chance):
    if chance.random() < 0.015:
        return chance.choice([None, True, 7, 0.5, [], {}, [None], ref("Widget"), {"$ref": "#"}, *HOSTILE])
    if isinstance(value, list):
        return [_damage(item, chance) for item in value]
    if isinstance(value, dict):
        keys = [chance.choice(HOSTILE) if chance.random() < 0.015 else key for key in value]
        return {key: _damage(item, chance) for key, item in zip(keys, value.values(), strict=True)}
    return value


def test_a_damaged_document_gives_a_valid_draft_or_a_clear_refusal(tmp_path):
    name = {**STRING, "pattern": "^a", "maxLength": 5, "default": "a"}
    schemas = {
        "Widget": record("name", id=ID, name=name, parts=array(record(of=ref("Widget"), token=STRING)))
    }
    listing = operation(
        reply=record(items=array(ref("Widget")), next=STRING), parameters=[parameter("limit")]
    )
    paths = crud(ref("Widget"), listing=listing, method="patch")
    paths |= crud(
        ref("Widget"), record(name=name), path="/shops/{id}/parts", placeholder="name", listing=listing
    )
    job = record(id=STRING, status={"enum": ["done", "failed"]})
    rule = record("port", port=INTEGER, to=record(id=INTEGER))
    wall = record(
        id=ID,
        size=INTEGER,
        host=INTEGER,
        rules=array(rule),
        users=array(STRING),
        state={"enum": ["creating"]},
    )
    paths |= crud(wall, record(size=INTEGER, host=INTEGER), record(label=STRING), path="/walls")
    bodies = {"resize": record(size=INTEGER), "attach": record("host", host=INTEGER), "detach": None}
    for action, body in (bodies | {"add_rule": rule, "remove_rule": rule}).items():
        paths[f"/walls/{{id}}/{action}"] = {"post": operation(body, record(job=job))}
    paths["/walls/{id}/users/{name}"] = {"put": operation(), "delete": operation()}
    paths["/jobs/{id}"] = {"get": operation(reply=job, parameters=[parameter("verbose")])}
    paths["/settings"] = {"get": operation(reply=record(name=name)), "patch": operation(record(name=name))}
    spec = document(paths, schemas, {"key": {"type": "apiKey", "in": "header", "name": "Authorization"}})
    drafts = 0
    for seed in range(60):
        try:
            drafts += bool(Drafted(tmp_path, _damage(spec, random.Random(seed))).resources)
        except Diagnostic as problem:
            assert "isn't an OpenAPI" in str(problem), f"seed {seed}"
    assert drafts > 45
