"""Removes an object."""

from contextlib import suppress

from restprov.lifecycle.draft import Draft
from restprov.lifecycle.settle import writing
from restprov.mapping.mapper.walk import Object
from restprov.rest.call import Call
from restprov.rest.reply import Gone


def delete(call: Call, prior: Object) -> None:
    draft = Draft(call, prior, prior)
    with writing(call, "delete", prior):
        for request in call.entry.requests["delete"]:
            # One step's target being gone says nothing of the next one's.
            with suppress(Gone):
                draft.run(request, "delete")
