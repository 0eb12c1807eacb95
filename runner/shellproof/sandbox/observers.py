"""The two ways to read a container's process table. They share one reader, so they see the same things."""

import os
import time
from pathlib import Path

import msgspec

from shellproof.errors import InputError, LabError
from shellproof.guest.common.procfs import read_table
from shellproof.sandbox.base import Table
from shellproof.sandbox.connection import Connection
from shellproof.sandbox.engine.attach import Attachment
from shellproof.sandbox.engine.client import Engine, engine_errors

GUEST_USER = "1000:1000"
GUEST_ENTRY = "/lab/shellproof/guest/entry.py"
RESIDENT_SECONDS = 60


class HostObserver:
    """Reads the container's own /proc through the host's. Nothing runs in the container."""

    name = "host /proc"

    def __init__(self, init_pid: int) -> None:
        self._root = f"/proc/{init_pid}/root/proc"

    def look(self, *, sockets: bool, measured: bool) -> Table:
        try:
            return msgspec.convert(read_table(self._root, sockets, measured), Table)
        except OSError as error:
            raise LabError(f"Can't read the container's process table: {error.strerror or error}") from None

    def close(self) -> None:
        pass


class ResidentObserver:
    """One process in the container, for remote engines, Docker Desktop and users who may not read that /proc."""

    name = "resident"

    def __init__(self, engine: Engine, container: str) -> None:
        argv = ["python3", "-IS", GUEST_ENTRY, "observer"]
        with engine_errors("starting the observer"):
            process = engine.api.exec_create(container, argv, stdin=True, user=GUEST_USER)
            self._attachment = Attachment(engine.api.exec_start(process["Id"], socket=True))
        self._connection = Connection(self._attachment.channel(), "the resident observer", self._attachment.stderr_tail)

    def look(self, *, sockets: bool, measured: bool) -> Table:
        # The wait has a limit, because the workload runs as the same user and could stop the observer.
        start = time.monotonic()
        table = self._connection.ask("look", RESIDENT_SECONDS, sockets=sockets, measured=measured)
        return msgspec.convert(table | {"delay": max(0, time.monotonic() - start - table["seconds"])}, Table)

    def close(self) -> None:
        self._attachment.hang_up()


def host_can_observe(init_pid: int, container: str) -> bool:
    """Whether this user can read the container's /proc. With a remote engine, the PID names an unrelated process."""
    process = Path(f"/proc/{init_pid}")
    try:
        pids = next(line.split()[1:] for line in (process / "status").read_text().splitlines() if "NSpid:" in line)
        if container not in (process / "cgroup").read_text() or len(pids) < 2 or pids[-1] != "1":
            return False
        os.readlink(process / "root/proc/1/fd/0")
    except (OSError, StopIteration):
        return False
    return True


def choose_observer(engine: Engine, container: str) -> HostObserver | ResidentObserver:
    """The host observer where it can work, or else a resident one. SHELLPROOF_OBSERVER overrides the choice."""
    choice = os.environ.get("SHELLPROOF_OBSERVER", "auto")
    if choice not in ("auto", "host", "resident"):
        raise InputError(f"SHELLPROOF_OBSERVER is {choice!r}; use auto, host or resident.")
    if choice != "resident":
        with engine_errors("inspecting a container"):
            init_pid = engine.api.inspect_container(container)["State"]["Pid"]
        if host_can_observe(init_pid, container):
            return HostObserver(init_pid)
        if choice == "host":
            raise LabError("SHELLPROOF_OBSERVER is host, but this user can't read the container's /proc from here.")
    return ResidentObserver(engine, container)
