"""MoveResourceState: takes over an object from another type's state, with no request.

The state of the untyped REST providers, restapi and restful, is read as a mapping's attributes.
"""

import re
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from restprov.lifecycle.private_formats import is_foreign, load_baseline
from restprov.lifecycle.private_state import Baseline, Origin, Stored
from restprov.lifecycle.upgrade_state import Upgrader, parse_state
from restprov.mapping.language.template import Placeholder, Template
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.flatten import Reader
from restprov.mapping.mapper.identity import is_named
from restprov.mapping.mapper.parts import first_sights
from restprov.mapping.mapper.walk import Object, blank
from restprov.mapping.model import Attribute, Attributes, Entry
from restprov.values.codec import json_dynamic
from restprov.values.convert import ConversionError, converter
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import dig
from restprov.values.jsontext import as_text, parse_json
from restprov.values.types import Value, plain


def move(mapper: Mapper, source_type: str, text: bytes, private: bytes) -> Stored:
    """Take over an object from another type's state. Unless that was ours, it counts as imported."""
    entry = mapper.entry
    if source_type not in entry.moved_from:
        key = f"moved_from: [{source_type}]"
        detail = f'If the two are the same kind of object, add "{key}" at {entry.place}.'
        raise Diagnostic(f"A {source_type} can't be moved to a {entry.type_name}", detail)
    is_ours = bool(private) and not is_foreign(private) and source_type not in GENERIC_TYPES
    baseline = load_baseline(mapper, private) if is_ours else Baseline(mapper, Origin.MOVED)
    try:
        if source_type in GENERIC_TYPES:
            state = migrate(mapper, GENERIC_TYPES[source_type](parse_state(text)))
        else:
            state = Upgrader(mapper.attributes, renames=True).upgrade(text)
            state = state if is_ours else first_sights(mapper.attributes, state)
        if not is_named(mapper, state):
            missing = ", ".join(name for name in entry.identity if state[name] in (None, ""))
            raise Diagnostic(f"This {source_type} can't be moved", f"Its state doesn't tell its {missing}.")
    except Diagnostic as error:
        error.add("A removed block and an import block take the object over without its state.")
        raise
    return Stored(state, baseline.dump())


class Untyped(NamedTuple):
    """What such a provider knows of an object."""

    sent: Any
    # The API's replies, the latest first.
    answers: list[Any]
    create_path: str
    item_path: str
    id: str = ""


def _restapi(state: dict[str, Any]) -> Untyped:
    def parsed(name: str) -> Any:
        with suppress(ValueError):
            return parse_json(_text(state, name))

    id_, collection = _text(state, "id"), _path(state, "path")
    item = _path(state, "read_path") or collection
    # A read path with no ID anywhere is the object's own. Any other path that lacks it is a collection's.
    is_fixed = _path(state, "read_path") and "{id}" not in _text(state, "read_path")
    item = item if is_fixed or "{id}" in item else f"{item}/{{id}}"
    create = _path(state, "create_path") or collection
    answers = [parsed("api_response"), parsed("create_response")]
    return Untyped(parsed("data"), answers, create.replace("{id}", id_), item.replace("{id}", id_), id_)


def _restful(state: dict[str, Any]) -> Untyped:
    def unwrapped(name: str) -> Any:
        with suppress(ValueError):
            return plain(json_dynamic(state.get(name)))

    answers = [unwrapped("output"), unwrapped("sensitive_output")]
    return Untyped(unwrapped("body"), answers, _path(state, "path"), _path(state, "id"))


GENERIC_TYPES = {"restapi_object": _restapi, "restful_resource": _restful}


def _text(state: dict[str, Any], name: str) -> str:
    return value if isinstance(value := state.get(name), str) else ""


def _path(state: dict[str, Any], name: str) -> str:
    return _text(state, name).partition("?")[0].rstrip("/")


def migrate(mapper: Mapper, source: Untyped) -> Object:
    """Read an untyped object. Configurable values come from what was sent, so the API's own stay unset."""
    entry = mapper.entry
    sent = _without_envelope(mapper.attributes, source.sent)
    state = Reader(_as_sent(mapper.attributes), first=True).read(sent, {})
    for name, text in _in_paths(entry, source).items():
        _take(entry.attribute(name), state, text)
    told = _told(mapper, source.answers)
    for attribute in mapper.attributes:
        was_sent = attribute.field and dig(sent, attribute.field) is not None
        is_wanted = was_sent or not attribute.configurable or attribute.name in entry.identity
        if is_wanted and state[attribute.name] is None:
            state[attribute.name] = told[attribute.name]
    # An ID that is in no path, as with restapi's `read_search`.
    if source.id and entry.identity and state[entry.identity[-1]] is None:
        _take(mapper.identity[-1], state, source.id)
    return state


def _take(attribute: Attribute, state: Object, text: str) -> None:
    """Refuses to guess: under a wrong name, the object would be made again or another overwritten."""
    known: Value = state[attribute.name]
    if known is None:
        with suppress(ConversionError):
            state[attribute.name] = converter(attribute.type)(text)
    elif as_text(known).lower() != text.lower():
        detail = f'Its path and its body give different values for "{attribute.name}".'
        raise Diagnostic("The object's name isn't certain", detail)


def _told(mapper: Mapper, answers: list[Any]) -> Object:
    """What the stored replies give. Each is read through the first `select` that fits it."""
    requests, told = mapper.entry.requests, blank(mapper.attributes)
    selects = [request.select for request in (*requests.get("read", ())[:1], *requests["create"])]
    for body in answers:
        for select in (*filter(None, selects), None):
            with suppress(Diagnostic):
                if data := select.apply(body) if select else body:
                    values = mapper.first_reader.read(data, {})
                    told = {name: values[name] if value is None else value for name, value in told.items()}
                    break
    return told


def _without_envelope(attributes: Attributes, sent: Any) -> Any:
    """The object in a body such as `{"widget": {...}}`."""
    named = {attribute.field[:1] for attribute in attributes if not attribute.local}
    while isinstance(sent, dict) and len(sent) == 1:
        ((name, inner),) = sent.items()
        if not isinstance(inner, dict) or named & {(name,), ()}:
            break
        sent = inner
    return sent


def _as_sent(attributes: Attributes) -> Attributes:
    """The attributes as a request's body holds them. One that is encoded can't be taken back from there."""

    def as_sent(attribute: Attribute) -> Attribute:
        is_there = attribute.configurable and not (attribute.write_only or attribute.local)
        return attribute._replace(
            read=attribute.read if attribute.encode else None,
            returned="always" if is_there and (attribute.read or not attribute.encode) else "never",
            children=_as_sent(attribute.children),
        )

    return tuple(map(as_sent, attributes))


def _in_paths(entry: Entry, source: Untyped) -> dict[str, str]:
    """What the object's paths show of its attributes. One of them must be a path of the mapping."""
    create = next(request.path for request in entry.requests["create"] if not request.safe)
    items = [entry.requests[name][0].path for name in ("delete", "read") if name in entry.requests]
    pairs = [(create, source.create_path), *((item, source.item_path) for item in items)]
    matches = [found for template, path in pairs if (found := _match(template, path)) is not None]
    if not matches:
        detail = f"It was made at {source.create_path or '/'}, and a {entry.type_name} at {create.text}."
        raise Diagnostic("The object isn't where the mapping looks for it", detail)
    return {name: text for found in matches for name, text in found.items()}


def _match(template: Template, path: str) -> dict[str, str] | None:
    """The two base URLs may end at different places, so either path may start with more of the URL."""
    segments, path = _segments(template), f"/{path.strip('/')}".rstrip("/")
    for skipped in range(len(segments) + 1):
        parts = [part for segment in segments[skipped:] for part in ("/", *segment)]
        pattern = "".join(map(_pattern, parts))
        if found := re.fullmatch(pattern if skipped else f"(?:/.*?)??{pattern}", path):
            placeholders = zip(
                (part for part in parts if isinstance(part, Placeholder)), found.groups(), strict=True
            )
            return {
                placeholder.attribute: unquote(text)
                for placeholder, text in placeholders
                if placeholder.attribute
            }
    return None


def _pattern(part: str | Placeholder) -> str:
    if isinstance(part, str):
        return re.escape(part)
    return "(.+)" if part.keeps_slashes else "([^/]+)"


def _segments(template: Template) -> list[list[str | Placeholder]]:
    segments: list[list[str | Placeholder]] = [[]]
    for part in template.parts:
        if isinstance(part, Placeholder):
            segments[-1].append(part)
            continue
        text, query, _ = part.partition("?")
        first, *others = text.split("/")
        segments[-1].append(first)
        segments += [[other] for other in others]
        if query:
            break
    return [segment for segment in segments if any(segment)]
