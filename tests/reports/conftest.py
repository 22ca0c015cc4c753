"""What users of generic providers report about real APIs, each with the outcome that is right.

The APIs of a module share one mock and one series of CLI runs, which its `life` fixture records.
"""

import pytest

from tests.support.mock_api import MockApi


@pytest.fixture(scope="module")
def shared_api():
    with MockApi() as api:
        yield api


@pytest.fixture(scope="session")
def shop(make_workspace):
    """`shop(cli, api, mapping, configuration)` gives a workspace whose provider `shop` talks to `api`."""

    def make(cli, api, mapping, configuration):
        workspace = make_workspace(cli)
        workspace.install(mapping)
        workspace.env["SHOP_BASE_URL"] = api.url
        workspace.write(configuration)
        return workspace

    return make
