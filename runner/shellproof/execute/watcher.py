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

QUICKEST_POLL, SLOWEST_POLL = 0.03, 0.1
SOCKET_POLL = 0.5
# A wait may last this many times its limit while the sandbox is working, and while it is kept from working.
BUSY_STRETCH, STARVED_STRETCH = 3, 12
# A sandbox that wants a CPU and has had one for less than this share of the limit is starved.
FAIR_CPU_SHARE = 0.2
BUSY_SAMPLE_SECONDS = 0.5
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

        A slow machine must not pass for a hung harness, so at the limit the wait goes on while anything in the
        sandbox is running or waiting for a CPU.
        """
        start, cpu_at_start = time.monotonic(), self._cpu_seconds
        if self._poll(done, start + limit, watch):
            return True
        while extend and watch:
            busy = self._is_busy(done)
            if done():
                return True
            stretch = (time.monotonic() - start) / limit
            starved = self._cpu_seconds - cpu_at_start < limit * FAIR_CPU_SHARE
            if not busy or (stretch > BUSY_STRETCH and not starved):
                break
            if stretch > STARVED_STRETCH:
                raise LabError(f"The machine is too busy: in {stretch * limit:.0f} s the sandbox got next to no CPU.")
        return False

    def _is_busy(self, done: Callable[[], bool]) -> bool:
        cpu_before = self._cpu_seconds
        runnable: list[bool] = []

        def sample() -> bool:
            runnable.append(any(process.state in "RD" for process in self.processes))
            return done()

        self._poll(sample, time.monotonic() + BUSY_SAMPLE_SECONDS)
        # The state is the main thread's alone, so the CPU time stands in for the other threads.
        return sum(runnable) * 2 >= len(runnable) or self._cpu_seconds - cpu_before >= BUSY_SAMPLE_SECONDS / 5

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

    def _poll(self, done: Callable[[], bool], deadline: float, watch: bool = True) -> bool:
        pause = QUICKEST_POLL
        looked = time.monotonic()
        while not done():
            if self._cancelled.is_set():
                raise Interrupted("Interrupted.")
            # Only a look that began after the deadline can end the wait, however long the host itself was stalled.
            if looked > deadline:
                return False
            self._link.wait_for_news(pause)
            pause = min(pause * 1.5, SLOWEST_POLL)
            if done():
                break
            looked = time.monotonic()
            if watch:
                self.look()
        return True

    def look(self) -> None:
        sockets = self._always_sockets or time.monotonic() - self._sockets_at > SOCKET_POLL
        listeners = self.listeners
        changed = self._absorb(self._sandbox.look(sockets=sockets, measured=False))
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
