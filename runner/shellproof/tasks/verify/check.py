"""Checks a task itself: its verifier must fail on the starting tree, and pass after the task's solution."""

import contextlib
import io

from msgspec import Struct
from msgspec.structs import replace

from shellproof.compare.pairs import some_names
from shellproof.sandbox.base import Announce
from shellproof.tasks.container import NO_BRIDGE, docker_network
from shellproof.tasks.hiding.known import add_host_values
from shellproof.tasks.load.file import Network, Verify
from shellproof.tasks.load.images import verifier_image
from shellproof.tasks.load.task import Task
from shellproof.tasks.load.toolchains import toolchain_layers
from shellproof.tasks.load.variables import HostVariables
from shellproof.tasks.record import RULES
from shellproof.tasks.start import StartingTree, connect
from shellproof.tasks.verify.harbor import HarborJudge
from shellproof.tasks.verify.jobs import TAIL_BYTES, JobRunner, Verdict
from shellproof.tasks.verify.required import derived_lists
from shellproof.tasks.verify.verdict import DiffJudge, DiffTrials


class CheckTrial(Struct, frozen=True, kw_only=True):
    # "untouched" or "solution".
    name: str
    # Whether the result is the one that a sound task gives.
    sound: bool
    solved: bool | None
    reason: str
    # The end of the output.
    log: str
    # What a Harbor task's verifier gave.
    reward: float | None = None


class TaskCheck(Struct, frozen=True, kw_only=True):
    format: int = 1
    task: str
    sound: bool
    trials: list[CheckTrial]
    notes: list[str]
    rules: int = RULES
    # The tests that the solution turns from failing to passing, and those that it keeps passing.
    fail_to_pass: list[str] = []
    pass_to_pass: list[str] = []


def check_task(task: Task, announce: Announce, network: Network | None = None) -> TaskCheck:
    """Runs a task's verifier on the starting tree, and then on the changes that its solution makes.

    Args:
        task: The task. One without a verifier isn't sound.
        announce: Gets news of image builds.
        network: Overrides the task's network, which the solution gets as an agent would.

    Raises:
        InputError: The task's files or its image can't be used.
        LabError: The lab failed, which says nothing about the task.
    """
    if task.verifier is None:
        notes = ["The task has no `verify`, so its runs get no verdict."]
        return TaskCheck(task=task.file.test_id, sound=False, trials=[], notes=notes)
    variables = HostVariables(task)
    with contextlib.closing(StartingTree(task, variables.files)) as start:
        env, engine = variables.extra_env(), connect()
        given = docker_network(engine, wanted := network or task.file.network)
        if task.file.verify:
            runner = JobRunner(engine, verifier_image(engine, toolchain_layers(task), announce), start, env)
            with contextlib.closing(DiffJudge(runner, given)) as judge:
                check = _check_diffs(task, task.file.verify, judge)
        else:
            check = _check_harbor(task, HarborJudge(engine, start, announce, network))
        secrets = start.secrets({})
    add_host_values(secrets, variables.taken)
    secrets.learn_variables(env)
    notes = [*task.notes, *check.notes]
    if not task.solution:
        notes.append("The task has no solution, so nothing shows that it can be solved.")
    elif not check.trials[-1].sound and (wanted, given) == ("open", "none") and NO_BRIDGE not in " ".join(notes):
        notes.append(NO_BRIDGE)
    trials = [replace(each, log=secrets.hide(each.log), reason=secrets.hide(each.reason)) for each in check.trials]
    lists = {name: list(map(secrets.hide, getattr(check, name))) for name in ("fail_to_pass", "pass_to_pass")}
    return replace(check, trials=trials, notes=notes, **lists)


def require_judgeable(task: Task, announce: Announce, network: Network | None = None) -> None:
    """Builds a Harbor task's images, and refuses the task if its verifier needs a network that it can't have here.

    Raises:
        InputError: Its runs would be misjudged. A task in our own format always passes.
    """
    if task.harbor:
        with contextlib.closing(StartingTree(task, [])) as start:
            HarborJudge(connect(), start, announce, network).require_judgeable(announce)


class _Tail:
    def __init__(self) -> None:
        self.data = b""

    def add(self, data: bytes) -> None:
        self.data = (self.data + data)[-TAIL_BYTES:]

    def take(self) -> str:
        data, self.data = self.data, b""
        return data.decode(errors="replace")


def _check_diffs(task: Task, verify: Verify, judge: DiffJudge) -> TaskCheck:
    """The solution is judged as an agent is: only its diff reaches the verifier."""
    log, own_log, solution_log = _Tail(), _Tail(), _Tail()
    nothing = DiffTrials(judge.runner, io.BytesIO(), log.add)
    judge.untouched = start = nothing.without([])
    solution, status = judge.run_solution(own_log.add, solution_log.add) if task.solution else (None, None)
    untouched = judge.judge_trials(nothing)
    trials = [_trial("untouched", untouched, untouched.solved is False, log.take())]
    passing = [
        name
        for name in verify.fail_to_pass or ()
        if {*map(start.report.tests.get, start.report.find(name))} == {"passed"}
    ]
    if passing:
        reason = f"These tests of `fail_to_pass` pass at the start: {some_names(passing)}."
        trials = [replace(trials[0], sound=False, reason=reason)]
    fail_to_pass, pass_to_pass = (
        derived_lists(start.report, judge.solved_report() or start.report) if solution else ([], [])
    )
    if solution:
        trials.append(_solution_trial(judge.judge_trials(solution), status, own_log, solution_log))
    return replace(_check(task, trials, []), fail_to_pass=fail_to_pass, pass_to_pass=pass_to_pass)


def _check_harbor(task: Task, judge: HarborJudge) -> TaskCheck:
    log, own_log = _Tail(), _Tail()
    untouched, untouched_log = judge.try_out(None, log.add)[0], log.take()
    trials = []
    if task.solution:
        verdict, ending = judge.try_out(task.solution, log.add, own_log.add)
        trials.append(_solution_trial(verdict, ending["status"], own_log, log))
        if untouched.solved is None and verdict.solved:
            untouched = untouched.changed(False, "")
    trials.insert(0, _trial("untouched", untouched, untouched.solved is False, untouched_log))
    return _check(task, trials, [judge.network_note] if judge.network_note and not trials[-1].solved else [])


def _check(task: Task, trials: list[CheckTrial], notes: list[str]) -> TaskCheck:
    return TaskCheck(task=task.file.test_id, sound=all(each.sound for each in trials), trials=trials, notes=notes)


def _solution_trial(verdict: Verdict, status: int | None, own_log: _Tail, verifier_log: _Tail) -> CheckTrial:
    if verdict.solved or status == 0:
        return _trial("solution", verdict, bool(verdict.solved), verifier_log.take())
    ending = "met its time limit" if status is None else f"exited with status {status}"
    trial = _trial("solution", verdict, False, own_log.take())
    return replace(trial, reason=f"The solution {ending}. {trial.reason}")


def _trial(name: str, verdict: Verdict, sound: bool, log: str) -> CheckTrial:
    reason, reward = verdict.verification.reason, verdict.verification.reward
    return CheckTrial(name=name, sound=sound, solved=verdict.solved, reason=reason, log=log, reward=reward)
