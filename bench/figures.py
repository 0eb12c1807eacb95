"""What a benchmark returns, and ways to measure."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHELLPROOF = str(Path(sys.executable).with_name("shellproof"))


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    # The most that is acceptable; None for a figure that is only reported.
    limit: float | None = None


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float
    stdout: str


def timed(argv: Sequence[str | Path], statuses: Sequence[int] = (0,)) -> Measured:
    """Runs a command to its end. Any other exit status means that the measurement is worthless."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode not in statuses:
            sys.exit(f"{argv} ended with status {process.returncode}:\n{stdout.read()[-2000:]}{stderr.read()[-2000:]}")
        return Measured(seconds, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024), stdout.read())
