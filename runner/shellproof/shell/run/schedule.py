"""Which jobs of a plan are this run's to do: its shard, less what an earlier try finished."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from shellproof.errors import InputError
from shellproof.files.results import find_results
from shellproof.shell.fixtures.support import unsupported_reason
from shellproof.shell.results.bundle import SUFFIX
from shellproof.shell.results.plan import PLAN_FORMAT, Plan, Shard, Slot, shard_of, slot_of
from shellproof.shell.results.plans import plan_name
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.run.job import JOURNAL_SUFFIX, Job, file_prefix, saved_fixture
from shellproof.shell.setup import Setup, describe_setup
from shellproof.shell.verdicts.result import Bundle, Result


@dataclass
class Schedule:
    """The plan of a whole run, and the `jobs` of it that belong to this shard."""

    plan: Plan
    jobs: list[Job]
    # The results kept from an earlier try, by their position in `jobs`.
    finished: dict[int, Result] = field(default_factory=dict)
    # What earlier tries left of the jobs that are run again: errors, and histories that were cut short.
    outdated: dict[Slot, list[Path]] = field(default_factory=dict)

    @property
    def waiting(self) -> list[Job]:
        return [job for position, job in enumerate(self.jobs) if position not in self.finished]

    def replace_outdated(self, result: Result) -> None:
        for path in self.outdated.pop(slot_of(result), ()) if result.bundle else ():
            path.unlink(missing_ok=True)

    def merged(self, fresh: Sequence[Result]) -> list[Result]:
        """`fresh` has a result for each waiting job."""
        rest = iter(fresh)
        return [self.finished.get(position) or next(rest) for position in range(len(self.jobs))]


def schedule(jobs: Sequence[Job], shard: Shard | None) -> Schedule:
    """Plans all the jobs, and keeps those of `shard`; with None, all of them."""
    index, count = shard or (1, 1)
    plan = Plan(format=PLAN_FORMAT, shards=count, slots=tuple(job.slot for job in jobs))
    return Schedule(plan, [job for position, job in enumerate(jobs) if shard_of(position, count) == index])


def judges_something(jobs: Sequence[Job]) -> bool:
    """Whether any job's fixture is one that its adapter can run."""
    return not all(unsupported_reason(job.fixture, describe_setup(job.installed).capabilities) for job in jobs)


def latest_folder(parent: Path, plan: Plan) -> Path:
    """Where the same run was last started."""
    found = find_results(parent, plan_name(plan), depth=1)
    if not found:
        raise InputError(f"No folder in {parent}/ holds this run. Name the one to resume with --out.")
    return max(found, key=lambda path: path.stat().st_mtime).parent


def take_finished(work: Schedule, out: Path, same_engine: bool) -> None:
    """Fills `work.finished` from the bundles in `out`. Errors, and results of changed inputs, aren't kept."""
    names: dict[str, list[Path]] = {}
    for path in find_results(out, f"*{SUFFIX}", depth=0):
        names.setdefault(path.name.rpartition("--")[0], []).append(path)
    saved: dict[Slot, list[Bundle]] = {}
    for prefix in dict.fromkeys(map(file_prefix, work.jobs)):
        for path in names.get(prefix, ()):
            try:
                bundle = msgspec.structs.replace(verify_bundle(path), history=())
            except InputError as error:
                raise InputError(f"{error}. Remove that file to have its fixture run again.") from None
            saved.setdefault(slot_of(bundle.result), []).append(bundle)
    for position, job in enumerate(work.jobs):
        candidates = saved.get(job.slot, [])
        broken = [each for each in candidates if each.result.verdict == "error" or not each.result.lab_clean]
        setup = _essence(describe_setup(job.installed), same_engine)
        for bundle in candidates:
            same = _essence(bundle.manifest.setup, same_engine) == setup and bundle.fixture == saved_fixture(job)
            if same and bundle not in broken:
                work.finished[position] = bundle.result
                candidates.remove(bundle)
                break
        else:
            files = [Path(name) for each in broken for name in (each.result.bundle, each.result.report) if name]
            work.outdated[job.slot] = files
    for prefix, job in {file_prefix(job): job for job in work.waiting}.items():
        work.outdated[job.slot] += find_results(out, f"{glob.escape(prefix)}--*{JOURNAL_SUFFIX}", depth=0)


def _essence(setup: Setup, same_engine: bool) -> Setup:
    # Each engine gives the same image an id of its own.
    image = setup.image if same_engine else None
    return msgspec.structs.replace(setup, observer=None, engine=None, platform="", image=image)
