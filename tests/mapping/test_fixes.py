"""An error's fix is one that can be followed."""

import json

import pytest

WIDGET = "path: /w\nattributes: {id: {type: string, computed: true}}\n"


@pytest.mark.parametrize(
    ("keys", "fix"),
    [
        ("auth: basic", "write a map, such as {type: basic}"),
        ("auth: token", "write a map, such as {type: bearer}"),
        ("read: {auth: false}", "write a map, such as {type: none}"),
        ("list: {paginate: page}", "write a map, such as {type: page}"),
        ("timeouts: 10m", "write a map with keys such as create, read, update, delete"),
        ("read:\n  query:", "write a map, or remove the key"),
        ("read: {query: [a]}", "write a map by name, with one `NAME: ...` to a line"),
        ("auth: {type: bearer, prefix: 'token '}", 'write "type: api_key", whose default is the same header'),
        (r'description: "\ud83d\ude00"', r'as one escape such as "\U0001F600"'),
    ],
)
def test_an_error_says_what_to_write(files, keys, fix):
    [error] = files.errors(files.around(WIDGET + keys))
    assert error.endswith(fix)


@pytest.mark.parametrize("name", ["m.json", "m.yaml", "mapping"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_with_an_escaped_emoji_needs_no_fix_under_any_name(files, name, encoding):
    text = json.dumps({"version": 1, "provider": {"description": "\U0001f600"}})
    assert files.load(text.encode(encoding), name).provider.description == "\U0001f600"
