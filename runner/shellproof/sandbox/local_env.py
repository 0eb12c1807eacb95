"""Cached folders for the local sandbox: the harness's environment, and a copy of the guest."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.errors import LabError
from shellproof.resources import cache_dir
from shellproof.sandbox.base import Announce, Installed
from shellproof.sandbox.images.staging import (
    Tree,
    cached_tree,
    digest,
    install_failure,
    install_tree,
    installer_name,
    lab_tree,
    locked,
    source_of,
    source_title,
    write_tree,
)
from shellproof.sandbox.local import LocalSandbox
from shellproof.sandbox.logs import keep_log

# The Python outside any virtual environment, so that a harness can't import the lab's packages.
PLAIN_PYTHON = str(getattr(sys, "_base_executable", sys.executable))


def install_locally(adapter: ChosenAdapter, announce: Announce) -> Installed:
    """Installs the harness into the cache if it is missing there. Raises LabError if that fails."""
    source = source_of(adapter)
    try:
        lab = cached_tree("labs", lab_tree(adapter)) / "lab"
        harness = _installed_harness(adapter, install_tree(adapter, source), announce) if adapter.file.package else lab
    except OSError as error:
        raise LabError(f"Can't use the cache {cache_dir()}: {error.strerror}. SHELLPROOF_CACHE moves it.") from None
    python = PLAIN_PYTHON
    if adapter.file.package and adapter.file.package.registry == "pypi":
        python = str(harness / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    return Installed(
        adapter=adapter,
        version=(harness / "VERSION").read_text() if adapter.file.package else adapter.unpackaged_version,
        sandbox="local",
        engine=None,
        image=None,
        platform=f"{platform.system()} {platform.machine()}, kernel {platform.release()}",
        open=lambda: LocalSandbox(lab, harness, PLAIN_PYTHON, python),
        source=source_title(source),
    )


def remove_environments() -> int:
    """Empties the cache of local environments, and returns how many harnesses it held."""
    harnesses = len(list(cache_dir().glob("harnesses/*/VERSION")))
    for name in ("harnesses", "labs", "guests", "logs"):
        shutil.rmtree(cache_dir() / name, ignore_errors=True)
    return harnesses


def _installed_harness(adapter: ChosenAdapter, tree: Tree, announce: Announce) -> Path:
    folder = cache_dir() / "harnesses" / f"{adapter.file.name}-{digest(tree, sys.version)}"
    # A virtual environment can't be renamed, so it is built in place. VERSION is written last, and marks it complete.
    with locked(folder), tempfile.TemporaryDirectory() as scratch:
        if not (folder / "VERSION").exists():
            announce(f"Installing {adapter.file.name} {adapter.wanted_version} into the cache (first use only)")
            shutil.rmtree(folder, ignore_errors=True)
            write_tree(tree, Path(scratch))
            inputs = Path(scratch, "build")
            done = subprocess.run(
                [PLAIN_PYTHON, inputs / installer_name(adapter), inputs, folder],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                env=_installer_environment(adapter),
            )
            if done.returncode:
                shutil.rmtree(folder, ignore_errors=True)
                raise install_failure(adapter, keep_log(folder.name, done.stdout))
    return folder


def _installer_environment(adapter: ChosenAdapter) -> dict[str, str]:
    # npm 12 skips install scripts and still succeeds, which leaves a harness without its native parts. The adapter
    # says whether it needs them. A value that the user has set stays.
    package = adapter.file.package
    needed = package and package.registry == "npm" and package.install_scripts
    return ({"npm_config_dangerously_allow_all_scripts": "true"} if needed else {}) | dict(os.environ)
