"""Decides whether a diff solves a task. docs/tasks.md gives the rules and their reasons."""

import dataclasses
import json
import math
import re
import tempfile
from collections.abc import Callable
from typing import IO, NamedTuple

from msgspec.structs import replace

from shellproof.compare.pairs import some_names
from shellproof.errors import Interrupted, ShellproofError
from shellproof.files.patterns import matches, matches_in_task
from shellproof.tasks.load.task import TaskJob
from shellproof.tasks.record import TaskRecord, Verification
from shellproof.tasks.verify.jobs import JobResult, JobRunner
from shellproof.tasks.verify.protected import protected_paths, read_changes, write_without

Log = Callable[[bytes], object]

# A word where bash expects a program: at the start of a command, after any keywords and variables.
_PROGRAM = r"(?m)(?:^|[;&|({`])\s*(?:(?:if|then|else|do|time|!|\w+=\S*)\s+)*([\w.+-]+)(?![\w.+/=-])"


class Verdict(NamedTuple):
    # None when the verifier's result says nothing about the diff.
    solved: bool | None
    verification: Verification


def judge_run(record: TaskRecord, runner: JobRunner, diff: Callable[[], IO[bytes]], log: Log, network: str) -> None:
    """Puts a run's verdict into its record. `diff` gives the real diff. The other arguments are as for `judge_diff`.

    A run in which the agent had no fair chance gets no verdict, so that it counts in no rate.
    """
    if record.outcome == "interrupted":
        record.verification = Verification(reason="The run was interrupted.")
    elif record.errors or record.outcome == "lost" or not record.changes.saved:
        record.verification = Verification(reason="The lab failed, so the diff wasn't verified.")
    elif record.cut_off:
        # To keep only those of such runs that pass would raise the agent's rate.
        record.verification = Verification(reason=record.cut_off)
    else:
        try:
            record.solved, record.verification = _explained(record, judge_diff(runner, diff(), log, network))
        except Interrupted:
            record.outcome, record.verification = "interrupted", Verification(reason="The verifier was interrupted.")
        except (ShellproofError, OSError) as error:
            record.errors.append(str(error))
            record.verification = Verification(reason="The lab failed while it verified the diff.")


def _explained(record: TaskRecord, verdict: Verdict) -> Verdict:
    solved, more = verdict.solved, ""
    # Caches are left out of nearly every diff, and they never explain a failure.
    left_out = [path for path in record.changes.left_out if not matches(path, ("__pycache__", ".*cache"))]
    if solved is False and record.lacking:
        solved, more = None, f" But the recording's tool calls lack {some_names(record.lacking)}."
    elif solved is False and left_out:
        more = f" It didn't get the files that the diff leaves out: {some_names(left_out)}."
    elif solved and not record.changes.files:
        more = " The diff is empty, so the task is solved before any change; see `shellproof task check`."
    return Verdict(solved, replace(verdict.verification, reason=verdict.verification.reason + more))


def judge_diff(runner: JobRunner, diff: IO[bytes], log: Log, network: str = "none") -> Verdict:
    """Verifies an agent's diff. If it passes and changes the tests, it must also pass without those changes.

    Args:
        runner: Runs the task's jobs. The task must have a verifier.
        diff: What the agent changed.
        log: Gets the verifier's output.
        network: The network for the task's solution, should it have to run. The verifier never has one.

    Raises:
        Interrupted, LabError: As `JobRunner.run`.
    """
    task, agent = runner.start.task, _Trials(runner, diff, log)
    if not (whole := agent.without([])).solved:
        return whole
    if agent.without(undone := agent.protected + agent.new_tests).solved:
        return agent.solved_without(undone)
    with tempfile.TemporaryFile() as solution_diff:
        # The task's own solution shows whether the task is about its tests.
        if task.solution:
            runner.run(task.solution, lambda _: None, save=solution_diff, network=network)
        return _judge_test_changes(agent, _Trials(runner, solution_diff, lambda _: None) if task.solution else None)


class _Trials:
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

    def without(self, paths: list[str]) -> Verdict:
        if (key := frozenset(paths)) not in self._verdicts:
            if paths:
                self._log(f"\n--- Again, without the agent's changes to {some_names(paths)} ---\n".encode())
            with tempfile.TemporaryFile() as rest:
                self._diff.seek(0)
                write_without(self._diff, self._caches + paths, rest)
                self._verdicts[key] = verify_once(self._runner, rest, self._log)
        return self._verdicts[key]

    def solved_without(self, paths: list[str], more: str = "") -> Verdict:
        verification = self.without(paths).verification
        holds = f" That holds with and without the agent's changes to {some_names(paths)}." if paths else ""
        return Verdict(True, replace(verification, reason=verification.reason + holds + more, restored=_few(paths)))

    def unsolved_without(self, paths: list[str], reason: str) -> Verdict:
        return Verdict(False, replace(self.without(paths).verification, reason=reason, restored=_few(paths)))


def _few(paths: list[str]) -> tuple[str, ...]:
    return tuple(paths[:100])


def _judge_test_changes(agent: _Trials, solution: _Trials | None) -> Verdict:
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
    solved: bool | None
    solved, reason, reward = read_result(job, result)
    # The agent's code can print the shell's message too, so a container without that code must confirm it.
    if (name := missing_program(job, result)) and runner.run(_looking_for(name, job), lambda _: None).exit_code:
        solved, reason = None, f"The verifier's image has no program {name}. Add its toolchain to `languages`."
    if result.removed_links:
        reason += f" Links into its hidden files were removed first: {some_names(result.removed_links)}."
    return Verdict(
        solved, Verification(reason=reason, exit_code=result.exit_code, seconds=result.seconds, reward=reward)
    )


def missing_program(job: TaskJob, result: JobResult) -> str | None:
    """A program that the verifier's command starts, and that its output says bash couldn't find."""
    # A command that sets its own PATH may be looking for a program that the agent should have made.
    if result.exit_code != 127 or job.writes_reward or re.search(r"\bPATH\+?=", job.command):
        return None
    said = re.findall(r"(?m)^bash: line \d+: ([\w.+-]+): command not found$", result.tail.decode(errors="replace"))
    started = re.findall(_PROGRAM, job.command)
    return next((name for name in reversed(said) if name in started), None)


def _looking_for(program: str, job: TaskJob) -> TaskJob:
    return dataclasses.replace(job, command=f"command -v -- {program}")


def read_result(job: TaskJob, result: JobResult) -> tuple[bool, str, float | None]:
    """Whether a verifier's result means solved, the reason, and Harbor's reward if there is one."""
    status = result.exit_code
    if status is None:
        return False, f"The verifier didn't end within {job.seconds:g} s.", None
    if status < 0:
        return False, f"The verifier was ended by signal {-status}.", None
    if job.writes_reward:
        return _read_reward(result)
    return status == 0, f"The verifier exited with status {status}.", None


def _read_reward(result: JobResult) -> tuple[bool, str, float | None]:
    """Only a full reward is solved. Harbor prefers reward.json, but here neither file can overrule the other."""
    if not result.rewards:
        return False, f"The verifier wrote no reward file, and exited with status {result.exit_code}.", None
    if result.rewritten:
        return False, "A process went on writing the reward after the verifier had ended.", None
    values = []
    for name, text in result.rewards.items():
        if text is None:
            return False, f"{name} isn't a plain file that the verifier could write to.", None
        if (value := _reward_in(name, text)) is None:
            return False, f"{name} holds no reward: {text[:60]!r}.", None
        values.append(value)
    reward = min(values)
    if reward >= 1 and result.exit_code:
        # A script that stops at a failing test never overwrites a reward that the agent's code wrote.
        return False, f"The reward is {reward:g}, but the verifier exited with status {result.exit_code}.", reward
    return reward >= 1, f"The reward is {reward:g}.", reward


def _reward_in(name: str, text: str) -> float | None:
    """In JSON it is the key `reward`, or else the lowest of all values."""
    try:
        found = json.loads(text) if name.endswith(".json") else float(text)
        named = found if isinstance(found, dict) else {"reward": found}
        values = [named["reward"]] if "reward" in named else list(named.values())
        return float(min(values)) if all(map(math.isfinite, values)) else None
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None
