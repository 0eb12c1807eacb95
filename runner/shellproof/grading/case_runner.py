"""Runs a case's commands on one version of its files, in a fresh container."""

import contextlib
import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import filelock

from shellproof.grading.case import Case
from shellproof.grading.container import (
    CommandResult,
    GradingContainer,
    GradingContainers,
    toolchain_recipe,
)
from shellproof.grading.records import BrokenCase
from shellproof.grading.trees import Files, pack_files
from shellproof.model.errors import LabError
from shellproof.resources import cache_dir
from shellproof.sandbox.base import Announce
from shellproof.sandbox.engine import Engine
from shellproof.sandbox.images import BuildFailed, Recipe, base_recipe, ensure_image
from shellproof.sandbox.staging import last_lines, trust_tree

Listener = Callable[[str, CommandResult], None]

_SETUP = b"""ARG BASE
FROM ${BASE}
COPY build /build
COPY case /case
RUN mkdir -p /workspace && cd /workspace && tar -xf /case/snapshot.tar && . /build/trust.sh \\
    && bash -e /case/setup.sh && chown -R 1000:1000 /workspace && rm -rf /build /case
"""
_EMPTY_WORKSPACE = b"ARG BASE\nFROM ${BASE}\nRUN install -d -o 1000 -g 1000 /workspace\n"


def case_recipe(case: Case) -> Recipe:
    """Setup is a build, so it alone has a network, and runs once. A case without one shares its language's image."""
    language = case.file.language
    below = base_recipe() if language == "other" else toolchain_recipe(language)
    if not case.commands.setup:
        return below if language != "other" else Recipe("grading-other", _EMPTY_WORKSPACE, below, network=False)
    inputs = {"case/snapshot.tar": pack_files(case.snapshot), "case/setup.sh": case.commands.setup.encode()}
    return Recipe("grading-case", _SETUP, below, trust_tree() | inputs, f"the setup of {case.name}")


def agent_tools(case: Case) -> Recipe:
    """The case's tools and setup as one layer, to go on an agent's image, so that the agent can run its tests."""
    # The workspace brings its own `.github`, and the snapshot's must not show through.
    steps, layer = b"RUN rm -rf /workspace/.github\n", case_recipe(case)
    context: dict[str, bytes] = {}
    while layer.parent:
        steps = layer.dockerfile.partition(b"FROM ${BASE}\n")[2] + steps
        context |= layer.context
        layer = layer.parent
    return Recipe("grading-agent", b"ARG BASE\nFROM ${BASE}\n" + steps, None, context, "the agent's test tools")


def case_image(engine: Engine, case: Case, announce: Announce) -> str:
    recipe = case_recipe(case)
    if engine.image(tag := recipe.tag):
        return tag
    # Several commands may start at once on a new machine, and one build serves them all.
    with cache_lock("building"):
        if not (case.commands.setup and recipe.parent):
            return ensure_image(engine, recipe, announce)
        ensure_image(engine, recipe.parent, announce)
        try:
            return ensure_image(engine, recipe, announce)
        except BuildFailed as failure:
            raise BrokenCase(f"setup failed:\n{last_lines(failure.log)}") from None


@contextlib.contextmanager
def cache_lock(name: str) -> Iterator[Path]:
    """Holds a lock across processes, and yields the folder of baselines."""
    folder = cache_dir() / "baselines"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder / f"{name}.lock"):
            yield folder
    except OSError as error:
        raise LabError(f"Can't use the cache {folder}: {error.strerror}. Set SHELLPROOF_CACHE.") from None


class CommandSession:
    """Commands that share one container, and so see what the earlier ones left behind."""

    def __init__(self, container: GradingContainer, case: Case, files: Files, listener: Listener) -> None:
        self._container, self._case, self._unsent, self._listener = container, case, files, listener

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
    ) -> CommandResult:
        file = self._case.file
        settings = {
            "TARGETS": "\n".join(file.targets),
            "TESTS": "\n".join(tests),
            "LEAVE_OUT": json.dumps(list(leave_out), ensure_ascii=False),
            "ORDER": order,
            "SEED": str(seed),
            "PYTHONHASHSEED": str(seed),
            "PYTHONDONTWRITEBYTECODE": "1",
            "HOME": "/sandbox/home",
        }
        seconds = file.mutation_timeout if name.endswith("mutation") else file.timeout
        sending, self._unsent = self._unsent | (files or {}), {}
        finished = self._container.run(command, settings | dict(env or {}), seconds, sending, file.targets)
        self._listener(name, finished)
        return finished


@dataclass(frozen=True)
class CaseRunner:
    containers: GradingContainers
    case: Case
    image: str
    listener: Listener = lambda name, finished: None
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
        case = self.case
        # After a setup the image holds the snapshot, with whatever the setup built in it.
        files = {} if case.commands.setup else case.snapshot
        version = (case.buggy or {}) if buggy else case.fixed
        started = self._spares.popleft().result() if self._spares else None
        with self.containers.fresh(self.image, case.file.limits, started) as container:
            yield CommandSession(container, case, files | version | changes, self.listener)

    def run_oracle(
        self, name: str, changes: Files, tests: Sequence[str] = (), leave_out: Sequence[str] = ()
    ) -> CommandResult:
        """The oracle's files exist in this container and in no other."""
        assert self.case.file.oracle
        hidden = {f"/tmp/oracle/{path}": file for path, file in self.case.oracle_files.items()}
        with self.session(changes | hidden) as session:
            command = self.case.file.oracle.command
            return session.run(name, command, tests=tests, leave_out=leave_out, env={"ORACLE": "/tmp/oracle"})


def ending(finished: CommandResult) -> str:
    """How a command ended, with its last line."""
    how = (
        f"timed out after {finished.seconds:.0f} s"
        if finished.status is None
        else f"exited with status {finished.status}"
    )
    last = finished.output.strip().rpartition("\n")[2].strip()
    return f"{how}: {last}" if last else how
