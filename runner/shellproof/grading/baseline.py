"""What the old suite achieves by itself. It is measured once for each case, and kept in the cache."""

import ast
from typing import Literal

import msgspec

from shellproof.grading.case import Case
from shellproof.grading.case_runner import CaseRunner, cache_lock, ending
from shellproof.grading.container import CommandResult
from shellproof.grading.evidence.reports import (
    BadReport,
    Coverage,
    MutantState,
    read_coverage,
    read_mutants,
    read_results,
)
from shellproof.grading.patch.python_tests import parse
from shellproof.grading.records import BrokenCase
from shellproof.grading.trees import fingerprint
from shellproof.sandbox.base import Announce
from shellproof.store.files import write_atomically

# pytest's status when there are no tests, which is a fair start for a case.
NO_TESTS = 5


class Baseline(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    # The status of each old test.
    tests: dict[str, str]
    coverage: Coverage
    mutants: dict[str, MutantState]


def load_baseline(runner: CaseRunner, announce: Announce) -> Baseline:
    case = runner.case
    oracle = case.file.oracle.command if case.file.oracle else ""
    parts = (runner.image, repr((case.commands, case.file.targets, oracle)), fingerprint(case.oracle_files))
    key = fingerprint(case.snapshot, fingerprint(case.fixed), *parts)
    try:
        with cache_lock(key) as folder:
            path = folder / f"{key}.json"
            try:
                return msgspec.json.decode(path.read_bytes(), type=Baseline)
            except (FileNotFoundError, msgspec.DecodeError):
                announce(f"Measuring the old suite of {case.name} (first use only)")
            baseline = _measure(runner)
            write_atomically(path, msgspec.json.encode(baseline))
            return baseline
    except BadReport as error:
        raise BrokenCase(f"without any patch, {error}") from None


def check_old_suite(finished: CommandResult) -> dict[str, str]:
    results = read_results(finished.reports)
    if failed := next((result for result in results or () if result.is_bad), None):
        raise BrokenCase(f"without any patch, {failed.id} fails: {failed.message}")
    _require_success("suite", finished)
    if results is None:
        raise BrokenCase("the suite command wrote no JUnit XML into $REPORTS")
    if finished.altered:
        raise BrokenCase(f"without any patch, the suite rewrites {finished.altered[0]}")
    return {result.id: result.status for result in results}


def _require_success(name: str, finished: CommandResult) -> None:
    if finished.status is None:
        raise BrokenCase(
            f"without any patch, the {name} command {ending(finished)}. Allow more time in the case's file."
        )
    if finished.status not in (0, NO_TESTS):
        raise BrokenCase(f"without any patch, the {name} command {ending(finished)}")


def _measure(runner: CaseRunner) -> Baseline:
    case, commands = runner.case, runner.case.commands
    coverage: Coverage = {}
    mutants: dict[str, MutantState] = {}
    with runner.session({}) as session:
        tests = check_old_suite(session.run("baseline-suite", commands.suite))
    if commands.coverage:
        with runner.session({}) as session:
            _require_success("coverage", finished := session.run("baseline-coverage", commands.coverage))
        if (measured := read_coverage(finished.reports, case.file.targets)) is None:
            raise BrokenCase("the coverage command wrote no Cobertura or JaCoCo XML into $REPORTS")
        if not measured:
            raise BrokenCase(f"the coverage report names none of the targets, such as {case.file.targets[0]}")
        coverage = measured
    if commands.mutation:
        with runner.session({}) as session:
            _require_success("mutation", finished := session.run("baseline-mutation", commands.mutation))
        if (found := read_mutants(finished.reports, case.file.targets)) is None:
            raise BrokenCase("the mutation command wrote no PIT or mutmut report into $REPORTS")
        mutants = found
    if case.file.oracle:
        finished = runner.run_oracle("baseline-oracle", {})
        if finished.status == 0:
            raise BrokenCase("the oracle passes without any patch, so it says nothing about one")
        if finished.status in (None, 126, 127):
            raise BrokenCase(f"without any patch, the oracle {ending(finished)}")
    return Baseline(tests=tests, coverage=coverage, mutants=mutants)


def lines_run_by_import(case: Case, target: str) -> set[int]:
    """The lines of a Python target outside its functions. Importing it covers them, which tests nothing."""
    source = case.fixed.get(target, case.snapshot[target]).data
    if not target.endswith(".py") or (module := parse(source)) is None:
        return set()
    bodies = [node.body for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    inside = {line for body in bodies for line in range(body[0].lineno, (body[-1].end_lineno or 0) + 1)}
    # A script has nothing but such lines, and running them is all that a test can do.
    return set(range(1, source.count(b"\n") + 2)) - inside if inside else set()
