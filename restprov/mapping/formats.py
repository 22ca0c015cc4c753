"""The values of JSON Schema's `format` that `validate` can check.

jsonschema checks most of them, through libraries of its `format-nongpl` extra. We name those one by one,
since with the whole extra each import of jsonschema takes a second longer, to compile a grammar for IRIs.
"""

import re
from collections.abc import Callable
from functools import partial

from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.exceptions import FormatError

from restprov.values.times import parse_duration

# RFC 3339, appendix A. The extra's isoduration takes signs and fractions, and is slow to import.
_TIME = r"T(\d+H(\d+M(\d+S)?)?|\d+M(\d+S)?|\d+S)"
_DURATION = rf"P((\d+Y(\d+M(\d+D)?)?|\d+M(\d+D)?|\d+D)({_TIME})?|{_TIME}|\d+W)"
# RFC 5321, 4.1.2. jsonschema looks only for an "@".
_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
_LOCAL_PART = rf'{_ATOM}(\.{_ATOM})*|"([ !#-\[\]-~]|\\[ -~])*"'
_LEAP_SECOND = r"(.*T|)(\d\d):(\d\d):60((?:\.\d+)?(?:Z|([-+])(\d\d):(\d\d)))"
_FLAGS = re.ASCII | re.IGNORECASE
_MINUTES_A_DAY = 24 * 60


def _conforms(name: str, text: str) -> bool:
    """Ask jsonschema. Its libraries' patterns end in `$`, which lets a final line break pass."""
    checker = Draft202012Validator.FORMAT_CHECKER
    if name not in checker.checkers:  # It would pass any text.
        raise ModuleNotFoundError(f'the library for the format "{name}" is missing; install restprov again')
    try:
        checker.check(text, name)
    except (FormatError, OverflowError, RecursionError):
        return False
    return name in ("regex", "json-pointer") or not text.endswith("\n")


def _is_moment(name: str, text: str) -> bool:
    """Add leap seconds, which jsonschema refuses. One ends the last minute of a day in UTC."""
    if not (leap := re.fullmatch(_LEAP_SECOND, text, _FLAGS)):
        return _conforms(name, text)
    day, hour, minute, rest, sign, zone_hours, zone_minutes = leap.groups("0")
    offset = (int(zone_hours) * 60 + int(zone_minutes)) * (-1 if sign == "-" else 1)
    ends_day = (int(hour) * 60 + int(minute) + 1 - offset) % _MINUTES_A_DAY == 0
    return ends_day and _conforms(name, f"{day}{hour}:{minute}:59{rest}")


def _is_hostname(text: str) -> bool:
    return text.isascii() and not text.endswith(".") and _conforms("hostname", text)


def _is_email(text: str) -> bool:
    local_part, _, domain = text.rpartition("@")
    if not re.fullmatch(_LOCAL_PART, local_part, _FLAGS):
        return False
    if literal := re.fullmatch(r"\[(IPv6:)?(.*)\]", domain, _FLAGS):
        return _conforms("ipv6" if literal[1] else "ipv4", literal[2])
    return _is_hostname(domain)


_AS_THEY_ARE = ("date", "ipv4", "ipv6", "json-pointer", "regex", "uri", "uri-reference")
_CHECKS: dict[str, Callable[[str], object]] = {
    **{name: partial(_conforms, name) for name in _AS_THEY_ARE},
    **{name: partial(_is_moment, name) for name in ("date-time", "time")},
    "duration": lambda text: re.fullmatch(_DURATION, text, re.ASCII),
    "email": _is_email,
    "hostname": _is_hostname,
    # A duration as a mapping or `timeouts` has it, such as 1h30m.
    "restprov-duration": lambda text: parse_duration(text) is not None,
    # Python's UUID, which jsonschema calls, passes over stray hyphens and underscores.
    "uuid": lambda text: re.fullmatch(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", text, _FLAGS),
}
FORMATS = tuple(sorted(_CHECKS))


def _applies_to_text(check: Callable[[str], object], data: object) -> bool:
    return not isinstance(data, str) or bool(check(data))


FORMAT_CHECKER = FormatChecker([])
for _name, _check in _CHECKS.items():
    FORMAT_CHECKER.checks(_name)(partial(_applies_to_text, _check))
