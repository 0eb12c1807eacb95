"""Keeps the end of what an agent prints to stderr, where it may say why it ends without telling its model."""

import os
import re
import threading
from typing import IO

KEPT_BYTES = 8192
# A leaked child may hold the pipe open, so its end may never come.
DRAIN_SECONDS = 2
COLOUR = re.compile(r"\x1b\[[\d;]*m")


class LastWords:
    """Everything still goes on to our own stderr, and so into the bundle's log."""

    def __init__(self, stderr: IO[bytes]) -> None:
        self._tail = b""
        self._relay = threading.Thread(target=self._pass_on, args=(stderr,), daemon=True)
        self._relay.start()

    def read(self) -> str:
        """Call this when the agent has ended."""
        self._relay.join(DRAIN_SECONDS)
        return COLOUR.sub("", self._tail.decode(errors="replace")).strip()

    def _pass_on(self, stderr: IO[bytes]) -> None:
        with stderr:
            while piece := os.read(stderr.fileno(), KEPT_BYTES):
                self._tail = (self._tail + piece)[-KEPT_BYTES:]
                os.write(2, piece)
