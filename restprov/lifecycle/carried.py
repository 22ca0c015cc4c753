"""Decides which fields of the API's object can't be sent back: masks, and those that a strict API refuses.

Leaving a field out may wipe it. So that is done only if the API names it, or if nobody else can have set it.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from restprov.api.errors import RequestError
from restprov.api.reply import Reply
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.carry import Carried, Carrier, Source
from restprov.mapping.model import Entry
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import Field, is_blank
from restprov.values.jsontext import dump_json

_STRICT_STATUSES = (400, 422)
_MOST_NAMES = 12
_MASK = re.compile(
    r"\*{3}|•{3}|\A\W*_*redacted_*\W*\Z|\A[<\[($_]+(hidden|masked|filtered|sensitive|encrypted)[>\])$_]+\Z",
    re.I,
)
_SECRET_NAME = re.compile(
    r"pass(word|wd|phrase)|secret|token|credential|(api|access|private|_|\A)key\Z", re.I
)
_SHORTENED = re.compile(r"\.\.\.|…|\*\*|xxxx|\A\W*(hidden|masked|filtered|encrypted|\*)\W*\Z", re.I)
_BOOKKEEPING = re.compile(
    r"(last|date)?(created?|creation|updated?|modified|modify|changed)(at|on|time|date|timestamp|index)?"
    r"|etag|revision|resourceversion"
)
# What follows these in a refusal is what the API would have accepted.
_ACCEPTED = re.compile(
    r"(?<!not )\b(expected( one of)?|(allowed|valid|known|supported|permitted|accepted)"
    r"( (fields|keys|properties|parameters|attributes))?( are| is|:))[^.;\n]*",
    re.I,
)
_ACCEPTED_KEYS = re.compile(
    r"(allowed|expected|valid|supported|permitted|accepted|input|request|body)(_?[a-z]+s)?", re.I
)
# Words that a refusal has anyway, in its envelope or its sentences.
_COMMON_WORDS = frozenset(
    [
        "apiversion",
        "body",
        "code",
        "data",
        "detail",
        "details",
        "error",
        "errors",
        "field",
        "fields",
        "instance",
        "key",
        "kind",
        "loc",
        "location",
        "message",
        "metadata",
        "msg",
        "name",
        "object",
        "path",
        "property",
        "reason",
        "request",
        "source",
        "status",
        "success",
        "title",
        "type",
        "url",
        "value",
    ]
)


def spread(carried: Iterable[Carried], *, elements: bool = False) -> Iterator[Carried]:
    """Each carried field and each field inside one. `elements` adds the elements of arrays."""
    pending = [(part, part.source is not Source.SHARED) for part in carried]
    while pending:
        part, is_field = pending.pop()
        field, value, source = part
        if field and (is_field or elements):
            yield part
        if isinstance(value, dict):
            pending += [(Carried((*field, key), item, source), True) for key, item in value.items()]
        elif isinstance(value, list):
            pending += [(Carried(field, item, source), False) for item in value]


def is_bookkeeping(part: Carried) -> bool:
    """Whether it is a time stamp or revision that the API keeps of the object's own changes."""
    return not isinstance(part.value, bool) and bool(_BOOKKEEPING.fullmatch(_bare(part.field[-1])))


class Omissions:
    """What one step leaves out of its body. It adds each such field to `dropped`, with its values."""

    def __init__(self, entry: Entry, dropped: dict[Field, list[Any]]) -> None:
        self._entry, self._dropped = entry, dropped
        self._sources = frozenset(Source)
        self._tried: set[Field] = set()
        # The latest refusal, and the fields that were dropped on a guess at what it meant.
        self._guess: tuple[str, set[Field]] = "", set()

    def carrier(self) -> Carrier:
        return Carrier(self._sources, self._entry.preserve, frozenset(self._dropped))

    def leave_out_masks(self, carried: tuple[Carried, ...], *, untouched: bool) -> bool:
        """Drop each masked value, and say whether there was one. Raises if it may be someone else's."""
        masks = [part for part in carried if self._is_masked(part.field[-1], part.value)]
        if masks and not untouched:
            detail = (
                f"The API hides the value of {_names(masks)}, so the update can't send it back, and leaving "
                "it out may wipe what someone else has set. Nothing was written.\n\n"
                f"If the API keeps a value that an update leaves out, {self._remedy} For a field that an "
                'attribute maps, set the attribute, or give it "returned: never".'
            )
            raise Diagnostic("The update might wipe a masked value", detail)
        self._drop(masks)
        return bool(masks)

    def leave_out_refused(
        self, error: RequestError, carried: tuple[Carried, ...], *, untouched: bool
    ) -> bool:
        """Drop what the API may have refused, and say whether to try again. If not, `error` gets advice."""
        reply = error.reply
        if reply is None or not carried:
            return False
        if reply.status in _STRICT_STATUSES and self._drop_after(reply, carried, untouched):
            return True
        outermost = [part for part in carried if not any(o.field == part.field[:-1] for o in carried[:200])]
        error.add(
            f"Beside the configured values, the request sent back {_names(outermost)}, as the API had given "
            f"them. Leaving them out may wipe what someone else has set. If the API refuses them, {self._remedy}"
        )
        return False

    def _drop_after(self, reply: Reply, carried: tuple[Carried, ...], untouched: bool) -> bool:
        refusal, guessed = self._guess
        if refusal == reply.text:
            for field in guessed:
                del self._dropped[field]
        named, is_certain = _named_in(reply, [part for part in carried if part.field not in self._tried])
        self._tried |= {part.field for part in named}
        self._guess = reply.text, set() if is_certain else {part.field for part in named}
        if named:
            self._drop(named)
            return True
        if untouched:
            sources = frozenset({Source.RESENT})
        elif self._entry.preserve is not None:
            sources = self._sources - {Source.READ_ONLY}
        else:
            return False
        # These go by their source, since a field may hold our own values beside them.
        leaving = [part for part in carried if part.source not in sources and not self._is_listed(part)]
        self._sources = sources
        for part in leaving:
            self._dropped.setdefault(part.field, []).append(part.value)
        return bool(leaving)

    def _is_listed(self, part: Carried) -> bool:
        return any(part.field[: len(field)] == field for field in self._entry.preserve or ())

    def _drop(self, parts: list[Carried]) -> None:
        for part in parts:
            self._dropped.setdefault(part.field, []).append(part.value)

    def _is_masked(self, name: str, value: Any) -> bool:
        if isinstance(value, list):
            return any(self._is_masked(name, item) for item in value)
        if not isinstance(value, str):
            return False
        is_secret = name in self._entry.secret_fields or _SECRET_NAME.search(name)
        return bool(_MASK.search(value) or (is_secret and _SHORTENED.search(value)))

    @property
    def _remedy(self) -> str:
        return (
            f'give the resource ({self._entry.place}) "preserve" with the list of fields to send back, '
            'or "preserve: false" for none.'
        )


def vanished(dropped: dict[Field, list[Any]], data: Any) -> Diagnostic | None:
    """The warning for fields that an update left out, and that the API's object has lost since."""
    had = [
        Carried(field, values[0], Source.UNMAPPED)
        for field, values in dropped.items()
        if not _are_blank(values)
    ]
    now: dict[Field, list[Any]] = {}
    for part in spread([Carried((), data, Source.UNMAPPED)]) if had else ():
        now.setdefault(part.field, []).append(part.value)
    lost = {
        part.field: part for part in had if _are_blank(now.get(part.field, [])) and not is_bookkeeping(part)
    }
    if not lost:
        return None
    detail = (
        f"The update couldn't send back {_names(p for p in lost.values() if p.field[:-1] not in lost)}, since "
        "the API refuses or masks that, and the object no longer has it. If it is needed, set it again. "
        "To have every update send it, map it as an attribute and configure it."
    )
    return Diagnostic("The update wiped a field", detail, warning=True)


def _are_blank(values: list[Any]) -> bool:
    return all(map(is_blank, values))


def _named_in(reply: Reply, carried: list[Carried]) -> tuple[list[Carried], bool]:
    """The carried fields that a refusal most likely names, and whether that is more than a guess."""
    sent = {(part.field[-1], dump_json(part.value)) for part in carried}
    texts = [_ACCEPTED.sub("", text) for text in _texts(reply.body, sent)]
    words = {_bare(word) for text in texts for word in re.findall(r"[\w-]+", text)}
    # A name stands out if it is quoted, is a part of a path, or is all that a string holds.
    marked = {
        _bare(word)
        for text in texts
        for word in re.findall(r"(?:\A|['\"`./])([\w-]+)(?=['\"`./\[]|\Z)", text)
    }
    whole = "\n".join(texts)

    def is_named(name: str) -> bool:
        return _bare(name) in words if re.fullmatch(r"[\w-]+", name) else name in whole

    named = [part for part in carried if is_named(part.field[-1])]
    parents = {part.field[:length] for part in named for length in range(len(part.field))}
    named = [part for part in named if part.field not in parents]
    plain = [part for part in named if _bare(part.field[-1]) not in _COMMON_WORDS]
    certain = [part for part in plain if _bare(part.field[-1]) in marked or not part.field[-1].isalpha()]
    chosen = certain or plain or [part for part in named if part.field[-1] == named[0].field[-1]]
    # Of fields with one name, those whose parent is named too go first, and else the outermost.
    rank = {p.field: (not all(map(is_named, p.field)) or len(p.field) == 1, len(p.field)) for p in chosen}
    best: dict[str, tuple[bool, int]] = {}
    for field, order in rank.items():
        best[field[-1]] = min(order, best.get(field[-1], order))
    return [part for part in chosen if rank[part.field] == best[part.field[-1]]], bool(certain)


def _texts(data: Any, sent: set[tuple[str, str]]) -> Iterator[str]:
    """The keys and strings of a refusal, without what only repeats the request or lists what is allowed."""
    if isinstance(data, dict):
        for key, value in data.items():
            if (key, dump_json(value)) not in sent and not _ACCEPTED_KEYS.fullmatch(key):
                is_envelope = _bare(key) in _COMMON_WORDS and not isinstance(value, list)
                yield from () if is_envelope else [key]
                yield from _texts(value, sent)
    elif isinstance(data, list):
        for item in data:
            yield from _texts(item, sent)
    elif isinstance(data, str):
        yield re.sub(r'"[^"]+"\s*:\s*(?=["\[{\d]|true|false|null)', "", data)


def _bare(name: str) -> str:
    return re.sub(r"[_-]", "", name).lower()


def _names(parts: Iterable[Carried]) -> str:
    names = sorted({field_path(part.field) for part in parts})
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
