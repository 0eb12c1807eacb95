"""`--follow`: the sink that prints commands, their output and the process tree as they happen."""

from typing import TextIO

from shellproof.cli.terminal import paint, write
from shellproof.files.escape import one_line
from shellproof.shell.report.processes import process_tree
from shellproof.shell.sink import (
    CommandEnded,
    CommandStarted,
    OutputLine,
    OutputSkipped,
    ProcessesChanged,
    RunRef,
    Sink,
)

_MARKS = {"stdout": "out|", "stderr": "err|", "merged": "   |"}


class Follower(Sink):
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._current: RunRef | None = None

    def on_start(self, event: CommandStarted) -> None:
        place = f"  (in {event.cwd})" if event.cwd else ""
        self._show(event.ref.run, f"$ {event.command}{place}", "bold")

    def on_output(self, event: OutputLine) -> None:
        self._show(event.ref.run, f"{_MARKS[event.stream]} {event.text}")

    def on_skip(self, event: OutputSkipped) -> None:
        self._show(event.ref.run, f"[{event.characters:,} characters skipped: the terminal fell behind]", "dim")

    def on_end(self, event: CommandEnded) -> None:
        status = "" if event.exit_code is None else f", exit code {event.exit_code}"
        self._show(event.ref.run, f"= {event.ref.step}: {event.reason}{status}", "bold")

    def on_processes(self, event: ProcessesChanged) -> None:
        for number, line in enumerate(process_tree(event.processes) or ["no processes"]):
            self._show(event.run, f"{'    ' if number else ' ps:'} {line}", "dim")

    def _show(self, run: RunRef, text: str, style: str | None = None) -> None:
        if run != self._current:
            self._current = run
            write(paint(one_line(f"--- {run.fixture} on {run.adapter}"), "dim", self._stream), self._stream)
        line = one_line(text, 2000)
        write(paint(line, style, self._stream) if style else line, self._stream)
