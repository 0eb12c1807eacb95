"""Decides whether a diff solves a task. docs/task-verdicts.md gives the rules and their reasons."""

import json
import math
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

from msgspec.structs import replace

from shellproof.model.errors import Interrupted, ShellproofError
from shellproof.report.compare.pairs import some_names
from shellproof.tasks.file import Job
from shellproof.tasks.jobs import JobResult, JobRunner
from shellproof.tasks.protected import Change, matches, protected_paths, read_changes, write_without
from shellproof.tasks.record import TaskRecord, Verification

Log = Callable[[bytes], object]


class Verdict(NamedTuple):
    # None when the verifier's result says nothing about the diff.
    solved: bool | None
    verification: Verification


def judge_run(record: TaskRecord, runner: JobRunner, diff: Path, log: Log, network: str) -> None:
    """Puts a run's verdict into its record. The other arguments are as for `judge_diff`.

    A run in which the agent had no fair chance gets no verdict, so that it counts in no rate.
    """
    if record.outcome == "interrupted":
        record.verification = Verification(reason="The run was interrupted.")
    elif record.errors or record.outcome == "lost" or not record.changes.saved:
        record.verification = Verification(reason="The lab failed, so the diff wasn't verified.")
    else:
        try:
            with diff.open("rb") as file:
                record.solved, record.verification = _explained(record, judge_diff(runner, file, log, network))
        except Interrupted:
            record.outcome, record.verification = "interrupted", Verification(reason="The verifier was interrupted.")
        except (ShellproofError, OSError) as error:
            record.errors.append(str(error))
            record.verification = Verification(reason="The lab failed while it verified the diff.")


def _explained(record: TaskRecord, verdict: Verdict) -> Verdict:
    solved, more = verdict.solved, ""
    # Caches are left out of nearly every diff, and they never explain a failure.
    left_out = [path for path in record.changes.left_out if not matches(path, ("__pycache__", ".*cache"))]
    if solved is False and record.never_answered:
        solved, more = None, " But the model answered no request, so the agent had no chance."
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
    diff.seek(0)
    changes = read_changes(diff)
    # Python can be made to trust a cache over its source, and an honest diff loses nothing without them.
    caches = [change.path for change in changes if matches(change.path, ["__pycache__"])]
    changes = [change for change in changes if not matches(change.path, ["__pycache__"])]
    first = _verify_without(runner, diff, caches, log)
    paths, new_tests = _paths_to_restore(runner, changes, network) if first.solved else ([], [])
    if not paths:
        return first
    # The agent's new tests may need a helper that it changed, or the verifier may need the new tests. Either will do.
    for undone in [paths, paths + new_tests] if new_tests else [paths]:
        log(f"\n--- Again, without the agent's changes to {some_names(undone)} ---\n".encode())
        solved, verification = _verify_without(runner, diff, caches + undone, log)
        if solved:
            reason = f"{verification.reason} That holds with and without the agent's changes to {some_names(undone)}."
            return Verdict(True, replace(verification, reason=reason, restored=tuple(undone[:100])))
    reason = f"The verifier passes only with the agent's changes to protected files: {some_names(paths)}."
    return Verdict(False, replace(verification, reason=reason, restored=tuple(undone[:100])))


def _verify_without(runner: JobRunner, diff: IO[bytes], paths: list[str], log: Log) -> Verdict:
    with tempfile.TemporaryFile() as rest:
        diff.seek(0)
        write_without(diff, paths, rest)
        return verify_once(runner, rest, log)


def verify_once(runner: JobRunner, diff: IO[bytes] | None, log: Log) -> Verdict:
    """Runs the task's verifier on the starting tree with `diff` applied, and reads its result."""
    job = runner.start.task.verifier
    assert job
    result = runner.run(job, log, apply=diff)
    solved, reason, reward = read_result(job, result)
    return Verdict(
        solved, Verification(reason=reason, exit_code=result.exit_code, seconds=result.seconds, reward=reward)
    )


def read_result(job: Job, result: JobResult) -> tuple[bool | None, str, float | None]:
    """Whether a verifier's result means solved, the reason, and Harbor's reward if there is one."""
    status = result.exit_code
    if status is None:
        return False, f"The verifier didn't end within {job.seconds:g} s.", None
    if status < 0:
        return False, f"The verifier was ended by signal {-status}.", None
    if job.writes_reward:
        return _read_reward(result)
    # The agent's code can print anything, so only a program that the command itself names counts.
    missing = re.findall(r"(?m)^bash: line \d+: ([\w.+-]+): command not found$", result.tail.decode(errors="replace"))
    if status == 127 and (own := [name for name in missing if name in re.findall(r"[\w./+-]+", job.command)]):
        return None, f"The verifier's image has no program {own[-1]}. Add its toolchain to `languages`.", None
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


def _paths_to_restore(runner: JobRunner, changes: list[Change], network: str) -> tuple[list[str], list[str]]:
    """As `protected_paths`, but where the task's own solution has to change a file, the agent may change it too."""
    task = runner.start.task
    assert task.verifier
    protect, editable = (task.file.verify.protect, task.file.verify.editable) if task.file.verify else ((), ())
    paths, new_tests = protected_paths(changes, task.verifier.command, protect, editable)
    if not paths or not task.solution:
        return paths, new_tests
    with tempfile.TemporaryFile() as solution:
        runner.run(task.solution, lambda _: None, save=solution, network=network)
        solution.seek(0)
        own_paths = {change.path for change in read_changes(solution)}
        if own_paths.isdisjoint(paths) or _verify_without(runner, solution, paths, lambda _: None).solved:
            return paths, new_tests
    return [path for path in paths if path not in own_paths or matches(path, protect)], new_tests
