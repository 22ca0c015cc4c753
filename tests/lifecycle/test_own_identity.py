"""The state goes on naming the object that was made, or says how to find it."""

import pytest

from restprov.api import lookup
from tests.support.mock_api import Reply


def test_a_read_that_gives_another_object_never_changes_the_id(shop):
    shop.things("name: string")
    shop.apply({"name": "a"})
    shop.api.on("GET /things/1", {"id": 999, "name": "b"})
    assert "another object" in shop.apply(None).errors[0]
    assert (shop.stored["id"], len(shop.api.writes)) == ("1", 1)


def test_the_read_after_a_create_never_changes_the_id(shop):
    shop.things("name: string")
    shop.api.on("GET /things/1", {"id": 999, "name": "a"})
    made = shop.apply({"name": "a"})
    assert (made["id"], made.tainted) == ("1", True)


def test_an_import_by_an_alias_stores_the_objects_own_id(shop):
    shop.things("name: string")
    shop.api.on("GET /things/latest", {"id": 7, "name": "a"})
    assert shop.import_("latest")["id"] == "7"


@pytest.mark.parametrize(("status", "saved"), [(201, "foo"), (200, "Foo")])
def test_an_object_that_the_api_named_otherwise_is_not_lost(shop, monkeypatch, status, saved):
    monkeypatch.setattr(lookup, "LAG_SECONDS", 0)
    shop.map(
        "{path: /things, read: 'GET /things/{name}', attributes: {name: {type: string, required: true}}}"
    )
    shop.api.on("POST /things", Reply(status, {"name": "foo"}))
    shop.api.on("GET /things/foo", {"name": "foo"})
    made = shop.apply({"name": "Foo"})
    assert (made["name"], made.tainted) == (saved, True)
    assert "another name" in made.errors[0]
    assert ('id = "foo"' in made.errors[0]) == (status == 200)


def test_an_object_that_was_never_found_is_not_dropped_in_silence(shop, monkeypatch):
    monkeypatch.setattr(lookup, "LAG_SECONDS", 0)
    shop.things("name: string", more="read: GET /typos/{id}")
    (error,) = shop.apply({"name": "a"}).errors
    assert "may exist" in error and 'id = "1"' in error
    dropped = shop.refresh()
    assert dropped.state is None and 'id = "1"' in dropped.warnings[0]
