"""One resource of the draft, from its endpoints."""

from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from restprov.authoring.generate.actions import with_changes
from restprov.authoring.generate.attachments import draft_attachments
from restprov.authoring.generate.attributes import body_attributes
from restprov.authoring.generate.capture import UnknownId, add_capture
from restprov.authoring.generate.description.routes import Operation, Route
from restprov.authoring.generate.discovery import UPDATE_VERBS, Endpoints, says_it_creates, takes_its_parent
from restprov.authoring.generate.drafted import Drafted
from restprov.authoring.generate.entries import (
    Attribute,
    Entry,
    Request,
    Unmappable,
    literal,
    object_of,
    path_to,
)
from restprov.authoring.generate.fields import listed
from restprov.authoring.generate.identity import Identity, find_identity
from restprov.authoring.generate.names import first_paragraph, snake_case
from restprov.authoring.generate.procedures import delete_of
from restprov.authoring.generate.references import Referent
from restprov.authoring.generate.requests import Api, Requests
from restprov.authoring.generate.views import ATTRIBUTE, Change, Views, gather_views
from restprov.authoring.generate.waits import deletes_later, state_of, wait_until_ready, when_ended

# By operation: its requests, `list` for a read by the list, or false.
Operations = dict[str, list[Request] | str | bool]


def draft_resource(api: Api, endpoints: Endpoints, used: Container[Operation]) -> list[Drafted]:
    """Draft a resource, and then its attachments. `used` has the operations of the resources below it."""
    try:
        return _draft_resource(api, endpoints, used)
    except UnknownId:
        # A create at the item's own path needs no ID from the API, since the user names the object.
        writes = filter(None, map(endpoints.item.current, ("PUT", "POST")))
        if not (create := next(filter(says_it_creates, writes), None)):
            raise
        return _draft_resource(api, replace(endpoints, create=create), used)


def _draft_resource(api: Api, endpoints: Endpoints, used: Container[Operation]) -> list[Drafted]:
    views = gather_views(endpoints)
    delete = None if endpoints.always_exists else delete_of(api.paths, endpoints.item)
    if not delete and not views.update:
        raise Unmappable("its objects can be neither updated nor deleted")
    if delete and delete.body and delete.body.shape.required:
        raise Unmappable("its DELETE needs a body")
    if not views.read and takes_its_parent(api.paths, endpoints.create):
        raise Unmappable("the document gives its create the body of the object above it, in place of its own")
    identity = find_identity(endpoints, views)
    if not identity.renamable and not views.updated_fields.keys() - identity.fields:
        if endpoints.always_exists:
            raise Unmappable("it has no settings to change")
        views = replace(views, update=None)
    attachments, attached = draft_attachments(api, endpoints.item, views)
    views = replace(views, attached=attached, shared=_changed_below(api, endpoints.item, views, used))
    views = with_changes(api.paths, endpoints.item, views, identity)
    # What it sends depends on whether there is an update.
    identity = find_identity(endpoints, views)
    resource = _Resource(api, endpoints, views, identity, body_attributes(views, identity), delete)
    return [resource.draft(), *attachments]


def _changed_below(api: Api, item: Route, views: Views, used: Container[Operation]) -> frozenset[str]:
    """The object's collections that a resource below writes to, as `/groups/{id}/members` does."""
    stored = views.stored.shape
    names = {
        snake_case(route.segments[len(item.segments)])
        for route in api.paths.below(item)
        if any(operation in used for method, operation in route.operations.items() if method != "GET")
    }
    fields = (stored.spellings[name] for name in names & stored.spellings.keys())
    return frozenset(field for field in fields if stored.properties[field].kind in ("list", "map"))


@dataclass
class _Resource:
    api: Api
    endpoints: Endpoints
    views: Views
    identity: Identity
    attributes: dict[str, Attribute]
    delete: Operation | None

    def __post_init__(self) -> None:
        self.requests = Requests(self.api, self.identity, self.attributes)
        self.state = state_of(
            self.views.stored.shape, [name for w in self.views.writers for name in w.writable]
        )

    def draft(self) -> Drafted:
        endpoints, views, identity = self.endpoints, self.views, self.identity
        operations: Operations = {"create": [self._create()], "read": self._read()}
        if not views.read and views.listing:
            operations["list"] = [self.requests.listing(views.listing, identity.create_placeholders)]
        # What a create or read needs in its query says where the object is, so an import needs it too.
        in_query = self.requests.query_attributes.values()
        named = list(dict.fromkeys([*identity.create_placeholders, *in_query, *identity.item_placeholders]))
        operations["update"] = self._updates() or False
        operations["delete"] = self._delete()
        if (
            views.read
            and views.listing
            and identity.listable
            and not _needs_parameters(views.listing.operation)
        ):
            with suppress(Unmappable):
                operations["list"] = [self.requests.listing(views.listing, identity.create_placeholders)]

        entry = self._heading()
        if base_url := _take_shared_base_url(operations):
            entry["base_url"] = base_url
        if views.read and views.stored.select != "@" and self._has_own_object():
            entry["select"] = views.stored.select
        entry.update(self._beyond_defaults(operations))
        if views.read and (ended := when_ended(self.state, views.read.reply)):
            entry["gone"] = [404, 410, ended]
        if views.adopts:
            entry["adopt"] = True
        if views.update and views.update.body.is_json_api and views.update.operation.method == "PATCH":
            # JSON:API has a PATCH keep the attributes that it leaves out.
            entry["preserve"] = False
        if (
            named != identity.item_placeholders
            or not (views.read or self.delete)
            or (views.read and views.read.key)
        ):
            entry["identity"] = named
        attributes = entry["attributes"] = Entry(**identity.attributes, **self.attributes)
        referent = Referent(
            endpoints.create.route,
            endpoints.item,
            views.stored.shape.name,
            attributes,
            identity.create_placeholders,
            identity.item_placeholders,
        )
        routes = (endpoints.create.original.route, endpoints.item)
        segments = endpoints.create.route.segments
        return Drafted(entry, routes, segments, self.requests.needs, referent, keeps_plural=views.adopts)

    def _heading(self) -> Entry:
        endpoints, views, entry = self.endpoints, self.views, Entry()
        if text := first_paragraph(views.stored.shape.description if views.create.fields else ""):
            entry["description"] = text
        for guess in endpoints.create.guesses:
            entry.guess(guess)
        if views.adopts:
            entry.guess("these settings always exist. A create changes them, and a destroy leaves them.")
        elif views.create.fields and endpoints.named_by_path and not says_it_creates(endpoints.create):
            entry.guess(f"a {endpoints.create.method} creates the object.")
        if not views.can_update and views.create.fields:
            entry.guess("a change replaces the object, since no update takes these attributes.")
        fields = (item for writer in views.writers for item in writer.properties.items())
        if files := dict.fromkeys(name for name, shape in fields if shape.kind == "file"):
            entry.notes.append(f"Left out, as each takes a file: {listed(files)}")
        metadata = views.stored.metadata.properties if views.stored.metadata else {}
        if kept := [name for name in metadata if name not in views.stored.shape.properties]:
            entry.notes.append(f"Left out, as the server keeps them: {listed(kept)}")
        entry["path"] = endpoints.create.original.route.template(self.identity.create_placeholders)
        return entry

    def _has_own_object(self) -> bool:
        """Whether a read gives the object's fields. For a membership, it only tells that there is one."""
        views = self.views
        return bool(views.stored.shape.properties and (views.has_fields or self.identity.is_assigned))

    def _create(self) -> Request:
        views, operation = self.views, self.views.create.operation
        self.requests.configure_query(operation)
        request = self.requests.write(views.create, self.identity.create_placeholders)
        if views.create.borrowed:
            request.guess("it takes the same fields as the update.")
        if views.created.shape.properties and views.created.steps != (
            views.stored.steps if views.read else ()
        ):
            request["select"] = views.created.select
        job = self.api.jobs.started_by(operation.original)
        add_capture(request, views, self.identity, views.read or self.delete or operation, job)
        if job and job.is_reply:
            request["select"] = "`{}`"
        return self._with_wait(request, operation)

    def _with_wait(self, request: Request, write: Operation) -> Request:
        """Let a write that has no job to wait for wait until the object's state has settled."""
        wait = wait_until_ready(self.state, write, is_create=write is self.views.create.operation)
        if wait and (self.views.read or self.views.listing):
            request.setdefault("wait", wait)
        return request

    def _read(self) -> list[Request] | str | bool:
        views = self.views
        if views.read:
            request = self.requests.about(views.read, self.identity.item_placeholders)
            request.pop("wait", None)
            if not self._has_own_object():
                request["select"] = "`{}`"
            return [request]
        is_membership = views.create.fields.keys() <= self.identity.fields
        if not (views.listing or self.identity.is_assigned or is_membership):
            raise Unmappable("it can't be read, so a create could overwrite an object that is already there")
        return "list" if views.listing else False

    def _updates(self) -> list[Request]:
        """Draft the update, and then a request for each change that it doesn't make."""
        views = self.views
        requests = [request for change in views.changes for request in self._change(change)]
        if views.update:
            requests.insert(0, self._update())
        return requests

    def _update(self) -> Request:
        views, update, fields = self.views, self.views.update, "fields"
        assert update
        placeholders = list(self.identity.item_placeholders)
        if self.identity.renamable:
            placeholders[-1] = f"prior.{placeholders[-1]}"
        if elsewhere := [name for change in views.changes for name in change.fields.writable]:
            fields = f"omit(fields, {literal(elsewhere)})"
        elif update.borrowed and update.operation.method == "PUT" and (views.read or views.listing):
            fields = "deep_merge(current, fields)"
        request = self.requests.write(update, placeholders, fields)
        if "current" in fields:
            request.guess(
                "it takes the whole object, so fields that aren't mapped are sent back as they are."
            )
        is_called_so = update.operation.verbs & UPDATE_VERBS or update.operation.key
        if update.operation.method == "POST" and not is_called_so:
            request.guess("this POST updates the object, since it takes the create's fields.")
        return self._with_wait(request, update.operation)

    def _change(self, change: Change) -> list[Request]:
        attributes = self.identity.attributes | self.attributes
        by_field = {attribute.get("field", name): name for name, attribute in attributes.items()}

        def names_of(fields: Iterable[str]) -> dict[str, str]:
            return {field: by_field[path_to([field])] for field in fields if path_to([field]) in by_field}

        names = list(names_of(change.fields.writable).values())
        requests = []
        for step in change.steps if names else ():
            body = step.body and step.body.replace(ATTRIBUTE, names[0])
            if repeated := {field: f"self.{name}" for field, name in names_of(step.repeats).items()}:
                body = f"merge({body}, {object_of(repeated)})"
            request = self.requests.send(step.operation, [*self.identity.item_placeholders, "each"], body)
            if step.for_each:
                request["for_each"] = step.for_each.replace(ATTRIBUTE, names[0])
            else:
                request["when"] = " || ".join((step.when or "").replace(ATTRIBUTE, name) for name in names)
            # Its reply may be a job or the member, whose fields aren't the object's.
            request["select"] = "`{}`"
            request.guess(f"{step.operation} changes {', '.join(names)}.")
            requests.append(self._with_wait(request, step.operation))
        return requests

    def _delete(self) -> list[Request] | bool:
        if not self.delete:
            return False
        request = self.requests.about(self.delete, self.identity.item_placeholders)
        if self.delete.route is not self.endpoints.item:
            request.guess(f"{self.delete} deletes the object.")
        if "wait" not in request and self.views.read and deletes_later(self.delete, self.state):
            request["wait"] = Entry(until="gone")
        return [request]

    def _beyond_defaults(self, operations: Operations) -> Entry:
        """The requests that don't follow from `path`, with as few keys as the language allows."""
        path = self.endpoints.create.original.route.template(self.identity.create_placeholders)
        stem, slash = path.rstrip("/"), "/" if path.endswith("/") and path != "/" else ""
        ends_in_placeholder = stem.endswith("}")
        implied = path if ends_in_placeholder else f"{stem}/{{id}}{slash}"
        collection = path.rpartition("{")[0].removesuffix("/") + slash if ends_in_placeholder else path
        read = self.views.read
        item = read.original.route.template(self.identity.item_placeholders) if read else implied
        defaults = {
            "create": ("PUT" if ends_in_placeholder else "POST", path),
            "read": ("GET", implied),
            "update": ("PUT", item),
            "delete": ("DELETE", item),
            "list": ("GET", collection),
        }
        entry = Entry()
        for key in (key for key in defaults if key in operations):
            if not isinstance(requests := operations[key], list):
                entry[key] = requests
            elif len(requests) > 1:
                entry[key] = [request.beyond("", defaults[key][1]) for request in requests]
            elif (request := requests[0].beyond(*defaults[key])) or key == "list" or requests[0].notes:
                entry[key] = request
        return entry


def _needs_parameters(operation: Operation) -> bool:
    return any(
        parameter.required and parameter.place == "query" and parameter.shape.keyword("default") is None
        for parameter in operation.parameters
    )


def _take_shared_base_url(operations: Operations) -> str | None:
    """If all the requests have one `base_url`, remove it from them and return it."""
    requests = [request for found in operations.values() if isinstance(found, list) for request in found]
    shared: str | None = requests[0].get("base_url")
    if not shared or any(request.get("base_url") != shared for request in requests):
        return None
    for request in requests:
        del request["base_url"]
        request.get("wait", {}).pop("base_url", None)
    return shared
