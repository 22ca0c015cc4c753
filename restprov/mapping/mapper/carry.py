"""What an update takes over from the API's object, because the configuration doesn't set it."""

from collections.abc import Set
from enum import Enum, auto
from typing import Any, NamedTuple

from restprov.values.documents import ABSENT, Field


class Source(Enum):
    """Why a value isn't the configuration's."""

    # No attribute maps it.
    UNMAPPED = auto()
    # It is mapped, and no update sends it: a computed value, for one.
    READ_ONLY = auto()
    # It is an attribute or key that is unset.
    UNSET = auto()
    # It is someone else's element of a shared collection.
    SHARED = auto()
    # Every update sends it, but the API or `ignore_changes` decides its value, or it is in such an element.
    RESENT = auto()


class Carried(NamedTuple):
    # The names on the way to it, without indexes.
    field: Field
    value: Any
    source: Source


class Carrier:
    """Decides which values go back into one body, and notes those that do.

    `listed` limits unmapped values to these fields. `dropped` has fields that the API has refused.
    """

    def __init__(
        self,
        listed: tuple[Field, ...] | None = None,
        dropped: Set[Field] = frozenset(),
        *,
        enabled: bool = True,
    ) -> None:
        self._enabled, self._listed, self._dropped = enabled, listed, dropped
        self.carried: list[Carried] = []

    def allows(self, field: Field, source: Source) -> bool:
        # An element has its list's field, which can't be dropped without losing ours too.
        return self._enabled and (source is Source.SHARED or field not in self._dropped)

    def note(self, field: Field, value: Any, source: Source) -> None:
        self.carried.append(Carried(field, value, source))

    def carry(self, field: Field, value: Any, source: Source) -> Any:
        """The part of `value` that goes back, or `ABSENT`."""
        if value is ABSENT or not self.allows(field, source):
            return ABSENT
        if source is Source.UNMAPPED and self._listed is not None:
            value = _only(self._listed, field, value)
        if value is not ABSENT:
            value = _less(self._dropped, field, value) if self._dropped else value
            self.note(field, value, source)
        return value


def _only(listed: tuple[Field, ...], field: Field, value: Any) -> Any:
    if any(field[: len(wanted)] == wanted for wanted in listed):
        return value
    if not any(wanted[: len(field)] == field for wanted in listed):
        return ABSENT
    if isinstance(value, list):
        return [part for item in value if (part := _only(listed, field, item)) is not ABSENT] or ABSENT
    items = value.items() if isinstance(value, dict) else ()
    parts = {key: _only(listed, (*field, key), item) for key, item in items}
    return {key: part for key, part in parts.items() if part is not ABSENT} or ABSENT


def _less(dropped: Set[Field], field: Field, value: Any) -> Any:
    if isinstance(value, list):
        return [_less(dropped, field, item) for item in value]
    if not isinstance(value, dict):
        return value
    inner = ((key, (*field, key)) for key in value)
    return {key: _less(dropped, at, value[key]) for key, at in inner if at not in dropped}
