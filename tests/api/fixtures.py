"""Fixtures for tests/api and tests/http, which both drive a provider for the mapping in shop.py."""

import contextlib
import itertools
import json
import os

import pytest

from restprov.api.call import Call
from restprov.api.report import Report
from restprov.api.session import Session
from restprov.api.settings import read_settings
from restprov.mapping.loader import load_mapping
from restprov.mapping.mapper.compiled import Mapper
from tests.api.shop import WIDGET, mapping
from tests.support.client import Client
from tests.support.mock_api import MockApi


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No proxy and no credential of the machine's, and no search for one beyond it."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("AWS_", "SHOP_")):
            monkeypatch.delenv(name)
    (empty := tmp_path / "empty").touch()
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(empty))


@pytest.fixture
def connect(api, tmp_path):
    """Gives a configured provider: `widget` and `provider` add to the mapping, the rest is its block."""
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:

        def connect(widget=None, provider=None, **block):
            path = tmp_path / f"shop{next(numbers)}.json"
            path.write_text(json.dumps(mapping(widget, provider)))
            client = stack.enter_context(Client(path))
            assert client.configure(**{"base_url": api.url} | block).ok
            return client

        yield connect


@pytest.fixture
def widgets(api):
    """A collection that holds the widget "1"."""
    widgets = api.collection("/widgets")
    widgets.add({"name": "one"})
    return widgets


@pytest.fixture
def other():
    """A second origin."""
    with MockApi() as other:
        yield other


@pytest.fixture
def sleeps(monkeypatch):
    """The seconds that the provider meant to sleep, in place of sleeping them."""
    sleeps = []
    monkeypatch.setattr(Call, "sleep", lambda call, seconds: sleeps.append(seconds) or call.check())
    return sleeps


@pytest.fixture
def open_call(api, tmp_path):
    """Gives a Call on the widget, for tests below the lifecycle. Its arguments are those of `connect`."""
    with contextlib.ExitStack() as stack:

        def open_call(widget=None, provider=None, **block):
            (path := tmp_path / "shop.json").write_text(json.dumps(mapping(widget, provider)))
            loaded = load_mapping(path)
            session = Session(read_settings(loaded.provider, {"base_url": api.url} | block))
            stack.callback(session.close)
            return Call(session, Mapper(loaded.resources[WIDGET]), Report())

        yield open_call
