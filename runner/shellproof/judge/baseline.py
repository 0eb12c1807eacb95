"""Holds results against known failures, and derives known failures from results."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from shellproof.model.baseline import SUITE, BaselineDiff, Known, Surprise
from shellproof.model.cell import Cell, cells_of
from shellproof.model.checks import RESPONSIVE
from shellproof.model.result import CheckResult, Result

# Takes a suite's number, a fixture's name and a check's id, and says whether that check was shipped later.
AddedSince = Callable[[int, str, str], bool]


def compare(
    results: Iterable[Result], baseline: Mapping[str, Known], added_since: AddedSince = lambda *_: False
) -> BaselineDiff:
    """A fixture that wasn't run isn't judged, so one baseline serves every level and every shard."""
    by_cell, excused, added = {}, 0, []
    for cell in cells_of(results):
        known = baseline.get(cell.adapter, Known(suite=SUITE))
        fails, flaky = set(known.fails.get(cell.fixture, ())), set(known.flaky.get(cell.fixture, ()))
        surprises = list(_surprises(cell, fails - flaky, flaky))
        unlisted = {each.check for each in surprises if each.kind == "new"}
        newer = {check for check in unlisted if added_since(known.suite, cell.fixture, check)}
        if newer and unlisted - newer == {RESPONSIVE}:
            # No older check suffers from the hang or the crash, so it happened in a step that is new too.
            newer.add(RESPONSIVE)
        added += [replace(each, kind="added") for each in surprises if each.check in newer]
        by_cell[cell.fixture, cell.adapter, cell.version] = [each for each in surprises if each.check not in newer]
        excused += len(cell.failed_checks & (fails | flaky))
    return BaselineDiff(by_cell, excused, added)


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
    for cell in cells_of(results):
        if not (seen := _checks(cell)):
            continue
        verdicts = {check: {each.verdict for each in runs} for check, runs in seen.items()}
        # No number of steady runs disproves flakiness, so only a person takes that mark away.
        mixed = {check for check in cell.failed_checks if verdicts[check] != {"fail"}}
        mixed |= seen.keys() & flaky.get(cell.fixture, ())
        flaky[cell.fixture] = tuple(sorted(mixed))
        fails[cell.fixture] = tuple(sorted(cell.failed_checks - mixed))
        version, suite = cell.version, SUITE
    fails, flaky = ({name: ids for name, ids in sorted(each.items()) if ids} for each in (fails, flaky))
    return Known(version=version, suite=suite, fails=fails, flaky=flaky)
