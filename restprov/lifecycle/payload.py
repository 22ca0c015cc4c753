"""What one request sends of a change: `fields`, `current`, and the patch of a changes-only encoding."""

from collections.abc import Callable
from typing import Any

from restprov.mapping.language.scope import Scope
from restprov.mapping.mapper.expand import Writer
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Entry, Request
from restprov.values.documents import without
from restprov.values.patches import json_patch, merge_patch


class Payload:
    """`values` are what is to be sent, and `stored` tells which of them are removed or renamed."""

    def __init__(
        self, entry: Entry, request: Request, operation: str, values: Object, stored: Object | None
    ) -> None:
        self._attributes, self._request = entry.attributes, request
        self.values, self._stored = values, stored
        renamed = [name for name in entry.identity if stored and stored[name] != values[name]]
        in_path = map(entry.attribute, request.path.attributes)
        left_out = [
            a.name for a in in_path if not a.always_in_body and not (a.configurable and a.name in renamed)
        ]
        is_plain_patch = request.method == "PATCH" and request.encoding != "json_patch"
        self._writer = Writer(
            "update" if operation == "update" else "create",
            patches=is_plain_patch or request.encoding == "merge_patch",
            left_out=left_out,
        )

    @property
    def is_patch(self) -> bool:
        request = self._request
        return request.encoding.endswith("_patch") and bool(request.body) and request.mentions("fields")

    def fields(self) -> dict[str, Any]:
        return self._writer.fields(self._attributes, self.values, self._stored)

    def current(self, data: Any) -> Any:
        """The API's object, less what this request decides."""
        if not (isinstance(data, dict) and self._request.mentions("fields")):
            return data
        return without(data, self._writer.sent_fields(self._attributes, self.values, self._stored))

    def patch(self, scope: Scope, before: Object | None, read: Callable[[], Any] | None) -> Any:
        """The changes since `before`, which are empty if nothing that this request sends has changed."""
        body = self._request.body
        assert body is not None
        # Just after a create, the API has only what every write sends.
        writer = self._writer if self._stored else self._writer._replace(occasion="always")
        old_fields = writer.fields(self._attributes, before, None) if before else {}
        if self._request.encoding == "merge_patch":
            changes = merge_patch(old_fields, scope["fields"])
            return body.evaluate(scope | {"fields": changes}) if changes else None
        new = body.evaluate(scope)
        if not isinstance(new, dict):
            return new  # The mapping wrote the operations itself.
        old = body.evaluate(scope | {"fields": old_fields})
        operations = list(json_patch(old, new, None))
        return list(json_patch(old, new, read())) if read and any(map(_may_wipe, operations)) else operations


def _may_wipe(operation: dict[str, Any]) -> bool:
    """Whether it may hit an object that also holds fields that the mapping doesn't name."""
    return bool(
        operation["op"] == "remove" or (operation["op"] == "add" and isinstance(operation["value"], dict))
    )
