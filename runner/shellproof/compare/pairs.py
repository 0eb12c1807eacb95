"""Compares groups two by two, over the cases that both ran, and says what that shows."""

import itertools
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from shellproof.compare import inference
from shellproof.compare.formats import points


class Pair(Struct, frozen=True, kw_only=True):
    group: str
    against: str
    cases: int
    better: int
    worse: int
    difference: float | None
    interval: tuple[float, float] | None
    p: float
    adjusted_p: float = 1.0
    winner: str | None = None
    too_small: bool = False
    finding: str = ""


def rates_by_case(outcomes: Iterable[tuple[str, bool]]) -> dict[str, Fraction]:
    """Each case's share of successes, from one (case, success) for each run."""
    by_case: dict[str, list[bool]] = defaultdict(list)
    for case, success in outcomes:
        by_case[case].append(success)
    return {case: Fraction(sum(each), len(each)) for case, each in by_case.items()}


def compare_pairs(
    rates: Mapping[str, Mapping[str, Fraction]], left_out: Collection[str] = (), unit: str = "case"
) -> list[Pair]:
    """Tests each group against every group before it.

    Args:
        rates: For each group, its share of successes on each case.
        left_out: Cases whose runs aren't alike enough to be paired.
        unit: What the findings call a case.

    Returns:
        The pairs, with p values that allow for how many pairs there are.
    """
    pairs = []
    for against, group in itertools.combinations(rates, 2):
        shared = sorted((rates[group].keys() & rates[against].keys()) - set(left_out))
        differences = [rates[group][case] - rates[against][case] for case in shared]
        pairs.append(
            Pair(
                group=group,
                against=against,
                cases=len(shared),
                better=sum(each > 0 for each in differences),
                worse=sum(each < 0 for each in differences),
                difference=float(statistics.mean(differences)) if shared else None,
                interval=inference.difference_interval(differences) if shared else None,
                p=inference.sign_flip_p(differences),
            )
        )
    concluded = []
    for pair, adjusted in zip(pairs, inference.holm([pair.p for pair in pairs]), strict=True):
        winner = (pair.group if (pair.difference or 0) > 0 else pair.against) if adjusted < inference.ALPHA else None
        needed = inference.fewest_cases(len(pairs))
        done = replace(pair, adjusted_p=adjusted, winner=winner, too_small=winner is None and pair.cases < needed)
        concluded.append(replace(done, finding=pair_sentence(done, needed, unit)))
    return concluded


def pair_sentence(pair: Pair, needed: int, unit: str = "case") -> str:
    """What a pair shows, in words. `needed` is the fewest cases that could show a winner."""
    if pair.difference is None or pair.interval is None:
        return f"{pair.group} and {pair.against} have no comparable {unit} in common."
    if pair.winner:
        loser = pair.against if pair.winner == pair.group else pair.group
        size = round(100 * abs(pair.difference))
        return f"{pair.winner} beats {loser} by {size} points on {pair.cases} {unit}s (p = {pair.adjusted_p:.2g})."
    if pair.too_small:
        return (
            f"The sample is too small to tell {pair.group} from {pair.against}: they share {pair.cases} "
            f"{unit}{'s' * (pair.cases != 1)}, and a winner needs at least {needed}. Repeats don't replace {unit}s."
        )
    low, high = pair.interval
    if low > 0 or high < 0:
        return (
            f"{pair.group} is {points(pair.difference)} points from {pair.against} on {pair.cases} {unit}s, but the "
            f"sample is too small to rule out chance (p = {pair.adjusted_p:.2g})."
        )
    wide = " The sample is too small to rule out a large one." if max(-low, high) > 0.2 else ""
    return (
        f"No difference is shown between {pair.group} and {pair.against} on {pair.cases} {unit}s: "
        f"it may lie anywhere from {points(low)} to {points(high)} points.{wide}"
    )


def some_names(names: Sequence[str]) -> str:
    """The first three names, and how many more there are."""
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
