"""Finds a command's processes by a mark that they inherit, and ends them when the runner dies.

As a program, `marked_tree.py MARK` waits for the end of its stdin and then kills whatever carries the mark.
The mark is the limit on file locks, which Linux no longer enforces. Unlike a variable, it survives `env -i`.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path


def with_mark(mark, argv):
    return ["prlimit", f"--locks={mark}", "--", *argv]


def mark_of(prefix, command_id):
    return f"{prefix}{int(command_id):06}"


def marked(mark):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_marked = re.search(rf"Max file locks +{mark}", (folder / "limits").read_text())
            if is_marked and not (folder / "stat").read_bytes().rpartition(b") ")[2].startswith(b"Z"):
                found.append(int(folder.name))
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
    prefix = f"1{os.getpid():07}"
    argv = [sys.executable, "-IS", __file__, prefix]
    return prefix, subprocess.Popen(argv, stdin=subprocess.PIPE, start_new_session=True)


if __name__ == "__main__":
    sys.stdin.read()
    kill_marked(sys.argv[1])
