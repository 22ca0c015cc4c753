"""Finds an attribute for each placeholder of a resource's paths."""

from restprov.authoring.generate.discovery import Endpoints
from restprov.authoring.generate.identity import Identity
from restprov.authoring.generate.own_key import add_body_key, add_path_key
from restprov.authoring.generate.parents import add_parent, find_parent
from restprov.authoring.generate.views import Views


def find_identity(endpoints: Endpoints, views: Views) -> Identity:
    item, create = endpoints.item, endpoints.create
    on_item = views.read or item.operations["DELETE"]
    identity = Identity(item.noun)
    parents = len(item.placeholders) - item.ends_in_placeholder
    for position in range(parents if endpoints.nested else len(create.route.placeholders)):
        identity.create_placeholders.append(add_parent(identity, views, position))
    for position in range(parents):
        if endpoints.nested:
            identity.item_placeholders.append(identity.create_placeholders[position])
        else:
            identity.item_placeholders.append(find_parent(identity, views, on_item, position))
    if item.ends_in_placeholder:
        add_key = add_path_key if endpoints.named_by_path else add_body_key
        identity.item_placeholders.append(add_key(identity, views, on_item))
    if endpoints.named_by_path:
        identity.create_placeholders = identity.item_placeholders
    return identity
