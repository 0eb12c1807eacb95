"""The host's end of the control channel: requests with ids, their replies, and events."""

import itertools
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from shellproof.guest.common.wire import WireError
from shellproof.model.errors import LabError
from shellproof.sandbox.base import Sandbox
from shellproof.sandbox.staging import last_lines

Frame = dict[str, Any]
SUPERVISOR_SECONDS = 120


@dataclass
class Pending:
    id: int
    # One of `reply`, `error` (the adapter or the lab broke) and `crashed` (the harness did).
    frame: Frame = field(default_factory=dict)


class Link:
    def __init__(self, sandbox: Sandbox, on_event: Callable[[Frame], None]) -> None:
        self.worker_exits: dict[int, int] = {}
        self._sandbox = sandbox
        self._on_event = on_event
        self._ids = itertools.count(1)
        self._pending: dict[int, Pending] = {}
        self._news = threading.Event()
        self._broken: str | None = None
        self._reader = threading.Thread(target=self._read_forever, daemon=True, name="shellproof-link")
        self._reader.start()

    def reserve(self) -> Pending:
        """A request's id comes first, so that its events are expected before they can arrive."""
        pending = Pending(next(self._ids))
        self._pending[pending.id] = pending
        return pending

    def send(self, pending: Pending, to: Literal["supervisor", "worker"], op: str, **fields: Any) -> Pending:
        try:
            self._sandbox.channel.send({"to": to, "id": pending.id, "op": op, **fields})
        except (OSError, ValueError) as error:
            raise self._failure(f"can't write to it ({error})") from None
        return pending

    def ask_supervisor(self, op: str, **fields: Any) -> Frame:
        """Asks the supervisor, which answers at once unless something is badly wrong."""
        pending = self.send(self.reserve(), "supervisor", op, **fields)
        for _ in range(SUPERVISOR_SECONDS * 10):
            if "error" in pending.frame:
                raise LabError(f"The supervisor couldn't do {op!r}: {pending.frame['error']}")
            if pending.frame:
                return dict(pending.frame["reply"])
            self.wait_for_news(0.1)
        raise self._failure(f"it didn't answer {op!r} within {SUPERVISOR_SECONDS} s")

    def wait_for_news(self, seconds: float) -> None:
        """Returns early when a reply comes or a worker ends."""
        self._news.wait(seconds)
        self._news.clear()
        if self._broken:
            raise self._failure(self._broken)

    def join(self) -> None:
        self._reader.join(5)

    def _failure(self, cause: str) -> LabError:
        words = last_lines(self._sandbox.stderr_tail())
        return LabError(f"Lost the sandbox: {cause}." + (f" Its last words:\n{words}" if words else ""))

    def _read_forever(self) -> None:
        try:
            while (frame := self._sandbox.channel.receive()) is not None:
                if frame.get("event") == "worker-exit":
                    self.worker_exits[frame["pid"]] = frame["status"]
                elif "event" in frame:
                    self._on_event(frame)
                    continue
                else:
                    self._pending.pop(frame["id"]).frame = frame
                self._news.set()
            self._broken = "the connection closed"
        except (WireError, OSError) as error:
            self._broken = str(error)
        except Exception as error:
            self._broken = f"it sent a frame that makes no sense ({type(error).__name__}: {error})"
        self._news.set()
