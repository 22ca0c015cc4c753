"""Where in the mapping's files something was written."""

from collections.abc import Callable
from typing import NamedTuple

Steps = tuple[str | int, ...]


class Place(NamedTuple):
    """Finding the line means parsing the files, so that waits until a message needs it."""

    locate: Callable[[Steps], str]
    steps: Steps = ()

    def at(self, *steps: str | int) -> "Place":
        return Place(self.locate, self.steps + steps)

    def fault(self, message: str) -> str:
        dotted = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.steps)
        return f"{self}: {dotted[1:]}: {message}" if dotted else f"{self}: {message}"

    def __str__(self) -> str:
        return self.locate(self.steps)
