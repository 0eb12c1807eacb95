"""Looks into the sandbox while the lab waits, and records what changes."""

import threading
import time
from collections.abc import Callable

import msgspec

from shellproof.execute.link import Link
from shellproof.model.errors import Interrupted, LabError
from shellproof.model.history import Listener, Noted, Process, Snapshot
from shellproof.sandbox.base import Sandbox, Table
from shellproof.store.history import Recorder

QUICKEST_POLL, SLOWEST_POLL = 0.03, 0.2
SOCKET_POLL = 0.5
# A starved wait ends in an error at this many times its limit.
LONGEST_STRETCH = 20
SNAPSHOT_BUDGET_BYTES = 6 * 1024 * 1024


class Watcher:
    def __init__(
        self, sandbox: Sandbox, link: Link, recorder: Recorder, cancelled: threading.Event, nonce: str, ports: bool
    ) -> None:
        self.processes: tuple[Process, ...] = ()
        self.listeners: tuple[Listener, ...] = ()
        self.has_engine_table = False
        self.on_look: Callable[[], None] = lambda: None
        self._sandbox, self._link, self._recorder, self._cancelled = sandbox, link, recorder, cancelled
        self._suffix = f"-{nonce}"
        self._always_sockets = ports
        self._sockets_at = time.monotonic()
        self._ticks = 0
        self._cpu_seconds = 0.0
        self._budget = SNAPSHOT_BUDGET_BYTES
        self._shape: object = None
        self._tags_seen: set[str] = set()
        self._tables = 0

    def wait_until(self, done: Callable[[], bool], limit: float, *, extend: bool = True, watch: bool = True) -> bool:
        """False when time ran out. Without `watch`, nothing is looked at meanwhile.

        A slow machine must not pass for a hung harness. So with `extend`, the time in which the sandbox wanted a CPU
        and got none doesn't count toward the limit.
        """
        start = looked = time.monotonic()
        cpu_at_start, runnable_seconds, pause = self._cpu_seconds, 0.0, QUICKEST_POLL
        while not done():
            if self._cancelled.is_set():
                raise Interrupted("Interrupted.")
            # Measured to the start of the last look, so that a stall of the host itself can't end the wait.
            waited = looked - start
            starved = max(0, runnable_seconds - (self._cpu_seconds - cpu_at_start)) if extend else 0
            if waited - starved > limit:
                return False
            if extend and waited > limit * LONGEST_STRETCH:
                raise LabError(
                    f"The machine is too busy: the sandbox waited {starved:.0f} of {waited:.0f} s for a CPU."
                )
            self._link.wait_for_news(min(pause, limit))
            pause = min(pause * 1.4, SLOWEST_POLL)
            if done():
                break
            previous, looked = looked, time.monotonic()
            if watch:
                # Only a measured look sees every thread's state, and it costs more.
                self.look(measured=pause == SLOWEST_POLL)
                runnable_seconds += (looked - previous) * any(process.state in "RD" for process in self.processes)
        return True

    def snapshot(self, label: str, waited: float = 0, with_engine_table: bool = False) -> Snapshot:
        table = self._sandbox.look(sockets=True, measured=True)
        self._absorb(table)
        snapshot = Snapshot(label=label, processes=self.processes, listeners=self.listeners, waited=round(waited, 2))
        recorded = self._recorder.record(snapshot)
        self._tables += 1
        name = f"tables/{self._tables:02}-{label.removeprefix('lab:').replace(':', '-')}"
        self._recorder.attach(f"{name}.sockets.txt", table.socket_table)
        if with_engine_table and (top := self._sandbox.engine_table()):
            self.has_engine_table = True
            self._recorder.attach(f"{name}.docker-top.txt", top)
        return recorded

    def look(self, measured: bool = False) -> None:
        sockets = self._always_sockets or time.monotonic() - self._sockets_at > SOCKET_POLL
        listeners = self.listeners
        changed = self._absorb(self._sandbox.look(sockets=sockets, measured=measured))
        self.on_look()
        if not changed:
            return
        tags = {part for process in self.processes for part in process.argv if part.endswith(self._suffix)}
        # A first sighting is what later verdicts rest on, so it is kept whatever the budget says.
        if self._budget > 0 or tags - self._tags_seen or listeners != self.listeners:
            saved = self._recorder.record(Snapshot(processes=self.processes, listeners=self.listeners))
            before, self._budget = self._budget, self._budget - len(msgspec.json.encode(saved))
            if before > 0 >= self._budget:
                self._recorder.record(Noted(text="Cut: the process table changed too often to record every change."))
        self._tags_seen |= tags

    def _absorb(self, table: Table) -> bool:
        """Takes in a look, and says whether it differs from the last one."""
        # The sum drops when a process ends.
        self._cpu_seconds += max(0, table.ticks - self._ticks) / 100
        self.processes, self._ticks = table.processes, table.ticks
        if table.listeners is not None:
            self.listeners, self._sockets_at = table.listeners, time.monotonic()
        shape = ([(each.key, each.ppid, each.zombie, each.argv) for each in self.processes], self.listeners)
        changed, self._shape = shape != self._shape, shape
        return changed
