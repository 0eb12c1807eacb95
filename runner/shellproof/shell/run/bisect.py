"""Finds the published version at which a fixture's verdict changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from shellproof.errors import InputError, LabError, suggestion
from shellproof.shell.verdicts.cell import version_order
from shellproof.shell.verdicts.result import Result


@dataclass(frozen=True)
class Trial:
    version: str
    verdict: Literal["pass", "fail", "skipped"]
    reason: str
    bundle: str = ""


@dataclass(frozen=True)
class Bisection:
    """`before` and `after` are the closest versions that ran and differ; `undecided` lie between them."""

    before: Trial
    after: Trial
    undecided: tuple[str, ...]
    trials: tuple[Trial, ...]

    @property
    def change(self) -> Literal["fixed", "broke", "none"]:
        if self.before.verdict == self.after.verdict:
            return "none"
        return "fixed" if self.after.verdict == "pass" else "broke"


def versions_between(published: Sequence[str], first: str, last: str) -> list[str]:
    """Oldest first, with both ends, which may be given in either order. `latest` is the newest."""
    ordered = sorted(set(published), key=version_order)
    orders = [version_order(version) for version in ordered]
    ends = []
    for end in (first, last):
        if end != "latest" and version_order(end) not in orders:
            hint = suggestion(end, ordered) or f" They go from {ordered[0]} to {ordered[-1]}."
            raise InputError(f"{end!r} isn't among the published releases.{hint}")
        ends.append(len(ordered) - 1 if end == "latest" else orders.index(version_order(end)))
    if ends[0] == ends[1]:
        raise InputError("--from and --to are the same version, so there is nothing to search.")
    return ordered[min(ends) : max(ends) + 1]


def trial_of(version: str, results: Sequence[Result], check: str | None) -> Trial:
    """One failure among repeats makes a version bad. An error or an `unsupported` makes it neither good nor bad."""
    outcomes = []
    for result in results:
        chosen = next((each for each in result.checks if each.id == check), None)
        if chosen and result.verdict != "error":
            outcomes.append((chosen.verdict if chosen.reached else "error", chosen.detail, result.bundle))
        else:
            outcomes.append((result.verdict, result.reason, result.bundle))
    verdict, reason, bundle = min(outcomes, key=lambda each: ("fail", "pass", "error", "unsupported").index(each[0]))
    if verdict == "pass" or verdict == "fail":
        return Trial(version, verdict, reason, bundle)
    return Trial(version, "skipped", f"{verdict}: {reason}", bundle)


def bisect(versions: Sequence[str], attempt: Callable[[str], Trial]) -> Bisection:
    """Tries each version at most once. Where the verdict changes several times, this finds one of the changes."""
    trials: dict[int, Trial] = {}

    def first_that_runs(positions: Sequence[int]) -> int | None:
        for position in positions:
            if position not in trials:
                trials[position] = attempt(versions[position])
            if trials[position].verdict != "skipped":
                return position
        return None

    low = first_that_runs(range(len(versions)))
    high = None if low is None else first_that_runs(range(len(versions) - 1, low, -1))
    if low is None or high is None:
        if all(trial.reason.startswith("unsupported: ") for trial in trials.values()):
            raise InputError(f"Nothing was judged: every version is {trials[0].reason}")
        raise LabError(f"Fewer than two of the {len(versions)} versions gave a verdict, so none can be compared.")
    while trials[low].verdict != trials[high].verdict:
        centre = (low + high) / 2
        middle = first_that_runs(sorted(range(low + 1, high), key=lambda position: abs(position - centre)))
        if middle is None:
            break
        low, high = (middle, high) if trials[middle].verdict == trials[low].verdict else (low, middle)
    undecided = tuple(versions[low + 1 : high]) if trials[low].verdict != trials[high].verdict else ()
    return Bisection(trials[low], trials[high], undecided, tuple(trials[position] for position in sorted(trials)))
