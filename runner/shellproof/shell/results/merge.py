"""Gathers the bundles of several folders into one run, and names what is missing or doubled."""

import collections
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from shellproof.errors import InputError, LabError
from shellproof.files.results import find_results
from shellproof.shell.fixtures.fixture import PROBE
from shellproof.shell.results.bundle import SUFFIX, find_bundles
from shellproof.shell.results.plan import Gaps, Slot, shard_of, slot_of
from shellproof.shell.results.plans import read_plans
from shellproof.shell.results.verify import examine
from shellproof.shell.verdicts.baseline import BaselineDiff
from shellproof.shell.verdicts.result import NOTHING_JUDGED, Bundle, Result, nothing_judged

T = TypeVar("T")


@dataclass(frozen=True)
class Merged(Generic[T]):
    results: list[Result]
    # What was drawn from each result's bundle, in the same order.
    drawn: list[T]
    gaps: Gaps

    def require_complete(self, comparison: BaselineDiff | None = None) -> None:
        """Raises unless these results are a whole run that judged something, or that a baseline expects not to."""
        if self.gaps.missing or self.gaps.doubled:
            raise LabError(
                f"The run isn't complete: {len(self.gaps.missing)} missing, {len(self.gaps.doubled)} doubled."
            )
        if errors := sum(result.verdict == "error" for result in self.results):
            raise LabError(f"The run isn't complete: {errors} result(s) are errors, which have no verdict.")
        if nothing_judged(self.results) and (comparison is None or comparison.surprises):
            raise InputError(NOTHING_JUDGED)


def merge(paths: Sequence[Path], draw: Callable[[Bundle], T]) -> Merged[T]:
    """One bundle is in memory at a time. A copy of a bundle counts once; two runs of one slot both count."""
    # Each file has its real path, and a short name that is safe to show on a shared page.
    files: dict[Path, tuple[Path, Path]] = {}
    planned: dict[Slot, str] = {}
    for path in paths:
        plans = read_plans(path)
        for plan in plans:
            for position, slot in enumerate(plan.slots):
                shard = f", in shard {shard_of(position, plan.shards)}/{plan.shards}" * (plan.shards > 1)
                planned[slot] = f"{slot}{shard}"
        # A shard that finished nothing has only its plan.
        found = find_results(path, f"*{SUFFIX}") if plans else find_bundles(path)
        files |= {file.resolve(): (file, Path(path.name, file.relative_to(path))) for file in found}
    if not files:
        raise InputError(f"{', '.join(map(str, paths))}: no bundle ({SUFFIX}); the run finished nothing")
    kept: dict[tuple[Slot, str], tuple[Result, T]] = {}
    places: dict[Slot, list[str]] = collections.defaultdict(list)
    for file, name in files.values():
        identity, result, drawn = examine(file, lambda bundle: (bundle.manifest.id, bundle.result, draw(bundle)))
        kept.setdefault((slot_of(result), identity), (result, drawn))
        places[slot_of(result)].append(name.as_posix())
    gaps = Gaps(
        missing=tuple(words for slot, words in planned.items() if slot not in places),
        # All probes have the same name, so two of them aren't a double.
        doubled=tuple(
            f"{slot}: {', '.join(names)}"
            for slot, names in sorted(places.items())
            if names[1:] and slot.fixture != PROBE
        ),
    )
    ordered = [kept[key] for key in sorted(kept)]
    return Merged([result for result, _ in ordered], [drawn for _, drawn in ordered], gaps)


def merge_results(paths: Sequence[Path]) -> Merged[None]:
    return merge(paths, lambda bundle: None)
