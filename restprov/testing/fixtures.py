"""The pytest plugin: `pytest_plugins = ["restprov.testing.fixtures"]`."""

from collections.abc import Callable
from pathlib import Path

import pytest

from restprov.testing.workspace import CLIS, Workspace


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--cli", choices=CLIS, help="run workspace tests with this CLI only")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", 'cli(*names): run with these CLIs only: "terraform", "tofu"')


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "cli" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("cli")
        metafunc.parametrize("cli", marker.args if marker else CLIS)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if chosen := config.getoption("--cli"):
        config.hook.pytest_deselected(items=[item for item in items if not _suits(item, chosen)])
        items[:] = [item for item in items if _suits(item, chosen)]


def _suits(item: pytest.Item, cli: str) -> bool:
    """Whether the test runs with this CLI, or with none."""
    return not hasattr(item, "callspec") or item.callspec.params.get("cli", cli) == cli


@pytest.fixture(scope="session")
def provider_cache(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder that stands in for the user's cache during the test session."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def make_workspace(
    tmp_path_factory: pytest.TempPathFactory, provider_cache: Path
) -> Callable[[str], Workspace]:
    """`make_workspace("tofu")` gives a further workspace, or one for a fixture of a wider scope."""

    def make(cli: str) -> Workspace:
        workspace = Workspace(cli, tmp_path_factory.mktemp(cli))
        workspace.env["XDG_CACHE_HOME"] = str(provider_cache)
        return workspace

    return make


@pytest.fixture
def workspace(cli: str, make_workspace: Callable[[str], Workspace]) -> Workspace:
    """An empty workspace. The test runs once with each CLI."""
    return make_workspace(cli)
