"""Tells the user about a stage that takes long. A quick stage prints nothing."""

import contextlib
import threading
import time
from collections.abc import Iterator

from shellproof.sandbox.base import Announce

FIRST_SECONDS = 4.0
LATER_SECONDS = 15.0


@contextlib.contextmanager
def reporting(announce: Announce, stage: str) -> Iterator[None]:
    """Announces the stage and its time so far, again and again, until the `with` block ends."""
    done, began = threading.Event(), time.monotonic()

    def report() -> None:
        wait = FIRST_SECONDS
        while not done.wait(wait):
            announce(f"{stage} ({time.monotonic() - began:.0f} s so far)")
            wait = LATER_SECONDS

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        done.set()
