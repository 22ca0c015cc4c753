"""Every page's mappings load, and its links lead somewhere."""

from urllib.parse import unquote, urlsplit

import pytest

from restprov.mapping.loader import load_mapping
from restprov.plugin.service.schemas import describe
from tests.docs.pages import NOT_A_MAPPING, PAGES, ROOT, anchors, blocks, tokens, write_mapping

MAPPINGS = [
    block
    for page in PAGES
    for block in blocks(page)
    if block.language in ("yaml", "yml") and block.lead != NOT_A_MAPPING
]


@pytest.mark.parametrize("block", MAPPINGS, ids=str)
def test_a_yaml_block_passes_the_check(block, tmp_path):
    assert describe(load_mapping(write_mapping(block, tmp_path)))["GetProviderSchema"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    links = (
        child.attrs["href"]
        for token in tokens(page)
        for child in token.children or ()
        if "href" in child.attrs
    )
    broken = []
    for link in (link for link in map(urlsplit, links) if not link.scheme):
        target = page.parent / unquote(link.path) if link.path else page
        if not target.exists() or (link.fragment and link.fragment not in anchors(target)):
            broken.append(link.geturl())
    assert broken == []
