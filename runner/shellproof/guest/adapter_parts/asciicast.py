"""Records a terminal in the asciicast v2 format, which `asciinema play` shows."""

import json
import threading
import time
from collections.abc import Callable
from typing import Literal

# A bundle cuts a longer file in the middle of a line, and no player would open that.
MAX_CHARACTERS = 1_500_000


class Asciicast:
    """Any thread may add events. `write` appends to the file."""

    def __init__(self, columns: int, rows: int, term: str, write: Callable[[str], None]) -> None:
        self._write = write
        self._began = time.monotonic()
        self._room = MAX_CHARACTERS
        self._lock = threading.Lock()
        write(json.dumps({"version": 2, "width": columns, "height": rows, "env": {"TERM": term}}) + "\n")

    def add(self, kind: Literal["o", "i", "m"], text: str) -> None:
        """Adds output (`o`), keys (`i`) or a marker (`m`)."""
        with self._lock:
            if self._room <= 0:
                return
            seconds = round(time.monotonic() - self._began, 3)
            line = json.dumps([seconds, kind, text], ensure_ascii=False) + "\n"
            self._room -= len(line)
            if self._room <= 0:
                line = json.dumps([seconds, "m", "The recording reached its size limit here."]) + "\n"
            self._write(line)
