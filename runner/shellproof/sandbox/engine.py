"""The connection to Docker. Run as a module, it prints the engine's state for scripts/engine.sh."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import docker
import docker.errors
import requests
import urllib3

from shellproof.model.errors import LabError

RUN_LABEL = "shellproof.run"
IMAGE_LABEL = "shellproof.image"
BOOTSTRAPPED_ENGINE = "shellproof.engine=bootstrapped"
BOOTSTRAPPED_IMAGE = "shellproof-debian:trixie"
STANDARD_SOCKET = "unix:///var/run/docker.sock"

ENGINE_FAILURES = (docker.errors.DockerException, requests.RequestException, urllib3.exceptions.HTTPError, OSError)


class EngineUnavailable(LabError):
    def __init__(self, message: str, refused: bool) -> None:
        super().__init__(message)
        # True when an engine answered and denied access.
        self.refused = refused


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
    return (error.strerror if isinstance(error, OSError) else None) or str(error)[:500] or type(error).__name__


def endpoint() -> str:
    """The engine's address, for messages."""
    if host := os.environ.get("DOCKER_HOST"):
        return host
    try:
        context = docker.ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))
    except ENGINE_FAILURES:
        context = None
    return str(context.Host) if context and context.Host else f"context {os.environ.get('DOCKER_CONTEXT', '?')}"


class Engine:
    """A client for the engine that Docker's own settings name. Raises EngineUnavailable if that doesn't answer."""

    def __init__(self) -> None:
        try:
            # The first timeout is short, to notice a dead engine quickly. Later requests get longer.
            self.api: docker.APIClient = docker.from_env(timeout=15, max_pool_size=64).api
        except (*ENGINE_FAILURES, ValueError) as error:
            cause = explain(error)
            refused = any(sign in str(error) for sign in ("Permission", "401 ", "403 "))
            advice = (
                "Get access to it (on Linux, join the `docker` group)"
                if refused
                else "Start Docker (as root on Debian or Ubuntu: `make engine`)"
            )
            state = "refuses us" if refused else "doesn't answer"
            message = f"The Docker engine at {endpoint()} {state}: {cause}. {advice}, or use --sandbox local."
            raise EngineUnavailable(message, refused) from None
        self.api.timeout = 120
        # A local socket has no proxy, and looking for one in the environment is a third of each request's cost.
        self.api.trust_env = not self.api.base_url.startswith("http+docker://")

    def info(self) -> dict[str, Any]:
        with engine_errors("describing itself"):
            return dict(self.api.info())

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
