"""One real leak (stop-detached-server on pydantic) found by hand, with Bats and with shellproof. Typing isn't timed."""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.figures import SHELLPROOF, Figure, timed
from shellproof.adapters.loading import load_adapter
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.engine.ownership import container_labels
from shellproof.sandbox.images.chain import Recipe, adapter_image, ensure_image, harness_recipe
from shellproof.sandbox.images.staging import read_tree
from shellproof.shell.fixtures.loading import shipped_fixture_paths

FIXTURE = "stop-detached-server"
SCRIPTS = Path(__file__).with_name("by_hand_scripts")
ROUNDS = 3
DOCKERFILE = b"""ARG BASE
FROM ${BASE}
RUN apt-get update && apt-get install -y --no-install-recommends bats lsof && rm -rf /var/lib/apt/lists/*
COPY scripts /scripts
"""


def lines(*paths: Path) -> int:
    """Those that are neither blank nor a comment."""
    stripped = (line.strip() for path in paths for line in path.read_text().splitlines())
    return sum(bool(line) and not line.startswith(("#", '"""')) for line in stripped)


def seconds_inside(image: str, command: str, proof: str) -> float:
    """The container only keeps the leak off this machine. People would use none, so the clock runs inside it."""
    labels = [f"--label={name}={value}" for name, value in container_labels().items()]
    docker = ["docker", "run", "--rm", "--init", "--network=none", "--user=1000:1000", "--workdir=/sandbox/work"]
    output = timed([*docker, *labels, image, "bash", "-c", f"TIMEFORMAT=%R; {{ time {command}; }} 2>&1; true"]).stdout
    if proof not in output:
        sys.exit(f"`{command}` didn't show the leak:\n{output}")
    return float(output.split()[-1])


def measure() -> Iterator[Figure]:
    engine, adapter = Engine(), load_adapter("pydantic")
    adapter_image(engine, adapter, print)
    recipe = Recipe("by-hand", DOCKERFILE, harness_recipe(adapter), read_tree(SCRIPTS, "scripts"), "Bats and lsof")
    image = ensure_image(engine, recipe, print)
    with tempfile.TemporaryDirectory() as out:
        run = [SHELLPROOF, "run", FIXTURE, "-a", "pydantic", "--sandbox", "docker", "--out", out]
        rounds = [
            (
                seconds_inside(image, "bash /scripts/manual.sh", "8123 (LISTEN)"),
                seconds_inside(image, f"bats /scripts/{FIXTURE}.bats", '`[ -z "$(listener)" ]\' failed'),
                timed(run, statuses=(1,)).seconds,
            )
            for _ in range(ROUNDS)
        ]
    manual, bats, lab = (statistics.median(column) for column in zip(*rounds, strict=True))
    repro = SCRIPTS / "repro.py"
    yield Figure("by hand: commands to type", lines(SCRIPTS / "manual.sh"), "")
    yield Figure("by hand: the repro script", lines(repro), "lines")
    yield Figure("by hand: until the raw facts are on screen", manual, "s")
    yield Figure("Bats: the test and the repro script", lines(SCRIPTS / f"{FIXTURE}.bats", repro), "lines")
    yield Figure("Bats: until the failure is on screen", bats, "s")
    yield Figure("shellproof: the fixture, for every harness", lines(shipped_fixture_paths()[FIXTURE]), "lines")
    yield Figure("shellproof: the adapter, for every fixture", lines(*adapter.folder.glob("*.py")), "lines")
    yield Figure("shellproof: until a report and a bundle are written", lab, "s")
