"""The statistics. The unit is the case: its repeats are averaged first, and never counted as independent."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from statistics import NormalDist

ALPHA = 0.05
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
# Beyond this much work, the exact test gives way to a seeded sample.
_MOST_EXACT_STEPS = 5_000_000


def rate_interval(rate: float, cases: int) -> tuple[float, float]:
    """Wilson's interval. A case's share of successes varies no more than one run does, so with repeats it errs wide."""
    centre = (rate + _Z**2 / (2 * cases)) / (1 + _Z**2 / cases)
    half = _Z * math.sqrt(rate * (1 - rate) / cases + _Z**2 / (4 * cases**2)) / (1 + _Z**2 / cases)
    return max(0.0, min(centre - half, rate)), min(1.0, max(centre + half, rate))


def difference_interval(differences: Sequence[Fraction]) -> tuple[float, float]:
    """Agresti and Min's interval for paired proportions, with fractions allowed for repeats.

    It adds two imagined cases: half a win, half a loss and a tie. So a few cases that agree can't look certain.
    """
    count = len(differences) + 2
    mean = float(sum(differences)) / count
    variance = (float(sum(each**2 for each in differences)) + 1) / count - mean**2
    half = _Z * math.sqrt(variance / count)
    return max(-1.0, mean - half), min(1.0, mean + half)


def sign_flip_p(differences: Sequence[Fraction]) -> float:
    """The two-sided paired permutation test. With one run for each case, it is McNemar's exact test."""
    scale = math.lcm(*(each.denominator for each in differences))
    steps = [int(each * scale) for each in differences if each]
    if not steps:
        return 1.0
    if len(steps) * min(sum(map(abs, steps)), 2 ** len(steps)) > _MOST_EXACT_STEPS:
        return _sampled_p([float(each) for each in differences])
    ways = Counter({0: 1})
    for step in steps:
        before, ways = ways, Counter()
        for total, count in before.items():
            ways[total + step] += count
            ways[total - step] += count
    observed = abs(sum(steps))
    return sum(count for total, count in ways.items() if abs(total) >= observed) / (1 << len(steps))


def _sampled_p(differences: list[float]) -> float:
    import numpy
    from scipy.stats import permutation_test

    seeded = {"random_state": numpy.random.default_rng(0)}
    result = permutation_test(  # type: ignore[call-overload]
        (differences,), numpy.sum, permutation_type="samples", n_resamples=49_999, batch=1000, **seeded
    )
    return float(result.pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusts for comparing several pairs of groups."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = min(1.0, max(floor, (len(p_values) - rank) * p_values[index]))
    return adjusted


def fewest_cases(comparisons: int) -> int:
    """With fewer, not even a win on every case would be significant."""
    return math.floor(math.log2(2 * comparisons / ALPHA)) + 1
