"""From an OpenAPI document to the text of a mapping, and an account of what was left out."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

from restprov.authoring.generate.discovery import SPELLED_OUT, Endpoints, discover, why_unused
from restprov.authoring.generate.entries import Entry, Unmappable, to_yaml
from restprov.authoring.generate.names import free_name, singular, snake_case
from restprov.authoring.generate.nodes import Files, Node
from restprov.authoring.generate.provider import base_address, draft_provider, provider_name
from restprov.authoring.generate.resources import draft_resource
from restprov.authoring.generate.routes import PLACEHOLDER, Route, read_routes
from restprov.authoring.generate.selection import Selection
from restprov.values.diagnostics import Diagnostic

_HEADER = """\
# yaml-language-server: $schema=restprov.schema.json
# `restprov schema > restprov.schema.json` makes that file, for an editor's completion and help.
#
# A draft from an OpenAPI document. Read each "Guess", then try it with `restprov verify`.
"""
_NOT_A_NOUN = re.compile(r"apis?|rest|v?\d[\w.-]*|v\d+(alpha|beta)\d*")


@dataclass(frozen=True)
class Draft:
    """A drafted mapping's text, with its resources and what it leaves out."""

    text: str
    resources: list[str]
    # Reasons, by path and by `$ref`.
    skipped: dict[str, str]
    unfollowed: dict[str, str]


def draft_mapping(file: Path, name: str | None, selection: Selection) -> Draft:
    document = Files().open(file)
    _check_version(document)
    routes = read_routes(document)
    selection.check(routes)
    provider = draft_provider(document, routes, name or provider_name(document))
    address = base_address(document, routes)
    resources, arguments = Entry(), provider.pop("attributes", Entry())
    assert isinstance(arguments, Entry)
    taken: set[str] = set()
    used: set[Route] = set()
    reasons: dict[Route, str] = {}
    for endpoints in discover(routes):
        paths = (endpoints.create.route, endpoints.item)
        if not selection.takes(*paths):
            reasons |= dict.fromkeys(paths, "--include or --exclude leaves out its resource")
            continue
        try:
            drafted = draft_resource(endpoints, address, _auth_parameters(provider))
        except Unmappable as reason:
            reasons |= dict.fromkeys(paths, str(reason))
            continue
        resource = _resource_name(endpoints, taken)
        resources[resource] = drafted.entry
        # A resource's list is a data source, named with `_list`.
        taken |= {resource, f"{resource}_list", resource.removesuffix("_list")}
        arguments.update(drafted.provider_arguments)
        used |= drafted.routes
    if arguments:
        provider["attributes"] = arguments
    skipped = {
        route.path: reasons.get(route) or why_unused(route)
        for route in routes
        if route not in used and selection.takes(route)
    }
    text = _HEADER + to_yaml(Entry(version=1, provider=provider, resources=resources))
    return Draft(text, list(resources), skipped, document.files.unfollowed)


def _check_version(document: Node) -> None:
    version = document.value("openapi") or document.value("swagger")
    if not re.match(r"[23](\.|$)", str(version)):
        raise Diagnostic(
            f"{document.file}: this isn't an OpenAPI 2.0, 3.0 or 3.1 document",
            "One has `openapi: 3.x` or `swagger: 2.0` at the top.",
        )


def _auth_parameters(provider: Entry) -> set[str]:
    """The lower-case names of the headers and query parameters that every request is given."""
    auth, headers, query = (
        found if isinstance(found := provider.get(key), Entry) else Entry()
        for key in ("auth", "headers", "query")
    )
    return {str(name).lower() for name in (auth.get("header"), auth.get("query"), *headers, *query) if name}


def _resource_name(endpoints: Endpoints, taken: set[str]) -> str:
    segments = endpoints.create.route.segments
    nouns = [
        singular(text) if following in (PLACEHOLDER, *SPELLED_OUT) else snake_case(text)
        for text, following in pairwise([*segments, PLACEHOLDER])
        if PLACEHOLDER not in text and not _NOT_A_NOUN.fullmatch(text.lower()) and text not in SPELLED_OUT
    ]
    # `/dags/{id}/dagRuns` is a dag_run.
    stem = "_".join(word for word, _ in groupby("_".join(nouns).split("_"))) or endpoints.item.noun
    return free_name(stem, taken, "resource")
