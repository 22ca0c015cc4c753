"""Recognises what an API shows in place of a secret."""

import re
from collections.abc import Container
from typing import Any

_STARS = re.compile(r"\*{3}|•{3}")
# Prose and code have rows of stars too. There, only one in the place of a value is a mask.
_PROSE = re.compile(r"[^\W\d_]{2}\S{0,40}\s{1,9}\S{0,40}[^\W\d_]{2}|\n")
_STARS_AS_VALUE = re.compile(r"""(=|:[ ]?["']|:)(\*{3,}+|•{3,}+)(?!\w)|[=:][ ]?["']?\*{3,}+$""", re.M)
_PLACEHOLDER = re.compile(
    r"[\W_]*redacted[\W_]*|[<\[($_]+(hidden|masked|filtered|sensitive|encrypted)[>\])$_]+", re.I
)
_SECRET_NAME = re.compile(
    r"pass(word|wd|phrase)|secret|token|credential|(api|access|private|_|\A)key\Z", re.I
)
_SHORTENED = re.compile(r"\.\.\.|…|\*\*|xxxx|\A\W*(hidden|masked|filtered|encrypted|\*)\W*\Z", re.I)


def is_mask(name: str, value: Any, secret_names: Container[str] = ()) -> bool:
    """Whether the value of the field `name` is a mask, or an array that holds one."""
    if isinstance(value, list):
        return any(is_mask(name, item, secret_names) for item in value)
    if not isinstance(value, str):
        return False
    is_secret = name in secret_names or _SECRET_NAME.search(name)
    if _STARS.search(value):
        return bool(is_secret or not _PROSE.search(value) or _STARS_AS_VALUE.search(value))
    return bool(_PLACEHOLDER.fullmatch(value) or (is_secret and _SHORTENED.search(value)))
