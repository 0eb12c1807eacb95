"""One fixture on one adapter, once: run, judge, save."""

import contextlib
import datetime
import re
import secrets
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.errors import InputError, LabError
from shellproof.files.access import write_atomically
from shellproof.files.redact import Redactor
from shellproof.sandbox.base import Installed
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.fixtures.support import unsupported_reason
from shellproof.shell.history import Event
from shellproof.shell.results.bundle import SUFFIX, write_bundle
from shellproof.shell.results.credentials import secrets_of, without_secrets
from shellproof.shell.results.plan import Slot
from shellproof.shell.results.reproduce_line import reproduce_line
from shellproof.shell.run.debug import Debugger, DebugStop
from shellproof.shell.run.recording import NOT_RUN, history_of, record_attempt
from shellproof.shell.session.attempt import Attempt
from shellproof.shell.session.sink_dispatcher import SinkDispatcher
from shellproof.shell.setup import describe_setup
from shellproof.shell.verdicts.explain import explain
from shellproof.shell.verdicts.judge import judge, workload_was_late
from shellproof.shell.verdicts.result import BUNDLE_FORMAT, Bundle, Judgement, Manifest, Result

# What timeouts are multiplied by when one came before the workload had started.
SCALES = (1, 4, 12)
MOST_ATTEMPTS = 5
JOURNAL_SUFFIX = ".unfinished.jsonl"


@dataclass(frozen=True)
class Job:
    fixture: Fixture
    installed: Installed
    repeat: int = 1
    debugger: Debugger | None = None
    # A gzipped tar archive for the working folder, where the fixture asks for one.
    workspace: bytes = field(default=b"", repr=False)

    @property
    def slot(self) -> Slot:
        return Slot(self.fixture.name, self.installed.adapter.label, self.installed.version, self.repeat)


def file_prefix(job: Job) -> str:
    return re.sub(r"[^\w.+-]", "_", f"{job.fixture.name}--{job.installed.adapter.label}-{job.installed.version}")[:200]


def saved_fixture(job: Job) -> Fixture:
    return without_secrets(_without_private_paths(job), describe_setup(job.installed))[0]


def _without_private_paths(job: Job) -> Fixture:
    return msgspec.convert(Redactor().value(msgspec.to_builtins(job.fixture)), Fixture)


def unsaved_error(job: Job, cause: BaseException) -> Result:
    """The result of a job that left no bundle, as on a full disk."""
    reason = str(cause) if isinstance(cause, LabError) else f"The lab broke: {type(cause).__name__}: {cause}"
    return Result(
        verdict="error",
        reason=secrets_of(job.fixture, describe_setup(job.installed)).hide(reason),
        lab_clean=False,
        lab_cleanup="no bundle could be saved",
        level=job.fixture.level,
        sandbox=job.installed.sandbox,
        seconds=0,
        **msgspec.structs.asdict(job.slot),
    )


def run_job(job: Job, out: Path, cancelled: threading.Event, feed: SinkDispatcher | None = None) -> Bundle:
    """The bundle's result names the files that were written."""
    identity = secrets.token_hex(4)
    stem = out / f"{file_prefix(job)}--{identity}"
    journal = Path(f"{stem}{JOURNAL_SUFFIX}")
    try:
        bundle, files = _record(job, identity, journal, cancelled, feed)
        saved = _save(bundle, files, stem, job.installed.adapter)
    except LabError:
        # On a full disk, what half a result holds is better given to the next.
        for path in (journal, Path(f"{stem}.md")):
            with contextlib.suppress(OSError):
                path.unlink()
        raise
    journal.unlink(missing_ok=True)
    return saved


def try_hastily(job: Job, cancelled: threading.Event, asks_again: bool = True) -> tuple[Judgement, Sequence[Event]]:
    """One attempt that saves nothing. Its failure counts only once `run_job` has confirmed it."""
    setup = describe_setup(job.installed)
    attempt = Attempt(job.installed, 1, 1, cancelled, None, hasty=True, asks_again=asks_again, workspace=job.workspace)
    history = history_of(job.fixture, attempt)
    return explain(judge(job.fixture, setup, history), job.fixture, setup, history), history


def _record(
    job: Job, identity: str, journal: Path, cancelled: threading.Event, feed: SinkDispatcher | None
) -> tuple[Bundle, dict[str, str]]:
    started, setup = time.monotonic(), describe_setup(job.installed)
    fixture, scales, known = _without_private_paths(job), list(SCALES), secrets_of(job.fixture, setup)
    fixture_redacted = fixture != job.fixture
    debug = DebugStop(fixture, setup, job.debugger) if job.debugger else None
    for number in range(1, MOST_ATTEMPTS + 1):
        if unsupported_reason(job.fixture, setup.capabilities):
            recording = NOT_RUN
        else:
            attempt = Attempt(job.installed, number, scales[0], cancelled, feed, workspace=job.workspace)
            recording = record_attempt(job.fixture, attempt, journal, known, debug)
        judgement = judge(fixture, setup, recording.history)
        if judgement.inconclusive and workload_was_late(fixture, setup, recording.history):
            del scales[0]
        if not (judgement.inconclusive and scales):
            break
    # The saved copies are judged, so that `verify` comes to the same verdict and no reason holds anything private.
    fixture, setup, history, files = without_secrets(fixture, setup, recording.history, recording.files)
    result = Result(
        **msgspec.structs.asdict(explain(judge(fixture, setup, history), fixture, setup, history)),
        fixture=job.fixture.name,
        level=job.fixture.level,
        adapter=setup.label,
        version=setup.version,
        sandbox=setup.sandbox,
        seconds=round(time.monotonic() - started, 2),
        repeat=job.repeat,
    )
    manifest = Manifest(
        format=BUNDLE_FORMAT,
        id=identity,
        created=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        setup=msgspec.structs.replace(setup, observer=recording.observer),
        reproduce=reproduce_line(fixture, setup, history),
        fixture_redacted=fixture_redacted,
    )
    return Bundle(manifest=manifest, fixture=fixture, history=history, result=result), files


def _save(bundle: Bundle, files: dict[str, str], stem: Path, adapter: ChosenAdapter) -> Bundle:
    # Jinja takes a tenth of a single run to load, so the pool does that while the container starts.
    from shellproof.shell.report.markdown import render_markdown

    script, script_path = None, ""
    if bundle.result.verdict == "fail":
        from shellproof.shell.script.from_bundle import script_or_reason

        # A script copies the adapter's code, which may be private, and a bundle is made to be published.
        script = script_or_reason(bundle, adapter if adapter.shipped else None)
        if not adapter.shipped and not isinstance(own := script_or_reason(bundle, adapter), InputError | None):
            write_atomically(Path(script_path := f"{stem}.repro.py"), own.text.encode())
    report = render_markdown(bundle, script)
    bundle_path, report_path = Path(f"{stem}{SUFFIX}"), Path(f"{stem}.md")
    # The bundle comes last: where it exists, the result is finished.
    write_atomically(report_path, report.encode())
    write_bundle(bundle_path, bundle, report, files)
    result = msgspec.structs.replace(
        bundle.result, bundle=str(bundle_path), report=str(report_path), script=script_path
    )
    return msgspec.structs.replace(bundle, result=result)
