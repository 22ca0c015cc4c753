"""From attribute values to the JSON object that a request sends."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from restprov.mapping.mapper.compare import json_data
from restprov.mapping.mapper.walk import Object, blank, holds, map_objects
from restprov.mapping.model import Attribute, Attributes
from restprov.values.documents import Field, deep_merge
from restprov.values.types import Type, Value, is_null

_NOTHING = object()


class Writer(NamedTuple):
    """Builds `fields` for one request."""

    # The `sent` that counts beside `always`.
    occasion: str
    # Removing a value sends null, unless it has a `clear`.
    patches: bool = False
    # Top-level attributes that the request's path carries instead.
    left_out: Collection[str] = ()

    def sends(self, attribute: Attribute) -> bool:
        is_in_path = len(attribute.lineage) == 1 and attribute.name in self.left_out
        return attribute.sent in ("always", self.occasion) and not is_in_path

    def fields(self, attributes: Attributes, values: Object, before: Object | None) -> dict[str, Any]:
        """`before` tells which nulls are removals."""
        fields: dict[str, Any] = {}
        # What the attribute with `field: '@'` holds, which a named field overrides.
        rest = None
        for attribute in filter(self.sends, attributes):
            data = self._data(attribute, values[attribute.name], before[attribute.name] if before else None)
            if data is _NOTHING:
                continue
            if not attribute.field:
                rest = data if isinstance(data, dict) else None
                continue
            head, *inner = attribute.field
            for name in reversed(inner):
                data = {name: data}
            fields[head] = deep_merge({head: fields[head]}, {head: data})[head] if head in fields else data
        return deep_merge(rest, fields) if rest else fields

    def sent_fields(self, attributes: Attributes, values: Object, before: Object | None) -> Iterator[Field]:
        """The fields that this request decides, also by leaving them out."""
        for attribute in filter(self.sends, attributes):
            value, old = values[attribute.name], before[attribute.name] if before else None
            is_open_object = attribute.type.kind == "object" and not attribute.encode
            if is_open_object and (value is not None or not attribute.field):
                inner = self.sent_fields(attribute.children, value or blank(attribute.children), old)
                yield from (attribute.field + field for field in inner)
            elif attribute.field:
                yield attribute.field
            else:
                yield from ((key,) for side in (value, old) for key in _keys(attribute, side))

    def _data(self, attribute: Attribute, value: Value, before: Value) -> Any:
        if is_null(value):
            return _NOTHING if is_null(before) else self._cleared(attribute, before)
        if not attribute.children:
            data = json_data(attribute.type, value)
        else:
            # An array is replaced whole, so a null in one of its objects would clear nothing.
            in_array = _has_array(attribute.type)
            writer = self._replace(patches=False) if in_array else self
            old = before if not in_array or holds(attribute, lambda inner: inner.clear) else None
            data = map_objects(
                attribute, value, old, lambda one, other: writer.fields(attribute.children, one, other)
            )
        if not attribute.field and self.patches and isinstance(data, dict) and not attribute.children:
            data = dict.fromkeys(_keys(attribute, before)) | data
        return attribute.encode.apply(data) if attribute.encode else data

    def _cleared(self, attribute: Attribute, before: Value) -> Any:
        if attribute.clear:
            return attribute.clear[0]
        by_children = not attribute.field or holds(attribute, lambda inner: inner.clear)
        if attribute.type.kind == "object" and by_children:
            return self.fields(attribute.children, blank(attribute.children), before) or _NOTHING
        if not self.patches:
            return _NOTHING
        return None if attribute.field else dict.fromkeys(_keys(attribute, before))


def _keys(attribute: Attribute, value: Value) -> list[str]:
    data = json_data(attribute.type, value)
    return list(data) if isinstance(data, dict) else []


def _has_array(type_: Type) -> bool:
    return type_.inner is not None and (type_.kind != "map" or _has_array(type_.inner))
