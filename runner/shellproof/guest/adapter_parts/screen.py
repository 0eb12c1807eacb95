"""Turns what a program writes to its terminal into the text that a user would see.

This is the only module of the guest that needs more than the standard library. The host copies pyte into the sandbox
for the adapters that have a terminal interface.
"""

import contextlib
import re
from collections.abc import Callable

import pyte

# pyte doesn't know these sequences, and would print parts of them or raise. None of them changes the text.
_IGNORED = re.compile(
    r"""\x1b(?:
        \[[\d;:]*m                      # colours and styles
      | \[[<=>][\d;:]*[ -/]*[@-~]       # keyboard modes and extended queries
      | \[\?[\d;]*[^\d;hl$]             # private queries
      | \[\??[\d;]*[ -/]+[@-~]          # cursor shapes and mode queries
      | [\]P_^][^\x07\x1b]*(?:\x07|\x1b\\)  # titles, links, pictures and device strings
    )""",
    re.VERBOSE,
)
# A read may end in the middle of a sequence.
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]?|[\]P_^][^\x07\x1b]{0,65536}\x1b?)?\Z")
# pyte has one screen. Clearing it at each switch leaves what a full-screen program draws, and nothing older.
_SWITCH_OF_SCREENS = re.compile(r"\x1b\[\?1049[hl]")
_CONTROL_SEQUENCE = re.compile(r"(\x1b\[[0-?]*[@-~])")
_CLEAR = "\x1b[2J\x1b[H"


class _Display(pyte.Screen):
    def __init__(self, columns: int, rows: int, reply: Callable[[str], None]) -> None:
        super().__init__(columns, rows)
        self._reply = reply
        self.scrolled_away: list[str] = []

    def write_process_input(self, data: str) -> None:
        self._reply(data)

    def row(self, number: int) -> str:
        cells = self.buffer[number]
        return "".join(cells[column].data for column in range(max(cells, default=-1) + 1)).rstrip()

    def index(self) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        if self.cursor.y == bottom:
            self.scrolled_away.append(self.row(top))
        super().index()

    def scroll_up(self, count: int = 1, *_: int) -> None:
        self._scroll(count, self.margins.bottom if self.margins else self.lines - 1, self.index)

    def scroll_down(self, count: int = 1, *_: int) -> None:
        self._scroll(count, self.margins.top if self.margins else 0, self.reverse_index)

    def _scroll(self, count: int, edge: int, step: Callable[[], None]) -> None:
        row, self.cursor.y = self.cursor.y, edge
        for _ in range(min(count or 1, self.lines)):
            step()
        self.cursor.y = row


class _Parser(pyte.Stream):
    csi = pyte.Stream.csi | {"S": "scroll_up", "T": "scroll_down", "s": "save_cursor", "u": "restore_cursor"}


class Screen:
    """A terminal emulator. `reply` gets its answers to a program's queries, without which some programs never start."""

    def __init__(self, columns: int, rows: int, reply: Callable[[str], None]) -> None:
        self._display = _Display(columns, rows, reply)
        self._parser = _Parser(self._display)
        self._rows = [""] * rows
        self._unfinished = ""

    @property
    def text(self) -> str:
        """What the screen shows, without empty rows above and below."""
        return "\n".join(self._rows).strip("\n")

    def feed(self, output: str) -> list[str]:
        """Draws a piece of a program's output.

        Returns:
            The rows that it changed, after those that it scrolled off the top.
        """
        output = self._unfinished + output
        end = unfinished.start() if (unfinished := _UNFINISHED.search(output)) else len(output)
        self._unfinished = output[end:]
        for piece in _CONTROL_SEQUENCE.split(_SWITCH_OF_SCREENS.sub(_CLEAR, _IGNORED.sub("", output[:end]))):
            # pyte raises on a sequence with more arguments than it expects. A real terminal skips that sequence.
            with contextlib.suppress(TypeError, ValueError, UnboundLocalError):
                self._parser.feed(piece)
        display = self._display
        changed, display.scrolled_away = display.scrolled_away, []
        for number in sorted(display.dirty.intersection(range(display.lines))):
            if (row := display.row(number)) != self._rows[number]:
                self._rows[number] = row
                changed.append(row)
        display.dirty.clear()
        return [row for row in changed if row]
