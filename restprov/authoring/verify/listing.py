"""Compares an object's item in the list with its read."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.fields import every_field
from restprov.authoring.verify.findings import Finding
from restprov.authoring.verify.reading import lacking
from restprov.authoring.verify.specimen import Specimen
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.compare import comparable
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attribute
from restprov.rest.lookup import Found
from restprov.rest.reply import RequestError
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import Field, dig


def list_key(revision: Revision, values: Object) -> tuple[str, ...]:
    """What tells the items of one list apart."""
    return tuple(comparable(attribute, values[attribute.name]) for attribute in _keys(revision))


def _keys(revision: Revision) -> list[Attribute]:
    in_path = revision.entry.requests["list"][0].path.attributes
    return [attribute for attribute in revision.mapper.identity if attribute.name not in in_path]


def check_list(specimen: Specimen) -> Iterator[Finding]:
    place = specimen.entry.requests["list"][0].place
    own_item = partial(item_of, specimen, specimen.state)
    try:
        item = own_item(specimen.revision)
    except Diagnostic as diagnostic:
        body = (
            specimen.replies[0].body
            if specimen.replies and not isinstance(diagnostic, RequestError)
            else None
        )
        arrays = [field for field, value in every_field(body) if value and isinstance(value, list)]
        edits = (Edit(place, {"select": field_path(field)}) for field in arrays)
        fix = specimen.first_fix(edits, "With it, the list gives items.", partial(_lists, specimen))
        if not fix:
            raise
        yield Finding("list", place, "The list's reply holds its items inside an object.", fix)
        item = own_item(specimen.revision)
    if item is None:
        facts = f"{specimen.replies[-1]}, and no item of the list has this object's identity."
        pagings = [Edit(place, {"paginate": paging}) for paging in _pagings(specimen.replies[0].body)]
        widenings = [*case_edits(specimen), *pagings]
        fix = specimen.first_fix(widenings, "With it, the list has the object.", own_item)
        yield Finding("list", place, facts, fix)
        item = own_item(specimen.revision) if fix else None
    if item and not specimen.entry.found_in_list:
        yield from _check_complete(specimen, item)


def item_of(specimen: Specimen, values: Object, revision: Revision) -> Found | None:
    call, wanted = specimen.call(revision), list_key(revision, values)
    items = specimen.items(values, revision)
    return next((i for i in items if list_key(revision, i.values(call, strict=False)) == wanted), None)


def case_edits(specimen: Specimen) -> Iterator[Edit]:
    """For an API that lists names in another case than they were given in."""
    for attribute in _keys(specimen.revision):
        if attribute.configurable and attribute.type.kind == "string" and not attribute.compare:
            yield Edit(attribute.place, {"compare": "case_insensitive"})


def _lists(specimen: Specimen, revision: Revision) -> bool:
    """Whether the list gives any item with a part of an identity."""
    call, names = specimen.call(revision), revision.entry.identity
    items = (item.values(call, strict=False) for item in specimen.items(specimen.state, revision))
    return any(values[name] is not None for values in items for name in names)


def _pagings(body: Any) -> Iterator[dict[str, str]]:
    yield {"type": "link"}
    for field, value in every_field(body):
        if "next" in field[-1].lower() and isinstance(value, str):
            yield {"type": "next_url", "next": f"response.body.{field_path(field)}"}
    yield from ({"type": name, "param": name} for name in ("page", "offset"))


def _check_complete(specimen: Specimen, item: Found) -> Iterator[Finding]:
    request, read = specimen.entry.requests["list"][0], specimen.look()
    names = lacking(specimen, item, read)
    edit = Edit(request.place, {"complete": True}, removes=request.complete)
    if request.complete and names:
        fix = specimen.try_edit(edit, "Each object is then refreshed by its own read.", bool)
        facts = f"The list's item differs from a read in {', '.join(names)}."
        yield Finding("list", request.place, facts, fix)
    elif not request.complete and not names and _shows_everything(specimen, item):
        fix = specimen.try_edit(edit, "Its item has every attribute, each as a read gives it.", bool)
        yield Finding("list", request.place, "Refreshes could share the list's pages.", fix, optional=True)


def _shows_everything(specimen: Specimen, item: Found) -> bool:
    """That an attribute is absent from both proves nothing: once set, only the read might have it."""
    values = item.values(specimen.call(), strict=False)
    expected = (a for a in specimen.entry.attributes if a.returned == "always" and not a.in_path)
    return all(values[a.name] is not None or _has_field(item.object, a.field) for a in expected)


def _has_field(data: Any, field: Field) -> bool:
    holder = dig(data, field[:-1])
    return bool(field) and isinstance(holder, dict) and field[-1] in holder
