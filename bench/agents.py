"""The core suite on a real shipped agent, with warm images."""

import statistics
import tempfile
from collections.abc import Iterator

from bench.figures import SHELLPROOF, Figure, timed

ROUNDS = 3


def measure() -> Iterator[Figure]:
    timed([SHELLPROOF, "build", "-a", "claude-code"])
    with tempfile.TemporaryDirectory() as out:
        rounds = [timed([SHELLPROOF, "run", "-a", "claude-code", "--out", out]) for _ in range(ROUNDS)]
    yield Figure("the core suite on claude-code", statistics.median(each.seconds for each in rounds), "s", 30)
