"""The connection to a fixture's supervisor, and through it to the worker."""

import threading
import time
from collections.abc import Callable
from typing import Any, Literal

from shellproof.guest.common.pauses import BEAT_SECONDS
from shellproof.sandbox.base import Sandbox
from shellproof.sandbox.connection import Connection, Frame, Pending

SUPERVISOR_SECONDS = 120


class Link(Connection):
    """`on_event` gets the `live`, `attach`, `screen` and `note` events."""

    def __init__(self, sandbox: Sandbox, on_event: Callable[[Frame], None]) -> None:
        # The exit status of each worker that has ended, by its PID.
        self.worker_exits: dict[int, int] = {}
        self._on_event = on_event
        self._handling_seconds = 0.0
        self._longest_delay, self._delays_since = 0.0, self._clock()
        handlers = dict.fromkeys(("live", "attach", "screen", "note"), self._handle)
        handlers |= {"worker-exit": self._note_exit, "ping": self._note_ping}
        super().__init__(sandbox.channel, "the sandbox", sandbox.stderr_tail, handlers)

    def send(self, pending: Pending, to: Literal["supervisor", "worker"], op: str, **fields: Any) -> Pending:
        """Sends a request without waiting. The caller watches the sandbox until the answer comes."""
        return self.request(pending, op, to=to, **fields)

    def ask_supervisor(self, op: str, **fields: Any) -> Frame:
        """Returns the supervisor's reply, which comes at once unless something is badly wrong."""
        return self.ask(op, SUPERVISOR_SECONDS, to="supervisor", **fields)

    def start_pinging(self) -> None:
        """Sends ten pings a second until the connection ends. One that comes back late shows a stall, either way."""
        threading.Thread(target=self._ping_until_ended, daemon=True, name="shellproof-pings").start()

    def take_delay(self) -> float:
        """The longest round trip, in seconds, since the last call. Call it after a reply, which follows the pings."""
        longest, self._longest_delay, self._delays_since = self._longest_delay, 0.0, self._clock()
        return longest

    def _ping_until_ended(self) -> None:
        while self._reader.is_alive():
            self.notify({"event": "ping", "sent": self._clock()})
            self._reader.join(BEAT_SECONDS)

    def _note_ping(self, frame: Frame) -> None:
        self._longest_delay = max(self._longest_delay, self._clock() - max(frame["sent"], self._delays_since))

    def _clock(self) -> float:
        """It leaves out the host's work on events, so that a ping behind a flood of output isn't taken for a stall."""
        return time.monotonic() - self._handling_seconds

    def _handle(self, frame: Frame) -> None:
        start = time.monotonic()
        self._on_event(frame)
        self._handling_seconds += time.monotonic() - start

    def _note_exit(self, frame: Frame) -> None:
        self.worker_exits[frame["pid"]] = frame["status"]
        self._news.set()
