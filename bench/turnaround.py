"""A whole `shellproof run` beside a bare `docker run`, with warm images: medians of interleaved rounds."""

import statistics
import tempfile
from collections.abc import Iterator

from bench.figures import SHELLPROOF, Figure, timed
from shellproof.adapters.loading import load_adapter
from shellproof.sandbox.choice import Installer

ROUNDS = 15


def measure() -> Iterator[Figure]:
    image = Installer("docker", print).install(load_adapter("reference")).image
    with tempfile.TemporaryDirectory() as out:
        run = [SHELLPROOF, "run", "-a", "reference", "--sandbox", "docker", "--out", out]
        commands = [
            ["docker", "run", "--rm", "--init", "--network", "none", str(image), "true"],
            [*run, "output-before-exit"],
            run,
            [SHELLPROOF, "probe", "-a", "reference", "--sandbox", "docker", "--out", out, "echo ok"],
        ]
        # The first round warms the caches, and doesn't count.
        rounds = [[timed(command) for command in commands] for _ in range(1 + ROUNDS)][1:]
    bare, one, suite, probe = (statistics.median(each[index].seconds for each in rounds) for index in range(4))
    yield Figure("bare docker run", bare, "s")
    yield Figure("one fixture, with its bundle", one, "s")
    yield Figure("the core suite", suite, "s")
    yield Figure("a passing probe", probe, "s")
    # Without the plain shell, a probe takes as long as one fixture.
    yield Figure("a passing probe / one fixture", probe / one, "times", 1.5)
    yield Figure("one fixture / bare", one / bare, "times", 2.75)
    yield Figure("the core suite / bare", suite / bare, "times", 11)
    yield Figure("peak memory of the host process", max(each[2].peak_mb for each in rounds), "MB", 150)
