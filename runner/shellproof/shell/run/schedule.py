"""Which jobs of a plan are this run's to do: its shard, less what an earlier try or run finished."""

import contextlib
import functools
import glob
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from shellproof.errors import InputError
from shellproof.files.access import ensure_writable_folder, write_atomically
from shellproof.files.results import find_results
from shellproof.shell.fixtures.support import unsupported_reason
from shellproof.shell.results.baselines import own_baseline
from shellproof.shell.results.bundle import SUFFIX
from shellproof.shell.results.plan import PLAN_FORMAT, Plan, Shard, Slot, shard_of, slot_of
from shellproof.shell.results.plans import plan_name
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.run.job import JOURNAL_SUFFIX, Job, file_prefix, saved_fixture
from shellproof.shell.setup import Setup, describe_setup
from shellproof.shell.verdicts.baseline import Known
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
    names = _by_prefix(find_results(out, f"*{SUFFIX}", depth=0))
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
        broken = list(filter(_is_broken, candidates))
        for bundle in candidates:
            if _is_result_of(job, bundle, same_engine) and bundle not in broken:
                work.finished[position] = bundle.result
                candidates.remove(bundle)
                break
        else:
            files = [Path(name) for each in broken for name in (each.result.bundle, each.result.report) if name]
            work.outdated[job.slot] = files
    for prefix, job in {file_prefix(job): job for job in work.waiting}.items():
        work.outdated[job.slot] += find_results(out, f"{glob.escape(prefix)}--*{JOURNAL_SUFFIX}", depth=0)


def take_reusable(work: Schedule, stored: Path, out: Path) -> None:
    """Fills `work.finished` from the bundles anywhere below `stored`, and copies them to `out`.

    Nothing is taken for a cell that the adapter's baseline calls flaky, or whose stored results disagree.
    """
    # An earlier reuse left copies under the same name.
    names = _by_prefix(list({path.name: path for path in find_results(stored, f"*{SUFFIX}")}.values()))
    baseline_in = functools.cache(own_baseline)
    for position, job in enumerate(work.jobs):
        adapter = job.installed.adapter
        flaky = baseline_in(adapter.folder).get(adapter.label, Known()).flaky
        # Nothing records what a workspace held.
        if position in work.finished or job.workspace or job.fixture.name in flaky:
            continue
        same = []
        for path in names.get(file_prefix(job), ()):
            # A bundle that is damaged, or that today's checks judge otherwise, is just not reused.
            with contextlib.suppress(InputError):
                if _is_result_of(job, bundle := verify_bundle(path), same_engine=True) and not _is_broken(bundle):
                    same.append(bundle.result)
        outcomes = {tuple(check.verdict for check in result.checks) for result in same}
        if len(outcomes) == 1 and (first := next((each for each in same if each.repeat == 1), None)):
            work.finished[position] = _copied(first, out)


def _copied(result: Result, out: Path) -> Result:
    ensure_writable_folder(out)
    # The bundle comes last: where it exists, the result is finished.
    report, bundle = (each and str(out / Path(each).name) for each in (result.report, result.bundle))
    for source, copy in ((result.report, report), (result.bundle, bundle)):
        if source and not Path(copy).exists():
            write_atomically(Path(copy), Path(source).read_bytes())
    return msgspec.structs.replace(result, report=report, bundle=bundle, reused=True)


def _by_prefix(paths: Sequence[Path]) -> dict[str, list[Path]]:
    names: dict[str, list[Path]] = {}
    for path in paths:
        names.setdefault(path.name.rpartition("--")[0], []).append(path)
    return names


def _is_broken(bundle: Bundle) -> bool:
    return bundle.result.verdict == "error" or not bundle.result.lab_clean


def _is_result_of(job: Job, bundle: Bundle, same_engine: bool) -> bool:
    then, now = (_essence(each, same_engine) for each in (bundle.manifest.setup, describe_setup(job.installed)))
    return then == now and bundle.fixture == saved_fixture(job)


def _essence(setup: Setup, same_engine: bool) -> Setup:
    # Each engine gives the same image an id of its own.
    image = setup.image if same_engine else None
    return msgspec.structs.replace(setup, observer=None, engine=None, platform="", image=image)
