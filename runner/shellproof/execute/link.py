"""The connection to a fixture's supervisor, and through it to the worker."""

from collections.abc import Callable
from typing import Any, Literal

from shellproof.sandbox.base import Sandbox
from shellproof.sandbox.connection import Connection, Frame, Pending

SUPERVISOR_SECONDS = 120


class Link(Connection):
    """`on_event` gets the `live`, `attach`, `screen` and `note` events."""

    def __init__(self, sandbox: Sandbox, on_event: Callable[[Frame], None]) -> None:
        # The exit status of each worker that has ended, by its PID.
        self.worker_exits: dict[int, int] = {}
        handlers = dict.fromkeys(("live", "attach", "screen", "note"), on_event) | {"worker-exit": self._note_exit}
        super().__init__(sandbox.channel, "the sandbox", sandbox.stderr_tail, handlers)

    def send(self, pending: Pending, to: Literal["supervisor", "worker"], op: str, **fields: Any) -> Pending:
        """Sends a request without waiting. The caller watches the sandbox until the answer comes."""
        return self.request(pending, op, to=to, **fields)

    def ask_supervisor(self, op: str, **fields: Any) -> Frame:
        """Returns the supervisor's reply, which comes at once unless something is badly wrong."""
        return self.ask(op, SUPERVISOR_SECONDS, to="supervisor", **fields)

    def _note_exit(self, frame: Frame) -> None:
        self.worker_exits[frame["pid"]] = frame["status"]
        self._news.set()
