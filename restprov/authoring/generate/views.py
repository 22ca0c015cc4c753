"""One object as the create, the update, the read and the list each show it."""

from dataclasses import dataclass, replace

from restprov.authoring.generate.description.routes import Body, Operation, Route
from restprov.authoring.generate.description.shapes import SCALARS, Shape
from restprov.authoring.generate.discovery import UPDATE_VERBS, Endpoints, says_it_creates
from restprov.authoring.generate.entries import Entry, Unmappable
from restprov.authoring.generate.envelopes import (
    NOTHING,
    Content,
    as_one_field,
    find_items,
    find_names,
    first_of_many,
    flatten,
    part_with,
    unwrap,
    with_new_values,
    written_part,
)
from restprov.authoring.generate.names import IDS, words
from restprov.authoring.generate.pagination import has_pages, pagination
from restprov.authoring.generate.parts import with_fields_of_parts

# Stands for an attribute's name in a `Step`, which is made before the attributes are. No expression holds it.
ATTRIBUTE = "\0"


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
class Step:
    """A request of a `Change`. It runs `when` a condition holds, or once `for_each` element of a list."""

    operation: Operation
    body: str | None
    when: str | None = None
    for_each: str | None = None
    # Fields of the create that its body has too, though no update changes them.
    repeats: tuple[str, ...] = ()


@dataclass(frozen=True)
class Change:
    """Fields that the update doesn't take, and the requests that change them instead."""

    fields: Shape
    steps: tuple[Step, ...]
    # The field is a collection whose members are added and removed, so their order is the API's.
    is_by_member: bool = False


@dataclass(frozen=True)
class Views:
    """The operations on one kind of object, and its shape in each."""

    create: Write
    # The object in the create's reply.
    created: Content
    update: Write | None
    read: Operation | None
    listing: Listing | None
    # The object in a read.
    stored: Content
    # It always exists, so its create is an update.
    adopts: bool
    changes: tuple[Change, ...] = ()
    # The fields whose elements are attachments, and those that resources below its path change too.
    attached: frozenset[str] = frozenset()
    shared: frozenset[str] = frozenset()

    @property
    def updated_fields(self) -> dict[str, Shape]:
        return self.update.fields if self.update else {}

    @property
    def can_update(self) -> bool:
        return bool(self.update or self.changes)

    @property
    def has_fields(self) -> bool:
        """Whether any write sets something in the object. None does in a membership."""
        return any(writer.writable for writer in self.writers)

    @property
    def writers(self) -> list[Shape]:
        """The object as each write takes it."""
        writes = [write.body.shape for write in (self.create, self.update) if write]
        return [*writes, *(change.fields for change in self.changes)]


def gather_views(endpoints: Endpoints) -> Views:
    item, read = endpoints.item, endpoints.item.operations.get("GET")
    try:
        listing = _listing(endpoints)
    except Unmappable:
        # Half a list would pass an object off as deleted.
        if not read:
            raise
        listing = None
    stored = _stored(endpoints, read) if read else listing.items if listing else NOTHING
    updates = [_write(operation, item, stored) for operation in _update_operations(endpoints)]
    create = _create(endpoints, updates, stored)
    if item.ends_in_placeholder and words(item.placeholders[-1])[-1] in IDS:
        # Where the path has the name instead, a new one would move the object.
        updates = [replace(one, body=with_new_values(one.body, create.body.shape)) for one in updates]
    created = unwrap(endpoints.create.reply, item.noun)
    if 0 in create.body.steps:
        # A tool that describes every array of a view as a page does so for the create too, which has none.
        page = find_items(endpoints.create.reply, item.noun) if has_pages(endpoints.create) else None
        created = Content((0,), page.shape) if page else first_of_many(created) or created
    created = flatten(created, item)
    if read and (create.fields or not endpoints.named_by_path):
        if stored.shape.kind not in ("object", "map", "any"):
            raise Unmappable("its GET doesn't give one object")
        if not stored.shape.properties and "204" not in read.successes:
            stored = created if created.shape.properties else create.body
    stored = with_fields_of_parts(stored, [write.body.shape for write in (create, *updates)])
    update = create if endpoints.always_exists else _best_update(updates, create, stored.shape)
    return Views(create, created, update, read, listing, stored, endpoints.always_exists)


def _stored(endpoints: Endpoints, read: Operation) -> Content:
    if endpoints.named_by_path and has_pages(read):
        raise Unmappable("its GET has pages, and a write of one page would drop the others")
    body = endpoints.create.body
    puts_array = endpoints.create.method == "PUT" and body and body.shape.kind == "list"
    if endpoints.named_by_path and puts_array and read.reply.kind == "list":
        return as_one_field(read.reply, endpoints.item)
    written = body.shape.writable if body else {}
    return flatten(part_with(unwrap(read.reply, endpoints.item.noun), written), endpoints.item)


def _listing(endpoints: Endpoints) -> Listing | None:
    for operation in endpoints.lists:
        if items := find_items(operation.reply, endpoints.item.noun):
            return Listing(operation, flatten(items, endpoints.item), pagination(operation, items))
        if (key := _sole_key(endpoints)) and (items := find_names(operation.reply, key)):
            return Listing(operation, items, pagination(operation, items))
    return None


def _sole_key(endpoints: Endpoints) -> str | None:
    """The name of a membership's one value, if only a list can show the membership."""
    body, item = endpoints.create.body, endpoints.item
    fields = list(body.shape.writable) if body else item.placeholders[-1:]
    return fields[0] if len(fields) == 1 and "GET" not in item.operations else None


def _write(operation: Operation, item: Route, stored: Content) -> Write:
    if not operation.body:
        return Write(operation, NOTHING)
    shape = operation.body.shape
    if stored.is_bare and shape.kind == "list" and "GET" in item.operations:
        return Write(operation, as_one_field(shape, item))
    body = written_part(shape, stored.shape) or unwrap(shape, item.noun)
    # `{spec: ...}` is no envelope where the stored object has a `spec` too, or where other fields go with it.
    inner = stored.shape.properties.get(str(body.steps[0])) if body.steps else None
    if (inner and inner.kind not in SCALARS) or (body.steps and not body.beside and len(shape.writable) > 1):
        body = Content((), shape)
    return Write(operation, flatten(body, item))


def _create(endpoints: Endpoints, updates: list[Write], stored: Content) -> Write:
    create = _write(endpoints.create, endpoints.item, stored)
    body = endpoints.create.body
    if body and _uploads(body, create.body.shape):
        raise Unmappable("its create uploads a file")
    one = None if endpoints.named_by_path else first_of_many(create.body)
    if one and not create.fields.keys() & stored.shape.properties.keys():
        one = flatten(one, endpoints.item)
        if one.shape.writable.keys() & stored.shape.properties.keys():
            return Write(endpoints.create, one)
    if create.fields or (not body and endpoints.named_by_path) or create.body.shape.properties:
        return create
    if not body or body.shape.kind != "list":
        for update in updates:
            if update.fields:
                return Write(endpoints.create, update.body, borrowed=True)
    if body and (body.required or body.shape.kind not in ("any", "map") or stored.shape.writable):
        raise Unmappable("its create's body has no named fields")
    return create


def _uploads(body: Body, shape: Shape) -> bool:
    files = {name for name, field in shape.properties.items() if field.kind == "file"}
    if body.media_type.endswith("json"):
        return bool(files & shape.required)
    return bool(files) or body.shape.kind == "file"


def _update_operations(endpoints: Endpoints) -> list[Operation]:
    """Return the operations that may update, with PATCH first, as it leaves undocumented fields alone."""
    on_item = endpoints.item.operations
    found = [on_item[method] for method in ("PATCH", "PUT") if method in on_item]
    post = on_item.get("POST")
    is_upsert = post is endpoints.create and endpoints.item.ends_in_placeholder and not says_it_creates(post)
    if post and (post.verbs & UPDATE_VERBS or is_upsert or (not found and _mirrors(post, endpoints.create))):
        found.append(post)
    if endpoints.collection and endpoints.nested and not endpoints.named_by_path:
        # The ID goes in the body, as in `PUT /pets`.
        put = endpoints.collection.operations.get("PUT")
        if put and put is not endpoints.create and put.body and "id" in put.body.shape.writable:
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
        if body and ("json-patch" in body.media_type or update.body.shape.kind in ("any", "map")):
            steps = tuple(step for step in create.body.steps if step != 0)
            usable.append(Write(update.operation, replace(create.body, steps=steps), borrowed=True))
        elif update.fields.keys() & (create.fields.keys() | stored.properties.keys()):
            usable.append(update)
    return max(usable, key=lambda update: len(update.fields.keys() & create.fields.keys()), default=None)
