"""The installed libraries that the provider needs, and those that it doesn't."""

import platform
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

LICENCE_FILES = ("COPYING", "LICEN", "NOTICE")


def required_libraries() -> dict[str, metadata.Distribution]:
    """restprov and all that it depends on, without extras, by canonical name."""
    found: dict[str, metadata.Distribution] = {}
    pending = ["restprov"]
    while pending:
        name = canonicalize_name(pending.pop())
        if name not in found:
            found[name] = metadata.distribution(name)
            for requirement in map(Requirement, found[name].requires or []):
                if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
                    pending.append(requirement.name)
    return found


def unrelated_modules() -> list[str]:
    """The environment's other packages, which a bundler would follow libraries' optional imports into."""
    required = required_libraries()
    return [
        module
        for module, owners in metadata.packages_distributions().items()
        if module.isidentifier()
        and module not in sys.stdlib_module_names
        and not any(canonicalize_name(owner) in required for owner in owners)
    ]


def licence_notices() -> str:
    """The licences that must travel with copies of Python and the libraries."""
    folders = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    notices = [
        f"==== Python {platform.python_version()}\n\n{file.read_text(errors='replace')}"
        for folder in folders
        for file in folder.glob("LICENSE.txt")
    ]
    for name, library in sorted(required_libraries().items()):
        for file in library.files or []:
            if file.parts[0].endswith(".dist-info") and file.name.upper().startswith(LICENCE_FILES):
                text = file.read_binary().decode(errors="replace")
                notices.append(f"==== {name} {library.version}: {file.name}\n\n{text}")
    return "\n\n".join(notices)
