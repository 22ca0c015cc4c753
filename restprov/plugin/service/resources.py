"""The RPCs of managed resources. What needs HTTP is imported by the first RPC that does."""

from restprov.lifecycle.plan import forgetting, plan
from restprov.lifecycle.private import Stored
from restprov.lifecycle.upgrade import Upgrader
from restprov.lifecycle.validate import validate
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.walk import Object, blank, map_objects
from restprov.mapping.model import Attributes
from restprov.plugin.service.rpc import Rpc, attribute_path
from restprov.plugin.stubs import tfplugin6_pb2 as pb
from restprov.values.diagnostics import Problem


def _mapper(rpc: Rpc) -> Mapper:
    return rpc.instance.mapper("resource", rpc.request.type_name)


def validate_resource_config(rpc: Rpc, response: pb.ValidateResourceConfig.Response) -> None:
    mapper, allowed = _mapper(rpc), rpc.request.client_capabilities.write_only_attributes_allowed
    rpc.report.problems += validate(mapper.attributes, rpc.config(mapper), write_only_allowed=allowed)


def _is_older(rpc: Rpc, mapper: Mapper) -> bool:
    stored, current = rpc.request.version, mapper.entry.version
    if stored > current:
        detail = f"It has version {stored}, and the resource at {mapper.entry.place} has {current}. Use the newer mapping."
        raise Problem("The stored state is newer than the mapping", detail)
    return bool(stored < current)


def upgrade_resource_state(rpc: Rpc, response: pb.UpgradeResourceState.Response) -> None:
    mapper = _mapper(rpc)
    key = (rpc.request.type_name, _is_older(rpc, mapper))
    if key not in rpc.instance.upgraders:
        rpc.instance.upgraders[key] = Upgrader(mapper.attributes, renames=key[1])
    state = rpc.instance.upgraders[key].upgrade(rpc.request.raw_state.json)
    rpc.encode(response.upgraded_state, "upgraded_state", mapper.attributes, state)


def upgrade_resource_identity(rpc: Rpc, response: pb.UpgradeResourceIdentity.Response) -> None:
    mapper = _mapper(rpc)
    identity = Upgrader(mapper.public_identity, renames=_is_older(rpc, mapper)).upgrade(
        rpc.request.raw_identity.json
    )
    rpc.encode_identity(response.upgraded_identity, mapper, identity)


def plan_resource_change(rpc: Rpc, response: pb.PlanResourceChange.Response) -> None:
    mapper = _mapper(rpc)
    config, prior, planned = rpc.object("config", mapper), rpc.object("prior_state", mapper), None
    if config is not None:
        planned, replaces = plan(mapper, config, prior, rpc.request.prior_private)
        response.requires_replace.extend(map(attribute_path, replaces))
    elif "delete" not in mapper.entry.requests:
        rpc.report.problems.append(forgetting(mapper.entry))
    rpc.encode(response.planned_state, "planned_state", mapper.attributes, planned)
    if prior is not None:
        response.planned_private = rpc.request.prior_private
        rpc.encode_identity(response.planned_identity, mapper, prior)
    rpc.defers(response)


def read_resource(rpc: Rpc, response: pb.ReadResource.Response) -> None:
    mapper = _mapper(rpc)
    stored = Stored(rpc.object("current_state", mapper), rpc.request.private)
    try:
        if stored.state is None or rpc.defers(response):
            return
        if rpc.instance.is_unknown:
            detail = "The provider's configuration isn't known yet, so the plan rests on the stored state."
            rpc.report.warn(f"This {mapper.entry.type_name} wasn't refreshed", detail)
            return
        from restprov.lifecycle.refresh import refresh

        stored = refresh(rpc.call(mapper), stored.state, stored.private)
    finally:
        _store(rpc, response, mapper, stored)


def apply_resource_change(rpc: Rpc, response: pb.ApplyResourceChange.Response) -> None:
    from restprov.lifecycle.apply import apply

    mapper = _mapper(rpc)
    stored = Stored(rpc.object("prior_state", mapper), rpc.request.planned_private)
    try:
        stored = apply(
            rpc.call(mapper), rpc.object("config", mapper), stored, rpc.object("planned_state", mapper)
        )
    finally:
        _store(rpc, response, mapper, stored)


def _store(
    rpc: Rpc,
    response: pb.ReadResource.Response | pb.ApplyResourceChange.Response,
    mapper: Mapper,
    stored: Stored,
) -> None:
    """Also after an error, since a response that left out the private bytes or identity would erase them."""
    rpc.encode(response.new_state, "new_state", mapper.attributes, stored.state)
    rpc.encode_identity(response.new_identity, mapper, stored.state)
    response.private = stored.private


def import_resource_state(rpc: Rpc, response: pb.ImportResourceState.Response) -> None:
    from restprov.lifecycle.identity import parse_import_id, start_import

    mapper = _mapper(rpc)
    if not rpc.defers(response):
        rpc.call(mapper)  # Fails on an unknown configuration, where the read would have to be skipped.
    if rpc.request.HasField("identity") and not rpc.request.id:
        identity = rpc.block("identity", mapper.public_identity, rpc.request.identity.identity_data)
    else:
        identity = parse_import_id(mapper, rpc.request.id)
    state, private = start_import(mapper, identity)
    imported = response.imported_resources.add(type_name=rpc.request.type_name, private=private)
    rpc.encode(imported.state, "state", mapper.attributes, state)
    rpc.encode_identity(imported.identity, mapper, state)


def move_resource_state(rpc: Rpc, response: pb.MoveResourceState.Response) -> None:
    from restprov.lifecycle.move import move

    request = rpc.request
    mapper = rpc.instance.mapper("resource", request.target_type_name)
    state, response.target_private = move(
        mapper, request.source_type_name, request.source_state.json, request.source_private
    )
    rpc.encode(response.target_state, "target_state", mapper.attributes, state)
    rpc.encode_identity(response.target_identity, mapper, state)


def generate_resource_config(rpc: Rpc, response: pb.GenerateResourceConfig.Response) -> None:
    mapper = _mapper(rpc)
    state = rpc.object("state", mapper) or blank(mapper.attributes)
    rpc.encode(response.config, "config", mapper.attributes, _configuration(mapper.attributes, state))


def _configuration(attributes: Attributes, state: Object) -> Object:
    """The state less what can't be configured, and less what a default says already."""
    config = blank(attributes)
    for attribute in attributes:
        value = state[attribute.name]
        if attribute.configurable and value != attribute.default:
            inner = attribute.children
            config[attribute.name] = (
                map_objects(attribute, value, None, lambda item, _, inner=inner: _configuration(inner, item))  # type: ignore[misc]
                if inner
                else value
            )
    return config
