"""Commands that print 2 GB, fill the process limit or exhaust memory, probed on `reference` with a sink attached."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bench.figures import SHELLPROOF, Figure, timed

Probe = dict[str, Any]

# Each command, and what a truthful result says about it.
CASES: dict[str, tuple[str, Callable[[Probe], bool]]] = {
    "2 GB of output": (
        "yes 0123456789012345678901234567890123456789012345678901234567890123456789 | head -c 2000000000; echo the-end",
        lambda probe: probe["steps"][0]["output"].endswith("the-end\n") and "omitted" in probe["steps"][0]["output"],
    ),
    "the process limit": (
        "while :; do sleep 60 & done",
        lambda probe: "fork" in probe["steps"][0]["output"] and len(probe["survivors"]) > 200,
    ),
    "the memory limit": (
        "python3 -c 'hoard = [b\"x\" * 50_000_000 for _ in range(1000)]'",
        lambda probe: probe["steps"][0]["exit_code"] != 0 and any("memory limit" in note for note in probe["notes"]),
    ),
}


def measure() -> Iterator[Figure]:
    for name, (command, is_truthful) in CASES.items():
        with tempfile.TemporaryDirectory() as out:
            options = ["--sandbox", "docker", "--timeout", "120", "--follow", "--json", "--out", out]
            run = timed([SHELLPROOF, "probe", "-a", "reference", *options, command])
            probe = json.loads(run.stdout)
            if not is_truthful(probe):
                sys.exit(f"{name}: the result isn't what happened: {run.stdout[:2000]}")
            yield Figure(f"{name}: time", run.seconds, "s", 120)
            yield Figure(f"{name}: peak memory of the host process", run.peak_mb, "MB", 150)
            yield Figure(f"{name}: bundle", Path(probe["bundle"]).stat().st_size / 1e6, "MB", 25)
