"""One resource of the draft, from its endpoints."""

from dataclasses import dataclass, replace

from restprov.authoring.generate.attributes import body_attributes
from restprov.authoring.generate.discovery import UPDATE_VERBS, Endpoints, says_it_creates
from restprov.authoring.generate.entries import Entry, Unmappable
from restprov.authoring.generate.fields import shorten
from restprov.authoring.generate.identity import Identity
from restprov.authoring.generate.names import first_paragraph
from restprov.authoring.generate.placeholders import find_identity
from restprov.authoring.generate.provider import is_elsewhere
from restprov.authoring.generate.requests import Requests, shorten_request
from restprov.authoring.generate.routes import Operation, Route
from restprov.authoring.generate.views import Views, gather_views
from restprov.mapping.language.expression import field_path


@dataclass(frozen=True)
class DraftedResource:
    entry: Entry
    routes: set[Route]
    provider_arguments: dict[str, Entry]


def draft_resource(endpoints: Endpoints, address: str, auth_parameters: set[str]) -> DraftedResource:
    views = gather_views(endpoints)
    if views.read and views.listing and is_elsewhere(views.listing.operation, address):
        views = replace(views, listing=None)
    delete = endpoints.item.operations.get("DELETE")
    _refuse_unmanageable(views, delete)
    identity = find_identity(endpoints, views)
    attributes = body_attributes(views, identity)
    if views.update and not identity.renamable and not _updates_something(views, identity):
        views = replace(views, update=None)
        identity = find_identity(endpoints, views)
        attributes = body_attributes(views, identity)

    builder = Requests(identity, attributes, address, auth_parameters)
    requests: dict[str, Entry | str | bool] = {"create": _create(builder, views, identity)}
    requests["read"] = _read(builder, views, identity)
    if not views.read and views.listing:
        requests["list"] = _list(builder, views, identity)
    # What a create or read needs in its query says where the object is, so an import needs it too.
    naming = [*identity.create_placeholders, *builder.query_attributes.values(), *identity.item_placeholders]
    named = list(dict.fromkeys(naming))
    requests["update"] = _update(builder, views, identity)
    requests["delete"] = builder.request(delete, identity.item_placeholders) if delete else False
    if views.read and views.listing and identity.listable and not _needs_parameters(views.listing.operation):
        requests["list"] = _list(builder, views, identity)

    entry = Entry()
    if text := first_paragraph(views.stored.shape.description if views.create.fields else ""):
        entry["description"] = text
    if views.create.fields and endpoints.named_by_path and not says_it_creates(endpoints.create):
        entry.guess("a PUT creates the object.")
    if not views.update and views.create.fields and endpoints.item.operations.keys() & {"PUT", "PATCH"}:
        entry.guess("a change replaces the object, since its update takes none of these attributes.")
    entry["path"] = endpoints.create.route.template(identity.create_placeholders)
    if views.read and views.stored.fields and _has_own_object(views, identity):
        entry["select"] = field_path(views.stored.fields)
    entry.update(_beyond_defaults(requests, endpoints, identity))
    if named != identity.item_placeholders or not (views.read or delete):
        entry["identity"] = named
    attributes = identity.attributes | attributes
    entry["attributes"] = Entry(**{name: shorten(value) for name, value in attributes.items()})
    routes = {endpoints.create.route, endpoints.item}
    if views.listing and "list" in requests:
        routes.add(views.listing.operation.route)
    return DraftedResource(entry, routes, builder.arguments)


def _refuse_unmanageable(views: Views, delete: Operation | None) -> None:
    if not delete and not views.update:
        raise Unmappable("its objects can be neither updated nor deleted")
    if delete and delete.body and delete.body.shape.required:
        raise Unmappable("its DELETE needs a body")


def _updates_something(views: Views, identity: Identity) -> bool:
    return bool(views.updated_fields.keys() - identity.fields)


def _has_own_object(views: Views, identity: Identity) -> bool:
    """Whether a read gives the object's fields. For a membership, it only tells that there is one."""
    chosen = all("required" in identity.attributes[name] for name in identity.item_placeholders)
    return bool(views.stored.shape.properties and (views.create.fields or not chosen))


def _needs_parameters(operation: Operation) -> bool:
    return any(
        parameter.required and parameter.place == "query" and parameter.shape.keyword("default") is None
        for parameter in operation.parameters
    )


def _create(builder: Requests, views: Views, identity: Identity) -> Entry:
    request = builder.write(views.create, identity.create_placeholders)
    if views.create.borrowed:
        request.guess("it takes the same fields as the update.")
    if views.created.shape.properties and views.created.fields != (views.stored.fields if views.read else ()):
        request["select"] = field_path(views.created.fields) or "@"
    if identity.capture:
        request["capture"] = identity.capture
    return request


def _read(builder: Requests, views: Views, identity: Identity) -> Entry | str | bool:
    if not views.read:
        is_assigned = any("computed" in identity.attributes[name] for name in identity.item_placeholders)
        if not views.listing and not is_assigned:
            raise Unmappable("it can't be read, so a create could overwrite an object that is already there")
        return "list" if views.listing else False
    request = builder.request(views.read, identity.item_placeholders)
    if not _has_own_object(views, identity):
        request["select"] = "`{}`"
    return request


def _update(builder: Requests, views: Views, identity: Identity) -> Entry | bool:
    if not (update := views.update):
        return False
    *parents, key = identity.item_placeholders
    placeholders = [*parents, f"prior.{key}" if identity.renamable else key]
    if update.borrowed and update.operation.method == "PUT" and (views.read or views.listing):
        request = builder.write(update, placeholders, "deep_merge(current, fields)")
        request.guess("it takes the whole object, so fields that aren't mapped are sent back as they are.")
        return request
    request = builder.write(update, placeholders)
    if update.operation.method == "POST" and not update.operation.verbs & UPDATE_VERBS:
        request.guess("this POST updates the object, since it takes the create's fields.")
    return request


def _list(builder: Requests, views: Views, identity: Identity) -> Entry:
    assert views.listing
    request = builder.request(views.listing.operation, identity.create_placeholders)
    if views.listing.items.fields:
        request["select"] = field_path(views.listing.items.fields)
    if views.listing.paginate:
        request["paginate"] = views.listing.paginate
    return request


def _beyond_defaults(
    requests: dict[str, Entry | str | bool], endpoints: Endpoints, identity: Identity
) -> Entry:
    """The requests that don't follow from `path`."""
    path = endpoints.create.route.template(identity.create_placeholders)
    stem, slash = path.rstrip("/"), "/" if path.endswith("/") and path != "/" else ""
    ends_in_placeholder = stem.endswith("}")
    implied = path if ends_in_placeholder else f"{stem}/{{id}}{slash}"
    collection = path.rpartition("{")[0].removesuffix("/") + slash if ends_in_placeholder else path
    item = (
        endpoints.item.template(identity.item_placeholders)
        if isinstance(requests["read"], Entry)
        else implied
    )
    defaults = {
        "create": ("PUT" if ends_in_placeholder else "POST", path),
        "read": ("GET", implied),
        "update": ("PUT", item),
        "delete": ("DELETE", item),
        "list": ("GET", collection),
    }
    entry = Entry()
    for key, default in defaults.items():
        request: object = requests.get(key)
        if isinstance(request, Entry):
            request = shorten_request(request, *default) or ({} if key == "list" else None)
        if request is not None:
            entry[key] = request
    return entry
