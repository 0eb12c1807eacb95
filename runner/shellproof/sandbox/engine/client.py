"""The connection to Docker. Run as a module, it prints the engine's state for scripts/engine.sh."""

import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import docker
import docker.context.config
import docker.errors
import requests
import urllib3

from shellproof.errors import LabError
from shellproof.sandbox.engine.capacity import Capacity, own_capacity
from shellproof.sandbox.engine.ssh import SshRelay

RUN_LABEL = "shellproof.run"
IMAGE_LABEL = "shellproof.image"
BOOTSTRAPPED_ENGINE = "shellproof.engine=bootstrapped"
BOOTSTRAPPED_IMAGE = "shellproof-debian:trixie"
STANDARD_SOCKET = "unix:///var/run/docker.sock"

# On Windows the engine is behind a named pipe, whose errors are no OSError. The SDK has imported their module by now.
PIPE_FAILURES: tuple[type[Exception], ...] = (
    (OSError, sys.modules["pywintypes"].error) if "pywintypes" in sys.modules else (OSError,)
)
ENGINE_FAILURES: tuple[type[Exception], ...] = (
    docker.errors.DockerException,
    requests.RequestException,
    urllib3.exceptions.HTTPError,
    *PIPE_FAILURES,
)
CONNECT_FAILURES: tuple[type[Exception], ...] = (*ENGINE_FAILURES, ValueError)


class EngineUnavailable(LabError):
    def __init__(self, message: str, refused: bool, configured: bool = False) -> None:
        super().__init__(message)
        # True when an engine answered and denied access.
        self.refused = refused
        # True when the user's settings name an engine, so the user expects isolation.
        self.configured = configured


@contextmanager
def engine_errors(doing: str) -> Iterator[None]:
    """Turns the SDK's exceptions into a LabError that says "Docker failed while `doing`"."""
    try:
        yield
    except ENGINE_FAILURES as error:
        raise LabError(f"Docker failed while {doing}: {explain(error)}") from None


def explain(error: BaseException) -> str:
    """The root cause, without the layers that the HTTP libraries wrap around it."""
    if isinstance(error, docker.errors.APIError):
        return str(error.explanation or error).strip()[:500]
    cause = error.__cause__ or error.__context__
    if cause is not None:
        return explain(cause)
    return getattr(error, "strerror", None) or str(error)[:500] or type(error).__name__


def _context_name() -> str:
    return os.environ.get("DOCKER_CONTEXT") or docker.context.config.get_current_context_name() or "default"


def _address() -> str | None:
    """The address that Docker's settings give. None when they name a context that doesn't exist."""
    if host := os.environ.get("DOCKER_HOST"):
        return host
    try:
        context = docker.ContextAPI.get_context(_context_name())
    except ENGINE_FAILURES:
        return None
    return str(context.Host) if context and context.Host else None


def endpoint() -> str:
    """The engine's address, for messages."""
    return _address() or f"context {_context_name()}"


def _unavailable(error: Exception, cause: str) -> EngineUnavailable:
    refused = any(sign in str(error) for sign in ("Permission", "401 ", "403 "))
    configured = bool(os.environ.get("DOCKER_HOST")) or _context_name() != "default"
    if refused:
        advice = "Get access to it (on Linux, join the `docker` group and log in again)"
    elif configured:
        setting = "DOCKER_HOST" if os.environ.get("DOCKER_HOST") else "the context (`docker context ls`)"
        advice = f"Start that engine, correct {setting}"
    else:
        advice = "Start Docker (as root on Debian or Ubuntu: `make engine`), set DOCKER_HOST to Podman's socket"
    state = "refuses us" if refused else "doesn't answer"
    message = f"The Docker engine at {endpoint()} {state}: {cause}. {advice}, or use --sandbox local."
    return EngineUnavailable(message, refused, configured)


class Engine:
    """A client for the engine that Docker's own settings name. Raises EngineUnavailable if that doesn't answer."""

    def __init__(self) -> None:
        relay, environment = None, None
        self._version: dict[str, Any] = {}
        try:
            # The SDK would take the default engine in place of a context that doesn't exist.
            if (address := _address()) is None:
                raise ValueError("there is no such context")
            if address.startswith("ssh://"):
                relay = SshRelay(address)
                environment = {"DOCKER_HOST": relay.address}
            # The first timeout is short, to notice a dead engine quickly. Later requests get longer.
            self.api: docker.APIClient = docker.from_env(timeout=15, max_pool_size=64, environment=environment).api
        except CONNECT_FAILURES as error:
            raise _unavailable(error, (relay and relay.complaint()) or explain(error)) from None
        self.api.timeout = 120
        # A local socket has no proxy, and looking for one in the environment is a third of each request's cost.
        self.api.trust_env = not self.api.base_url.startswith("http+docker://")
        # The SDK would send every registry login of the user with each build. Our builds pull nothing.
        self.api._set_auth_headers = lambda headers: None  # type: ignore[attr-defined]

    def info(self) -> dict[str, Any]:
        with engine_errors("describing itself"):
            return dict(self.api.info())

    def version(self) -> dict[str, Any]:
        """The engine's versions, kernel and architecture. It is asked only once."""
        with engine_errors("describing itself"):
            self._version = self._version or dict(self.api.version())
        return self._version

    def is_podman(self) -> bool:
        return any("Podman" in part["Name"] for part in self.version().get("Components") or ())

    def title(self) -> str:
        """The engine's kind and version, such as "Podman 5.4.2"."""
        return f"{'Podman' if self.is_podman() else 'Docker'} {self.version()['Version']}"

    def security_options(self) -> set[str]:
        """The names of the engine's options, such as "rootless" and "userns"."""
        return {option.split(",")[0].removeprefix("name=") for option in self.info().get("SecurityOptions") or ()}

    def has_bridge(self) -> bool:
        with engine_errors("listing networks"):
            return any(each["Name"] == "bridge" for each in self.api.networks())

    def capacity(self) -> Capacity:
        """The cores and memory of the engine's machine. On a Mac, that is a virtual machine with a part of each."""
        info = self.info()
        here = (info.get("Name"), info.get("KernelVersion")) == (platform.node(), platform.release())
        cores = min(info["NCPU"], own_capacity().cores) if here else info["NCPU"]
        return Capacity(cores, info["MemTotal"] >> 20, here)

    def image(self, name: str) -> dict[str, Any] | None:
        """The engine's description of an image, or None if it has no such image."""
        with engine_errors(f"looking for the image {name}"):
            try:
                return dict(self.api.inspect_image(name))  # type: ignore[no-untyped-call]
            except docker.errors.NotFound:
                return None

    def is_bootstrapped(self) -> bool:
        """Whether `make engine` started this engine, on a machine that may reach no registry."""
        return BOOTSTRAPPED_ENGINE in (self.info().get("Labels") or ())


def _state() -> str:
    try:
        engine = Engine()
    except EngineUnavailable:
        return "down" if endpoint().replace("http+", "") == STANDARD_SOCKET else "elsewhere"
    return "no-base" if engine.image(BOOTSTRAPPED_IMAGE) is None and engine.is_bootstrapped() else "up"


if __name__ == "__main__":
    print(_state())
