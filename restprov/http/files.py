"""Reads the small files that a provider block names."""

import json
import os

from restprov.values.diagnostics import Diagnostic

_LONGEST_FILE = 2**22


def read_text(argument: str, path: str) -> str:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            content = file.read(_LONGEST_FILE)
        return content.decode(json.detect_encoding(content))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "It doesn't hold text"
        # Without the path: what isn't a path may be the secret itself.
        detail = f'{cause}. Check the path in "{argument}"; a relative one starts at {os.getcwd()}.'
        raise Diagnostic(f"The provider's \"{argument}\" can't be read", detail) from None
