"""The Python API. Import from here; docs/python-api.md has examples."""

import dataclasses
import functools
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from msgspec.structs import replace

from shellproof.adapters.capabilities import Capabilities
from shellproof.errors import InputError, LabError, ShellproofError
from shellproof.files.access import check_writable_folder, ensure_writable_folder
from shellproof.sandbox.choice import Installer, SandboxChoice
from shellproof.sandbox.profile import Profile
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.fixtures.loading import select_fixtures, without
from shellproof.shell.fixtures.profiles import load_profile, with_profile
from shellproof.shell.probes.program import DEFAULT_TIMEOUT, check_probe_options, check_timeout, probe_fixture
from shellproof.shell.probes.record import Probe, ProbeStep, Shrunk, read_probe
from shellproof.shell.results.baselines import hold_against
from shellproof.shell.results.plan import parse_shard
from shellproof.shell.run.cluster import Cluster
from shellproof.shell.run.debug import Debugger
from shellproof.shell.run.job import Job, run_job
from shellproof.shell.run.planner import plan_jobs
from shellproof.shell.run.runner import ThisMachine
from shellproof.shell.run.schedule import judges_something, latest_folder, schedule, take_finished, take_reusable
from shellproof.shell.run.suite import new_results_folder, run_suite
from shellproof.shell.session.sink_dispatcher import SinkDispatcher
from shellproof.shell.sink import CommandEnded, CommandStarted, OutputLine, OutputSkipped, ProcessesChanged, Sink
from shellproof.shell.verdicts.result import CheckResult, Result

if TYPE_CHECKING:
    from shellproof.shell.explore.exploration import Exploration
    from shellproof.shell.explore.findings import Discovery
    from shellproof.shell.explore.search import Counts
    from shellproof.shell.logs.reading import SessionLog

__all__ = [
    "CheckResult", "CommandEnded", "CommandStarted", "InputError", "Lab", "LabError", "OutputLine", "OutputSkipped",
    "Probe", "ProbeStep", "ProcessesChanged", "Profile", "Result", "ShellproofError", "Shrunk", "Sink",
    "baseline_surprises",
]  # fmt: skip

# Before it returns, a call waits this long for a sink that has fallen behind.
SINK_SECONDS = 10

Spec = str | os.PathLike[str]


def _listed(specs: Spec | Sequence[Spec]) -> list[str]:
    return [os.fspath(spec) for spec in ([specs] if isinstance(specs, str | os.PathLike) else specs)]


def _selected(fixtures: Spec | Sequence[Spec] | Sequence[Fixture], level: str | None) -> list[Fixture]:
    given = [fixtures] if isinstance(fixtures, str | os.PathLike) else fixtures
    loaded = [each for each in given if isinstance(each, Fixture)]
    return loaded or select_fixtures([os.fspath(each) for each in given if not isinstance(each, Fixture)], level)


def baseline_surprises(results: Sequence[Result], baseline: Spec) -> list[str]:
    """Compares results with the file of known failures at `baseline`.

    Returns:
        One line for each new failure, each known failure that is gone, and each error.

    Raises:
        InputError: The file is missing or bad.
    """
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
        self.out = new_results_folder() if out is None else Path(out)
        # Whether the latest `run` had a fixture that its adapter supports, in this shard or another.
        self.whole_run_judges = False
        self._out_was_named = out is not None
        self._installer = Installer(sandbox, announce, debug=debugger is not None)
        self._debugger, self._announce = debugger, announce
        self._cluster: Cluster | None = None
        if scheduler is not None:
            if sink:
                raise InputError("Live events don't come back from a cluster, so a scheduler can't go with --follow.")
            if debugger:
                raise InputError("--debug opens a shell on this machine's engine, so it can't go with a scheduler.")
            self._cluster = Cluster(scheduler, sandbox, announce)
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
        fixtures: Spec | Sequence[Spec] | Sequence[Fixture] = (),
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
        workspace: Spec | None = None,
        exclude: str | Sequence[str] = (),
        failed: Spec | None = None,
        reuse: Spec | None = None,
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
            workspace: A project, of which each fixture gets a copy as its working folder.
            exclude: Names or globs of fixtures to leave out.
            failed: Saved results. Only what failed there is run, on the adapters that failed if `adapters` is empty.
            reuse: A folder of earlier results. One is taken in place of a run where its fixture, its image and the
                lab's code are the same, unless there are repeats or the cell is flaky.

        Returns:
            One result for each adapter, fixture and repeat, in that order, with those that were kept. Trouble within
            one fixture is a result with the verdict "error".

        Raises:
            InputError: An argument or a file is bad. No fixture has run.
            LabError: The engine doesn't answer, or a harness can't be installed.
        """
        if jobs is not None and jobs < 1:
            raise InputError("`jobs` must be at least 1.")
        share = None if shard is None else parse_shard(shard)
        laid_over = load_profile(profile)
        planned = []
        for specs, group in self._choices(fixtures, _listed(adapters), level, failed, source):
            if chosen := [with_profile(fixture, laid_over) for fixture in without(group, _listed(exclude))]:
                planned += self._jobs(chosen, specs, source, repeat, workspace)
        if not planned:
            if failed is None:
                raise InputError("--exclude leaves no fixture to run.")
            return []
        work = schedule(planned, share)
        self.whole_run_judges = judges_something(planned)
        if resume:
            if not self._out_was_named and not self.out.exists():
                self.out = latest_folder(self.out.parent, work.plan)
            take_finished(work, self.out, same_engine=self._cluster is None)
        if reuse is not None and repeat == 1 and not self._debugger:
            take_reusable(work, Path(reuse), self.out)
        on_start(len(work.waiting), len(work.finished))
        results = run_suite(
            work,
            self.out,
            jobs,
            on_result,
            announce=self._announce,
            dispatcher=self._dispatcher,
            debugger=self._debugger,
            cluster=self._cluster,
        )
        self._await_sink()
        return results

    def _choices(
        self,
        fixtures: Spec | Sequence[Spec] | Sequence[Fixture],
        adapters: list[str],
        level: str | None,
        failed: Spec | None,
        source: Spec | None,
    ) -> list[tuple[list[str], list[Fixture]]]:
        """Adapters, each time with the fixtures to run on them."""
        if failed is None:
            return [(adapters, _selected(fixtures, level))]
        from shellproof.shell.run.replay import failures_in, replayed_fixture

        failures = failures_in(Path(failed), adapters, None if source is None else Path(source))
        if source is not None and len(failures) > 1:
            raise InputError("A source stands for one adapter's package, so name exactly one adapter.")
        choices = []
        for spec, bundles in failures.items():
            if fixtures or level:
                names = {bundle.fixture.name for bundle in bundles}
                group = [each for each in _selected(fixtures, level) if each.name in names]
            else:
                group = [replayed_fixture(bundle, self._announce) for bundle in bundles]
            choices.append(([spec], [each for number, each in enumerate(group) if each not in group[:number]]))
        return choices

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
        workspace: Spec | None = None,
        shrink: bool = False,
    ) -> Probe:
        """Runs commands in one harness, and judges them by the checks that hold for any command.

        Args:
            commands: Shell commands, which run in order.
            adapter: `NAME[+MODE][@VERSION]`, or an adapter's folder.
            timeout: The seconds that the harness gets for each command; "default" sends no timeout.
            source: A checkout, wheel or tarball to install in place of the published package.
            profile: The user's machine: a `Profile`, a shipped profile's name or a file.
            parallel: Whether to send all the commands at once.
            cancel_after: Seconds after which a command that still runs is cancelled.
            files: Text files for the working folder, by their paths in it.
            workspace: A project to copy into the working folder, without the files that git ignores.
            shrink: Whether to cut a probe that fails down to the least that fails in the same way.

        Returns:
            The harness's word on each command, what the host saw, and the verdict.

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
            workspace=workspace,
            shrink=shrink,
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
        workspace: Spec | None = None,
        shrink: bool = False,
    ) -> list[Probe]:
        """`probe` on several harnesses in turn, with its arguments and errors. All are checked before one runs."""
        fixture = probe_fixture(commands, timeout, parallel, cancel_after, files)
        return self._probe(lambda capabilities: fixture, adapters, source, profile, workspace, shrink)

    def probe_log(
        self,
        log: "Spec | SessionLog",
        adapters: Sequence[Spec] = (),
        *,
        timeout: float | Literal["default"] | None = None,
        source: Spec | None = None,
        profile: Profile | Spec | None = None,
        workspace: Spec | None = None,
        shrink: bool = False,
    ) -> list[Probe]:
        """Probes with the shell calls of an agent's session log, by default on the release that wrote it.

        `timeout` replaces the calls' own timeouts. The other arguments and the errors are those of `probe`.
        """
        # The readers of logs take time to load, which no other probe should pay.
        from shellproof.shell.logs.reading import SessionLog, read_session_log
        from shellproof.shell.probes.logged import logged_fixture

        read = log if isinstance(log, SessionLog) else read_session_log(Path(log))
        if timeout is not None:
            check_timeout(timeout)
        own = read.adapter + f"@{read.version}" * bool(read.version and not source)
        program = functools.partial(logged_fixture, read, timeout=timeout)
        return self._probe(program, adapters or [own], source, profile, workspace, shrink)

    def _probe(
        self,
        program: Callable[[Capabilities], Fixture],
        adapters: Sequence[Spec],
        source: Spec | None,
        profile: Profile | Spec | None,
        workspace: Spec | None,
        shrink: bool,
    ) -> list[Probe]:
        if self._cluster:
            raise InputError("A probe runs on this machine, so it needs a Lab with no scheduler.")
        machine, jobs = load_profile(profile), []
        for job in self._jobs([with_profile(program(Capabilities()), machine)], adapters, source, 1, workspace):
            # The steps of a log depend on what the installed release can do.
            fitted = program(job.installed.adapter.capabilities(job.installed.version))
            if fitted != program(Capabilities()):
                job = dataclasses.replace(job, fixture=replace(job.fixture, steps=fitted.steps, checks=fitted.checks))
            check_probe_options(job.fixture, job.installed)
            if shrink and job.installed.sandbox != "docker":
                raise InputError("--shrink runs cut-down commands, which could do anything, so it needs Docker.")
            jobs.append(dataclasses.replace(job, debugger=self._debugger))
        ensure_writable_folder(self.out)
        probes = []
        for job in jobs:
            probe = read_probe(bundle := run_job(job, self.out, threading.Event(), self._dispatcher))
            if shrink and bundle.result.verdict == "fail":
                from shellproof.shell.shrink.probe import shrink_probe

                probe = replace(probe, shrunk=shrink_probe(job, bundle, self.out, self._installer, self._announce))
            probes.append(probe)
        self._await_sink()
        return probes

    def explore(
        self,
        adapters: Spec | Sequence[Spec],
        *,
        seed: int | None = None,
        minutes: float | None = None,
        programs: int | None = None,
        baseline: Spec | None = None,
        shard: str | None = None,
        jobs: int | None = None,
        source: Spec | None = None,
        on_progress: "Callable[[Counts, Discovery | None], None]" = lambda counts, finding: None,
    ) -> "Exploration":
        """Generates programs for each adapter in turn, and saves a shrunk fixture in `out` for each fault.

        Args:
            adapters: Each is `NAME[+MODE][@VERSION]`, or has a folder in place of the name.
            seed: The same seed gives the same programs. The default is a new one.
            minutes: How long to generate for each adapter. The default is 3, or no limit with `programs`.
            programs: How many to generate for each adapter.
            baseline: The file of known failures. The default is each adapter's own.
            shard: Runs only this share of the programs, such as "1/4".
            jobs: How many programs run at once. The default depends on the machine.
            source: A checkout or an archive to install in place of the one adapter's published package.
            on_progress: Gets the counts about twice a second, with each new finding, on the calling thread.

        Returns:
            What was found. After Ctrl-C it has `interrupted` set, and nothing is raised.

        Raises:
            InputError: An argument is bad, or the sandbox isn't Docker.
            LabError: A harness can't be installed, or none of its first programs gets a verdict.
        """
        # The generator takes time to load, which no run of fixtures should pay.
        from shellproof.shell.explore.exploration import budget_of, explore

        budget = budget_of(seed, minutes, programs, None if shard is None else parse_shard(shard), jobs)
        harnesses = self._jobs([probe_fixture(["true"], DEFAULT_TIMEOUT)], adapters, source)
        ensure_writable_folder(self.out)
        known = None if baseline is None else Path(baseline)
        return explore(harnesses, budget, self._cluster or ThisMachine(), known, self.out, self._announce, on_progress)

    def _jobs(
        self,
        fixtures: list[Fixture],
        adapters: Spec | Sequence[Spec],
        source: Spec | None,
        repeat: int = 1,
        workspace: Spec | None = None,
    ) -> list[Job]:
        # Before a build that may take minutes.
        check_writable_folder(self.out)
        checkout = None if source is None else Path(source)
        return plan_jobs(
            fixtures,
            _listed(adapters),
            self._cluster or self._installer,
            self._announce,
            checkout,
            repeat,
            None if workspace is None else Path(workspace),
        )

    def _await_sink(self) -> None:
        if self._dispatcher:
            self._dispatcher.drain(SINK_SECONDS)
