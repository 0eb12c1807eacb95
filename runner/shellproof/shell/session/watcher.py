"""Looks into the sandbox while the lab waits, and records what changes."""

import threading
import time
from collections.abc import Callable

import msgspec

from shellproof.errors import Interrupted, LabError
from shellproof.sandbox.base import Sandbox, Table
from shellproof.sandbox.processes import Listener, Process
from shellproof.shell.history import AFTER_EXIT, AFTER_STEPS, Noted, Snapshot
from shellproof.shell.session.link import Link
from shellproof.shell.session.recorder import Recorder
from shellproof.shell.session.starvation import StarvationClock

QUICKEST_POLL, SLOWEST_POLL = 0.03, 0.2
SOCKET_POLL = 0.5
# A starved wait ends in an error at this many times its limit.
LONGEST_STRETCH = 20
# What `docker top` may take for its own work. The rest of its time is a stall.
ENGINE_TABLE_SECONDS = 1
SNAPSHOT_BUDGET_BYTES = 6 * 1024 * 1024


class Watcher:
    def __init__(
        self, sandbox: Sandbox, link: Link, recorder: Recorder, cancelled: threading.Event, nonce: str, ports: bool
    ) -> None:
        self.processes: tuple[Process, ...] = ()
        self.listeners: tuple[Listener, ...] = ()
        self.has_engine_table = False
        self.on_look: Callable[[], None] = lambda: None
        self.on_recorded: Callable[[Snapshot], None] = lambda snapshot: None
        self._sandbox, self._link, self._recorder, self._cancelled = sandbox, link, recorder, cancelled
        self._suffix = f"-{nonce}"
        self._always_sockets = ports
        self._sockets_at = time.monotonic()
        self._starvation = StarvationClock()
        self._previous_look = self.latest_look = 0.0
        self._budget = SNAPSHOT_BUDGET_BYTES
        self._shape: object = None
        self._tags_seen: set[str] = set()
        self._tables = 0
        self._socket_table = ""
        self._longest_delay = self._all_delays = 0.0

    def wait_until(
        self, done: Callable[[], bool], limit: float, *, extend: bool = True, watch: bool = True, eager: bool = True
    ) -> bool:
        """False when time ran out. Without `watch`, nothing is looked at meanwhile, and without `eager`, seldom.

        A slow machine must not pass for a hung harness. So with `extend`, the time in which the sandbox wanted a CPU
        and got none doesn't count toward the limit.
        """
        start = looked = time.monotonic()
        starved_at_start, pause = self._starvation.seconds, QUICKEST_POLL if eager else SLOWEST_POLL
        while not done():
            if self._cancelled.is_set():
                raise Interrupted("Interrupted.")
            # Measured to the start of the last look, so that a stall of the host itself can't end the wait.
            waited = looked - start
            starved = self._starvation.seconds - starved_at_start if extend else 0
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
            looked = time.monotonic()
            if watch:
                # Only a measured look sees every thread's state, and it costs more.
                self.look(measured=pause == SLOWEST_POLL)
        return True

    def wait_for_state(self, holds: Callable[[], bool], limit: float, *, extend: bool = True) -> bool:
        """Waits for a state of the sandbox, and ends with the full look that `snapshot` then records.

        The state must hold in that very look. Otherwise a process that shows for a moment could pass for a survivor.
        """

        def confirmed() -> bool:
            if holds():
                self.look(measured=True, sockets=True)
            return holds()

        if not (reached := self.wait_until(confirmed, limit, extend=extend)):
            self.look(measured=True, sockets=True)
        return reached

    def fair_time(self) -> float:
        """A clock, in seconds, that stands still while the sandbox waits for a CPU."""
        return time.monotonic() - self._starvation.seconds

    def take_delay(self) -> float:
        """The longest time, in seconds, for which the engine held a look up since the last call."""
        longest, self._longest_delay = self._longest_delay, 0.0
        return longest

    def snapshot(
        self, label: str, waited: float = 0, with_engine_table: bool = False, fresh: bool = True, spared: float = 0
    ) -> Snapshot:
        """Records a full look under `label`. Without `fresh`, it is the one that `wait_for_state` ended with."""
        if fresh:
            self._absorb(self._read_table(sockets=True, measured=True))
        recorded = self._record(label, waited, spared)
        self._tables += 1
        name = f"tables/{self._tables:02}-{label.removeprefix('lab:').replace(':', '-')}"
        self._recorder.attach(f"{name}.sockets.txt", self._socket_table)
        asked = time.monotonic()
        if with_engine_table and (top := self._sandbox.engine_table()):
            self.has_engine_table = True
            self._recorder.attach(f"{name}.docker-top.txt", top)
            if label not in (AFTER_STEPS, AFTER_EXIT):
                # Steps may follow, and the host saw nothing while it waited.
                self._longest_delay = max(self._longest_delay, time.monotonic() - asked - ENGINE_TABLE_SECONDS)
        return recorded

    def look(self, measured: bool = False, sockets: bool = False) -> None:
        sockets = sockets or self._always_sockets or time.monotonic() - self._sockets_at > SOCKET_POLL
        listeners = self.listeners
        changed = self._absorb(self._read_table(sockets, measured))
        self.on_look()
        if not changed:
            return
        tags = {part for process in self.processes for part in process.argv if part.endswith(self._suffix)}
        # A first sighting is what later verdicts rest on, so it is kept whatever the budget says.
        if self._budget > 0 or tags - self._tags_seen or listeners != self.listeners:
            saved = self._record()
            before, self._budget = self._budget, self._budget - len(msgspec.json.encode(saved))
            if before > 0 >= self._budget:
                self._recorder.record(Noted(text="Cut: the process table changed too often to record every change."))
        self._tags_seen |= tags

    def _read_table(self, sockets: bool, measured: bool) -> Table:
        self._previous_look, self.latest_look = self.latest_look, self._recorder.now()
        return self._sandbox.look(sockets=sockets, measured=measured)

    def _record(self, label: str | None = None, waited: float = 0, spared: float = 0) -> Snapshot:
        snapshot = Snapshot(
            label=label,
            processes=self.processes,
            listeners=self.listeners,
            waited=round(waited, 2),
            previous_look=self._previous_look,
            spared=round(spared, 2),
        )
        recorded = self._recorder.record(snapshot)
        self.on_recorded(recorded)
        return recorded

    def _absorb(self, table: Table) -> bool:
        """Takes in a look, and says whether it differs from the last one."""
        self._longest_delay = max(self._longest_delay, table.delay)
        # A look that the link held up must not count as a wait for a CPU.
        self._all_delays += max(0, table.delay - SLOWEST_POLL)
        self._starvation.update(time.monotonic() - self._all_delays, table)
        self.processes, self._recorder.starved = table.processes, self._starvation.seconds
        if table.listeners is not None:
            self.listeners, self._sockets_at = table.listeners, time.monotonic()
            self._socket_table = table.socket_table
        shape = ([(each.key, each.ppid, each.zombie, each.argv) for each in self.processes], self.listeners)
        changed, self._shape = shape != self._shape, shape
        return changed
