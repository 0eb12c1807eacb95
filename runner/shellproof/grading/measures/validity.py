"""The gates that every patch must pass. Each returns its evidence, or raises `Rejected`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from shellproof.errors import LabError
from shellproof.grading.commands.case_runner import CaseRunner, CommandSession
from shellproof.grading.evidence.causes import classify, classify_output
from shellproof.grading.evidence.command import CommandResult, ending
from shellproof.grading.evidence.reports import BadReport, ReportedTest, function_of, read_results
from shellproof.grading.measures.baseline import NO_TESTS, Baseline, suite_results
from shellproof.grading.measures.bug import BuggyRun, run_on_buggy
from shellproof.grading.patch.integrity import Canary, plant_canary
from shellproof.grading.patch.new_tests import NewTest, NewTestFinder, files_to_run
from shellproof.grading.patch.old_tests import Edits
from shellproof.grading.records import BrokenCase, Cause, Gate, Rejected
from shellproof.grading.trees import Files, with_changes

COMMAND_NOT_FOUND = (126, 127)


def counted(number: int, noun: str) -> str:
    """The number and the noun, in the plural where it needs one."""
    return f"{number} {noun}" + ("" if number == 1 else "es" if noun.endswith("ch") else "s")


def _order_of(rerun: int) -> str:
    return "reverse" if rerun == 1 else "shuffle"


class Validity:
    """Runs the gates that need a container. `edits` is what `check_old_tests` found."""

    def __init__(self, runner: CaseRunner, baseline: Baseline, changes: Files, edits: Edits) -> None:
        self._runner, self._baseline, self._changes = runner, baseline, changes
        self._case, self._edits = runner.case, edits
        self._finder = NewTestFinder(runner.case, changes, edits)
        self._excused = baseline.excused
        self.files = files_to_run(changes, self._edits)
        self.new_tests: list[NewTest] = []
        self.buggy_run: BuggyRun | None = None
        # How long the patch's test files take on the fixed version.
        self.seconds = 0.0

    def gates(self) -> Iterator[Gate]:
        with self._runner.session(self._changes) as session:
            yield Gate("tests-pass", "pass", self._first_run(session))
            self._check_updated_tests()
            yield Gate("assertions", "pass", self._assertions())
            yield Gate("stable", "pass", self._reruns(session))
        with self._runner.session(self._changes) as session:
            yield Gate("suite", "pass", self._suite(session))

    def _results(self, gate: str, finished: CommandResult, cause: Cause | None = None) -> list[ReportedTest]:
        """The results of a run that ended in order. `cause` overrides what its output suggests."""
        if finished.altered:
            raise Rejected("integrity", "path", f"the tests rewrite {finished.altered[0]} as they run")
        if finished.status is None:
            self._rule_out_slow_machine()
            raise Rejected(gate, cause or "timeout", f"the tests {ending(finished)}")
        try:
            results = read_results(finished.reports)
        except BadReport as error:
            raise Rejected("integrity", "path", str(error)) from None
        # A project's own settings, such as a least coverage, may fail any run of only some tests.
        orderly = (0, NO_TESTS) if gate == "suite" else (0, 1, NO_TESTS)
        is_orderly = finished.status in orderly and (bool(results) or finished.status != 1)
        if results is not None and (is_orderly or any(result.is_bad for result in results)):
            return results
        if found := classify_output(finished.output, with_changes(self._case.snapshot, self._changes)):
            raise Rejected(gate, cause or found[0], found[1])
        if gate == "tests-pass":
            self._rule_out_broken_command(finished)
        raise Rejected(gate, cause or "patch", f"the run ended without a verdict on its tests; it {ending(finished)}")

    def _rule_out_slow_machine(self) -> None:
        with self._runner.session({}) as session:
            finished = session.run("control", self._case.commands.suite)
        if finished.seconds > self._case.file.timeout / 2:
            raise LabError(
                f"the tests timed out, but the old suite alone takes {finished.seconds:.0f} s of the "
                f"{self._case.file.timeout:g} s allowed: the machine is too busy, or `timeout` too short"
            )

    def _rule_out_broken_command(self, finished: CommandResult) -> None:
        """The baseline never runs the `generated` command, so it is tried here on a test that is known to be sound."""
        if canary := plant_canary(self._case.file.language, self.files, apart=True):
            with self._runner.session(canary.files) as session:
                finished = session.run("control", self._case.commands.generated, tests=list(canary.files))
            broken = not finished.reports
        else:
            broken = not finished.reports and finished.status in (0, *COMMAND_NOT_FOUND)
        if broken:
            raise BrokenCase(f"the generated command wrote no JUnit XML into $REPORTS; it {ending(finished)}")

    def _fails_without_patch(self, test: str, order: str) -> bool:
        """An old test may be flaky, or depend on the order. Each one that fails in these runs is excused."""
        with self._runner.session({}) as session:
            for _ in range(self._case.file.reruns):
                if test not in self._excused:
                    finished = session.run("control", self._case.commands.suite, tests=list(self.files), order=order)
                    self._excused |= {result.id for result in suite_results(finished) if result.is_bad}
        return test in self._excused

    def _first_run(self, session: CommandSession) -> str:
        if not self.files:
            raise Rejected("tests-pass", "patch", f"no test is in {', '.join(self._changes)}")
        finished = session.run("generated", self._case.commands.generated, tests=list(self.files))
        results, self.seconds = self._results("tests-pass", finished), finished.seconds
        found = self._finder.find(results, self._baseline.tests)
        # A test that can't pass here in any form, as for want of a network, says nothing about the patch.
        self.new_tests = [
            test for test in found if not (test.result.is_bad and test.result.id in self._baseline.failing)
        ]
        if self._case.buggy is not None and any(result.classname for result in results):
            self._add_buggy_results(results, finished.seconds)
        if failures := [test.result for test in self.new_tests if test.result.is_bad]:
            project = with_changes(self._case.snapshot, self._changes)
            raise Rejected("tests-pass", *classify(failures, project, finished.output))
        if not self.new_tests:
            if unloaded := [result for result in results if result.is_bad and not result.classname]:
                raise BrokenCase(f"{unloaded[0].name} can't be loaded, with or without the patch. See `tests check`.")
            raise Rejected("tests-pass", "patch", f"no new test ran from {', '.join(self.files)}")
        skipped = [test.result for test in self.new_tests if test.result.status == "skipped"]
        if len(skipped) == len(self.new_tests):
            line = f"every new test is skipped: {skipped[0].id.removeprefix('::')}: {skipped[0].message}"
            raise Rejected("tests-pass", "weak-assertion", line)
        passed = counted(len(self.new_tests) - len(skipped), "new test")
        return f"{passed} passed" + (f", {len(skipped)} skipped" if skipped else "")

    def _add_buggy_results(self, results: Sequence[ReportedTest], seconds: float) -> None:
        """An old test that fails on the buggy version only with the patch is the patch's work, however it changed."""
        run = run_on_buggy(self._runner, self._changes, list(self.files), self._baseline, seconds)
        showing = {result.id for result in results if result.status == "passed"} & run.newly_failing
        unlisted = showing - self._new_ids()
        tests = [*self.new_tests, *(self._finder.describe(result) for result in results if result.id in unlisted)]
        self.new_tests = [
            replace(test, buggy=run.results.get(test.result.id), shows_bug=test.result.id in showing) for test in tests
        ]
        self.buggy_run = run

    def _check_updated_tests(self) -> None:
        """A check that the fix breaks may go, as long as some test still tells the two versions apart."""
        counting = (test for test in self.new_tests if test.counts)
        if self._edits.updated and all(test.buggy and test.buggy.status == "passed" for test in counting):
            what = "drops a check that the fix breaks, and no test checks the new behaviour"
            raise Rejected("old-tests", "regression", f"{self._edits.updated[0]}: {what}")

    def _assertions(self) -> str:
        passed = [test for test in self.new_tests if test.result.status == "passed"]
        if good := [test for test in passed if test.counts]:
            best = max(good, key=lambda test: test.reading.meaningful > 0)
            example = best.reading.quote if best.reading.meaningful else f"{best.result.id}, which shows the bug"
            return f"{len(good)} of {len(passed)}, as in {example}"
        shown = max((test.reading for test in passed), key=lambda reading: reading.mocked)
        if shown.mocked:
            raise Rejected("assertions", "mock", f"{shown.quote} (it checks a mock, not the code)")
        raise Rejected("assertions", "weak-assertion", shown.quote)

    def _reruns(self, session: CommandSession) -> str:
        """They share a workspace, to catch a test that fails on the files it left. The last has the planted tests."""
        language, reruns = self._case.file.language, self._case.file.reruns
        for number in range(1, reruns + 1):
            canary = plant_canary(language, self.files) if number == reruns else None
            results = self._rerun(session, number, canary)
            if canary and any(not result.classname and result.id not in self._excused for result in results):
                # A module can demand things of all its tests, such as a parameter, that the planted ones lack.
                canary = plant_canary(language, self.files, apart=True)
                results = self._rerun(session, number, canary)
            self._still_pass(results, "stable", "flaky", f"on rerun {number} ({_order_of(number)})")
            if canary:
                canary.check(results)
        orders = "reversed and shuffled" if language in ("python", "java") else "in the orders that the runner offers"
        return f"{counted(reruns, 'rerun')}, {orders}"

    def _rerun(self, session: CommandSession, number: int, canary: Canary | None) -> list[ReportedTest]:
        files = self.files | (canary.files if canary else {})
        finished = session.run(
            f"rerun-{number}",
            self._case.commands.generated,
            tests=list(files),
            only={test.result.function for test in self.new_tests},
            order=_order_of(number),
            seed=number,
            files=files,
            env={"SHELLPROOF_PLANTED": canary.mark} if canary else None,
        )
        return self._results("stable", finished, "flaky")

    def _still_pass(self, results: Sequence[ReportedTest], gate: str, cause: Cause, when: str) -> None:
        """Tests are matched by function, because the ids of parameters may differ from run to run."""
        expected = {test.result.function for test in self.new_tests if test.result.status == "passed"}
        new_ids = self._new_ids()
        for result in (each for each in results if each.is_bad):
            is_unknown = result.id not in self._baseline.tests and (result.function in expected or not result.classname)
            if is_unknown or result.id in new_ids:
                raise Rejected(gate, cause, f"{result.id} passed at first, but fails {when}: {result.heading}")
        if absent := sorted(expected - {result.function for result in results if result.status == "passed"}):
            raise Rejected(gate, "path" if gate == "suite" else cause, f"{absent[0]} doesn't run {when}")

    def _new_ids(self) -> set[str]:
        return {test.result.id for test in self.new_tests}

    def _suite(self, session: CommandSession) -> str:
        """The second run has the new tests first, to show what they leave behind for the old ones."""
        for name, order in (("suite", ""), ("suite-new-first", "new-first")):
            finished = session.run(name, self._case.commands.suite, tests=list(self.files), order=order)
            results = self._results("suite", finished, None if finished.status is None else "regression")
            when = "in the full suite" + (", with the new tests first" if order else "")
            new_ids = self._new_ids()
            for result in results:
                is_new = result.id in new_ids
                if result.is_bad and not is_new and not self._is_excused(result, order):
                    line = f"{result.id.removeprefix('::')} fails {when}: {result.heading}"
                    raise Rejected("suite", "regression", line)
            self._still_pass(results, "suite", "flaky", when)
            self._check_old_tests_ran(results)
            own = {test.result.classname for test in self.new_tests}
            files = [result.classname for result in results]
            # The runners of these languages have no way to put the new tests first.
            if self._case.file.language in ("javascript", "go") or files == sorted(
                files, key=lambda each: each not in own
            ):
                break
        passed = counted(sum(result.status == "passed" for result in results), "test")
        excused = sum(result.is_bad for result in results)
        return f"{passed} passed" + (f", and {excused} failed as without the patch" if excused else "")

    def _is_excused(self, result: ReportedTest, order: str) -> bool:
        return result.id in self._excused or self._fails_without_patch(result.id, order)

    def _check_old_tests_ran(self, results: Sequence[ReportedTest]) -> None:
        """Tests are counted by function, because a new parameter may renumber the old ones."""
        passed_before = [test for test, status in self._baseline.tests.items() if status == "passed"]
        before = Counter(map(function_of, passed_before))
        now = Counter(result.function for result in results if result.status != "skipped")
        skipped_before = Counter(
            function_of(test) for test, status in self._baseline.tests.items() if status == "skipped"
        )
        newly_skipped = Counter(result.function for result in results if result.status == "skipped") - skipped_before
        for function in before - now:
            # A test may have a new name, but the suite must not end up with fewer tests.
            is_renamed = (
                now.total() >= before.total()
                and function not in now
                and self._finder.lives_on(function, self.new_tests)
            )
            if function in newly_skipped or not is_renamed:
                raise Rejected("old-tests", "regression", f"{function} passed before, and is now skipped or gone")
