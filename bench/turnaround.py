"""A whole `shellproof run` beside a bare `docker run`, with warm images: medians of interleaved rounds."""

import statistics
import sys
import tempfile
from collections.abc import Iterator

from bench.figures import SHELLPROOF, Figure, timed
from shellproof.adapters.loading import load_adapter
from shellproof.sandbox.choice import Installer
from shellproof.shell.fixtures.loading import select_fixtures

ROUNDS = 15
# The least that a Python program must do to run a container and see it gone.
EMPTY_RUN = """
import docker, sys
api = docker.from_env().api
container = api.create_container(sys.argv[1], "true", network_disabled=True, host_config={"Init": True})
api.start(container), api.wait(container), api.remove_container(container)
"""


def measure() -> Iterator[Figure]:
    image = Installer("docker", print).install(load_adapter("reference")).image
    with tempfile.TemporaryDirectory() as out:
        run = [SHELLPROOF, "run", "-a", "reference", "--sandbox", "docker", "--out", out]
        bare_run = ["docker", "run", "--rm", "--init", "--network", "none", str(image), "true"]
        fixtures = len(select_fixtures((), "core"))
        commands = [
            bare_run,
            [*run, "output-before-exit"],
            run,
            [SHELLPROOF, "probe", "-a", "reference", "--sandbox", "docker", "--out", out, "echo ok"],
            [sys.executable, "-c", EMPTY_RUN, str(image)],
            ["sh", "-c", f'for n in $(seq {fixtures}); do "$@" & done; wait', "sh", *bare_run],
        ]
        # The first round warms the caches, and doesn't count.
        rounds = [[timed(command) for command in commands] for _ in range(1 + ROUNDS)][1:]
    medians = (statistics.median(each.seconds for each in runs) for runs in zip(*rounds, strict=True))
    bare, one, suite, probe, empty, as_many = medians
    yield Figure("bare docker run", bare, "s")
    yield Figure("one fixture, with its bundle", one, "s")
    yield Figure("the core suite", suite, "s")
    yield Figure("a passing probe", probe, "s")
    # Without the plain shell, a probe takes as long as one fixture.
    yield Figure("a passing probe / one fixture", probe / one, "times", 1.5)
    yield Figure("one fixture / bare", one / bare, "times", 2.75)
    yield Figure("the core suite / bare", suite / bare, "times", 11)
    yield Figure("an empty container, from Python with the Docker SDK / bare", empty / bare, "times")
    yield Figure(f"{fixtures} bare runs side by side / bare", as_many / bare, "times")
    yield Figure("peak memory of the host process", max(each[2].peak_mb for each in rounds), "MB", 150)
