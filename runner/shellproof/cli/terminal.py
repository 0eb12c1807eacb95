"""Printing. Whatever is printed here has its control characters spelt out."""

import os
import sys
from collections.abc import Sequence
from typing import TextIO

from shellproof.files.escape import one_line, visible

_COLOURS = {"pass": "32", "fail": "1;31", "error": "1;35", "unsupported": "33", "dim": "2", "bold": "1"}


def paint(text: str, style: str, stream: TextIO) -> str:
    plain = not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if plain else f"\x1b[{_COLOURS[style]}m{text}\x1b[0m"


def say(text: str = "", stream: TextIO | None = None) -> None:
    write(visible(text), stream or sys.stdout)


def write(safe_text: str, stream: TextIO) -> None:
    """For text that is already escaped, and may hold our own colours. One write, so that threads don't interleave."""
    stream.write(safe_text + "\n")
    stream.flush()


def announce(news: str) -> None:
    say(news, sys.stderr)


def complain(message: str) -> None:
    write(f"{paint('error:', 'fail', sys.stderr)} {visible(message)}", sys.stderr)


def table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header, and the last column isn't padded."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(len(row[column]) for row in cells) for column in range(len(cells[0]) - 1)]
    for number, row in enumerate(cells):
        line = "  ".join([*(cell.ljust(width) for cell, width in zip(row, widths, strict=False)), row[-1]]).rstrip()
        write(line if number else paint(line, "bold", sys.stdout), sys.stdout)
