"""Decides which fields of the API's object can't be sent back: masks, and those that a strict API refuses.

Leaving a field out may wipe it. So that is done only if the API names it, or if nobody else can have set it.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from restprov.api.errors import RequestError
from restprov.api.reply import Reply
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.carry import Carried, Carrier, Source
from restprov.mapping.model import Entry
from restprov.redaction.masks import is_mask, may_name_secret
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import Field, is_blank
from restprov.values.jsontext import dump_json
from restprov.values.patches import merge_patch

_STRICT_STATUSES = (400, 422)
_MOST_NAMES = 12
_SHORTEST_SECRET = 8
# The elements of a long array repeat a few names.
_NAMES_KEPT = 1024
# A refusal with these words is about the field itself, whatever its value.
_UNWRITABLE = (
    r"(?i)unknown (field|key|propert|param|attr)|unrecogni|unexpected|additional|extra|read.?only|immutable"
    r"|not writable|can(no|')t be (set|changed|modified|updated)\b(?! to)"
)
_BOOKKEEPING = (
    r"(last|date)?(created?|creation|updated?|modified|modify|changed)(at|on|time|date|timestamp|index)?"
    r"|revision|resourceversion"
)
# What follows these in a refusal is what the API would have accepted.
_ACCEPTED = (
    r"(?i)(?<!not )\b(expected( one of)?|(allowed|valid|known|supported|permitted|accepted)"
    r"( (fields|keys|properties|parameters|attributes))?( are| is|:))[^.;\n]*"
)
_ACCEPTED_KEYS = (
    r"(?i)(allowed|expected|valid|supported|permitted|accepted|input|request|body|payload)"
    r"(_?([a-z]+s|body|data))?"
)
# Words that a refusal has anyway, in its envelope or its sentences.
_COMMON_WORD = (
    r"apiversion|body|code|data|details?|errors?|fields?|instance|key|kind|loc|location|message|metadata|msg"
    r"|name|object|path|property|reason|request|source|status|success|title|type|url|value"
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
    name, value = _bare(part.field[-1]), part.value
    if not _is_named_as_bookkeeping(name):
        return name == "etag"
    # A `revision` may also be a branch that somebody chose.
    return not isinstance(value, bool) and bool(re.fullmatch(r"\d[\d\-:.+ TZ]*|.* GMT", str(value)))


@lru_cache(_NAMES_KEPT)
def _is_named_as_bookkeeping(name: str) -> bool:
    return bool(re.fullmatch(_BOOKKEEPING, name))


class Sent(NamedTuple):
    """What a request's `fields` held."""

    fields: dict[str, Any]
    # Each field in them, at any depth, that came from the API's object.
    carried: tuple[Carried, ...] = ()
    # That object.
    current: Any = None

    def secrets(self) -> list[str]:
        """The carried values that may be secret, though no attribute says so. A refusal may repeat them."""
        texts = (part for part in self.carried if isinstance(part.value, str))
        return [
            text for field, text, _ in texts if len(text) >= _SHORTEST_SECRET and may_name_secret(field[-1])
        ]

    @property
    def changed_names(self) -> set[str]:
        """The names of the fields that get another value than the API has."""
        changes = merge_patch(self.current, self.fields) if isinstance(self.current, dict) else {}
        leaves = {part.field for part in _members(changes) if not isinstance(part.value, dict | None)}
        return {field[-1] for field in leaves - {part.field for part in self.carried}}


class Omissions:
    """What one step leaves out of its body. It adds each such field to `dropped`, with its values."""

    def __init__(self, entry: Entry, dropped: dict[Field, list[Any]]) -> None:
        self._entry, self._dropped = entry, dropped
        self._tried: set[Field] = set()
        # The latest refusal, and the fields that were dropped on a guess at what it meant.
        self._guess: tuple[str, set[Field]] = "", set()

    def carrier(self) -> Carrier:
        return Carrier(self._entry.preserve, frozenset(self._dropped))

    def leave_out_masks(self, carried: tuple[Carried, ...], *, untouched: bool) -> bool:
        """Drop each masked value, and say whether there was one. Raises if it may be someone else's."""
        masks = [part for part in carried if is_mask(part.field[-1], part.value, self._entry.secret_fields)]
        if masks and (not untouched or all(part.field in self._dropped for part in masks)):
            detail = (
                f"The API hides the value of {_names(masks)}, so the update can't send it back, and leaving "
                "it out may wipe what someone else has set. Nothing was written.\n\n"
                "To have the update send the real value, map the field and set it in the configuration. "
                "If the API keeps a value that an update leaves out, give the resource "
                f'({self._entry.place}) "preserve" with a list of only the other fields to send back, or '
                '"preserve: false" for none. Where an attribute maps the field, give that '
                '"returned: never" instead.'
            )
            raise Diagnostic("The update might wipe a masked value", detail)
        self._drop(masks)
        return bool(masks)

    def leave_out_refused(self, error: RequestError, sent: Sent, *, untouched: bool) -> bool:
        """Drop what a strict API may have refused, and say whether that is worth another try."""
        carried = sent.carried
        reply = error.reply
        if reply is None or reply.status not in _STRICT_STATUSES:
            return False
        refusal, guessed = self._guess
        for field in guessed if refusal == reply.text else ():
            del self._dropped[field]  # Dropping it changed nothing.
        wording = _Wording(reply, sent.fields)
        if (
            not untouched
            and not re.search(_UNWRITABLE, wording.text)
            and any(map(wording.names, sent.changed_names))
        ):
            return False  # Our change conflicts with someone's value, which must not give way.
        refused, is_certain = wording.most_likely([part for part in carried if part.field not in self._tried])
        self._tried |= {part.field for part in refused}
        self._guess = reply.text, set() if is_certain else {part.field for part in refused}
        if not refused:
            unnamed = (part for part in carried if part.field not in self._dropped)
            refused = [part for part in unnamed if self._may_go_unnamed(part, untouched)]
        self._drop(refused)
        return bool(refused)

    def explained(self, error: RequestError, carried: tuple[Carried, ...]) -> RequestError:
        """The error of a request, with the names of the fields that it carried."""
        fields = {part.field for part in carried}
        if error.reply is None or not fields:
            return error
        outermost = (part for part in carried if part.field[:-1] not in fields)
        error.add(
            f"Beside the configured values, the request sent back {_names(outermost)} as the API had given "
            "them, since leaving them out may wipe what someone else has set. "
            f'If the API refuses them, give the resource ({self._entry.place}) "preserve" with the list of '
            'fields to send back, or "preserve: false" for none.'
        )
        return error

    def _may_go_unnamed(self, part: Carried, untouched: bool) -> bool:
        """Whether a field may be dropped although no refusal names it."""
        listed = self._entry.preserve
        is_listed = any(_overlap(part.field, field) for field in listed or ())
        if is_listed or part.source in (Source.RESENT, Source.SHARED):
            return False
        return untouched or (listed is not None and part.source is Source.READ_ONLY)

    def _drop(self, parts: list[Carried]) -> None:
        for part in parts:
            self._dropped.setdefault(part.field, []).append(part.value)


def vanished(dropped: dict[Field, list[Any]], data: Any) -> Diagnostic | None:
    """The warning for fields that an update left out, and that the API's object has lost since."""
    had = (Carried(field, value, Source.UNMAPPED) for field, values in dropped.items() for value in values)
    has = {part.field for part in _members(data) if not is_blank(part.value)} if dropped else set()
    lost = {
        part.field: part
        for part in spread(had)
        if part.field not in has and not is_blank(part.value) and not is_bookkeeping(part)
    }
    if not lost:
        return None
    names = _names(part for part in lost.values() if part.field[:-1] not in lost)
    detail = (
        f"The update couldn't send back {names}, since the API refuses or masks that, and the object no "
        "longer has it. If it is needed, set it again. "
        "To have every update send it, map it as an attribute and configure it."
    )
    return Diagnostic("The update wiped a field", detail, warning=True)


def _overlap(one: Field, other: Field) -> bool:
    return one[: len(other)] == other or other[: len(one)] == one


def _members(data: Any) -> Iterator[Carried]:
    """Each field of JSON data, at any depth."""
    return spread([Carried((), data, Source.UNMAPPED)])


class _Wording:
    """What a refusal says, without what only repeats the request or lists what is allowed.

    In `unknown field "owner", expected one of "name", "acl"`, it names `owner` for certain. In `the owner
    field is read-only`, `owner` is a guess, which is undone if the next refusal is the same.
    """

    def __init__(self, reply: Reply, fields: dict[str, Any]) -> None:
        self._sent = sent = {(part.field[-1], dump_json(part.value, sort=True)) for part in _members(fields)}
        self.text = "\n".join(re.sub(_ACCEPTED, "", text) for text in _texts(reply.body, sent))
        self._words = set(map(_bare, re.findall(r"[\w-]+", self.text)))
        # A name stands out if it is quoted, is a part of a path, or is all that a string holds.
        marked = re.findall(r"(?:^|['\"`./])([\w-]+)(?=['\"`./\[]|$)", self.text, re.MULTILINE)
        self._marked = set(map(_bare, marked))

    def names(self, name: str) -> bool:
        if not re.fullmatch(r"[\w-]+", name):
            return name in self.text
        # One of several words can be told even inside an error code, such as "no_owner_id_allowed".
        is_in_code = "_" in name and f"_{name}_" in self.text
        return _bare(name) in self._words or is_in_code

    def most_likely(self, carried: list[Carried]) -> tuple[list[Carried], bool]:
        """The carried fields that it most likely names, and whether that is more than a guess."""
        named = [part for part in carried if self.names(part.field[-1])]
        # A field that also holds values of ours is named for those.
        named = [part for part in named if (part.field[-1], dump_json(part.value, sort=True)) in self._sent]
        parents = {part.field[:length] for part in named for length in range(len(part.field))}
        named = [part for part in named if part.field not in parents]
        uncommon = [part for part in named if not re.fullmatch(_COMMON_WORD, _bare(part.field[-1]))]
        certain = [p for p in uncommon if _bare(p.field[-1]) in self._marked or not p.field[-1].isalpha()]
        chosen = certain or uncommon or [part for part in named if part.field[-1] == named[0].field[-1]]
        best: dict[str, tuple[bool, int]] = {}
        for field, _, _ in chosen:
            best[field[-1]] = min(self._rank(field), best.get(field[-1], self._rank(field)))
        return [part for part in chosen if self._rank(part.field) == best[part.field[-1]]], bool(certain)

    def _rank(self, field: Field) -> tuple[bool, int]:
        """Of fields with one name, those whose parents are named too go first, and else the outermost."""
        return len(field) == 1 or not all(map(self.names, field)), len(field)


def _texts(data: Any, sent: set[tuple[str, str]]) -> Iterator[str]:
    """The keys and strings of a refusal's body."""
    if isinstance(data, dict):
        for key, value in data.items():
            if (key, dump_json(value, sort=True)) not in sent and not re.fullmatch(_ACCEPTED_KEYS, key):
                is_envelope = re.fullmatch(_COMMON_WORD, _bare(key)) and not isinstance(value, list)
                yield from () if is_envelope else [key]
                yield from _texts(value, sent)
    elif isinstance(data, list):
        for item in data:
            yield from _texts(item, sent)
    elif isinstance(data, str):
        yield re.sub(r'"[^"]+"\s*:\s*(?=["\[{\d]|true|false|null)', "", data)


@lru_cache(_NAMES_KEPT)
def _bare(name: str) -> str:
    return re.sub(r"[_-]", "", name).lower()


def _names(parts: Iterable[Carried]) -> str:
    names = sorted({field_path(part.field) for part in parts})
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
