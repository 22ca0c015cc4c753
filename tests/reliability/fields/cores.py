"""Plans and applies users' configurations, each with its own mapping: in this process, or by a real CLI.

A core's `plan` and `apply` give each user's diagnostics as (severity, text). `plan` also fills `plans`.
"""

import tempfile
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from restprov.values.types import UNKNOWN, Dynamic, plain
from tests.reliability import cores, simulation
from tests.reliability.faults import Gateway
from tests.reliability.fields.mappings import mapping_text, schema_of
from tests.support.client import Client, encode

MAX_RETRIES = 3


class Planned(NamedTuple):
    """What a plan shows for one resource."""

    action: str
    before: dict | None
    after: dict | None


@lru_cache(maxsize=16)
def client_for(mapping, user):
    with tempfile.TemporaryDirectory() as folder:
        client = Client.of(Path(folder), mapping_text({user: schema_of(mapping).resource(user)}))
        assert client.schema and client.identities  # Read while the file is there.
    client.service._instance.stopping = simulation.Clock()
    return client


class ClientCore:
    """For one user, through the provider's RPCs."""

    def __init__(self):
        self.gateway = Gateway()
        self.plans = {}
        self._stored = self._plan = None

    def forget(self, addresses):
        self._stored = None if addresses else self._stored

    def plan(self, users):
        return self._run(self._make_plan, *users)

    def apply(self, users):
        return self._run(self._apply_plan, *users)

    def _run(self, command, user):
        client = client_for(user.schema.mapping, user.name)
        provider = {"base_url": simulation.BASE_URL, "max_retries": MAX_RETRIES, **cores.CREDENTIALS["token"]}
        client.rpc("ConfigureProvider", config=encode(client.type_of("provider"), provider))
        try:
            said = command(client, user)
        except AssertionError as breach:
            return {user.name: [("error", f"Provider produced {breach}")]}
        return {user.name: [("warning" if d.warning else "error", f"{d.summary}: {d.detail}") for d in said]}

    def _make_plan(self, client, user):
        type_name, prior, said = f"shop_{user.name}", self._stored, ()
        if prior:
            prior = client.upgrade(prior)
            prior = prior if prior.errors else client.refresh(prior)
        elif user.importing:
            prior = client.import_(type_name, user.import_ids()[user.address])
        if prior and prior.errors:
            return prior.diagnostics
        said = prior.diagnostics if prior else ()
        plan = self._plan = client.plan(type_name, user.configuration()[user.address], prior)
        self.plans[user.name] = Planned(plan.action, plain(plan.prior.state), _unwrapped(plan.state))
        return said + plan.diagnostics

    def _apply_plan(self, client, _):
        applied = client.apply(self._plan)
        self._stored = applied if applied.state is not None else None
        return applied.diagnostics


def _unwrapped(value):
    if isinstance(value, Dynamic):
        return _unwrapped(value.value)
    if isinstance(value, dict):
        return {name: _unwrapped(item) for name, item in value.items()}
    return [*map(_unwrapped, value)] if isinstance(value, list) else value


class CliCore(cores.CliCore):
    """For many users at once, with a resource type for each."""

    def __init__(self, workspace, api):
        super().__init__(workspace, api, "token", MAX_RETRIES, mapping=mapping_text({}))
        self.plans = {}

    def forget(self, addresses):
        super().forget([address for address in addresses if address in self._workspace.instances])

    def plan(self, users):
        resources = {user.name: user.schema.resource(user.name) for user in users}
        self._workspace.write(mapping_text(resources), "mapping.yaml")
        self._configure(users, users)
        said = self._said("plan", "-out=saved.tfplan")
        if not any(severity == "error" for own in said.values() for severity, _ in own):
            (document,) = self._workspace.run("show", "-json", "saved.tfplan").messages
            for entry in document["resource_changes"]:
                change = entry["change"]
                after = _with_unknowns(change["after"], change.get("after_unknown"))
                action = change["actions"][0] if len(change["actions"]) == 1 else "replace"
                self.plans[cores.user_in(entry["address"])] = Planned(action, change["before"], after)
        return said

    def apply(self, _):
        return self._said("apply", "saved.tfplan")

    def _said(self, command, *arguments):
        said = defaultdict(list)
        options = ("-json", f"-parallelism={cores.PARALLELISM}")
        result = self._workspace.run(command, *options, *arguments, fails=None)
        for found in result.errors + result.warnings:
            said[cores.user_in(f"{found.address} {found}")].append((found.severity, str(found)))
        return said


def _with_unknowns(value, marks):
    if marks is True:
        return UNKNOWN
    if marks and isinstance(value, dict):
        return {name: _with_unknowns(value.get(name), marks.get(name)) for name in value | marks}
    if marks and isinstance(value, list):
        return [_with_unknowns(item, mark) for item, mark in zip(value, marks, strict=True)]
    return value
