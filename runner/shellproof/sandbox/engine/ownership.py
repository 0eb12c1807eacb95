"""Labels the lab's containers with their owner, and removes those whose owner is gone."""

import functools
import hashlib
import os
import secrets
import socket
import time
from typing import Any

import docker.errors

from shellproof.errors import LabError
from shellproof.sandbox.engine.client import RUN_LABEL, Engine, engine_errors

OWNER_LABEL = "shellproof.owner"
# We can't tell whether an owner on another machine is alive, so its unstarted containers are kept this long.
STRANGER_SECONDS = 3600
REMOVAL_SECONDS = 60

_RUN_ID = secrets.token_hex(6)


@functools.cache
def _machine() -> str:
    # Two containers can share an engine and a host name, yet not see each other's processes.
    namespace = os.readlink("/proc/self/ns/pid") if os.path.exists("/proc/self/ns/pid") else ""
    return hashlib.sha256(f"{socket.gethostname()} {namespace}".encode()).hexdigest()[:12]


def _start_time(pid: int) -> str | None:
    if os.path.exists("/proc/self/stat"):
        try:
            with open(f"/proc/{pid}/stat", "rb") as stat:
                fields = stat.read().rpartition(b")")[2].split()
        except (FileNotFoundError, ProcessLookupError):
            return None
        return None if fields[0] == b"Z" else fields[19].decode()
    # This takes 10 ms to import, which a run on Linux needn't wait for.
    import psutil

    try:
        return str(round(psutil.Process(pid).create_time()))
    except psutil.NoSuchProcess:
        return None


def container_labels() -> dict[str, str]:
    """Every container that the lab makes carries these."""
    return {RUN_LABEL: _RUN_ID, OWNER_LABEL: f"{_machine()}:{os.getpid()}:{_start_time(os.getpid())}"}


def is_abandoned(container: dict[str, Any]) -> bool:
    """Whether the process that made this container has ended."""
    machine, _, process = container["Labels"].get(OWNER_LABEL, "").partition(":")
    pid, _, started = process.partition(":")
    if machine == _machine() and pid.isdigit():
        return _start_time(int(pid)) != str(started)
    return bool(container["State"] != "running" and time.time() - container["Created"] > STRANGER_SECONDS)


def lab_containers(engine: Engine) -> list[dict[str, Any]]:
    """All containers with the lab's label, also those of other runs."""
    with engine_errors("listing containers"):
        return list(engine.api.containers(all=True, filters={"label": RUN_LABEL}))


def sweep(engine: Engine, everything: bool = False) -> int:
    """Removes the containers of runs that died; with `everything`, those of live runs too. Returns how many.

    Raises LabError if one stays, because a run would otherwise go on to say that the lab left nothing.
    """
    doomed = [container for container in lab_containers(engine) if everything or is_abandoned(container)]
    if stuck := [container["Id"][:12] for container in doomed if not remove_container(engine, container["Id"])]:
        raise LabError(f"The engine doesn't remove these containers of an earlier run: {', '.join(stuck)}. Restart it.")
    return len(doomed)


def connect() -> Engine:
    """Connects to the engine, and removes what dead runs have left there. Raises EngineUnavailable."""
    sweep(engine := Engine())
    return engine


def remove_container(engine: Engine, container: str) -> bool:
    """True once the engine no longer knows the container."""
    deadline = time.monotonic() + REMOVAL_SECONDS
    with engine_errors("removing a container"):
        while time.monotonic() < deadline:
            try:
                engine.api.remove_container(container, force=True, v=True)
            except docker.errors.NotFound:
                return True
            except docker.errors.APIError:
                # The engine is already removing it, as it does when a guest exits.
                time.sleep(0.01)
    return False
