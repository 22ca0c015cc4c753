"""Takes many objects of a real server through their whole life together, judged by the server's own view."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Stored:
    """A configured value that the server shows in another form, or with `...` not at all."""

    configured: object
    shown: object


@dataclass(frozen=True, kw_only=True)
class Thing:
    """One resource, named `it`. Its functions talk to the server directly, never through the provider."""

    type: str
    # Arguments that never change. "${...}" refers to another thing.
    fixed: dict
    # For each other argument, its value at the create and at the update.
    varied: dict = field(default_factory=dict)
    # Optional arguments, and what the server must show once they are removed.
    cleared: dict = field(default_factory=dict)
    # What the server shows, by argument name, or None if the object isn't there.
    view: Callable
    # An outside change: the attribute that it must show on, and the function that makes it.
    tamper: tuple[str, Callable] | None = None
    delete: Callable
    # A format string over the attributes.
    import_id: str
    # Arguments that the API never returns.
    unreadable: frozenset = frozenset()
    # Whether the server can't update it in place.
    immutable: bool = False
    # Whether other things live inside it.
    parent: bool = False

    @property
    def address(self):
        return f"{self.type}.it"

    @property
    def change_action(self):
        return "replace" if self.immutable else "update"


def found(reply, missing=404):
    """A reply's JSON, or None if it says that there is no such object."""
    return None if reply.status_code == missing else reply.raise_for_status().json()


class WholeLife:
    """`things` are listed parents first."""

    CREATED, UPDATED = 0, 1

    def __init__(self, workspace, things):
        self.workspace = workspace
        self.things = things

    def check(self):
        self.create()
        self.update()
        self.repair_outside_changes()
        self.import_all()
        self.recreate([thing for thing in self.things if not thing.parent])
        self.recreate(self.things)
        self.clear_optional_values()
        self.destroy()

    def create(self):
        self._configure(self.CREATED)
        self._applied(self.workspace.apply(), self.CREATED)
        assert self.workspace.plan().changed == {}

    def update(self):
        self._configure(self.UPDATED)
        result = self.workspace.apply()
        assert _planned(result) == {
            thing.address: thing.change_action for thing in self.things if thing.varied
        }
        self._applied(result, self.UPDATED)

    def repair_outside_changes(self):
        """Its plan also shows that the update left no difference behind."""
        tampered = [thing for thing in self.things if thing.tamper]
        for thing in tampered:
            thing.tamper[1]().raise_for_status()
        plan = self.workspace.plan()
        assert plan.changed == {thing.address: {thing.tamper[0]} for thing in tampered}
        assert plan.actions == {thing.address: thing.change_action for thing in tampered}
        self._applied(self.workspace.apply_plan(), self.UPDATED)

    def recreate(self, things):
        for thing in reversed(things):
            thing.delete().raise_for_status()
            assert thing.view() is None, thing.type
        result = self.workspace.apply()
        assert _planned(result) == {thing.address: "create" for thing in things}
        self._applied(result, self.UPDATED)

    def import_all(self):
        state = self.workspace.state
        (self.workspace.directory / "terraform.tfstate").unlink()
        blocks = [
            {"to": thing.address, "id": thing.import_id.format(**state[thing.address])}
            for thing in self.things
        ]
        imports = self.workspace.write(json.dumps({"import": blocks}), "imports.tf.json")
        plan = self.workspace.plan()
        assert plan.warnings == []
        assert plan.changed == {thing.address: thing.unreadable for thing in self.things}
        assert plan.actions == {
            thing.address: "update" if thing.unreadable else "no-op" for thing in self.things
        }
        self._applied(self.workspace.apply_plan(), self.UPDATED)
        imports.unlink()

    def clear_optional_values(self):
        self._configure(self.UPDATED, without_optional=True)
        result = self.workspace.apply()
        assert _planned(result) == {
            thing.address: thing.change_action for thing in self.things if thing.cleared
        }
        self._applied(result, self.UPDATED, without_optional=True)
        assert self.workspace.plan().changed == {}

    def destroy(self):
        assert self.workspace.destroy().warnings == []
        assert [thing.type for thing in self.things if thing.view() is not None] == []

    def _configure(self, stage, without_optional=False):
        resources = {}
        for thing in self.things:
            left_out = thing.cleared if without_optional else ()
            arguments = {name: value for name, value in _values(thing, stage).items() if name not in left_out}
            resources[thing.type] = {"it": {name: value.configured for name, value in arguments.items()}}
        self.workspace.write(json.dumps({"resource": resources}), "main.tf.json")

    def _applied(self, result, stage, without_optional=False):
        assert not result.warnings, "\n".join(map(str, result.warnings))
        for thing in self.things:
            view = thing.view()
            assert view is not None, f"{thing.type} is not on the server"
            values = _values(thing, stage)
            checked = thing.varied.keys() | thing.cleared.keys()
            expected = {name: values[name].shown for name in checked} | (
                thing.cleared if without_optional else {}
            )
            expected = {name: value for name, value in expected.items() if value is not ...}
            assert {name: view[name] for name in expected} == expected, thing.type


def _values(thing, stage):
    values = thing.fixed | {name: pair[stage] for name, pair in thing.varied.items()}
    return {
        name: value if isinstance(value, Stored) else Stored(value, value) for name, value in values.items()
    }


def _planned(result):
    changes = [message["change"] for message in result.messages if message["type"] == "planned_change"]
    return {change["resource"]["addr"]: change["action"] for change in changes}
