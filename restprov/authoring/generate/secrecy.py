"""Guesses which fields hold secrets. It errs towards yes, since hiding too much costs little."""

import re
from functools import lru_cache
from itertools import islice

from restprov.authoring.generate.description.shapes import SCALARS, Shape
from restprov.authoring.generate.names import first_sentence, snake_case

MAX_SCHEMAS_SEARCHED = 100

_SECRET = re.compile(
    r"(password|passwd|passphrase|secret|token|credential|apikey|(^|_)(pwd|pass|psk|jwt)"
    r"|(private|api|secret|access|auth|signing|encryption|shared|license|integration)_key"
    r"|authorization(_header)?|connection_string)s?(_(value|hash|data|pem|json|plain|\d+))?$"
)
# A description that opens by calling the value a secret, as in "The API key to send".
_CALLED_SECRET = re.compile(
    r"(?:(?!(?:of|for|to|in|on|if|by|with|that|when|whether|public|pag\w+|next|continuation)\b)[\w'-]+ ){0,4}"
    r"(?:password|passphrase|secret|token|credential"
    r"|(?:api|access|account|secret|private|shared|signing|encryption|license|master) key|connection string)"
    r"(?: value)?(?:$|[.,:;]| (?:\(|to|for|of|used|that|which|with|in|from|you)\b)",
    re.IGNORECASE,
)
_TREATED_AS_SECRET = re.compile(
    r"\b(?:(?:shown|returned|displayed|visible) (?:only )?once"
    r"|(?:keep|treat) (?:it|this)(?: value)? (?:as )?(?:a )?(?:secret|password|confidential)"
    r"|(?:value|field) is (?:a )?(?:secret|sensitive))\b",
    re.IGNORECASE,
)
_DESCRIPTIVE = re.compile(
    r"(^|_)(u?u?id|sid|name|user|username|title|label|description|comment|note|type|kind|status|state|scope"
    r"|url|href|annotation|namespace|version|display|owner|created|updated|expires|at|by|on|date|time"
    r"|slug|field|provider|project|environment|region|role)s?$"
)


def is_secret_name(text: str) -> bool:
    return bool(_SECRET.search(snake_case(text)))


def is_secret(field: str, shape: Shape, owner: str) -> bool:
    """Whether a field holds a secret.

    `owner` is what holds it: a `token`'s `value` is secret, not its `name`.
    """
    is_flagged = (
        value is True for key, value in shape.extensions.items() if key.endswith(("-sensitive", "-secret"))
    )
    if shape.keyword("format") == "password" or any(is_flagged):
        return True
    value = shape.element if shape.kind in ("list", "map") else shape
    is_date = value.keyword("format") in ("date", "date-time")
    if value.kind not in ("string", "any") or value.values or is_date:
        return False
    if is_secret_name(field) or (shape.kind == "string" and shape.flag("writeOnly")):
        return True
    if shape.kind == "list" or _DESCRIPTIVE.search(snake_case(field)):
        return False
    is_keys_value = (snake_case(owner), field) == ("key", "value")
    text = shape.description
    is_described = _CALLED_SECRET.match(first_sentence(text)) or _TREATED_AS_SECRET.search(text)
    return is_keys_value or is_secret_name(owner) or bool(is_described)


@lru_cache(maxsize=1024)
def holds_secret(shape: Shape) -> bool:
    """Whether a value that isn't split into attributes has a secret field somewhere inside."""
    found, seen = [shape], {shape}
    # The list grows as it is walked, which makes the search breadth-first.
    for value in islice(found, MAX_SCHEMAS_SEARCHED):
        if any(is_secret(field, child, "") for field, child in value.properties.items()):
            return True
        for child in _inside(value):
            if child.kind not in SCALARS and child not in seen:
                seen.add(child)
                found.append(child)
    return False


def _inside(shape: Shape) -> list[Shape]:
    if shape.kind in ("list", "map"):
        return [shape.element]
    return list(shape.properties.values()) or shape.variants
