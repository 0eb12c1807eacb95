"""The other processes of a task's container."""

import contextlib
import os

from shellproof.guest.common.procfs import read_processes


def others_alive() -> bool:
    processes = read_processes("/proc", False)[0]
    return any(each["pid"] not in (1, os.getpid()) and each["state"] != "Z" for each in processes)


def signal_all(number: int) -> None:
    """Reaches every process of the container but its init and this one."""
    if not __file__.startswith("/lab/"):
        raise RuntimeError("This signals every process that it sees, so it runs only in the lab's containers.")
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, number)
