"""Expands a resource: its default requests, its identity, and what those imply."""

from typing import Any

from restprov.mapping.expand.attributes import Surroundings, expand_attributes
from restprov.mapping.expand.context import Context, each
from restprov.mapping.expand.entries import (
    captured,
    check_waits,
    entry_context,
    entry_defaults,
    in_paths,
    with_secret_fields,
)
from restprov.mapping.expand.requests import Defaults, expand_requests, spell_out
from restprov.mapping.language.template import Hole, Template, parse_template
from restprov.mapping.model import Attribute, Entry, Request, object_type
from restprov.mapping.place import Place
from restprov.values.diagnostics import did_you_mean
from restprov.values.types import PRIMITIVES, STRING

OPERATIONS = ("create", "read", "update", "delete")


def with_defaults(defaults: dict[str, Any], data: dict[str, Any]) -> dict[str, Any]:
    merged = defaults | data
    for key in defaults.keys() & data.keys():
        base, own = defaults[key], data[key]
        if key in ("attributes", "timeouts"):
            merged[key] = base | own
        elif key in (*OPERATIONS, "list") and all(_is_one_request(side) for side in (base, own)):
            merged[key] = spell_out(base) | spell_out(own)
    return merged


def _is_one_request(value: Any) -> bool:
    return value is True or (isinstance(value, str | dict) and value != "list")


def expand_resource(context: Context, type_name: str, data: dict[str, Any], place: Place) -> Entry:
    context = entry_context(context, data, *(["timeouts"] if "timeouts" in data else []))
    context = context.seeing(prior=context.scope["self"])
    requests = _requests(context, data, place)
    identity = _identity(context, data, place, requests)
    every = [request for group in requests.values() for request in group]
    updates = requests.get("update", ())
    around = Surroundings(
        "resource",
        identity=identity,
        in_paths=in_paths(every) | set(identity),
        in_create_path=in_paths(requests["create"]),
        in_updates={name for request in updates for root, name in request.references if root == "self"},
        captured=captured(every),
        updates=bool(updates),
        reads=data.get("read") is not False,
        version=int(data.get("version", 0)),
    )
    attributes = expand_attributes(context, data.get("attributes", {}), place.at("attributes"), around)
    deadlines = {
        name: context.duration(text, place.at("timeouts", name))
        for name, text in data.get("timeouts", {}).items()
    }
    entry = Entry(
        str(place.steps[-1]),
        type_name,
        place,
        (*attributes, _timeouts(place)) if "timeouts" in data else attributes,
        requests,
        data.get("description", ""),
        identity,
        found_in_list=data.get("read") == "list",
        lock=context.template_at(data, "lock", place),
        adopt=data.get("adopt", False),
        timeouts=tuple((name, seconds) for name, seconds in deadlines.items() if seconds),
        version=around.version,
        moved_from=tuple(name for name, _ in each(data.get("moved_from"), place)),
    )
    if "gone" in data:
        entry = entry._replace(gone=context.condition(data["gone"], place.at("gone")))
    if context.faults is not None:
        _check(context, entry, data)
    return with_secret_fields(entry)


def _requests(context: Context, data: dict[str, Any], place: Place) -> dict[str, tuple[Request, ...]]:
    shared = entry_defaults(context, data, place)
    collection = context.template_at(data, "path", place)
    is_item = collection is not None and collection.text.rstrip("/").endswith("}") and bool(collection.holes)
    item = collection if is_item or collection is None else _item_path(collection)
    requests: dict[str, tuple[Request, ...]] = {}

    def add(operation: str, inside: Context, defaults: Defaults) -> None:
        if (value := data.get(operation, {})) is not False:
            requests[operation] = expand_requests(inside, value, place.at(operation), operation, defaults)

    found_in_list = data.get("read") == "list"
    if not found_in_list:
        add("read", context, shared._replace(path=item))
    if "read" in requests:
        first_read = spell_out(each(data.get("read", {}), place)[0][0])
        shared = shared._replace(read=(first_read, shared._replace(path=item)))
        item = requests["read"][0].path if item or "path" in first_read else None
    add("create", context, shared._replace(method="PUT" if is_item else "POST", path=collection))
    changing = context.seeing(current=None)
    add("update", changing, shared._replace(method="PUT", path=item))
    add("delete", changing, shared._replace(method="DELETE", path=item))
    if "list" in data or found_in_list:
        add(
            "list",
            context,
            shared._replace(path=_parent_path(collection) if is_item else collection, select=None),
        )
    return requests


def _item_path(collection: Template) -> Template:
    path, mark, query = collection.text.partition("?")
    # An API that ends its collection with a slash ends its items with one too.
    text = f"{path}{{id}}/" if path.endswith("/") and path != "/" else f"{path.rstrip('/')}/{{id}}"
    try:
        return parse_template(text + mark + query, collection.place)
    except ValueError:
        return collection


def _parent_path(item: Template | None) -> Template | None:
    if item is None:
        return None
    last = max(i for i, part in enumerate(item.parts) if isinstance(part, Hole))
    parts = [*item.parts[:last]]
    if parts and isinstance(parts[-1], str) and not item.text.endswith("/"):
        parts[-1] = parts[-1].removesuffix("/")
    return Template(item.text[: item.text.rindex("{")], tuple(parts), item.place)


def _identity(
    context: Context, data: dict[str, Any], place: Place, requests: dict[str, tuple[Request, ...]]
) -> tuple[str, ...]:
    names = context.scope["self"] or frozenset()
    if "identity" in data:
        given = each(data["identity"], place.at("identity"))
        for name, at in given:
            if name not in names:
                context.fault(at, f'"{name}" isn\'t an attribute; {did_you_mean(name, names)}')
        return tuple(dict.fromkeys(name for name, _ in given if name in names))
    # A read names the object best; without one, the requests that change it do.
    naming = next(
        (requests[operation][0] for operation in ("read", "delete", "update") if operation in requests), None
    )
    if naming is None:
        return tuple(name for name in requests["create"][0].path.attributes if name in names)
    found = naming.path.attributes or [name for _, template in naming.query for name in template.attributes]
    if not found and naming.body:
        found = sorted(name for root, name in naming.body.references if root == "self")
    if "read" not in requests and "list" in requests:
        found = [*requests["list"][0].path.attributes, *found]
    return tuple(dict.fromkeys(name for name in found if name in names))


def _timeouts(place: Place) -> Attribute:
    rule = {"format": "duration"}
    children = tuple(
        Attribute(
            name,
            STRING,
            place,
            ("timeouts", name),
            optional=True,
            validate=rule,
            description=f"The deadline of each {name}, such as `10m`.",
        )
        for name in OPERATIONS
    )
    return Attribute(
        "timeouts", object_type(children), place.at("timeouts"), ("timeouts",), children, optional=True,
        field=("timeouts",), local=True, description="Overrides the mapping's deadlines.",
    )  # fmt: skip


def _check(context: Context, entry: Entry, data: dict[str, Any]) -> None:
    place, requests = entry.place, entry.requests
    names = context.scope["self"] or frozenset()
    every = [request for group in requests.values() for request in group]
    if "id" not in names and any(
        "id" in r.path.attributes and r.path.place == place.at("path") for r in every
    ):
        remedy = 'add "id: {type: string, computed: true}", or end "path" in a hole such as {name}'
        context.fault(
            place.at("path"),
            f'the item\'s path is "{data["path"]}/{{id}}", but there is no attribute "id"; {remedy}',
        )
    if "timeouts" in data and "timeouts" in data.get("attributes", {}):
        context.fault(
            place.at("attributes", "timeouts"), 'the key "timeouts" adds this attribute; rename yours'
        )
    if entry.found_in_list and "list" not in requests:
        context.fault(place.at("read"), '"read: list" needs a list; remove "list: false"')
    elif entry.found_in_list and not set(entry.identity) - in_paths(requests["list"]):
        context.fault(
            place.at("read"), '"read: list" needs an attribute to find the item by; add it to "identity"'
        )
    if entry.adopt and not entry.readable:
        context.fault(place.at("adopt"), '"adopt" has to read the object; give the resource a "read"')
    for request in every:
        if request.mentions("current") and not entry.readable:
            context.fault(request.place, '"current" has to read the object; give the resource a "read"')
    if "read" in requests and requests["read"][0].when:
        context.fault(requests["read"][0].place.at("when"), 'the first read always runs; remove "when"')
    check_waits(context, entry)
    for attribute in entry.attributes:
        if attribute.sent == "update" and "update" not in requests:
            context.fault(attribute.place, '"sent: update" needs an update; remove it or "update: false"')
        if attribute.name in entry.identity:
            _check_identity(context, attribute, requests.get("update", ()))


def _check_identity(context: Context, attribute: Attribute, updates: tuple[Request, ...]) -> None:
    name = attribute.name
    if attribute.type.kind not in PRIMITIVES or attribute.write_only:
        remedy = 'use a string, number, integer or bool that isn\'t write_only, or name others in "identity"'
        context.fault(attribute.place, f'"{name}" is part of the identity; {remedy}')
    renames = attribute.configurable and not attribute.replaces
    if renames and name in in_paths(updates) and not any(("prior", name) in r.references for r in updates):
        remedy = (
            f'write {{prior.{name}}} in the path of the update that renames it, or remove "force_new: false"'
        )
        context.fault(
            attribute.place,
            f"an update would write to the new name and leave the old object behind; {remedy}",
        )
