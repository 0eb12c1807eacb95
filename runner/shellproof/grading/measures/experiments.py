"""Experiments that tell a test of behaviour from a lazy one. Each run has a fresh container, and so a clean tree.

An experiment that can't be run, or whose result is unclear, gives the test the benefit of the doubt.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from shellproof.grading.commands.case_runner import CaseRunner, CommandSession
from shellproof.grading.evidence.command import CommandResult
from shellproof.grading.evidence.reports import BadReport, ReportedTest, read_results
from shellproof.grading.measures.baseline import MOST_FAILING, Baseline
from shellproof.grading.measures.bug import HANG_FACTOR, LEAST_HANG_SECONDS
from shellproof.grading.patch.new_tests import NewTest
from shellproof.grading.records import Experiment, Rejected
from shellproof.grading.trees import Files
from shellproof.grading.variants.faults import Fault
from shellproof.grading.variants.versions import LATER_HOURS, Lines, Variants

# The start of a failure that the code raised, and that no assertion of the test found.
_CRASH = re.compile(r"(?![\w.]*(?:Assert|Comparison|Verification|Failures))(?:[\w.]*\w(?:Error|Exception)\b|panic:)")
_NOT_THERE = re.compile(r"^[\w.]*(?:NotFound|NoSuch|DoesNotExist|Key|Index)\w*\b|of undefined|index out of range")
# A claim that something is absent holds for most wrong results too.
_DENIES = re.compile(
    r" not in |!=(?! ?(?:None|null|nil))|Not(?:In|Eq|Regex|Contain)|\.not\.|doesNot|not(?:Deep|Strict|Eq)"
)

Results = dict[str, list[ReportedTest]]


def _later_clock(seconds: int, language: str) -> dict[str, str]:
    return {
        "LD_PRELOAD": "/usr/local/lib/libfaketime.so",
        "FAKETIME": f"+{seconds}",
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        # The JVM's timed waits never end if the monotonic clock moves too.
        **({"FAKETIME_DONT_FAKE_MONOTONIC": "1"} if language == "java" else {}),
    }


def _by_function(finished: CommandResult) -> Results:
    """The ids of parameters may differ from run to run. A file that doesn't load is under the empty name."""
    grouped: Results = {}
    try:
        for result in read_results(finished.reports) or ():
            grouped.setdefault(result.function if result.classname else "", []).append(result)
    except BadReport:
        pass
    return grouped


def _own(test: NewTest, results: Results) -> list[ReportedTest]:
    found = results.get(test.result.function, [])
    return [each for each in found if each.id == test.result.id] or found


def _passes(test: NewTest, results: Results) -> bool:
    """A test that skips itself lets the version through as well."""
    return bool(found := _own(test, results)) and not any(each.is_bad for each in found)


def _notices(result: ReportedTest, fault: Fault) -> bool:
    """A test of a side effect often fails before its assertion, as it looks for what should be there."""
    misses_an_effect = fault is Fault.IDLE and _NOT_THERE.search(result.heading)
    return result.is_bad and bool(misses_an_effect or not _CRASH.match(result.heading))


def _why(test: NewTest, results: Results) -> str:
    return next((each.heading[:160] for each in _own(test, results) if each.is_bad), "it doesn't load or doesn't end")


class Experiments:
    """`tests` are the patch's new tests, which took `seconds` on the fixed version. `run` updates them."""

    def __init__(
        self,
        runner: CaseRunner,
        baseline: Baseline,
        changes: Files,
        files: Sequence[str],
        tests: Sequence[NewTest],
        seconds: float,
    ) -> None:
        self._runner, self._baseline, self._changes, self._files = runner, baseline, changes, files
        self._variants = Variants(runner.case)
        self._limit = max(LEAST_HANG_SECONDS, HANG_FACTOR * seconds)
        self.tests = list(tests)

    def _clock(self, seconds: int) -> dict[str, str]:
        return _later_clock(seconds, self._runner.case.file.language) if seconds else {}

    def _counting(self) -> list[NewTest]:
        return [test for test in self.tests if test.counts]

    def _update(self, tests: Iterable[NewTest]) -> None:
        changed = {test.result.id: test for test in tests}
        self.tests = [changed.get(test.result.id, test) for test in self.tests]

    def _discount(self, test: NewTest, experiment: Experiment, why: str) -> None:
        line = f"experiment {experiment}: {test.result.id.removeprefix('::')} {why}"
        self._update([replace(test, rejected_by=experiment, objection=line)])

    def _run_in(
        self, session: CommandSession, name: str, tests: Sequence[NewTest], version: Files, clock: int = 0
    ) -> Results:
        # A wrong version may never end. On a right one, a short limit would blame a test for a busy machine.
        limit = self._limit if name.startswith(("wrong", "undone")) else 0
        env = {"TEST_SECONDS": str(limit)} | self._clock(clock)
        only, command = {test.result.function for test in tests}, self._runner.case.commands.generated
        seconds = min(2 * limit, self._runner.case.file.timeout)
        finished = session.run(name, command, tests=self._files, only=only, env=env, files=version, seconds=seconds)
        return _by_function(finished)

    def _run(self, name: str, tests: Sequence[NewTest], version: Files, clock: int = 0) -> Results:
        with self._runner.session(self._changes) as session:
            return self._run_in(session, name, tests, version, clock)

    def run(self, hangs_on_buggy: bool) -> str:
        """Returns the evidence. Raises Rejected when a test depends on the date, or no test is left that counts."""
        evidence = [self._reword_and_wait()]
        if hangs_on_buggy:
            evidence.append("hang on the buggy version")
        elif self._counting():
            evidence.append(self._undo_the_fix() or self._try_wrong_fixes())
        if not self._counting():
            raise Rejected(
                "behaviour", "weak-assertion", next(test.objection for test in self.tests if test.rejected_by)
            )
        left_out = [test.objection for test in self.tests if test.rejected_by]
        return f"the tests {', and '.join(filter(None, evidence)) or 'allow no experiment'}" + (
            f"; {len(left_out)} left out, as by {left_out[0]}" if left_out else ""
        )

    def _reword_and_wait(self) -> str:
        """Most patches pass both experiments, so one run serves both. Only a failure is taken apart."""
        tests = [test for test in self.tests if test.result.status == "passed"]
        reworded, later = self._variants.reworded(), LATER_HOURS * 3600
        results = self._run("reworded-later", tests, reworded | self._variants.later(self._changes | reworded), later)
        passed = ["on a reworded fix"] * bool(reworded) + ["at a later date"]
        if not (failing := [test for test in tests if not _passes(test, results)]):
            return f"pass {' and '.join(passed)}"
        # The whole selection runs again, because a test may rely on those before it.
        results = self._run("later", tests, self._variants.later(self._changes), later)
        if dated := [t for t in failing if not _passes(t, results) and t.result.id not in self._baseline.tests]:
            today = self._run("control-today", tests, {}, clock=1)
            dated = [test for test in dated if _passes(test, today)]
            if dated and self._old_suite_bears(self._variants.later({}), later):
                self._discount(
                    dated[0], "another-date", f"fails {LATER_HOURS // 24} days from now: {_why(dated[0], results)}"
                )
                raise Rejected("behaviour", "flaky", next(test.objection for test in self.tests if test.rejected_by))
        results = self._run("reworded", tests, reworded) if reworded else {}
        if reworded and (brittle := [test for test in failing if test.counts and not _passes(test, results)]):
            plain = self._run("control-plain", tests, {})
            if (brittle := [test for test in brittle if _passes(test, plain)]) and self._old_suite_bears(reworded):
                for test in brittle:
                    why = f"fails on a fix that is reworded and behaves the same: {_why(test, results)}"
                    self._discount(test, "reworded-fix", why)
        return ""

    def _old_suite_bears(self, version: Files, clock: int = 0) -> bool:
        """A change that breaks the old tests too says nothing about the new ones."""
        with self._runner.session(version) as session:
            finished = session.run("control", self._runner.case.commands.suite, env=self._clock(clock))
        passed = sum(each.status == "passed" for group in _by_function(finished).values() for each in group)
        return passed >= int((1 - MOST_FAILING) * list(self._baseline.tests.values()).count("passed"))

    def _undo_the_fix(self) -> str:
        """Returns the evidence, if a test shows the bug by its behaviour. That alone makes the patch count."""
        if not (showing := [test for test in self._counting() if test.shows_bug]):
            return ""
        results = self._run("undone", self._counting(), self._variants.undone())
        self._update(replace(test, by_accident=True) for test in showing if _passes(test, results))
        lost = self._variants.names_lost_by_undoing()
        for test in showing:
            if not _passes(test, results) and lost.isdisjoint(re.findall(r"[\w$]+", test.reading.source)):
                return "fail on a wrong fix that has the fix's text and the bug's behaviour"
        return ""

    def _try_wrong_fixes(self) -> str:
        """A test is lazy if it accepts a wrong result, and no wrong fix makes one of its assertions fail."""
        waiting, accepting, noticed = self._counting(), dict[str, Fault](), ""
        for fault in Fault:
            if fault is Fault.IDLE:
                waiting = [test for test in waiting if test.result.id in accepting]
            if not waiting or not (version := self._variants.wrong(fault)):
                return noticed
            results = self._run(f"wrong-{fault.name.lower()}", self._counting(), version)
            for test in list(waiting):
                if _passes(test, results):
                    accepting.setdefault(test.result.id, fault)
                elif fault is Fault.IDLE and not _own(test, results):
                    # This is the one wrong fix that a test of side effects can notice.
                    waiting.remove(test)
                elif any(_notices(each, fault) for each in results.get(test.result.function, ())):
                    waiting.remove(test)
                    noticed = noticed or f"fail on a wrong fix that {fault.value}"
        if waiting:
            self._explain(waiting, accepting)
        return noticed

    def _explain(self, lazy: Sequence[NewTest], accepting: dict[str, Fault]) -> None:
        """A test that notices a wrong result only after a run on the right one has saved its own expected value."""
        with self._runner.session(self._changes) as session:
            self._run_in(session, "control-first", lazy, {})
            second = self._run_in(session, "wrong-second", lazy, self._variants.wrong(Fault.HIGH))
        for test in lazy:
            fault = accepting[test.result.id]
            if fault is Fault.HIGH and _own(test, second) and not _passes(test, second):
                why = "passes on a wrong fix from a clean tree, and checks only what its own earlier run left behind"
                self._discount(test, "clean-tree", why)
            else:
                also = ", and on one with the fix's text and the bug's behaviour" * test.by_accident
                self._discount(test, "wrong-fix", f"still passes on a wrong fix that {fault.value}{also}")

    def leave_unchecked(self, lines: Lines) -> bool:
        """Whether the tests run these lines, and yet pass whatever the lines return or do."""
        tests = self._counting()
        if any(_DENIES.search(check.text) for test in tests for check in test.reading.checks):
            return False
        for fault in (Fault.HIGH, Fault.LOW, Fault.IDLE):
            if not (version := self._variants.wrong(fault, lines)):
                return False
            results = self._run(f"wrong-new-lines-{fault.name.lower()}", tests, version)
            if not all(_passes(test, results) for test in tests):
                return False
        return True
