"""Verdicts with the CPUs four times oversubscribed: 20 repeats of the core suite on a good and a broken runner."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from bench.figures import ROOT, SHELLPROOF, Figure, timed

REPEATS = 20
SPINNERS_PER_CORE = 4
# It ends by itself if the benchmark is killed.
SPIN = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(100_000))"
MUST_FAIL = {
    "reference": set(),
    f"{ROOT}/tests/runners/broken+kills-only-shell": {"timeout-process-tree", "background-server-lifecycle"},
}


def measure() -> Iterator[Figure]:
    for adapter, failing in MUST_FAIL.items():
        timed([SHELLPROOF, "build", "-a", adapter, "--sandbox", "docker"])
        spinners = [
            subprocess.Popen([sys.executable, "-c", SPIN]) for _ in range(SPINNERS_PER_CORE * (os.cpu_count() or 1))
        ]
        try:
            with tempfile.TemporaryDirectory() as out:
                options = ["--repeat", str(REPEATS), "--sandbox", "docker", "--out", out, "--json"]
                run = timed([SHELLPROOF, "run", "-a", adapter, *options], statuses=(0, 1, 3))
        finally:
            for spinner in spinners:
                spinner.kill()
                spinner.wait()
        results = [each for each in json.loads(run.stdout)["results"] if each["verdict"] != "unsupported"]
        wrong = sum(each["verdict"] == ("pass" if each["fixture"] in failing else "fail") for each in results)
        name = results[0]["adapter"]
        yield Figure(f"{name}: wrong verdicts of {len(results)}", wrong, "", 0)
        yield Figure(f"{name}: errors (no verdict)", sum(each["verdict"] == "error" for each in results), "")
        yield Figure(f"{name}: time", run.seconds, "s")
