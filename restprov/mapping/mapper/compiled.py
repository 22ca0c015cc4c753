"""An entry with all that is compiled for it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from restprov.mapping.language.scope import Scope
from restprov.mapping.mapper.align import align
from restprov.mapping.mapper.compare import json_data
from restprov.mapping.mapper.expand import Writer
from restprov.mapping.mapper.flatten import Reader
from restprov.mapping.mapper.parts import with_write_only
from restprov.mapping.mapper.walk import Object, every_value, holds
from restprov.mapping.model import Attribute, Attributes, Entry, descendants, object_type
from restprov.redaction.secrets import Secrets
from restprov.values.codec import Codec
from restprov.values.diagnostics import Diagnostic
from restprov.values.types import Value, has_unknown


class Mapper:
    """Maps between one entry's attributes and the API's JSON."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.attributes = entry.attributes
        type_ = object_type(entry.attributes)
        self.codec = Codec(type_)
        # The whole object as one attribute, from which a walk starts.
        self.root = Attribute(
            "", type_, entry.place, children=entry.attributes, required=True, sent="always", returned="always"
        )
        self.identity = tuple(map(entry.attribute, entry.identity))
        self.public_identity = entry.public_identity
        self.calls_scope = any(e.calls_scope for a in descendants(self.attributes) for e in a.expressions)
        lookups = entry.requests.get("read", ()) + entry.requests.get("list", ())
        self.reads_with_fields = any(request.mentions("fields") for request in lookups)

    def within(self, scope: Scope) -> "Mapper":
        """The same mapper, in whose `read`, `encode` and `by` expressions `scope()` gives `scope`."""
        if not self.calls_scope:
            return self
        return Mapper(self.entry._replace(attributes=_within(self.attributes, scope)))

    def fields_of_read(self, values: Object, scope: Scope) -> dict[str, Any]:
        """What `fields` holds in a read or a list."""
        return Writer("read").fields(align(self.within(scope).root, values, None))

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.attributes, first=False)

    @cached_property
    def first_reader(self) -> Reader:
        """For the replies that make the object, which alone hold what is `returned: once`."""
        return Reader(self.attributes, first=True)

    @cached_property
    def item(self) -> "Mapper":
        """What reads the items of the entry's list."""
        return Mapper(self.entry.item) if self.entry.item else self

    @cached_property
    def write_only(self) -> Attributes:
        return tuple(attribute for attribute in self.attributes if holds(attribute, lambda a: a.write_only))

    def with_write_only(self, values: Object, config: Object | None) -> Object:
        """`values`, with the write-only ones of the configuration. They join a plan only to be sent."""
        return with_write_only(self.write_only, values, config) if self.write_only else values

    @cached_property
    def _sensitive(self) -> Attributes:
        return tuple(attribute for attribute in self.attributes if holds(attribute, lambda a: a.sensitive))

    def hide(self, secrets: Secrets, *objects: Object | None) -> None:
        """Keeps the sensitive values of these objects out of all that is shown."""
        secrets.add_fields(self.entry.secret_fields)
        if self._sensitive:
            secrets.add_source(
                lambda: (s for values in objects if values for s in secrets_in(self._sensitive, values))
            )

    def hide_reply(self, secrets: Secrets, data: Any, scope: Scope) -> None:
        """The same for an object of the API's, or a list of them."""
        item = self.item
        if item._sensitive:
            objects = data if isinstance(data, list) else [data]
            secrets.add_lazily(lambda: item.within(scope)._secrets_of(objects))

    def _secrets_of(self, objects: list[Any]) -> Iterator[Value]:
        for data in objects:
            yield from secrets_in(self._sensitive, self.first_reader.read(data, {}))


def _within(attributes: Attributes, scope: Scope) -> Attributes:
    return tuple(
        attribute._replace(
            read=attribute.read and attribute.read.within(scope),
            encode=attribute.encode and attribute.encode.within(scope),
            compare_by=attribute.compare_by and attribute.compare_by.within(scope),
            children=_within(attribute.children, scope),
        )
        for attribute in attributes
    )


def secrets_in(attributes: Attributes, values: Object) -> Iterator[Value]:
    for attribute, value, _ in every_value(attributes, values):
        if attribute.sensitive:
            yield value
            if attribute.encode and not has_unknown(value):
                with suppress(Diagnostic, LookupError):
                    yield attribute.encode.apply(json_data(attribute.type, value))
