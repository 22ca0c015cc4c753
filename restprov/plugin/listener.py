"""The socket that the CLI connects to, and the private folder that holds it."""

import contextlib
import os
import socket
import sys
from collections.abc import Iterator
from typing import NamedTuple

from restprov.values.diagnostics import Diagnostic

WINDOWS = sys.platform == "win32"
# A Unix socket's path holds 103 bytes on macOS; the folder's name and the socket's take 33 of them.
LONGEST_PARENT = 70


class Listener(NamedTuple):
    network: str
    address: str
    socket: socket.socket


@contextlib.contextmanager
def private_folder() -> Iterator[str]:
    """A new folder that only this user can enter. Importing tempfile would add 5 ms to every start."""
    folder = os.path.join(_temporary_parent(), f"restprov-{os.urandom(8).hex()}")
    os.mkdir(folder, 0o700)
    try:
        yield folder
    finally:
        with contextlib.suppress(FileNotFoundError):
            for name in os.listdir(folder):
                os.unlink(os.path.join(folder, name))
            os.rmdir(folder)


def _temporary_parent() -> str:
    for variable in ("PLUGIN_UNIX_SOCKET_DIR", "TMPDIR", "TEMP"):
        folder = os.environ.get(variable, "")
        fits = WINDOWS or (len(os.fsencode(folder)) <= LONGEST_PARENT and "|" not in folder)
        if fits and os.path.isabs(folder) and os.path.isdir(folder):
            return folder
    return "/tmp"


def listen(folder: str) -> Listener:
    return _listen_on_tcp() if WINDOWS else _listen_on_unix(folder)


def _listen_on_unix(folder: str) -> Listener:
    path = os.path.join(folder, "socket")
    server = socket.create_server(path, family=socket.AF_UNIX)
    os.chmod(path, 0o600)
    return Listener("unix", path, server)


def _listen_on_tcp() -> Listener:
    lowest, highest = (int(os.environ.get(name) or 0) for name in ("PLUGIN_MIN_PORT", "PLUGIN_MAX_PORT"))
    for port in range(lowest, highest + 1):
        with contextlib.suppress(OSError):
            server = socket.create_server(("127.0.0.1", port))
            return Listener("tcp", f"127.0.0.1:{server.getsockname()[1]}", server)
    raise Diagnostic(
        f"No port from {lowest} to {highest} is free on 127.0.0.1",
        "The CLI sets that range in PLUGIN_MIN_PORT and PLUGIN_MAX_PORT. Free a port in it.",
    )
