"""Carries events to a sink on a thread of its own, so that the sink can't touch a run."""

import collections
import logging
import threading
from dataclasses import dataclass
from typing import Literal

from shellproof.shell.sink import (
    CommandEnded,
    CommandRef,
    CommandStarted,
    OutputLine,
    OutputSkipped,
    ProcessesChanged,
    Sink,
)

BACKLOG_CHARACTERS = 8 * 1024 * 1024
LONGEST_LINE = 64 * 1024
# What a queued item costs beyond its text, so that a flood of tiny pieces is bounded too.
ITEM_COST = 200

Stream = Literal["stdout", "stderr", "merged"]


@dataclass(frozen=True)
class Piece:
    """Output that isn't split into lines yet."""

    ref: CommandRef
    stream: Stream
    text: str


Item = CommandStarted | Piece | OutputSkipped | CommandEnded | ProcessesChanged


def _cost(item: Item) -> int:
    if isinstance(item, ProcessesChanged):
        return ITEM_COST * (1 + len(item.processes))
    return len(item.text) + ITEM_COST if isinstance(item, Piece) else 0


class SinkDispatcher:
    """Never blocks a sender. Under backlog the oldest output gives way; starts and ends never do."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._items: collections.deque[Item] = collections.deque()
        self._backlog = 0
        self._delivering = False
        self._changed = threading.Condition()
        self._partial_lines: dict[CommandRef, dict[Stream, str]] = {}
        self._complained = False
        self._closed = False
        threading.Thread(target=self._deliver_all, daemon=True, name="shellproof-sink").start()

    def put(self, item: Item) -> None:
        with self._changed:
            self._items.append(item)
            self._backlog += _cost(item)
            if self._backlog > BACKLOG_CHARACTERS:
                self._drop_oldest()
            self._changed.notify_all()

    def drain(self, seconds: float) -> bool:
        """Waits until everything is delivered. Delivery goes on in the background when this gives up."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._items and not self._delivering, seconds)

    def close(self) -> None:
        """Lets the thread end once everything is delivered."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _drop_oldest(self) -> None:
        kept: list[Item] = []
        skipped: dict[CommandRef, int] = {}
        while self._backlog > BACKLOG_CHARACTERS // 2:
            item = self._items.popleft()
            self._backlog -= _cost(item)
            if isinstance(item, Piece | OutputSkipped):
                lost = len(item.text) if isinstance(item, Piece) else item.characters
                if item.ref in skipped:
                    earlier = kept[skipped[item.ref]]
                    assert isinstance(earlier, OutputSkipped)
                    kept[skipped[item.ref]] = OutputSkipped(item.ref, earlier.characters + lost)
                else:
                    skipped[item.ref] = len(kept)
                    kept.append(OutputSkipped(item.ref, lost))
            elif not isinstance(item, ProcessesChanged):
                kept.append(item)
        self._items.extendleft(reversed(kept))

    def _deliver_all(self) -> None:
        while True:
            with self._changed:
                self._delivering = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._items or self._closed)
                if not self._items:
                    return
                item = self._items.popleft()
                self._backlog -= _cost(item)
                self._delivering = True
            self._deliver(item)

    def _deliver(self, item: Item) -> None:
        match item:
            case CommandStarted():
                self._call("on_start", item)
            case Piece():
                partial = self._partial_lines.setdefault(item.ref, {})
                *lines, rest = (partial.pop(item.stream, "") + item.text).split("\n")
                if len(rest) >= LONGEST_LINE:
                    lines.append(rest)
                elif rest:
                    partial[item.stream] = rest
                for line in lines:
                    self._call("on_output", OutputLine(item.ref, item.stream, line.removesuffix("\r")))
            case OutputSkipped() | CommandEnded():
                for stream, rest in self._partial_lines.pop(item.ref, {}).items():
                    self._call("on_output", OutputLine(item.ref, stream, rest))
                self._call("on_end" if isinstance(item, CommandEnded) else "on_skip", item)
            case ProcessesChanged():
                self._call("on_processes", item)

    def _call(self, method: str, event: object) -> None:
        try:
            getattr(self._sink, method)(event)
        except BaseException:
            if not self._complained:
                self._complained = True
                logging.getLogger("shellproof").warning("The sink raised; later faults aren't logged.", exc_info=True)
