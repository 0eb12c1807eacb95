"""Runs a case's commands on one version of its files, in a fresh container."""

import contextlib
import json
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from shellproof.grading.cases.case import Case
from shellproof.grading.commands.container import GradingContainer, GradingContainers
from shellproof.grading.evidence.command import CommandResult
from shellproof.grading.trees import Files
from shellproof.sandbox.base import Announce
from shellproof.sandbox.progress import reporting_stage

Listener = Callable[[str, CommandResult], None]

# Linux refuses a longer environment variable. Running more tests than were asked for only takes longer.
_LONGEST_SELECTION = 100_000
# What the user is told of a command that takes long, by the start of the command's name.
_STAGES = {
    "baseline-suite": "running the old suite",
    "baseline-buggy": "running the old suite on the buggy version",
    "baseline-coverage": "measuring the old suite's coverage",
    "baseline-mutation": "trying mutants on the old suite",
    "generated": "running the patch's tests",
    "buggy": "running the patch's tests on the buggy version",
    "rerun": "running the new tests again",
    "suite": "running the full suite",
    "reworded": "running the new tests on a reworded fix",
    "later": "running the new tests at a later date",
    "undone": "running the new tests with the fix undone",
    "wrong": "running the new tests on a wrong fix",
    "control": "running the tests without the patch",
    "coverage": "measuring coverage",
    "mutation": "trying mutants",
}


def _quiet(news: str) -> None:
    pass


class CommandSession:
    """Commands that share one container, and so see what the earlier ones left behind."""

    def __init__(
        self, container: GradingContainer, case: Case, files: Files, listener: Listener, announce: Announce = _quiet
    ) -> None:
        self._container, self._case, self._unsent = container, case, files
        self._listener, self._announce = listener, announce

    def run(
        self,
        name: str,
        command: str,
        *,
        tests: Sequence[str] = (),
        leave_out: Sequence[str] = (),
        order: str = "",
        seed: int = 0,
        env: Mapping[str, str] | None = None,
        files: Files | None = None,
        only: Collection[str] = (),
        seconds: float = 0,
        listed: bool = True,
    ) -> CommandResult:
        """Puts `files` in place, and runs a command. docs/grading.md explains the variables that it gets.

        `seconds` replaces the case's time limit. The listener doesn't hear of a command that isn't `listed`.
        """
        file = self._case.file
        selection = json.dumps(sorted(only), ensure_ascii=False)
        settings = {
            "PYTHONDONTWRITEBYTECODE": "1",
            "HOME": "/sandbox/home",
            **file.env,
            "TARGETS": "\n".join(file.targets),
            "TESTS": "\n".join(tests),
            "ONLY": selection if only and len(selection.encode()) < _LONGEST_SELECTION else "",
            "LEAVE_OUT": json.dumps(list(leave_out), ensure_ascii=False),
            "ORDER": order,
            "SEED": str(seed),
            "PYTHONHASHSEED": str(seed),
        }
        seconds = seconds or (file.mutation_timeout if name.endswith("mutation") else file.timeout)
        if name.endswith("mutation"):
            settings["FUNCTIONS"] = "\n".join(file.functions)
            settings["FIX_LINES"] = json.dumps(self._case.fix_lines())
            settings["MOST_MUTANTS"] = str(file.mutants)
        sending, self._unsent = self._unsent | (files or {}), {}
        stage = next((text for start, text in _STAGES.items() if name.startswith(start)), f"running {name}")
        with reporting_stage(self._announce, f"{file.name}: {stage}"):
            finished = self._container.run(command, settings | dict(env or {}), seconds, sending, file.targets)
        return self.report(name, finished) if listed else finished

    def report(self, name: str, finished: CommandResult) -> CommandResult:
        """Tells the listener of a command, or of a series of them that weren't listed."""
        self._listener(name, finished)
        return finished

    def place_next(self, files: Files) -> None:
        """The files are put in place before the next command."""
        self._unsent = self._unsent | files


@dataclass(frozen=True)
class CaseRunner:
    """Opens sessions on a case's image. `listener` hears of every command, and `announce` of those that take long."""

    containers: GradingContainers
    case: Case
    image: str
    listener: Listener = lambda name, finished: None
    announce: Announce = _quiet
    _spares: deque[Future[GradingContainer]] = field(default_factory=deque)

    @contextlib.contextmanager
    def starting_ahead(self, count: int) -> Iterator[None]:
        """Starts the containers of the next sessions while this one runs. Those that go unused are removed."""
        with ThreadPoolExecutor(1, thread_name_prefix="shellproof-spare") as starter:
            settings = (self.containers.engine, self.image, self.case.file.limits)
            self._spares.extend(starter.submit(GradingContainer, *settings) for _ in range(count))
            try:
                yield
            finally:
                while self._spares:
                    if not (spare := self._spares.pop()).cancel() and not spare.exception():
                        spare.result().discard()

    @contextlib.contextmanager
    def session(self, changes: Files, *, buggy: bool = False) -> Iterator[CommandSession]:
        """A fresh container with the fixed or the buggy version, and `changes` laid over it."""
        case = self.case
        # After a setup the image holds the snapshot, with whatever the setup built in it.
        files = {} if case.commands.setup else case.snapshot
        version = (case.buggy or {}) if buggy else case.fixed
        started = self._spares.popleft().result() if self._spares else None
        with self.containers.fresh(self.image, case.file.limits, started) as container:
            yield CommandSession(container, case, files | version | changes, self.listener, self.announce)

    def run_oracle(
        self, name: str, changes: Files, tests: Sequence[str] = (), leave_out: Sequence[str] = ()
    ) -> CommandResult:
        """The oracle's files exist in this container and in no other."""
        assert self.case.file.oracle
        hidden = {f"/tmp/oracle/{path}": file for path, file in self.case.oracle_files.items()}
        with self.session(changes | hidden) as session:
            command = self.case.file.oracle.command
            return session.run(name, command, tests=tests, leave_out=leave_out, env={"ORACLE": "/tmp/oracle"})
