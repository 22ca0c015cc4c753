"""Finds where a read doesn't have the mapping's shape, and the `select`, `type` or `read` that does."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

from restprov.api.found import Found
from restprov.authoring.verify.edits import Edit, Revision, retyped
from restprov.authoring.verify.results import StepDiagnostic
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.value_fixes import values_of
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.flatten import source_data
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attribute, Attributes
from restprov.values.convert import ConversionError, converter
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import ABSENT, find_field
from restprov.values.jsontext import as_text, parse_json, shape_of
from restprov.values.paths import path_text
from restprov.values.types import plain

# Where an object stands for a value that is written bare, these are the fields that usually hold it.
_KEYS = ("id", "value", "slug", "key", "name")


def check_envelope(obj: TestObject, found: Found) -> Iterator[StepDiagnostic]:
    """Report a read that has the object inside another, whose fields no attribute maps."""
    entry, data = obj.entry, found.object
    fields = [a.field for a in entry.attributes if a.field and not (a.in_path or a.read)]

    def count(holder: Any) -> int:
        return sum(find_field(holder, field) is not ABSENT for field in fields)

    parts = {key: count(part) for key, part in data.items()} if isinstance(data, dict) else {}
    key = max(parts, key=parts.__getitem__, default="")
    reads = () if entry.found_in_list else entry.requests["read"]
    if len(reads) == 1 and not reads[0].select and count(data) <= 1 and parts.get(key, 0) > count(data):
        if _is_another_object(obj, data, data[key]):
            return
        edit = Edit(reads[0].place, {"select": field_path((key,))})
        if fix := obj.try_edit(edit, "With it, a read gives them.", bool):
            yield StepDiagnostic("read", entry.place, f'A read has the attributes inside "{key}".', fix)


def _is_another_object(obj: TestObject, outer: Any, inner: Any) -> bool:
    """Whether the inner object is one that ours embeds, such as its owner, by who has our identity."""
    known = obj.stored.state or {}
    for attribute in (a for a in obj.revision.mapper.identity[-1:] if a.field):
        found, ours = find_field(inner, attribute.field), known.get(attribute.name)
        if find_field(outer, attribute.field) is not ABSENT:
            return True
        if found is not ABSENT and ours is not None and as_text(found) != as_text(plain(ours)):
            return True
    return False


def check_types(obj: TestObject, config: Object) -> Iterator[StepDiagnostic]:
    """Report each attribute that a read of the new object can't fill."""
    data = None
    with suppress(Diagnostic):
        data = (obj.round_trips[-1].found or obj.read()).object if obj.round_trips else obj.read().object
    return check_types_in(obj, config, data)


def check_types_in(obj: TestObject, config: Object, data: Any) -> Iterator[StepDiagnostic]:
    """Report each attribute that can't be filled from this object of a reply."""

    def fits(attribute: Attribute, revision: Revision) -> bool:
        return all(
            other.lineage != attribute.lineage for other, _ in _misfits(revision.entry.attributes, data)
        )

    for attribute, value in {a.lineage: (a, v) for a, v in _misfits(obj.entry.attributes, data)}.values():
        edits = _edits(attribute, value, values_of(obj, attribute, config))
        fix = obj.first_fix(edits, "With it, the API's value fits.", partial(fits, attribute))
        name = path_text(attribute.lineage)
        detail = f"{name} has the type {attribute.type}, and the API gives {shape_of(value, 1)}."
        yield StepDiagnostic("read", attribute.place, detail, fix)


def _misfits(attributes: Attributes, holder: Any) -> Iterator[tuple[Attribute, Any]]:
    for attribute in attributes if isinstance(holder, dict) else ():
        data = ABSENT
        with suppress(Diagnostic):
            data = source_data(attribute, attributes, holder)
        if (
            data is ABSENT
            or attribute.returned != "always"
            or attribute.in_path
            or attribute.compare == "superset"
        ):
            continue
        objects = [data] if attribute.type.kind == "object" else data
        if attribute.type.kind == "map" and isinstance(data, dict):
            objects = [*data.values()]
        if attribute.children and isinstance(objects, list) and all(isinstance(one, dict) for one in objects):
            yield from (found for one in objects for found in _misfits(attribute.children, one))
        elif not any(child.read for child in attribute.children):
            try:
                converter(attribute.type)(data)
            except ConversionError:
                yield attribute, data


def _edits(attribute: Attribute, data: Any, written: list[Any]) -> Iterator[Edit]:
    is_list = isinstance(data, list) and attribute.type.kind in ("list", "set")
    item = data[0] if is_list else data
    if attribute.configurable and isinstance(item, dict) and not (attribute.children or attribute.read):
        texts = {as_text(one) for value in written for one in (value if is_list else [value])}
        keys = [key for key in dict.fromkeys([*_KEYS, *item]) if key in item]
        for key in (key for key in keys if as_text(item[key]) in texts or (not written and key in _KEYS)):
            source = f"{field_path(attribute.field)}{'[]' * is_list}.{field_path((key,))}"
            yield Edit(attribute.place, {"read": source})
    if attribute.type.innermost.kind == "integer" and isinstance(item, Decimal):
        yield Edit(attribute.place, {"type": str(attribute.type).replace("integer", "number")})
    # What a create has sent and the API has taken is of the right type for writing.
    if not written:
        yield from (retyped(attribute, type_) for type_ in (*_scalar_types(data), "dynamic", "json"))
    elif attribute.type.kind == "string" and all(_holds(text, data) for text in written):
        yield retyped(attribute, "json")


def _holds(text: str, data: Any) -> bool:
    """Whether the text is JSON for this data, which the API has then parsed."""
    with suppress(ValueError):
        return bool(parse_json(text) == data)
    return False


def _scalar_types(data: Any) -> list[str]:
    """Name the type of a scalar, or of a list of scalars."""
    names = {bool: "bool", int: "integer", Decimal: "number", str: "string"}
    kinds = {names.get(type(item)) for item in (data if isinstance(data, list) else [data])}
    return [f"list({kind})" if isinstance(data, list) else kind for kind in kinds if kind and len(kinds) == 1]
