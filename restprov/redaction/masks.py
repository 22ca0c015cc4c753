"""Recognises what an API shows in place of a secret."""

import re
from collections.abc import Container
from functools import lru_cache
from typing import Any

# The patterns are compiled on first use, since most runs need none.
_STARS = r"\*{3}|•{3}"
# Prose and code have rows of stars too. There, only one in the place of a value is a mask.
_PROSE = r"[^\W\d_]{2}\S{0,40}\s{1,9}\S{0,40}[^\W\d_]{2}|\n"
_STARS_AS_VALUE = r"""(?m)(=|:[ ]?["']|:)(\*{3,}+|•{3,}+)(?!\w)|[=:][ ]?["']?\*{3,}+$"""
_PLACEHOLDER = r"(?i)[\W_]*redacted[\W_]*|[<\[($_]+(hidden|masked|filtered|sensitive|encrypted)[>\])$_]+"
_SECRET_NAME = r"(?i)pass(word|wd|phrase)|secret|token|credential|(api|access|private|_|\A)key\Z"
_SHORTENED = r"(?i)\.\.\.|…|\*\*|xxxx|\A\W*(hidden|masked|filtered|encrypted|write.?only|\*)\W*\Z"


@lru_cache(1024)  # The elements of a long array repeat a few names.
def may_name_secret(name: str) -> bool:
    """Whether a name has a word for a secret anywhere. That is reason to mask, but not to say `sensitive`."""
    return bool(re.search(_SECRET_NAME, name))


def is_mask(name: str, value: Any, secret_names: Container[str] = ()) -> bool:
    """Whether the value of the field `name` is a mask, or an array that holds one."""
    if isinstance(value, list):
        return any(is_mask(name, item, secret_names) for item in value)
    if not isinstance(value, str):
        return False
    is_secret = name in secret_names or may_name_secret(name)
    if re.search(_STARS, value):
        return bool(is_secret or not re.search(_PROSE, value) or re.search(_STARS_AS_VALUE, value))
    return bool(re.fullmatch(_PLACEHOLDER, value) or (is_secret and re.search(_SHORTENED, value)))
