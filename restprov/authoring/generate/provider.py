"""The draft's `provider` block: its name, the API's address and how to sign in."""

import re
from collections import Counter
from urllib.parse import urljoin

from restprov.authoring.generate.description.api import Description, Scheme
from restprov.authoring.generate.entries import Attribute, Entry, template_text
from restprov.authoring.generate.names import argument_name, words
from restprov.mapping.sources import as_list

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
ADDRESS = re.compile(r"https?://[\w.-]+(:\d+)?(/[\w./~%-]*)?", re.ASCII)
_NO_SCHEME = (
    "No way to sign in was found that restprov knows. If the API needs one, "
    "give the whole header as `authorization`, or add `auth`."
)
_PREFIXES = (
    re.compile(r"""(?:prefix|prepend|preced)\w*[^."'`]{0,30}["'`](\w+) ?["'`]""", re.ASCII | re.IGNORECASE),
    re.compile(r"""(?:["'`]|Authorization: )(\w+ (?:\w+=)?)[<{$\[]""", re.ASCII),
    re.compile(r"Authorization: (\w+) [\w.-]+\W*$", re.ASCII),
    re.compile(r"\b(Bearer)\b"),
)


def provider_name(api: Description) -> str:
    found = words(api.title.lower())
    return next((word[:40] for word in found if word[:1].isalpha() and word not in _FILLER), "api")


def draft_provider(api: Description, name: str) -> Entry:
    provider, address = Entry(name=name), api.address
    if ADDRESS.fullmatch(address):
        provider["base_url"] = address
    else:
        example = address if "://" in address else f"https://HOST/{address.lstrip('./')}".rstrip("/")
        provider.notes.append(f"Set base_url here or in the provider block, as in {example}")
    if chosen := _auth(api):
        key, auth = chosen
        together = [auth]
        for companion in _companions(key, api.requirements):
            if companion in api.schemes and not _join(together, api.schemes[companion], address):
                scheme = api.schemes[companion]
                wanted = f"{companion} ({scheme.name or scheme.kind})"
                provider.notes.append(f"The API also wants the security scheme {wanted}; add it.")
        provider["auth"] = together if len(together) > 1 else auth
    else:
        provider.notes.append(_NO_SCHEME)
        provider["headers"] = {"Authorization": "{provider.authorization}"}
        provider["attributes"] = Entry(authorization=Attribute(type="string", sensitive=True))
    return provider


def auth_parameters(provider: Entry) -> set[str]:
    """The lower-case names of the headers and query parameters that every request is given."""
    return {_place(auth)[1] for auth in as_list(provider.get("auth"))}


def _place(auth: Entry) -> tuple[bool, str]:
    """Whether a scheme goes in the query, and its name there or as a header."""
    return "query" in auth, (auth.get("query") or auth.get("header") or "authorization").lower()


def _auth(api: Description) -> tuple[str, Entry] | None:
    """The name of the scheme that suits best, and that scheme as `auth`."""
    uses = Counter(name for options in api.requirements for name in {n for option in options for n in option})
    usable = {name: found for name, scheme in api.schemes.items() if (found := _scheme(scheme, api.address))}
    most = max((uses[name] for name in usable), default=0)
    ranked = []
    for name, (rank, auth) in usable.items():
        deprecated = "deprecated" in api.schemes[name].description.lower()
        # One that opens few operations is for some other client, such as an app that only reads.
        is_minor = 2 * uses[name] < most
        expires = "jwt" in words(name)
        ranked.append(((not uses[name], deprecated, is_minor, rank, expires, -uses[name]), (name, auth)))
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _companions(chosen: str, requirements: list[list[list[str]]]) -> list[str]:
    """The other schemes that some operation needs beside the chosen one."""
    least = (min((o for o in options if chosen in o), key=len, default=[]) for options in requirements)
    return list(dict.fromkeys(name for option in least for name in option if name != chosen))


def _join(together: list[Entry], scheme: Scheme, address: str) -> bool:
    """Add a scheme to those that every request carries, unless it can't go beside them."""
    found = _scheme(scheme, address)
    if not found or _place(found[1]) in map(_place, together):
        return False
    together.append(found[1])
    # A bearer token has no argument but `token`. Failing that, the first key keeps it.
    keys = [auth for auth in together if auth["type"] == "api_key"]
    for auth in keys if any(auth["type"] == "bearer" for auth in together) else keys[1:]:
        place = "query" if "query" in auth else "header"
        auth["argument"] = argument_name(auth[place], place)
    return True


def _scheme(scheme: Scheme, address: str) -> tuple[int, Entry] | None:
    """A security scheme as `auth`, with a rank: the lower, the better it suits an unattended run."""
    kind = scheme.kind
    if kind == "bearer":
        return 0, Entry(type="bearer")
    if kind in ("basic", "digest"):
        return 3, Entry(type=kind)
    if kind == "apikey":
        return _api_key(scheme)
    if kind not in ("oauth2", "openidconnect"):
        return None
    if (url := scheme.token_url).startswith("/") and ADDRESS.fullmatch(address):
        url = urljoin(address, url) if ADDRESS.fullmatch(address + url) else ""
    if ADDRESS.fullmatch(url):
        auth = Entry(type="oauth2", token_url=url)
        if scopes := scheme.scopes:
            auth.notes.append(f"Add the `scopes` that you need, such as {scopes[0]}.")
        return 2, auth
    auth = Entry(type="bearer")
    auth.notes.append("The API uses OAuth 2: give an access token as `token`.")
    return 4, auth


def _api_key(scheme: Scheme) -> tuple[int, Entry] | None:
    place, name = scheme.place, scheme.name
    if place not in ("header", "query") or not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        return None
    auth = Entry(**{"type": "api_key", place: name})
    if name.lower() != "authorization":
        return (1 if place == "header" and re.search("key|token|auth", name.lower()) else 5), auth
    prefixes = (pattern.search(scheme.description) for pattern in _PREFIXES)
    if scheme.prefix:
        auth["prefix"] = template_text(scheme.prefix)
    elif found := next(filter(None, prefixes), None):
        auth["prefix"] = template_text(found[1] if found[1].endswith((" ", "=")) else f"{found[1]} ")
        auth.guess("the prefix comes from the document's description.")
    else:
        auth["prefix"] = ""
        auth.notes.append(
            "`token` is the header's whole value; set `prefix` if the API wants a word ahead of it."
        )
    return 1, auth
