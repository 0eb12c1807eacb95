"""Finds the process that is the agent itself, among its wrappers and helpers, and tells when they all rest."""

import contextlib
import re
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from shellproof.guest.api import CannotStart, UnknownResult

# An interpreter with its options and its script, or else the first word.
PROGRAM_WORDS = re.compile(r"(?:\S*/)?(?:node|bun|deno|python[\d.]*|\w*sh)(?: -\S+)* \S+|\S*")
SECONDS_BETWEEN_LOOKS = 0.05
IDLE_SECONDS = 0.2


class ProcessRow(NamedTuple):
    pid: int
    parent: int
    args: str


def lasting_processes() -> list[ProcessRow]:
    """Those that two looks agree on. Between its fork and its exec, a helper has the agent's own command line."""
    first = set(_processes())
    time.sleep(SECONDS_BETWEEN_LOOKS)
    return [each for each in _processes() if each in first]


def agent_pid(pattern: str, root: int, processes: list[ProcessRow], place: str = "") -> int:
    """Wrappers and relaunchers come first, so the agent is the deepest process from `root` down that matches.

    A match in a program's name wins over one in its arguments, where a helper such as git may name the agent's files.
    """
    by_name = by_argument = None
    generation = [each for each in processes if each.pid == root]
    while generation:
        for each in reversed(generation):
            words = _own_words(each.args)
            if match := re.search(pattern, words):
                name = PROGRAM_WORDS.match(words)
                if name and match.start() < name.end():
                    by_name = each.pid
                else:
                    by_argument = each.pid
        parents = {each.pid for each in generation}
        generation = [each for each in processes if each.parent in parents]
    if found := by_name or by_argument:
        return found
    raise UnknownResult([each.args for each in processes], f"{place}no process of the agent matches {pattern}")


def client_of(port: int, root: int) -> int:
    """The process from `root` down that is connected to this port. For the model's port, that is the agent itself."""
    rows = [row.split() for table in Path("/proc/net").glob("tcp*") for row in table.read_text().splitlines()]
    sockets = {f"socket:[{row[9]}]" for row in rows if row[2].endswith(f":{port:04X}")}
    for pid in _tree(root):
        for descriptor in Path(f"/proc/{pid}/fd").glob("*"):
            with contextlib.suppress(OSError):
                if str(descriptor.readlink()) in sockets:
                    return pid
    raise CannotStart("The lab can't tell which process is the agent. Give a pattern for it in `settings.program`.")


def is_idle(root: int) -> bool:
    """Whether the processes from `root` down use no CPU for a moment, and wait for none."""
    pids = _tree(root)
    before = _work_of(pids)
    time.sleep(IDLE_SECONDS)
    return before == _work_of(pids) and not any(state in ("R", "D") for state, *_ in before)


def await_idle(root: int, most_seconds: float = 60) -> None:
    """A program that never rests is waited for only so long."""
    deadline = time.monotonic() + most_seconds
    while not is_idle(root) and time.monotonic() < deadline:
        pass


def _work_of(pids: list[int]) -> list[tuple[str, ...]]:
    """The state of each thread, and the CPU time that it has used. A main thread often only waits for another."""
    work: list[tuple[str, ...]] = []
    for pid in pids:
        with contextlib.suppress(OSError):
            for stat in sorted(Path(f"/proc/{pid}/task").glob("*/stat")):
                fields = stat.read_text(errors="replace").rpartition(")")[2].split()
                work.append((fields[0], *fields[11:13]))
    return work


def _tree(root: int) -> list[int]:
    processes, pids = _processes(), [root]
    for pid in pids:
        pids += [each.pid for each in processes if each.parent == pid]
    return pids


def _processes() -> list[ProcessRow]:
    table = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,args="], errors="replace")
    rows = (row.split(None, 2) for row in table.splitlines())
    return [ProcessRow(int(pid), int(parent), args) for pid, parent, args in rows]


def _own_words(args: str) -> str:
    """A command line without what names the agent only in passing, as a shell script or ~/.AGENT/hook.sh does."""
    # A helper that is ending, or has ended, shows only its program's name, in brackets.
    if re.match(r"\S*sh (-\w+ )*-\w*c\b|\[.*\]( <defunct>)?$", args):
        return ""
    return re.sub(rf" \S*{re.escape(str(Path.home()))}/\.\S*", " ", args)
