"""The host's end of the protocol that every guest program speaks. docs/wire-protocol.md describes it."""

import contextlib
import itertools
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from shellproof.errors import InputError, LabError, ShellproofError
from shellproof.guest.common.wire import Channel, WireError
from shellproof.sandbox.logs import last_lines

Frame = dict[str, Any]
# What to call for each event, by the event's name.
Handlers = Mapping[str, Callable[[Frame], object]]


@dataclass
class Pending:
    """A request that may not have its answer yet."""

    id: int
    op: str = ""
    # Empty until the answer comes. It then has one of `reply`, `refused`, `error` and `crashed`.
    frame: Frame = field(default_factory=dict)
    # When the answer came, by `time.monotonic`.
    received: float = 0


class Connection:
    """Sends requests to one guest program, and reads its answers and events on a background thread.

    Args:
        channel: The program's standard streams.
        title: What error messages call the program, such as "the sandbox".
        stderr_tail: Returns the end of the program's stderr, for error messages.
        handlers: They run on the background thread, so they must not wait for an answer.
        on_end: Called on that thread when the connection has ended, for any reason.
    """

    def __init__(
        self,
        channel: Channel,
        title: str,
        stderr_tail: Callable[[], str],
        handlers: Handlers | None = None,
        on_end: Callable[[], None] = lambda: None,
    ) -> None:
        self._channel, self._title, self._stderr_tail = channel, title, stderr_tail
        self._ids = itertools.count(1)
        self._pending: dict[int, Pending] = {}
        self._news = threading.Event()
        # Why the connection has ended: a cause in words, or the error that a handler raised.
        self._failure: str | ShellproofError | None = None
        self._reader = threading.Thread(target=self._read, args=(handlers or {}, on_end), daemon=True)
        self._reader.start()

    def ask(self, op: str, seconds: float, /, **fields: Any) -> Frame:
        """Sends a request, and returns its reply. It raises what `reply` raises."""
        return self.reply(self.request(self.reserve(), op, **fields), seconds)

    def reserve(self) -> Pending:
        """Takes an id before the request is sent, so that the caller can get ready for that request's events."""
        pending = Pending(next(self._ids))
        self._pending[pending.id] = pending
        return pending

    def request(self, pending: Pending, op: str, /, **fields: Any) -> Pending:
        """Sends a request without waiting for the answer. Raises LabError if the program has gone."""
        pending.op = op
        try:
            self._channel.send({"id": pending.id, "op": op, **fields})
        except (OSError, ValueError) as error:
            # The reading thread usually knows the real cause.
            self.join()
            raise self._lost(f"can't write to it ({error})") from None
        return pending

    def notify(self, event: Frame) -> None:
        """Sends an event. If the program has gone, the event is dropped, and the next request reports the loss."""
        with contextlib.suppress(OSError, ValueError):
            self._channel.send(event)

    def reply(self, pending: Pending, seconds: float) -> Frame:
        """Waits for the answer to a request, and returns its reply.

        Raises:
            InputError: The program refused, for a reason that the user can put right.
            LabError: The program failed, ended, or didn't answer within `seconds`.
        """
        deadline = time.monotonic() + seconds
        while not (pending.frame or self._failure or time.monotonic() > deadline):
            self._news.wait(0.1)
            self._news.clear()
        if not pending.frame:
            raise self._lost(f"it didn't answer {pending.op!r} within {seconds:g} s")
        if "refused" in pending.frame:
            raise InputError(pending.frame["refused"])
        if "error" in pending.frame:
            raise LabError(f"In {self._title}, {pending.op!r} failed: {pending.frame['error']}")
        return dict(pending.frame["reply"])

    def wait_for_news(self, seconds: float) -> None:
        """Sleeps, but returns early when an answer comes. Raises LabError once the connection has ended."""
        self._news.wait(seconds)
        self._news.clear()
        if self._failure:
            raise self._lost()

    def join(self) -> None:
        """After the program has ended, waits until its last events are handled."""
        self._reader.join(5)

    def _lost(self, cause: str = "") -> ShellproofError:
        """Only the caller's thread may use this: at a normal end, stderr is closed while the reader still runs."""
        if isinstance(self._failure, ShellproofError):
            return self._failure
        cause = self._failure or cause
        stderr = last_lines(self._stderr_tail())
        return LabError(f"Lost {self._title}: {cause}." + (f" Its stderr ends:\n{stderr}" if stderr else ""))

    def _read(self, handlers: Handlers, on_end: Callable[[], None]) -> None:
        try:
            for answer in self._channel.frames(handlers):
                pending = self._pending.pop(answer["id"])
                pending.received, pending.frame = time.monotonic(), answer
                self._news.set()
            self._failure = "the connection closed"
        except ShellproofError as error:
            self._failure = error
        except (WireError, OSError) as error:
            self._failure = str(error) or type(error).__name__
        except Exception as error:
            self._failure = f"it sent a frame that makes no sense ({type(error).__name__}: {error})"
        self._news.set()
        on_end()
