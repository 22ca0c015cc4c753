"""Which operations together create, read and delete one kind of object."""

from collections.abc import Container, Iterator
from dataclasses import dataclass

from restprov.authoring.generate.description.routes import PLACEHOLDER, Operation, Route
from restprov.authoring.generate.description.shapes import Shape
from restprov.authoring.generate.envelopes import find_items, flatten, unwrap
from restprov.authoring.generate.names import IDS, snake_case, words

UPDATE_VERBS = frozenset({"update", "edit", "modify", "change", "patch"})
# As in `POST /widgets/create`, and `POST /widgets/search`.
SPELLED_OUT = ("create", "new", "add")
SEARCHES = ("list", "filter", "search", "query")
_CREATE_VERBS = frozenset({"create", "add", "new", "upsert", "register"})
_CHECK_VERBS = frozenset({"check", "validate", "verify", "test", "preview"})


@dataclass(frozen=True)
class Endpoints:
    """The create operation of one kind of object, with the paths of one item and of its collection."""

    create: Operation
    item: Route
    collection: Route | None = None
    # The operations that may list the collection.
    lists: tuple[Operation, ...] = ()
    # It is settings, which nothing creates, so `create` is what changes them.
    always_exists: bool = False

    @property
    def named_by_path(self) -> bool:
        """Whether the create goes to the object's own address."""
        return self.create.route is self.item

    @property
    def nested(self) -> bool:
        """Whether the item's path continues the create's, so that they share their placeholders."""
        return self.create.route.shared_segments(self.item) >= len(self.item.segments) - 1


class Paths:
    """An API's plain paths, in an order that doesn't depend on the document's, and which lies below which."""

    def __init__(self, routes: list[Route]) -> None:
        self.routes = sorted((route for route in routes if route.is_plain), key=lambda route: route.path)
        fullest_last = sorted(self.routes, key=lambda route: len(route.operations))
        self._at = {(route.variant, route.segments): route for route in fullest_last}
        self._below: dict[tuple[str, tuple[str, ...]], list[Route]] = {}
        for route in self._at.values():
            for length in range(max(len(route.segments) - 2, 0), len(route.segments)):
                self._below.setdefault((route.variant, route.segments[:length]), []).append(route)

    def child(self, route: Route, segment: str) -> Route | None:
        return self._at.get((route.variant, (*route.segments, segment)))

    def sibling(self, route: Route, segment: str) -> Route | None:
        return self._at.get((route.variant, (*route.segments[:-1], segment)))

    def parent(self, route: Route, levels: int = 1) -> Route | None:
        return self._at.get((route.variant, route.segments[:-levels]))

    def below(self, route: Route) -> list[Route]:
        """The paths that go one or two segments further."""
        return sorted(self._below.get((route.variant, route.segments), []), key=lambda found: found.path)


def discover(paths: Paths) -> list[Endpoints]:
    """Find each kind of object that can be created. The surer creates claim their operations first."""
    found: dict[Operation, Endpoints] = {}
    orphans = []

    def claim(create: Operation, item: Route, collection: Route | None) -> None:
        lists = _lists(paths, collection) if collection else ()
        found.setdefault(create, Endpoints(create, item, collection, lists))

    for item in paths.routes:
        if not item.ends_in_placeholder:
            if create := _create_of_single(paths, item):
                claim(create, item, None)
        elif create := _create_of_item(paths, item):
            claim(create, item, paths.parent(item))
        elif create := _create_of_long_key(paths, item):
            claim(create, item, create.route)
        elif item.operations.keys() >= {"GET", "DELETE"}:
            orphans.append(item)
    spare = _spare_posts(paths, found)
    for item in sorted(orphans, key=lambda item: len(item.segments)):
        for create in _creates_elsewhere(item, spare.get((item.variant, item.noun), [])):
            claim(create, item, create.route)
    for put in list(_creating_puts(paths, list(found.values()))):
        claim(put, put.route, paths.parent(put.route))
    return list(found.values())


def discover_settings(paths: Paths, known: list[Endpoints]) -> Iterator[Endpoints]:
    """Find the objects that always exist: those that can be read and changed, and that nothing creates."""
    taken = {route for endpoints in known for route in (endpoints.item, endpoints.create.route)}
    # Another way to one of those objects, such as its `/status`, would fight with its resource.
    made = _origins(known)
    for route in paths.routes:
        read, is_collection = route.current("GET"), paths.child(route, PLACEHOLDER)
        if not read or route in taken or _stored(route).origin in made or is_view_of_parent(paths, route):
            continue
        if route.ends_in_placeholder and (
            "DELETE" in route.operations or words(route.placeholders[-1])[-1] in IDS
        ):
            continue
        writes = [write for method in ("PATCH", "PUT", "POST") if (write := route.current(method))]
        if writes := [write for write in writes if _settings_in(write, read, has_items=bool(is_collection))]:
            fullest = max(writes, key=lambda write: _settings_in(write, read, has_items=False))
            yield Endpoints(fullest, route, always_exists=True)


def is_view_of_parent(paths: Paths, route: Route) -> bool:
    """Whether a path gives the object that it lies under, or a part of it that goes by the same name."""
    parent = paths.parent(route)
    read = route.operations.get("GET")
    if not read or not parent or not parent.ends_in_placeholder or route.ends_in_placeholder:
        return False
    content = unwrap(read.reply, route.noun)
    is_same = bool(content.shape.origin) and content.shape.origin == _stored(parent).origin
    return is_same or flatten(content, parent).metadata is not None


def takes_its_parent(paths: Paths, create: Operation) -> bool:
    """Whether a write below an object has that object's schema for its body.

    Tools that make a document from code give that to each operation which nobody has described.
    """
    parent = paths.parent(create.route)
    origin = create.body.shape.origin if create.body else None
    return bool(origin and parent and parent.ends_in_placeholder and origin == _stored(parent).origin)


def says_it_creates(operation: Operation) -> bool:
    return "201" in operation.successes or bool(operation.verbs & _CREATE_VERBS)


def is_search(operation: Operation) -> bool:
    """Whether it is a POST that only lists objects, and needs no arguments in its body."""
    if operation.method != "POST" or (operation.body and operation.body.shape.required):
        return False
    return "".join(operation.route.segments[-1:]).lstrip("_") in SEARCHES and "201" not in operation.successes


def _lists(paths: Paths, collection: Route) -> tuple[Operation, ...]:
    searches = (route.current("POST") for word in SEARCHES if (route := paths.child(collection, word)))
    return tuple(
        filter(None, [collection.operations.get("GET"), *(s for s in searches if s and is_search(s))])
    )


def _create_of_single(paths: Paths, item: Route) -> Operation | None:
    """The create of an object that its parent has at most one of, such as `/buckets/{name}/policy`."""
    read = item.operations.get("GET")
    if not read or "DELETE" not in item.operations or read.reply.kind != "object":
        return None
    if (put := item.current("PUT")) and item.placeholders:
        return put
    post = item.current("POST")
    is_collection = paths.child(item, PLACEHOLDER) or (
        find_items(read.reply, item.noun) and _is_only_a_list(item)
    )
    return post if post and says_it_creates(post) and not is_collection and _shared(post, read) else None


def _is_only_a_list(route: Route) -> bool:
    kinds = {field.kind for field in _stored(route).properties.values()}
    return "string" not in kinds


def _create_of_item(paths: Paths, item: Route) -> Operation | None:
    if not item.operations.keys() & {"GET", "DELETE"}:
        return None
    collection = paths.parent(item)
    for route in (collection, *(paths.sibling(item, verb) for verb in SPELLED_OUT)):
        if route and not route.ends_in_placeholder and (create := route.current("POST")):
            return create
    put, post = item.current("PUT"), item.current("POST")
    # Where both answer 201, the POST may do more than create, such as start the object.
    only_put_is_called_so = put and post and put.verbs & _CREATE_VERBS and not post.verbs & _CREATE_VERBS
    if post and (says_it_creates(post) or _writes_whole(post)) and not only_put_is_called_so:
        return post
    if put and (says_it_creates(put) or put.body is None):
        return put
    put = collection.current("PUT") if collection and not collection.ends_in_placeholder else None
    return put if put and put.verbs & _CREATE_VERBS and put.body and put.body.shape.kind == "object" else None


def _create_of_long_key(paths: Paths, item: Route) -> Operation | None:
    """The POST to `/peers` whose body has both parts of `/peers/{host}/{port}`, which has no GET."""
    is_unread = "DELETE" in item.operations and "GET" not in item.operations
    if item.segments[-2:] != (PLACEHOLDER, PLACEHOLDER) or not is_unread:
        return None
    collection = paths.parent(item, levels=2)
    post = collection.current("POST") if collection and "GET" in collection.operations else None
    taken = _fields(post.body.shape, item).spellings if post and post.body else {}
    return post if all(snake_case(name) in taken for name in item.placeholders[-2:]) else None


def _writes_whole(post: Operation) -> bool:
    """Whether a POST to an item stores what its GET gives, whether or not that was there before."""
    read = post.route.operations.get("GET")
    is_write = (
        bool(post.verbs & {"write", "save", "store", "put", "set"}) and "DELETE" in post.route.operations
    )
    return is_write and read is not None and bool(_shared(post, read))


def _spare_posts(paths: Paths, claimed: Container[Operation]) -> dict[tuple[str, str], list[Operation]]:
    """By variant and noun, the POSTs to a collection that create nothing so far."""
    spare: dict[tuple[str, str], list[Operation]] = {}
    for route in paths.routes:
        if (post := route.current("POST")) and post not in claimed and not route.ends_in_placeholder:
            spare.setdefault((route.variant, route.noun.removeprefix("create_")), []).append(post)
    return spare


def _creates_elsewhere(item: Route, posts: list[Operation]) -> Iterator[Operation]:
    """Yield POSTs elsewhere with the item's noun and fields, as `/orgs/{org}/teams` for `/teams/{id}`."""
    stored = _stored(item)
    for post in posts:
        shape = post.body.shape if post.body and not post.reply.properties else post.reply
        # By its fields, since some documents repeat a schema in full wherever it is used.
        fields = unwrap(shape, item.noun).shape.properties.keys()
        if len(fields) > 1 and fields <= stored.properties.keys():
            yield post


def _creating_puts(paths: Paths, known: list[Endpoints]) -> Iterator[Operation]:
    """Yield the PUTs that don't say what they do, but must create, since nothing else makes such objects."""
    made, items = _origins(known), {endpoints.item for endpoints in known}
    for item in paths.routes:
        put = item.current("PUT")
        if not put or put.verbs & UPDATE_VERBS or item in items or _stored(item).origin in made:
            continue
        if item.ends_in_placeholder and item.operations.keys() & {"GET", "DELETE"}:
            yield put


def _settings_in(write: Operation, read: Operation, *, has_items: bool) -> int:
    """How many of the read's values a write sets; 0 if it seems to do something else."""
    if not write.body:
        return 0
    if write.body.shape.kind == read.reply.kind == "list":
        return write.method == "PUT" and not has_items
    if has_items and find_items(read.reply, read.route.noun):
        return 0
    shared, taken = _shared(write, read), len(_fields(write.body.shape, read.route).writable)
    if write.method == "POST" and not write.verbs & {*UPDATE_VERBS, "set"}:
        # With no word to go by, it has to take just what the GET gives.
        mirrors = shared == taken == len(_fields(read.reply, read.route).writable)
        is_other = says_it_creates(write) or write.verbs & _CHECK_VERBS
        return shared if mirrors and not has_items and not is_other else 0
    return shared if 2 * shared >= taken else 0


def _shared(write: Operation, read: Operation) -> int:
    """How many fields the write takes that the read gives, in the same form."""
    taken = _fields(write.body.shape, read.route).writable if write.body else {}
    given = _fields(read.reply, read.route).readable
    values = {name: shape.properties.get("value", shape) for name, shape in given.items()}
    forms = {name: (given[name].kind, values[name].kind) for name in given}
    return sum(bool({shape.kind, "any"} & {*forms.get(name, ())}) for name, shape in taken.items())


def _fields(body: Shape, route: Route) -> Shape:
    return flatten(unwrap(body, route.noun), route).shape


def _stored(item: Route) -> Shape:
    read = item.operations.get("GET")
    return unwrap(read.reply, item.noun).shape if read else Shape()


def _origins(known: list[Endpoints]) -> set[frozenset[int]]:
    return {_stored(endpoints.item).origin for endpoints in known} - {frozenset()}
