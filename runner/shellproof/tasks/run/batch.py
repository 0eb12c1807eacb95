"""Many task runs: every task with every agent, several times, side by side, and resumed after a stop."""

import contextlib
import dataclasses
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from shellproof.errors import InputError, Interrupted, LabError, ShellproofError
from shellproof.files.access import ensure_writable_folder
from shellproof.files.locks import lock_folder
from shellproof.sandbox.base import Announce
from shellproof.sandbox.images.chain import ensure_image
from shellproof.sandbox.side_by_side import run_side_by_side
from shellproof.tasks.load.images import verifier_image
from shellproof.tasks.load.setup import Options, TaskSetup, make_setup, new_dummy_key, options_for
from shellproof.tasks.load.task import Task
from shellproof.tasks.record import RECORD, RULES, TaskRecord, read_record
from shellproof.tasks.run.artifacts import plain_name
from shellproof.tasks.run.proxy_image import mitmproxy_recipe
from shellproof.tasks.run.task_run import TaskRun
from shellproof.tasks.start import StartingTree, connect, prompt_fingerprint
from shellproof.tasks.verify.check import require_judgeable

# A resume moves unfinished runs here. `task compare` doesn't look into hidden folders.
SET_ASIDE = ".unfinished"


@dataclasses.dataclass
class BatchRun:
    """One run of the batch. It has a record once it has run, or an error if it couldn't start."""

    setup: TaskSetup
    number: int
    folder: Path
    record: TaskRecord | None = None
    error: ShellproofError | None = None

    @property
    def title(self) -> str:
        return f"{self.setup.task.file.test_id} by {self.setup.name}, run {self.number}"

    @property
    def exit_status(self) -> int:
        return self.record.exit_status if self.record else (self.error or Interrupted()).exit_status


class Batch:
    """Plans the runs, each in `out`/TASK/AGENT/NUMBER. All that can be refused without Docker is refused here.

    Args:
        tasks: The tasks, each with a different `test_id`.
        agents: The agents' names. With none, each task must have only one.
        repeat: How often each agent runs each task.
        options: The choices for every run.
        out: The batch's folder. Finished runs in it are kept.
        scripted: Whether each task's script.yaml is its model.

    Raises:
        InputError: A task, an agent or an option can't be used.
    """

    def __init__(
        self,
        tasks: Sequence[Task],
        agents: Sequence[str],
        repeat: int,
        options: Options,
        out: Path,
        scripted: bool = False,
    ) -> None:
        self.out, self._stop = out, threading.Event()
        # Runs side by side can't share a port. Earlier runs' results would show an agent the hidden tests' output.
        options = dataclasses.replace(options, stop=self._stop, web_port=0, private=(*options.private, out))
        self._setups: dict[Path, TaskSetup] = {}
        for task in tasks:
            own = options_for(task, options, headless=True, scripted=scripted)
            task = dataclasses.replace(task, file=replace(task.file, proxy=replace(task.file.proxy, listen_port=0)))
            for agent in dict.fromkeys(agents or [""]):
                self._add(make_setup(task, dataclasses.replace(own, agent=agent or None)))
        # Every agent gets its first run before any gets its second, so a batch that stops early is still fair.
        self.attempts = [
            BatchRun(setup, number, folder / str(number))
            for number in range(1, repeat + 1)
            for folder, setup in self._setups.items()
        ]

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Takes the batch's folder for this process, and gives each attempt that has finished before its record.

        Raises:
            InputError: Another process is using the folder, or its runs were made with other choices.
        """
        if (self.out / RECORD).exists():
            raise InputError(f"{self.out} holds a single run. Give --out another folder.")
        ensure_writable_folder(self.out)
        with lock_folder(self.out):
            for setup in self._setups.values():
                self._keep_finished(setup)
            yield

    def run(
        self, jobs: int, announce: Announce, on_start: Callable[[BatchRun], None], on_end: Callable[[BatchRun], None]
    ) -> None:
        """Runs the attempts that have no record. Ctrl-C first ends and saves those that are running.

        Args:
            jobs: How many run at once.
            announce: Gets news of image builds.
            on_start, on_end: Are called on this thread.

        Raises:
            InputError, LabError: An image can't be built, or a Harbor task can't be judged here. Nothing has run then.
        """
        waiting = [attempt for attempt in self.attempts if attempt.record is None]
        self._build([setup for setup in self._setups.values() if any(a.setup is setup for a in waiting)], announce)
        run_side_by_side(waiting, self._perform, lambda run, _: on_end(run), jobs, on_start=on_start, stop=self._stop)

    def _add(self, setup: TaskSetup) -> None:
        folder = self.out / plain_name(setup.task.file.test_id) / plain_name(setup.name)
        # Some file systems ignore case.
        for taken, other in self._setups.items():
            same_task = taken.parent.name.casefold() == folder.parent.name.casefold()
            if same_task and (other.task is not setup.task or taken.name.casefold() == folder.name.casefold()):
                raise InputError(
                    f"The runs of {other.task.folder} and {setup.task.folder} would share {folder.parent}. "
                    "Name each task and agent once, and give each task its own test_id."
                )
        self._setups[folder] = setup

    def _keep_finished(self, setup: TaskSetup) -> None:
        saved = [each for each in self.attempts if each.setup is setup and (each.folder / RECORD).exists()]
        if not saved:
            return
        with contextlib.closing(StartingTree(setup.task, setup.private)) as start:
            fingerprint = start.fingerprint(prompt_fingerprint(setup.options.prompt))
        for attempt in saved:
            if not _is_finished(record := read_record(attempt.folder)):
                continue
            if record.rules != RULES:
                cause = f"it was judged by edition {record.rules} of the rules, and today's is {RULES}"
                advice = f"Run `shellproof task rejudge {self.out}` first, or give --out a new folder."
                raise InputError(f"{attempt.folder}: {cause}. {advice}")
            if record.task_fingerprint != fingerprint or record.agent_fingerprint != setup.fingerprint:
                what = "the task" if record.task_fingerprint != fingerprint else "the agent's set-up"
                raise InputError(f"{attempt.folder}: {what} has changed since this run. Give --out a new folder.")
            attempt.record = record

    def _build(self, setups: Sequence[TaskSetup], announce: Announce) -> None:
        """Images are built first, where Ctrl-C can stop a build, and where a build slows down no agent."""
        if not setups:
            return
        engine = connect()
        for setup in {id(setup.task): setup for setup in setups}.values():
            require_judgeable(setup.task, announce, setup.options.network)
            if setup.task.file.verify:
                verifier_image(engine, setup.image.layers, announce)
        for setup in setups:
            setup.image.ensure(engine, announce)
            if setup.proxied:
                ensure_image(engine, mitmproxy_recipe(), announce)

    def _perform(self, attempt: BatchRun) -> None:
        options = dataclasses.replace(attempt.setup.options, out=attempt.folder)
        setup = dataclasses.replace(attempt.setup, options=options, dummy_key=new_dummy_key())
        try:
            self._set_aside(attempt.folder)
            attempt.record = TaskRun(setup, lambda _: None).perform()
        except ShellproofError as error:
            attempt.error = error
        except OSError as error:
            attempt.error = LabError(f"{error.filename or attempt.folder}: {error.strerror}")

    def _set_aside(self, folder: Path) -> None:
        """An unfinished run may have cost tokens, so it is kept."""
        if folder.exists():
            name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
            place = self.out / SET_ASIDE / folder.relative_to(self.out) / name
            place.parent.mkdir(parents=True, exist_ok=True)
            folder.rename(place)


def _is_finished(record: TaskRecord) -> bool:
    """A run that ended unsolved is finished too. To repeat only those would raise the agent's rate."""
    if record.verification:
        return record.solved is not None
    return record.outcome in ("exited", "timed-out") and not (record.errors or record.cut_off)
