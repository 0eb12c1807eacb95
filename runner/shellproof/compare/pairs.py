"""Compares groups two by two, over the cases that both ran, and says what that shows."""

import itertools
import statistics
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from shellproof.compare import inference
from shellproof.compare.formats import points
from shellproof.compare.records import Pair, RunT
from shellproof.compare.tally import Tally


def compare_pairs(groups: Mapping[str, Tally[RunT]], left_out: Collection[str], unit: str) -> list[Pair]:
    """Tests each group against every group before it.

    Args:
        groups: Each group's runs, by its name.
        left_out: Cases whose runs aren't alike enough to be paired.
        unit: What the findings call a case.

    Returns:
        The pairs, with p values that allow for how many pairs there are.
    """
    pairs, rates = [], {name: tally.rates for name, tally in groups.items()}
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
        concluded.append(replace(done, finding=_sentence(done, needed, unit)))
    return concluded


def _sentence(pair: Pair, needed: int, unit: str) -> str:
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
