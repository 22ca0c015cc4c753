"""Installs packages from conda-forge into a folder, in a process of its own."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path


def install(specs, folder, cache):
    subprocess.run([sys.executable, __file__, cache, folder, *specs], check=True, stdout=sys.__stderr__)


async def _install(cache, folder, specs):
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "index", show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, folder, cache_dir=cache / "packages")


if __name__ == "__main__":
    asyncio.run(_install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    # rattler's threads sometimes abort an interpreter that is shutting down.
    os._exit(0)
