"""Takes objects of a real server through their whole life while a second writer edits them too.

One rule judges every apply: the server's whole object is afterwards what it was just before, with the
configuration's values put in. The second writer edits each object before a plan and again before its apply.

Values are given by path in the server's JSON, as in `spec.containers[app].image`. Brackets pick a list's
element by its name or, for a scalar, by its value. `None` means absent or empty.
"""

import copy
import itertools
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from tests.support.servers import eventually


@dataclass(frozen=True)
class Stage:
    """Some arguments of a resource, and the values that the server has once they are applied."""

    arguments: dict
    values: dict


@dataclass(frozen=True, kw_only=True)
class SharedObject:
    """One resource, named `it`. Its functions talk to the server directly, never through the provider."""

    type: str
    # Arguments that never change. "${...}" refers to another object.
    fixed: dict = field(default_factory=dict)
    created: Stage
    updated: Stage
    # What is left of `updated` without its optional parts.
    unset: Stage
    # The second writer's values at its nth turn. None of them may show in a plan, or be lost.
    theirs: Callable[[int], dict]
    # An outside change to a value of `updated`: the attribute that must show it, and the new values.
    drift: tuple[str, dict]
    # A format string over the attributes.
    import_id: str
    # Gives the server's object, or None if it isn't there.
    read: Callable
    # Replaces the server's object, and gives the reply.
    write: Callable
    # None for an object that always exists.
    delete: Callable | None

    @property
    def address(self):
        return f"{self.type}.it"


class SharedLife:
    """`objects` are listed parents first. `derived` has patterns for the paths that the server maintains."""

    def __init__(self, workspace, objects, derived):
        self.workspace = workspace
        self.objects = objects
        self.derived = derived
        self._deletable = [it for it in objects if it.delete]
        self._turns = itertools.count(1)
        self._is_imported = False

    def check(self):
        self.create()
        self.change("updated")
        self.repair_drift()
        self.import_all()
        # What is ours is known in another way after an import than after a create, so both are unset.
        self.repair_drift()
        self.change("unset")
        self.recreate()
        self.change("unset")
        self.destroy()

    def create(self):
        self._configure("created")
        assert self._plan().actions == {it.address: "create" for it in self.objects}
        self._apply("created")
        assert self._plan().changed == {}

    def change(self, stage):
        self._configure(stage)
        assert self._plan().actions == {it.address: "update" for it in self.objects}
        self._apply(stage)
        assert self._plan().changed == {}

    def repair_drift(self):
        for it in self.objects:
            self._edit(it, it.drift[1])
        plan = self._plan()
        assert plan.actions == {it.address: "update" for it in self.objects}
        for it in self.objects:
            shown, drifted = plan.changed[it.address], {it.drift[0]}
            if any(warning.address == it.address for warning in plan.warnings):
                shown, drifted = (
                    {re.split(r"[.[]", path)[0] for path in paths} for paths in (shown, drifted)
                )
            assert shown == drifted, it.type
        self._apply("updated")

    def import_all(self):
        state = self.workspace.state
        (self.workspace.directory / "terraform.tfstate").unlink()
        blocks = [{"to": it.address, "id": it.import_id.format(**state[it.address])} for it in self.objects]
        imports = self.workspace.write(json.dumps({"import": blocks}), "imports.tf.json")
        plan = self._plan()
        assert plan.changed == {it.address: set() for it in self.objects}
        assert plan.actions == {it.address: "no-op" for it in self.objects}
        self._apply("updated")
        imports.unlink()
        self._is_imported = True

    def recreate(self):
        self._is_imported = False
        for it in reversed(self._deletable):
            it.delete().raise_for_status()
            eventually(lambda it=it: it.read() is None)
        self._configure("updated")
        assert self._plan().actions == {
            it.address: "create" if it.delete else "update" for it in self.objects
        }
        self._apply("updated")

    def destroy(self):
        permanent = {it.type: it.read() for it in self.objects if not it.delete}
        warnings = self.workspace.destroy().warnings
        assert {warning.summary for warning in warnings} == {
            f"This {name} isn't deleted" for name in permanent
        }
        assert {it.type: found for it in self.objects if (found := it.read())} == permanent

    def _configure(self, stage):
        resources = {it.type: {"it": it.fixed | getattr(it, stage).arguments} for it in self.objects}
        self.workspace.write(json.dumps({"resource": resources}), "main.tf.json")

    def _plan(self):
        self._second_writer()
        plan = self.workspace.plan()
        self._check_warnings(plan)
        return plan

    def _apply(self, stage):
        self._second_writer()
        before = {it.type: it.read() for it in self.objects}
        result = self.workspace.apply_plan()
        actual, expected = {}, {}
        for it in self.objects:
            after = it.read()
            assert after is not None, f"{it.type} is not on the server"
            wanted = edited(before[it.type] or after, getattr(it, stage).values)
            actual |= self._leaves(after, it.type)
            expected |= self._leaves(wanted, it.type)
            if before[it.type]:
                assert _reordered(before[it.type], after) == [], it.type
        differences = [
            f"{path} is {actual.get(path)!r}, not {expected.get(path)!r}"
            for path in sorted(actual.keys() | expected.keys())
            if actual.get(path) != expected.get(path)
        ]
        assert not differences, "\n".join([f"After applying the stage {stage!r}:", *differences])
        self._check_warnings(result)

    def _check_warnings(self, result):
        """An import stores their values too. A change then shows those leaving the state, and says so."""
        expected = [
            f"Other people's values in this {it.type} stay" for it in self.objects if self._is_imported
        ]
        assert [str(warning) for warning in result.warnings if warning.summary not in expected] == []

    def _second_writer(self):
        turn = next(self._turns)
        for it in self.objects:
            if it.read() is not None:
                self._edit(it, it.theirs(turn))

    def _edit(self, it, values):
        def written():
            reply = it.write(edited(it.read(), values))
            return reply.status_code != 409 and reply

        reply = eventually(written)
        assert reply.is_success, reply.text
        stored = it.read()
        # A value that the server dropped could never be seen to get lost.
        assert self._leaves(edited(stored, values), it.type).items() <= self._leaves(stored, it.type).items()

    def _leaves(self, document, name):
        return {
            f"{name}{path}": value
            for path, value in _walk(document)
            if not isinstance(value, dict | list) and value not in (None, "")
            if not any(fnmatchcase(path[1:], pattern) for pattern in self.derived)
        }


def edited(document, values):
    """A copy of `document` with each value put at its path. An element that isn't there is appended."""
    document = copy.deepcopy(document)
    for path, value in values.items():
        document = _put(document, re.findall(r"\[[^]]+]|[^.[]+", path), copy.deepcopy(value))
    return document


def _put(node, steps, value):
    if not steps:
        return value
    step, *rest = steps
    if step.startswith("["):
        elements = _by_name(node or [])
        elements[step] = _put(elements.get(step), rest, value)
        return [element for element in elements.values() if element is not None]
    members = node or {}
    members[step] = _put(members.get(step), rest, value)
    if members[step] is None:
        del members[step]
    return members


def _by_name(elements):
    """The elements by their step in a path. Each repeat of a name gets a mark, so that it counts too."""
    named = {}
    for index, element in enumerate(elements):
        name = element.get("name", element.get("Name", index)) if isinstance(element, dict) else element
        while f"[{name}]" in named:
            name = f"{name}'"
        named[f"[{name}]"] = element
    return named


def _walk(node, path=""):
    yield path, node
    if isinstance(node, dict):
        for key, child in node.items():
            yield from _walk(child, f"{path}.{key}")
    elif isinstance(node, list):
        for step, child in _by_name(node).items():
            yield from _walk(child, path + step)


def _reordered(before, after):
    """The paths of the lists in which the elements that stayed have changed places."""
    old, new = (
        {path: list(_by_name(node)) for path, node in _walk(document) if isinstance(node, list)}
        for document in (before, after)
    )
    return [
        path
        for path in old.keys() & new.keys()
        if [name for name in old[path] if name in new[path]]
        != [name for name in new[path] if name in old[path]]
    ]
