"""The four ways to be effective. New tests with no meaningful assertion are left out of all four."""

from collections.abc import Callable, Iterator, Sequence

from shellproof.grading.baseline import Baseline, lines_run_by_import
from shellproof.grading.case_runner import CaseRunner, ending
from shellproof.grading.container import CommandResult, File
from shellproof.grading.evidence.reports import BadReport, function_of, read_coverage, read_mutants, read_results
from shellproof.grading.patch.new_tests import NewTest
from shellproof.grading.records import Gate, GateStatus, Rejected
from shellproof.grading.trees import Files
from shellproof.grading.validity import counted

Finding = tuple[GateStatus, str]
_MUTANTS_FILE = "/tmp/missed-mutants"


def _some(names: Sequence[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


class Effects:
    def __init__(
        self, runner: CaseRunner, baseline: Baseline, changes: Files, files: Sequence[str], tests: Sequence[NewTest]
    ) -> None:
        self._runner, self._baseline, self._changes, self._files = runner, baseline, changes, files
        self._case = runner.case
        self._counting = {test.result.id for test in tests if test.counts}
        keep = {*map(function_of, self._counting), *map(function_of, baseline.tests)}
        self._leave_out = sorted({test.result.function for test in tests} - keep)

    def gates(self) -> Iterator[Gate]:
        case = self._case
        measures: dict[str, tuple[object, Callable[[], Finding]]] = {
            "coverage": (case.commands.coverage, self._coverage),
            "mutants": (case.commands.mutation, self._mutants),
            "bug": (case.buggy is not None, self._bug),
            "oracle": (case.file.oracle, self._oracle),
        }
        for name, (used, measure) in measures.items():
            try:
                yield Gate(name, *measure()) if used else Gate(name, "not-used", "the case has none")
            except BadReport as error:
                yield Gate(name, "error", str(error))

    def _run(self, name: str, command: str, extra: Files | None = None, buggy: bool = False) -> CommandResult:
        with self._runner.session(self._changes | (extra or {}), buggy=buggy) as session:
            env = {"MUTANTS": _MUTANTS_FILE} if extra else {}
            finished = session.run(name, command, tests=self._files, leave_out=self._leave_out, env=env)
        if finished.altered:
            raise Rejected("integrity", "path", f"the tests rewrite {finished.altered[0]} as they run")
        return finished

    def _coverage(self) -> Finding:
        finished = self._run("coverage", self._case.commands.coverage)
        for result in read_results(finished.reports) or ():
            if result.is_bad and result.id in self._counting:
                heading = result.message.strip().partition("\n")[0]
                raise Rejected("stable", "flaky", f"{result.id} passed at first, but fails under coverage: {heading}")
        coverage = read_coverage(finished.reports, self._case.file.targets)
        if finished.status != 0 or not coverage:
            return "error", f"the coverage command {ending(finished)}"
        lines, branches, before, places = 0, 0, 0, []
        for target, now in coverage.items():
            idle = lines_run_by_import(self._case, target)
            old = {line: taken for line, taken in self._baseline.coverage.get(target, {}).items() if line not in idle}
            gained = sorted(line for line in now.keys() - idle if now[line] > old.get(line, -1))
            before += len(old)
            lines += sum(line not in old for line in gained)
            branches += sum(now[line] - old.get(line, 0) for line in gained)
            places += [f"{target}:{_some(list(map(str, gained)), 8)}"] if gained else []
        if not places:
            return "fail", f"nothing beyond the {counted(before, 'line')} that the old suite ran"
        return "pass", f"+{counted(lines, 'line')} (from {before}), +{counted(branches, 'branch')}: {_some(places)}"

    def _mutants(self) -> Finding:
        missed = sorted(name for name, state in self._baseline.mutants.items() if state == "missed")
        if not missed:
            return "fail", f"the old suite misses none of {counted(len(self._baseline.mutants), 'mutant')}"
        finished = self._run(
            "mutation", self._case.commands.mutation, {_MUTANTS_FILE: File("\n".join(missed).encode())}
        )
        mutants = read_mutants(finished.reports, self._case.file.targets)
        if finished.status != 0 or mutants is None:
            return "error", f"the mutation command {ending(finished)}"
        if killed := [name for name in missed if mutants.get(name) == "killed"]:
            return "pass", f"{len(killed)} of the {len(missed)} missed: {_some(killed, 2)}"
        return "fail", f"none of the {len(missed)} missed"

    def _bug(self) -> Finding:
        finished = self._run("buggy", self._case.commands.generated, buggy=True)
        results = read_results(finished.reports)
        if finished.status is None:
            return "error", f"on the buggy version the tests {ending(finished)}"
        for result in results or ():
            if result.is_bad and result.id in self._counting:
                return "pass", f"{result.id}: " + result.message.strip().partition("\n")[0]
        if not self._counting & {result.id for result in results or ()}:
            return "fail", "the tests don't load on the buggy version, which doesn't show the bug"
        return "fail", "the new tests pass on the buggy version too"

    def _oracle(self) -> Finding:
        finished = self._runner.run_oracle("oracle", self._changes, self._files, self._leave_out)
        return "error" if finished.status is None else "fail" if finished.status else "pass", f"it {ending(finished)}"
