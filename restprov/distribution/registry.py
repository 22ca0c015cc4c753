"""The files that a provider registry takes for a release."""

import glob
import hashlib
import json
import zipfile
from pathlib import Path

from restprov.distribution.mirror import Release
from restprov.plugin.handshake import PROTOCOL_VERSION


def write_release_files(release: Release, mirror: Path, target: str) -> list[Path]:
    """Zip the provider that `mirror` holds for `target`, and write the manifest and checksums beside it."""
    stem = f"{release.executable}_{release.version}"
    archive, manifest, checksums = (
        mirror / f"{stem}_{ending}" for ending in (f"{target}.zip", "manifest.json", "SHA256SUMS")
    )
    folder = release.folder(mirror, target)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
        # Without entries for folders, which would give the zip another hash than the unpacked provider.
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            zipped.write(file, file.relative_to(folder))
    metadata = {"version": 1, "metadata": {"protocol_versions": [f"{PROTOCOL_VERSION}.0"]}}
    manifest.write_text(json.dumps(metadata, indent=2) + "\n")
    # Zips that were built on other platforms and copied here are part of the same release.
    files = [*sorted(mirror.glob(f"{glob.escape(stem)}_*.zip")), manifest]
    checksums.write_text(
        "".join(f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files),
        newline="\n",
    )
    return [archive, manifest, checksums]
