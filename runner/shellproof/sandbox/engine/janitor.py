"""A small process beside the lab that removes the lab's containers if the lab is killed.

A started container goes away with the lab's process by itself. One that was only created would stay.
"""

import atexit
import contextlib
import subprocess
import sys
import threading
import time

from shellproof.errors import LabError
from shellproof.sandbox.engine.client import Engine, endpoint
from shellproof.sandbox.engine.ownership import sweep

# The engine may still be creating a container that the lab asked for just before it died.
PAUSES_BEFORE_SWEEPS = (0, 1, 4)
# It imports nothing unless its input ends without the lab's goodbye.
_PROGRAM = f"import sys\nif not sys.stdin.read(1):\n import {__name__} as janitor; janitor.clean_up()"

# The addresses of the engines that have a janitor.
_watched: set[str] = set()
_starting = threading.Lock()


def ensure_janitor() -> None:
    """Starts one for the engine that Docker's settings name, once. If that fails, the next run still sweeps."""
    with _starting, contextlib.suppress(OSError):
        if (address := endpoint()) not in _watched:
            # A session of its own, because a job's whole process group is often killed at once.
            janitor = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            _watched.add(address)
            atexit.register(janitor.communicate, b"bye")


def clean_up() -> None:
    for seconds in PAUSES_BEFORE_SWEEPS:
        time.sleep(seconds)
        with contextlib.suppress(LabError):
            sweep(Engine())
