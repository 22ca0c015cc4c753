"""Writes the log to stderr, where the CLI collects it, if TF_LOG or TF_LOG_PROVIDER asks for one."""

import os
import sys
import threading
from collections.abc import Callable

from restprov.values.diagnostics import Diagnostic

_writing = threading.Lock()


def is_logging() -> bool:
    return any(os.environ.get(name, "").lower() not in ("", "off") for name in ("TF_LOG", "TF_LOG_PROVIDER"))


def log(level: str, text: str) -> None:
    """Write text that is masked already. The CLI reads the level from each line's prefix."""
    if is_logging():
        lines = "".join(f"[{level}] restprov: {line}\n" for line in text.splitlines())
        with _writing:
            sys.stderr.write(lines.encode(errors="replace").decode())
            sys.stderr.flush()


def log_traceback(diagnostic: Diagnostic, mask: Callable[[str], str] = str) -> None:
    """Log an internal error's traceback. It is masked whole, since a secret may span lines."""
    if is_logging() and (traceback := diagnostic.traceback()):
        log("ERROR", mask(traceback))
