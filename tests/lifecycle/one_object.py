"""An API with one object, `/things/1`, that takes updates in any of the usual styles."""

from copy import deepcopy

from tests.support.mock_api import Reply

# The resource's keys for each style.
STYLES = {
    "PUT": "",
    "POST": "update: POST",
    "wrapped PUT": "select: thing\ncreate: {body: '{thing: fields}'}\nupdate: {body: '{thing: fields}'}",
    "deep_merge": "update: {body: 'deep_merge(current, fields)'}",
    "shallow PATCH": "update: PATCH",
    "deep PATCH": "update: PATCH",
    "merge_patch": "update: {method: PATCH, encoding: merge_patch}",
    "json_patch": "update: {method: PATCH, encoding: json_patch}",
}
WHOLE = ("PUT", "POST", "wrapped PUT", "deep_merge")
PLAIN_PATCHES = ("shallow PATCH", "deep PATCH")
PATCHES = (*PLAIN_PATCHES, "merge_patch", "json_patch")


class OneObject:
    """`held` is the object without its ID: edit it to make an outside change.

    Only the create adds `fills`, so an update that wipes one shows. `store` turns what was written into what
    is held, and `view` turns that into a reply.
    """

    def __init__(self, api, style="PUT", *, fills=None, store=dict, view=dict):
        self.held = None
        self._style, self._fills, self._store, self._view = style, fills or {}, store, view
        api.on("POST /things", self.create)
        api.on("GET /things", lambda _: [self._shown()] if self.held else [])
        api.on("* /things/1", self.update)
        api.on("GET /things/1", self.read)
        api.on("DELETE /things/1", self.delete)

    def create(self, request):
        self.held = self._store(merge_patch(deepcopy(self._fills), self._body(request)))
        return Reply(201, self.read(request))

    def read(self, _):
        if self.held is None:
            return 404
        return {"thing": self._shown()} if self._style == "wrapped PUT" else self._shown()

    def update(self, request):
        body = self._body(request)
        if self._style == "json_patch":
            body = json_patch(deepcopy(self.held), body)
        elif self._style in ("deep PATCH", "merge_patch"):
            body = merge_patch(self.held, body)
        elif self._style == "shallow PATCH":
            body = {key: value for key, value in (self.held | body).items() if body.get(key, 0) is not None}
        self.held = self._store({key: value for key, value in body.items() if key != "id"})
        return self.read(request)

    def delete(self, _):
        self.held = None
        return 204

    def _body(self, request):
        return request.json["thing"] if self._style == "wrapped PUT" else request.json

    def _shown(self):
        return {"id": "1"} | self._view(deepcopy(self.held))


def without(*names):
    """A view that leaves these fields out."""
    return lambda item: {key: value for key, value in item.items() if key not in names}


def merge_patch(target, patch):
    """Apply a patch as RFC 7396 has it."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged


def json_patch(target, operations):
    """Apply `add`, `remove` and `replace` as RFC 6902 has them. A path that leads nowhere raises."""
    for operation in operations:
        steps = [step.replace("~1", "/").replace("~0", "~") for step in operation["path"].split("/")[1:]]
        parent = target
        for step in steps[:-1]:
            parent = parent[int(step) if isinstance(parent, list) else step]
        last = steps[-1]
        if isinstance(parent, list):
            last = len(parent) if last == "-" else int(last)
        if operation["op"] != "add":
            del parent[last]
        if operation["op"] != "remove" and isinstance(parent, list):
            parent.insert(last, operation["value"])
        elif operation["op"] != "remove":
            parent[last] = operation["value"]
    return target
