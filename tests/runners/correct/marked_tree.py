"""Finds a command's processes by a variable in their environment, and ends them when the runner dies.

As a program, `marked_tree.py MARK` waits for the end of its stdin and then kills whatever carries the mark.
"""

import contextlib
import os
import signal
import subprocess
import sys
import time


def marked(mark):
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{name}/environ", "rb") as environ:
            if f"RUN_MARK={mark}".encode() in environ.read():
                found.append(int(name))
    return found


def signal_marked(mark, number):
    for pid in marked(mark):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def kill_marked(mark):
    while marked(mark):
        signal_marked(mark, signal.SIGKILL)
        time.sleep(0.01)


def start_janitor():
    """The start of every mark of this runner, and the process that cleans up after it."""
    prefix = f"{os.getpid()}/"
    argv = [sys.executable, "-IS", __file__, prefix]
    return prefix, subprocess.Popen(argv, stdin=subprocess.PIPE, start_new_session=True)


if __name__ == "__main__":
    sys.stdin.read()
    kill_marked(sys.argv[1])
