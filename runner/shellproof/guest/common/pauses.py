"""Notices when this process stood still: a suspended laptop, a paused container, Ctrl-Z."""

import threading
import time

BEAT_SECONDS = 0.1


class PauseMeter:
    """A thread that wakes ten times a second. A long gap between two wakes is a pause."""

    def __init__(self) -> None:
        self._longest = 0.0
        self._last = time.monotonic(), time.time()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._beat_until_closed, daemon=True, name="shellproof-pauses").start()

    def take(self) -> float:
        """The longest gap, in seconds, since the last call."""
        # Just after a pause, the caller may be awake before the thread is.
        self._beat()
        with self._lock:
            longest, self._longest = self._longest, 0.0
        return longest

    def close(self) -> None:
        self._closed.set()

    def _beat_until_closed(self) -> None:
        while not self._closed.wait(BEAT_SECONDS):
            self._beat()

    def _beat(self) -> None:
        with self._lock:
            # The monotonic clock stops while a machine sleeps, so the wall clock is read too.
            before, self._last = self._last, (time.monotonic(), time.time())
            self._longest = max(self._longest, self._last[0] - before[0], self._last[1] - before[1])
