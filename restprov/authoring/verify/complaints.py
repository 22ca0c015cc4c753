"""Reads an API's refusal: which of a sample's values it is about, and what it says of each.

APIs name a field as a key, as in `{"name": ["is taken"]}`, or beside a message, as in
`{"loc": ["body", "name"], "msg": "is taken"}`. Both are certain. A name inside a sentence is a guess.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from inflection import singularize, underscore

from restprov.api.errors import RequestError
from restprov.authoring.samples.texts import PREFIX
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.slots import Slot
from restprov.mapping.source_location import Steps
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import ABSENT

_LOCATORS = (
    "loc",
    "field",
    "pointer",
    "property",
    "param",
    "parameter",
    "attribute",
    "attr",
    "source",
    "instancePath",
)
# Under these, a text is the refusal's own and names no field. The last few repeat the request.
_ENVELOPE = re.compile(
    r"(?i)(\w*(error|exception)_?)?(message|msg|detail|title|reason|description|error|exception)s?"
)
_NOISE = re.compile(
    r"(?i)code|kind|status|type|name|group|api_?version|(doc\w*_)?url|instance|path|input|request_?body|\w*_?id|time\w*"
)
# Where a sentence goes on to repeat the whole request, which would seem to name every value.
_ECHO = re.compile(r"""\b(input(_value)?|parameters|payload)['"]?[:=] ?[{(\[].*|\[SQL: .*|insert into .*\)""")
# Errors that a server has printed into one text, as Python shows them.
_PRINTED = re.compile(r"""'loc': \(([^()]{0,300})\), 'msg': ['"](.{0,500}?)['"](?:, '|})""")
UUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")
_LONGEST_TEXT = 2000
_MOST_TEXTS = 100
_DISTINCTIVE_LENGTH = 6
IMMUTABLE = re.compile(
    r"(?i)immutable|read.?only|(can(no|')t|may not|must not|not allowed to) (be )?(chang|modif|updat|renam)"
    r"|updates? to .{0,200}forbidden"
    r"|((chang|modify|updat)ing|update of) .{0,60} is not (supported|allowed|permitted)"
)
REFUSES_CHANGE = "The API says that it can't change. With this, a change replaces the object."
REQUIRED = re.compile(
    r"(?i)required|requires? an? |missing|blank|empty|null|must (be )?(specif|provid|suppl|set|ha)|needed"
    r"|at least (1|one) "
)
_MISSING = re.compile(r"(?i)required|missing")
UNWANTED = re.compile(
    r"(?i)extra (inputs|fields)|unknown (field|key|propert)|unrecognized|additional propert"
)
DUPLICATE = re.compile(r"(?i)already|unique|duplicate|taken|conflict")


class Complaint(NamedTuple):
    slot: Slot
    text: str
    # The names after the slot's own, which lead into a map or a document.
    rest: tuple[str, ...] = ()


class Refusal:
    """One refusal of a sample's values."""

    def __init__(self, error: Diagnostic, slots: list[Slot], values: Values) -> None:
        reply = error.reply if isinstance(error, RequestError) else None
        self.error, self.status = error, reply.status if reply else 0
        found = _texts(reply.body, ()) if reply and not reply.is_page else [((), "" if reply else str(error))]
        self._texts = [
            (path, _ECHO.sub("", text)[:_LONGEST_TEXT]) for path, text in islice(found, _MOST_TEXTS)
        ]
        self._slots, self._values = slots, values
        self.text = " ".join(dict.fromkeys(text for _, text in self._texts))

    @property
    def signature(self) -> str:
        """What stays the same for as long as the API has the same objection, whatever values it quotes."""
        text = " ".join(f"{'.'.join(path)} {text}" for path, text in self._texts)
        for value in sorted(map(str, _scalars(self._values)), key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "", text) if value else text
        return f"{self.status} " + re.sub(rf"(?i){PREFIX}[\w-]*|[\da-f-]{{16,}}|[\W\d]+", "", text)

    @property
    def certain(self) -> list[Complaint]:
        """The complaints that the API has filed under a field."""
        complaints: dict[Any, Complaint] = {}
        for found in self._of_nearest_variants():
            earlier = complaints.setdefault(found.slot.steps, found)
            if found.text not in earlier.text:
                complaints[found.slot.steps] = earlier._replace(text=f"{earlier.text} {found.text}")
        # A made-up text that comes back in a sentence is as good as a field's name.
        quoted = (s for s in self._slots if not (s.attribute.children or complaints))
        texts = (
            (s, str(one))
            for s in quoted
            for one in _scalars(s.get(self._values))
            # A sentence may quote the object's name only to say which object it is about.
            if (PREFIX in str(one) and s.attribute.optional) or UUID.fullmatch(str(one))
        )
        found_ = [
            Complaint(s, self.text)
            for s, text in texts
            if re.search(rf"{re.escape(text)}(?![\w-])", self.text)
        ]
        return list(complaints.values()) or found_[:1]

    @property
    def guesses(self) -> list[Complaint]:
        """The slots that its sentences seem to be about, the likeliest first."""
        text, words = self.text, f"_{'_'.join(words_of(self.text))}_"
        paths = (
            re.findall(r"[A-Za-z_]\w*", path) for path in re.findall(r"\w+(?:(?:\.|\[\d*\]\.)\w+)+", text)
        )
        dotted = [found for path in paths if (found := self._at(tuple(path), text))]
        ranked = []
        for slot in self._slots:
            value, own = (
                slot.get(self._values),
                words_of(slot.field[-1] if slot.field else slot.attribute.name),
            )
            if slot.parent and slot.parent.get(self._values) is ABSENT:
                continue
            own = own[:-1] if len(own) > 1 and own[-1] == "id" else own
            is_quoted = any(
                len(str(one)) >= _DISTINCTIVE_LENGTH and str(one) in text for one in _scalars(value)
            )
            if is_quoted and not slot.attribute.children:
                ranked.append(((0, -len(slot.steps), 0), slot))
            elif (position := words.find(f"_{'_'.join(own)}_")) >= 0:
                ranked.append(((1, -len(own), position), slot))
        complaints = [
            *dotted,
            *(Complaint(slot, text) for _, slot in sorted(ranked, key=lambda pair: pair[0])),
        ]
        return list({one.slot.steps: one for one in complaints}.values())

    @property
    def named(self) -> list[Complaint]:
        return self.certain or self.guesses

    def blames_anew(self, earlier: "Refusal") -> list[Slot]:
        """Return the slots that it is certainly about, or else seems to be about and `earlier` wasn't."""
        known = [] if self.certain else [one.slot for one in earlier.named]
        return [one.slot for one in self.named if one.slot not in known]

    @property
    def unmapped_missing(self) -> list[str]:
        """The fields that it calls missing, and that no attribute maps."""
        missing = ((path, text) for path, text in self._texts if path and REQUIRED.search(text))
        return [path[-1] for path, text in missing if not self._at(path, text)]

    @property
    def unsent_missing(self) -> list[str]:
        """The fields that it calls missing, under their name or in a sentence, and that no slot sends."""
        names: list[str] = []
        for path, text in self._texts:
            quoted = missing_keys(text)
            if _MISSING.search(text) and len(quoted) <= 1 and not self._at(path, text):
                names += quoted or path[-1:]
        return [name for name in dict.fromkeys(names) if not self._at((name,), "")]

    @property
    def has_variants(self) -> bool:
        return any(len(variants) > 1 for variants in self._by_variant().values())

    def _of_nearest_variants(self) -> Iterator[Complaint]:
        """Yield the filed complaints. Where no variant of a union fits, only the nearest one's."""
        for variants in self._by_variant().values():
            yield from variants.pop((), [])
            yield from min(variants.values(), key=len, default=[])

    def _by_variant(self) -> dict[Steps, dict[tuple[str, ...], list[Complaint]]]:
        """Group the filed complaints by attribute, and by the name of the variant that they stand under."""
        groups: dict[Steps, dict[tuple[str, ...], list[Complaint]]] = {}
        for path, text in self._texts:
            if found := self._at(path, text):
                variant = tuple(
                    name for name in path[:-1] if name[:1].isupper() and name not in found.slot.field
                )
                groups.setdefault(found.slot.steps[:1], {}).setdefault(variant, []).append(found)
        return groups

    def _at(self, path: tuple[str, ...], text: str) -> Complaint | None:
        """Find the slot that has the most of these names in this order. Others may stand between them."""
        names, best = [_bare(name) for name in path], None
        for slot in self._slots if path else ():
            end, start = 0, None
            for name in map(_bare, slot.field):
                if name not in names[end:]:
                    break
                end = names.index(name, end) + 1
                start = start or end
            else:
                if start and (best is None or (len(slot.field), -start) > best[0]):
                    best = (len(slot.field), -start), Complaint(slot, text, path[end:])
        return best[1] if best else None


def missing_keys(text: str) -> list[str]:
    """Return the words of a refusal that may name keys: those in quotes, or after its last colon."""
    return re.findall(r"[\"'`]([A-Za-z_][\w-]*)[\"'`]", text) or re.findall(r": ([A-Za-z_][\w-]*)\W*$", text)


def _texts(data: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each message in a refusal's body, with the names that it is filed under."""
    if isinstance(data, str):
        printed = [((*path, *_located(names)), text) for names, text in _PRINTED.findall(data)]
        yield from printed or [(path, data)]
    elif isinstance(data, list):
        yield from (found for item in data for found in _texts(item, path))
    elif isinstance(data, dict):
        said = [value for key, value in data.items() if isinstance(value, str) and _ENVELOPE.fullmatch(key)]
        if said and (locator := _locator(data)):
            yield (*path, *_located(locator)), " ".join(reversed(said))
            return
        for key, value in data.items():
            if isinstance(value, str) and _ENVELOPE.fullmatch(key):
                yield path, value
            elif not (
                (_NOISE.fullmatch(key) and " " not in str(value).strip()) or re.match("request|input", key)
            ):
                yield from _texts(value, (*path, key))


def _locator(error: dict[str, Any]) -> Any:
    """Return what names the field of one error. A `path` does only as a list, since as text it is a URL."""
    deeper = (part.get("field") for part in error.values() if isinstance(part, dict))
    path = error["path"] if isinstance(error.get("path"), list) else None
    return next(filter(None, (*map(error.get, _LOCATORS), path, *deeper)), None)


def _located(locator: Any) -> list[str]:
    names = [name for part in _scalars(locator) for name in re.findall(r"[A-Za-z_][\w-]*", str(part))]
    return names[names[:1] == ["body"] and len(names) > 1 :]


def _scalars(data: Any) -> Iterator[Any]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _scalars(item)
    elif data is not ABSENT:
        yield data


def words_of(text: str) -> list[str]:
    words = re.findall("[a-z]+", underscore(text))
    return [singularize(word) if word.endswith("s") else word for word in words if word != "s"]


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
