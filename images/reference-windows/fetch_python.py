"""Installs conda-forge's Python for Windows into a folder, from Linux."""

import asyncio
import sys

import rattler  # type: ignore[import-not-found]


async def main() -> None:
    packages = await rattler.solve(["conda-forge"], ["python=3.12"], platforms=["win-64", "noarch"])
    await rattler.install(packages, sys.argv[1], platform=rattler.Platform("win-64"), show_progress=False)


asyncio.run(main())
