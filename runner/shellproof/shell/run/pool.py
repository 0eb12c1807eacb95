"""Runs jobs side by side."""

import threading
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from shellproof.errors import LabError
from shellproof.sandbox.base import Announce
from shellproof.sandbox.engine.capacity import Capacity, own_capacity
from shellproof.sandbox.engine.idle import IdleMeter
from shellproof.sandbox.side_by_side import run_side_by_side
from shellproof.shell.fixtures.support import unsupported_reason
from shellproof.shell.run.job import Job, run_job, unsaved_error
from shellproof.shell.session.sink_dispatcher import SinkDispatcher
from shellproof.shell.steps import LaunchStep, Run
from shellproof.shell.steps.order import skipped_steps
from shellproof.shell.steps.scope import workloads_in
from shellproof.shell.verdicts.result import Result

MOST_SLOTS = 16
# A wait of this many seconds is announced.
LONG_WAIT = 15
# A harness seldom nears its limit. This leaves room for one agent in each slot.
SLOT_MEMORY_MB = 400


def default_slots(capacity: Capacity | None = None) -> int:
    """A fixture mostly waits, so a core serves several."""
    return (capacity or own_capacity()).room_for(4, SLOT_MEMORY_MB, MOST_SLOTS)


def run_jobs(
    jobs: Sequence[Job],
    out: Path,
    parallel: int | None = None,
    feed: SinkDispatcher | None = None,
    on_result: Callable[[Result], None] = lambda result: None,
    announce: Announce = lambda news: None,
) -> list[Result]:
    """Results come back in the order of the jobs; `on_result` gets each on this thread as it finishes.

    With `parallel`, that many run at once. Without it, each takes as many slots as its adapter's weight, or one
    while the machine is idle. Any exception, Ctrl-C included, first ends every sandbox.
    """
    # A single job needs no plan, which saves a request to the engine.
    capacity = jobs[0].installed.capacity() if len(jobs) > 1 and not parallel else own_capacity()
    slots = parallel or default_slots(capacity)
    # Fixtures that wait for a timeout start first, so that the others can run during that wait.
    order = sorted(range(len(jobs)), key=lambda index: (_position(jobs, index), -least_seconds(jobs[index])))
    results: dict[int, Result] = {}
    cancelled = threading.Event()
    idle = IdleMeter()

    def weight(index: int) -> int:
        return 1 if parallel else min(jobs[index].installed.adapter.file.weight, slots)

    def fits(index: int, running: Collection[int]) -> bool:
        if sum(map(weight, running)) + weight(index) <= slots:
            return True
        # A weight is only the cost of starting. Harnesses often just wait after that, so an idle machine takes more.
        return capacity.is_this_machine and idle.has_room()

    def run(index: int) -> Result:
        try:
            return run_job(jobs[index], out, cancelled, feed).result
        except (LabError, OSError) as error:
            # A full disk or a lost engine ends this job alone; the others may be about to finish.
            return unsaved_error(jobs[index], error)

    def keep(index: int, result: Result) -> None:
        results[index] = result
        on_result(result)

    def tell_of_wait(index: int) -> None:
        if (seconds := least_seconds(jobs[index])) >= LONG_WAIT:
            announce(f"{jobs[index].slot} waits for the harness's timeout, about {seconds:.0f} s")

    threading.Thread(target=_prepare_reports).start()
    # Beyond its slots, the machine takes only what `fits` finds it idle enough for.
    most = parallel or capacity.room_for(12, SLOT_MEMORY_MB, 2 * MOST_SLOTS)
    run_side_by_side(order, run, keep, max(most, slots), fits=fits, on_start=tell_of_wait, stop=cancelled)
    return [results[index] for index in range(len(jobs))]


def run_until_failure(
    jobs: Sequence[Job], out: Path, feed: SinkDispatcher | None, on_result: Callable[[Result], None]
) -> list[Result]:
    """For `--debug`: one job at a time on this thread, which has the terminal, up to and including the first `fail`."""
    results = []
    for job in jobs:
        results.append(result := run_job(job, out, threading.Event(), feed).result)
        on_result(result)
        if result.verdict == "fail":
            break
    return results


def _position(jobs: Sequence[Job], index: int) -> tuple[int, str]:
    return jobs[index].repeat, jobs[index].installed.adapter.label


def least_seconds(job: Job) -> float:
    """How long the fixture waits for timeouts, on a harness that does as it declares."""
    declared = job.installed.adapter.capabilities(job.installed.version)
    if unsupported_reason(job.fixture, declared):
        return 0
    default = declared.default_timeout if isinstance(declared.default_timeout, float | int) else 0
    for step in job.fixture.steps:
        if isinstance(step, LaunchStep) and step.default_timeout and declared.default_timeout_setting:
            default = step.default_timeout
    skipped = skipped_steps(job.fixture.steps, declared)
    runs = [step for step in job.fixture.steps if isinstance(step, Run) and step.id not in skipped]
    # Only a command that holds a workload is sure to reach its timeout.
    held = [step for step in runs if step.spawns or workloads_in(step.command)]
    stated = sum(max(step.awaited_timeout, declared.min_timeout) for step in held if step.awaited_timeout)
    return stated + default * sum(step.timeout == "default" for step in held)


def _prepare_reports() -> None:
    """Loads Jinja and compiles the template while the first containers start. That is a tenth of a single run."""
    from shellproof.shell.report import environment, markdown

    environment.templates().get_template(markdown.TEMPLATE)
