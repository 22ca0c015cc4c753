"""Keeps a checked mapping and its encoded schemas between starts, by content."""

import hashlib
import os
import sys
import zlib
from contextlib import suppress
from typing import Any, NamedTuple

import msgpack

import restprov
from restprov.values.diagnostics import Diagnostic

_MOST_ENTRIES = 200
_CODE_FOLDERS = (
    "mapping",
    "mapping/compiler",
    "mapping/language",
    "mapping/mapper",
    "plugin/service",
    "values",
)


class Loaded(NamedTuple):
    """A checked mapping, as the cache holds it."""

    # The fields of the mapping's Snapshot.
    snapshot: dict[str, Any]
    # The finished responses that describe it, by RPC.
    answers: dict[str, bytes]


def load(path: str) -> Loaded:
    """Load a mapping from the cache, or check and cache it. Raises a Diagnostic that lists its errors."""
    key = hashlib.sha256(os.fsencode(f"{os.path.abspath(path)}\0{path}\0{_code_version()}")).hexdigest()
    entry = os.path.join(_folder(), key[:32])
    with suppress(OSError, ValueError, TypeError):
        return _read(entry)

    from pathlib import Path

    from restprov.mapping.loader import load_mapping
    from restprov.plugin.service.schemas import describe

    if not os.path.exists(path):
        raise Diagnostic(
            f"{path}: there is no such file, looking from the root module {os.getcwd()}; "
            "restore it, or run `restprov install` with its new path"
        )
    checked = load_mapping(Path(path))
    loaded = Loaded(checked.snapshot._asdict(), describe(checked))
    if not checked.snapshot.secrets:
        with suppress(OSError, ValueError):
            _write(entry, msgpack.packb(loaded))
    return loaded


def _read(entry: str) -> Loaded:
    with open(entry, "rb") as file:
        # The cache says where credentials are sent, so nobody else may have written it.
        if hasattr(os, "geteuid") and os.fstat(file.fileno()).st_uid != os.geteuid():
            raise ValueError("someone else's")
        checksum, payload = file.read(32), file.read()
    if hashlib.sha256(payload).digest() != checksum:
        raise ValueError("damaged")
    loaded = Loaded(*msgpack.unpackb(payload))
    for name, digest in loaded.snapshot["files"].items():
        with open(name, "rb") as source:
            if hashlib.file_digest(source, "sha256").digest() != digest:
                raise ValueError("edited")
    return loaded


def _write(entry: str, payload: bytes) -> None:
    import tempfile

    folder = os.path.dirname(entry)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=folder)
    with open(descriptor, "wb") as file:
        file.write(hashlib.sha256(payload).digest() + payload)
    os.replace(temporary, entry)  # Whole or not at all, whoever else is writing.
    for old in sorted(os.scandir(folder), key=lambda found: found.stat().st_mtime)[:-_MOST_ENTRIES]:
        os.remove(old)


def _folder() -> str:
    # platformdirs would cost each start 12 ms.
    usual = {"darwin": "~/Library/Caches", "win32": os.environ.get("LOCALAPPDATA", "~")}
    base = os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or usual.get(sys.platform, "~/.cache"))
    return os.path.join(base if os.path.isabs(base) else os.devnull, "restprov", "mappings")


def _code_version() -> str:
    """The version, and a checksum of the code that fills the cache: builds differ under one version."""
    package = os.path.dirname(restprov.__file__)
    files = [sys.executable] if getattr(sys, "frozen", False) else []
    for folder in filter(os.path.isdir, (os.path.join(package, folder) for folder in _CODE_FOLDERS)):
        files += sorted(file.path for file in os.scandir(folder) if file.is_file())
    checksum = 0
    for name in files:
        with open(name, "rb", buffering=0) as file:
            checksum = zlib.crc32(file.readall(), checksum)
    return f"{restprov.__version__} {checksum}"
