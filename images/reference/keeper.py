"""Owns one command's process tree: `keeper.py LIFELINE_FD STATUS_FD`, with the command in KEEPER_COMMAND.

A process group isn't enough: `setsid` and daemons leave it. On Linux the keeper is a subreaper, so every orphan of
the command becomes its child and nothing escapes. It ends the tree when the lifeline pipe closes, which the runner
does to stop a command and the kernel does when the runner dies, even of SIGKILL.
"""

import contextlib
import ctypes
import os
import signal
import sys
import threading
import time

PR_SET_CHILD_SUBREAPER = 36
SECONDS_AFTER_TERM = 2.0


def descendants() -> set[int]:
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
            parents[int(name)] = int(stat.read().rpartition(b")")[2].split()[1])
    tree = {os.getpid()}
    while children := {pid for pid, parent in parents.items() if parent in tree} - tree:
        tree |= children
    return tree - {os.getpid()}


def signal_tree(shell: int, number: int) -> None:
    # Without a subreaper (macOS), the shell's process group is as far as ownership reaches.
    for target in sorted(descendants()) if sys.platform == "linux" else [-shell]:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(target, number)


def main() -> None:
    lifeline, status = map(int, sys.argv[1:3])
    os.set_inheritable(lifeline, False)
    os.set_inheritable(status, False)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    spawned = threading.Event()

    def end_tree_when_cut_off() -> None:
        os.read(lifeline, 1)
        spawned.wait()
        signal_tree(shell, signal.SIGTERM)
        time.sleep(SECONDS_AFTER_TERM)
        while True:  # A process may fork between the look and the kill. The main thread exits when none is left.
            signal_tree(shell, signal.SIGKILL)
            time.sleep(0.01)

    # The thread comes first: a command that fills the process limit would leave no room for it.
    threading.Thread(target=end_tree_when_cut_off, daemon=True).start()
    argv = ["/bin/sh", "-c", os.environ.pop("KEEPER_COMMAND")]
    # A new session has no controlling terminal, so the command can't read the user's. Python ignores SIGPIPE.
    shell = os.posix_spawn(argv[0], argv, os.environ, setsid=True, setsigdef=[signal.SIGPIPE, signal.SIGXFSZ])
    spawned.set()
    os.close(1)
    os.close(2)
    with contextlib.suppress(ChildProcessError):
        while True:
            pid, wait_status = os.wait()
            if pid == shell:
                with contextlib.suppress(BrokenPipeError):
                    os.write(status, str(os.waitstatus_to_exitcode(wait_status)).encode())
    # Without a subreaper, the shell's group may outlive the shell.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        while sys.platform != "linux":
            os.killpg(shell, 0)
            time.sleep(0.05)


if __name__ == "__main__":
    main()
