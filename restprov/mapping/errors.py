"""Collects a mapping's errors, and hides those that only follow from another."""

from typing import NamedTuple

from restprov.mapping.source_location import Position, SourceLocation, Steps
from restprov.values.diagnostics import Diagnostic

_KEPT_AT_EACH_END = 450


class _Error(NamedTuple):
    position: Position
    steps: Steps
    message: str
    # It lies in the text at this one place, so fixing other errors can't make it go away.
    is_local: bool


class MappingErrors:
    """The errors found while loading a mapping or a samples file, each with its line."""

    def __init__(self) -> None:
        self._errors: list[_Error] = []
        # The parts of entries that contain an invalid part, and those whose contents depend on one.
        self._around_invalid: set[Steps] = set()
        self._inside_invalid: set[Steps] = set()
        # Whether all the arguments of the provider block are known.
        self.provider_is_whole = True
        # The same for the attributes that `defaults` gives every resource.
        self.defaults_are_whole = True

    def add(self, place: SourceLocation, message: str, *, is_local: bool = True) -> None:
        """Record an error. One that isn't `is_local` is hidden if an invalid part might explain it."""
        self._errors.append(_Error(place.position, place.steps, message, is_local))

    def add_at(self, position: Position, message: str, steps: Steps = ()) -> None:
        self._errors.append(_Error(position, steps, message, True))

    def mark_invalid(self, steps: Steps) -> None:
        """Note that this part can't be read, to hide errors that may follow from it. `()` is a whole file."""
        if steps[:1] in ((), ("provider",)) or "auth" in steps:
            self.provider_is_whole = False
        if steps in (("defaults",), ("defaults", "attributes")):
            self.defaults_are_whole = False
        if steps and isinstance(steps[-1], int):
            steps = steps[:-1]
        start = 1 if steps[:1] in (("provider",), ("defaults",)) else 2
        self._around_invalid.update(steps[:length] for length in range(start, len(steps)))
        # Attributes don't depend on their siblings, whereas all of an entry depends on its paths.
        is_attribute, is_path = steps[-2:-1] == ("attributes",), steps[-1:] == ("path",)
        if is_path:
            self._inside_invalid.add(steps[:start])
        elif is_attribute:
            self._inside_invalid.add(steps)
        else:
            self._inside_invalid.add(steps[: max(start, len(steps) - 1)])

    def _may_be_knock_on(self, steps: Steps) -> bool:
        origins = [steps, ("defaults", *steps[2:])] if steps[:1] == ("resources",) else [steps]
        return any(
            origin in self._around_invalid
            or any(origin[:end] in self._inside_invalid for end in range(len(origin) + 1))
            for origin in origins
        )

    def lines(self) -> list[str]:
        """Format the errors in the files' order. One that an alias or `defaults` repeats is given once."""
        lines: dict[tuple[Position, str], str] = {}
        for position, steps, message, is_local in sorted(self._errors, key=lambda error: error.position):
            if is_local or not self._may_be_knock_on(steps):
                dotted = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
                line = ": ".join(filter(None, [str(position), dotted[1:], message]))
                lines.setdefault((position, message), one_line(line))
        return list(lines.values())

    def raise_if_any(self) -> None:
        if lines := self.lines():
            raise Diagnostic("\n".join(lines))


def one_line(text: str) -> str:
    """Make a message one printable line. A long one loses its middle, since the fix is at the end."""
    if len(text) > 2 * _KEPT_AT_EACH_END:
        text = f"{text[:_KEPT_AT_EACH_END]} ... {text[-_KEPT_AT_EACH_END:]}"
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
