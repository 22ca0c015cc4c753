"""Diagnostics: the errors and warnings that users read."""

import os
from collections.abc import Iterable

from restprov.values.paths import Path

_INTERNAL_ERROR = "Internal error in restprov"


class Diagnostic(Exception):
    """An error or warning: what went wrong, where, and what to do. Raised, or collected beside a result."""

    def __init__(self, summary: str, detail: str = "", path: Path = (), *, warning: bool = False) -> None:
        super().__init__(summary)
        self.summary = summary
        self.detail = detail
        self.path = path
        self.warning = warning
        # For an internal error, the exception that nothing expected.
        self.bug: Exception | None = None

    def add(self, advice: str) -> "Diagnostic":
        """Append a paragraph to the detail, and return the diagnostic."""
        self.detail = f"{self.detail}\n\n{advice}" if self.detail else advice
        return self

    def traceback(self) -> str:
        """Return an internal error's traceback, unmasked. It is empty for any other diagnostic.

        A copy with the same summary has it too, if it is raised `from` the original or in its handler.
        """
        error: BaseException | None = self if self.summary == _INTERNAL_ERROR else None
        while isinstance(error, Diagnostic):
            error = error.bug or error.__cause__ or error.__context__
        if error is None:
            return ""
        import traceback

        return "".join(traceback.format_exception(error))

    def __str__(self) -> str:
        return f"{self.summary}\n{self.detail}" if self.detail else self.summary


def as_diagnostic(error: Exception) -> Diagnostic:
    """Turn any exception into a diagnostic, so that not even a bug costs the caller its state."""
    if isinstance(error, Diagnostic):
        return error
    if isinstance(error, RecursionError):
        return Diagnostic("A value is nested too deeply", "restprov handles values up to 100 levels deep.")
    advice = "Please report this, with the traceback that TF_LOG=ERROR adds to the log."
    diagnostic = Diagnostic(_INTERNAL_ERROR, f"{type(error).__name__}{_origin(error)}: {error}\n{advice}")
    diagnostic.bug = error
    return diagnostic


def _origin(error: Exception) -> str:
    """Name the file, line and function of restprov's innermost frame, if the traceback has one."""
    origin, step = "", error.__traceback__
    while step:
        # By its package, since the file's full path differs from one install to the next.
        package, code = (step.tb_frame.f_globals.get("__package__") or "").split("."), step.tb_frame.f_code
        if package[0] == "restprov":
            file = "/".join([*package, os.path.basename(code.co_filename)])
            origin = f" at {file}:{step.tb_lineno}, in {code.co_name}"
        step = step.tb_next
    return origin


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Suggest the closest of `choices` to a misspelled name, or else list them."""
    import difflib

    names = sorted(choices)
    if close := difflib.get_close_matches(word, names, n=1):
        return f'did you mean "{close[0]}"?'
    return f"choose from {', '.join(names[:40])}" if names else "there is none to choose from"
