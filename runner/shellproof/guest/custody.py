"""Stands in for a container's walls in the local sandbox: adopts orphans, and ends what the run started."""

import contextlib
import ctypes
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator

PR_SET_CHILD_SUBREAPER = 36
# Inherited by every process of a run, which is how orphans are found where they can't be adopted.
OWNER_VARIABLE = "SHELLPROOF_SANDBOX"


@contextlib.contextmanager
def custody(root: str, worker_pid: Callable[[], int | None]) -> Iterator[None]:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        threading.Thread(target=_reap_orphans, args=(worker_pid,), daemon=True).start()
    try:
        yield
    finally:
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(worker_pid())], capture_output=True)
        else:
            _kill_owned(root)
        shutil.rmtree(root, ignore_errors=True)


def _reap_orphans(worker_pid: Callable[[], int | None]) -> None:
    if sys.platform != "linux":
        return
    while True:
        with contextlib.suppress(ChildProcessError):
            ended = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
            # The worker's status belongs to the thread that waits for it.
            if ended and ended.si_pid != worker_pid():
                os.waitpid(ended.si_pid, 0)
                continue
        time.sleep(0.02)


def _kill_owned(root: str) -> None:
    if sys.platform == "win32":
        return
    # A process may fork between the look and the kill, so look again until nothing is left.
    for _ in range(100):
        if not (owned := _owned(root)):
            return
        for pid in owned:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.01)


def _owned(root: str) -> set[int]:
    owned = {os.getpid()}
    if sys.platform == "linux":
        from shellproof.guest.procfs import read_processes

        parents = {each["pid"]: each["ppid"] for each in read_processes("/proc", False)[0] if each["state"] != "Z"}
    else:
        ps = subprocess.Popen(["ps", "-axwwE", "-o", "pid=,ppid=,stat=,command="], stdout=subprocess.PIPE)
        rows = [line.split(None, 3) for line in ps.communicate()[0].decode(errors="replace").splitlines()]
        rows = [row for row in rows if len(row) == 4 and int(row[0]) != ps.pid and not row[2].startswith("Z")]
        parents = {int(row[0]): int(row[1]) for row in rows}
        owned |= {int(row[0]) for row in rows if f"{OWNER_VARIABLE}={root}" in row[3]}
    while children := {pid for pid, parent in parents.items() if parent in owned} - owned:
        owned |= children
    return owned - {os.getpid()}
