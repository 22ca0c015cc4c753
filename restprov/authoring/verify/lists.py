"""The `list` step: finds the object in its list, and compares that item with a read."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from inflection import underscore

from restprov.api.errors import RequestError
from restprov.api.found import Found
from restprov.api.next_page import sign_of_next_page
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.fields import every_field
from restprov.authoring.verify.read import differing_attributes, shows_everything
from restprov.authoring.verify.results import StepDiagnostic
from restprov.authoring.verify.revision import check_revision
from restprov.authoring.verify.testobject import TestObject
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.compare import comparable
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attribute
from restprov.values.diagnostics import Diagnostic

_PAGE_NUMBER = re.compile(r"(current_)?page(_(number|num|no|index))?|index|number|current")
# Not `page_count`, which some APIs give as the count of items on this page.
_PAGE_COUNT = re.compile(r"((total|num|n)_)?pages|pages_(count|total)|last_page")


def list_key(revision: Revision, values: Object) -> tuple[str, ...]:
    """Return the part of the identity that tells the items of one list apart."""
    return tuple(comparable(attribute, values[attribute.name]) for attribute in _keys(revision))


def _keys(revision: Revision) -> list[Attribute]:
    in_path = revision.entry.requests["list"][0].path.attributes
    return [attribute for attribute in revision.mapper.identity if attribute.name not in in_path]


def check_list(obj: TestObject) -> Iterator[StepDiagnostic]:
    place = obj.entry.requests["list"][0].place
    own_item = partial(item_of, obj, obj.state)
    try:
        item = own_item(obj.revision)
    except Diagnostic as error:
        if isinstance(error, RequestError):
            detail, edits = f"{error.reply} past the last page.", _last_page_edits(obj)
        elif _repeats_its_page(obj) and not obj.entry.found_in_list:
            detail = "The list gives its first page again, whatever page is asked for."
            edits = [Edit(place, {"paginate": obj.revision.keys_at(place.at("paginate"))}, removes=True)]
        else:
            detail, edits = "The list's reply holds its items inside an object.", _envelope_edits(obj)
        if not (fix := obj.first_fix(edits, "With it, the list gives items.", partial(_lists, obj))):
            raise
        yield StepDiagnostic("list", place, detail, fix)
        item = own_item(obj.revision)
    if item is None:
        detail = f"{obj.replies[-1]}, and no item of the list has this object's identity."
        paginations = [Edit(place, {"paginate": keys}) for keys in _paginations(obj.replies[0].body)]
        wider_searches = [*case_edits(obj), *paginations]
        fix = obj.first_fix(wider_searches, "With it, the list has the object.", own_item)
        yield StepDiagnostic("list", place, detail, fix)
        item = own_item(obj.revision) if fix else None
    elif sign := _unfollowed_sign(obj):
        detail = f"{obj.replies[0]}, and {sign} says that the list goes on."
        paginations = [Edit(place, {"paginate": keys}) for keys in _paginations(obj.replies[0].body)]
        is_longer = partial(_has_more_than, obj, len(obj.items(obj.state)))
        fix = obj.first_fix(paginations, "With it, the list has more items.", is_longer)
        yield StepDiagnostic("list", place, detail, fix)
    if item and not obj.entry.found_in_list:
        yield from _check_complete(obj, item)
        yield from check_revision(obj, item, lambda: item_of(obj, obj.state, obj.revision))


def item_of(obj: TestObject, values: Object, revision: Revision) -> Found | None:
    call, wanted = obj.call(revision), list_key(revision, values)
    items = obj.items(values, revision)
    return next((i for i in items if list_key(revision, i.values(call, strict=False)) == wanted), None)


def case_edits(obj: TestObject) -> Iterator[Edit]:
    """Yield edits for an API that lists names in another case than they were given in."""
    for attribute in _keys(obj.revision):
        if attribute.configurable and attribute.type.kind == "string" and not attribute.compare:
            yield Edit(attribute.place, {"compare": "case_insensitive"})


def _repeats_its_page(obj: TestObject) -> bool:
    is_paged = obj.entry.requests["list"][0].paginate and len(obj.replies) > 1
    return bool(is_paged and obj.replies[0].body == obj.replies[-1].body)


def _envelope_edits(obj: TestObject) -> list[Edit]:
    body, place = obj.replies[0].body if obj.replies else None, obj.entry.requests["list"][0].place
    arrays = (field for field, value in every_field(body) if value and isinstance(value, list))
    return [Edit(place, {"select": field_path(field)}) for field in arrays]


def _last_page_edits(obj: TestObject) -> list[Edit]:
    """Return edits that end the list at the page whose number the reply gives as that of the last."""
    request, pages = obj.entry.requests["list"][0], [reply for reply in obj.replies if reply.status < 300]
    if not (request.paginate and request.paginate.type in ("page", "offset")):
        return []
    fields = [field for field, value in every_field(pages[-1].body if pages else None) if value == len(pages)]
    own, last = (
        [f"response.body.{field_path(field)}" for field in fields if names.fullmatch(underscore(field[-1]))]
        for names in (_PAGE_NUMBER, _PAGE_COUNT)
    )
    paginate = obj.revision.keys_at(request.place.at("paginate"))
    return [Edit(request.place, {"paginate": paginate | {"next": f"{a} < {b}"}}) for a in own for b in last]


def _lists(obj: TestObject, revision: Revision) -> bool:
    """Whether the list gives any item with a part of an identity."""
    call, names = obj.call(revision), revision.entry.identity
    items = (item.values(call, strict=False) for item in obj.items(obj.state, revision))
    return any(values[name] is not None for values in items for name in names)


def _unfollowed_sign(obj: TestObject) -> str | None:
    """Name what says that the list just fetched has a next page, if the mapping can't ask for that."""
    request = obj.entry.requests["list"][0]
    is_alone = not request.paginate and sum(reply.status < 300 for reply in obj.replies) == 1
    return sign_of_next_page(obj.replies[-1], request) if is_alone else None


def _has_more_than(obj: TestObject, count: int, revision: Revision) -> bool:
    return len(obj.items(obj.state, revision)) > count


def _paginations(body: Any) -> Iterator[dict[str, str]]:
    yield {"type": "link"}
    for field, value in every_field(body):
        if "next" in field[-1].lower() and isinstance(value, str):
            yield {"type": "next_url", "next": f"response.body.{field_path(field)}"}
    yield from ({"type": name, "param": name} for name in ("page", "offset"))


def _check_complete(obj: TestObject, item: Found) -> Iterator[StepDiagnostic]:
    request, read = obj.entry.requests["list"][0], obj.read()
    names = differing_attributes(obj, item, read)
    edit = Edit(request.place, {"complete": True}, removes=request.complete)
    if request.complete and names:
        fix = obj.try_edit(edit, "Each object is then refreshed by its own read.", bool)
        detail = f"The list's item differs from a read in {', '.join(names)}."
        yield StepDiagnostic("list", request.place, detail, fix)
    elif not request.complete and not names and obj.trial.is_last_of_resource and shows_everything(obj, item):
        fix = obj.try_edit(edit, "Its item has every attribute, each as a read gives it.", bool)
        yield StepDiagnostic(
            "list", request.place, "Refreshes could share the list's pages.", fix, is_tip=True
        )
