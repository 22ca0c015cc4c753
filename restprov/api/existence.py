"""The existence check: before a create or a rename, whether an object has the name already."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from restprov.api.call import Call
from restprov.api.error_pages import check_collection, is_error_page
from restprov.api.errors import Elsewhere, Gone
from restprov.api.found import Found
from restprov.api.lookup import find, find_by_unique
from restprov.api.shared_lists import SharedList
from restprov.mapping.mapper.compare import comparable
from restprov.mapping.mapper.identity import identity_of, import_block, import_id, is_named
from restprov.mapping.mapper.pairing import agrees
from restprov.mapping.mapper.walk import Object
from restprov.values.diagnostics import Diagnostic
from restprov.values.types import UNKNOWN

_NOTHING_WRITTEN = "This was the check that the name is free, so nothing was written."


class Existence(NamedTuple):
    found: Found | None = None
    # The URL that answered 404, if one did.
    absent_at: str | None = None


class ExistsAlready(Diagnostic):
    """A create has met an object with its identity or its `unique` values, and has written nothing."""

    def __init__(self, call: Call, values: Object, found: Found) -> None:
        block = import_block(call.mapper, values)
        detail = f"{found.reply}, so nothing was written. To manage that object, import it:\n\n{block}"
        super().__init__(f"This {call.entry.type_name} exists already", detail)
        self.found = found
        self.identity = identity_of(call.mapper, values)


@contextmanager
def claiming_name(call: Call, planned: Object) -> Iterator[None]:
    """Lock this name, so that two parallel creates or renames can't both pass the existence check."""
    names = [("name", import_id(call.mapper, planned))] if is_named(call.mapper, planned) else []
    if _has_unique_values(call, planned):
        texts = [
            comparable(a, planned[a.name])
            for a in call.mapper_for(planned).attributes
            if a.name in call.entry.unique
        ]
        names.append(("unique", repr(texts)))
    with ExitStack() as stack:
        for kind, name in names:
            lock = call.session.shared((kind, call.entry.type_name, name.casefold()), threading.Lock)
            stack.enter_context(call.holding(lock))
        yield


def _has_unique_values(call: Call, values: Object) -> bool:
    unique = [values[name] for name in call.entry.unique]
    return UNKNOWN not in unique and any(value is not None for value in unique)


def look_for(call: Call, values: Object, ignore_case: frozenset[str] = frozenset()) -> Existence:
    """Look for an object with this identity."""
    if call.entry.found_in_list and SharedList.of(call, call.scope(values), ignore_case).claim_if_just_free(
        call, values
    ):
        return Existence()
    try:
        found = _find(call, values, ignore_case)
    except Gone as gone:
        return Existence(None, gone.reply.url if gone.reply and gone.reply.status == 404 else None)
    except Elsewhere:
        return Existence()
    except Diagnostic as error:
        raise error.add(_NOTHING_WRITTEN) from None
    return Existence(None if found.is_nothing else found)


def _find(call: Call, values: Object, ignore_case: frozenset[str]) -> Found:
    """Read the object, and once more after an HTML 404, which may be a gateway's.

    Unlike a refresh, this needs no answer from the collection: a gateway that goes on refuses the write too.
    """
    try:
        return find(call, values, ignore_case=ignore_case)
    except Gone as gone:
        if call.entry.found_in_list or not is_error_page(call.entry, gone):
            raise
        with suppress(Diagnostic):
            check_collection(call, call.scope(values), gone)
    return find(call, values)


def check_absent(call: Call, values: Object) -> str | None:
    """Raise ExistsAlready if a create would meet an object. Return the URL that answered 404, if one did."""
    absent_at = _check_identity_free(call, values)
    if _has_unique_values(call, values):
        _check_unique_free(call, values)
    return absent_at


def _check_unique_free(call: Call, values: Object, own: Object | None = None) -> None:
    """Raise if an object has these `unique` values, unless its identity is our `own`."""
    if SharedList.of(call, call.scope(values), by=call.entry.unique).claim_if_just_free(call, values):
        return
    try:
        named, found = find_by_unique(call, values, confirm=False)
    except Gone:
        return
    except Diagnostic as error:
        raise error.add(_NOTHING_WRITTEN) from None
    if identity_of(call.mapper, named) != own:
        raise ExistsAlready(call, named, found)


def _check_identity_free(call: Call, values: Object) -> str | None:
    entry = call.entry
    if not entry.readable or not is_named(call.mapper, values):
        return None
    if any(values[name] is None for name in entry.lookup.path.attributes):
        return None
    found, absent_at = _look_in_any_case(call, values) if entry.found_in_list else look_for(call, values)
    if found:
        raise ExistsAlready(call, values, found)
    return absent_at


def check_still_absent(call: Call, values: Object, *, may_be_ours: bool) -> None:
    """Check again after a refused `If-None-Match`. An object `may_be_ours` after a try with no answer."""
    if found := look_for(call, values).found:
        theirs = found.values(call, strict=False)
        compared = (a for a in call.mapper_for(values).attributes if a.returned == "always" and not a.in_path)
        if not (
            may_be_ours
            and all(values[a.name] is None or agrees(a, values[a.name], theirs[a.name]) for a in compared)
        ):
            raise ExistsAlready(call, values, found)


def _look_in_any_case(call: Call, values: Object) -> Existence:
    """Search a list, which unlike a read doesn't tell whether the API's names ignore case."""
    entry = call.entry
    written_to = {name for request in entry.requests["create"] for name in request.path.attributes}
    written_to -= set(entry.requests["list"][0].path.attributes)
    unsure = [
        a for a in call.mapper.identity if a.name in written_to and a.type.kind == "string" and not a.compare
    ]
    existence = look_for(call, values, frozenset(attribute.name for attribute in unsure))
    listed = existence.found.values(call, strict=False) if existence.found else values
    for attribute in unsure:
        if listed[name := attribute.name] != values[name]:
            detail = (
                "The list has the same in another case, which this create might overwrite. "
                f'At {attribute.place}, say "compare: case_insensitive" if the API takes the two for one, '
                "or \"compare: {by: '@'}\" if it doesn't."
            )
            raise Diagnostic(f"The {name} differs from another only in case", detail, (name,))
    return existence


def check_new_name(call: Call, prior: Object, values: Object) -> None:
    """Raise if an update would give the object a name, or `unique` values, that another one has."""
    mapper, unique = call.mapper, call.entry.unique
    if any(prior[name] != values[name] for name in unique) and _has_unique_values(call, values):
        _check_unique_free(call, values, identity_of(mapper, prior))
    old, new = import_id(mapper, prior), import_id(mapper, values)
    if not call.entry.readable or old == new or not (taken := look_for(call, values).found):
        return
    # Where names ignore case, the object is found in its own way.
    if (
        old.casefold() == new.casefold()
        and (own := look_for(call, prior).found)
        and own.object == taken.object
    ):
        return
    detail = (
        f"{taken.reply}, so the rename wasn't sent. Choose another name, or to manage that object, "
        f"remove this one from the state and import it:\n\n{import_block(mapper, values)}"
    )
    raise Diagnostic(f"A {call.entry.type_name} with the new name exists already", detail)
