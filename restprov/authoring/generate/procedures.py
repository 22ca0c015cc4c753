"""APIs that have a path for each verb, such as `POST /CreateWidget` and `GET /widgets/get?id=7`.

The calls on one kind of object are laid out as if they were `/widgets` and `/widgets/{id}`, so that the rest
of the draft is made as for any other resource. Only the requests tell the difference.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from restprov.authoring.generate.description.routes import PLACEHOLDER, Body, Operation, Parameter, Route
from restprov.authoring.generate.description.shapes import Record, Shape
from restprov.authoring.generate.discovery import SEARCHES, SPELLED_OUT, UPDATE_VERBS, Endpoints, Paths
from restprov.authoring.generate.names import IDS, singular, snake_case, words

_DELETE_VERBS = ("delete", "remove", "destroy")
# The method that each verb stands for. `LIST` is the collection's GET.
_ROLES = {
    **dict.fromkeys(SPELLED_OUT, "POST"),
    **dict.fromkeys(("get", "describe", "read", "retrieve", "show", "info"), "GET"),
    **dict.fromkeys(UPDATE_VERBS, "PATCH"),
    **dict.fromkeys(_DELETE_VERBS, "DELETE"),
    **dict.fromkeys(SEARCHES, "LIST"),
}
# As in `GetWidgetDetails`.
_FILLER = ("info", "detail", "details")


@dataclass(frozen=True, eq=False)
class Call(Operation):
    """An operation as if it were at `route`. What is that path's last placeholder goes as its `key`."""

    described: Operation
    named_by: Parameter | None

    @property
    def original(self) -> Operation:
        return self.described

    @property
    def key(self) -> Parameter | None:
        return self.named_by

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [replace(one, place="path") if one is self.key else one for one in self.described.parameters]

    def placeholder(self, position: int) -> Parameter:
        is_last = self.route.placeholders[position] == (self.key and self.key.name)
        return self.key if self.key and is_last else super().placeholder(position)

    @cached_property
    def body(self) -> Body | None:
        body = self.described.body
        if not (body and self.key and self.key.place == "body"):
            return body
        others = {name: field for name, field in body.shape.properties.items() if name != self.key.name}
        return replace(body, shape=Record(body.shape, others, body.shape.required))


def discover_procedures(paths: Paths, claimed: Container[Operation]) -> Iterator[Endpoints]:
    """Find each kind of object that has calls to create, read and delete it."""
    families: dict[str, dict[str, Operation]] = {}
    for route in paths.routes:
        operations = [found for method in route.operations if (found := route.current(method))]
        if operations and not route.variant and (named := _named(route)):
            role, collection = named
            fitting = min(operations, key=lambda operation: operation.method != role)
            families.setdefault(collection, {}).setdefault(role, fitting)
    for collection, family in families.items():
        is_whole = family.keys() >= {"POST", "GET", "DELETE"}
        if is_whole and family["POST"] not in claimed and (endpoints := _endpoints(collection, family)):
            yield endpoints


def delete_of(paths: Paths, item: Route) -> Operation | None:
    """The item's DELETE, or else a call such as `POST /widgets/{id}/delete`."""
    routes = filter(None, (paths.child(item, verb) for verb in _DELETE_VERBS if item.ends_in_placeholder))
    calls = filter(None, (route.current(method) for route in routes for method in ("DELETE", "POST")))
    return item.operations.get("DELETE") or next(filter(_takes_only_flags, calls), None)


def _takes_only_flags(call: Operation) -> bool:
    """Whether no argument could name a part of the object, which is all that the call would remove."""
    body = call.body.shape if call.body else Shape()
    query = [one for one in call.parameters if one.place == "query"]
    is_optional = not (body.required or any(one.required for one in query))
    shapes = [*body.properties.values(), *(one.shape for one in query)]
    return is_optional and body.kind != "list" and all(shape.kind == "bool" for shape in shapes)


def _named(route: Route) -> tuple[str, str] | None:
    """The role of a path that ends in a verb, and the path that its collection would have."""
    if not route.segments or PLACEHOLDER in route.segments[-1]:
        return None
    ahead, _, last = route.path.rstrip("/").rpartition("/")
    said = words(last.removesuffix(".json"))
    if said[0] in _ROLES:
        role, subject = _ROLES[said[0]], said[1 : -1 if len(said) > 2 and said[-1] in _FILLER else None]
    elif said[-1] in _ROLES:
        role, subject = _ROLES[said[-1]], said[:-1]
    else:
        return None
    if subject:
        return role, f"{ahead}/{singular('_'.join(subject))}"
    return (role, ahead) if ahead and not ahead.endswith("}") else None


def _endpoints(path: str, family: dict[str, Operation]) -> Endpoints | None:
    post = family["POST"]
    collection = post.route.imagined(path)
    taken = {role: _arguments(family[role]) for role in ("GET", "PATCH", "DELETE") if role in family}
    if post.method == "GET" or not (name := _key_name(taken["GET"], taken["DELETE"], collection.noun)):
        return None
    placeholder = taken["GET"][name].name
    item = post.route.imagined(f"{path}/{{{placeholder}}}")
    if list(item.placeholders) != [*collection.placeholders, placeholder]:
        return None
    for role, arguments in taken.items():
        if key := arguments.get(name):
            item.operations[role] = _call(family[role], item, key)
    listing = family.get("LIST")
    lists = (listing,) if listing and not (listing.body and listing.body.shape.required) else ()
    return Endpoints(_call(post, collection, None), item, collection, lists)


def _call(operation: Operation, route: Route, key: Parameter | None) -> Call:
    return Call(operation.method, route, operation.node, operation.document, operation, key)


def _key_name(read: dict[str, Parameter], delete: dict[str, Parameter], noun: str) -> str | None:
    """The one argument by which both calls name an object."""
    shared = read.keys() & delete.keys()
    needed = {name for arguments in (read, delete) for name, one in arguments.items() if one.required}
    thing = words(noun)[-1]
    spellings = (name for key in (*IDS, "name") for name in (key, f"{noun}_{key}", f"{thing}_{key}"))
    likely = [name for name in spellings if name in read or name in delete]
    if needed:
        # Beside an optional ID, it names a parent, and a delete by it alone might take all the children.
        is_parent = likely and needed.isdisjoint(likely)
        return min(needed) if len(needed) == 1 and needed <= shared and not is_parent else None
    return next((name for name in likely if name in shared), None)


def _arguments(operation: Operation) -> dict[str, Parameter]:
    """What a call takes in its query and its body that could name an object, by snake_case name."""
    found = [one for one in operation.parameters if one.place == "query"]
    if operation.body and operation.method != "GET":
        shape = operation.body.shape
        found += [
            Parameter(name, "body", name in shape.required, field.description, field)
            for name, field in shape.properties.items()
        ]
    return {snake_case(one.name): one for one in found if one.shape.kind in ("string", "integer", "any")}
