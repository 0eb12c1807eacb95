"""Watching commands as they run."""

from dataclasses import dataclass
from typing import Literal

from shellproof.sandbox.processes import Process
from shellproof.shell.history import EndReason


@dataclass(frozen=True)
class RunRef:
    """One sandbox. `id` differs between repeats and retries."""

    fixture: str
    adapter: str
    id: str


@dataclass(frozen=True)
class CommandRef:
    run: RunRef
    step: str
    number: int


@dataclass(frozen=True)
class CommandStarted:
    ref: CommandRef
    command: str
    # None where the harness keeps a sticky directory and doesn't say which.
    cwd: str | None


@dataclass(frozen=True)
class OutputLine:
    ref: CommandRef
    stream: Literal["stdout", "stderr", "merged"]
    # Without its line ending. A line over 64 K characters comes in pieces.
    text: str


@dataclass(frozen=True)
class OutputSkipped:
    """The sink fell behind, and this many of the oldest characters were let go rather than hold the command up."""

    ref: CommandRef
    characters: int


@dataclass(frozen=True)
class CommandEnded:
    ref: CommandRef
    exit_code: int | None
    reason: EndReason


@dataclass(frozen=True)
class ProcessesChanged:
    run: RunRef
    # The workload's live processes.
    processes: tuple[Process, ...]


class Sink:
    """Subclass this and override what you need.

    One background thread, named `shellproof-sink`, makes every call, in order and never two at once. It is not the
    thread that runs commands: a sink that raises or is slow changes no command and no verdict. Each command that
    starts a process gets one `on_start`, its lines, and one `on_end`; a command that starts none gets nothing.
    """

    def on_start(self, event: CommandStarted) -> None: ...

    def on_output(self, event: OutputLine) -> None: ...

    def on_skip(self, event: OutputSkipped) -> None: ...

    def on_end(self, event: CommandEnded) -> None: ...

    def on_processes(self, event: ProcessesChanged) -> None: ...
