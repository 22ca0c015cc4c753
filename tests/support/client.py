"""Plays Terraform core's part against a provider, in this process or over gRPC, with Python values.

Where core would say "Provider produced ...", an assertion fails. Diagnostics are returned.
"""

import contextlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from textwrap import dedent
from typing import Any

from restprov.plugin.service import STREAMING, Service
from restprov.plugin.stubs import tfplugin6_pb2 as pb
from restprov.values.codec import Codec, to_msgpack
from restprov.values.convert import converter
from restprov.values.types import DYNAMIC, UNKNOWN, Dynamic, Type, has_unknown, plain, type_from_wire
from tests.plugin.running import SCRIPTS, Plugin
from tests.support.state_json import to_json

NESTING = {pb.Schema.Object.LIST: "list", pb.Schema.Object.SET: "set", pb.Schema.Object.MAP: "map"}


@dataclass(frozen=True)
class Diagnostic:
    summary: str
    detail: str
    path: tuple
    warning: bool

    def __contains__(self, text):
        return text in self.summary or text in self.detail


@dataclass(frozen=True)
class Result:
    """What a step gave. For a resource it is the stored object too, and so the next step's `prior`."""

    type: str = ""
    state: Any = None
    private: bytes = b""
    identity: Any = None
    tainted: bool = False
    diagnostics: tuple = ()
    deferred: bool = False

    @property
    def errors(self):
        return [found for found in self.diagnostics if not found.warning]

    @property
    def warnings(self):
        return [found for found in self.diagnostics if found.warning]

    @property
    def ok(self):
        """Itself, if it has no error."""
        assert not self.errors, self.errors
        return self

    def __getitem__(self, name):
        return plain(self.state[name])


@dataclass(frozen=True)
class Plan(Result):
    """`state` is the planned state. `action` is create, update, replace, delete, no-op or error."""

    action: str = "error"
    prior: Result = field(default_factory=Result)
    config: Any = None
    replaces: tuple = ()


class Remote:
    """A gRPC channel with the methods of `Service`."""

    def __init__(self, channel):
        self.channel = channel

    def call(self, method, request):
        return self.channel.unary_unary(f"/tfplugin6.Provider/{method}")(request)

    def stream(self, method, request):
        return self.channel.unary_stream(f"/tfplugin6.Provider/{method}")(request)


class Client(contextlib.ExitStack):
    """One provider instance. Threads may share it. Closing it shuts the provider down."""

    def __init__(self, mapping, *, grpc=False, **variables):
        super().__init__()
        self.capabilities = pb.ClientCapabilities(write_only_attributes_allowed=True)
        self.meta = None
        self._types = {}
        if grpc:
            command = [str(SCRIPTS / "restprov"), "serve", "--mapping", str(Path(mapping).absolute())]
            self.plugin = self.enter_context(Plugin(Path(mapping).parent, command, **variables))
            self.service = Remote(self.plugin.connect())
        else:
            assert not variables, "in process, set variables with monkeypatch"
            self.service = Service(str(mapping))
            self.callback(self.service.close)

    @classmethod
    def of(cls, folder, text, **options):
        """A client for a mapping's text."""
        path = folder / "mapping.yaml"
        path.write_text(dedent(text), encoding="utf-8")
        return cls(path, **options)

    def rpc(self, method, **fields):
        """Any RPC, with its request's fields: the response, or for a stream an iterator of events."""
        messages = getattr(pb, method)
        known = messages.Request.DESCRIPTOR.fields_by_name
        if "client_capabilities" in known:
            fields.setdefault("client_capabilities", self.capabilities)
        if "provider_meta" in known and self.meta is not None:
            fields.setdefault("provider_meta", encode(self.type_of("provider_meta"), self.meta))
        request = messages.Request(**fields).SerializeToString()
        if method in STREAMING:
            return map(messages.Event.FromString, self.service.stream(method, request))
        return messages.Response.FromString(self.service.call(method, request))

    @cached_property
    def schema(self):
        response = self.rpc("GetProviderSchema")
        assert not response.diagnostics, response.diagnostics
        return response

    @cached_property
    def identities(self):
        return self.rpc("GetResourceIdentitySchemas").identity_schemas

    def type_of(self, kind, name=None):
        """`kind` is provider, provider_meta, resource, data_source, ephemeral_resource, list_resource,
        action or identity."""
        if (kind, name) not in self._types:
            if kind == "identity":
                attributes = self.identities[name].identity_attributes if name in self.identities else []
            elif name is None:
                attributes = getattr(self.schema, kind).block.attributes
            else:
                schemas = getattr(self.schema, f"{kind}_schemas")
                assert name in schemas, f"the provider has no {kind} {name}"
                attributes = (schemas[name].schema if kind == "action" else schemas[name]).block.attributes
            self._types[kind, name] = _object_type(attributes)
        return self._types[kind, name]

    def configure(self, **config):
        value = encode(self.type_of("provider"), config)
        checked = _result(self.rpc("ValidateProviderConfig", config=value))
        return checked if checked.errors else _result(self.rpc("ConfigureProvider", config=value))

    def stop(self):
        self.rpc("StopProvider")

    def validate(self, type_name, config):
        value = encode(self.type_of("resource", type_name), config)
        return _result(self.rpc("ValidateResourceConfig", type_name=type_name, config=value))

    def upgrade(self, stored, version=None):
        """Loads `stored` as from a state file. Its `state` may also be the file's JSON, as bytes."""
        raw = stored.state if isinstance(stored.state, bytes) else to_json(stored.state)
        version = self.schema.resource_schemas[stored.type].version if version is None else version
        response = self.rpc(
            "UpgradeResourceState", type_name=stored.type, version=version, raw_state=pb.RawState(json=raw)
        )
        loaded = _result(response, stored)
        state = decode(self.type_of("resource", stored.type), response.upgraded_state)
        return loaded if loaded.errors else replace(loaded, state=state)

    def refresh(self, stored):
        """The object as it is now, with a `state` of None if it is gone. After an error, as it was."""
        response = self.rpc(
            "ReadResource",
            type_name=stored.type,
            current_state=encode(self.type_of("resource", stored.type), stored.state),
            private=stored.private,
            current_identity=self._identity(stored),
        )
        read = _result(response, stored)
        return read if read.errors else self._stored(read, response)

    def plan(self, type_name, config, prior=None):
        """Validates and plans. A `config` of None plans a destroy."""
        prior = prior if prior and prior.state is not None else Result(type_name)
        if config is None and prior.state is None:
            return Plan(type_name, action="no-op", prior=prior)
        checked = Result() if config is None else self.validate(type_name, config)
        if checked.errors:
            return Plan(type_name, diagnostics=checked.diagnostics, prior=prior)
        planned = self._plan(config, Result(type_name) if prior.tainted and config is not None else prior)
        if planned.action == "replace":
            fresh = self._plan(config, Result(type_name, private=planned.private))
            fresh = replace(fresh, diagnostics=tuple(dict.fromkeys(planned.diagnostics + fresh.diagnostics)))
            planned = fresh if fresh.errors else replace(fresh, action="replace", replaces=planned.replaces)
        elif prior.tainted and planned.action == "create":
            planned = replace(planned, action="replace")
        return replace(planned, prior=prior, diagnostics=checked.diagnostics + planned.diagnostics)

    def apply(self, plan, config=None):
        """Plans again, with `config` if the first had unknowns, and applies. Gives what core would store."""
        prior, config = plan.prior, plan.config if config is None else config
        if plan.action in ("no-op", "error"):
            return replace(prior, diagnostics=plan.diagnostics)
        said = ()
        if plan.action in ("delete", "replace"):
            deleted = self._apply(Plan(plan.type, private=plan.private, prior=prior))
            if deleted.errors or plan.action == "delete":
                return deleted
            prior, said = Result(plan.type), deleted.diagnostics
        final = self._plan(config, prior)
        if final.action in ("no-op", "error"):
            return replace(prior, diagnostics=said + final.diagnostics)
        assert final.action == ("update" if plan.action == "update" else "create"), "the action changed"
        _assert_keeps(self.type_of("resource", plan.type), plan.state, final.state, "final plan")
        applied = self._apply(final)
        return replace(applied, diagnostics=said + final.diagnostics + applied.diagnostics)

    def converge(self, type_name, config, prior=None):
        """What `terraform apply` does for one object: load, refresh, plan and apply."""
        said = ()
        for step in (self.upgrade, self.refresh) if prior and prior.state is not None else ():
            prior = step(prior)
            said += prior.diagnostics
            if prior.errors:
                return replace(prior, diagnostics=said)
        plan = self.plan(type_name, config, prior)
        applied = self.apply(plan)
        return replace(
            applied, diagnostics=tuple(dict.fromkeys(said + plan.diagnostics + applied.diagnostics))
        )

    def import_(self, type_name, name):
        """Imports by ID (text) or identity (a dict), and reads. `state` is None if nothing is there."""
        if isinstance(name, str):
            response = self.rpc("ImportResourceState", type_name=type_name, id=name)
        else:
            identity = self._identity(Result(type_name, identity=name))
            response = self.rpc("ImportResourceState", type_name=type_name, identity=identity)
        started = _result(response, Result(type_name))
        if started.errors or started.deferred:
            return started
        (found,) = response.imported_resources
        read = self.refresh(self.resource(type_name, found.state, found.private, found.identity))
        return replace(read, state=None) if read.errors else read

    def read_data(self, type_name, config):
        type_ = self.type_of("data_source", type_name)
        fields = {"type_name": type_name, "config": encode(type_, config)}
        checked = _result(self.rpc("ValidateDataResourceConfig", **fields))
        if checked.errors:
            return checked
        response = self.rpc("ReadDataSource", **fields)
        return replace(_result(response), type=type_name, state=decode(type_, response.state))

    def resource(self, type_name, state, private, identity):
        """A stored object from the three fields of a response."""
        return Result(
            type_name,
            decode(self.type_of("resource", type_name), state),
            private,
            decode(self.type_of("identity", type_name), identity.identity_data),
        )

    def _identity(self, stored):
        if stored.identity is None:
            return None
        return pb.ResourceIdentityData(
            identity_data=encode(self.type_of("identity", stored.type), stored.identity)
        )

    def _stored(self, result, response):
        new = self.resource(result.type, response.new_state, response.private, response.new_identity)
        assert not has_unknown(new.state), f"unknown values in the new state: {new.state}"
        return replace(result, state=new.state, private=new.private, identity=new.identity)

    def _plan(self, config, prior):
        type_ = self.type_of("resource", prior.type)
        given = complete(type_, config)
        computed = [a.name for a in self.schema.resource_schemas[prior.type].block.attributes if a.computed]
        kept = {name: prior.state[name] for name in computed if given and prior.state and given[name] is None}
        response = self.rpc(
            "PlanResourceChange",
            type_name=prior.type,
            prior_state=encode(type_, prior.state),
            proposed_new_state=encode(type_, given and given | kept),
            config=encode(type_, given),
            prior_private=prior.private,
            prior_identity=self._identity(prior),
        )
        result = _result(response)
        plan = Plan(prior.type, diagnostics=result.diagnostics, prior=prior, config=config)
        if result.errors:
            return plan
        new = self.resource(
            prior.type, response.planned_state, response.planned_private, response.planned_identity
        )
        replaces = tuple(map(_path, response.requires_replace))
        if config is None or prior.state is None:
            action = "delete" if config is None else "create"
        elif replaces:
            action = "replace"
        else:
            action = "no-op" if _form(type_, new.state) == _form(type_, prior.state) else "update"
        values = {"state": new.state, "private": new.private, "identity": new.identity}
        return replace(plan, action=action, replaces=replaces, deferred=result.deferred, **values)

    def _apply(self, plan):
        type_, prior = self.type_of("resource", plan.type), plan.prior
        response = self.rpc(
            "ApplyResourceChange",
            type_name=plan.type,
            prior_state=encode(type_, prior.state),
            planned_state=encode(type_, plan.state),
            config=encode(type_, plan.config),
            planned_private=plan.private,
            planned_identity=self._identity(plan),
        )
        applied = self._stored(_result(response, prior), response)
        if not applied.errors:
            _assert_keeps(type_, plan.state, applied.state, "result of apply")
            return applied
        if applied.state is None:
            return replace(prior, diagnostics=applied.diagnostics)
        return replace(applied, tainted=prior.tainted or prior.state is None)


def complete(type_, value):
    """`value` with null for each missing attribute, and a type for each bare dynamic value."""
    if value is None or value is UNKNOWN or isinstance(value, Dynamic):
        return value
    if type_.kind == "dynamic":
        return converter(DYNAMIC)(value)
    if type_.kind == "object":
        members = dict(type_.members)
        assert value.keys() <= members.keys(), f"not in the schema: {value.keys() - members.keys()}"
        return {name: complete(member, value.get(name)) for name, member in members.items()}
    if type_.kind == "map":
        return {key: complete(type_.inner, item) for key, item in value.items()}
    return [complete(type_.inner, item) for item in value] if type_.inner else value


def encode(type_, value):
    return pb.DynamicValue(msgpack=to_msgpack(complete(type_, value)))


def decode(type_, message):
    value = Codec(type_).from_msgpack(message.msgpack) if message.msgpack else None
    assert complete(type_, value) == value, f"an object lacks attributes: {value}"
    return value


def diagnostics(messages):
    return tuple(
        Diagnostic(found.summary, found.detail, _path(found.attribute), found.severity == found.WARNING)
        for found in messages
    )


def _result(response, base=None):
    deferred = hasattr(response, "deferred") and response.HasField("deferred")
    return replace(base or Result(), diagnostics=diagnostics(response.diagnostics), deferred=deferred)


def _path(message):
    return tuple(getattr(step, step.WhichOneof("selector")) for step in message.steps)


def _object_type(attributes):
    def type_of(attribute):
        if attribute.type:
            return type_from_wire(json.loads(attribute.type))
        inner = _object_type(attribute.nested_type.attributes)
        kind = NESTING.get(attribute.nested_type.nesting)
        return Type(kind, inner) if kind else inner

    return Type("object", None, tuple((attribute.name, type_of(attribute)) for attribute in attributes))


def _parts(type_, value):
    """By name, key or position, each part of a collection or object with its type."""
    members = dict(type_.members)
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: (type_.inner or members[str(key)], item) for key, item in items}


def _form(type_, value):
    """Equal for values that Terraform takes for equal."""
    if isinstance(value, Dynamic):
        return value.type.kind, _form(value.type, value.value)
    if not isinstance(value, dict | list):
        return value
    forms = {key: _form(*part) for key, part in _parts(type_, value).items()}
    return frozenset(forms.values() if type_.kind == "set" else forms.items())


def _assert_keeps(type_, planned, actual, what, path=()):
    message = f"inconsistent {what} at {path}: planned {planned!r}, got {actual!r}"
    if not has_unknown(planned):
        assert _form(type_, planned) == _form(type_, actual), message
    elif isinstance(planned, dict | list) and type_.kind != "set":
        assert type(actual) is type(planned), message
        before, after = _parts(type_, planned), _parts(type_, actual)
        assert before.keys() == after.keys(), message
        for key, (inner, item) in before.items():
            _assert_keeps(inner, item, after[key][1], what, (*path, key))
