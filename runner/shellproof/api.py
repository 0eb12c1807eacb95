"""The Python API. Import from here; docs/python-api.md has examples."""

import datetime
import os
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from shellproof.execute.feed import Feed
from shellproof.load.adapters import load_adapter
from shellproof.load.fixtures import select_fixtures
from shellproof.model.errors import InputError, LabError, ShellproofError
from shellproof.model.probe import Probe, ProbeStep
from shellproof.model.result import CheckResult, Result
from shellproof.model.sink import CommandEnded, CommandStarted, OutputLine, OutputSkipped, ProcessesChanged, Sink
from shellproof.sandbox.base import Installed
from shellproof.sandbox.choice import Installer, SandboxChoice
from shellproof.store.files import check_writable_folder, ensure_writable_folder
from shellproof.suite.job import Job, run_job
from shellproof.suite.pool import run_jobs
from shellproof.suite.probe import DEFAULT_TIMEOUT, probe_fixture, read_probe

__all__ = [
    "CheckResult", "CommandEnded", "CommandStarted", "InputError", "Lab", "LabError", "OutputLine", "OutputSkipped",
    "Probe", "ProbeStep", "ProcessesChanged", "Result", "ShellproofError", "Sink",
]  # fmt: skip

# How long a call waits in the end for a sink that has fallen behind.
SINK_SECONDS = 10

Spec = str | os.PathLike[str]


def _listed(specs: Spec | Sequence[Spec]) -> list[str]:
    return [os.fspath(spec) for spec in ([specs] if isinstance(specs, str | os.PathLike) else specs)]


class Lab:
    """Runs fixtures and probes. The sink, if any, serves every call; `Sink` says which thread calls it.

    Bundles go to `out`, by default a new folder under ./results. `announce` gets one-line news, such as a build.
    """

    def __init__(
        self,
        *,
        out: Spec | None = None,
        sandbox: SandboxChoice = "auto",
        sink: Sink | None = None,
        announce: Callable[[str], None] = lambda news: None,
    ) -> None:
        if sandbox not in ("auto", "docker", "local"):
            raise InputError(f"Unknown sandbox {sandbox!r}. Use auto, docker or local.")
        stamp = f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        self.out = Path("results", stamp) if out is None else Path(out)
        self._installer = Installer(sandbox, announce)
        self._feed = Feed(sink) if sink else None

    def __del__(self) -> None:
        if feed := getattr(self, "_feed", None):
            feed.close()

    def run(
        self,
        fixtures: Spec | Sequence[Spec] = (),
        adapters: Spec | Sequence[Spec] = "reference",
        *,
        level: str | None = None,
        repeat: int = 1,
        jobs: int | None = None,
        source: Spec | None = None,
        on_result: Callable[[Result], None] = lambda result: None,
    ) -> list[Result]:
        """One result for each fixture, adapter and repeat. Bad input raises InputError before anything runs."""
        return self.run_jobs(self.plan(fixtures, adapters, level=level, repeat=repeat, source=source), jobs, on_result)

    def plan(
        self,
        fixtures: Spec | Sequence[Spec] = (),
        adapters: Spec | Sequence[Spec] = "reference",
        *,
        level: str | None = None,
        repeat: int = 1,
        source: Spec | None = None,
    ) -> list[Job]:
        """The first half of `run`: reads the files and installs the harnesses."""
        if not 1 <= repeat <= 1000:
            raise InputError("`repeat` must be from 1 to 1000.")
        chosen = select_fixtures(_listed(fixtures), level)
        return [
            Job(fixture, installed, number)
            for installed in self._install(_listed(adapters), source)
            for fixture in chosen
            for number in range(1, repeat + 1)
        ]

    def run_jobs(
        self,
        jobs: Sequence[Job],
        parallel: int | None = None,
        on_result: Callable[[Result], None] = lambda result: None,
    ) -> list[Result]:
        """The second half of `run`."""
        if parallel is not None and parallel < 1:
            raise InputError("`jobs` must be at least 1.")
        with self._delivering():
            return run_jobs(jobs, self.out, parallel, self._feed, on_result)

    def probe(
        self, commands: Sequence[str], adapter: Spec, *, timeout: float = DEFAULT_TIMEOUT, source: Spec | None = None
    ) -> Probe:
        """Runs the commands in order, in one harness."""
        fixture = probe_fixture(commands, timeout)
        invocation = ("probe", "--timeout", f"{timeout:g}", "--", *commands)
        job = Job(fixture, self._install(_listed(adapter), source)[0], invocation=invocation)
        with self._delivering():
            return read_probe(run_job(job, self.out, threading.Event(), self._feed))

    def _install(self, specs: list[str], source: Spec | None) -> list[Installed]:
        if source is not None and len(specs) != 1:
            raise InputError("A source stands for one adapter's package, so name exactly one adapter.")
        adapters = [load_adapter(spec, None if source is None else Path(source)) for spec in dict.fromkeys(specs)]
        # Before a build that may take minutes.
        check_writable_folder(self.out)
        return [self._installer.install(adapter) for adapter in adapters]

    @contextmanager
    def _delivering(self) -> Iterator[None]:
        ensure_writable_folder(self.out)
        yield
        if self._feed:
            self._feed.drain(SINK_SECONDS)
