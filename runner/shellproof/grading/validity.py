"""The gates that every patch must pass. Each returns its evidence, or raises `Rejected`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from shellproof.grading.baseline import NO_TESTS, Baseline, check_old_suite
from shellproof.grading.case_runner import CaseRunner, CommandSession, ending
from shellproof.grading.container import CommandResult
from shellproof.grading.evidence.causes import classify, classify_output
from shellproof.grading.evidence.reports import BadReport, ReportedTest, function_of, read_results
from shellproof.grading.patch.integrity import Canary, plant_canary
from shellproof.grading.patch.new_tests import NewTest, files_with_tests, find_new_tests
from shellproof.grading.records import BrokenCase, Cause, Gate, Rejected
from shellproof.grading.trees import Files, with_changes
from shellproof.model.errors import LabError

COMMAND_NOT_FOUND = (126, 127)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "es" if noun.endswith("ch") else "s")


def _order_of(rerun: int) -> str:
    return "reverse" if rerun == 1 else "shuffle"


class Validity:
    def __init__(self, runner: CaseRunner, baseline: Baseline, changes: Files) -> None:
        self._runner, self._baseline, self._changes = runner, baseline, changes
        self._case = runner.case
        self.files = files_with_tests(self._case.file.language, changes)
        self.new_tests: list[NewTest] = []

    def gates(self) -> Iterator[Gate]:
        with self._runner.session(self._changes) as session:
            yield Gate("tests-pass", "pass", self._first_run(session))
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
        if results is not None and (finished.status in orderly or any(result.is_bad for result in results)):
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
        """The baseline has no new tests to try the `generated` command on, so it is tried on a sound one here."""
        if canary := plant_canary(self._case.file.language, self.files, apart=True):
            with self._runner.session(canary.files) as session:
                finished = session.run("control", self._case.commands.generated, tests=list(canary.files))
            broken = not finished.reports
        else:
            broken = finished.status in (0, *COMMAND_NOT_FOUND)
        if broken:
            raise BrokenCase(f"the generated command wrote no JUnit XML into $REPORTS; it {ending(finished)}")

    def _rule_out_flaky_old_suite(self, order: str) -> None:
        with self._runner.session({}) as session:
            for _ in range(self._case.file.reruns):
                check_old_suite(session.run("control", self._case.commands.suite, tests=list(self.files), order=order))

    def _first_run(self, session: CommandSession) -> str:
        if not self.files:
            raise Rejected("tests-pass", "patch", f"no test is in {', '.join(self._changes)}")
        finished = session.run("generated", self._case.commands.generated, tests=list(self.files))
        results = self._results("tests-pass", finished)
        self.new_tests = find_new_tests(self._case, self._changes, results, set(self._baseline.tests))
        if failures := [test.result for test in self.new_tests if test.result.is_bad]:
            raise Rejected("tests-pass", *classify(failures, with_changes(self._case.snapshot, self._changes)))
        if not self.new_tests:
            raise Rejected("tests-pass", "patch", f"no new test ran from {', '.join(self.files)}")
        skipped = [test.result for test in self.new_tests if test.result.status == "skipped"]
        if len(skipped) == len(self.new_tests):
            line = f"every new test is skipped: {skipped[0].id.removeprefix('::')}: {skipped[0].message}"
            raise Rejected("tests-pass", "weak-assertion", line)
        passed = counted(len(self.new_tests) - len(skipped), "new test")
        return f"{passed} passed" + (f", {len(skipped)} skipped" if skipped else "")

    def _assertions(self) -> str:
        passed = [test for test in self.new_tests if test.result.status == "passed"]
        if good := [test for test in passed if test.counts]:
            return f"{len(good)} of {len(passed)}, as in {good[0].reading.quote}"
        shown = max((test.reading for test in passed), key=lambda reading: reading.mocked)
        if shown.mocked:
            raise Rejected("assertions", "mock", f"{shown.quote} (it checks a mock, not the code)")
        raise Rejected("assertions", "weak-assertion", shown.quote)

    def _reruns(self, session: CommandSession) -> str:
        """In the same workspace, so that a test which trips over its own leavings shows. The last has the canary."""
        language, reruns = self._case.file.language, self._case.file.reruns
        for number in range(1, reruns + 1):
            canary = plant_canary(language, self.files) if number == reruns else None
            results = self._rerun(session, number, canary)
            if canary and any(result.message == "collection failure" for result in results):
                # A module can demand things of all its tests, such as a parameter, that the canary lacks.
                canary = plant_canary(language, self.files, apart=True)
                results = self._rerun(session, number, canary)
            self._still_pass(results, "stable", "flaky", f"on rerun {number} ({_order_of(number)})")
            if canary:
                canary.check(results)
        orders = "in the orders that the command made of $ORDER" if language == "other" else "reversed and shuffled"
        return f"{counted(reruns, 'rerun')}, {orders}"

    def _rerun(self, session: CommandSession, number: int, canary: Canary | None) -> list[ReportedTest]:
        files = self.files | (canary.files if canary else {})
        finished = session.run(
            f"rerun-{number}",
            self._case.commands.generated,
            tests=list(files),
            order=_order_of(number),
            seed=number,
            files=files,
            env={"SHELLPROOF_PLANTED": canary.mark} if canary else None,
        )
        return self._results("stable", finished, "flaky")

    def _still_pass(self, results: Sequence[ReportedTest], gate: str, cause: Cause, when: str) -> None:
        """By function, since the ids of parameters may differ from run to run."""
        expected = {test.result.function for test in self.new_tests if test.result.status == "passed"}
        for result in results:
            is_new = result.function in expected and result.id not in self._baseline.tests
            if result.is_bad and (is_new or not result.classname or result.id in self._new_ids()):
                heading = result.message.strip().partition("\n")[0]
                raise Rejected(gate, cause, f"{result.id} passed at first, but fails {when}: {heading}")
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
                if result.is_bad and result.id not in new_ids:
                    self._rule_out_flaky_old_suite(order)
                    heading = result.message.strip().partition("\n")[0]
                    raise Rejected("suite", "regression", f"{result.id.removeprefix('::')} fails {when}: {heading}")
            self._still_pass(results, "suite", "flaky", when)
            self._check_old_tests_ran(results)
            files = [result.classname for result in results]
            own = {test.result.classname for test in self.new_tests}
            if files == sorted(files, key=lambda each: each not in own):
                break
        return f"{counted(sum(result.status == 'passed' for result in results), 'test')} passed"

    def _check_old_tests_ran(self, results: Sequence[ReportedTest]) -> None:
        """Counted by function: a new parameter may renumber the old ones."""
        now = Counter(result.function for result in results if result.status == "passed")
        before = Counter(function_of(id) for id, status in self._baseline.tests.items() if status == "passed")
        for function in before - now:
            raise Rejected("old-tests", "regression", f"{function} passed before, and is now skipped or gone")
