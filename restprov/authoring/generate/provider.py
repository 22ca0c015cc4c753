"""The draft's `provider` block: its name, the API's address and how to sign in."""

import re
from urllib.parse import urljoin

from restprov.authoring.generate.entries import Entry
from restprov.authoring.generate.names import argument_name, template_text, words
from restprov.authoring.generate.nodes import Node
from restprov.authoring.generate.routes import Operation, Route

_FILLER = frozenset(
    [
        "an",
        "api",
        "apis",
        "the",
        "open",
        "openapi",
        "public",
        "rest",
        "restful",
        "swagger",
        "reference",
        "docs",
        "documentation",
        "terraform",
        "web",
    ]
)
_ADDRESS = re.compile(r"https?://[\w.-]+(:\d+)?(/[\w./~%-]*)?", re.ASCII)
_PREFIXES = (
    re.compile(r"""(?:prefix|prepend|preced)\w*[^."'`]{0,30}["'`](\w+) ?["'`]""", re.ASCII | re.IGNORECASE),
    re.compile(r"""(?:["'`]|Authorization: )(\w+ (?:\w+=)?)[<{$\[]""", re.ASCII),
    re.compile(r"\b(Bearer)\b"),
)


def provider_name(document: Node) -> str:
    found = words(document["info"].text("title").lower())
    return next((word[:40] for word in found if word[:1].isalpha() and word not in _FILLER), "api")


def draft_provider(document: Node, routes: list[Route], name: str) -> Entry:
    provider = Entry(name=name)
    address = base_address(document, routes)
    if _ADDRESS.fullmatch(address):
        provider["base_url"] = address
    else:
        example = address if "://" in address else f"https://HOST/{address.lstrip('./')}".rstrip("/")
        provider.notes.append(f"Set base_url here or in the provider block, as in {example}")
    schemes = document["components"]["securitySchemes"].members() or document["securityDefinitions"].members()
    holders = (document, *(operation.node for route in routes for operation in route.operations.values()))
    # For the document and each operation, its choices. All the schemes in one choice are needed together.
    requirements = [[list(option.members()) for option in node["security"].elements()] for node in holders]
    if chosen := _auth(schemes, requirements, address):
        key, provider["auth"] = chosen
        for companion in _companions(key, requirements):
            if companion in schemes:
                _add_companion(provider, companion, schemes[companion].resolved())
    else:
        provider.notes.append(
            "The document names no way to sign in that restprov knows; add `auth` if it needs one."
        )
    return provider


def base_address(document: Node, routes: list[Route]) -> str:
    if host := document.text("host"):
        scheme = "http" if document.texts("schemes") == ["http"] else "https"
        return f"{scheme}://{host}{document.text('basePath')}".rstrip("/")
    nodes = (document, *(route.node for route in routes[:1]))
    addresses = (address for node in nodes for address in _server_addresses(node)[:1])
    return next(filter(None, addresses), document.text("basePath").rstrip("/"))


def is_elsewhere(operation: Operation, address: str) -> bool:
    """Whether the operation, or else its path, names its own servers, without the main one."""
    own = _server_addresses(operation.node) or _server_addresses(operation.route.node)
    return bool(own) and address not in own


def _server_addresses(node: Node) -> list[str]:
    addresses = []
    for server in node["servers"].elements():
        address = server.text("url")
        for name, variable in server["variables"].members().items():
            if default := variable.value("default"):
                address = address.replace("{" + name + "}", str(default))
        addresses.append(address.rstrip("/"))
    return addresses


def _auth(
    schemes: dict[str, Node], requirements: list[list[list[str]]], address: str
) -> tuple[str, Entry] | None:
    """The name of the scheme that suits best, and that scheme as `auth`."""
    used = {name for options in requirements for option in options for name in option}
    ranked = []
    for name, node in schemes.items():
        scheme = node.resolved()
        if found := _scheme(scheme, address):
            deprecated = "deprecated" in scheme.text("description").lower()
            ranked.append(((name not in used, deprecated, found[0]), (name, found[1])))
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _companions(chosen: str, requirements: list[list[list[str]]]) -> list[str]:
    """The other schemes that some operation needs beside the chosen one."""
    least = (min((o for o in options if chosen in o), key=len, default=[]) for options in requirements)
    return list(dict.fromkeys(name for option in least for name in option if name != chosen))


def _add_companion(provider: Entry, key: str, scheme: Node) -> None:
    """Send a further API key from a provider argument. Any other scheme gets a note."""
    place, name = scheme.text("in"), scheme.text("name")
    if scheme.text("type").lower() != "apikey" or not _api_key(scheme) or name.lower() == "authorization":
        provider.notes.append(
            f"The API also wants the security scheme {key} ({name or scheme.text('type')}); add it."
        )
        return
    argument = argument_name(name, place)
    parameters = provider.setdefault("headers" if place == "header" else "query", Entry())
    arguments = provider.setdefault("attributes", Entry())
    assert isinstance(parameters, Entry) and isinstance(arguments, Entry)
    parameters[name] = "{provider." + argument + "}"
    arguments[argument] = Entry(type="string", sensitive=True)


def _scheme(scheme: Node, address: str) -> tuple[int, Entry] | None:
    """A security scheme as `auth`, with a rank: the lower, the better it suits an unattended run."""
    kind = (scheme.text("scheme") if scheme.text("type") == "http" else scheme.text("type")).lower()
    if kind == "bearer":
        return 0, Entry(type="bearer")
    if kind in ("basic", "digest"):
        return 3, Entry(type=kind)
    if kind == "apikey":
        return _api_key(scheme)
    if kind not in ("oauth2", "openidconnect"):
        return None
    flow = scheme if scheme.text("flow") == "application" else scheme["flows"]["clientCredentials"]
    if (url := flow.text("tokenUrl")).startswith("/") and _ADDRESS.fullmatch(address):
        url = urljoin(address, url) if _ADDRESS.fullmatch(address + url) else ""
    if _ADDRESS.fullmatch(url):
        auth = Entry(type="oauth2", token_url=url)
        if scopes := list(flow["scopes"].members()):
            auth.notes.append(f"Add the `scopes` that you need, such as {scopes[0]}.")
        return 2, auth
    auth = Entry(type="bearer")
    auth.notes.append("The API uses OAuth 2: give an access token as `token`.")
    return 4, auth


def _api_key(scheme: Node) -> tuple[int, Entry] | None:
    place, name = scheme.text("in"), scheme.text("name")
    if place not in ("header", "query") or not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        return None
    auth = Entry(**{"type": "api_key", place: name})
    if name.lower() != "authorization":
        return (1 if place == "header" and re.search("key|token|auth", name.lower()) else 5), auth
    prefixes = (pattern.search(scheme.text("description")) for pattern in _PREFIXES)
    if found := next(filter(None, prefixes), None):
        auth["prefix"] = template_text(found[1] if found[1].endswith((" ", "=")) else f"{found[1]} ")
        auth.guess("the prefix comes from the document's description.")
    else:
        auth["prefix"] = ""
        auth.notes.append(
            "`token` is the header's whole value; set `prefix` if the API wants a word ahead of it."
        )
    return 1, auth
