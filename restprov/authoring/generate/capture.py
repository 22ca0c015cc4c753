"""Where a create's reply has the ID that the API chose."""

import re

from restprov.authoring.generate.entries import Entry, Unmappable
from restprov.authoring.generate.keys import key_field
from restprov.authoring.generate.routes import Operation, Route
from restprov.authoring.generate.views import Views
from restprov.mapping.language.expression import field_path


def find_capture(views: Views, on_item: Operation, name: str, source: str, *, read_by_field: bool) -> Entry:
    """The `capture` of the attribute `name`, whose field is `source`; empty if the reply fills it anyway."""
    create, reply = views.create.operation, views.created.shape
    capture = Entry()
    # A job has an ID and a Location of its own, which must never pass for the object's.
    if create.successes.keys() == {"202"} and not reply.readable.keys() & views.create.fields.keys():
        raise Unmappable("its create starts a job, which needs a `wait`")
    given = (
        source
        if source in reply.readable
        else key_field(on_item.placeholder(-1), on_item.route.noun, [reply])
    )
    if given:
        if given != source or not read_by_field:
            capture[name] = field_path(["response", "body", *views.created.fields, given])
    elif create.replies_with_header("location"):
        capture[name] = _from_location(on_item.route)
    elif reply.properties or reply.kind == "list":
        raise Unmappable("its create's reply doesn't give the new object's ID")
    else:
        capture.guess("the document doesn't say where the reply has the new ID.")
        in_body = field_path(["response", "body", *views.stored.fields, source])
        is_bare_id = reply.kind in ("string", "integer")
        capture[name] = "response.body" if is_bare_id else f"{in_body} || {_from_location(on_item.route)}"
    return capture


def _from_location(item: Route) -> str:
    # Splitting at the collection's name makes any other address fail, rather than give a wrong ID.
    ahead, _, behind = item.template([""] * len(item.placeholders)).rpartition("{}")
    marker = re.search(r"(/[\w.~-]+)?/$", ahead, re.ASCII)
    expression = f"split(response.headers.location, '{marker[0] if marker else '/'}')[-1]"
    if behind:
        expression = f"split({expression}, '{behind}')[0]"
    return f"url_decode({expression})"
