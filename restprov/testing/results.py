"""What a run of the CLI printed and planned."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

_PRINTED_DIAGNOSTIC = re.compile(r"^(Error|Warning): (.*?)$(.*?)(?=^(?:Error|Warning): |\Z)", re.M | re.S)


def parse_json(text: str) -> Any:
    """JSON with exact numbers: integers as int, the rest as Decimal."""
    return json.loads(text, parse_float=Decimal)


@dataclass(frozen=True)
class Diagnostic:
    """An error or warning. `"text" in diagnostic` searches its summary and detail."""

    severity: str
    summary: str
    detail: str = ""
    address: str = ""
    line: str = ""
    """The line of the configuration that it points at."""

    def __str__(self) -> str:
        return f"{self.summary}: {self.detail}"

    def __contains__(self, text: str) -> bool:
        return text in str(self)


@dataclass(frozen=True)
class Result:
    """One finished run. `output` is its stdout, then its stderr."""

    command: tuple[str, ...]
    exit_code: int
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    @cached_property
    def messages(self) -> list[dict[str, Any]]:
        """The JSON messages of a run with `-json`."""
        if "-json" not in self.command:
            return []
        # `validate` prints one indented document, and the other commands one message to a line.
        if self.stdout.startswith("{\n"):
            return [parse_json(self.stdout)]
        return [parse_json(line) for line in self.stdout.split("\n") if line.startswith("{")]

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self._diagnostics() if found.severity == "error"]

    @property
    def warnings(self) -> list[Diagnostic]:
        return [found for found in self._diagnostics() if found.severity == "warning"]

    def _diagnostics(self) -> Iterator[Diagnostic]:
        for message in self.messages:
            reported = [message["diagnostic"]] if "diagnostic" in message else message.get("diagnostics", [])
            for found in reported:
                line = found.get("snippet", {}).get("code", "").strip()
                yield Diagnostic(
                    found["severity"],
                    found["summary"],
                    found.get("detail", ""),
                    found.get("address", ""),
                    line,
                )
        for severity, summary, detail in _PRINTED_DIAGNOSTIC.findall(self.output):
            yield Diagnostic(severity.lower(), summary, " ".join(detail.split()))


@dataclass(frozen=True)
class Change:
    """What a plan does to one resource."""

    action: str
    """create, update, replace, delete, read, forget or no-op."""
    before: Any
    after: Any
    changed: frozenset[str]
    """The paths whose value changes to a known one, such as `style.colour` or `rules[0].port`."""
    unknown: frozenset[str]
    """The paths whose value is known only after apply."""
    importing: bool

    @classmethod
    def from_json(cls, change: dict[str, Any]) -> "Change":
        before, after = change["before"], change["after"]
        unknown = frozenset(_marked(change.get("after_unknown"), ""))
        changed = frozenset(_differences(before or {}, after or {}, "")) - unknown
        action = change["actions"][0] if len(change["actions"]) == 1 else "replace"
        return cls(action, before, after, changed, unknown, "importing" in change)


@dataclass(frozen=True)
class Plan(Result):
    """A finished `plan`."""

    document: dict[str, Any]
    """The plan as `show -json` gives it; empty if there is nothing to do."""

    @cached_property
    def changes(self) -> dict[str, Change]:
        """By address, each resource that is changed or imported."""
        found = {
            entry["address"]: Change.from_json(entry["change"])
            for entry in self.document.get("resource_changes", [])
        }
        return {
            address: change
            for address, change in found.items()
            if change.action != "no-op" or change.importing
        }

    @property
    def actions(self) -> dict[str, str]:
        """The action by address: `{}` for an empty plan, and "no-op" for an import with no write."""
        return {address: change.action for address, change in self.changes.items()}

    @property
    def changed(self) -> dict[str, frozenset[str]]:
        """The changed attribute paths by address."""
        return {address: change.changed for address, change in self.changes.items()}


def _child(path: str, step: str | int) -> str:
    if isinstance(step, int):
        return f"{path}[{step}]"
    return f"{path}.{step}" if path else step


def _marked(marks: Any, path: str) -> Iterator[str]:
    if marks is True:
        yield path
    elif marks:
        for step, mark in marks.items() if isinstance(marks, dict) else enumerate(marks):
            yield from _marked(mark, _child(path, step))


def _differences(before: Any, after: Any, path: str) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before.keys() | after.keys():
            yield from _differences(before.get(key), after.get(key), _child(path, key))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from _differences(old, new, _child(path, index))
    elif before != after or isinstance(before, bool) != isinstance(after, bool):
        yield path
