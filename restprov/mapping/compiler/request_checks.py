"""Checks that an entry's requests fit each other and its attributes."""

from restprov.mapping.compiler.context import Context
from restprov.mapping.model import Entry, Request


def check_requests(context: Context, entry: Entry) -> None:
    for operation, requests in entry.requests.items():
        is_data_source = operation == "read" and "create" not in entry.requests
        if is_data_source or operation in ("create", "open", "invoke"):
            _check_first(context, entry, requests[0])
        for request in requests:
            if request.wait and not request.wait.request and not entry.readable:
                context.error(request.place.at("wait"), 'there is no read to poll; give the wait a "path"')
            if request.mentions("current") and not entry.readable:
                context.error(request.place, '"current" has to read the object; give the resource a "read"')
    if "read" in entry.requests and (first := entry.requests["read"][0]).when:
        context.error(first.place.at("when"), 'the first read always runs; remove "when"')


def _check_first(context: Context, entry: Entry, request: Request) -> None:
    """Report a computed attribute in the first request's path, since no reply can have given it yet."""
    unset = {attribute.name for attribute in entry.attributes if not attribute.configurable}
    for placeholder in request.path.placeholders:
        if placeholder.attribute in unset:
            fix = 'give this request a path without it, or make it "required"'
            if "create" in entry.requests:
                fix = 'write the collection alone, such as /widgets, or make it "required"'
            message = (
                f'"{placeholder.attribute}" is computed, so the first request has no value for it; {fix}'
            )
            context.error(request.path.place, message)
