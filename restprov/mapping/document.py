"""Reads YAML 1.2 or JSON into plain data that remembers where each part was written."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import yaml

from restprov.mapping.place import Steps
from restprov.values.diagnostics import Problem
from restprov.values.numbers import MAX_DIGITS, bounded_decimal, exact

MAX_FILE_BYTES = 64 * 2**20
MAX_DEPTH = 100
MAX_ALIAS_NODES = 1_000_000


# PyYAML resolves plain scalars as YAML 1.1 does, so it only parses, and these are 1.2's rules.
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|(0o[0-7]+|0x[0-9a-fA-F]+)")
_CORE_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float", "map", "seq")}
_TEXT_TAGS = {"!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "binary", "timestamp"))}
_JSON_ESCAPE = re.compile(rb"\\\\|\\u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})")
_QUOTE_IT = 'a value that starts with "{" or holds braces inside {...} needs quotes, as in "/widgets/{id}"'


class Document(NamedTuple):
    path: Path
    content: bytes
    data: Any
    # By the id() of each dict and list, the marks of its keys or items.
    marks: dict[int, Any]

    def position(self, steps: Steps) -> tuple[int, int, int]:
        """The line and column of the deepest part on the way to `steps`, and how many steps led there."""
        line, column, depth, node = 0, 0, 0, self.data
        for step in steps:
            try:
                (line, column), node = self.marks[id(node)][step], node[step]
            except (KeyError, IndexError, TypeError):
                break
            depth += 1
        return line + 1, column + 1, depth

    def locate(self, steps: Steps) -> str:
        line, column, _ = self.position(steps)
        return f"{self.path}:{line}:{column}"


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Problem(f"{path}: can't be read: {error.strerror}; check the path") from None
    if len(content) > MAX_FILE_BYTES:
        raise Problem(f"{path}: is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB; split it")
    return content


def read_document(path: Path) -> Document:
    content = read_bytes(path)
    builder = _Builder(path)
    source = _JSON_ESCAPE.sub(_join_surrogates, content) if path.suffix.lower() == ".json" else content
    try:
        data = builder.document(yaml.parse(source, Loader=yaml.CSafeLoader))
    except yaml.MarkedYAMLError as error:
        raise Problem(_syntax_fault(path, error)) from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        column = error.position - content.rfind(b"\n", 0, error.position)
        raise Problem(f"{path}:{line}:{column}: {error.reason}; save the file as UTF-8 text") from None
    return Document(path, content, data, builder.marks)


def _join_surrogates(escape: re.Match[bytes]) -> bytes:
    """JSON writes an emoji as two escapes, which libyaml refuses."""
    if not escape[1]:
        return escape[0]
    return b"\\U%08x" % (0x10000 + ((int(escape[1], 16) & 0x3FF) << 10) + (int(escape[2], 16) & 0x3FF))


def _syntax_fault(path: Path, error: yaml.MarkedYAMLError) -> str:
    mark, found = error.problem_mark, error.problem or ""
    if "tab" in found or "cannot start any token" in found:
        remedy = "indent with spaces, not tabs, and put a value that starts with @, ` or % in quotes"
    elif "flow" in (error.context or ""):
        remedy = f"close every bracket and separate items with commas; {_QUOTE_IT}"
    elif "mapping values" in found:
        remedy = 'check the indent, and put a value that holds ": " in quotes'
    elif "escape" in found:
        remedy = "use single quotes around text with backslashes"
    else:
        remedy = f"check the indent and the quotes; {_QUOTE_IT}"
    place = f"{path}:{mark.line + 1}:{mark.column + 1}" if mark else f"{path}:1:1"
    return f"{place}: {found} {error.context or ''}".rstrip() + f"; {remedy}"


class _Builder:
    """Builds from the parser's events, so that limits hold before any work is done."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.marks: dict[int, Any] = {}
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.nodes = self.alias_nodes = self.deepest = 0
        # An id() is unique only while its object lives, and merged maps would otherwise die.
        self.marks[0] = self.merged = list[Any]()

    def fail(self, event: Any, message: str) -> NoReturn:
        raise Problem(f"{self.path}:{event.start_mark.line + 1}:{event.start_mark.column + 1}: {message}")

    def document(self, events: Iterator[Any]) -> Any:
        data = None
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                found = self.node(next(events), events, 0)
                if data is not None and found is not None:
                    self.fail(event, 'a second document starts here; remove this "---"')
                data = found if data is None else data
        return data

    def node(self, event: Any, events: Iterator[Any], depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, depth)
        if event.tag and event.tag not in _CORE_TAGS and event.tag not in _TEXT_TAGS:
            self.fail(
                event, f'the tag "{event.tag}" means nothing here; put text that starts with ! in quotes'
            )
        if depth > MAX_DEPTH:
            self.fail(event, f"nested deeper than the limit of {MAX_DEPTH} levels; flatten it")
        nodes_before, deepest_before, self.deepest = self.nodes, self.deepest, depth
        self.nodes += 1
        if isinstance(event, yaml.ScalarEvent):
            value = self.scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self.sequence(events, depth + 1)
        else:
            value = self.mapping(event, events, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.nodes - nodes_before, self.deepest - depth)
        self.deepest = max(self.deepest, deepest_before)
        return value

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            self.fail(event, f'no anchor "&{event.anchor}" ends above this alias; define it, or use quotes')
        value, size, height = self.anchors[event.anchor]
        self.nodes += size
        self.alias_nodes += size
        self.deepest = max(self.deepest, depth + height)
        if self.alias_nodes > MAX_ALIAS_NODES or depth + height > MAX_DEPTH:
            limits = f"{MAX_ALIAS_NODES:,} values or {MAX_DEPTH} levels"
            self.fail(event, f"aliases expand past the limit of {limits}; use fewer")
        return value

    def scalar(self, event: Any) -> Any:
        text = event.value
        if event.tag in _TEXT_TAGS or (event.style and not event.tag):
            return text
        if text in _WORDS:
            return _WORDS[text]
        number = _NUMBER.fullmatch(text)
        if not number or len(text) > MAX_DIGITS:
            return text
        try:
            decimal = int(text, 0) if number[4] else bounded_decimal(text)
        except ValueError:
            return text  # A hash such as 1234e56789.
        return decimal if "." in text else exact(decimal)

    def sequence(self, events: Iterator[Any], depth: int) -> list[Any]:
        items: list[Any] = []
        marks = self.marks[id(items)] = []
        while not isinstance(event := next(events), yaml.SequenceEndEvent):
            marks.append(_mark(event))
            items.append(self.node(event, events, depth))
        return items

    def mapping(self, start: Any, events: Iterator[Any], depth: int) -> dict[str, Any]:
        items: dict[str, Any] = {}
        marks = self.marks[id(items)] = {}
        written: dict[str, int] = {}
        while not isinstance(event := next(events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                self.fail(event, f"a key must be text; {_QUOTE_IT}")
            key, following = event.value, next(events)
            if key in written:
                self.fail(event, f'duplicate key "{key}", first on line {written[key]}; remove or rename one')
            written[key] = _mark(event)[0] + 1
            if start.flow_style and _is_missing(following):
                self.fail(event, f'"{key}" has no value; {_QUOTE_IT}, as does one with a comma')
            value = self.node(following, events, depth)
            if key == "<<" and not event.style:
                self.merge(event, value, items, marks)
            else:
                items[key], marks[key] = value, _mark(event)
        return items

    def merge(self, event: Any, value: Any, items: dict[str, Any], marks: dict[str, Any]) -> None:
        self.merged.append(value)
        for source in value if isinstance(value, list) else [value]:
            if not isinstance(source, dict):
                self.fail(event, '"<<" merges only maps; give it an alias of one, as in "<<: *common"')
            for key in source:
                if key not in items:
                    items[key], marks[key] = source[key], self.marks[id(source)][key]


def _mark(event: Any) -> tuple[int, int]:
    return event.start_mark.line, event.start_mark.column


def _is_missing(value: Any) -> bool:
    """To YAML, an unquoted `{hole}` is a map whose one key has no value."""
    return isinstance(value, yaml.ScalarEvent) and not value.value and not value.style
