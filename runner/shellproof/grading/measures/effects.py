"""The four ways to be effective. New tests that don't count are left out of all four."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import TypeVar

from shellproof.grading.cases.case import DEFAULT_COMMANDS
from shellproof.grading.commands.case_runner import CaseRunner, CommandSession
from shellproof.grading.evidence.command import CommandResult, ending
from shellproof.grading.evidence.reports import (
    BadReport,
    Coverage,
    function_of,
    read_coverage,
    read_lines_by_test,
    read_mutation_report,
    read_open_branches,
    read_results,
)
from shellproof.grading.measures.baseline import Baseline, lines_run_by_import
from shellproof.grading.measures.bug import BuggyRun, run_on_buggy
from shellproof.grading.measures.experiments import Experiments
from shellproof.grading.measures.mutation import run_mutation
from shellproof.grading.measures.validity import counted
from shellproof.grading.records import Gate, GateStatus, Rejected
from shellproof.grading.trees import Files

Finding = tuple[GateStatus, str]
T = TypeVar("T")


def _some(names: Sequence[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _alone(found: Mapping[str, Set[T]]) -> dict[str, set[T]]:
    """For each test, what no other test has."""
    owners: dict[T, list[str]] = {}
    for test, items in found.items():
        for item in items:
            owners.setdefault(item, []).append(test)
    return {test: {item for item in items if owners[item] == [test]} for test, items in found.items()}


class Effects:
    """Measures what the new tests add. `buggy_run` is their run on the buggy version, if it was made already."""

    def __init__(
        self,
        runner: CaseRunner,
        baseline: Baseline,
        changes: Files,
        files: Sequence[str],
        experiments: Experiments,
        buggy_run: BuggyRun | None = None,
    ) -> None:
        self._runner, self._baseline, self._changes, self._files = runner, baseline, changes, files
        self._case, self._buggy_run = runner.case, buggy_run
        self._experiments, tests = experiments, experiments.tests
        self._accidental = {test.result.id for test in tests if test.by_accident}
        self._shows_bug = any(test.counts and test.shows_bug and not test.by_accident for test in tests)
        self._reached: Coverage | None = None
        # The newly covered lines, as `path:line`, if no test checks what they do.
        self._unchecked: set[str] = set()
        self._counting = {test.result.id for test in tests if test.counts}
        keep = {*map(function_of, self._counting), *map(function_of, baseline.tests)}
        still_failing = baseline.excused - {test.result.id for test in tests}
        self._leave_out = sorted(({test.result.function for test in tests} - keep) | still_failing)
        # By test, once measured: the lines and mutants that only this test gets.
        self.covers_alone: dict[str, tuple[str, ...]] | None = None
        self.kills_alone: dict[str, tuple[str, ...]] | None = None

    def gates(self) -> Iterator[Gate]:
        case = self._case
        if case.commands.coverage or case.commands.mutation:
            with self._runner.session(self._changes) as session:
                yield self._gate("coverage", case.commands.coverage, functools.partial(self._coverage, session))
                yield self._gate("mutants", case.commands.mutation, functools.partial(self._mutants, session))
        else:
            yield from (Gate(name, "not-used", "the case has none") for name in ("coverage", "mutants"))
        yield self._gate("bug", case.buggy is not None, self._bug)
        yield self._gate("oracle", case.file.oracle, self._oracle)

    def _gate(self, name: str, used: object, measure: Callable[[], Finding]) -> Gate:
        if name in self._baseline.missing:
            return Gate(name, "missing", self._baseline.missing[name])
        try:
            return Gate(name, *measure()) if used else Gate(name, "not-used", "the case has none")
        except BadReport as error:
            return Gate(name, "error", str(error))

    def _run(
        self, session: CommandSession, name: str, command: str, mutants: Sequence[str] = (), whole_suite: bool = False
    ) -> CommandResult:
        """The baseline says what the old tests achieve, so usually only the new tests need to run."""
        only = () if whole_suite else set(map(function_of, self._counting))
        tests, leave_out = self._files, self._leave_out
        if mutants:
            finished = run_mutation(
                session, self._case, name, self._reached, tests=tests, only=only, leave_out=leave_out, wanted=mutants
            )
        else:
            finished = session.run(name, command, tests=tests, only=only, leave_out=leave_out)
        if finished.altered and finished.status is not None:
            raise Rejected("integrity", "path", f"the tests rewrite {finished.altered[0]} as they run")
        return finished

    def check_nothing_is_lost(self, rewritten: str) -> None:
        """For a patch that rewrites old tests: raises Rejected if the suite now covers or kills less than it did."""
        commands, targets, baseline = self._case.commands, self._case.file.targets, self._baseline
        killed = sorted(name for name, state in baseline.mutants.items() if state == "killed")
        losses: list[str] = []
        with self._runner.session(self._changes) as session:
            try:
                if baseline.coverage:
                    finished = self._run(session, "coverage-of-suite", commands.coverage, whole_suite=True)
                    for target, now in (read_coverage(finished.reports, targets) or {}).items():
                        lost = sorted(baseline.coverage.get(target, {}).keys() - now.keys())
                        losses += [f"runs {target}:{line}" for line in lost]
                if killed and not losses:
                    finished = self._run(session, "suite-mutation", commands.mutation, killed, whole_suite=True)
                    report = read_mutation_report(finished.reports, targets)
                    losses += [f"kills {name}" for name in killed if report and report.states.get(name) == "missed"]
            except BadReport as error:
                raise Rejected("integrity", "path", str(error)) from None
        if losses:
            raise Rejected("old-tests", "regression", f"{rewritten} is rewritten, and no test {losses[0]} any more")

    def _coverage(self, session: CommandSession) -> Finding:
        # Other tools only count a line's branches. There a new branch shows only when the old tests run as well.
        names_branches = self._case.commands.coverage == DEFAULT_COMMANDS["python"].coverage
        finished = self._run(session, "coverage", self._case.commands.coverage, whole_suite=not names_branches)
        for result in read_results(finished.reports) or ():
            if result.is_bad and result.id in self._counting:
                reason = f"{result.id} passed at first, but fails under coverage: {result.heading}"
                raise Rejected("stable", "flaky", reason)
        coverage = read_coverage(finished.reports, self._case.file.targets)
        if finished.status not in (0, 1) or not coverage:
            return "error", f"the coverage command {ending(finished)}"
        self._reached = coverage
        new_lines: set[tuple[str, int]] = set()
        branches, before, places = 0, 0, []
        still_open = read_open_branches(finished.reports, self._case.file.targets)
        for target, now in coverage.items():
            idle = lines_run_by_import(self._case, target)
            old = {line: taken for line, taken in self._baseline.coverage.get(target, {}).items() if line not in idle}
            if names_branches:
                was_open, is_open = self._baseline.open_branches.get(target, {}), still_open.get(target, {})
                for line in now.keys() & old.keys():
                    now[line] = old[line] + len({*was_open.get(line, ())} - {*is_open.get(line, ())})
            gained = sorted(line for line in now.keys() - idle if now[line] > old.get(line, -1))
            before += len(old)
            new_lines |= {(target, line) for line in gained if line not in old}
            branches += sum(now[line] - old.get(line, 0) for line in gained)
            places += [f"{target}:{_some(list(map(str, gained)), 8)}"] if gained else []
        if (by_test := read_lines_by_test(finished.reports)) is not None:
            alone = _alone({test: lines & new_lines for test, lines in by_test.items()})
            self.covers_alone = {test: tuple(f"{a}:{b}" for a, b in sorted(lines)) for test, lines in alone.items()}
        if not places:
            return "fail", f"nothing beyond the {counted(before, 'line')} that the old suite ran"
        by_target = {target: {line for path, line in new_lines if path == target} for target, _ in new_lines}
        # A test that shows the bug makes the patch count, so nothing would depend on this experiment.
        if new_lines and not self._shows_bug and self._experiments.leave_unchecked(by_target):
            self._unchecked = {f"{target}:{line}" for target, line in new_lines}
            return "fail", f"experiment wrong-fix: the tests run {_some(places)}, and pass whatever that returns"
        gain = f"+{counted(len(new_lines), 'line')} (from {before}), +{counted(branches, 'branch')}"
        return "pass", f"{gain}: {_some(places)}"

    def _mutants(self, session: CommandSession) -> Finding:
        missed = sorted(name for name, state in self._baseline.mutants.items() if state == "missed")
        if not missed:
            self.kills_alone = {}
            return "fail", f"the old suite misses none of {counted(len(self._baseline.mutants), 'mutant')}"
        finished = self._run(session, "mutation", self._case.commands.mutation, missed)
        report = read_mutation_report(finished.reports, self._case.file.targets)
        if finished.status != 0 or report is None:
            return "error", f"the mutation command {ending(finished)}"
        killed = [name for name in missed if report.states.get(name) == "killed"]
        # A mutant that makes unchecked lines crash would be killed by a test with no assertion too.
        killed = [name for name in killed if not any(name.startswith(f"{place}:") for place in self._unchecked)]
        if (by := report.killed_by) is not None:
            alone = _alone({test: {name for name in killed if test in by.get(name, ())} for test in self._counting})
            self.kills_alone = {test: tuple(sorted(names)) for test, names in alone.items()}
        unreached = len(report.unreached & set(self._baseline.unreached))
        of_all = f"the {len(missed)} missed (of {len(self._baseline.mutants)} tried"
        of_all += f"; no test reaches {unreached})" if unreached else ")"
        return ("pass", f"{len(killed)} of {of_all}: {_some(killed, 2)}") if killed else ("fail", f"none of {of_all}")

    def _bug(self) -> Finding:
        timeout = self._case.file.timeout
        run = self._buggy_run or run_on_buggy(self._runner, self._changes, self._files, self._baseline, timeout)
        if showing := sorted((run.newly_failing & self._counting) - self._accidental):
            return "pass", f"{showing[0]}: {run.results[showing[0]].heading}"
        if run.hangs or run.finished.status is None:
            return "pass" if run.hangs else "error", f"on the buggy version the tests {ending(run.finished)}"
        if accidental := sorted(self._accidental):
            return "fail", f"experiment wrong-fix: {accidental[0]} passes once the bug has the fix's text and names"
        if not self._counting & run.results.keys():
            return "fail", "the tests don't load on the buggy version, which doesn't show the bug"
        if any(run.results[test].is_bad for test in self._counting & run.results.keys()):
            return "fail", "only tests that failed on the buggy version before the patch do so now"
        return "fail", "the new tests pass on the buggy version too"

    def _oracle(self) -> Finding:
        finished = self._runner.run_oracle("oracle", self._changes, self._files, self._leave_out)
        return "error" if finished.status is None else "fail" if finished.status else "pass", f"it {ending(finished)}"
