"""The project's Markdown pages, and the mappings that their YAML blocks stand for."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from restprov.mapping.document import read_document
from restprov.mapping.structure import schema_text
from restprov.values.jsontext import dump_json

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/README.md")])
SCHEMA = json.loads(schema_text())
NOT_A_MAPPING = "<!-- not a mapping -->"


class Block(NamedTuple):
    page: Path
    line: int
    heading: str
    # The paragraph or comment just above it.
    lead: str
    language: str
    text: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    heading, lead, found = "", "", tokens(page)
    for before, token in zip([None, *found], found, strict=False):
        if token.type == "fence":
            yield Block(page, token.map[0] + 1, heading, lead, token.info.strip(), token.content)
        heading = token.content if before and before.type == "heading_open" else heading
        lead = token.content.strip() or lead


def anchors(page):
    found = tokens(page)
    headings = (found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def write_mapping(block, folder):
    """A block is top-level keys, or the body of a resource, the provider or a request, or attributes."""
    path = folder / "block.yaml"
    path.write_text(block.text, encoding="utf-8")
    data = read_document(path).data

    def fits(definition):
        return data.keys() <= SCHEMA["$defs"][definition]["properties"].keys()

    if data.keys() <= SCHEMA["properties"].keys():
        mapping = data
    elif fits("resource"):
        mapping = _around(data)
    elif fits("provider"):
        mapping = {"provider": data}
    else:
        mapping = _around({"create": data} if fits("request") else {"attributes": data})
    for name in mapping.get("include", ()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    path.write_text(dump_json({"version": 1} | mapping), encoding="utf-8")
    return path


def _around(body):
    attributes = {"id": {"type": "string", "computed": True}, "name": {"type": "string", "required": True}}
    widget = {"path": "/widgets"} | body | {"attributes": attributes | body.get("attributes", {})}
    return {"provider": {"name": "shop"}, "resources": {"widget": widget}}
