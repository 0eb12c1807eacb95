"""Finds the process that is the agent itself, among its wrappers and the helpers that it starts."""

import re
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from shellproof.guest.api import UnknownResult

# An interpreter with its options and its script, or else the first word.
PROGRAM_WORDS = re.compile(r"(?:\S*/)?(?:node|bun|deno|python[\d.]*|\w*sh)(?: -\S+)* \S+|\S*")
SECONDS_BETWEEN_LOOKS = 0.05


class ProcessRow(NamedTuple):
    pid: int
    parent: int
    args: str


def lasting_processes() -> list[ProcessRow]:
    """Those that two looks agree on. Between its fork and its exec, a helper has the agent's own command line."""
    first = set(_processes())
    time.sleep(SECONDS_BETWEEN_LOOKS)
    return [each for each in _processes() if each in first]


def agent_pid(pattern: str, root: int, processes: list[ProcessRow]) -> int:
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
    raise UnknownResult([each.args for each in processes], f"no process of the agent matches {pattern}")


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
