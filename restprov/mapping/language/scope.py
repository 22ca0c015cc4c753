"""The names that an expression can use."""

from typing import Any

# The values that an expression sees, by name: `self`, `prior`, `response` and so on.
Scope = dict[str, Any]
# A name in scope and the member taken from it, such as ("self", "name"); "" where it is used whole.
# The name is "" too where the whole scope is passed on.
Reference = tuple[str, str]
# JMESPath takes these for names, which is never what was meant.
LITERAL_WORDS = ("true", "false", "null")
