"""Secrets that can be recognised in whatever was written, by other means than the product's own."""

import base64
import re
from contextlib import suppress

_MARK = re.compile(rb"zq([a-z]+)qz", re.IGNORECASE)


def marked(place):
    """Letters, which escapes leave alone, on both sides of characters that they change."""
    return f"zq{place}qz/+&<zq{place}qz"


def places_in(written):
    """The places whose secrets are in these bytes: plain, escaped, in hex or in base64."""
    views = [written]
    for run in set(re.findall(rb"[\w+/-]{12,}", written)):
        run = run.translate(bytes.maketrans(b"-_", b"+/"))
        views += [base64.b64decode(run[skip:][: (len(run) - skip) // 4 * 4]) for skip in range(4)]
    for run in set(re.findall(rb"[0-9a-fA-F]{12,}", written)):
        for skip in range(2):
            with suppress(ValueError):
                views.append(bytes.fromhex(run[skip:][: (len(run) - skip) // 2 * 2].decode()))
    return {place.decode().lower() for place in _MARK.findall(b"\0".join(views))}
