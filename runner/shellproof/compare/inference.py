"""The statistics. The unit is the case: its repeats are averaged first, and never counted as independent."""

import importlib.util
import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from statistics import NormalDist

from shellproof.errors import LabError

ALPHA = 0.05
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
# Beyond this much work, the exact test gives way to a seeded sample.
_MOST_EXACT_STEPS = 5_000_000
INSTALL_HINT = "Run `pip install '.[compare]'` in shellproof's checkout."
NO_STATISTICS = f"The rates have no intervals, because scipy or statsmodels isn't installed. {INSTALL_HINT}"


def has_statistics() -> bool:
    """Whether the `compare` extra is installed. It takes seconds to load, so it is imported only where it is used."""
    return all(map(importlib.util.find_spec, ("scipy", "statsmodels")))


def rate_interval(rate: float, cases: int) -> tuple[float, float]:
    """Wilson's interval for a rate.

    Args:
        rate: The mean of the cases' shares of successes. A share varies no more than one run does, so with repeats
            the interval errs wide.
        cases: How many cases there are.

    Raises:
        LabError: The `compare` extra isn't installed.
    """
    if not has_statistics():
        raise LabError(NO_STATISTICS)
    from statsmodels.stats.proportion import proportion_confint  # type: ignore[import-untyped]

    # Repeats give fractions of a success, which scipy's `binomtest` refuses.
    low, high = proportion_confint(rate * cases, cases, ALPHA, method="wilson")
    return max(0.0, min(float(low), rate)), min(1.0, max(float(high), rate))


def rate_interval_if_possible(rate: float, cases: int) -> tuple[float, float] | None:
    """None without the extra. The rest of a comparison is still worth having, and its warnings say what is missing."""
    return rate_interval(rate, cases) if has_statistics() else None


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
    if not has_statistics():
        raise LabError(f"A comparison of this size needs the `compare` extra. {INSTALL_HINT}")
    import numpy
    from scipy.stats import permutation_test

    result = permutation_test(
        (differences,), numpy.sum, permutation_type="samples", n_resamples=49_999, batch=1000, rng=0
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
