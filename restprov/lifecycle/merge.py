"""Builds what one step sends: the plan's changes, on the object as it is now.

| The request sends | Its `fields` are |
|---|---|
| the whole object | the merge of our values into the API's object |
| a plain PATCH | the top-level fields of that merge that we set or remove |
| a merge patch or JSON Patch | the difference between that merge and one with the old values |
"""

from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple

from restprov.api.call import Call
from restprov.api.lookup import Found
from restprov.api.refusals import Omissions, is_bookkeeping, spread
from restprov.lifecycle.change import Change, Progress, Step
from restprov.lifecycle.ownership import asked, owned
from restprov.mapping.language.scope import Scope
from restprov.mapping.mapper.align import Node, align
from restprov.mapping.mapper.carry import Carried, Carrier, Source
from restprov.mapping.mapper.compare import equivalent
from restprov.mapping.mapper.expand import Removal, Writer
from restprov.mapping.mapper.parts import with_write_only
from restprov.mapping.mapper.walk import Object, holds
from restprov.mapping.model import Attribute
from restprov.values.documents import ABSENT, Field, without
from restprov.values.equality import canonical
from restprov.values.patches import json_patch, merge_patch
from restprov.values.types import DYNAMIC, PRIMITIVES, UNKNOWN, is_null, plain


class Body(NamedTuple):
    scope: Scope
    # What is sent in place of the request's `body`, where that holds only the changes.
    patch: Any = None
    # Each field of the API's object that goes back in it.
    carried: tuple[Carried, ...] = ()

    def changed_names(self, current: Found | None) -> set[str]:
        """The names of the fields that it gives another value than the API has."""
        if not (self.carried and current and isinstance(current.object, dict)):
            return set()
        changes = Carried((), merge_patch(current.object, self.scope["fields"]), Source.UNMAPPED)
        leaves = {
            part.field
            for part in spread([changes])
            if part.value is not None and type(part.value) is not dict
        }
        return {field[-1] for field in leaves - {part.field for part in self.carried}}


class Merge:
    """Builds one step's body, once for each read of the object."""

    def __init__(self, call: Call, change: Change, step: Step, progress: Progress) -> None:
        self._call, self._change, self._step, self._progress = call, change, step, progress
        self._request = step.request
        self.is_update = step.operation == "update"
        self._values = call.mapper.with_write_only(progress.values, change.config)
        response = progress.last[1]["response"] if progress.last else {}
        self._scope = call.scope(self._values, prior=plain(change.prior), response=response)
        self._root = call.mapper.within(self._scope).root

    @property
    def is_ruled_out(self) -> bool:
        """Whether `when` fails, as far as that can be told without the body."""
        when = self._request.when
        roots = {root for part in when.expressions for root, _ in part.references} if when else set()
        return when is not None and not roots & {"", "fields", "current"} and not when.holds(self._scope)

    @cached_property
    def needs_read(self) -> bool:
        """Whether the body depends on what the API has."""
        request = self._request
        if request.mentions("current"):
            return True
        if request.carries == "nothing":
            return False
        if request.sends_changes_only and self._old_values is None:
            return True
        if request.carries == "everything" or request.replaces_object:
            return True
        sent = (a for a in self._root.children if self._writer.sends(a) and a.returned == "always")
        return any(map(self._may_carry, sent))

    @property
    def needs_first_read_only(self) -> bool:
        return self._request.at_first_read and not self._request.mentions("current")

    def _may_carry(self, attribute: Attribute) -> bool:
        """Whether this attribute's part of the body may hold something that isn't ours."""
        request, name = self._request, attribute.name
        value, old = self._asked[name], self._change.stored and self._change.stored[name]
        type_ = attribute.type
        has_parts = type_.kind == "map" or (type_.inner or type_).kind not in PRIMITIVES
        has_parts = has_parts or attribute.compare == "superset"
        if request.sends_changes_only:
            # A JSON Patch has to know which members exist.
            return (has_parts or request.encoding == "json_patch") and self._has_changed(attribute)
        if value is UNKNOWN or (is_null(value) and is_null(old)):
            return not request.is_plain_patch or _is_resent(attribute, value)
        return has_parts or len(attribute.field) > 1

    def body(self, current: Found | None, omissions: Omissions) -> Body | None:
        """Build the body on `current`, the object as it is now. None if the request isn't needed."""
        request, scope = self._request, dict(self._scope)
        carrier = omissions.carrier() if request.carries != "nothing" else Carrier(frozenset())
        writer = self._writer._replace(carrier=carrier, untouched=bool(self._progress.untouched))
        if current and request.at_first_read and not request.mentions("current"):
            current = current.first or current
        now = current.values(self._call, strict=False) if current else None
        data: Any = current.object if current else ABSENT
        is_blind_patch = request.sends_changes_only and not current
        node = align(
            self._root, self._values if is_blind_patch else self._asked, now, self._before, data=data
        )
        if request.mentions("fields"):
            scope["fields"] = self._within_reach(writer.fields(node), node)
        if request.mentions("current"):
            is_partial = isinstance(data, dict) and request.mentions("fields")
            scope["current"] = without(data, writer.decided_fields(node)) if is_partial else data
        if request.when and not request.when.holds(scope):
            return None
        if not request.sends_changes_only:
            return Body(scope, None, self._sent(carrier.carried, scope.get("fields", {})))
        old_scope = self._scope | {"self": plain(self._old_values)} if self._change.stored else self._scope
        old_root = self._call.mapper.within(old_scope).root
        # Just after a create, the API has only what every write sends.
        occasion = "always" if self._change.follows_create else writer.occasion
        old_writer = writer._replace(occasion=occasion, carrier=omissions.carrier())
        old_fields = old_writer.fields(align(old_root, self._old_values or self._nothing, now, data=data))
        changes = merge_patch(old_fields, scope["fields"])
        patch = self._patch(scope, old_scope | {"fields": old_fields}, changes, data)
        return Body(scope, patch, self._sent(carrier.carried, changes)) if patch else None

    def _patch(self, scope: Scope, old_scope: Scope, changes: dict[str, Any], data: Any) -> Any:
        body = self._request.body
        assert body is not None
        if self._request.encoding == "merge_patch":
            return body.evaluate(scope | {"fields": changes}) if changes else None
        new = body.evaluate(scope)
        if not isinstance(new, dict):
            return new  # The mapping wrote the operations itself.
        old = body.evaluate(scope | old_scope)
        existing = body.evaluate(scope | {"fields": data}) if isinstance(data, dict) else old
        return list(json_patch(old, new, existing))

    @cached_property
    def _writer(self) -> Writer:
        request, entry, stored = self._request, self._call.entry, self._change.stored
        renamed = [name for name in entry.identity if stored and stored[name] != self._values[name]]
        in_path = map(entry.attribute, request.path.attributes)
        removal = Removal.OMIT
        if request.is_plain_patch or request.encoding == "merge_patch":
            removal = Removal.NULL_KEYS_TOO if self._step.nulls_keys else Removal.NULL_ATTRIBUTES
        return Writer(
            "update" if self.is_update else "create",
            removal,
            [a.name for a in in_path if not a.always_in_body and not (a.configurable and a.name in renamed)],
            restores=self._step.restores,
            carries_unsent=request.carries == "everything",
        )

    @cached_property
    def _asked(self) -> Object:
        change = self._change
        can_merge = self._request.carries != "nothing" or self._request.mentions("current")
        if not can_merge or change.config is None:
            return self._values
        values = owned(self._root, change.config, self._values, change.baseline)
        return asked(self._root, change.config, values, change.stored)

    @cached_property
    def _before(self) -> Object | None:
        """The stored values that are ours to remove."""
        change = self._change
        if change.stored is None or change.config is None:
            return change.stored
        return owned(self._root, change.config, change.stored, change.baseline)

    @cached_property
    def _old_values(self) -> Object | None:
        """The values that the API has from us, with each write-only one whose version is unchanged."""
        if self._before is None:
            return self._values if self._change.follows_create else None
        return with_write_only(self._call.mapper.write_only, self._before, self._values, by_version=True)

    @property
    def _nothing(self) -> Object:
        return dict.fromkeys(self._values)

    def _has_changed(self, attribute: Attribute) -> bool:
        old, name = self._old_values, attribute.name
        if old is None or (self._change.follows_create and holds(attribute, lambda a: a.sent == "update")):
            return True
        follows_scope = holds(attribute, lambda inner: inner.encode and inner.encode.calls_scope)
        return follows_scope or not equivalent(attribute, self._values[name], old[name])

    def _within_reach(self, fields: dict[str, Any], node: Node) -> dict[str, Any]:
        """Leave out the top-level fields that the request has no need to carry."""
        request, writer = self._request, self._writer
        if request.carries == "everything" or request.sends_changes_only:
            return fields
        if not request.is_plain_patch and request.carries != "mapped":
            return fields
        heads: dict[str, list[Attribute]] = {}
        for child in (child for child in node.children if writer.sends(child.attribute)):
            attribute = child.attribute
            is_open = child.ours is UNKNOWN or (child.is_unset and not child.was_set)
            if not (is_open and request.is_plain_patch) or _is_resent(attribute, child.ours):
                for head in attribute.field[:1] or self._heads_of_rest(child):
                    heads.setdefault(head, []).append(attribute)
        if request.is_plain_patch and self.is_update:
            # Resending a write-only value would rotate it, if the configuration makes one for each run.
            for head, attributes in list(heads.items()):
                is_secret = any(holds(attribute, lambda a: a.write_only) for attribute in attributes)
                if is_secret and not any(map(self._has_changed, attributes)):
                    del heads[head]
        return {head: data for head, data in fields.items() if head in heads}

    def _heads_of_rest(self, node: Node) -> list[str]:
        """The top-level fields of an attribute whose field is '@'."""
        if self._request.is_plain_patch:
            return [field[0] for field in self._writer.decided_inside(node)]
        own = (field[0] for field in self._writer.decided_inside(node))
        return [*own, *(node.data if isinstance(node.data, dict) else ())]

    def _sent(self, carried: list[Carried], fields: dict[str, Any]) -> tuple[Carried, ...]:
        """Each carried field, at any depth, that is in the part of `fields` which the body uses."""
        body = self._request.body
        used = {name for root, name in body.references if root in ("fields", "")} if body else set()
        return tuple(
            part
            for part in spread(carried)
            if ("" in used or part.field[0] in used) and _has(fields, part.field)
        )


def _is_resent(attribute: Attribute, value: Any) -> bool:
    return value is UNKNOWN and (attribute.computed or attribute.required)


def _has(data: Any, field: Field) -> bool:
    """Whether the data has the field, or an array that it lies in."""
    for name in field:
        if not isinstance(data, dict):
            return isinstance(data, list)
        data = data.get(name, ABSENT)
    return data is not ABSENT


def carried_digest(call: Call, state: Object, found: Found) -> bytes:
    """A digest of all that an update would carry, which changes when someone else sets any of it.

    It is empty if that is nothing but empty values and the API's bookkeeping.
    """
    found = found.first or found
    root, carrier = call.mapper_for(state).root, Carrier(frozenset(Source))
    node = align(root, state, found.values(call, strict=False), data=found.object)
    Writer("update", in_path=call.entry.identity, carrier=carrier).fields(node)
    leaves = (
        part for part in spread(carrier.carried, elements=True) if not isinstance(part.value, dict | list)
    )
    texts = [f"{part.field}{canonical(DYNAMIC, part.value)}" for part in leaves if _is_telling(part)]
    return (
        blake2b("\0".join(sorted(texts)).encode(errors="replace"), digest_size=4).digest() if texts else b""
    )


def _is_telling(part: Carried) -> bool:
    return part.value is not None and part.value != "" and not is_bookkeeping(part)
