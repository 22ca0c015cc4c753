"""One object as the create, the update, the read and the list each show it."""

from dataclasses import dataclass

from restprov.authoring.generate.discovery import UPDATE_VERBS, Endpoints
from restprov.authoring.generate.entries import Entry, Unmappable
from restprov.authoring.generate.envelopes import Content, find_items, unwrap
from restprov.authoring.generate.names import words
from restprov.authoring.generate.pagination import pagination
from restprov.authoring.generate.routes import Body, Operation
from restprov.authoring.generate.shapes import SCALARS, Shape

NOTHING = Content((), Shape())


@dataclass(frozen=True)
class Write:
    """A create or an update, with the object in its body."""

    operation: Operation
    body: Content
    # The document doesn't list the body's fields, so they are another view's.
    borrowed: bool = False

    @property
    def fields(self) -> dict[str, Shape]:
        return self.body.shape.writable


@dataclass(frozen=True)
class Listing:
    operation: Operation
    items: Content
    paginate: Entry | None


@dataclass(frozen=True)
class Views:
    """The operations on one kind of object, and its shape in each.

    `created` is the object in the create's reply, and `stored` the one in a read.
    """

    create: Write
    created: Content
    update: Write | None
    read: Operation | None
    listing: Listing | None
    stored: Content

    @property
    def updated_fields(self) -> dict[str, Shape]:
        return self.update.fields if self.update else {}


def gather_views(endpoints: Endpoints) -> Views:
    noun, read = endpoints.item.noun, endpoints.item.operations.get("GET")
    try:
        listing = _listing(endpoints)
    except Unmappable:
        # Half a list would pass an object off as deleted.
        if not read:
            raise
        listing = None
    created = unwrap(endpoints.create.reply, noun)
    listed = listing.items if listing else NOTHING
    stored = unwrap(read.reply, noun) if read else listed
    updates = [_write(operation, noun, stored.shape) for operation in _update_operations(endpoints)]
    create = _create(endpoints, updates, stored.shape)
    if read and (create.fields or not endpoints.named_by_path):
        if stored.shape.kind not in ("object", "map", "any"):
            raise Unmappable("its GET doesn't give one object")
        if not stored.shape.properties and "204" not in read.successes:
            stored = created if created.shape.properties else create.body
    return Views(create, created, _best_update(updates, create, stored.shape), read, listing, stored)


def _listing(endpoints: Endpoints) -> Listing | None:
    operation = endpoints.collection.operations.get("GET") if endpoints.collection else None
    if operation and (items := find_items(operation.reply, endpoints.item.noun)):
        return Listing(operation, items, pagination(operation))
    return None


def _write(operation: Operation, noun: str, stored: Shape) -> Write:
    if not operation.body:
        return Write(operation, NOTHING)
    body = unwrap(operation.body.shape, noun)
    # `{spec: ...}` is no envelope where the stored object has a `spec` too, or where other fields go with it.
    inner = stored.properties.get(body.fields[0]) if body.fields else None
    if (inner and inner.kind not in SCALARS) or len(operation.body.shape.writable) > 1:
        body = Content((), operation.body.shape)
    return Write(operation, body)


def _create(endpoints: Endpoints, updates: list[Write], stored: Shape) -> Write:
    create = _write(endpoints.create, endpoints.item.noun, stored)
    body = endpoints.create.body
    if body and _uploads(body):
        raise Unmappable("its create uploads a file")
    if create.fields or (not body and endpoints.named_by_path) or create.body.shape.properties:
        return create
    if not body or body.shape.kind != "list":
        for update in updates:
            if update.fields:
                return Write(endpoints.create, update.body, borrowed=True)
    if body and (body.required or body.shape.kind not in ("any", "map") or stored.writable):
        raise Unmappable("its create's body has no named fields")
    return create


def _uploads(body: Body) -> bool:
    files = {name for name, field in body.shape.properties.items() if field.kind == "file"}
    if body.media_type.endswith("json"):
        return bool(files & body.shape.required)
    return bool(files) or body.shape.kind == "file"


def _update_operations(endpoints: Endpoints) -> list[Operation]:
    """Return the operations that may update, with PATCH first, as it leaves undocumented fields alone."""
    on_item = endpoints.item.operations
    found = [on_item[method] for method in ("PATCH", "PUT") if method in on_item]
    post = on_item.get("POST")
    if post and (post.verbs & UPDATE_VERBS or (not found and _mirrors(post, endpoints.create))):
        found.append(post)
    if endpoints.collection and endpoints.nested and not endpoints.named_by_path:
        # The ID goes in the body, as in `PUT /pets`.
        put = endpoints.collection.operations.get("PUT")
        if put and put.body and "id" in put.body.shape.writable:
            found.append(put)
    return [operation for operation in found if operation.body]


def _mirrors(post: Operation, create: Operation) -> bool:
    """Whether a POST to the item takes mostly the create's fields, and names no action such as `submit`."""
    neutral = {"", "post", "by", *(word.removesuffix("s") for word in words(post.route.path))}
    if post is create or not post.body or not create.body or not post.verbs <= neutral:
        return False
    fields = post.body.shape.writable.keys()
    return 2 * len(fields & create.body.shape.writable.keys()) > len(fields)


def _best_update(updates: list[Write], create: Write, stored: Shape) -> Write | None:
    usable = []
    for update in updates:
        body = update.operation.body
        if body and ("json-patch" in body.media_type or body.shape.kind in ("any", "map")):
            usable.append(Write(update.operation, create.body, borrowed=True))
        elif update.fields.keys() & (create.fields.keys() | stored.properties.keys()):
            usable.append(update)
    return max(usable, key=lambda update: len(update.fields.keys() & create.fields.keys()), default=None)
