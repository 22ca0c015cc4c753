"""What Terraform and the language forbid an attribute to be."""

from typing import Any

from restprov.mapping.expand.context import Context
from restprov.mapping.model import Attribute, Attributes

_META_ARGUMENTS = {
    "count",
    "for_each",
    "provider",
    "depends_on",
    "lifecycle",
    "connection",
    "provisioner",
    "locals",
}
_RESERVED = {
    "resource": _META_ARGUMENTS,
    "data source": _META_ARGUMENTS,
    "ephemeral resource": _META_ARGUMENTS,
    "provider": {"alias", "version", "source", "count", "for_each", "depends_on", "lifecycle", "locals"},
}
_OF_RESOURCES = ("clear", "compare", "force_new", "stable", "renamed_from")
_OF_REQUESTS = ("field", "read", "encode", "sent", "returned", "computed", "write_only")
_MEANINGLESS = {
    "resource": ("env",),
    "data source": (*_OF_RESOURCES, "env", "write_only"),
    "ephemeral resource": (*_OF_RESOURCES, "env", "write_only"),
    "action": (*_OF_RESOURCES, "env"),
    "provider": _OF_RESOURCES + _OF_REQUESTS,
    "provider_meta": (*_OF_RESOURCES, *_OF_REQUESTS, "env"),
    "function": (*_OF_RESOURCES, *_OF_REQUESTS, "env", "default", "sensitive"),
}
_COMPARED_KINDS = {
    "case_insensitive": {"string", "json", "dynamic"},
    "duration": {"string", "number", "integer"},
    "timestamp": {"string", "number", "integer"},
}


def check_attribute(
    context: Context,
    attribute: Attribute,
    data: dict[str, Any],
    ancestors: Attributes,
    kind: str,
    version: int,
) -> None:
    name, place, type_ = attribute.name, attribute.place, attribute.type
    context.check_name(name, place)
    context.refuse(data, _MEANINGLESS[kind], place, f"has no meaning for the attribute of a {kind}")
    if not ancestors and name in _RESERVED.get(kind, ()):
        remedy = f'rename it, as in "{name}_value"' + (
            f', with "field: {name}"' if kind != "provider" else ""
        )
        context.fault(place, f'Terraform reserves the name "{name}" in a {kind} block; {remedy}')

    outer = [ancestor.type for ancestor in ancestors]
    under_plain_type = any(type_.inner and type_.inner.inner for type_ in outer)
    is_object = type_.innermost.kind == "object"
    rules = [
        (
            attribute.required and (attribute.optional or attribute.computed),
            '"required" excludes "optional", "computed" and "default"; keep one',
        ),
        (
            is_object and not data.get("attributes"),
            'an object needs "attributes"; add them, or use dynamic or json',
        ),
        (
            not is_object and "attributes" in data,
            f'{type_} has no "attributes"; use a type with object in it',
        ),
        (
            type_.innermost.kind == "dynamic" and (type_.inner or any(type_.inner for type_ in outer)),
            "Terraform can't hold dynamic inside a list, set or map; use json, or make the whole collection dynamic",
        ),
        (
            under_plain_type
            and ancestors[-1].configurable
            and (attribute.computed or data.get("write_only")),
            "under two collections at once, Terraform allows no computed, default or write_only; "
            "put an object between the collections",
        ),
        (
            attribute.write_only and (attribute.computed or any(ancestor.computed for ancestor in ancestors)),
            '"write_only" excludes "computed" and "default", also on a parent; remove one',
        ),
        (
            attribute.write_only and any(type_.kind == "set" for type_ in outer),
            'Terraform allows no "write_only" inside a set; use a list or a map',
        ),
        (
            attribute.write_only and data.get("returned", "never") != "never",
            '"write_only" implies "returned: never"; remove "returned"',
        ),
        (
            attribute.renamed_from is not None and kind == "resource" and not version,
            '"renamed_from" needs a new schema version; add "version: 1" to the resource',
        ),
        (
            not attribute.field and type_.kind not in ("map", "object", "dynamic", "json"),
            "the field '@' is an object; use the type dynamic, json, object or map(T), or write \"read: '@'\"",
        ),
        (
            attribute.compare in _COMPARED_KINDS
            and type_.innermost.kind not in _COMPARED_KINDS[attribute.compare],
            f'"compare: {attribute.compare}" doesn\'t apply to {type_}; put it on an attribute that holds text',
        ),
        (
            attribute.compare in ("unordered", "superset")
            and type_.kind in ("string", "number", "integer", "bool"),
            f'"compare: {attribute.compare}" doesn\'t apply to {type_}; use "compare: {{by: EXPRESSION}}"',
        ),
        (
            bool(attribute.env) and (bool(ancestors) or bool(type_.inner) or is_object),
            '"env" fills only a top-level argument that is a scalar; remove it',
        ),
    ]
    for broken, message in rules:
        if broken:
            context.fault(place, message)
    if attribute.validate is not None:
        _check_validation(context, attribute)


def _check_validation(context: Context, attribute: Attribute) -> None:
    from restprov.mapping.keywords import keyword_mistakes, violations

    place = attribute.place.at("validate")
    mistakes = keyword_mistakes(attribute.validate)
    for steps, message in mistakes:
        context.fault(place.at(*steps), message)
    if not mistakes and attribute.default is not None:
        for _, message in violations(attribute, attribute.default):
            context.fault(place, f"the default breaks this rule: {message}; change one")


def check_siblings(context: Context, attributes: Attributes, kind: str) -> None:
    names: set[str] = set()
    senders: dict[tuple[str, ...], Attribute] = {}
    for attribute in attributes:
        if attribute.name in names:
            context.fault(
                attribute.place,
                f'"write_only" adds "{attribute.name}", which is defined too; rename that one',
            )
        names.add(attribute.name)
        if attribute.sent == "never" or kind not in ("resource", "action", "ephemeral resource"):
            continue
        first = senders.setdefault(attribute.field, attribute)
        exclusive = {first.sent, attribute.sent} == {
            "create",
            "update",
        } or first.write_only != attribute.write_only
        if first is not attribute and not exclusive:
            field = ".".join(attribute.field) or "@"
            message = (
                f'"{first.name}" is sent in the field "{field}" too; change one "field", or say "sent: never"'
            )
            context.fault(attribute.place, message)
