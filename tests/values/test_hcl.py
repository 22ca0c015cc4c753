"""The text that diagnostics offer for pasting: import IDs, and the HCL around them."""

import random
from contextlib import suppress

from restprov.lifecycle.import_state import parse_import_id
from restprov.mapping.loader import load_mapping
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.identity import import_id
from restprov.values.convert import clean_text
from restprov.values.diagnostics import Diagnostic
from restprov.values.hcl import quoted

PIECES = [*'$$%%{{}~"\\/ \n\r\t\0\x1b\x7f\x85\u2028\ufeffnué🛒', "${", "%{", "%2F", "%25", "%2f", "\\u0041"]


def texts(seed, count, shortest=0):
    chance = random.Random(seed)
    return [clean_text("".join(chance.choices(PIECES, k=chance.randint(shortest, 6)))) for _ in range(count)]


def test_quoted_text_reads_back_as_itself(workspace):
    samples = texts(1, 3000)
    workspace.write(
        'output "texts" {\n  value = [\n' + "".join(f"{quoted(text)},\n" for text in samples) + "]\n}"
    )
    workspace.apply()
    assert workspace.outputs["texts"] == samples


def test_an_import_id_gives_back_its_identity_and_any_other_text_is_refused_or_read(tmp_path):
    path = tmp_path / "m.yaml"
    attributes = "{a: string, n: integer, b: string, c: string}"
    path.write_text(
        f"version: 1\nresources: {{w: {{path: '/{{a}}/{{n}}/{{b}}/{{c}}', attributes: {attributes}}}}}"
    )
    mapper = Mapper(load_mapping(path).resources["restprov_w"])
    for n, (a, b, c) in enumerate(zip(*(texts(seed, 2000, 1) for seed in range(3)), strict=True)):
        identity = {"a": a, "n": n**9 - 1, "b": b, "c": c}
        assert parse_import_id(mapper, import_id(mapper, identity)) == identity
        with suppress(Diagnostic):
            assert set(parse_import_id(mapper, f"{a}/{n}/{b}{c}")) == set(identity)
