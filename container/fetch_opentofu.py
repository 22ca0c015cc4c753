"""`fetch_opentofu.py VERSION FOLDER` installs OpenTofu from conda-forge, while the image is built."""

import asyncio
import os
import sys

import rattler


async def fetch(version, folder):
    records = await rattler.solve(
        ["conda-forge"], [f"opentofu =={version}"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, folder, show_progress=False)


asyncio.run(fetch(*sys.argv[1:]))
# rattler's threads sometimes abort an interpreter that is shutting down.
os._exit(0)
