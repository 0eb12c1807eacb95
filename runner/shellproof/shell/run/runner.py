"""Where the programs of a search run: on this machine, or on a cluster."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from shellproof.sandbox.base import Installed
from shellproof.shell.history import Event
from shellproof.shell.run.job import Job, run_job, try_hastily
from shellproof.shell.run.pool import default_slots
from shellproof.shell.verdicts.result import Bundle, Judgement


class Runner(Protocol):
    """Any thread may call these. A run raises Interrupted once `cancelled` is set."""

    def try_hastily(
        self, job: Job, cancelled: threading.Event, asks_again: bool = True
    ) -> tuple[Judgement, Sequence[Event]]: ...

    def run_job(self, job: Job, out: Path, cancelled: threading.Event) -> Bundle: ...

    def slots(self, installed: Installed) -> int:
        """How many light fixtures can run at once."""


class ThisMachine:
    try_hastily = staticmethod(try_hastily)
    run_job = staticmethod(run_job)

    def slots(self, installed: Installed) -> int:
        return default_slots(installed.capacity())
