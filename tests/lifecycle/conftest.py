from textwrap import dedent, indent

import pytest

from tests.support.client import Client


class Shop:
    """One resource, `shop_thing`, served in process. Each step is a fresh provider, as each CLI run is."""

    def __init__(self, path, api):
        self.path, self.api = path, api
        self.stored = None

    def map(self, resource):
        head = "version: 1\nprovider: {name: shop}\nresources:\n  thing:\n"
        self.path.write_text(head + indent(dedent(resource), "    "))

    def things(self, attributes, store=lambda item: item, more=""):
        """Maps a collection whose objects have an ID and these attributes, and serves it."""
        self.map(f"path: /things\n{more}\nattributes: {{id: {{type: string, computed: true}}, {attributes}}}")
        return self.api.collection("/things", store=store)

    def _run(self, step):
        with Client(self.path) as client:
            assert not client.configure(base_url=self.api.url, max_retries=0).errors
            return step(client)

    def apply(self, config):
        self.stored = self._run(lambda client: client.converge("shop_thing", config, self.stored))
        return self.stored

    def refresh(self):
        self.stored = self._run(lambda client: client.refresh(client.upgrade(self.stored))).ok
        return self.stored

    def plan(self, config):
        self.refresh()
        return self._run(lambda client: client.plan("shop_thing", config, self.stored)).ok

    def carry_out(self, plan):
        self.stored = self._run(lambda client: client.apply(plan))
        return self.stored

    def import_(self, name):
        self.stored = self._run(lambda client: client.import_("shop_thing", name))
        return self.stored


@pytest.fixture
def shop(tmp_path, api):
    return Shop(tmp_path / "shop.yaml", api)
