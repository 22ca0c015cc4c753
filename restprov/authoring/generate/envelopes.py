"""Where the object, or the list of them, sits inside a body, and which of its parts only hold its fields."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product

from restprov.authoring.generate.description.routes import Route
from restprov.authoring.generate.description.shapes import SCALARS, Record, Shape
from restprov.authoring.generate.entries import Steps, literal, nested_in, object_of, path_to
from restprov.authoring.generate.names import IDS, singular, snake_case, words

# Fields that speak of the exchange and not of the object.
PROTOCOL_FIELDS = frozenset(
    [
        "code",
        "error",
        "errors",
        "included",
        "jsonapi",
        "links",
        "message",
        "messages",
        "meta",
        "msg",
        "ok",
        "request_id",
        "result_info",
        "status",
        "status_code",
        "success",
        "timestamp",
        "warnings",
    ]
)
_WRAPPERS = frozenset(
    [
        "content",
        "data",
        "element",
        "embedded",
        "entry",
        "item",
        "object",
        "payload",
        "record",
        "resource",
        "response",
        "result",
        "value",
    ]
)
_JSON_API_MEMBERS = frozenset({"type", "id", "lid", "attributes", "relationships", "links", "meta"})
_METADATA = ("metadata", "meta", "identity", "info")
_MAX_DEPTH = 2
_MAX_NEIGHBOURS = 4


@dataclass(frozen=True)
class Content:
    """An object's shape, and its place in a body."""

    steps: Steps
    shape: Shape
    # Fields that a write always gives the same value, so that they need no attribute.
    constants: Mapping[str, object] = field(default_factory=dict)
    # The body holds only the value of the object's one field, such as a bare array.
    is_bare: bool = False
    # The part of the object that holds its name, if it has one for that.
    metadata: Shape | None = None
    is_json_api: bool = False
    # The names under which a write takes fields that go by another everywhere else.
    renamed: Mapping[str, str] = field(default_factory=dict)
    # The fields that a write takes beside the envelope, and of those, the ones that it has no place for.
    beside: tuple[str, ...] = ()
    only_beside: tuple[str, ...] = ()

    @property
    def select(self) -> str:
        """The expression that takes the object from a reply."""
        path = path_to(self.steps)
        return object_of(dict.fromkeys(self.shape.properties, path)) if self.is_bare else path

    @property
    def select_items(self) -> str:
        """The expression that takes an array of such objects from a reply."""
        path = path_to(self.steps)
        return f"{path}[].{object_of(dict.fromkeys(self.shape.properties, '@'))}" if self.is_bare else path

    def without_constants(self) -> "Content":
        return replace(self, constants={})

    def body(self, fields: str = "fields") -> str:
        """The expression that makes a request's body of the object `fields`."""
        if self.renamed:
            # Only what changes, since an API may refuse the name that the object has as one that is taken.
            changed = (
                f"contains(keys(changes.fields), {literal(name)})"
                f" && {object_of({sent: path_to(['changes', 'fields', name])})} || `null`"
                for name, sent in self.renamed.items()
            )
            fields = f"merge(omit({fields}, {literal(list(self.renamed))}), {', '.join(changed)})"
        if self.beside:
            inner = f"omit({fields}, {literal(list(self.only_beside))})" if self.only_beside else fields
            return f"merge(pick({fields}, {literal(list(self.beside))}), {nested_in(self.steps, inner)})"
        if self.is_bare:
            fields = f"{fields}.{path_to(self.shape.properties)}"
        elif constants := {name: literal(value) for name, value in self.constants.items()}:
            fields = f"merge({fields}, {object_of(constants)})" if fields else object_of(constants)
        return nested_in(self.steps, fields)


NOTHING = Content((), Shape())


def unwrap(body: Shape, noun: str) -> Content:
    """Find the object inside a body's envelopes, such as `{"data": {...}}`."""
    steps: Steps = ()
    kinds = sorted(variant.kind for variant in body.variants) if body.kind == "any" else []
    if kinds in (["list", "object"], ["map", "object"]):
        # It takes one object or many at once, or gives the object or whichever fields were asked for.
        body = next(variant for variant in body.variants if variant.kind == "object")
    while len(steps) < _MAX_DEPTH and not _is_json_api(body) and (name := _wrapper(body, noun)):
        steps, body = (*steps, name), body.properties[name]
    return Content(steps, body)


def part_with(content: Content, fields: Collection[str]) -> Content:
    """Find the object by the `fields` that a create writes, where its envelope has many other parts."""
    own = {name for name in fields if snake_case(name) not in IDS}
    if own.isdisjoint(content.shape.properties):
        for key, part in content.shape.properties.items():
            if snake_case(key) in _WRAPPERS and 2 * len(own & part.properties.keys()) > len(own):
                return Content((*content.steps, key), part)
    return content


def written_part(body: Shape, stored: Shape) -> Content | None:
    """Find the object in one field of a write, whatever that is called, by the fields that a read gives.

    A few scalars may lie beside it, as in `{"widget": {...}, "team_id": 7}`. They count as its fields.
    """
    others = {name: part for name, part in body.properties.items() if part.kind in SCALARS}
    parts = [(name, part) for name, part in body.properties.items() if name not in others]
    if len(parts) != 1 or len(others) > _MAX_NEIGHBOURS:
        return None
    ((key, part),) = parts
    shared = part.spellings.keys() & stored.spellings.keys()
    if key in stored.properties or 2 * len(shared) <= max(len(part.properties), 2):
        return None
    if not others:
        return Content((key,), part)
    if key not in body.required:
        return None
    # Where the envelope spells one of them another way, that would be a second attribute for one value.
    inner = {
        name: child
        for name, child in part.properties.items()
        if name in others or snake_case(name) not in body.spellings
    }
    record = Record(part, inner | others, (part.required | body.required) - {key})
    outside = tuple(name for name in others if name not in inner)
    return Content((key,), record, beside=tuple(others), only_beside=outside)


def with_new_values(update: Content, created: Shape) -> Content:
    """Let an update's `new_name` stand for the create's `name`."""
    shape, meant = update.shape, dict[str, str]()
    for sent, value in shape.writable.items():
        name = created.spellings.get(snake_case(sent).removeprefix("new_"), "")
        if name in created.writable.keys() - shape.properties.keys() and snake_case(sent).startswith("new_"):
            is_fit = value.kind == created.properties[name].kind and sent not in shape.required
            meant |= {sent: name} if is_fit and created.path(name) == (name,) else {}
    if not meant:
        return update
    fields = {meant.get(name, name): value for name, value in shape.properties.items()}
    renamed = {name: sent for sent, name in meant.items()}
    return replace(update, shape=Record(shape, fields, shape.required), renamed=renamed)


def first_of_many(content: Content) -> Content | None:
    """Find the first object of a body that is only an array of them, as a bulk request's is."""
    steps, shape = content.steps, content.shape
    if len(names := [name for name in shape.properties if snake_case(name) not in PROTOCOL_FIELDS]) == 1:
        steps, shape = (*steps, names[0]), shape.properties[names[0]]
    is_many = shape.kind == "list" and shape.element.kind == "object"
    return Content((*steps, 0), shape.element) if is_many else None


def as_one_field(array: Shape, route: Route) -> Content:
    """Treat a bare array as an object with one field, which is named after the path."""
    name = snake_case(next((text for text in reversed(route.segments) if "{" not in text), "")) or "values"
    return Content((), Record(Shape(), {name: array}, [name]), is_bare=True)


def flatten(content: Content, item: Route) -> Content:
    """Bring up the fields that a convention keeps a level down: JSON:API's, or those beside a name."""
    shape = content.shape
    if _is_json_api(shape):
        return _flatten_json_api(content)
    spelled = snake_case(item.placeholders[-1]) if item.placeholders else ""
    keys = [spelled, *words(spelled)[-1:] * item.ends_in_placeholder]
    for holder, key in product(_METADATA, keys) if not shape.spellings.keys() & keys else ():
        if key in shape.properties.get(holder, Shape()).spellings:
            return _flatten_metadata(content, holder, key, item)
    return content


def _is_json_api(shape: Shape) -> bool:
    members = shape.properties.keys()
    return (
        "type" in members and members <= _JSON_API_MEMBERS and bool(members & {"attributes", "relationships"})
    )


def _flatten_json_api(content: Content) -> Content:
    shape, nothing = content.shape, Shape()
    attributes, relationships = (
        shape.properties.get(name, nothing) for name in ("attributes", "relationships")
    )
    types = shape.properties["type"].values
    constants = {"type": types[0]} if len(types) == 1 else {}
    inner: dict[tuple[str, ...], Shape] = {
        ("attributes", name): child for name, child in attributes.properties.items()
    } | {
        ("relationships", name, "data"): child.properties["data"]
        for name, child in relationships.properties.items()
        if "data" in child.properties
    }
    left_out = {
        "lid",
        "links",
        "meta",
        "relationships",
        *constants,
        *(["attributes"] * bool(attributes.properties)),
    }
    record = _with_inner_fields(shape, left_out, inner, attributes.required | relationships.required)
    return replace(content, shape=record, constants=constants, is_json_api=True)


def _flatten_metadata(content: Content, holder: str, key: str, item: Route) -> Content:
    shape, metadata = content.shape, content.shape.properties[holder]
    # What can't change there is part of an address, so it means nothing unless the path has it.
    in_path = {key, *map(snake_case, item.placeholders)}
    inner: dict[tuple[str, ...], Shape] = {
        (holder, name): child
        for name, child in metadata.properties.items()
        if snake_case(name) in in_path or not (is_bookkeeping(child) or child.immutable)
    }
    constants = _type_of(shape)
    required = {metadata.spellings[key], *metadata.required}
    record = _with_inner_fields(shape, {holder, *constants}, inner, required)
    return replace(content, shape=record, constants=constants, metadata=metadata)


def is_bookkeeping(metadata_field: Shape) -> bool:
    """Whether it is one of the lists that a server keeps beside an object's name, and changes by itself."""
    return metadata_field.kind == "list" or metadata_field.deprecated


def _type_of(shape: Shape) -> dict[str, object]:
    """The `apiVersion` and `kind` of an object that names its own type, if its schema says which that is."""
    for extension in shape.extensions.values() if shape.properties.keys() >= {"apiVersion", "kind"} else ():
        match extension:
            case [{"group": str(group), "version": str(version), "kind": str(kind)}]:
                return {"apiVersion": f"{group}/{version}".lstrip("/"), "kind": kind}
    return {}


def _with_inner_fields(
    shape: Shape, left_out: set[str], inner: dict[tuple[str, ...], Shape], inner_required: set[str]
) -> Record:
    """An object with deeper fields beside its own. One whose name is taken gets its holder's too."""
    own = {name: child for name, child in shape.properties.items() if name not in left_out}
    paths: dict[str, tuple[str, ...]] = {}
    for path in inner:
        is_taken = path[1] in own or path[1] in paths or path[:2] == ("attributes", "id")
        paths[f"{path[0]}_{path[1]}" if is_taken else path[1]] = path
    required = (shape.required & own.keys()) | {
        name for name, path in paths.items() if path[1] in inner_required
    }
    return Record(shape, {name: inner[path] for name, path in paths.items()} | own, required, paths)


def _wrapper(body: Shape, noun: str) -> str | None:
    others = [key for key in body.properties if snake_case(key) not in PROTOCOL_FIELDS]
    objects = [key for key in others if body.properties[key].kind == "object"]
    if len(body.properties) == len(objects) == 1:
        return objects[0]
    for key in objects:
        name = snake_case(key)
        # Beside `data` may be what goes with the object, such as the caller's rights to it.
        is_named = name == noun or (name == "data" and "id" in body.properties[key].properties)
        if is_named and len(others) <= _MAX_NEIGHBOURS and not body.spellings.keys() & {*IDS, "name"}:
            return key
        if len(others) == 1 and (name in _WRAPPERS or name.endswith(noun) or noun.endswith(name)):
            return key
    return None


def find_items(body: Shape, noun: str) -> Content | None:
    """Find the array of objects in a list's reply."""
    if body.kind == "any" and body.variants and body.variants[0].kind == "list":
        body = body.variants[0]  # Its other forms come only when they are asked for.
    arrays = list(_arrays(body, ()))
    for wanted in ({noun}, _WRAPPERS):
        if named := [array for array in arrays if array.steps and singular(str(array.steps[-1])) in wanted]:
            return min(named, key=lambda array: len(array.steps))
    # One object with an array among its fields is no list.
    return arrays[0] if len(arrays) == 1 and "id" not in body.spellings else None


def find_names(body: Shape, key: str) -> Content | None:
    """Find the array of a list that gives only names or IDs. Each stands for an object with a `key`."""
    places: dict[Steps, Shape] = {(): body} | {(name,): child for name, child in body.properties.items()}
    arrays = [steps for steps, shape in places.items() if shape.kind == "list"]
    if len(arrays) != 1 or (element := places[arrays[0]].element).kind not in ("string", "integer"):
        return None
    return Content(arrays[0], Record(Shape(), {key: element}), is_bare=True)


def _arrays(shape: Shape, steps: Steps) -> Iterator[Content]:
    if shape.kind == "list" and shape.element.kind == "object":
        yield Content(steps, shape.element)
    elif len(steps) < _MAX_DEPTH:
        for key, child in shape.properties.items():
            if snake_case(key) not in PROTOCOL_FIELDS:
                yield from _arrays(child, (*steps, key))
