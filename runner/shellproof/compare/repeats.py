"""What repeats of a case show: pass@k, that one of k runs succeeds, and pass^k, that all k do."""

import math
import statistics
from collections.abc import Callable, Sequence

from msgspec import Struct

from shellproof.compare.inference import rate_interval_if_possible

# Beyond this, only the largest k is given.
MOST_LISTED = 10

Interval = tuple[float, float] | None


class PassAtK(Struct, frozen=True, kw_only=True):
    k: int
    # The cases with at least k judged runs. Each weighs the same.
    cases: int
    pass_at_k: float
    pass_at_k_interval: Interval
    pass_all_k: float
    pass_all_k_interval: Interval


def pass_at_k(counts: Sequence[tuple[int, int]]) -> list[PassAtK]:
    """The unbiased estimates for each k. `counts` has each case's successes and judged runs."""
    runs = [judged for _, judged in counts] or [0]
    return [
        _estimate(counts, k) for k in sorted({*range(1, min(max(runs), MOST_LISTED) + 1), min(runs), max(runs)} - {0})
    ]


def _estimate(counts: Sequence[tuple[int, int]], k: int) -> PassAtK:
    enough = [(won, runs) for won, runs in counts if runs >= k]
    some = statistics.fmean(1 - math.comb(runs - won, k) / math.comb(runs, k) for won, runs in enough)
    every = statistics.fmean(math.comb(won, k) / math.comb(runs, k) for won, runs in enough)

    def interval(value: float, from_rate: Callable[[float], float]) -> Interval:
        if len(enough) > 1:
            return rate_interval_if_possible(value, len(enough))
        # With one case, the question is about that case alone, and its runs are the samples.
        ends = rate_interval_if_possible(enough[0][0] / enough[0][1], enough[0][1])
        return ends and (min(value, from_rate(ends[0])), max(value, from_rate(ends[1])))

    return PassAtK(
        k=k,
        cases=len(enough),
        pass_at_k=some,
        pass_at_k_interval=interval(some, lambda rate: 1 - (1 - rate) ** k),
        pass_all_k=every,
        pass_all_k_interval=interval(every, lambda rate: rate**k),
    )
