"""What came of trying a sample."""

from typing import NamedTuple

from restprov.authoring.verify.edits import Edit
from restprov.mapping.source_location import SourceLocation
from restprov.values.diagnostics import Diagnostic

STEPS = ("create", "read", "update", "import", "list", "clear", "delete", "gone")


class Fix(NamedTuple):
    edit: Edit
    # How it was checked.
    evidence: str


class Finding(NamedTuple):
    step: str
    place: SourceLocation
    facts: str
    fix: Fix | None = None
    # The mapping is right without it.
    optional: bool = False


def first_paragraph(diagnostic: Diagnostic) -> str:
    """The rest of a write's error is advice on state and imports, which verify has no use for."""
    return str(diagnostic).partition("\n\n")[0]


class Outcome:
    def __init__(self, name: str) -> None:
        self.name = name
        self.steps_run: set[str] = set()
        self.findings: list[Finding] = []
        # Which object is still in the API, and why.
        self.left_behind: str | None = None

    @property
    def mismatches(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.optional]

    def verdict(self, step: str) -> str:
        if any(finding.step == step for finding in self.mismatches):
            return "FAIL"
        return "ok" if step in self.steps_run else "-"
