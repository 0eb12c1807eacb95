"""What changed between two runs, check by check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from shellproof.files.types import Verdict
from shellproof.shell.verdicts.cell import Cell, cells_of
from shellproof.shell.verdicts.result import Result

Kind = Literal["broke", "unjudged", "fixed", "changed", "error", "added", "removed", "same"]
KINDS: tuple[Kind, ...] = ("broke", "unjudged", "fixed", "changed", "error", "added", "removed", "same")


@dataclass(frozen=True)
class Change:
    kind: Kind
    fixture: str
    # Each side as `ADAPTER VERSION` and its state; None where that run has no result.
    old_harness: str | None
    new_harness: str | None
    old: str | None
    new: str | None
    now_failing: tuple[str, ...] = ()
    no_longer_failing: tuple[str, ...] = ()

    @property
    def is_worse(self) -> bool:
        """Whether a check fails that didn't before, or one that was judged no longer is."""
        return bool(self.now_failing) or self.kind == "unjudged"

    @property
    def compares_verdicts(self) -> bool:
        return {self.old, self.new} <= {"pass", "fail", "flaky"}


def changes(old: Sequence[Result], new: Sequence[Result]) -> list[Change]:
    before, after = _by_harness(old), _by_harness(new)
    found = []
    for left, right in _pairs(list(before), list(after)):
        was, now = before[left] if left else {}, after[right] if right else {}
        found += [_change(name, was.get(name), now.get(name)) for name in sorted(was.keys() | now.keys())]
    return sorted(found, key=lambda change: KINDS.index(change.kind))


Harness = tuple[str, str]


def _by_harness(results: Sequence[Result]) -> dict[Harness, dict[str, Cell]]:
    harnesses: dict[Harness, dict[str, Cell]] = {}
    for cell in cells_of(results):
        harnesses.setdefault((cell.adapter, cell.version), {})[cell.fixture] = cell
    return harnesses


def _pairs(old: list[Harness], new: list[Harness]) -> Iterator[tuple[Harness | None, Harness | None]]:
    """The same version first, then an adapter's one version on each side. Runs of one harness each always pair."""
    if len(old) == len(new) == 1:
        yield old[0], new[0]
        return
    yield from ((each, each) for each in old if each in new)
    old, new = [each for each in old if each not in new], [each for each in new if each not in old]
    for adapter in sorted({adapter for adapter, _ in (*old, *new)}):
        left, right = ([each for each in side if each[0] == adapter] for side in (old, new))
        if len(left) == len(right) == 1:
            yield left[0], right[0]
        else:
            yield from ((each, None) for each in left)
            yield from ((None, each) for each in right)


def _change(fixture: str, old: Cell | None, new: Cell | None) -> Change:
    old_harness, new_harness = (f"{cell.adapter} {cell.version}" if cell else None for cell in (old, new))
    sides = (fixture, old_harness, new_harness, old.state if old else None, new.state if new else None)
    # Where the older run has no verdict, nothing excuses a failure.
    failing = tuple(sorted(new.failed_checks)) if new else ()
    if old is None or new is None:
        return Change("added" if new else "removed", *sides, failing)
    if "error" in (old.state, new.state):
        return Change("error", *sides, failing)
    worse, better = new.failed_checks - old.failed_checks, old.failed_checks - new.failed_checks
    # A check that the older run didn't have can't have broken.
    broke = worse & {check.id for result in old.results for check in result.checks}
    # A check that is no longer put to the test isn't fixed.
    fixed = better & _checks(new, "pass")
    unjudged = (_checks(old, "pass") | old.failed_checks) & _checks(new, "unsupported")
    kind: Kind = "broke" if broke else "unjudged" if unjudged else "fixed" if fixed else "changed"
    if not (worse or better or unjudged) and old.state == new.state:
        kind = "same"
    return Change(kind, *sides, tuple(sorted(worse)), tuple(sorted(better)))


def _checks(cell: Cell, verdict: Verdict) -> set[str]:
    results = (result for result in cell.results if result.verdict != "error")
    return {check.id for result in results for check in result.checks if check.verdict == verdict}
