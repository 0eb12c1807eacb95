"""A log of 50 calls, of which two together leak a process on pydantic, is probed and shrunk."""

import tempfile
import time
from collections.abc import Iterator

from bench.figures import Figure
from bench.ordinary import SESSIONS
from shellproof.api import Lab
from shellproof.shell.logs.reading import LoggedCall, SessionLog

WRITES = "printf 'setsid sleep 600 &\\nwait\\n' > serve.sh"
RUNS = "sh serve.sh"


def measure() -> Iterator[Figure]:
    commands = [*SESSIONS["pipelines"], *SESSIONS["files"]][:48]
    commands.insert(11, WRITES)
    commands.insert(38, RUNS)
    calls = tuple(LoggedCall(command, 10, batch=number) for number, command in enumerate(commands))
    with tempfile.TemporaryDirectory() as out:
        lab = Lab(out=out, sandbox="docker")
        # The image is built before the clock starts.
        lab.probe(["true"], "pydantic")
        began = time.monotonic()
        [probe] = lab.probe_log(SessionLog("pydantic", None, None, calls, ()), shrink=True)
    kept = probe.shrunk.commands if probe.shrunk else commands
    print(f"  {kept}")
    yield Figure("commands that are left", len(kept), "", 2)
    yield Figure("the probe and its shrinking", time.monotonic() - began, "s", 120)
