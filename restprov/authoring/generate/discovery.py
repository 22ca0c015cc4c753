"""Which operations together create, read and delete one kind of object."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass

from restprov.authoring.generate.envelopes import unwrap
from restprov.authoring.generate.routes import Operation, Route
from restprov.authoring.generate.shapes import Shape

UPDATE_VERBS = frozenset({"update", "edit", "modify", "change", "patch"})
# As in `POST /widgets/create`.
SPELLED_OUT = ("create", "new", "add")
_CREATE_VERBS = frozenset({"create", "add", "new", "upsert", "register"})


@dataclass(frozen=True)
class Endpoints:
    """The create operation of one kind of object, with the paths of one item and of its collection."""

    create: Operation
    item: Route
    collection: Route | None

    @property
    def named_by_path(self) -> bool:
        """Whether the create goes to the object's own address."""
        return self.create.route is self.item

    @property
    def nested(self) -> bool:
        """Whether the item's path continues the create's, so that they share their placeholders."""
        return self.create.route.segments[: len(self.item.segments) - 1] == self.item.segments[:-1]


def discover(routes: list[Route]) -> list[Endpoints]:
    """Find each kind of object, in the document's order. The surer creates claim their operations first."""
    usable = [route for route in routes if _is_usable(route)]
    by_segments = {route.segments: route for route in sorted(usable, key=lambda route: len(route.operations))}
    found: dict[Operation, Endpoints] = {}
    orphans = []
    for item in usable:
        collection = by_segments.get(item.segments[:-1]) if item.ends_in_placeholder else None
        if create := _own_create(item, collection, by_segments):
            found.setdefault(create, Endpoints(create, item, collection))
        elif item.ends_in_placeholder and item.operations.keys() >= {"GET", "DELETE"}:
            orphans.append(item)
    spare = _spare_posts(usable, found)
    for item in sorted(orphans, key=lambda item: len(item.segments)):
        for create in _creates_elsewhere(item, spare.get(item.noun, [])):
            found.setdefault(create, Endpoints(create, item, create.route))
    for put in _creating_puts(usable, list(found.values())):
        found[put] = Endpoints(put, put.route, by_segments.get(put.route.segments[:-1]))
    order = {route: position for position, route in enumerate(routes)}
    return sorted(found.values(), key=lambda endpoints: order[endpoints.create.route])


def _spare_posts(routes: list[Route], claimed: Container[Operation]) -> dict[str, list[Operation]]:
    """By noun, the POSTs to a collection that create nothing so far."""
    spare: dict[str, list[Operation]] = {}
    for route in routes:
        if (post := _current(route, "POST")) and post not in claimed and not route.ends_in_placeholder:
            spare.setdefault(route.noun, []).append(post)
    return spare


def _creating_puts(routes: list[Route], known: list[Endpoints]) -> Iterator[Operation]:
    """Yield the PUTs that don't say what they do, but must create, since nothing else makes such objects."""
    made = {_stored(endpoints.item).origin for endpoints in known} - {frozenset()}
    items = {endpoints.item for endpoints in known}
    for item in routes:
        put = _current(item, "PUT")
        if not put or put.verbs & UPDATE_VERBS or item in items or _stored(item).origin in made:
            continue
        if item.ends_in_placeholder and item.operations.keys() & {"GET", "DELETE"}:
            yield put


def why_unused(route: Route) -> str:
    """Why a path belongs to no resource."""
    methods = route.operations.keys()
    if not _is_usable(route):
        return "it isn't a plain path"
    if not methods:
        return "it has no GET, POST, PUT, PATCH or DELETE"
    if methods == {"GET"}:
        return "it can only be read"
    if all(operation.node.flag("deprecated") for operation in route.operations.values()):
        return "it is deprecated"
    if route.ends_in_placeholder and methods & {"GET", "DELETE"}:
        return "no operation was found that creates the object"
    if "GET" in methods and methods & {"PUT", "PATCH"}:
        return "it looks like settings that always exist, which need `adopt: true`"
    return "it looks like an action: no path leads to one object that it makes"


def _is_usable(route: Route) -> bool:
    return route.path.startswith("/") and not re.search(r"[?#\\]|//|/\.\.?(/|$)", route.path)


def _current(route: Route | None, method: str) -> Operation | None:
    operation = route.operations.get(method) if route else None
    return operation if operation and not operation.node.flag("deprecated") else None


def _own_create(
    item: Route, collection: Route | None, by_segments: dict[tuple[str, ...], Route]
) -> Operation | None:
    methods = item.operations.keys()
    put, post = _current(item, "PUT"), _current(item, "POST")
    if not item.ends_in_placeholder:
        # Its parent has at most one, such as `/buckets/{name}/policy`.
        single = (
            item.placeholders
            and methods >= {"GET", "DELETE"}
            and item.operations["GET"].reply.kind == "object"
        )
        return put if single else None
    if not methods & {"GET", "DELETE"}:
        return None
    spelled_out = (by_segments.get((*item.segments[:-1], verb)) for verb in SPELLED_OUT)
    for route in (collection, *spelled_out):
        if route and not route.ends_in_placeholder and (create := _current(route, "POST")):
            return create
    if post and says_it_creates(post):
        return post
    return put if put and (says_it_creates(put) or put.body is None) else None


def says_it_creates(operation: Operation) -> bool:
    return "201" in operation.successes or bool(operation.verbs & _CREATE_VERBS)


def _stored(item: Route) -> Shape:
    read = item.operations.get("GET")
    return unwrap(read.reply, item.noun).shape if read else Shape()


def _creates_elsewhere(item: Route, posts: list[Operation]) -> Iterator[Operation]:
    """Yield POSTs elsewhere with the item's noun and fields, as `/orgs/{org}/teams` for `/teams/{id}`."""
    stored = _stored(item)
    for post in posts:
        shape = post.body.shape if post.body and not post.reply.properties else post.reply
        # By its fields, since some documents repeat a schema in full wherever it is used.
        fields = unwrap(shape, item.noun).shape.properties.keys()
        if len(fields) > 1 and fields <= stored.properties.keys():
            yield post
