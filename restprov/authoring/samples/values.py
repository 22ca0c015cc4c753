"""Makes values that an attribute's type and rules accept."""

import math
import random
import re
import secrets
import zlib
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache, partial
from itertools import count, islice
from typing import Any

from rstr.xeger import Xeger

from restprov.authoring.samples.references import looks_like_id
from restprov.authoring.samples.texts import (
    PATH,
    PREFIX,
    SECRET,
    URL,
    choices,
    kinds_mentioned,
    kinds_named,
    spellings,
)
from restprov.authoring.samples.unused_ids import out_of_reach, unused_id
from restprov.mapping.keywords import violations
from restprov.mapping.model import Attribute
from restprov.values.convert import ConversionError, converter
from restprov.values.documents import map_scalars
from restprov.values.jsontext import dump_json
from restprov.values.types import DYNAMIC, STRING, Type

# What must differ from one object to the next, so that an example from a document won't do.
NAME = re.compile(r"(^|_)((user)?name|title|slug|login|label|key)$")
PROSE = re.compile(r"(^|_)(description|comments?|notes?|message|summary|body)$")
# An example that may lead to somebody's host or mailbox.
_ADDRESS = re.compile(
    r"://|@|\w\.(com|net|org|edu|gov|dev|app|cloud|local|internal|[a-z]{2}|\w+\.\w+)\b|\d+\.\d+\.\d+\.\d+|[\da-f]:[\da-f]*:",
    re.IGNORECASE,
)
_OUR_NAME = re.compile(rf"{PREFIX}[\w-]*", re.IGNORECASE)
_LONGEST_NAME = 36
_PATTERN_TRIES = 20


class Maker:
    """Makes the values of one sample. Each gets the next number, so an end comes after its start."""

    def __init__(self, sample: str, numbers: Iterator[int] | None = None) -> None:
        name = f"{PREFIX}-{sample.replace('_', '-')}"
        is_long = len(name) > _LONGEST_NAME
        self._name = (
            f"{name[: _LONGEST_NAME - 4]}{zlib.crc32(name.encode()) % 0xFFFF:04x}" if is_long else name
        )
        self._sample, self._numbers = sample, numbers or count(2)
        # Some kinds are random, and yet asking again must give the same.
        self._make = cache(lambda kind, number: str(kind.make(self._numbered(number), number)))
        self._secret_for = cache(lambda _: f"s{secrets.token_hex(10)}")

    def candidates(self, attribute: Attribute, hint: str = "", number: int = 0) -> Iterator[Any]:
        """Yield valid values for an attribute with no children, the likeliest first.

        `hint` is what the API said of an earlier one. The same `number` gives the same values again.
        """
        number, seen = number or next(self._numbers), list[Any]([[]])
        for made in self._of_type(attribute, attribute.type, attribute.validate or {}, number, hint):
            made = map_scalars(made, self._unlike_names) if attribute.sensitive else made
            data = out_of_reach(attribute, made, hint)
            if not (looks_like_id(attribute) or is_valid(attribute, data)):
                data = made  # Its rules allow only short numbers, as those of no foreign key do.
            if data not in seen and is_valid(attribute, data):
                seen.append(data)
                yield data

    def _unlike_names(self, data: Any) -> Any:
        """Return a secret with random text in place of our names. Masking it would cut all names apart."""
        return _OUR_NAME.sub(lambda found: self._secret_for(found[0]), data) if type(data) is str else data

    def unused_id(self) -> int:
        return unused_id(next(self._numbers))

    def _of_type(
        self, attribute: Attribute, type_: Type, rules: Any, number: int, hint: str
    ) -> Iterator[Any]:
        rules = rules if isinstance(rules, dict) else {}
        if allowed := rules.get("enum", [rules["const"]] if "const" in rules else []):
            yield from (choice for choice in allowed if choice not in (None, ""))
        elif type_.inner:
            inner = rules.get("additionalProperties" if type_.kind == "map" else "items")
            size = max(rules.get("minItems", 1), 1)
            for example in _examples(rules):
                if isinstance(example, dict) and NAME.search(attribute.name):  # A name in each language.
                    example = dict.fromkeys(islice(example, 1), self._numbered(number))
                yield from (example[:size], example[1 : size + 1]) if isinstance(example, list) else [example]
            columns = (self._of_type(attribute, type_.inner, inner, number + i, hint) for i in range(size))
            for row in zip(*columns, strict=False):
                # One value for all maps of a sample, since a selector has to match the labels.
                element = self._name if row[0] == self._numbered(number) else row[0]
                yield {_key(rules): element} if type_.kind == "map" else list(row)
        elif type_.kind == "bool":
            yield from [not default for default in (*attribute.clear, attribute.default) if default is True]
            yield from (True, False)
        elif type_.kind in ("integer", "number"):
            yield from _numbers(rules, number, hint)
        elif type_.kind == "string":
            yield from self._texts(attribute, rules, number, hint)
        else:
            yield from self._documents(attribute, rules, number, hint)

    def _numbered(self, number: int) -> str:
        return f"{self._name}-{number}"

    def _texts(self, attribute: Attribute, rules: dict[str, Any], number: int, hint: str) -> Iterator[str]:
        name, declared = self._numbered(number), f"{rules.get('format', '')}"
        declared = declared or str(rules.get("$comment", "")).partition("format: ")[2]
        if attribute.compare == "timestamp":
            declared = declared or "date-time"
        yield from choices(hint)
        # "Invalid IP address" means a network, where it is said of a `prefix`.
        asked = (own := kinds_mentioned(hint)) and kinds_mentioned(attribute.name) + own
        for kind in (*kinds_mentioned(declared), *asked, *kinds_named(attribute.name)):
            if not (attribute.in_path and kind is PATH):
                yield self._make(kind, number)
        if attribute.sensitive:
            yield self._make(SECRET, number)
        is_free = NAME.search(attribute.name) or PROSE.search(attribute.name) or attribute.sensitive
        examples = [] if is_free else [one for one in _examples(rules) if isinstance(one, str)]
        described = [
            self._make(kind, number)
            for kind in kinds_mentioned(attribute.description[:80])
            if not kind.is_vague
        ]
        # "The name of the host" is a name, but "An SSH key" isn't.
        is_described = not is_free or attribute.name.endswith("key")
        if self._sample.endswith(attribute.name) and examples:  # As a topic's `topic`, which is its name.
            yield name
        yield from (*examples, *(described if is_described else ()), *choices(attribute.description))
        yield from spellings(name, number)
        yield from described
        yield name.ljust(rules.get("minLength", 0), "x")
        if "maxLength" in rules:
            yield f"rp{number}"[-rules["maxLength"] :]
        for pattern in filter(None, [rules.get("pattern"), *re.findall(r"\^\S+\$", hint)]):
            yield from _matching(pattern, name)

    def _documents(
        self, attribute: Attribute, rules: dict[str, Any], number: int, hint: str
    ) -> Iterator[Any]:
        examples = map_scalars(rules.get("examples", []), partial(_harmless, self._numbered(number)))
        yield from _examples({"examples": examples})
        if re.search(r"(?i)json.?schema", f"{hint} {attribute.description}"):
            yield {"type": "object", "properties": {f"{PREFIX}{number}": {"type": "string"}}}
        text, record = next(self._texts(attribute, {}, number, hint)), {_key(rules): self._numbered(number)}
        # In a `json` attribute, text stands for the JSON that it holds.
        is_json = attribute.type.innermost.kind == "json"
        # Each with the words that ask for it.
        shapes = [
            ("dict|object|map", record),
            ("int|number", number),
            ("str", dump_json(self._numbered(number)) if is_json else text),
            ("list|array", [text]),
            ("pair|tuple|2 el|two", [[text, PREFIX]]),
            ("mapping", [record]),
            ("int|number", [number]),
        ]
        # Where its rules allow text beside an object, the text mostly names one.
        hint = hint or "string" * ("string" in rules.get("type", ()))
        shapes.sort(key=lambda shape: not re.search(rf"(?i)\b({shape[0]})", hint))
        yield from (data for _, data in shapes)


def is_valid(attribute: Attribute, data: Any) -> bool:
    try:
        value = converter(attribute.type)(data)
    except ConversionError:
        return False
    return value is not None and not (attribute.validate and any(violations(attribute, value)))


def key_of(holder: Attribute, name: str) -> Attribute:
    """Return an attribute that stands for one key of a map or a document."""
    type_ = holder.type.inner if holder.type.kind == "map" else None
    type_ = type_ if type_ and type_ != DYNAMIC else STRING
    return Attribute(name, type_, holder.place, field=(name,), sensitive=holder.sensitive)


def _key(rules: dict[str, Any]) -> str:
    """Return a key for a map: the first that its rules list, if they do."""
    names = rules.get("propertyNames")
    return str(names["enum"][0]) if isinstance(names, dict) and names.get("enum") else PREFIX


def _examples(rules: dict[str, Any]) -> list[Any]:
    usable = (one for one in rules.get("examples", []) if one)
    return [one for one in usable if not _ADDRESS.search(str(one).replace(URL.make(PREFIX, 0), ""))]


def _harmless(name: str, data: Any) -> Any:
    """Return a value of an example, with a reserved address in place of a URL."""
    return URL.make(name, 0) if isinstance(data, str) and re.fullmatch(r"https?://\S+", data) else data


def _numbers(rules: dict[str, Any], number: int, hint: str) -> Iterator[int]:
    def bound(*keys: str) -> int | None:
        return next(
            (math.floor(rules[key]) for key in keys if isinstance(rules.get(key), int | Decimal)), None
        )

    for limit in map(int, re.findall(r"(?<![\w.-])-?\d{1,12}(?![\w-])", hint)):
        yield from (limit + 1, limit)
    low, high, step = (
        bound("minimum", "exclusiveMinimum"),
        bound("maximum", "exclusiveMaximum"),
        bound("multipleOf"),
    )
    yield number * (step or 1)
    if low is not None:
        yield from (low + number, low + 1 + number % max((high or 0) - low, 1), low + 1, low)
    yield from (one for one in _examples(rules) if isinstance(one, int))
    yield from (1, 100 + number, 0) if high is None else (1, high - 1, high, 0)


def _matching(pattern: str, seed: str) -> list[str]:
    """Return texts that may match the pattern, the plainest first."""
    texts = []
    xeger = Xeger(random.Random(seed), star_plus_limit=8)
    # A count in the thousands would take long, and give nothing that a sample can use.
    with suppress(re.error, KeyError, IndexError, ValueError):
        texts = (
            [] if re.search(r"\d{4}\}", pattern) else [xeger.xeger(pattern) for _ in range(_PATTERN_TRIES)]
        )
    usable = (text for text in texts if text and text.isprintable() and not _ADDRESS.search(text))
    return sorted(usable, key=lambda text: (not text.isalnum(), abs(len(text) - 8)))
