"""Installs the editor from conda-forge while the image is built: `install_editor.py PACKAGE_JSON TARGET`."""

import asyncio
import json
import sys
from pathlib import Path

import rattler  # type: ignore[import-not-found]
from rattler.exceptions import InvalidMatchSpecError, SolverError  # type: ignore[import-not-found]

# The lab looks for this line to tell a user's wrong version from a failed build.
NO_SUCH_VERSION = "shellproof: no such version"


async def main(wanted: dict[str, str], target: Path) -> None:
    name, version = wanted["name"], wanted["version"]
    try:
        spec = rattler.MatchSpec(name if version == "latest" else f"{name} =={version}")
        packages = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
    except (InvalidMatchSpecError, SolverError) as error:
        print(error)
        sys.exit(NO_SUCH_VERSION)
    await rattler.install(packages, target, show_progress=False)
    installed = next(package for package in packages if package.name.normalized == name)
    (target / "VERSION").write_text(str(installed.version))


asyncio.run(main(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])))
