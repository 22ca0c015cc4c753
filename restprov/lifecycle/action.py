"""Invokes an action."""

from restprov.api.call import Call
from restprov.api.errors import RequestError
from restprov.lifecycle.draft import Draft
from restprov.lifecycle.plan import plan_new
from restprov.mapping.mapper.walk import Object, blank


def invoke(call: Call, config: Object) -> None:
    attributes = call.entry.attributes
    config = blank(attributes) | config
    call.mapper.hide(call.report.secrets, config)
    draft = Draft(call, plan_new(attributes, config), None, config)
    try:
        for request in call.entry.requests["invoke"]:
            before = draft.last
            draft.run(request, "invoke")
            if draft.last and draft.last is not before:
                call.report.progress(str(draft.last[0]))
    except RequestError as failure:
        if failure.uncertain:
            failure.add("The API may have carried it out all the same, so it wasn't repeated.")
        raise
