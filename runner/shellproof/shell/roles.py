"""Tells the workload's processes from the harness's and the lab's."""

import re
from collections.abc import Iterable

from shellproof.files.types import RULES
from shellproof.sandbox.processes import Process
from shellproof.shell.history import Event, Launched, Opened, Snapshot, ready_label
from shellproof.shell.presence import Lineage


class Roles:
    """The harness is what ran when it became ready, plus the helpers that its adapter declares."""

    def __init__(self, helpers: Iterable[str], nonce: str, rules: int = RULES) -> None:
        self.lineage = Lineage(nonce)
        self._follows_lineage = rules > 1
        self._helpers = [re.compile(pattern) for pattern in helpers]
        self._tag = re.compile(rf"[a-z0-9_-]+-{re.escape(nonce)}")
        self._helper_lines: dict[tuple[str, ...], bool] = {}
        self._lab: set[int] = set()
        self._workers: set[int] = set()
        self._harness: set[tuple[int, int]] = set()
        self._awaited_label: str | None = None

    def learn(self, event: Event) -> None:
        if isinstance(event, Snapshot) and self._follows_lineage:
            self.lineage.learn(event.processes)
        if isinstance(event, Opened):
            # Process 1 is the container's init; in the local sandbox no table shows it.
            self._lab = {1, event.supervisor}
        elif isinstance(event, Launched):
            self._workers.add(event.worker)
            self._awaited_label = ready_label(event.step)
        elif isinstance(event, Snapshot) and event.label is not None and event.label == self._awaited_label:
            # What an earlier launch leaked is older than this launch's worker.
            born = max((each.started for each in event.processes if each.pid in self._workers), default=0)
            self._harness |= {each.key for each in event.processes if each.started >= born and not self.is_lab(each)}

    def is_lab(self, process: Process) -> bool:
        return process.pid in self._lab

    def tag_of(self, process: Process) -> str | None:
        """The tag in its own command line. A workload's descendants, and one with a new title, have none."""
        return next(filter(self._tag.fullmatch, process.argv), None)

    def is_tagged(self, process: Process) -> bool:
        return bool(self.lineage.workloads_of(process) or self.tag_of(process))

    def is_harness(self, process: Process) -> bool:
        if self.is_lab(process) or self.is_tagged(process):
            return False
        return process.key in self._harness or self._is_helper(process)

    def workloads(self, processes: Iterable[Process]) -> tuple[Process, ...]:
        return tuple(each for each in processes if not (each.zombie or self.is_lab(each) or self.is_harness(each)))

    def orphans(self, processes: Iterable[Process]) -> tuple[Process, ...]:
        """Once a harness has ended, its own shells and servers are leaks like any other."""
        alive = (each for each in processes if not (each.zombie or self.is_lab(each) or each.pid in self._workers))
        return tuple(each for each in alive if self.is_tagged(each) or not self._is_helper(each))

    def unreaped(self, processes: Iterable[Process]) -> tuple[Process, ...]:
        """Zombies whose parent is the harness."""
        table = tuple(processes)
        parents = {each.pid for each in table if self.is_harness(each) and not each.zombie}
        return tuple(each for each in table if each.zombie and each.ppid in parents)

    def _is_helper(self, process: Process) -> bool:
        if process.argv not in self._helper_lines:
            self._helper_lines[process.argv] = any(pattern.search(" ".join(process.argv)) for pattern in self._helpers)
        return self._helper_lines[process.argv]
