"""Freezes the plugin, a mapping and a Python runtime into one folder, with PyInstaller."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from restprov.mapping.loader import load_mapping
from restprov.plugin.imports import OPTIONAL
from restprov.values.diagnostics import Diagnostic

RUNTIME = "runtime"
ENTRY_SCRIPT = "from restprov.cli.main import serve_packaged\nserve_packaged({mapping!r})\n"
RECIPE = Path(__file__).with_name("provider.spec")


def bundle(mapping: Path, executable: str, destination: Path) -> None:
    """Build the provider for `mapping` as `destination/executable`, in place of an earlier build."""
    if not importlib.util.find_spec("PyInstaller"):
        raise Diagnostic(
            "Packaging needs PyInstaller",
            'Install restprov with its `package` extra: pip install ".[package]", in a clone of restprov.',
        )
    from restprov.distribution.libraries import licence_notices, unrelated_modules

    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="restprov-package-") as scratch:
        work = Path(scratch).resolve()
        entry = _copy_mapping(mapping, work / "mapping").relative_to(work)
        script = work / "provider.py"
        script.write_text(ENTRY_SCRIPT.format(mapping=entry.as_posix()), encoding="utf-8")
        built = _freeze(script, executable, [*OPTIONAL, *unrelated_modules()])
        _drop_debug_information(built)
        shutil.move(work / "mapping", built / RUNTIME)
        (built / "THIRD_PARTY_LICENSES.txt").write_text(licence_notices(), encoding="utf-8")
        if destination.exists():
            shutil.rmtree(destination)
        # Links become files: the CLI neither hashes nor unzips them.
        shutil.copytree(built, destination)


def _copy_mapping(mapping: Path, folder: Path) -> Path:
    """Copy the mapping and its includes, each in its place relative to the others, and give the copy."""
    files = [Path(os.path.abspath(file)) for file in (mapping, *load_mapping(mapping).files)]
    common = os.path.commonpath([file.parent for file in files])
    copies = [folder / file.relative_to(common) for file in files]
    for file, copy in zip(files, copies, strict=True):
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    for file in load_mapping(copies[0]).files:
        if not Path(file).resolve().is_relative_to(folder):
            raise Diagnostic(
                f"{file} is included by an absolute path, which other machines won't have",
                "Include it by a path relative to the mapping.",
            )
    return copies[0]


def _freeze(script: Path, executable: str, excluded: list[str]) -> Path:
    work = script.parent
    settings = {"script": str(script), "executable": executable, "runtime": RUNTIME, "excluded": excluded}
    (work / "settings.json").write_text(json.dumps(settings))
    finished = subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--log-level=WARN", RECIPE, "--", "settings.json"],
        cwd=work,
        env=os.environ | {"PYINSTALLER_CONFIG_DIR": str(work)},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if finished.returncode:
        raise Diagnostic("PyInstaller could not build the provider", _last_message(finished.stderr))
    return work / "dist" / "provider"


def _drop_debug_information(folder: Path) -> None:
    """Strip the libraries that have debug information, which can be a third of the package.

    Others are left alone, since `strip` can damage patched ones.
    """
    if shutil.which("strip"):
        for library in folder.rglob("*.so*"):
            if library.is_file() and not library.is_symlink() and b".debug_info" in library.read_bytes():
                subprocess.run(["strip", "--strip-unneeded", library], capture_output=True)


def _last_message(log: str) -> str:
    """The end of a log, less the frames of a traceback."""
    lines = [line for line in log.splitlines() if not line.startswith(("  ", "Traceback"))]
    return "\n".join(lines[-10:])
