"""Writes text into HCL so that it stays text."""

import re

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "${": "$${", "%{": "%%{"}


# HCL would read "$$${" as two dollars and a template, so a run of them is spelled out.
_SPECIAL = r'\$(?=\$+\{)|%(?=%+\{)|[$%]\{|["\\\x00-\x1f\x7f-\x9f\u2028\u2029]'


def quoted(text: str) -> str:
    return f'"{re.sub(_SPECIAL, _escape, text)}"'


def _escape(found: re.Match[str]) -> str:
    return _ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04x}"
