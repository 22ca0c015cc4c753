"""Durations and timestamps as APIs and people write them."""

import re
from decimal import Decimal
from typing import Any

_SECONDS = {
    "ns": "1e-9", "us": "1e-6", "µs": "1e-6", "μs": "1e-6", "ms": "1e-3",
    "s": "1", "m": "60", "h": "3600", "d": "86400", "w": "604800",
}  # fmt: skip
_AMOUNT = r"[0-9]{1,20}(?:\.[0-9]{1,20})?"
_PART = rf"({_AMOUNT}) ?({'|'.join(_SECONDS)}) ?"
_ISO = rf"P(?:({_AMOUNT})W)?(?:({_AMOUNT})D)?(?:T(?:({_AMOUNT})H)?(?:({_AMOUNT})M)?(?:({_AMOUNT})S)?)?"
_EPOCH_IN_MILLISECONDS = 10**11


def parse_duration(value: Any) -> Decimal | None:
    """Return the seconds in `90`, `1h30m`, `500ms` or `PT90M`, and None for anything else."""
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return Decimal(value)
    if not isinstance(value, str) or len(value) > 200:
        return None
    if re.fullmatch(_AMOUNT, value):
        return Decimal(value)
    if re.fullmatch(f"(?:{_PART})+", value):
        parts = re.findall(_PART, value)
    elif (iso := re.fullmatch(_ISO, value)) and any(iso.groups()):
        parts = [(amount, unit) for amount, unit in zip(iso.groups(), "wdhms", strict=True) if amount]
    else:
        return None
    return sum((Decimal(amount) * Decimal(_SECONDS[unit]) for amount, unit in parts), Decimal(0))


def parse_timestamp(value: Any) -> Decimal | None:
    """Seconds since 1970 in an ISO 8601 time (UTC if it names no zone), an HTTP date or a number."""
    from datetime import UTC, datetime
    from email.utils import parsedate_to_datetime

    if isinstance(value, str) and re.fullmatch(_AMOUNT, value):
        value = Decimal(value)
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return Decimal(value) / (1000 if value >= _EPOCH_IN_MILLISECONDS else 1)
    if not isinstance(value, str):
        return None
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(value.upper())
            whole = int(moment.replace(microsecond=0, tzinfo=moment.tzinfo or UTC).timestamp())
        except (ValueError, OverflowError):
            continue
        return whole + Decimal(moment.microsecond) / 1_000_000
    return None
