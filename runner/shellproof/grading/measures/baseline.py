"""What the old suite achieves by itself. It is measured once for each case, and kept in the cache."""

import ast
from collections.abc import Collection
from pathlib import Path
from typing import Literal

import msgspec

from shellproof.files.access import write_atomically
from shellproof.grading.cases.case import Case
from shellproof.grading.commands.case_runner import CaseRunner, CommandSession
from shellproof.grading.commands.images import cache_lock
from shellproof.grading.evidence.command import CommandResult, ending
from shellproof.grading.evidence.errors import telling_line, with_advice
from shellproof.grading.evidence.reports import (
    JAVASCRIPT_SUFFIXES,
    BadReport,
    Coverage,
    MutantState,
    MutationReport,
    ReportedTest,
    read_coverage,
    read_mutation_report,
    read_open_branches,
    read_results,
)
from shellproof.grading.hiding import case_secrets
from shellproof.grading.measures.mutation import run_mutation
from shellproof.grading.patch.javascript_tests import lines_in_functions
from shellproof.grading.patch.python_tests import parse
from shellproof.grading.records import RULES, BrokenCase
from shellproof.grading.trees import fingerprint
from shellproof.sandbox.base import Announce

# pytest's status when there are no tests, which is a fair start for a case.
NO_TESTS = 5
# A few tests of a real project need a network or a tool that isn't here. More than this share means a bad setup.
MOST_FAILING = 0.1


class Baseline(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    # The status of each old test on the fixed version.
    tests: dict[str, str]
    coverage: Coverage
    mutants: dict[str, MutantState]
    # The branches that the old suite never takes, by target and line.
    open_branches: dict[str, dict[int, list[str]]] = {}
    # The missed mutants that no old test reaches.
    unreached: tuple[str, ...] = ()
    # The old tests that pass on the buggy version and not on the fixed one.
    broken_by_fix: tuple[str, ...] = ()
    # The old tests that fail whatever the version, each with the line that says why.
    failing: dict[str, str] = {}
    # The measures that can't be taken on this case, each with its reason.
    missing: dict[str, str] = {}

    @property
    def excused(self) -> set[str]:
        """The old tests that fail without any patch. No patch is charged for them."""
        return {test for test, status in self.tests.items() if status in ("failed", "error")}


# The baselines that hold a credential. They last only as long as the process.
_unsaved: dict[Path, Baseline] = {}


def load_baseline(runner: CaseRunner, announce: Announce, retry_missing: bool = False) -> Baseline:
    """Measures the old suite, or reads the result from the cache. Raises BrokenCase.

    With `retry_missing`, a cached result that lacks a measure is measured again.
    """
    case = runner.case
    oracle = case.file.oracle.command if case.file.oracle else ""
    settings = repr((RULES, case.commands, case.file.targets, oracle, case.later_settings(), case.buggy is None))
    limits = repr((case.file.timeout, case.file.mutation_timeout, case.file.limits))
    hidden = map(fingerprint, (case.fixed, case.buggy or {}, case.oracle_files))
    key = fingerprint(case.snapshot, runner.image, settings, limits, *hidden)
    try:
        with cache_lock(key) as folder:
            path = folder / f"{key}.json"
            try:
                baseline = _unsaved.get(path) or msgspec.json.decode(path.read_bytes(), type=Baseline)
                if not (retry_missing and baseline.missing):
                    return baseline
            except (FileNotFoundError, msgspec.DecodeError):
                announce(f"Measuring the old suite of {case.name} (first use only)")
            return _keep(path, _measure(runner), case)
    except BadReport as error:
        raise BrokenCase(f"without any patch, {error}") from None


def _keep(path: Path, baseline: Baseline, case: Case) -> Baseline:
    secrets = case_secrets(case)
    failing, missing = (
        {key: secrets.hide(why) for key, why in each.items()} for each in (baseline.failing, baseline.missing)
    )
    baseline = msgspec.structs.replace(baseline, failing=failing, missing=missing)
    # A test's parameters are part of its name, which must stay as it is.
    if secrets.hide(names := "\n".join([*baseline.tests, *baseline.mutants])) == names:
        write_atomically(path, msgspec.json.encode(baseline))
    else:
        _unsaved[path] = baseline
    return baseline


def suite_results(finished: CommandResult) -> list[ReportedTest]:
    """The results of a run without any patch. Raises BrokenCase unless the run ended in order."""
    results = read_results(finished.reports)
    if finished.status is None:
        raise BrokenCase(f"without any patch, the suite {ending(finished)}. Raise `timeout` in the case's file.")
    if finished.status not in (0, NO_TESTS) and not any(result.is_bad for result in results or ()):
        raise BrokenCase(f"without any patch, the suite command {ending(finished)}")
    if results is None:
        raise BrokenCase("the suite command wrote no JUnit XML into $REPORTS")
    if finished.altered:
        raise BrokenCase(f"without any patch, the suite rewrites {finished.altered[0]}")
    return results


def check_old_suite(finished: CommandResult, broken_by_fix: Collection[str] = ()) -> dict[str, str]:
    """The status of each old test. Raises BrokenCase when too many fail for a reason other than the fix."""
    results = suite_results(finished)
    failed = [result for result in results if result.is_bad and result.id not in broken_by_fix]
    if len(failed) > MOST_FAILING * len(results):
        raise BrokenCase(
            f"without any patch, {len(failed)} of {len(results)} old tests fail, such as "
            f"{failed[0].id.removeprefix('::')}: {with_advice(_reason(failed[0]))}"
        )
    # Two tests may share an id. A failure then wins.
    return {result.id: result.status for result in sorted(results, key=lambda result: result.is_bad)}


def _reason(result: ReportedTest) -> str:
    """A file that can't be loaded has only a general message, and the error is in its text."""
    return result.heading if result.classname else telling_line(result.text) or result.heading


def _measure(runner: CaseRunner) -> Baseline:
    case, commands = runner.case, runner.case.commands
    with runner.session({}) as session:
        finished = session.run("baseline-suite", commands.suite)
    failed = {result.id: result for result in suite_results(finished) if result.is_bad}
    passed_on_buggy: set[str] = set()
    by_fix: set[str] = set()
    if failed and case.buggy is not None:
        with runner.session({}, buggy=True) as session:
            on_buggy = read_results(session.run("baseline-buggy", commands.suite).reports) or []
        passed_on_buggy = {result.id for result in on_buggy if result.status == "passed"}
        by_fix = failed.keys() - {result.id for result in on_buggy if result.is_bad} if on_buggy else set()
    tests = check_old_suite(finished, by_fix)
    missing: dict[str, str] = {}
    coverage, mutation = Coverage(), MutationReport()
    open_branches: dict[str, dict[int, list[str]]] = {}
    if commands.coverage or commands.mutation:
        # One container serves both, because the mutation command can use what the coverage command found.
        with runner.session({}) as session:
            try:
                if commands.coverage:
                    finished = session.run("baseline-coverage", commands.coverage, leave_out=sorted(failed))
                    coverage = _coverage(case, finished)
                    open_branches = read_open_branches(finished.reports, case.file.targets)
            except (BrokenCase, BadReport) as error:
                missing["coverage"] = str(error)
            try:
                mutation = _mutation(case, session, sorted(failed), coverage) if commands.mutation else mutation
            except (BrokenCase, BadReport) as error:
                missing["mutants"] = str(error)
    if missing and not (coverage or mutation.states or case.buggy is not None or case.file.oracle):
        raise BrokenCase(f"no effect can be measured: {next(iter(missing.values()))}")
    if case.file.oracle:
        finished = runner.run_oracle("baseline-oracle", {})
        if finished.status == 0:
            raise BrokenCase("the oracle passes without any patch, so it says nothing about one")
        if finished.status in (None, 126, 127):
            raise BrokenCase(f"without any patch, the oracle {ending(finished)}")
    return Baseline(
        tests=tests,
        coverage=coverage,
        open_branches=open_branches,
        mutants=mutation.states,
        unreached=tuple(sorted(mutation.unreached)),
        broken_by_fix=tuple(sorted(test for test in passed_on_buggy if tests.get(test) != "passed")),
        failing={test: _reason(result) for test, result in failed.items() if test not in by_fix},
        missing=missing,
    )


def _failure(name: str, limit: str, finished: CommandResult) -> BrokenCase:
    advice = f". Raise `{limit}` in the case's file." if finished.status is None else ""
    return BrokenCase(f"the {name} command {ending(finished)}{advice}")


def _coverage(case: Case, finished: CommandResult) -> Coverage:
    coverage = read_coverage(finished.reports, case.file.targets)
    # Status 1 with a report means a failed test, or less coverage than the project demands. The lines are still right.
    if finished.status not in (0, NO_TESTS) and not (finished.status == 1 and coverage):
        raise _failure("coverage", "timeout", finished)
    if coverage is None:
        raise BrokenCase("the coverage command wrote no Cobertura or JaCoCo XML into $REPORTS")
    if not coverage:
        raise BrokenCase(f"the coverage report names none of the targets, such as {case.file.targets[0]}")
    return coverage


def _mutation(case: Case, session: CommandSession, failed: list[str], coverage: Coverage) -> MutationReport:
    finished = run_mutation(session, case, "baseline-mutation", coverage, leave_out=failed)
    if finished.status not in (0, NO_TESTS):
        raise _failure("mutation", "mutation_timeout", finished)
    if (report := read_mutation_report(finished.reports, case.file.targets)) is None:
        raise BrokenCase("the mutation command wrote no PIT or mutmut report into $REPORTS")
    return report


def lines_run_by_import(case: Case, target: str) -> set[int]:
    """The lines of a target outside its functions. Importing it covers them, which tests nothing."""
    source = case.fixed.get(target, case.snapshot[target]).data
    inside: set[int] = set()
    if target.endswith(JAVASCRIPT_SUFFIXES):
        inside = lines_in_functions(target, source)
    elif target.endswith(".py") and (module := parse(source)):
        bodies = [node.body for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
        inside = {line for body in bodies for line in range(body[0].lineno, (body[-1].end_lineno or 0) + 1)}
    # A script has nothing but such lines, and running them is all that a test can do.
    return set(range(1, source.count(b"\n") + 2)) - inside if inside else set()
