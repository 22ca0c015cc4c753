# PyInstaller's recipe for a provider. bundle.py runs it, naming a JSON file of settings.
#
# A folder and not one file, which would unpack itself at each of a plan's three starts. The CLI hashes the
# whole folder at every command, so whatever the provider doesn't need is left out.

import json
import sys
from pathlib import Path

settings = json.loads(Path(sys.argv[1]).read_text())
package = Path(SPECPATH).parent

# Taken whole, because the plugin imports some of their modules by name.
LAYERS = ("plugin", "lifecycle", "api", "http", "mapping", "values")
UNUSED_MODULES = [
    "_pyrepl",
    "curses",
    "doctest",
    "grpc_reflection",
    "multiprocessing",
    "pdb",
    "pydoc",
    "readline",
    "sqlite3",
    "tkinter",
    "unittest",
]
# These add 15 ms to each start, to fix source look-ups and module listings that the provider never does.
UNUSED_HOOKS = {"pyi_rth_inspect", "pyi_rth_pkgutil"}
# Of the hundreds of services that botocore describes, finding credentials calls only these.
AWS_SERVICES = {"signin", "sso", "sso-oidc", "sts"}


def is_needed(name):
    match Path(name).parts:
        case ("botocore", "data", service, _, *_):
            return service in AWS_SERVICES
    return True


analysis = Analysis(
    [settings["script"]],
    pathex=[str(package.parent)],
    hiddenimports=[
        ".".join(file.relative_to(package.parent).with_suffix("").parts)
        for layer in LAYERS
        for file in (package / layer).rglob("[!_]*.py")
    ],
    datas=[(str(package / "mapping" / "schema.json"), "restprov/mapping")],
    excludes=UNUSED_MODULES + settings["excluded"],
    # Modules as plain files: inflating them from an archive adds an eighth to each start.
    noarchive=True,
)
executable = EXE(
    PYZ(analysis.pure),
    [script for script in analysis.scripts if script[0] not in UNUSED_HOOKS],
    exclude_binaries=True,
    name=settings["executable"],
    contents_directory=settings["runtime"],
)
COLLECT(executable, analysis.binaries, [data for data in analysis.datas if is_needed(data[0])], name="provider")
