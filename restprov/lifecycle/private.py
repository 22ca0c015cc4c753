"""What the private bytes remember about an object. They hold digests, never values.

Format 1 is the byte 1, then a MessagePack array: flags, and three runs of fixed-width digests.
"""

from functools import cache
from hashlib import blake2b
from typing import NamedTuple
from weakref import WeakKeyDictionary

import msgpack

from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.signatures import fingerprint
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attribute, Attributes, descendants
from restprov.values.diagnostics import Diagnostic
from restprov.values.paths import Member
from restprov.values.types import Type, Value

FORMAT = 1
_IMPORTED, _UNREAD, _KEEPS_SECRETS, _UNCONFIRMED = 1, 2, 4, 8
_MARK, _DIGEST = 3, 6
# Where an attribute's value lies: for each collection on the way, which element.
Trail = tuple[str, ...]


class Stored(NamedTuple):
    """What Terraform keeps for an object. `state` is None if there is no object."""

    state: Object | None
    private: bytes = b""


def trail_step(attribute: Attribute, element: Type, step: str | int, value: Value) -> str:
    """An element of a set is known by what is configured in it, and any other by its index or key."""
    return fingerprint(attribute, value, element) if isinstance(step, Member) else str(step)


def _digest(*parts: str) -> bytes:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=_DIGEST).digest()


@cache
def _location(lineage: tuple[str, ...]) -> bytes:
    return _digest(*lineage)


def _locate(attribute: Attribute, trail: Trail) -> bytes:
    return _digest(*attribute.lineage, "", *trail) if trail else _location(attribute.lineage)


def _chunks(run: bytes, width: int) -> list[bytes]:
    if type(run) is not bytes or len(run) % width:
        raise ValueError("not a run of digests")
    return [run[start : start + width] for start in range(0, len(run), width)]


def _marks_of(attributes: Attributes) -> list[bytes]:
    """One for each attribute that the API might fill in by itself, and for each below one."""
    found = []
    for attribute in attributes:
        if attribute.returned == "always":
            whole = attribute.optional and not attribute.computed
            below = [a for a in descendants((attribute,)) if a.returned == "always"] if whole else []
            found += [_location(a.lineage)[:_MARK] for a in below] or _marks_of(attribute.children)
    return found


_MARKS: WeakKeyDictionary[Mapper, bytes] = WeakKeyDictionary()


class Memory:
    def __init__(self, mapper: Mapper | None = None) -> None:
        if mapper and mapper not in _MARKS:
            _MARKS[mapper] = b"".join(_marks_of(mapper.attributes))
        self._mapper = mapper
        self._mapped = _MARKS[mapper] if mapper else b""
        # We haven't written it since it was imported.
        self.imported = False
        # Only its identity is known so far.
        self.unread = False
        # It has secrets from before its import that the configuration leaves out.
        self.keeps_secrets = False
        # Its create failed, and no read has found it yet.
        self.unconfirmed = False
        # The attributes that were mapped when it was last read.
        self._known = b""
        # By location, what the API filled in by itself.
        self._filled: dict[bytes, set[bytes]] = {}
        # Pairs of a configured value and what the API made of it.
        self._echoes: set[bytes] = set()

    @classmethod
    def load(cls, mapper: Mapper, private: bytes) -> "Memory":
        memory = cls(mapper)
        if not private:
            return memory
        if is_foreign(private):
            memory.imported = True
            return memory
        if private[0] > FORMAT:
            detail = f"Its private data has format {private[0]}, not {FORMAT}. Upgrade restprov to open it."
            raise Diagnostic("This object's state was written by a newer restprov", detail)
        try:
            flags, known, filled, echoes = msgpack.unpackb(private[1:])
            memory.imported, memory.unread = bool(flags & _IMPORTED), bool(flags & _UNREAD)
            memory.keeps_secrets = bool(flags & _KEEPS_SECRETS)
            memory.unconfirmed = bool(flags & _UNCONFIRMED)
            memory._known, memory._echoes = b"".join(_chunks(known, _MARK)), set(_chunks(echoes, _DIGEST))
            for entry in _chunks(filled, 2 * _DIGEST):
                memory._filled.setdefault(entry[:_DIGEST], set()).add(entry[_DIGEST:])
        except (ValueError, TypeError):
            detail = "Restore the state from a backup, or remove this object from it and import it again."
            raise Diagnostic("This object's private data in the state is damaged", detail) from None
        return memory

    def dump(self) -> bytes:
        flags = _IMPORTED * self.imported + _UNREAD * self.unread
        flags += _KEEPS_SECRETS * self.keeps_secrets + _UNCONFIRMED * self.unconfirmed
        filled = sorted(location + value for location, values in self._filled.items() for value in values)
        runs = [self._known, b"".join(filled), b"".join(sorted(self._echoes))]
        return bytes([FORMAT]) + msgpack.packb([flags, *runs])

    def after_write(self) -> "Memory":
        """A fresh start, but for what the API once filled into attributes that are set now."""
        fresh = Memory(self._mapper)
        fresh.keeps_secrets = self.keeps_secrets
        if self._filled and self._mapper:
            outside_collections = {_location(a.lineage) for a in descendants(self._mapper.attributes)}
            fresh._filled = {at: values for at, values in self._filled.items() if at in outside_collections}
        return fresh

    def mark_read(self) -> None:
        self._known = self._mapped
        self.unread = self.unconfirmed = False

    def mark_unmapped(self) -> None:
        """Makes the next read take whatever is unset for filled in by the API."""
        self._known = b""

    def is_newly_mapped(self, attribute: Attribute) -> bool:
        if self._known == self._mapped:
            return False
        return not set(_marks_of((attribute,))) <= set(_chunks(self._known, _MARK))

    def note_filled(self, attribute: Attribute, trail: Trail, value: Value) -> None:
        """None forgets."""
        if value is None:
            if self._filled and not trail:
                self._filled.pop(_locate(attribute, trail), None)
            return
        location, digest = _locate(attribute, trail), _digest(fingerprint(attribute, value))
        if trail and attribute.updatable:  # Elements of a set can share a trail.
            self._filled.setdefault(location, set()).add(digest)
        else:
            self._filled[location] = {digest}

    def was_filled(self, attribute: Attribute, trail: Trail, value: Value) -> bool | None:
        """Whether the API filled in this value; None if it filled in none."""
        digests = self._filled.get(_locate(attribute, trail)) if self._filled else None
        return None if digests is None else _digest(fingerprint(attribute, value)) in digests

    def note_echo(self, attribute: Attribute, wanted: Value, found: Value) -> None:
        self._echoes.add(_echo(attribute, wanted, found))

    def echoes(self, attribute: Attribute, wanted: Value, found: Value) -> bool:
        return bool(self._echoes) and _echo(attribute, wanted, found) in self._echoes


def _echo(attribute: Attribute, wanted: Value, found: Value) -> bytes:
    # Without the name, so that it outlives `renamed_from`.
    return _digest(fingerprint(attribute, wanted), fingerprint(attribute, found))


def is_foreign(private: bytes) -> bool:
    """Other providers' private bytes are JSON text, and ours start with a small number."""
    return private[0] >= ord(" ")
