"""Opens private state of every format. One of an earlier format is rewritten by the next read.

Format 1 is the byte 1, then a MessagePack array: flags, and three runs of fixed-width digests.
"""

from hashlib import blake2b
from typing import Any

import msgpack

from restprov.lifecycle.private_state import (
    FORMAT,
    Baseline,
    Match,
    Origin,
    chunks,
    is_stored,
    other_side,
    stored_side,
)
from restprov.mapping.mapper.align import Node
from restprov.mapping.mapper.compare import fingerprint
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.model import Attribute, descendants
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import ABSENT
from restprov.values.paths import Member
from restprov.values.types import has_unknown

_IMPORTED, _UNREAD, _UNCONFIRMED = 1, 2, 8
_MARK, _DIGEST = 3, 6


def load_baseline(mapper: Mapper, private: bytes) -> Baseline:
    if not private:
        return Baseline(mapper)
    if is_foreign(private):
        return Baseline(mapper, Origin.IMPORTED)
    if private[0] > FORMAT:
        detail = f"Its private data has format {private[0]}, not {FORMAT}. Upgrade restprov to open it."
        raise Diagnostic("This object's state was written by a newer restprov", detail)
    try:
        parts = msgpack.unpackb(private[1:])
        return Baseline.decode(mapper, parts) if private[0] == FORMAT else _Format1(mapper, parts)
    except (ValueError, TypeError):
        detail = "Restore the state from a backup, or remove this object from it and import it again."
        raise Diagnostic("This object's private data in the state is damaged", detail) from None


def is_foreign(private: bytes) -> bool:
    """Whether another provider wrote it. Theirs is JSON text, and ours starts with a small number."""
    return private[0] >= ord(" ")


class _Format1(Baseline):
    """Answers for a leaf from digests that each cover a whole attribute."""

    def __init__(self, mapper: Mapper, parts: Any) -> None:
        flags, marks, filled, echoes = parts
        origins = {_UNREAD: Origin.IMPORTING, _IMPORTED: Origin.IMPORTED, _UNCONFIRMED: Origin.UNCONFIRMED}
        super().__init__(mapper, next((o for flag, o in origins.items() if flags & flag), Origin.APPLIED))
        self._parts = parts
        self._marks, self._echoes = set(chunks(marks, _MARK)), set(chunks(echoes, _DIGEST))
        self._filled: dict[bytes, set[bytes]] = {}
        for record in chunks(filled, 2 * _DIGEST):
            self._filled.setdefault(record[:_DIGEST], set()).add(record[_DIGEST:])
        self._texts: dict[Node, tuple[str, str]] = {}

    def dump(self) -> bytes:
        return b"\x01" + msgpack.packb(self._parts)

    @property
    def is_current(self) -> bool:
        return False

    def is_newly_mapped(self, node: Node) -> bool:
        unset = _outermost_unset(node) or node.owner
        readable = (a for a in descendants((unset.attribute,)) if a.returned == "always")
        is_marked = unset.attribute.optional and not unset.attribute.computed
        return is_marked and any(_digest(*a.lineage)[:_MARK] not in self._marks for a in readable)

    def match(self, node: Node) -> Match:
        attributes = [part for part in node.ancestry() if part.is_attribute]
        if any(has_unknown(part.ours) for part in attributes[:1]):
            return Match.NO_RECORD
        if node.reply and any(_digest(*self._fingerprints(part)) in self._echoes for part in attributes):
            return Match.SAME
        if node.is_misshapen and node.slot.is_shared:
            # The order in a shared list didn't count.
            has_all = all(child.theirs is not ABSENT for child in node.children)
            return Match.SAME if has_all else Match.NO_RECORD
        unset = _outermost_unset(node)
        if unset is None or (filled := self._filled.get(_location(unset))) is None or has_unknown(unset.ours):
            return Match.NO_RECORD
        return Match.SAME if _digest(self._fingerprints(unset)[1]) in filled else Match.OTHER

    def _fingerprints(self, node: Node) -> tuple[str, str]:
        if node not in self._texts:
            stored, other = (node.closed(side(node)) for side in (stored_side, other_side))
            self._texts[node] = fingerprint(node.attribute, stored), fingerprint(node.attribute, other)
        return self._texts[node]


def _outermost_unset(node: Node) -> Node | None:
    unset = [part for part in node.ancestry() if part.is_attribute and not is_stored(part)]
    return unset[-1] if unset else None


def _digest(*parts: str) -> bytes:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=_DIGEST).digest()


def _location(node: Node) -> bytes:
    attribute: Attribute = node.attribute
    trail = [_step(part) for part in node.ancestry() if not part.is_attribute][::-1]
    return _digest(*attribute.lineage, "", *trail) if trail else _digest(*attribute.lineage)


def _step(node: Node) -> str:
    if isinstance(node.step, Member):
        return fingerprint(node.attribute, stored_side(node), node.slot.type)
    return str(node.their_index if node.is_element and not node.reply else node.step)
