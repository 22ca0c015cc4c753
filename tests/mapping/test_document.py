"""Files as people save them, and the limits on what is read."""

import json
import resource
import subprocess
import sys
from decimal import Decimal

import pytest

from restprov.mapping.document import MAX_FILE_BYTES, read_document
from restprov.plugin.service.schemas import describe
from restprov.values.diagnostics import Diagnostic

DATA = {"version": 1, "provider": {"description": "Café 🛒 a/b\\ud83d\\ude00\x85"}, "list": [1, True, None]}
YAML = r"""version: 1
provider:
  description: "Café 🛒 a/b\\ud83d\\ude00\x85"
list:
  - 1
  - true
  - ~
"""
TEXTS = {
    "m.yaml": YAML,
    "marked.yaml": f"%YAML 1.2\n---\n\n{YAML}\n\n...\n",
    "closed.yaml": f"---\n{YAML}---\n",
    "escaped.json": json.dumps(DATA).replace("/", "\\/"),
    "tabs.JSON": json.dumps(DATA, indent="\t", ensure_ascii=False),
    "tight.json": json.dumps(DATA, separators=(",", ":")),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", TEXTS)
def test_every_way_of_saving_gives_the_same_data(files, name, newline, encoding):
    path = files.write(TEXTS[name].replace("\n", newline).encode(encoding), f"my folder/{name}")
    assert read_document(path).data == DATA


def test_scalars_follow_yaml_1_2_and_numbers_are_exact(files):
    text = (
        "[on, no, 2024-01-31, 1:30, 1_000, 007, 1234e56789, !!str 5, 0x1f, 0o17, 1e3, 0.1, 9007199254740993]"
    )
    assert read_document(files.write(text)).data == [
        *("on", "no", "2024-01-31", "1:30", "1_000", "007", "1234e56789", "5"),
        *(31, 15, 1000, Decimal("0.1"), 9007199254740993),
    ]


def test_merge_keys_give_way_to_written_ones_and_keep_their_place(files):
    document = read_document(files.write("a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 3, <<: [*a, *b]}"))
    assert document.data["c"] == {"x": 1, "y": 3, "z": 2}
    assert str(document.locate(("c", "z"))) == "m.yaml:2:14"


@pytest.mark.parametrize(
    ("content", "place", "cause"),
    [
        (b"a: 1\nb: 2\na: 3", "3:1", 'duplicate key "a", first on line 1'),
        (b"a:\n\tb: 1", "2:1", "indent with spaces, not tabs"),
        (b"a:\n  b: 1\n\tc: 2", "3:1", "indent with spaces, not tabs"),
        (b"a: 1\npath: {id}", "2:8", "needs quotes"),
        (b"path: {base}/widgets", "1:8", "needs quotes"),
        (b"read: {path: /w/{id}}", "1:17", "needs quotes"),
        (b"a: {description: one, two}", "1:23", "as does one with a comma"),
        ("a:\N{NO-BREAK SPACE}1\nb: 2".encode(), "2:2", "no-break spaces"),
        (b'{\n  // why\n  "a": 1\n}', "2:3", "JSON has no comments"),
        (b"read: @", "1:7", "starts with @, ` or % in quotes"),
        (b"when: !self.keep", "1:7", "starts with ! in quotes"),
        (b"body: a: b", "1:8", 'holds ": " in quotes'),
        (b'pattern: "\\d"', "1:11", "single quotes"),
        (b"a: *b", "1:4", 'no anchor "&b"'),
        (b"a: &a [*a]", "1:8", 'no anchor "&a"'),
        (b"a: 1\n---\nb: 2", "2:1", "a second document"),
        (b"a: 1\nb: caf\xe9\n", "2:", "save the file as UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_gets_its_line_and_cause(files, content, place, cause):
    with pytest.raises(Diagnostic) as raised:
        read_document(files.write(content))
    assert str(raised.value).startswith(f"m.yaml:{place}")
    assert cause in str(raised.value)


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def chain(files):
    for level in range(100):
        files.write(f"include: [{level + 1}.yaml, {level + 1}.yaml]", f"{level}.yaml")
    return "include: 0.yaml"


def huge(files):
    with (files.folder / "huge.yaml").open("wb") as file:
        file.truncate(100 * MAX_FILE_BYTES)
    return "include: huge.yaml"


@pytest.mark.parametrize(
    "excess",
    [
        huge,
        chain,
        lambda _: "a: " + "[" * 1_000_000,
        lambda _: "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
        lambda _: "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(500)),
        lambda _: f"a: &a {'x' * 1_000_000}\nb: [{'*a, ' * 10_000}]",
        lambda _: f"functions: {{f: {{returns: bool, expression: {'(' * 100_000}}}}}",
        lambda _: f"functions: {{f: {{returns: bool, expression: '{'`1` || ' * 5000}`1`'}}}}",
    ],
    ids=["size", "includes", "nesting", "aliases", "deep aliases", "long aliases", "brackets", "operators"],
)
def test_past_a_limit_the_refusal_needs_little_time_and_memory(files, excess):
    command = [sys.executable, "-m", "restprov", "check", files.write(f"version: 1\n{excess(files)}")]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped)
    assert (result.returncode, result.stderr) == (1, "")
    assert "the limit of" in result.stdout
    assert len(result.stdout) < 1000


def test_the_deepest_attributes_that_a_file_can_hold_give_a_schema(files):
    attributes = "{leaf: string}"
    for _ in range(47):
        attributes = f"{{o: {{type: list(object), attributes: {attributes}}}}}"
    mapping = files.load(files.around(f"path: /w\nread: /w\nlist: true\nattributes: {attributes}"))
    assert describe(mapping)["GetProviderSchema"].count(b"leaf") == 3


@pytest.mark.parametrize("block", ["|-\n   \tone", ">-\n   \tone", "|1-\n  \tone"])
def test_a_block_of_text_may_start_with_a_tab(files, block):
    path = files.write(f"a: &x [1]\nb:\n c: {block}\nd: *x\n".encode(), "m.yaml")
    assert read_document(path).data == {"a": [1], "b": {"c": "\tone"}, "d": [1]}


def test_a_tab_still_does_not_indent_a_block_of_text(files):
    with pytest.raises(Diagnostic, match="indent with spaces, not tabs"):
        read_document(files.write(b"a: |\n\tone\n", "m.yaml"))
