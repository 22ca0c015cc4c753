"""The mapping that these tests vary, and their usual steps."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.client import Result

WIDGET = "shop_widget"
ATTRIBUTES = {"id": {"type": "string", "computed": True}, "name": "string"}
# Far below every hang that a test stages, and far above what a busy machine needs.
PATIENCE = 20


def mapping(widget=None, provider=None):
    resource = {"path": "/widgets", "attributes": ATTRIBUTES} | (widget or {})
    return {"version": 1, "provider": {"name": "shop"} | (provider or {}), "resources": {"widget": resource}}


def stored(id="1", **values):
    return Result(WIDGET, {"id": str(id), "name": "one"} | values)


def read(client, id="1", **values):
    return client.refresh(stored(id, **values))


def create(client, **config):
    return client.apply(client.plan(WIDGET, config or {"name": "new"}))


def change(client, prior, config):
    """Updates, or with no `config` deletes, without a refresh."""
    return client.apply(client.plan(WIDGET, config, prior))


def list_all(client):
    return client.read_data("shop_widget_list", {})


def error(result):
    (found,) = result.errors
    return f"{found.summary}\n{found.detail}"


def together(work, items, threads=10):
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
