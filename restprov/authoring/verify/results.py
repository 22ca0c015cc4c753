"""The results of verifying a sample: its diagnostics and their fixes."""

from typing import NamedTuple

from restprov.authoring.verify.edits import Edit
from restprov.mapping.source_location import SourceLocation
from restprov.values.diagnostics import Diagnostic

STEPS = ("create", "read", "update", "import", "list", "clear", "delete", "gone")
# An attribute's names from the top of its resource.
Lineage = tuple[str, ...]


class Fix(NamedTuple):
    """An edit to the mapping that was tried and worked."""

    edit: Edit
    # How it was checked.
    evidence: str


class StepDiagnostic(NamedTuple):
    """A mismatch between the mapping and the API that one step found, or a tip."""

    step: str
    place: SourceLocation
    detail: str
    fix: Fix | None = None
    # The mapping is right without it. One with no fix is a note on what the step couldn't show.
    is_tip: bool = False


def _told(diagnostic: StepDiagnostic) -> tuple[object, ...]:
    """Return what it says, which is the same for every revision of the mapping."""
    return diagnostic.step, diagnostic.place.steps, diagnostic.detail, diagnostic.fix, diagnostic.is_tip


def first_paragraph(error: Diagnostic) -> str:
    """Return a write's error without its advice on state and imports, which verify has no use for."""
    return str(error).partition("\n\n")[0]


class SampleResult:
    """What the summary shows for one sample: its steps, diagnostics and any objects left behind."""

    def __init__(self, name: str, resource: str, *, fixing: bool) -> None:
        self.name, self.resource = name, resource
        # The fixes go into the files, so a diagnostic that has one is no mismatch any more.
        self.fixing = fixing
        self.steps_run: set[str] = set()
        self.diagnostics: list[StepDiagnostic] = []
        # The attributes whose values a read has shown as they were written.
        self.proved: set[Lineage] = set()
        # By whatever keeps track of it, each object that may still be in the API, and why.
        self.left: dict[object, str] = {}

    @property
    def left_behind(self) -> list[str]:
        return list(dict.fromkeys(self.left.values()))

    @property
    def mismatches(self) -> list[StepDiagnostic]:
        return [one for one in self.diagnostics if not (one.is_tip or (one.fix and self.fixing))]

    def add(self, diagnostic: StepDiagnostic) -> None:
        """Record a diagnostic, unless another of the sample's objects has given the same."""
        if all(_told(diagnostic) != _told(one) for one in self.diagnostics):
            self.diagnostics.append(diagnostic)

    def status(self, step: str) -> str:
        own = [diagnostic for diagnostic in self.diagnostics if diagnostic.step == step]
        if any(diagnostic.step == step for diagnostic in self.mismatches):
            return "FAIL"
        if any(not diagnostic.fix for diagnostic in own):
            return "note"
        if step not in self.steps_run:
            return "-"
        return "fixed" if any(not diagnostic.is_tip for diagnostic in own) else "ok"
