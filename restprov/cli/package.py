"""Build a provider that holds the mapping, its includes and a Python runtime, and needs none of them.

It is built for this machine's platform, and laid out as a filesystem mirror. Needs the extra `package`.
"""

import argparse
import re
import shlex
import sys
from pathlib import Path

from restprov.distribution.bundle import bundle
from restprov.distribution.mirror import Release, this_target
from restprov.distribution.registry import write_release_files
from restprov.mapping.loader import load_mapping

WORD = r"[a-z0-9]+(-[a-z0-9]+)*"
SOURCE = re.compile(rf"[a-z0-9][a-z0-9.-]*(:[0-9]+)?/{WORD}/(?!terraform-|opentofu-){WORD}")
VERSION = re.compile(r"(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){2}(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("mapping", metavar="MAPPING", type=Path, help="the mapping file")
    parser.add_argument("--dir", type=Path, default="dist", help="the mirror (default: %(default)s)")
    parser.add_argument("--source", type=_source, help="HOST/NAMESPACE/TYPE (default: local/restprov/NAME)")
    parser.add_argument("--version", type=_version, help="the provider's version (default: 1.0.0)")
    parser.add_argument(
        "--registry", action="store_true", help="also write the zip, checksums and manifest for a registry"
    )


def run(arguments: argparse.Namespace) -> int:
    local = Release.local(load_mapping(arguments.mapping).provider.name)
    release = Release(local.name, arguments.source or local.source, arguments.version or local.version)
    target = this_target()
    folder = release.folder(arguments.dir, target)
    print(f"Building {release.source} {release.version} for {target}...", file=sys.stderr)
    bundle(arguments.mapping, f"{release.executable}_v{release.version}", folder)
    extras = write_release_files(release, arguments.dir, target) if arguments.registry else []
    for path in (folder, *extras):
        print(f"Wrote {path}", file=sys.stderr)
    mirror = shlex.quote(str(arguments.dir.absolute()))
    print(f"Add this to a configuration, then run `terraform init -plugin-dir={mirror}`:\n", file=sys.stderr)
    print(release.requirement, end="")
    return 0


def _source(text: str) -> str:
    if not SOURCE.fullmatch(text.lower()):
        raise argparse.ArgumentTypeError(f'"{text}" is not HOST/NAMESPACE/TYPE, like example.com/acme/shop')
    return text.lower()


def _version(text: str) -> str:
    if not VERSION.fullmatch(text):
        raise argparse.ArgumentTypeError(f'"{text}" is not a version like 1.2.0 or 1.2.0-beta.1')
    return text
