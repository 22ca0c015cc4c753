from textwrap import dedent, indent

import pytest

from tests.lifecycle.one_object import STYLES, OneObject
from tests.support.client import Client


class Shop:
    """One resource, `shop_thing`, served in process. Each step is a fresh provider, as each CLI run is."""

    def __init__(self, path, api):
        self.path, self.api = path, api
        self.provider, self.settings = "{name: shop}", {"max_retries": 0}
        self.stored = self.config = self.server = None
        self._first_request = 0

    def map(self, resource):
        head = f"version: 1\nprovider: {self.provider}\nresources:\n  thing:\n"
        self.path.write_text(head + indent(dedent(resource), "    "))

    def things(self, attributes, store=lambda item: item, more=""):
        """Maps a collection whose objects have an ID and these attributes, and serves it."""
        self.map(f"path: /things\n{more}\nattributes: {{id: {{type: string, computed: true}}, {attributes}}}")
        return self.api.collection("/things", store=store)

    def serve(self, attributes="", style="PUT", more="", **behaviour):
        """Serve `OneObject`, and map it with an ID, a required `name` and these attributes."""
        self.server = OneObject(self.api, style, **behaviour)
        self.remap(attributes, style, more)

    def remap(self, attributes="", style="PUT", more=""):
        usual = "id: {type: string, computed: true}, name: {type: string, required: true}"
        self.map(f"path: /things\n{STYLES[style]}\n{more}\nattributes: {{{usual}, {attributes}}}")

    @property
    def held(self):
        """The object of `serve`, as the API has it now."""
        return self.server.held

    @property
    def requests(self):
        """The requests since the last `attempt` or `settle` began."""
        return self.api.requests[self._first_request :]

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    @property
    def bodies(self):
        return [request.json for request in self.writes]

    def attempt(self, **changes):
        """Apply the last configuration with these changes. The first has only `name = "a"`."""
        self._first_request = len(self.api.requests)
        self.config = self._edited(changes)
        return self.apply(self.config)

    def settle(self, **changes):
        """Apply as `attempt` does, and assert that it reports nothing and leaves an empty plan."""
        assert self.attempt(**changes).diagnostics == ()
        self.assert_settled()
        return self.stored

    def preview(self, **changes):
        """Refresh, and plan the last configuration with these changes."""
        return self.plan(self._edited(changes))

    def assert_settled(self, **changes):
        plan = self.preview(**changes)
        assert (plan.action, self.stored.diagnostics, plan.diagnostics) == ("no-op", (), ())

    def import_held(self, **held):
        """Give the API an object that someone else has made, and import it."""
        self.server.held = {"name": "a"} | held
        return self.import_("1").ok

    def _edited(self, changes):
        return (self.config or {"name": "a"}) | changes

    def _run(self, step):
        with Client(self.path) as client:
            assert not client.configure(base_url=self.api.url, **self.settings).errors
            return step(client)

    def apply(self, config):
        self.stored = self._run(lambda client: client.converge("shop_thing", config, self.stored))
        return self.stored

    def refresh(self):
        self.stored = self._run(lambda client: client.refresh(client.upgrade(self.stored))).ok
        return self.stored

    def plan(self, config):
        if self.stored:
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


@pytest.fixture(params=STYLES)
def style(request):
    """Each way in which an API takes an update."""
    return request.param
