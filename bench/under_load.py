"""Verdicts of the core suite on good and broken runners: with busy CPUs, and with the host or a container paused."""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from bench.figures import ROOT, SHELLPROOF, Figure, timed
from bench.runner_variants import with_defect, write_variants
from shellproof.sandbox.engine.client import RUN_LABEL, Engine
from shellproof.sandbox.engine.ownership import OWNER_LABEL

REPEATS_WHEN_BUSY, REPEATS_WHEN_PAUSED = 10, 20
SPINNERS_PER_CORE = 4
# It ends by itself if the benchmark is killed.
SPIN = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(100_000))"
# From too short to count as a pause, to longer than every watchdog.
PAUSE_SECONDS = (0.3, 0.8, 1.5, 3, 7, 20)
SECONDS_BETWEEN_PAUSES = (3, 14)
MUST_FAIL = {
    "reference": set(),
    f"{ROOT}/tests/runners/broken+kills-only-shell": {"timeout-process-tree", "background-server-lifecycle"},
}


@contextlib.contextmanager
def busy_cpus() -> Iterator[None]:
    spinners = [
        subprocess.Popen([sys.executable, "-c", SPIN]) for _ in range(SPINNERS_PER_CORE * (os.cpu_count() or 1))
    ]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def pause_host(lab: "subprocess.Popen[bytes]", seconds: float) -> None:
    lab.send_signal(signal.SIGSTOP)
    try:
        time.sleep(seconds)
    finally:
        lab.send_signal(signal.SIGCONT)


def pause_containers(lab: "subprocess.Popen[bytes]", seconds: float) -> None:
    """Only those of this run. One that ends meanwhile can't be paused, and that is fine."""
    running = Engine().api.containers(filters={"label": RUN_LABEL})
    own = [each["Id"] for each in running if each["Labels"].get(OWNER_LABEL, "").split(":")[1:2] == [str(lab.pid)]]
    subprocess.run(["docker", "pause", *own], capture_output=True)
    try:
        time.sleep(seconds)
    finally:
        subprocess.run(["docker", "unpause", *own], capture_output=True)


def run_core(adapter: str, repeats: int, chance: random.Random | None) -> list[dict[str, Any]]:
    """With `chance`, the lab or its containers are paused at random moments until the run is over."""
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryFile() as stdout:
        argv = [SHELLPROOF, "run", "-a", adapter, "--repeat", str(repeats), "--sandbox", "docker", "--out", out]
        with subprocess.Popen([*argv, "--json"], stdout=stdout, stderr=subprocess.DEVNULL) as lab:
            while chance and lab.poll() is None:
                try:
                    lab.wait(chance.uniform(*SECONDS_BETWEEN_PAUSES))
                except subprocess.TimeoutExpired:
                    chance.choice((pause_host, pause_containers))(lab, chance.choice(PAUSE_SECONDS))
        stdout.seek(0)
        return [each for each in json.load(stdout)["results"] if each["verdict"] != "unsupported"]


def figures(title: str, results: list[dict[str, Any]], failing: set[str]) -> Iterator[Figure]:
    name = results[0]["adapter"]
    wrong = [each for each in results if each["verdict"] == ("pass" if each["fixture"] in failing else "fail")]
    for each in wrong:
        print(f"    wrong: {each['fixture']}: {each['reason']}")
    yield Figure(f"{name}, {title}: wrong verdicts of {len(results)}", len(wrong), "", 0)
    yield Figure(f"{name}, {title}: errors (no verdict)", sum(each["verdict"] == "error" for each in results), "")


def write_late_runner(folder: Path) -> str:
    """A runner whose only fault is one of time, which load could hide. Returns its name for `-a`."""
    defects = yaml.safe_load((ROOT / "tests/runners/defects.yaml").read_text(encoding="utf-8"))
    write_variants(folder, {"fires-late": with_defect(defects["timeout-fires-late"]["edits"])})
    return f"{folder}+fires-late"


def measure() -> Iterator[Figure]:
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        late = {write_late_runner(Path(scratch, "adapter")): {"timeout-process-tree"}}
        for adapter, failing in (MUST_FAIL | late).items():
            timed([SHELLPROOF, "build", "-a", adapter, "--sandbox", "docker"])
            with busy_cpus():
                results = run_core(adapter, REPEATS_WHEN_BUSY, None)
            yield from figures("busy", results, failing)
            yield from figures("paused", run_core(adapter, REPEATS_WHEN_PAUSED, chance), failing)
