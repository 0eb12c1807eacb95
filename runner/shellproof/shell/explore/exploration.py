"""An exploration of several harnesses in turn, and its JSON."""

import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.errors import InputError, Interrupted
from shellproof.sandbox.base import Announce
from shellproof.shell.explore.findings import Discovery, Examiner
from shellproof.shell.explore.search import Budget, Counts, Search
from shellproof.shell.report.documents import to_json
from shellproof.shell.results.baselines import own_baseline, read_baseline
from shellproof.shell.results.plan import Shard
from shellproof.shell.run.job import Job
from shellproof.shell.run.runner import Runner
from shellproof.shell.verdicts.baseline import Known

DEFAULT_MINUTES = 3
MAX_MINUTES = 24 * 60


@dataclass(frozen=True)
class Exploration:
    seed: int
    # One for each adapter that was begun.
    per_adapter: Sequence[Counts]
    interrupted: bool

    @property
    def findings(self) -> list[Discovery]:
        return [finding for counts in self.per_adapter for finding in counts.findings]

    @property
    def new(self) -> list[Discovery]:
        """The findings that neither the baseline nor `by_design` covers."""
        return [finding for finding in self.findings if not finding.known]


def budget_of(
    seed: int | None, minutes: float | None, programs: int | None, shard: Shard | None, jobs: int | None
) -> Budget:
    """Raises InputError for a value that can't be used."""
    if minutes is not None and not 0 < minutes <= MAX_MINUTES:
        raise InputError(f"--minutes must be above 0, and at most {MAX_MINUTES}.")
    if (programs is not None and programs < 1) or (jobs is not None and jobs < 1):
        raise InputError("`programs` and `jobs` must be at least 1.")
    if shard and seed is None:
        raise InputError("Shards share the programs of one seed, so --shard needs --seed.")
    if shard and programs and programs < shard[1]:
        raise InputError(f"{programs} program(s) are too few for {shard[1]} shards.")
    seconds = 60 * minutes if minutes else None if programs else 60.0 * DEFAULT_MINUTES
    return Budget(secrets.randbelow(10**6) if seed is None else seed, seconds, programs, shard, jobs)


def explore(
    jobs: Sequence[Job],
    budget: Budget,
    runner: Runner,
    baseline: Path | None,
    out: Path,
    announce: Announce,
    on_progress: Callable[[Counts, Discovery | None], None],
) -> Exploration:
    """Each job stands for one harness. An interruption ends the exploration, and is only noted in what comes back."""
    known = [_baseline_of(job.installed.adapter, baseline) for job in jobs]
    for job in jobs:
        if job.installed.adapter.capabilities(job.installed.version).platform != "posix":
            raise InputError(
                f"{job.installed.adapter.label} runs Windows commands, and programs are made for a POSIX shell."
            )
        if job.installed.sandbox != "docker":
            raise InputError("Generated programs run only in a container, so this needs Docker.")
    per_adapter = []
    try:
        for job, own in zip(jobs, known, strict=True):
            announce(f"Exploring {job.installed.adapter.label} {job.installed.version} with seed {budget.seed}")
            search = Search(Examiner(job, runner, own, out, threading.Event()), budget, on_progress)
            per_adapter.append(search.counts)
            search.run()
    except (KeyboardInterrupt, Interrupted):
        return Exploration(budget.seed, per_adapter, interrupted=True)
    return Exploration(budget.seed, per_adapter, interrupted=False)


def _baseline_of(adapter: ChosenAdapter, path: Path | None) -> Known:
    return (read_baseline(path) if path else own_baseline(adapter.folder)).get(adapter.label, Known())


def explore_document(found: Exploration) -> str:
    return to_json(
        seed=found.seed,
        programs=sum(counts.programs for counts in found.per_adapter),
        commands=sum(counts.commands for counts in found.per_adapter),
        undecided=sum(counts.undecided.total() for counts in found.per_adapter),
        interrupted=found.interrupted,
        findings=found.findings,
    )
