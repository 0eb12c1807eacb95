"""Counts the runs of each group, and adds up their measures."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Generic

from shellproof.compare import inference
from shellproof.compare.records import RunT


class Tally(Generic[RunT]):
    """The runs of one group. Every case weighs the same in its rate, however many repeats it has."""

    def __init__(self, runs: Iterable[RunT]) -> None:
        self.runs = list(runs)
        self.judged = [run for run in self.runs if run.counts is not None]
        self.successes = sum(bool(run.counts) for run in self.judged)
        by_case: dict[str, list[bool]] = defaultdict(list)
        for run in self.judged:
            by_case[run.case].append(bool(run.counts))
        self.rates = {case: Fraction(sum(each), len(each)) for case, each in by_case.items()}
        self.rate = float(statistics.mean(self.rates.values())) if self.rates else None

    def interval(self, samples: int) -> tuple[float, float] | None:
        return None if self.rate is None else inference.rate_interval_if_possible(self.rate, samples)

    def per_success(self, measure: str) -> float | None:
        """It includes what the failed runs spent."""
        return total(self.judged, measure, per=self.successes)

    def lacks(self, groups: Mapping[str, "Tally[RunT]"]) -> list[str]:
        """The cases that are in the rate of another group, and not in this one's."""
        return sorted({case for other in groups.values() for case in other.rates} - self.rates.keys())


def total(runs: Sequence[object], measure: str, per: int = 1) -> float | None:
    """Unknown unless every run has the measure, since a sum with gaps would flatter the group."""
    values = [getattr(run, measure) for run in runs]
    return float(sum(values)) / per if values and per and None not in values else None
