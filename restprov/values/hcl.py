"""Writes text into HCL so that it stays text."""

import re

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "${": "$${", "%{": "%%{"}


def quoted(text: str) -> str:
    # HCL would read "$$${" as two dollars and a template, so a run of them is spelled out.
    special = r'\$(?=\$+\{)|%(?=%+\{)|[$%]\{|["\\\x00-\x1f\x7f-\x9f\u2028\u2029]'
    return (
        '"' + re.sub(special, lambda found: _ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04x}", text) + '"'
    )
