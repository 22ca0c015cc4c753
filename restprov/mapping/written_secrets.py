"""Finds the credentials that a mapping holds as text, so that they are masked and stay out of the cache."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from restprov.mapping.compiler.arguments import argument_names, is_sensitive
from restprov.mapping.compiler.provider import credential_names
from restprov.redaction.credential_parts import password_in, without_scheme
from restprov.redaction.masks import may_name_secret
from restprov.values.jsontext import as_text

_PARAMETERS = ("headers", "query", "parameters")
_CREDENTIAL_NAME = re.compile(r"(?i)auth(?!or(?!i[sz]))|cookie|signature|^(sig|pwd)$")
# A member of an expression that is given as text, as in `password: '...'`.
_LITERAL_MEMBER = re.compile(r"""(?<![\w-])([\w-]+)"?\s*:\s*'([^']*)'""")
# The start of a URL with a user, in any text. One with a placeholder holds no secret itself.
_URL_WITH_USER = re.compile(r"://[^/?#{}]*@")
# A shorter value under such a name is more likely a word, as in `key: name`.
_SHORTEST = 8


def written_secrets(provider: dict[str, Any], entries: list[Any]) -> list[str]:
    """The defaults of sensitive arguments, passwords in URLs, and parameters named like credentials."""
    found = list(_in_requests([provider, *entries]))
    built_in = argument_names(list(credential_names([provider, *entries])))
    for name, keys in provider.get("attributes", {}).items():
        if isinstance(keys, dict) and keys.get("default") not in (None, "", {}, []):
            default = as_text(keys["default"])
            is_secret = keys.get("sensitive") or (name in built_in and is_sensitive(name))
            found += [default] if is_secret else _passwords_in(default)
    return list(dict.fromkeys(found))


def _in_requests(data: Any) -> Iterator[str]:
    if isinstance(data, str):  # It may be a URL or a path.
        yield from _passwords_in(data)
        for name, text in parse_qsl(data.partition("?")[2]):
            yield from _in_parameter(name, text)
    if isinstance(data, list):
        for item in data:
            yield from _in_requests(item)
    for key, value in data.items() if isinstance(data, dict) else ():
        if key in _PARAMETERS and isinstance(value, dict):
            for name, written in value.items():
                yield from _in_parameter(str(name), as_text(written))
        elif key == "body" and isinstance(value, str):
            for name, text in _LITERAL_MEMBER.findall(value):
                yield from _in_parameter(name, text)
        elif key not in ("attributes", "description"):
            yield from _in_requests(value)


def _in_parameter(name: str, text: str) -> list[str]:
    if "{" in text or not (may_name_secret(name.replace("-", "_")) or _CREDENTIAL_NAME.search(name)):
        return []
    return [part for part in (text, without_scheme(text)) if len(part) >= _SHORTEST]


def _passwords_in(text: str) -> list[str]:
    return [password_in(url) for url in _URL_WITH_USER.findall(text)]
