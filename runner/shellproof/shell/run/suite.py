"""Runs what a schedule has waiting: side by side, on a cluster, or one at a time under the debugger."""

import dataclasses
import datetime
import secrets
from collections.abc import Callable
from pathlib import Path

from shellproof.files.access import ensure_writable_folder
from shellproof.sandbox.base import Announce
from shellproof.shell.results.plans import write_plan
from shellproof.shell.run.cluster import Cluster
from shellproof.shell.run.debug import Debugger
from shellproof.shell.run.pool import run_jobs, run_until_failure
from shellproof.shell.run.schedule import Schedule
from shellproof.shell.session.sink_dispatcher import SinkDispatcher
from shellproof.shell.verdicts.result import Result


def new_results_folder() -> Path:
    return Path("results", f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")


def run_suite(
    work: Schedule,
    out: Path,
    parallel: int | None = None,
    on_result: Callable[[Result], None] = lambda result: None,
    *,
    announce: Announce = lambda news: None,
    dispatcher: SinkDispatcher | None = None,
    debugger: Debugger | None = None,
    cluster: Cluster | None = None,
) -> list[Result]:
    """The results in the order of the jobs, with those that an earlier try finished."""

    def arrived(result: Result) -> None:
        work.replace_outdated(result)
        on_result(result)

    ensure_writable_folder(out)
    write_plan(out, work.plan)
    if cluster:
        return work.merged(cluster.run_jobs(work.waiting, out, parallel, arrived))
    if debugger:
        jobs = [dataclasses.replace(job, debugger=debugger) for job in work.waiting]
        return [*work.finished.values(), *run_until_failure(jobs, out, dispatcher, arrived)]
    return work.merged(run_jobs(work.waiting, out, parallel, dispatcher, arrived, announce))
