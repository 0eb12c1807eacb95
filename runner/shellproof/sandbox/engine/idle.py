"""Tells when this machine has CPU to spare."""

import time

SAMPLE_SECONDS = 0.4
BUSY_PERCENT = 80


class IdleMeter:
    def __init__(self) -> None:
        self._sampled: float | None = None

    def has_room(self) -> bool:
        """Whether the CPUs have room. It is true at most once a sample, so the next sample includes the new work."""
        # This takes 10 ms to import, and a run of one fixture never asks.
        import psutil

        previous, now = self._sampled, time.monotonic()
        if previous is not None and now - previous < SAMPLE_SECONDS:
            return False
        self._sampled = now
        return psutil.cpu_percent() < BUSY_PERCENT and previous is not None
