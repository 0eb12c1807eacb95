"""Judges saved runs again, by today's rules and the task's present verifier. No model is asked."""

import contextlib
import dataclasses
import io
import itertools
import tempfile
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from shellproof.errors import InputError, LabError
from shellproof.files.access import check_writable_folder, write_atomically
from shellproof.files.records import pretty_json
from shellproof.files.secrets import Secrets, names_in
from shellproof.sandbox.base import Announce
from shellproof.sandbox.container import stop_signals_handled
from shellproof.tasks.container import docker_network
from shellproof.tasks.hiding.known import add_host_values
from shellproof.tasks.hiding.text import hide_text
from shellproof.tasks.load.agent_type import shipped_agent_folders
from shellproof.tasks.load.images import verifier_image
from shellproof.tasks.load.loading import TASK_FILES, load_task
from shellproof.tasks.load.setup import Options, make_setup, new_dummy_key
from shellproof.tasks.load.task import Task
from shellproof.tasks.load.toolchains import toolchain_layers
from shellproof.tasks.load.variables import HostVariables
from shellproof.tasks.record import DIFF, RECORD, RULES, VERIFY_LOG, EarlierVerdict, TaskRecord, checksum, read_record
from shellproof.tasks.report.loading import SavedRun
from shellproof.tasks.run.artifacts import MAX_LOG_BYTES
from shellproof.tasks.run.task_run import TaskRun
from shellproof.tasks.start import StartingTree, connect, prompt_fingerprint
from shellproof.tasks.verify.check import require_judgeable
from shellproof.tasks.verify.jobs import JobRunner
from shellproof.tasks.verify.verdict import DiffJudge, code_fingerprint, judge_run


class Rejudged(Struct, frozen=True, kw_only=True):
    results: str
    test_id: str
    before: bool | None
    solved: bool | None
    reason: str
    # False when the run keeps its earlier verdict. `reason` then says why.
    rejudged: bool
    rules: int


class _CannotRejudge(Exception):
    """The saved files don't allow a true verdict."""


def task_of(run: SavedRun, given: Sequence[Task]) -> Task:
    """The task that a run was made on: one of `given`, or else one that is found from the run's folder.

    Raises:
        InputError: There is none with the run's `test_id`, or it has no verifier.
    """
    record, found = run.record, list(given)
    names = [*filter(None, [record.task_file]), *TASK_FILES]
    for folder, name in itertools.product([] if given else [*run.folder.resolve().parents, Path.cwd()], names):
        if ".." not in Path(name).parts and not Path(name).is_absolute() and (folder / name).is_file():
            # A file that only has the usual name may be anything.
            with contextlib.suppress(*([] if name == record.task_file else [InputError])):
                found.append(load_task(folder / name))
    if (task := next((each for each in found if each.file.test_id == record.test_id), None)) is None:
        where = "--config names no task" if given else "no task file was found"
        raise InputError(f"{run.folder}: {where} with the test_id {record.test_id!r}. Give its file with --config.")
    if task.verifier is None:
        raise InputError(f"{task.folder / task.file_name}: the task has no `verify`, so it can't judge a run")
    check_writable_folder(run.folder)
    return task


def rejudge(run: SavedRun, task: Task, announce: Announce) -> Rejudged:
    """Verifies a run again, and saves the new verdict in its folder. The earlier one is kept beside it.

    Raises:
        InputError: The task's files or images can't be used.
    """
    # `run.record` is adjusted for reading. The one to save is the record as it was stored.
    stored, reason = read_record(run.folder), ""
    before = stored.solved
    try:
        judged, log = _judge(run, task, announce)
    except (_CannotRejudge, LabError) as error:
        reason = str(error)
    else:
        stored = _save(run.folder, stored, judged, log)
    return Rejudged(
        results=str(run.folder),
        test_id=stored.test_id,
        before=before,
        solved=stored.solved,
        reason=reason or (stored.verification.reason if stored.verification else ""),
        rejudged=not reason,
        rules=stored.rules,
    )


def _judge(run: SavedRun, task: Task, announce: Announce) -> tuple[TaskRecord, bytes]:
    """A record with the new verdict and fingerprints, and the verifier's output."""
    record, variables = replace(run.record, errors=list(run.record.errors), solved=None), HostVariables(task)
    if record.commit and task.repository:
        # A branch may have moved on since.
        task = _at_commit(task, record.commit)
    # A batch keeps its folder out of the workspace, and a single run its own.
    private = [
        *variables.files,
        run.folder,
        *(each for each in run.folder.resolve().parents[2:3] if (each / "comparison.html").exists()),
    ]
    with contextlib.closing(StartingTree(task, private)) as start:
        if record.tree_fingerprint not in ("", code_fingerprint(start)):
            raise _CannotRejudge(
                "The task's starting tree has changed in more than its tests, so the agent worked on another task."
            )
        log = (
            _replay(run, record, task, announce)
            if task.harbor
            else _verify_diff(run, record, start, variables, announce)
        )
        record.prompt_fingerprint = record.prompt_fingerprint or _earlier_prompt(run, task)
        record.task_fingerprint = start.fingerprint(record.prompt_fingerprint)
    if new_errors := record.errors[len(run.record.errors) :]:
        raise LabError(new_errors[0])
    return record, log


def _at_commit(task: Task, commit: str) -> Task:
    file = replace(task.file, repository=replace(task.file.repository, commit=commit))
    return dataclasses.replace(task, file=file)


def _earlier_prompt(run: SavedRun, task: Task) -> str:
    """Runs under edition 1 don't name their prompt. If the transcript has the task's own, it was that."""
    prompt = task.prompt(or_beside=True)
    sent = prompt and any(prompt.strip() in each for turn in run.turns for each in turn.prompts)
    return prompt_fingerprint(prompt) if sent else run.record.task_fingerprint


def _verify_diff(
    run: SavedRun, record: TaskRecord, start: StartingTree, variables: HostVariables, announce: Announce
) -> bytes:
    if hidden := (record.hidden or {}).get(DIFF):
        raise _CannotRejudge(f"The saved diff lacks these credentials, so it isn't the agent's: {', '.join(hidden)}.")
    task, engine, log = start.task, connect(), io.BytesIO()
    env, secrets = variables.extra_env(), start.secrets({})
    add_host_values(secrets, variables.taken)
    secrets.learn_variables(env)
    runner = JobRunner(
        engine, verifier_image(engine, toolchain_layers(task), announce), start, _without_key(env, record, variables)
    )
    with contextlib.ExitStack() as stack:
        judge = stack.enter_context(contextlib.closing(DiffJudge(runner, docker_network(engine, task.file.network))))
        saved = DIFF in record.checksums
        diff = stack.enter_context((run.folder / DIFF).open("rb")) if saved else io.BytesIO()
        record.changes = replace(record.changes, saved=saved and record.changes.saved)
        judge_run(record, lambda: judge.judge(diff, lambda data: log.write(data[: MAX_LOG_BYTES - log.tell()])))
    return _hidden(secrets, record, log.getvalue())


def _without_key(env: dict[str, str], record: TaskRecord, variables: HostVariables) -> dict[str, str]:
    """As in a run, the agent's code gets a dummy where a variable of the task would hold the API's key."""
    keys = [
        value
        for name, value in variables.taken.items()
        if name.endswith("API_KEY") and value and record.answers == "live"
    ]
    for key in keys:
        env = {name: text.replace(key, new_dummy_key()) for name, text in env.items()}
    return env


def _hidden(secrets: Secrets, record: TaskRecord, log: bytes) -> bytes:
    # The first pass may find a credential that stands bare earlier in the log.
    hide_text(secrets, log)
    if record.verification:
        record.verification = replace(record.verification, reason=secrets.hide(record.verification.reason))
    return hide_text(secrets, log)


def _replay(run: SavedRun, record: TaskRecord, task: Task, announce: Announce) -> bytes:
    """A Harbor verifier needs the container, which is gone. The agent makes it again from the recorded answers."""
    if record.outcome != "exited" or record.cut_off or not run.turns or record.type not in shipped_agent_folders():
        raise _CannotRejudge(
            "A Harbor run is judged again by a replay, which takes a whole recording of a shipped agent."
        )
    require_judgeable(task, announce)
    with tempfile.TemporaryDirectory(prefix="shellproof-rejudge-") as scratch:
        options = Options(
            agent=f"{record.type}@{record.version}".rstrip("@"),
            prompt=task.prompt(or_beside=True),
            replay=run.folder / record.traffic.flow_file,
            out=Path(scratch),
            model=record.chosen_model or None,
            # A record may be a stranger's, so it can't ask for the host's network.
            network="open" if record.network != "model-only" and task.file.network == "open" else None,
            web_port=0,
        )
        announce(f"Replaying {run.folder}")
        again = TaskRun(make_setup(task, options), lambda _: None).perform()
        if again.outcome == "interrupted":
            raise KeyboardInterrupt
        same_diff = again.checksums.get(DIFF) == record.checksums.get(DIFF)
        if differences := [*again.errors, *again.departures, *([] if same_diff else ["its diff is another"])]:
            raise _CannotRejudge(f"The replay isn't the same run: {differences[0]}")
        record.solved, record.verification = again.solved, again.verification
        return Path(scratch, VERIFY_LOG).read_bytes()


def _save(folder: Path, stored: TaskRecord, judged: TaskRecord, log: bytes) -> TaskRecord:
    """Nothing is lost: the earlier log gets another name, and the earlier verdict stays in the record."""
    names = (f"verify.{number}.log" for number in itertools.count(1))
    kept = next(name for name in names if not (folder / name).exists()) if VERIFY_LOG in stored.checksums else ""
    earlier = EarlierVerdict(solved=stored.solved, verification=stored.verification, rules=stored.rules, log=kept)
    fields = ("solved", "verification", "task_fingerprint", "prompt_fingerprint")
    record = replace(
        stored,
        rules=RULES,
        earlier_verdicts=[*stored.earlier_verdicts, earlier],
        **{name: getattr(judged, name) for name in fields},
    )
    record.traffic.provider_error = judged.traffic.provider_error
    if record.hidden is not None:
        moved = {kept if name == VERIFY_LOG else name: each for name, each in record.hidden.items()}
        record.hidden = moved | ({VERIFY_LOG: found} if (found := names_in(log.decode("latin-1"))) else {})
    with stop_signals_handled(lambda _: None):
        if kept:
            (folder / VERIFY_LOG).rename(folder / kept)
            record.checksums[kept] = record.checksums[VERIFY_LOG]
        write_atomically(folder / VERIFY_LOG, log)
        record.checksums[VERIFY_LOG] = checksum(folder / VERIFY_LOG)
        write_atomically(folder / RECORD, pretty_json(record))
    return record
