"""The check, before a create or a rename, that a name is free."""

from restprov.api.call import Call
from restprov.api.errors import Elsewhere, Gone
from restprov.api.lookup import Found, find
from restprov.mapping.mapper.walk import Object
from restprov.values.diagnostics import Diagnostic


def occupant(call: Call, values: Object, ignore_case: frozenset[str] = frozenset()) -> Found | None:
    """What is there under this identity, if anything."""
    try:
        return find(call, values, ignore_case=ignore_case)
    except (Gone, Elsewhere):
        return None
    except Diagnostic as diagnostic:
        raise diagnostic.add("This was the check that the name is free, so nothing was written.") from None


def occupant_before_create(call: Call, values: Object) -> Found | None:
    """An API's own read knows whether its names ignore case. Its list doesn't say."""
    entry = call.entry
    if not entry.found_in_list:
        return occupant(call, values)
    written_to = {name for request in entry.requests["create"] for name in request.path.attributes}
    written_to -= set(entry.requests["list"][0].path.attributes)
    unsure = [
        a for a in call.mapper.identity if a.name in written_to and a.type.kind == "string" and not a.compare
    ]
    if not unsure:
        return occupant(call, values)
    found = occupant(call, values, frozenset(a.name for a in unsure))
    listed = found.values(call, strict=False) if found else values
    for attribute in unsure:
        if listed[attribute.name] != values[attribute.name]:
            detail = (
                f'The list has "{listed[attribute.name]}", which this create might overwrite. '
                f'At {attribute.place}, say "compare: case_insensitive" if the API takes the two for one, '
                "or \"compare: {by: '@'}\" if it doesn't."
            )
            name = attribute.name
            raise Diagnostic(f"The {name} differs from another only in case", detail, (name,))
    return found
