"""Saves pages beside files that people wrote, and never over them."""

import hashlib
import re
from pathlib import Path

from restprov.authoring.docs.pages import FOLDERS
from restprov.values.diagnostics import Diagnostic

_STAMP = re.compile(r"# Written by `restprov docs`.*\n")


def save_pages(pages: dict[str, str], folder: Path, provider: str) -> list[Path]:
    """Write all the pages or none.

    Remove those of entries that the mapping has lost, and return their paths.
    """
    files = {folder / path: text for path, text in pages.items()}
    foreign = [
        file for file in files if (file.exists() or file.is_symlink()) and not _is_ours(file, provider)
    ]
    if foreign:
        raise Diagnostic(
            "Nothing was written: these files were edited, or aren't this provider's pages",
            "".join(f"  {file}\n" for file in foreign) + "Move or delete them, or choose another --output.",
        )
    for file, text in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(_stamped(text, provider).encode())
    present = (file for name in FOLDERS for file in sorted((folder / name).glob("*.md")))
    stale = [file for file in present if file not in files and _is_ours(file, provider)]
    for file in stale:
        file.unlink()
    return stale


def _stamped(text: str, provider: str) -> str:
    """Add a checksum to a page's front matter, which shows later that nobody has edited it."""
    checksum = hashlib.sha256(f"{provider}\n{text}".encode()).hexdigest()[:16]
    stamp = f"# Written by `restprov docs` ({checksum}); edit the mapping, not this page."
    return text.replace("\n", f"\n{stamp}\n", 1)


def _is_ours(file: Path, provider: str) -> bool:
    if not file.is_file():
        return False
    # Reading as text undoes the CRLF of a checkout on Windows.
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    return text == _stamped(_STAMP.sub("", text, count=1), provider) and bool(_STAMP.search(text))
