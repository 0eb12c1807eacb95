"""Runs jobs on a Dask cluster. Only the caller saves results, so a job that Dask runs twice still gives one."""

import contextlib
import dataclasses
import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from shellproof import __version__
from shellproof.adapters.declaration import ChosenAdapter
from shellproof.errors import InputError, Interrupted, LabError, ShellproofError
from shellproof.files.access import write_atomically
from shellproof.sandbox.base import Announce, Installed
from shellproof.sandbox.choice import SandboxChoice
from shellproof.sandbox.images.staging import read_tree
from shellproof.shell.history import Event
from shellproof.shell.results.bundle import SUFFIX
from shellproof.shell.results.verify import open_bundle
from shellproof.shell.run import worker
from shellproof.shell.run.job import Job, file_prefix, unsaved_error
from shellproof.shell.verdicts.result import Bundle, Judgement, Result

CONNECT_SECONDS = 15
# How long a cluster may be without any worker before the run gives up on it.
NO_WORKER_SECONDS = 120


class Cluster:
    def __init__(self, address: str, sandbox: SandboxChoice, announce: Announce) -> None:
        self._address, self._announce = address, announce
        # A worker with no engine must not quietly run a harness on somebody's cluster node.
        self._sandbox: SandboxChoice = "local" if sandbox == "local" else "docker"
        self._orders: dict[int, worker.Order] = {}
        self._client: Any = None

    def close(self) -> None:
        if self._client:
            with contextlib.suppress(OSError):
                self._client.close(timeout=CONNECT_SECONDS)
            self._client = None

    def install(self, adapter: ChosenAdapter) -> Installed:
        """One worker builds the image now, to tell the version. The others build it when they first need it."""
        if adapter.source is not None:
            raise InputError("--from-source can't go with --scheduler: the workers can't see this machine's files.")
        files = None if adapter.shipped else read_tree(adapter.folder, adapter.folder.name)
        order = worker.Order(__version__, adapter.folder.name, files, adapter.mode, adapter.version, self._sandbox)
        self._connect()
        self._announce(f"Installing {adapter.label} on a worker")
        ((_, outcome),) = self._outcomes([(worker.describe, order)], None)
        if isinstance(outcome, BaseException):
            raise outcome if isinstance(outcome, ShellproofError) else LabError(_explain(outcome))
        installed = dataclasses.replace(outcome, adapter=adapter)
        # `latest` must mean the same on every worker.
        self._orders[id(adapter)] = dataclasses.replace(order, version=adapter.version and installed.version)
        assert isinstance(installed, Installed)
        return installed

    def run_jobs(
        self, jobs: Sequence[Job], out: Path, parallel: int | None, on_result: Callable[[Result], None]
    ) -> list[Result]:
        calls = [(worker.perform, self._orders[id(job.installed.adapter)], job.fixture, job.repeat) for job in jobs]
        results: dict[int, Result] = {}
        for index, outcome in self._outcomes(calls, parallel):
            try:
                if isinstance(outcome, BaseException):
                    raise LabError(_explain(outcome))
                results[index] = _save(outcome, jobs[index], out)
            except ShellproofError as error:
                results[index] = unsaved_error(jobs[index], LabError(str(error)))
            on_result(results[index])
        return [results[index] for index in range(len(jobs))]

    def try_hastily(
        self, job: Job, cancelled: threading.Event, asks_again: bool = True
    ) -> tuple[Judgement, Sequence[Event]]:
        call = worker.try_out, self._orders[id(job.installed.adapter)], job.fixture, asks_again
        outcome: tuple[Judgement, Sequence[Event]] = self._outcome(call, cancelled)
        return outcome

    def run_job(self, job: Job, out: Path, cancelled: threading.Event) -> Bundle:
        call = worker.perform, self._orders[id(job.installed.adapter)], job.fixture, job.repeat
        return open_bundle(Path(_save(self._outcome(call, cancelled), job, out).bundle))

    def slots(self, installed: Installed) -> int:
        return int(sum(self._connect().nthreads().values()))

    def _outcome(self, call: tuple[Any, ...], cancelled: threading.Event) -> Any:
        for _, outcome in self._outcomes([call], None, cancelled):
            if isinstance(outcome, BaseException):
                raise LabError(_explain(outcome))
            return outcome
        raise Interrupted("Interrupted.")

    def _connect(self) -> Any:
        if self._client is None:
            try:
                import distributed
            except ImportError:
                raise InputError("--scheduler needs the dask extra: pip install 'shellproof[dask]'") from None
            # Dask logs a traceback for each failure that is reported here in one line.
            for name in ("distributed", "tornado"):
                logging.getLogger(name).setLevel(logging.CRITICAL)
            try:
                connect: Any = distributed.Client
                self._client = connect(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
            except (ValueError, TypeError) as error:
                raise InputError(f"{self._address!r} isn't a scheduler's address (tcp://HOST:PORT): {error}") from None
            except OSError:
                raise LabError(f"No Dask scheduler answers at {self._address}.") from None
        return self._client

    def _outcomes(
        self, calls: Sequence[tuple[Any, ...]], parallel: int | None, cancelled: threading.Event | None = None
    ) -> Iterator[tuple[int, Any]]:
        """Each call's position with its value or its exception, as they finish, until `cancelled` is set."""
        client = self._connect()
        waiting = list(range(len(calls)))[::-1]
        running: dict[int, Any] = {}
        done: queue.SimpleQueue[int] = queue.SimpleQueue()
        staffed = time.monotonic()
        try:
            while (waiting or running) and not (cancelled and cancelled.is_set()):
                while waiting and len(running) < (parallel or len(calls)):
                    index = waiting[-1]
                    running[index] = client.submit(*calls[index], pure=False)
                    running[waiting.pop()].add_done_callback(lambda _, index=index: done.put(index))
                try:
                    index = done.get(timeout=1)
                except queue.Empty:
                    if client.status != "running":
                        raise LabError("the scheduler is gone") from None
                    if client.nthreads():
                        staffed = time.monotonic()
                    elif time.monotonic() - staffed > NO_WORKER_SECONDS:
                        raise LabError(f"it has had no worker for {NO_WORKER_SECONDS} s") from None
                    continue
                staffed = time.monotonic()
                try:
                    outcome = running[index].result(timeout=NO_WORKER_SECONDS)
                except TimeoutError:
                    # The worker that held the value died, and Dask is running the call again.
                    running[index].add_done_callback(lambda _, index=index: done.put(index))
                    continue
                except Exception as error:
                    outcome = error
                del running[index]
                yield index, outcome
        except Exception as error:
            for index in (*running, *waiting):
                yield index, LabError(f"Lost the cluster at {self._address}: {error}")


def _explain(error: BaseException) -> str:
    if isinstance(error, ShellproofError):
        return str(error)
    return f"The cluster failed: {type(error).__name__}: {error}. Is shellproof {__version__} on every worker?"


def _save(delivery: worker.Delivery, job: Job, out: Path) -> Result:
    stem = out / f"{file_prefix(job)}--{delivery.identity}"
    write_atomically(Path(f"{stem}.md"), delivery.report)
    write_atomically(Path(f"{stem}{SUFFIX}"), delivery.bundle)
    return open_bundle(Path(f"{stem}{SUFFIX}")).result
