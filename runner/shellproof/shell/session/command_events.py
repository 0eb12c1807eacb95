"""Tells a sink about one command: one start, its output and one end, whatever the harness itself offers."""

import threading
from typing import Any

from shellproof.shell.history import Answered, EndReason, end_reason
from shellproof.shell.session.sink_dispatcher import Piece, SinkDispatcher
from shellproof.shell.sink import CommandEnded, CommandRef, CommandStarted, OutputSkipped


class CommandEvents:
    """Passes on the harness's live events where there are any, and otherwise works from its answers."""

    def __init__(
        self, dispatcher: SinkDispatcher, ref: CommandRef, command: str, cwd: str | None, omits_zero: bool
    ) -> None:
        self._dispatcher, self._ref, self._command, self._cwd = dispatcher, ref, command, cwd
        self._omits_zero = omits_zero
        self._started = self._ended = self._streamed = False
        self._sent_output = ""
        self._lock = threading.RLock()

    def start(self) -> None:
        with self._lock:
            if not self._started and not self._ended:
                self._started = True
                self._dispatcher.put(CommandStarted(self._ref, self._command, self._cwd))

    def process_seen(self, harness_has_events: bool) -> None:
        """The host may see a process before the harness's own event, which alone knows a sticky directory."""
        if self._cwd is not None or not harness_has_events:
            self.start()

    def live(self, frame: dict[str, Any]) -> None:
        with self._lock:
            if self._ended:
                return
            self._cwd = frame.get("cwd") or self._cwd
            self.start()
            if dropped := frame.get("dropped"):
                self._dispatcher.put(OutputSkipped(self._ref, dropped))
            if frame["kind"] == "output":
                self._streamed = True
                self._dispatcher.put(Piece(self._ref, frame["stream"], frame["text"]))
            elif frame["kind"] == "end":
                self.end(frame["exit_code"], end_reason(frame["exit_code"], frame["killed"]))

    def answered(self, answer: Answered, spawned: bool) -> None:
        with self._lock:
            if self._ended or answer.outcome in ("hung", "crashed"):
                return
            if answer.outcome == "refused" or not spawned:
                if answer.action in ("run", "start"):
                    self.end(None, "unknown")
                return
            self.start()
            # Some harnesses repeat a job's whole output in each answer.
            if not self._streamed and (news := answer.output.removeprefix(self._sent_output)):
                self._dispatcher.put(Piece(self._ref, "merged", news))
                self._sent_output = answer.output
            if answer.outcome != "still-running":
                self.end(answer.exit_code, self._reason(answer))

    def end(self, exit_code: int | None, reason: EndReason) -> None:
        with self._lock:
            if self._started and not self._ended:
                self._dispatcher.put(CommandEnded(self._ref, exit_code, reason))
            self._ended = True

    def _reason(self, answer: Answered) -> EndReason:
        killed = answer.outcome != "exited" or answer.signal is not None
        if answer.exit_code is None and not killed and (answer.failed or self._omits_zero):
            return "failed" if answer.failed else "succeeded"
        return end_reason(answer.exit_code, killed)
