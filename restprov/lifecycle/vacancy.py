"""The check, before a create or a rename, that a name is free."""

from copy import copy

from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.walk import Object
from restprov.rest.call import Call
from restprov.rest.lookup import Elsewhere, Found, find
from restprov.rest.reply import Gone
from restprov.values.diagnostics import Diagnostic


def occupant(call: Call, values: Object) -> Found | None:
    """What is there under this identity, if anything."""
    try:
        return find(call, values)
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
    attributes = tuple(a._replace(compare="case_insensitive") if a in unsure else a for a in entry.attributes)
    mapper = call.session.shared(
        ("any case", entry.type_name), lambda: Mapper(entry._replace(attributes=attributes))
    )
    any_case = copy(call)
    any_case.mapper = mapper
    found = occupant(any_case, values)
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
