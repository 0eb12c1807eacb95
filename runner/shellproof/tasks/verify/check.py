"""Checks a task itself: its verifier must fail on the starting tree, and pass after the task's solution."""

import contextlib
import tempfile

from msgspec import Struct
from msgspec.structs import replace

from shellproof.errors import InputError
from shellproof.sandbox.base import Announce
from shellproof.sandbox.logs import last_lines
from shellproof.tasks.container import NO_BRIDGE, docker_network
from shellproof.tasks.hiding.known import add_host_values
from shellproof.tasks.load.file import Network
from shellproof.tasks.load.harbor import download_in
from shellproof.tasks.load.images import verifier_image
from shellproof.tasks.load.task import Task
from shellproof.tasks.load.toolchains import toolchain_layers
from shellproof.tasks.load.variables import HostVariables
from shellproof.tasks.start import StartingTree, connect
from shellproof.tasks.verify.jobs import TAIL_BYTES, JobRunner
from shellproof.tasks.verify.verdict import Verdict, judge_diff, verify_once

HARBOR_LIMITS = (
    "Here a Harbor task's solution and verifier aren't root, the verifier has no network, "
    "and only the files in the working folder reach it, without those in .git."
)


class CheckTrial(Struct, frozen=True, kw_only=True):
    # "untouched" or "solution".
    name: str
    # Whether the result is the one that a sound task gives.
    sound: bool
    solved: bool | None
    reason: str
    # The end of the output.
    log: str


class TaskCheck(Struct, frozen=True, kw_only=True):
    format: int = 1
    task: str
    sound: bool
    trials: list[CheckTrial]
    notes: list[str]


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
    variables, layers = HostVariables(task), toolchain_layers(task)
    with contextlib.closing(StartingTree(task, variables.files)) as start:
        env, engine, log = variables.extra_env(), connect(), _Tail()
        runner = JobRunner(engine, verifier_image(engine, task, layers, announce), start, env)
        untouched = verify_once(runner, None, log.add)
        trials = [_trial("untouched", untouched, untouched.solved is False, log)]
        given = docker_network(engine, wanted := network or task.file.network)
        if task.solution:
            trials.append(_try_solution(runner, given))
        secrets = start.secrets({})
    add_host_values(secrets, variables.taken)
    secrets.learn_variables(env)
    trials = [replace(each, log=secrets.hide(each.log), reason=secrets.hide(each.reason)) for each in trials]
    notes = [] if task.solution else ["The task has no solution, so nothing shows that it can be solved."]
    if task.solution and not trials[-1].sound and (wanted, given) == ("open", "none"):
        notes.append(NO_BRIDGE)
    if task.image and not trials[-1].sound and task.solution:
        notes += filter(None, [download_in(task.folder / "tests" / "test.sh"), HARBOR_LIMITS])
    return TaskCheck(task=task.file.test_id, sound=all(each.sound for each in trials), trials=trials, notes=notes)


def require_sound(task: Task, announce: Announce, network: Network | None = None) -> None:
    """Refuses a Harbor task that fails its check here. It was written for another lab, so runs would be misjudged.

    Raises:
        InputError: The task isn't sound. A task in our own format always passes.
    """
    if task.image is None:
        return
    announce(f"Checking that {task.file.test_id} can be judged here")
    check = check_task(task, announce, network)
    for trial in (each for each in check.trials if not each.sound):
        what = "its own solution doesn't solve it" if trial.name == "solution" else "it is solved before any change"
        lines = [f"{task.folder}: {what}. {trial.reason}", *check.notes, last_lines(trial.log)]
        raise InputError("\n".join(lines).rstrip())
    for note in check.notes:
        announce(f"{note} {HARBOR_LIMITS}")


class _Tail:
    def __init__(self) -> None:
        self.data = b""

    def add(self, data: bytes) -> None:
        self.data = (self.data + data)[-TAIL_BYTES:]


def _try_solution(runner: JobRunner, network: str) -> CheckTrial:
    """The solution is judged as an agent is: only its diff reaches the verifier."""
    job, log = runner.start.task.solution, _Tail()
    assert job
    with tempfile.TemporaryFile() as diff:
        result = runner.run(job, log.add, save=diff, network=network)
        own_log = log.data[-TAIL_BYTES // 4 :]
        verdict = judge_diff(runner, diff, log.add, network)
    if verdict.solved or result.exit_code == 0:
        return _trial("solution", verdict, bool(verdict.solved), log)
    ending = "met its time limit" if result.exit_code is None else f"exited with status {result.exit_code}"
    reason = f"The solution {ending}. {verdict.verification.reason}"
    return CheckTrial(
        name="solution", sound=False, solved=verdict.solved, reason=reason, log=own_log.decode(errors="replace")
    )


def _trial(name: str, verdict: Verdict, sound: bool, log: _Tail) -> CheckTrial:
    text = log.data.decode(errors="replace")
    return CheckTrial(name=name, sound=sound, solved=verdict.solved, reason=verdict.verification.reason, log=text)
