"""Chooses the sandbox for an adapter, and installs the harness there."""

import sys
from typing import TYPE_CHECKING, Literal

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.errors import InputError, LabError, ProfileError
from shellproof.sandbox.base import Announce, Installed
from shellproof.sandbox.profile import NO_PROFILE, Profile

if TYPE_CHECKING:
    from shellproof.sandbox.engine.client import Engine

SandboxChoice = Literal["auto", "docker", "local"]
UNISOLATED = "The local sandbox is UNISOLATED: the harness runs on this machine, with your files and network in reach."


def _why_only_in_docker(adapter: ChosenAdapter, shipped_fixtures: bool) -> str | None:
    """With no engine, only what ships may run on this machine unasked: it is known to keep to its own folders."""
    package = adapter.file.package
    if adapter.file.kind not in ("reference", "library") or (package and package.registry != "pypi"):
        return adapter.label
    if not adapter.shipped or adapter.source:
        return "An adapter or a source that isn't shipped"
    return None if shipped_fixtures else "A command, a fixture or a profile that isn't shipped"


def _check_architecture(engine: "Engine", adapter: ChosenAdapter) -> None:
    """Refuses before the build, which would download 2 GB and then fail."""
    if adapter.file.capabilities.platform == "windows" and (found := engine.version()["Arch"]) != "amd64":
        raise LabError(
            f"{adapter.label} runs x86-64 Windows programs under Wine, and this engine is {found}. "
            "Set DOCKER_HOST to an x86-64 engine, or use --sandbox local on Windows."
        )


class Installer:
    """Connects to the engine at most once, however many adapters it installs."""

    def __init__(self, choice: SandboxChoice, announce: Announce, debug: bool = False) -> None:
        if debug and choice == "local":
            raise InputError("--debug opens a shell in a container, so it can't go with --sandbox local.")
        self._choice = "docker" if debug else choice
        self._debug = debug
        self._announce = announce
        self._engine: Engine | None = None
        self._warned = False

    def install(
        self, adapter: ChosenAdapter, profile: Profile = NO_PROFILE, shipped_fixtures: bool = False
    ) -> Installed:
        """Installs the harness, and with it the profile's shell and packages.

        `shipped_fixtures` says that nothing else will run on it, which alone lets `auto` do without an engine.

        Raises:
            InputError: There is no such version or package, or the sandbox can't honour the profile.
            LabError: No sandbox can be had, or a build failed.
        """
        if profile.shell and adapter.file.capabilities.platform == "windows":
            raise ProfileError(f"{adapter.label} runs Windows commands, so a profile can't give it a login shell.")
        # Each back end is imported only when it is used: both are slow to load.
        if self._choice != "local":
            from shellproof.sandbox.docker_sandbox import install_in_docker
            from shellproof.sandbox.engine.client import EngineUnavailable

            try:
                _check_architecture(self._connect(), adapter)
                return install_in_docker(self._connect(), adapter, self._announce, profile, self._debug)
            except EngineUnavailable as error:
                if self._choice == "docker" or error.refused or error.configured:
                    raise
                if what := _why_only_in_docker(adapter, shipped_fixtures):
                    raise LabError(
                        f"{error} {what} never leaves Docker unless you ask with --sandbox local, which runs it on "
                        "this machine with your files in reach."
                    ) from None
                if not self._warned:
                    self._announce("No Docker engine answers; falling back to the local sandbox.")
        from shellproof.sandbox.local_env import install_locally

        if profile.image_part != NO_PROFILE:
            raise ProfileError(
                f"The local sandbox can't give the profile's {profile.image_part.summary()}: it installs nothing on "
                "this machine. That needs Docker. Only `env` and `home` work without it."
            )
        if adapter.file.package and adapter.file.package.registry == "conda-forge":
            raise InputError(f"{adapter.label} comes from conda-forge, which only its Docker image can install.")
        if (adapter.file.capabilities.platform == "windows") != (sys.platform == "win32"):
            wanted = "Windows" if adapter.file.capabilities.platform == "windows" else "Linux or macOS"
            raise LabError(f"In the local sandbox, {adapter.label} needs {wanted}. Here it can only run in Docker.")
        if not self._warned:
            self._announce(UNISOLATED)
            self._warned = True
        return install_locally(adapter, self._announce)

    def _connect(self) -> "Engine":
        # The local sandbox must start without the Docker SDK.
        from shellproof.sandbox.engine.ownership import connect

        self._engine = self._engine or connect()
        return self._engine
