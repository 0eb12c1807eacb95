"""Presence before absence: what the host saw alive, and when."""

import re
from collections.abc import Iterable, Sequence

from shellproof.sandbox.processes import Process
from shellproof.shell.history import Answered, Asked, Event, Snapshot
from shellproof.shell.placeholders import tag

Key = tuple[int, int]


def tagged(snapshot: Snapshot, workload: str, nonce: str) -> list[Process]:
    wanted = tag(workload, nonce)
    return [process for process in snapshot.processes if wanted in process.argv and not process.zombie]


class Lineage:
    """Which processes belong to which workload.

    A tag can vanish: npm, node and gunicorn rewrite their titles, and a shell may `exec`. So a process that was seen
    with a tag keeps it, by its PID and start time, and passes it on to its descendants.
    """

    def __init__(self, nonce: str) -> None:
        self._tag = re.compile(rf"([a-z0-9_-]+)-{re.escape(nonce)}")
        self._own: dict[Key, frozenset[str]] = {}
        self._inherited: dict[Key, frozenset[str]] = {}

    def learn(self, processes: Sequence[Process]) -> None:
        for process in processes:
            if names := {found[1] for found in map(self._tag.fullmatch, process.argv) if found}:
                self._own[process.key] = self._own.get(process.key, frozenset()) | names
        if not self._own:
            return
        by_pid = {process.pid: process for process in processes}
        # Parents come first. An orphan has lost its parent, but may still be in a tagged process's group or session.
        for process in sorted(processes, key=lambda each: (each.started, each.pid)):
            elders = (by_pid[pid] for pid in (process.ppid, process.pgid, process.sid) if pid in by_pid)
            if inherited := self.workloads_of(process).union(*map(self.workloads_of, elders)):
                self._inherited[process.key] = inherited

    def workloads_of(self, process: Process) -> frozenset[str]:
        return self._own.get(process.key, frozenset()) | self._inherited.get(process.key, frozenset())

    def heads(self, workload: str, processes: Iterable[Process]) -> list[Process]:
        """The living processes that were themselves seen with the workload's tag."""
        return [each for each in processes if workload in self._own.get(each.key, ()) and not each.zombie]

    def members(self, workload: str, processes: Iterable[Process]) -> list[Process]:
        """Those, and their living descendants."""
        return [each for each in processes if workload in self.workloads_of(each) and not each.zombie]


def ever_alive(events: Iterable[Event], workload: str, nonce: str) -> bool:
    return any(isinstance(event, Snapshot) and tagged(event, workload, nonce) for event in events)


def late_workloads(events: Sequence[Event], step: str, spawns: Sequence[str], nonce: str) -> list[str]:
    """The workloads that a timeout overtook. The host's clock starts first, so this errs toward a retry."""
    if not spawns:
        return []
    asks = [event for event in events if isinstance(event, Asked) and event.step == step and event.action == "run"]
    if not asks or (asked := asks[-1]).timeout is None:
        return []
    answer = next((event for event in events if isinstance(event, Answered) and event.request == asked.request), None)
    if answer is None or answer.outcome not in ("timed-out", "still-running"):
        return []
    in_time = [event for event in events if asked.t <= event.t <= asked.t + asked.timeout]
    return [name for name in spawns if not ever_alive(in_time, name, nonce)]
