"""Processes and leaks in words."""

from collections.abc import Sequence

from shellproof.files.escape import one_line
from shellproof.sandbox.processes import Process
from shellproof.shell.verdicts.result import Judgement, Leftovers

MAX_TREE_LINES = 40


def command_line(process: Process, length: int = 140) -> str:
    return one_line(" ".join(process.argv), length)


def process_tree(processes: Sequence[Process]) -> list[str]:
    """One line for each process, under its parent where that is among them."""
    pids = {process.pid for process in processes}
    children: dict[int, list[Process]] = {}
    for process in processes:
        children.setdefault(process.ppid, []).append(process)
    lines: list[str] = []
    stack = [(process, "", "") for process in reversed(processes) if process.ppid not in pids]
    while stack and len(lines) < MAX_TREE_LINES:
        process, branch, indent = stack.pop()
        origin = "" if branch else f"  (parent {process.ppid}, session {process.sid})"
        lines.append(f"{branch}{process.pid} {command_line(process)}{origin}")
        for position, child in enumerate(reversed(children.get(process.pid, []))):
            stack.append((child, indent + ("├─ " if position else "└─ "), indent + ("│  " if position else "   ")))
    if len(lines) < len(processes):
        lines.append(f"… and {len(processes) - len(lines)} more")
    return lines


def count_leftovers(leftovers: Leftovers) -> str:
    count = len(leftovers.processes)
    parts = [f"{count} process{'es' * (count != 1)}"] if count else []
    if ports := sorted({listener.port for listener in leftovers.listeners}):
        parts.append(f"port{'s' * (len(ports) != 1)} {', '.join(map(str, ports[:10]))}")
    return " and ".join(parts) or "nothing"


def leak_summary(judgement: Judgement) -> str:
    """What the harness left running."""
    if judgement.after_steps is None:
        return "nothing was run" if judgement.verdict == "unsupported" else "not observed"
    before = count_leftovers(judgement.after_steps)
    if judgement.after_exit is None:
        return f"{before} after the last step (the harness's exit wasn't observed)"
    after = count_leftovers(judgement.after_exit)
    if before == after:
        return "nothing" if after == "nothing" else f"{after}, even after its exit"
    return f"{before} after the last step, {after} after its exit"
