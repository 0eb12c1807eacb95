"""Adds up the time in which a sandbox wanted a CPU and got none, so that a slow machine doesn't pass for a hang."""

from shellproof.sandbox.base import Table

# Thread states are sampled and CPU time comes in ticks. This much spare CPU time is kept to even that out.
SMOOTHING_SECONDS = 0.5


class StarvationClock:
    def __init__(self) -> None:
        # It never goes back.
        self.seconds = 0.0
        self._balance = 0.0
        self._last: tuple[float, int] | None = None

    def update(self, now: float, table: Table) -> None:
        """Takes in one look. The time since the last one counts as wanted if any process is ready to run now."""
        if self._last:
            wanted = (now - self._last[0]) * any(process.state in "RD" for process in table.processes)
            used = max(0, table.ticks - self._last[1]) / 100
            self._balance = max(self._balance + wanted - used, -SMOOTHING_SECONDS)
            if self._balance > 0:
                self.seconds, self._balance = self.seconds + self._balance, 0.0
        self._last = now, table.ticks
