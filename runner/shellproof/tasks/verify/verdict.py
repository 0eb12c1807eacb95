"""Decides whether a diff solves a task. docs/task-verdicts.md gives the rules and their reasons."""

import contextlib
import functools
import tempfile
from collections.abc import Callable
from typing import IO

from shellproof.compare.pairs import some_names
from shellproof.errors import Interrupted, ShellproofError
from shellproof.files.patterns import matches, matches_in_task
from shellproof.tasks.load.file import Verify
from shellproof.tasks.record import TaskRecord, Verification
from shellproof.tasks.start import StartingTree
from shellproof.tasks.verify.broken import lacks
from shellproof.tasks.verify.jobs import JobRunner, Log, Verdict
from shellproof.tasks.verify.protected import RUNNER_FILES, TEST_FILES, protected_paths, read_changes, write_without
from shellproof.tasks.verify.reports import RunnerReport, read_report
from shellproof.tasks.verify.required import unmet_derived, unmet_names

# The verifier's result on each starting tree that this process has judged. All runs of a batch share it.
_untouched: dict[str, Verdict] = {}


def code_fingerprint(start: StartingTree) -> str:
    """A digest of the starting tree that stays the same when the task's verifier is mended."""
    of_the_task = (start.task.file_name, "script.yaml")
    return start.tree_fingerprint(lambda path: path in of_the_task or matches(path, TEST_FILES + RUNNER_FILES))


def judge_run(record: TaskRecord, judge: Callable[[], Verdict], by_diff: bool = True) -> None:
    """Puts the verdict that `judge` gives into a run's record. `by_diff` says that it sees nothing but the diff.

    A run in which the agent had no fair chance gets no verdict, so that it counts in no rate.
    """
    if record.outcome == "interrupted":
        record.verification = Verification(reason="The run was interrupted.")
    elif record.errors or record.outcome == "lost" or (by_diff and not record.changes.saved):
        record.verification = Verification(reason="The lab failed, so the run wasn't verified.")
    elif record.cut_off:
        # To keep only those of such runs that pass would raise the agent's rate.
        record.verification = Verification(reason=record.cut_off)
    else:
        try:
            verdict = _explained(record, judge(), by_diff)
            record.solved, record.verification = verdict.solved, verdict.verification
        except Interrupted:
            record.outcome, record.verification = "interrupted", Verification(reason="The verifier was interrupted.")
        except (ShellproofError, OSError) as error:
            record.errors.append(str(error))
            record.verification = Verification(reason="The lab failed while it verified the run.")


def _explained(record: TaskRecord, verdict: Verdict, by_diff: bool) -> Verdict:
    solved, more = verdict.solved, ""
    # Caches are left out of nearly every diff, and they never explain a failure.
    left_out = [path for path in record.changes.left_out if not matches(path, ("__pycache__", ".*cache"))]
    if solved is False and record.lacking:
        solved, more = None, f" But the recording's tool calls lack {some_names(record.lacking)}."
    elif by_diff and solved is False and left_out:
        more = f" It didn't get the files that the diff leaves out: {some_names(left_out)}."
    elif by_diff and solved and not record.changes.files:
        more = " The diff is empty, so the task is solved before any change; see `shellproof task check`."
    return verdict.changed(solved, more)


class DiffJudge:
    """Judges diffs of one task. What it learns from the starting tree and the solution is found out only once.

    Args:
        runner: Runs the task's jobs. The task must have a verifier.
        network: The network for the task's solution, should it have to run. The verifier never has one.
    """

    def __init__(self, runner: JobRunner, network: str = "none") -> None:
        assert runner.start.task.file.verify
        self.runner, self._network, self._verify = runner, network, runner.start.task.file.verify
        self._files = contextlib.ExitStack()
        self.close = self._files.close

    def judge(self, diff: IO[bytes], log: Log) -> Verdict:
        """Verifies an agent's diff, and gives the verifier's output to `log`. Raises what `JobRunner.run` raises."""
        return self.judge_trials(DiffTrials(self.runner, diff, log))

    def judge_trials(self, agent: "DiffTrials") -> Verdict:
        if not (whole := agent.without([])).solved:
            return self._unless_broken(whole, whole if not agent.paths else None)
        # A diff that passes and changes the tests must also pass without those changes.
        if agent.without(undone := agent.protected + agent.new_tests).solved:
            verdict = agent.solved_without(undone)
        else:
            # The task's own solution shows whether the task is about its tests.
            verdict = _judge_test_changes(agent, self.solution)
        return self._with_required_tests(verdict, agent) if verdict.solved else verdict

    @functools.cached_property
    def untouched(self) -> Verdict:
        runner = self.runner
        key = repr((runner.image, runner.start.fingerprint(""), runner.start.limits))
        if key not in _untouched:
            _untouched[key] = verify_once(runner, None, lambda _: None)
        return _untouched[key]

    @functools.cached_property
    def solution(self) -> "DiffTrials | None":
        return self.run_solution(lambda _: None, lambda _: None)[0] if self.runner.start.task.solution else None

    def run_solution(self, own_log: Log, verifier_log: Log) -> tuple["DiffTrials", int | None]:
        """Runs the task's solution. Returns its diff, ready to be verified, and its exit status."""
        job, diff = self.runner.start.task.solution, self._files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        assert job
        result = self.runner.run(job, own_log, save=diff, network=self._network)
        self.solution = trials = DiffTrials(self.runner, diff, verifier_log)
        return trials, result.exit_code

    def solved_report(self) -> RunnerReport | None:
        """The tests after the solution. Its own changes to the tests are left out where it passes without them."""
        for paths in (self.solution.protected + self.solution.new_tests, []) if self.solution else ():
            if self.solution and (verdict := self.solution.without(paths)).solved:
                return verdict.report
        return None

    def _unless_broken(self, verdict: Verdict, untouched: Verdict | None) -> Verdict:
        """A verifier that lacks the same thing without the agent's diff, and with the solution, can't judge."""
        if not (causes := verdict.lacks) or not (self.runner.start.task.solution or any(causes.values())):
            return verdict
        causes = {cause: certain for cause, certain in causes.items() if cause in (untouched or self.untouched).lacks}
        with_solution = self.solution.without([]) if causes and self.solution else None
        for cause, certain in causes.items():
            if cause in with_solution.lacks if with_solution else certain:
                hint = " Add it to `languages`." if cause.startswith("its image") else ""
                return verdict.changed(None, "", reason=f"The verifier can't run: {cause.rstrip('.')}.{hint}")
        return verdict

    def _with_required_tests(self, verdict: Verdict, agent: "DiffTrials") -> Verdict:
        verify, report = self._verify, verdict.report
        names = [*(verify.fail_to_pass or ()), *(verify.pass_to_pass or ())]
        if (unmet := unmet_names(names, report)) and (unknown := self._unknown(names, report)):
            cause = f"The task names tests that no report has: {some_names(unknown)}."
            return verdict.changed(None, f" {cause} Check their names, and `verify.report`.")
        if not unmet and agent.paths and None in (verify.fail_to_pass, verify.pass_to_pass):
            edited = not agent.undone_for(verdict).issuperset(agent.changed_tests)
            start = _left_to_derive(self.untouched.report, verify)
            unmet = unmet_derived(report, start, self.solved_report, verify.command, edited)
        return verdict.changed(False, f" But {unmet}.") if unmet else verdict

    def _unknown(self, names: list[str], report: RunnerReport) -> list[str]:
        """Named tests that seem not to exist. Without a solution, a report that was cut short can't show that."""
        start, solved = self.untouched.report, self.solved_report()
        newly_skipped = {*report.named("skipped")} - {*start.named("skipped")}
        if not solved and start.tests and (not report.tests or newly_skipped or "" in report.tests):
            return []
        return [name for name in names if not any(each.find(name) for each in filter(None, (report, start, solved)))]


def _left_to_derive(start: RunnerReport, verify: Verify) -> RunnerReport:
    """A list that the task gives replaces the derived one, so its kind of tests counts as skipped at the start."""
    given = {"failed": verify.fail_to_pass is not None, "passed": verify.pass_to_pass is not None}
    return RunnerReport(
        {name: "skipped" if given.get(each) else each for name, each in start.tests.items()}, start.counts
    )


class DiffTrials:
    """Verifies one diff with parts of it undone. Each choice of parts is verified only once."""

    def __init__(self, runner: JobRunner, diff: IO[bytes], log: Log) -> None:
        self._runner, self._diff, self._log = runner, diff, log
        self._verdicts: dict[frozenset[str], Verdict] = {}
        diff.seek(0)
        every, task = read_changes(diff), runner.start.task
        # Python can be made to trust a cache over its source, and an honest diff loses nothing without them.
        self._caches = [change.path for change in every if matches(change.path, ["__pycache__"])]
        changes = [change for change in every if not matches(change.path, ["__pycache__"])]
        assert task.verifier
        self.paths = [change.path for change in changes]
        self.patterns, editable = (
            (task.file.verify.protect, task.file.verify.editable) if task.file.verify else ((), ())
        )
        self.protected, self.new_tests = protected_paths(changes, task.verifier.command, self.patterns, editable)
        self.changed_tests = protected_paths(changes, task.verifier.command)[0]

    def without(self, paths: list[str]) -> Verdict:
        if (key := frozenset(paths)) not in self._verdicts:
            if paths:
                self._log(f"\n--- Again, without the agent's changes to {some_names(paths)} ---\n".encode())
            with tempfile.TemporaryFile() as rest:
                self._diff.seek(0)
                write_without(self._diff, self._caches + paths, rest)
                self._verdicts[key] = verify_once(self._runner, rest, self._log)
        return self._verdicts[key]

    def undone_for(self, verdict: Verdict) -> frozenset[str]:
        """The paths that were undone for the trial that a verdict comes from."""
        return next(paths for paths, each in self._verdicts.items() if each.report is verdict.report)

    def solved_without(self, paths: list[str], more: str = "") -> Verdict:
        holds = f" That holds with and without the agent's changes to {some_names(paths)}." if paths else ""
        return self.without(paths).changed(True, holds + more, restored=_few(paths))

    def unsolved_without(self, paths: list[str], reason: str) -> Verdict:
        return self.without(paths).changed(False, "", reason=reason, restored=_few(paths))


def _few(paths: list[str]) -> tuple[str, ...]:
    return tuple(paths[:100])


def _judge_test_changes(agent: DiffTrials, solution: DiffTrials | None) -> Verdict:
    """Judges a diff that passes whole, and fails without its protected changes and its new tests."""
    paths, new_tests = agent.protected, agent.new_tests
    shared = [path for path in paths if solution and path in solution.paths]
    # Where a working solution has to change a file, the agent may change it too.
    if solution and shared and not solution.without(shared).solved and solution.without([]).solved:
        paths = [path for path in paths if path not in shared or matches_in_task(path, agent.patterns)]
    if agent.without(paths + new_tests).solved:
        return agent.solved_without(paths + new_tests)
    if not agent.without(paths).solved:
        reason = f"The verifier passes only with the agent's changes to protected files: {some_names(paths)}."
        return agent.unsolved_without(paths, reason)
    # The verifier needs the new tests. Either the task asks for them, or one of them keeps the others from failing.
    if not agent.without(sorted({*agent.paths} - {*new_tests})).solved:
        return agent.solved_without(paths)
    alone = f"The agent's new tests alone make the verifier pass: {some_names(new_tests)}."
    if solution and solution.without(solution.protected + solution.new_tests).solved:
        return agent.unsolved_without(paths + new_tests, f"{alone} The task's solution needs none.")
    return agent.solved_without(paths, f" {alone}")


def verify_once(runner: JobRunner, diff: IO[bytes] | None, log: Log) -> Verdict:
    """Runs the task's verifier on the starting tree with `diff` applied, and reads its result."""
    job = runner.start.task.verifier
    assert job
    result = runner.run(job, log, apply=diff)
    if (status := result.exit_code) is None:
        reason = f"The verifier didn't end within {job.seconds:g} s."
    else:
        reason = (
            f"The verifier was ended by signal {-status}."
            if status < 0
            else f"The verifier exited with status {status}."
        )
    if result.removed_links:
        reason += f" Links into its hidden files were removed first: {some_names(result.removed_links)}."
    verification = Verification(reason=reason, exit_code=status, seconds=result.seconds)
    output = bytes(result.output)
    return Verdict(
        status == 0,
        verification,
        read_report(bytes(result.junit), output),
        lacks(job.command, output) if status else {},
    )
