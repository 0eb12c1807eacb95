"""Runs tests on the buggy version, to see which of them show the bug."""

from collections.abc import Sequence
from dataclasses import dataclass

from shellproof.grading.commands.case_runner import CaseRunner
from shellproof.grading.evidence.command import CommandResult
from shellproof.grading.evidence.reports import BadReport, ReportedTest, read_results
from shellproof.grading.measures.baseline import Baseline
from shellproof.grading.records import Rejected
from shellproof.grading.trees import Files

# A test is taken to hang when it alone needs this many times as long as all the tests did on the fixed version.
HANG_FACTOR = 5
LEAST_HANG_SECONDS = 10
# The statuses of a command that was killed, directly or under a shell. Only a lack of memory does that here.
_KILLED = (-9, 137)


@dataclass(frozen=True)
class BuggyRun:
    finished: CommandResult
    results: dict[str, ReportedTest]
    # The tests that fail here, but for those that showed the bug before the patch.
    newly_failing: set[str]
    # The tests never ended or ran out of memory, which they don't on the fixed version, nor here without the patch.
    hangs: bool


def run_files(
    runner: CaseRunner, name: str, changes: Files, files: Sequence[str], buggy: bool, seconds: float = 0
) -> tuple[CommandResult, dict[str, ReportedTest]]:
    """Runs test files on one version. A test may take up to `seconds`, where the runner can limit that."""
    with runner.session(changes, buggy=buggy) as session:
        env = {"TEST_SECONDS": str(seconds)}
        finished = session.run(name, runner.case.commands.generated, tests=files, env=env)
    try:
        results = read_results(finished.reports) or []
    except BadReport:
        results = []
    return finished, {result.id: result for result in sorted(results, key=lambda result: result.is_bad)}


def run_on_buggy(
    runner: CaseRunner, changes: Files, files: Sequence[str], baseline: Baseline, seconds: float
) -> BuggyRun:
    """Runs the patch's test files, which took `seconds` on the fixed version. Raises Rejected if they tamper."""
    limit = max(LEAST_HANG_SECONDS, HANG_FACTOR * seconds)
    finished, results = run_files(runner, "buggy", changes, files, True, limit)
    if finished.altered:
        raise Rejected("integrity", "path", f"the tests rewrite {finished.altered[0]} as they run")
    failing = {test for test, result in results.items() if result.is_bad and result.classname}
    hangs = (finished.status is None and finished.seconds > limit) or finished.status in _KILLED
    old_files = [path for path in files if path in runner.case.snapshot]
    if old_files and (hangs or failing & baseline.tests.keys()):
        control, before = run_files(runner, "control-buggy", {}, old_files, True, limit)
        # An old test that fails on the fixed version too didn't tell the two apart.
        failing -= {test for test, result in before.items() if result.is_bad} - baseline.excused
        hangs = hangs and control.status is not None and control.status not in _KILLED
    return BuggyRun(finished, results, failing, hangs)


def fails_then_passes(runner: CaseRunner, changes: Files, files: Sequence[str]) -> bool:
    """SWT-bench's success: the patch adds a test that the fix turns to passing, and none that fails after the fix.

    As there, a test that doesn't load on the buggy version counts as failing on it, and no other gate applies.
    """

    def transitions(patch: Files, paths: Sequence[str]) -> tuple[set[str], set[str]]:
        if not paths:
            return set(), set()
        finished, after = run_files(runner, "generated", patch, paths, False)
        before = run_files(
            runner, "buggy", patch, paths, True, max(LEAST_HANG_SECONDS, HANG_FACTOR * finished.seconds)
        )[1]
        passed = [{test for test, result in run.items() if result.status == "passed"} for run in (before, after)]
        failed = {test for test, result in after.items() if result.is_bad}
        return passed[1] - passed[0], failed | (passed[0] - passed[1])

    mended, failing = transitions(changes, files)
    if not mended:
        return False
    mended_before, failing_before = transitions({}, [path for path in files if path in runner.case.snapshot])
    return mended > mended_before and failing <= failing_before
