"""Takes over an object from another type's state, with no request."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from restprov.lifecycle.identity import is_named
from restprov.lifecycle.private import Memory, Stored, is_foreign
from restprov.lifecycle.reconcile import first_sights
from restprov.lifecycle.upgrade import Upgrader
from restprov.mapping.language.expression import AMBIENT_SCOPE
from restprov.mapping.language.template import Template
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.reading import Reader
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attributes
from restprov.values.codec import json_dynamic
from restprov.values.convert import Mismatch, converter
from restprov.values.diagnostics import Problem
from restprov.values.jsontext import parse_json
from restprov.values.types import plain


def move(mapper: Mapper, source_type: str, text: bytes, private: bytes) -> Stored:
    entry = mapper.entry
    if source_type not in entry.moved_from:
        detail = (
            f'If the two are the same kind of object, add "moved_from: [{source_type}]" at {entry.place}.'
        )
        raise Problem(f"A {source_type} can't be moved to a {entry.type_name}", detail)
    is_ours = bool(private) and not is_foreign(private) and source_type not in _GENERIC
    memory = Memory.load(mapper, private if is_ours else b"")
    if source_type in _GENERIC:
        state = _from_generic(mapper, *_GENERIC[source_type](parse_json(text)))
    else:
        state = Upgrader(mapper.attributes, renames=True).upgrade(text)
        state = state if is_ours else first_sights(mapper.attributes, state)
    memory.imported = memory.imported or not is_ours
    if not is_named(mapper, state):
        missing = ", ".join(name for name in entry.identity if state[name] is None)
        detail = f"The state of the {source_type} doesn't tell its {missing}. Use a removed block and an import block."
        raise Problem(f"This {source_type} can't be moved", detail)
    return Stored(state, memory.dump())


def _restapi(state: dict[str, Any]) -> tuple[Any, list[Any], list[str]]:
    """What was sent, what the API answered, and the object's paths."""

    def parsed(name: str) -> Any:
        with suppress(ValueError):
            return parse_json(state.get(name) or "null")

    item = state.get("read_path") or f"{(state.get('path') or '').rstrip('/')}/{{id}}"
    paths = [item.replace("{id}", state.get("id") or ""), state.get("create_path") or state.get("path") or ""]
    return parsed("data"), [parsed("api_response"), parsed("create_response")], paths


def _restful(state: dict[str, Any]) -> tuple[Any, list[Any], list[str]]:
    sent, *answered = (
        plain(json_dynamic(state.get(name))) for name in ("body", "output", "sensitive_output")
    )
    return sent, answered, [state.get("id") or "", state.get("path") or ""]


_GENERIC = {"restapi_object": _restapi, "restful_resource": _restful}


def _from_generic(mapper: Mapper, sent: Any, answered: list[Any], paths: list[str]) -> Object:
    """Configurable values come from what was sent, so that what the API filled in stays unset."""
    AMBIENT_SCOPE.set({})
    entry, requests = mapper.entry, mapper.entry.requests
    state = Reader(_as_sent(mapper.attributes), first=True).read(sent, {})
    select = requests["read"][0].select if "read" in requests else None
    for body in answered:
        with suppress(Problem):
            told = mapper.first_reader.read((select and select.apply(body)) or body, {})
            state |= {
                a.name: told[a.name]
                for a in mapper.attributes
                if state[a.name] is None and (not a.configurable or a.name in entry.identity)
            }
    item = next(
        (requests[operation][0].path for operation in ("read", "delete") if operation in requests), None
    )
    for template, path in ((requests["create"][-1].path, paths[1]), (item, paths[0])):
        for name, text in _holes_in(template, path).items() if template else ():
            with suppress(Mismatch):
                state[name] = converter(entry.attribute(name).type)(text)
    return state


def _as_sent(attributes: Attributes) -> Attributes:
    """The attributes as a request's body holds them. One that is encoded can't be taken back from there."""
    return tuple(
        attribute._replace(
            read=attribute.read if attribute.encode else None,
            returned="always"
            if attribute.configurable
            and not attribute.write_only
            and (attribute.read or not attribute.encode)
            else "never",
            children=_as_sent(attribute.children),
        )
        for attribute in attributes
    )


def _holes_in(template: Template, path: str) -> dict[str, str]:
    """The attributes that a path shows. The other provider's may start with more of the URL."""
    pattern = "".join(
        re.escape(p) if isinstance(p, str) else "(.+)" if p.keeps_slashes else "([^/?]+)"
        for p in template.parts
    )
    found = re.search(rf"{pattern.rstrip('/')}/?(\?.*)?$", "/" + path.lstrip("/"))
    pairs = zip(template.holes, found.groups(), strict=False) if found else ()
    return {hole.attribute: unquote(text) for hole, text in pairs if hole.attribute}
