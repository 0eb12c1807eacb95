"""The Python API. Import from here; docs/python-api.md has examples."""

import dataclasses
import datetime
import os
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from shellproof.adapters.loading import load_adapter
from shellproof.errors import InputError, LabError, ShellproofError
from shellproof.files.access import check_writable_folder, ensure_writable_folder
from shellproof.sandbox.base import Installed
from shellproof.sandbox.choice import Installer, SandboxChoice
from shellproof.sandbox.profile import NO_PROFILE, Profile
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.fixtures.loading import is_shipped, select_fixtures
from shellproof.shell.fixtures.profiles import load_profile, with_profile
from shellproof.shell.probes.program import DEFAULT_TIMEOUT, check_probe_options, probe_fixture, read_probe
from shellproof.shell.probes.record import Probe, ProbeStep
from shellproof.shell.results.credentials import with_values
from shellproof.shell.results.plan import Shard, parse_shard
from shellproof.shell.results.plans import write_plan
from shellproof.shell.run.debug import Debugger
from shellproof.shell.run.job import Job, run_job
from shellproof.shell.run.pool import run_jobs, run_until_failure
from shellproof.shell.run.schedule import Schedule, latest_folder, schedule, take_finished
from shellproof.shell.session.sink_dispatcher import SinkDispatcher
from shellproof.shell.sink import CommandEnded, CommandStarted, OutputLine, OutputSkipped, ProcessesChanged, Sink
from shellproof.shell.verdicts.result import CheckResult, Result

if TYPE_CHECKING:
    from shellproof.shell.run.cluster import Cluster

__all__ = [
    "CheckResult", "CommandEnded", "CommandStarted", "InputError", "Lab", "LabError", "OutputLine", "OutputSkipped",
    "Probe", "ProbeStep", "ProcessesChanged", "Profile", "Result", "ShellproofError", "Sink", "baseline_surprises",
]  # fmt: skip

# Before it returns, a call waits this long for a sink that has fallen behind.
SINK_SECONDS = 10

Spec = str | os.PathLike[str]


def _listed(specs: Spec | Sequence[Spec]) -> list[str]:
    return [os.fspath(spec) for spec in ([specs] if isinstance(specs, str | os.PathLike) else specs)]


def baseline_surprises(results: Sequence[Result], baseline: Spec) -> list[str]:
    """Compares results with the file of known failures at `baseline`.

    Returns:
        One line for each new failure, each known failure that is gone, and each error.

    Raises:
        InputError: The file is missing or bad.
    """
    from shellproof.shell.results.baselines import hold_against

    return [str(surprise) for surprise in hold_against(Path(baseline), results).surprises]


class Lab:
    """Runs fixtures with `run`, and your own commands with `probe`.

    Args:
        out: The folder for bundles and reports. The default is a new one under ./results.
        sandbox: "docker", "local" (which isolates nothing), or "auto": Docker, or with no engine "local" for shipped
            fixtures on a shipped library.
        sink: Gets every command's output as it runs. `Sink` says which thread calls it.
        announce: Gets one-line messages about slow work, such as a build.
        scheduler: The address of a Dask cluster on which to run fixtures. `close` or `with` disconnects.
        debugger: Gets the live container at the first failed check, or after a probe's last command. Fixtures then run
            one at a time, and none after that one.

    Raises:
        InputError: `sandbox` is unknown, `scheduler` comes with `sink` or `debugger`, or `debugger` has no container.
    """

    def __init__(
        self,
        *,
        out: Spec | None = None,
        sandbox: SandboxChoice = "auto",
        sink: Sink | None = None,
        announce: Callable[[str], None] = lambda news: None,
        scheduler: str | None = None,
        debugger: Debugger | None = None,
    ) -> None:
        if sandbox not in ("auto", "docker", "local"):
            raise InputError(f"Unknown sandbox {sandbox!r}. Use auto, docker or local.")
        stamp = f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        self.out = Path("results", stamp) if out is None else Path(out)
        self._out_was_named = out is not None
        self._installer = Installer(sandbox, announce, debug=debugger is not None)
        self._debugger, self._announce = debugger, announce
        self._cluster: Cluster | None = None
        if scheduler is not None:
            if sink:
                raise InputError("Live events don't come back from a cluster, so a scheduler can't go with --follow.")
            if debugger:
                raise InputError("--debug opens a shell on this machine's engine, so it can't go with a scheduler.")
            from shellproof.shell.run import cluster

            self._cluster = cluster.Cluster(scheduler, sandbox, announce)
        self._dispatcher = SinkDispatcher(sink) if sink else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnects from the cluster, if there is one."""
        if self._cluster:
            self._cluster.close()

    def __del__(self) -> None:
        if dispatcher := getattr(self, "_dispatcher", None):
            dispatcher.close()

    def run(
        self,
        fixtures: Spec | Sequence[Spec] = (),
        adapters: Spec | Sequence[Spec] = "reference",
        *,
        level: str | None = None,
        repeat: int = 1,
        jobs: int | None = None,
        source: Spec | None = None,
        shard: str | None = None,
        resume: bool = False,
        profile: Profile | Spec | None = None,
        on_result: Callable[[Result], None] = lambda result: None,
        on_start: Callable[[int, int], None] = lambda waiting, kept: None,
    ) -> list[Result]:
        """Runs each fixture on each adapter, and saves a bundle and a report for each result in `out`.

        Args:
            fixtures: Names, globs or YAML files. With none, `level` chooses.
            adapters: Each is `NAME[+MODE][@VERSION]`, or has a folder in place of the name.
            level: "core", "extended", "strict" or "all". The default is "core" if no fixture is named.
            repeat: How often each fixture runs, from 1 to 1000.
            jobs: How many fixtures run at once. The default depends on the machine.
            source: A checkout or an archive to install in place of the one adapter's published package.
            shard: Runs only this share of the work, such as "1/4".
            resume: Keeps the verdicts that are in `out` already, and runs only the rest.
            profile: The user's machine, laid over each fixture's own: a `Profile`, a shipped profile's name or a file.
            on_result: Gets each new result as it finishes, on the calling thread.
            on_start: Gets how many fixtures will run and how many results were kept, before the first one starts.

        Returns:
            One result for each adapter, fixture and repeat, in that order, with those that were kept. Trouble within
            one fixture is a result with the verdict "error".

        Raises:
            InputError: An argument or a file is bad. No fixture has run.
            LabError: The engine doesn't answer, or a harness can't be installed.
        """
        share = None if shard is None else parse_shard(shard)
        planned = self.plan(fixtures, adapters, level=level, repeat=repeat, source=source, profile=profile)
        work = self._select(planned, share, resume)
        on_start(len(work.waiting), len(work.finished))
        return self.finish(work, jobs, on_result)

    def plan(
        self,
        fixtures: Spec | Sequence[Spec] = (),
        adapters: Spec | Sequence[Spec] = "reference",
        *,
        level: str | None = None,
        repeat: int = 1,
        source: Spec | None = None,
        profile: Profile | Spec | None = None,
    ) -> list[Job]:
        """Step 1 of `run`, with its arguments and errors: reads the files, installs the harnesses, lists the jobs."""
        if not 1 <= repeat <= 1000:
            raise InputError("`repeat` must be from 1 to 1000.")
        laid_over = load_profile(profile)
        chosen = [with_profile(fixture, laid_over) for fixture in select_fixtures(_listed(fixtures), level)]
        return [
            Job(fixture, installed, number)
            for fixture, installed in self._install(_listed(adapters), source, chosen)
            for number in range(1, repeat + 1)
        ]

    def _select(self, planned: list[Job], share: Shard | None, resume: bool) -> Schedule:
        """Step 2 of `run`: leaves out the jobs of other shards, and those that an earlier try finished."""
        work = schedule(planned, share)
        if resume:
            if not self._out_was_named and not self.out.exists():
                self.out = latest_folder(self.out.parent, work.plan)
            take_finished(work, self.out, same_engine=self._cluster is None)
        return work

    def finish(
        self, work: Schedule, parallel: int | None = None, on_result: Callable[[Result], None] = lambda result: None
    ) -> list[Result]:
        """Step 3 of `run`, with its result: runs the waiting jobs, `parallel` at once."""
        if parallel is not None and parallel < 1:
            raise InputError("`jobs` must be at least 1.")

        def arrived(result: Result) -> None:
            work.replace_outdated(result)
            on_result(result)

        with self._delivering():
            write_plan(self.out, work.plan)
            if self._cluster:
                return work.merged(self._cluster.run_jobs(work.waiting, self.out, parallel, arrived))
            if self._debugger:
                jobs = [dataclasses.replace(job, debugger=self._debugger) for job in work.waiting]
                return [*work.finished.values(), *run_until_failure(jobs, self.out, self._dispatcher, arrived)]
            return work.merged(run_jobs(work.waiting, self.out, parallel, self._dispatcher, arrived))

    def probe(
        self,
        commands: Sequence[str],
        adapter: Spec,
        *,
        timeout: float | Literal["default"] = DEFAULT_TIMEOUT,
        source: Spec | None = None,
        profile: Profile | Spec | None = None,
        parallel: bool = False,
        cancel_after: float | None = None,
        files: Mapping[str, str] | None = None,
    ) -> Probe:
        """Runs commands in one harness.

        Args:
            commands: Shell commands, which run in order.
            adapter: `NAME[+MODE][@VERSION]`, or an adapter's folder.
            timeout: The seconds that the harness gets for each command; "default" sends no timeout.
            source: A checkout, wheel or tarball to install in place of the published package.
            profile: The user's machine: a `Profile`, a shipped profile's name or a file.
            parallel: Whether to send all the commands at once.
            cancel_after: Seconds after which a command that still runs is cancelled.
            files: Text files for the working folder, by their paths in it.

        Returns:
            The harness's word on each command, and what the host saw.

        Raises:
            InputError: An argument is bad, or the harness doesn't declare what an option needs.
            LabError: The harness can't be installed.
        """
        return self.probe_each(
            commands,
            [adapter],
            timeout=timeout,
            source=source,
            profile=profile,
            parallel=parallel,
            cancel_after=cancel_after,
            files=files,
        )[0]

    def probe_each(
        self,
        commands: Sequence[str],
        adapters: Sequence[Spec],
        *,
        timeout: float | Literal["default"] = DEFAULT_TIMEOUT,
        source: Spec | None = None,
        profile: Profile | Spec | None = None,
        parallel: bool = False,
        cancel_after: float | None = None,
        files: Mapping[str, str] | None = None,
    ) -> list[Probe]:
        """`probe` on several harnesses in turn, with its arguments and errors. All are checked before one runs."""
        if self._cluster:
            raise InputError("A probe runs on this machine, so it needs a Lab with no scheduler.")
        fixture = with_profile(probe_fixture(commands, timeout, parallel, cancel_after, files), load_profile(profile))
        jobs = []
        for filled, installed in self._install(_listed(adapters), source, [fixture]):
            check_probe_options(filled, installed)
            jobs.append(Job(filled, installed, debugger=self._debugger))
        with self._delivering():
            return [read_probe(run_job(job, self.out, threading.Event(), self._dispatcher)) for job in jobs]

    def run_jobs(
        self,
        jobs: Sequence[Job],
        parallel: int | None = None,
        on_result: Callable[[Result], None] = lambda result: None,
    ) -> list[Result]:
        """Runs the jobs that `plan` gave. New code should call `run`."""
        return self.finish(schedule(jobs, None), parallel, on_result)

    def schedule(
        self,
        fixtures: Spec | Sequence[Spec] = (),
        adapters: Spec | Sequence[Spec] = "reference",
        *,
        level: str | None = None,
        repeat: int = 1,
        source: Spec | None = None,
        shard: str | None = None,
        resume: bool = False,
    ) -> Schedule:
        """Steps 1 and 2 of `run`, whose result `finish` takes. New code should call `run`."""
        share = None if shard is None else parse_shard(shard)
        return self._select(self.plan(fixtures, adapters, level=level, repeat=repeat, source=source), share, resume)

    def _install(
        self, specs: list[str], source: Spec | None, fixtures: list[Fixture]
    ) -> list[tuple[Fixture, Installed]]:
        """Each fixture on each adapter. Fixtures whose profiles have the same shell and packages share an image."""
        if source is not None and len(specs) != 1:
            raise InputError("A source stands for one adapter's package, so name exactly one adapter.")
        adapters = [load_adapter(spec, None if source is None else Path(source)) for spec in dict.fromkeys(specs)]
        # Before a build that may take minutes.
        check_writable_folder(self.out)
        fixtures = with_values(fixtures, {}, self._announce)
        all_shipped = all(map(is_shipped, fixtures))
        # A cluster's workers add the profile's layer themselves.
        layers = [NO_PROFILE if self._cluster else (each.profile or NO_PROFILE).image_part for each in fixtures]
        pairs = []
        for adapter in adapters:
            images: dict[str, Installed] = {}
            for fixture, layer in zip(fixtures, layers, strict=True):
                if (key := layer.summary()) not in images:
                    if self._cluster:
                        images[key] = self._cluster.install(adapter)
                    else:
                        images[key] = self._installer.install(adapter, layer, all_shipped)
                pairs.append((fixture, images[key]))
        return pairs

    @contextmanager
    def _delivering(self) -> Iterator[None]:
        ensure_writable_folder(self.out)
        yield
        if self._dispatcher:
            self._dispatcher.drain(SINK_SECONDS)
