"""Installs the version of Python that the argument names into /opt/python."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve  # type: ignore[import-not-found]


async def main(version: str) -> None:
    packages = await solve(["conda-forge"], [f"python {version}.*", "pip"], virtual_packages=VirtualPackage.detect())
    await install(packages, "/opt/python", show_progress=False)


asyncio.run(main(sys.argv[1]))
