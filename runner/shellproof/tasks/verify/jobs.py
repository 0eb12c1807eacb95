"""Runs a task's verifier or its solution, each time in a fresh container."""

import contextlib
import queue
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO

from msgspec import structs

from shellproof.errors import Interrupted
from shellproof.guest.common.wire import unpacked
from shellproof.sandbox.connection import Frame, Handlers
from shellproof.sandbox.engine.client import Engine
from shellproof.tasks.container import TaskContainer
from shellproof.tasks.load.task import TaskJob
from shellproof.tasks.load.workspace import Archive
from shellproof.tasks.record import Verification
from shellproof.tasks.start import StartingTree
from shellproof.tasks.verify.reports import RunnerReport

DIFF_PATH = "/lab/changes.diff"
REPORT_PIPE = "/lab/pytest.xml"
TAIL_BYTES = 8192
MAX_OUTPUT_BYTES = 4 * 1024 * 1024

Log = Callable[[bytes], object]


@dataclass(frozen=True)
class Verdict:
    # None when the verifier's result says nothing about the agent's work.
    solved: bool | None
    verification: Verification
    report: RunnerReport = field(default_factory=RunnerReport)
    # What the verifier's output says is missing, as `broken.lacks` gives it.
    lacks: dict[str, bool] = field(default_factory=dict)

    def changed(self, solved: bool | None, more: str, **fields: object) -> "Verdict":
        """The same with another result, more words in its reason, and other fields of its verification."""
        verification = structs.replace(self.verification, **{"reason": self.verification.reason + more} | fields)
        return Verdict(solved, verification, self.report, self.lacks)


@dataclass
class JobResult:
    # None when the time limit came first. Negative for a signal.
    exit_code: int | None = None
    seconds: float = 0
    # The end of the output, and the JUnit reports one after another.
    output: bytearray = field(default_factory=bytearray)
    junit: bytearray = field(default_factory=bytearray)
    # The diff's links into the job's hidden files. They were removed before the job started.
    removed_links: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class JobRunner:
    engine: Engine
    image: str
    start: StartingTree
    env: dict[str, str]
    # Is asked several times a second whether the user wants to stop.
    stopped: Callable[[], bool] = lambda: False

    def run(
        self,
        job: TaskJob,
        on_output: Callable[[bytes], object],
        *,
        apply: IO[bytes] | None = None,
        save: IO[bytes] | None = None,
        network: str = "none",
    ) -> JobResult:
        """Runs a job on the starting tree, as the agent's user.

        Args:
            job: The verifier or the solution.
            on_output: Gets the job's output as it comes.
            apply: A diff to apply first.
            save: A file for the diff of what the job changed.
            network: The container's Docker network.

        Raises:
            Interrupted: `stopped` returned true.
            LabError: The container failed, or the diff doesn't apply.
        """
        result = JobResult()
        endings: queue.SimpleQueue[Frame | None] = queue.SimpleQueue()

        def output(frame: Frame) -> None:
            result.output += (data := unpacked(frame))
            del result.output[:-MAX_OUTPUT_BYTES]
            on_output(data)

        handlers: Handlers = {
            "output": output,
            "report": lambda frame: result.junit.extend(unpacked(frame)),
            "agent-ended": endings.put,
            "diff": lambda frame: save and save.write(unpacked(frame)),
        }
        title = f"the {'solution' if save else 'verifier'}'s container"
        container = self.start.container(self.engine, title, self.image, network, job)
        with contextlib.ExitStack() as stack:
            stack.callback(container.remove)
            has_diff = self._put_diff(container, apply, stack)
            container.start({}, handlers, lambda: endings.put(None))
            fields: Frame = {"pristine": bool(save), "apply": has_diff and DIFF_PATH, "hidden": job.place}
            env, verify = self.env | job.env, self.start.task.file.verify
            if verify and not save:
                fields |= {"reports": verify.report, "report_pipe": REPORT_PIPE}
                # pytest then reports each test, however the command starts it. Its own options come later, and win.
                if not (verify.report or "no:junitxml" in job.command):
                    env["PYTEST_ADDOPTS"] = f"--junitxml={REPORT_PIPE} {env.get('PYTEST_ADDOPTS', '')}".strip()
            prepared = container.prepare(**fields)
            result.removed_links = prepared.get("removed_links", [])
            started = time.monotonic()
            order: Frame = {"stdin": "", "size": None, "plans": [], "plan_suffixes": []}
            container.ask("start", argv=["bash", "-c", job.command], env=env, **order)
            ending = self._wait(endings, started + job.seconds) or {}
            result.seconds = round(time.monotonic() - started, 3)
            # If the container was lost, this raises, so a lost verifier never counts as one that failed.
            container.ask("finish")
        result.exit_code = ending.get("status")
        return result

    def _put_diff(self, container: TaskContainer, diff: IO[bytes] | None, stack: contextlib.ExitStack) -> bool:
        if diff is None or not diff.seek(0, 2):
            return False
        archive = stack.enter_context(contextlib.closing(Archive()))
        archive.add_file(diff, DIFF_PATH)
        archive.seal()
        container.put(archive.file)
        return True

    def _wait(self, endings: "queue.SimpleQueue[Frame | None]", deadline: float) -> Frame | None:
        while (left := deadline - time.monotonic()) > 0:
            if self.stopped():
                raise Interrupted("Interrupted.")
            with contextlib.suppress(queue.Empty):
                return endings.get(timeout=min(left, 0.2))
        return None
