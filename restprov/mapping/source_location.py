"""Where in the mapping's files something was written."""

from collections.abc import Callable
from typing import NamedTuple

Steps = tuple[str | int, ...]


class Position(NamedTuple):
    file: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class SourceLocation(NamedTuple):
    """A place in the mapping, as the keys and indexes that lead to it.

    Finding its line means parsing the files, so that waits until a message needs it.
    """

    locate: Callable[[Steps], Position]
    steps: Steps = ()

    def at(self, *steps: str | int) -> "SourceLocation":
        return SourceLocation(self.locate, self.steps + steps)

    @property
    def position(self) -> Position:
        return self.locate(self.steps)

    def __str__(self) -> str:
        return str(self.position)
