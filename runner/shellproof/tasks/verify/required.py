"""The tests that must pass, even where the verifier exits with 0. docs/task-verdicts.md gives the rules."""

import re
from collections.abc import Callable, Sequence

from shellproof.compare.pairs import some_names
from shellproof.tasks.verify.reports import RunnerReport, TestStatus, plain

# Such a command shows its runner's summary and passes on its status, whatever the tests do.
_DIRECT = re.compile(r"(?:[^|;!`$>\n]|\$VERIFY)*(?:pytest|-m unittest|node --test|cargo test)(?:[^|;!`$>\n]|\$VERIFY)*")
_RAN: tuple[TestStatus, ...] = ("passed", "failed")

# Runs the verifier after the task's solution. None if there is none, or if it doesn't pass.
Solved = Callable[[], RunnerReport | None]


def unmet_names(names: Sequence[str], report: RunnerReport) -> str:
    """Says which of the tests that a task file names didn't pass. Empty when all did."""
    return _lacking({each: report.tests.get(each) for name in names for each in report.find(name) or [name]})


def derived_lists(start: RunnerReport, solved: RunnerReport) -> tuple[list[str], list[str]]:
    """The tests that the solution turns from failing to passing, and those that pass both before and after."""
    passing = [name for name in solved.named("passed") if start.tests.get(name) != "skipped"]
    kept = [name for name in passing if start.tests.get(name) == "passed"]
    return sorted({*passing} - {*kept}), sorted(kept)


def unmet_derived(report: RunnerReport, start: RunnerReport, solved: Solved, command: str, edited: bool) -> str:
    """Says which tests should have passed and didn't. Empty when all did.

    Args:
        report: Of a verifier that passed on the agent's diff.
        start: Of the verifier on the starting tree.
        solved: It is called only if there is a doubt, because it takes two more containers.
        command: The verifier's command.
        edited: Whether the agent changed tests that it may change. It may then have renamed or removed some.
    """
    direct = bool(_DIRECT.fullmatch(command.strip()))
    if not (start.tests or report.tests):
        return "" if edited and report.counts else _unmet_counts(report, start, solved, direct)
    ran = _results(start.named(*_RAN), report)
    others = [
        name for name, status in report.tests.items() if status != "passed" and start.tests.get(name) != "skipped"
    ]
    if not others and {*ran.values()} <= {"passed"}:
        return ""
    if reference := solved():
        fail_to_pass, pass_to_pass = derived_lists(start, reference)
        results = _results(fail_to_pass + pass_to_pass, report)
        if report.tests and all(reference.tests.get(name, "passed") != "passed" for name in others):
            # Nothing was cut short, so a test that only the solution has is one that it brought, such as a doctest.
            results = {name: each for name, each in results.items() if each or name in start.tests}
    else:
        # A script may allow some tests to fail. Only a solution could show which.
        results = {name: each for name, each in ran.items() if each != "failed" or (direct and not report.several)}
    return _lacking({name: each for name, each in results.items() if each or not (edited and report.tests)})


def _results(names: Sequence[str], report: RunnerReport) -> dict[str, str | None]:
    """The result of each test. One that isn't there by name has the best result of the tests that took its place.

    Parameters may come from the code under test, and a module that couldn't be imported is reported as one test.
    """
    heirs: dict[str, set[str]] = {}
    for name, status in report.tests.items():
        parts = plain(name).split(".")
        for end in range(1, len(parts) + 1):
            heirs.setdefault(".".join(parts[:end]), set()).add(status)
    return {
        name: report.tests.get(name)
        or next((each for each in (*_RAN, "skipped") if each in heirs.get(plain(name), ())), None)
        for name in names
    }


def _unmet_counts(report: RunnerReport, start: RunnerReport, solved: Solved, direct: bool) -> str:
    (ran, skipped), (wanted, allowed) = report.counts or (0, 0), start.counts or (0, 0)
    if ran >= wanted and skipped <= allowed:
        return ""
    if reference := solved():
        needed, excused = reference.counts or (0, 0)
        if ran < min(wanted, needed) or (ran < needed and skipped > excused):
            return f"only {ran} tests ran, and {needed} do with the solution"
    elif ran < wanted and (report.counts or direct):
        return f"only {ran} tests ran, and {wanted} did at the start"
    return ""


def _lacking(results: dict[str, str | None]) -> str:
    words = {"skipped": "skipped", "failed": "failed", None: "didn't run"}
    lacking = [f"{name} ({words[status]})" for name, status in results.items() if status != "passed"]
    return f"these tests must pass, and didn't: {some_names(lacking)}" if lacking else ""
