"""What the provider block says about HTTP, and the small files that it names."""

import json
import os
from typing import NamedTuple

from restprov.values.diagnostics import Diagnostic

_LONGEST_FILE = 2**22


class ClientOptions(NamedTuple):
    """Each field is the provider argument of that name."""

    # Seconds for one round trip.
    timeout: float
    # Requests a second.
    rate_limit: float | None
    proxy: str | None
    insecure: bool
    # PEM text, or the path of a PEM file.
    ca_cert: str | None
    client_cert: str | None
    client_key: str | None


def read_text(argument: str, path: str) -> str:
    """Read the file that a provider argument names, in UTF-8, UTF-16 or UTF-32."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            content = file.read(_LONGEST_FILE)
        return content.decode(json.detect_encoding(content))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "It doesn't hold text"
        # Without the path: what isn't a path may be the secret itself.
        detail = f'{cause}. Check the path in "{argument}"; a relative one starts at {os.getcwd()}.'
        raise Diagnostic(f"The provider's \"{argument}\" can't be read", detail) from None
