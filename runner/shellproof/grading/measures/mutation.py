"""Runs a case's mutation command. The built-in one puts each mutant in place, and runs the case's tests on it."""

import json
import time
from collections.abc import Collection, Sequence

from shellproof.grading.cases.case import BUILT_IN, Case
from shellproof.grading.commands.case_runner import CommandSession
from shellproof.grading.evidence.command import CommandResult, ending
from shellproof.grading.evidence.reports import BadReport, Coverage, ReportedTest, read_results
from shellproof.grading.trees import File, Files
from shellproof.grading.variants.mutants import TreeMutant, sample_mutants

# The exit codes by which mutmut's reports tell what became of a mutant.
SURVIVED, KILLED, NO_TESTS, UNCLEAR = 0, 1, 33, 36
_OUTCOMES = {SURVIVED: "survived", KILLED: "killed", NO_TESTS: "no test reaches it", UNCLEAR: "unclear"}
_MUTANTS_FILE = "/tmp/missed-mutants"


def run_mutation(
    session: CommandSession,
    case: Case,
    name: str,
    coverage: Coverage | None,
    *,
    tests: Sequence[str] = (),
    only: Collection[str] = (),
    leave_out: Sequence[str] = (),
    wanted: Sequence[str] = (),
) -> CommandResult:
    """Runs the case's mutation command, on the `wanted` mutants or else on all. `coverage` is that of the tests."""
    if case.commands.mutation != BUILT_IN:
        env = {"MUTANTS": _MUTANTS_FILE} if wanted else {}
        files = {_MUTANTS_FILE: File("\n".join(wanted).encode())} if wanted else {}
        return session.run(
            name, case.commands.mutation, tests=tests, only=only, leave_out=leave_out, env=env, files=files
        )
    command, began = case.commands.generated if only else case.commands.suite, time.monotonic()

    def run(files: Files, mutated: str, seconds: float) -> CommandResult:
        env = {"MUTATED": mutated, "STOP_AT_FAILURE": "1" if mutated and not only else ""}
        return session.run(
            name,
            command,
            tests=tests,
            only=only,
            leave_out=leave_out,
            files=files,
            env=env,
            seconds=seconds,
            listed=False,
        )

    def is_asked(result: ReportedTest) -> bool:
        return bool(result.classname) and (not only or result.function in only)

    mutants = [each for each in sample_mutants(case) if not wanted or each.name in wanted]
    reached = [each for each in mutants if _is_reached(each, coverage)]
    reports: dict[str, dict[str, dict[str, object]]] = {
        path: {"exit_code_by_key": {}, "killed_by": {}} for path in case.file.targets
    }
    passing: set[str] = set()
    log: list[str] = []
    restore: Files = {}
    status: int | None = 0
    limit = case.file.timeout
    if reached:
        # A test that fails here without any mutant would seem to kill them all.
        clean = run({}, "", limit)
        passing = {each.id for each in _results(clean) if is_asked(each) and each.status == "passed"}
        passing -= {each.id for each in _results(clean) if each.is_bad}
        limit = 5 + 3 * clean.seconds
        if clean.status is None or not clean.reports:
            log, status, mutants = [f"error: without a mutant, the tests {ending(clean)}"], 1, []
    for number, mutant in enumerate(mutants, 1):
        if time.monotonic() - began > case.file.mutation_timeout:
            status = None
            break
        code, failed = NO_TESTS, []
        if mutant in reached:
            finished = run(restore | {mutant.path: mutant.file}, mutant.path, limit)
            restore = {mutant.path: mutant.original}
            results = _results(finished)
            failed = sorted({each.id for each in results if each.is_bad} & passing)
            # A mutant that doesn't compile, or that never ends, is neither killed nor missed.
            code = KILLED if failed else SURVIVED if passing <= {each.id for each in results} else UNCLEAR
        reports[mutant.path]["exit_code_by_key"][mutant.name] = code
        reports[mutant.path]["killed_by"][mutant.name] = failed
        log.append(f"[{number}/{len(mutants)}] {mutant.name}: {_OUTCOMES[code]}: {mutant.changed_line}")
    session.place_next(restore)
    written = {f"{path}.meta": json.dumps(report).encode() for path, report in reports.items()}
    return session.report(name, CommandResult(status, time.monotonic() - began, "\n".join(log) + "\n", written, []))


def _is_reached(mutant: TreeMutant, coverage: Coverage | None) -> bool:
    return not coverage or not {mutant.statement, mutant.line}.isdisjoint(coverage.get(mutant.path, ()))


def _results(finished: CommandResult) -> list[ReportedTest]:
    try:
        return read_results(finished.reports) or []
    except BadReport:
        return []
