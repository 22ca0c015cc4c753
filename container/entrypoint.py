"""The image's entry point: a restprov command, or an OpenTofu command on the folder at /workspace.

Before an OpenTofu command it installs the folder's mappings and runs `tofu init`.
"""

import os
import subprocess
import sys
from pathlib import Path

from restprov.cli.main import COMMANDS
from restprov.distribution.launcher import IMPLIED_MIRROR, install
from restprov.mapping.document import read_document
from restprov.mapping.sources import as_list
from restprov.values.diagnostics import Diagnostic


def mappings():
    """Those that RESTPROV_MAPPING names, or else the folder's YAML files that look like one."""
    if named := os.environ.get("RESTPROV_MAPPING"):
        return [Path(name) for name in named.split(os.pathsep)]
    found, included = [], set()
    for path in sorted([*Path().glob("*.yaml"), *Path().glob("*.yml")]):
        try:
            data = read_document(path).data
        except Diagnostic as problem:
            # It may be some other program's file. If it was the mapping, `init` fails next.
            print(f"Not taken as a mapping: {problem}", file=sys.stderr)
            continue
        if (
            isinstance(data, dict)
            and "version" in data
            and data.keys() & {"provider", "resources", "include"}
        ):
            found.append(path)
            included.update(Path(str(name)) for name in as_list(data.get("include")))
    return [path for path in found if path not in included]


def main(arguments):
    if not arguments or arguments[0] in (*COMMANDS, "--help", "--version"):
        os.execvp("restprov", ["restprov", *arguments])
    if not os.access(".", os.W_OK):
        sys.exit(
            'This user can\'t write to the mounted folder. Add --user "$(id -u):$(id -g)" to the command.'
        )
    try:
        for mapping in mappings():
            install(mapping, IMPLIED_MIRROR)
    except (Diagnostic, OSError) as error:
        sys.exit(str(error))
    # To stderr, so that the stdout of `output -json` and the like stays clean.
    if (
        arguments[0] != "init"
        and subprocess.run(["tofu", "init", "-input=false"], stdout=sys.stderr).returncode
    ):
        sys.exit(1)
    os.execvp("tofu", ["tofu", *arguments])


main(sys.argv[1:])
