"""Holds results against known failures, and derives known failures from results."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Literal

from shellproof.shell.verdicts.baseline import SUITE, BaselineDiff, Known, Surprise
from shellproof.shell.verdicts.cell import Cell, cells_of
from shellproof.shell.verdicts.result import CheckResult, Result, nothing_judged

# Takes a suite's number, a fixture's name and a check's id, and says whether that check was shipped later.
AddedSince = Callable[[int, str, str], bool]


def compare(
    results: Iterable[Result],
    baseline: Mapping[str, Known],
    added_since: AddedSince = lambda *_: False,
    judged_elsewhere: bool = False,
) -> BaselineDiff:
    """A fixture that wasn't run isn't judged, so one baseline serves every level and every shard.

    `judged_elsewhere` says that these results are a shard of a run in which other shards judge something.
    """
    results = list(results)
    idle = nothing_judged(results) and not judged_elsewhere
    by_cell, excused, unrecorded = {}, 0, 0
    for cell in cells_of(results):
        known = baseline.get(cell.adapter, Known(suite=SUITE))
        fails, flaky = set(known.fails.get(cell.fixture, ())), set(known.flaky.get(cell.fixture, ()))
        surprises = [
            replace(each, kind="added")
            if each.kind == "new" and added_since(known.suite, cell.fixture, each.check)
            else each
            for each in _surprises(cell, fails - flaky, flaky)
        ]
        # A check that is listed as failing or flaky was judged once, however old the file is.
        if known.unsupported is not None or idle or (fails | flaky) & _unsupported_checks(cell):
            named = {each.check for each in surprises}
            support = _changes_of_support(cell, (known.unsupported or {}).get(cell.fixture, ()))
            surprises += [each for each in support if not (each.check and each.check in named)]
        else:
            unrecorded += cell.state == "unsupported"
        by_cell[cell.fixture, cell.adapter, cell.version] = surprises
        excused += len(cell.failed_checks & (fails | flaky))
    return BaselineDiff(by_cell, excused, unrecorded, baseline)


def _changes_of_support(cell: Cell, expected: Collection[str] | Literal["all"]) -> Iterator[Surprise]:
    surprise = partial(Surprise, fixture=cell.fixture, adapter=cell.adapter, version=cell.version)
    seen, ruled_out = _checks(cell), _unsupported_checks(cell)
    if cell.state == "unsupported":
        if expected != "all":
            yield surprise("unsupported", check="", detail=cell.telling.reason)
    elif expected == "all":
        if cell.decided:
            yield surprise("supported", check="", detail=f"its verdict is {cell.state}")
    else:
        for check in sorted(ruled_out.symmetric_difference(expected) & seen.keys()):
            yield surprise(
                "unsupported" if check in ruled_out else "supported", check=check, detail=seen[check][0].detail
            )


def _unsupported_checks(cell: Cell) -> set[str]:
    return {check for check, runs in _checks(cell).items() if all(each.verdict == "unsupported" for each in runs)}


def _surprises(cell: Cell, fails: set[str], flaky: set[str]) -> Iterator[Surprise]:
    surprise = partial(Surprise, fixture=cell.fixture, adapter=cell.adapter, version=cell.version)
    if broken := next((each for each in cell.results if each.verdict == "error" or not each.lab_clean), None):
        cause = broken.reason if broken.verdict == "error" else broken.lab_cleanup
        yield surprise("error", check="", detail=cause.partition("\n")[0])
    seen = _checks(cell)
    for check in sorted(seen.keys() | fails) if seen else ():
        runs = seen.get(check, [])
        by_verdict = {each.verdict: each for each in runs}
        if check not in fails | flaky:
            if "fail" in by_verdict:
                yield surprise("new", check=check, detail=by_verdict["fail"].detail)
        elif "error" in by_verdict:
            yield surprise("error", check=check, detail=by_verdict["error"].detail)
        elif check in fails and by_verdict.keys() != {"fail"}:
            yield surprise("stale", check=check, detail=_why_stale(runs))


def _why_stale(runs: list[CheckResult]) -> str:
    verdicts = [each.verdict for each in runs]
    if "fail" in verdicts:
        return f"it passed in {verdicts.count('pass')} of {len(runs)} runs; list it under `flaky`"
    if "pass" in verdicts:
        return "it passes now"
    return "it is unsupported now" if runs else "the fixture has no such check"


def _checks(cell: Cell) -> dict[str, list[CheckResult]]:
    seen: dict[str, list[CheckResult]] = {}
    for result in cell.results:
        for check in result.checks if result.verdict != "error" else ():
            seen.setdefault(check.id, []).append(check)
    return seen


def updated(known: Known, results: Iterable[Result]) -> Known:
    """For one adapter's results. What wasn't run, or gave only errors, stays as it was."""
    fails, flaky, version, suite = dict(known.fails), dict(known.flaky), known.version, known.suite
    unsupported = dict(known.unsupported or {})
    for cell in cells_of(results):
        if not (seen := _checks(cell)):
            continue
        verdicts = {check: {each.verdict for each in runs} for check, runs in seen.items()}
        # No number of steady runs disproves flakiness, so only a person takes that mark away.
        mixed = {check for check in cell.failed_checks if verdicts[check] != {"fail"}}
        mixed |= seen.keys() & flaky.get(cell.fixture, ())
        flaky[cell.fixture] = tuple(sorted(mixed))
        fails[cell.fixture] = tuple(sorted(cell.failed_checks - mixed))
        unsupported[cell.fixture] = "all" if cell.state == "unsupported" else tuple(sorted(_unsupported_checks(cell)))
        version, suite = cell.version, SUITE
    fails, flaky = ({name: ids for name, ids in sorted(each.items()) if ids} for each in (fails, flaky))
    unsupported = {name: ids for name, ids in sorted(unsupported.items()) if ids}
    return Known(
        version=version, suite=suite, fails=fails, flaky=flaky, unsupported=unsupported, own_fixtures=known.own_fixtures
    )
