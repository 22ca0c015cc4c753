"""One try at a time, for a caller that rebuilds the request between tries."""

import pytest

from restprov.api.build import Overrides
from restprov.api.errors import RequestError
from restprov.api.send import Sender
from tests.support.mock_api import DROP

pytestmark = pytest.mark.usefixtures("sleeps")
KEYED = {"update": {"idempotency_key": "Key"}}
IF_MATCH = Overrides(headers=(("If-Match", '"1"'),))


def updater(call):
    return Sender(call, call.entry.requests["update"][0])


def named(call, name):
    return call.scope({"id": "1", "name": name}, fields={"name": name})


def refused(sender, *arguments):
    with pytest.raises(RequestError) as caught:
        sender.attempt(*arguments)
    return caught.value


def test_each_try_is_built_from_the_scope_that_it_is_given(open_call, api, widgets, sleeps):
    api.on("PUT /widgets/1", 429, times=1)
    sender = updater(call := open_call())
    assert sender.attempt(named(call, "two")) is None
    assert (len(sleeps), sender.may_have_acted) == (1, False)
    reply, seen = sender.attempt(named(call, "three"))
    assert (reply.status, seen["response"]["object"]["name"], sender.may_have_acted) == (200, "three", True)
    assert [request.json["name"] for request in api.writes] == ["two", "three"]


@pytest.mark.parametrize("encoding", ["json", "multipart"])
def test_after_a_refusal_the_idempotency_key_changes_only_with_the_body(open_call, api, encoding):
    api.on("PUT /widgets/1", 409)
    sender = updater(call := open_call({"update": KEYED["update"] | {"encoding": encoding}}))
    for name in ("two", "two", "three"):
        assert not refused(sender, named(call, name)).uncertain
    first, same, changed = ((request.headers["Key"], request.body) for request in api.writes)
    assert first == same
    assert changed[0] != first[0]
    assert b"three" in changed[1]


@pytest.mark.parametrize("outcome", [DROP, 503])
def test_a_keyed_request_that_may_have_acted_is_repeated_byte_for_byte(open_call, api, outcome):
    api.on("PUT /widgets/1", 409)
    api.on("PUT /widgets/1", outcome, times=1)
    sender = updater(call := open_call(KEYED))
    assert sender.attempt(named(call, "two"), IF_MATCH) is None
    for name in ("three", "four"):
        assert refused(sender, named(call, name)).uncertain
    first, *later = ((request.headers.items(), request.body) for request in api.writes)
    assert later == [first, first]
    assert sender.added_headers == {"if-match"}


def test_back_off_and_retries_share_max_retries_and_a_refusal_alone_is_free(open_call, api, sleeps):
    api.on("PUT /widgets/1", 412)
    api.on("PUT /widgets/1", 429, times=1)
    sender = updater(call := open_call(max_retries=2))
    assert sender.attempt(named(call, "two")) is None
    assert [refused(sender, named(call, "two")).reply.status for _ in range(3)] == [412] * 3
    assert [sender.back_off(), sender.back_off()] == [True, False]
    assert len(sleeps) == 2


def test_an_error_between_tries_is_uncertain_if_an_earlier_try_may_have_acted(open_call, api):
    api.on("PUT /widgets/1", DROP)
    sender = updater(call := open_call())
    assert sender.attempt(named(call, "two")) is None
    assert refused(sender, named(call, "two"), Overrides(headers=(("If-Match", "a\nb"),))).uncertain
    call.stopping.set()
    with pytest.raises(RequestError, match="Interrupted") as caught:
        sender.back_off()
    assert caught.value.uncertain


OWN = {"headers": {"if-match": "own"}}


@pytest.mark.parametrize(
    ("widget", "provider", "block", "sent"),
    [({}, {}, {}, '"1"'), ({"update": OWN}, {}, {}, "own"), ({}, OWN, {}, "own"), ({}, {}, OWN, "own")],
)
def test_an_added_header_yields_to_the_mapping_and_the_block(
    open_call, api, widgets, widget, provider, block, sent
):
    sender = updater(call := open_call(widget, provider, **block))
    sender.attempt(named(call, "two"), IF_MATCH)
    assert api.writes[0].headers.get_all("If-Match") == [sent]
    assert sender.added_headers == (set() if sent == "own" else {"if-match"})


@pytest.mark.parametrize(("path", "sent"), [("/widgets/1?view=full", '"1"'), ("/widgets/1/tags", None)])
def test_only_at_keeps_an_added_header_to_one_url_whatever_its_query(open_call, api, widgets, path, sent):
    sender = updater(call := open_call({"update": {"query": {"force": "1"}}}))
    sender.attempt(named(call, "two"), IF_MATCH._replace(only_at=api.url + path))
    assert api.writes[0].headers["If-Match"] == sent
    assert bool(sender.added_headers) == bool(sent)
