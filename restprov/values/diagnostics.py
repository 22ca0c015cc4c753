"""The one kind of error that users read."""

from collections.abc import Iterable

from restprov.values.paths import Path


class Diagnostic(Exception):
    """What went wrong, where, and what to do. Raised, or collected beside a result."""

    def __init__(self, summary: str, detail: str = "", path: Path = (), *, warning: bool = False) -> None:
        super().__init__(summary)
        self.summary = summary
        self.detail = detail
        self.path = path
        self.warning = warning

    def add(self, advice: str) -> "Diagnostic":
        self.detail = f"{self.detail}\n\n{advice}" if self.detail else advice
        return self

    def __str__(self) -> str:
        return f"{self.summary}\n{self.detail}" if self.detail else self.summary


def as_diagnostic(error: Exception) -> Diagnostic:
    """Any exception as something to report, so that not even a bug costs the caller its state."""
    if isinstance(error, Diagnostic):
        return error
    if isinstance(error, RecursionError):
        return Diagnostic("A value is nested too deeply", "restprov handles values up to 100 levels deep.")
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    place = f" in {frames[-1].name}, line {frames[-1].lineno}" if frames else ""
    return Diagnostic(
        "Internal error in restprov", f"{type(error).__name__}{place}: {error}\nPlease report this."
    )


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A remedy for a name that isn't among `choices`."""
    import difflib

    names = sorted(choices)
    if close := difflib.get_close_matches(word, names, n=1):
        return f'did you mean "{close[0]}"?'
    return f"choose from {', '.join(names[:40])}" if names else "there is none to choose from"
