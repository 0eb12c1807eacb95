"""Runs one attempt at a fixture in a fresh sandbox, and always takes the sandbox away again."""

import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path

from shellproof.errors import Interrupted, LabError
from shellproof.files.redact import Redactor
from shellproof.files.secrets import Secrets
from shellproof.sandbox.base import Cleanup, Sandbox
from shellproof.shell.history import Closed, Event, LabFailed, Noted, ScreenShown
from shellproof.shell.run.attempt import Attempt
from shellproof.shell.run.step_runner import StepRunner
from shellproof.shell.session.context import AttemptContext
from shellproof.shell.session.recorder import Recorder


@dataclass(frozen=True)
class Recording:
    history: tuple[Event, ...]
    files: dict[str, str]
    observer: str | None


NOT_RUN = Recording((Closed(clean=True, detail="nothing was started"),), {}, None)


def record_attempt(attempt: Attempt, journal: Path, secrets: Secrets) -> Recording:
    """`journal` receives each event as it happens, for the case that the lab doesn't live to write a bundle."""
    recorder = Recorder(journal, secrets)
    sandbox: Sandbox | None = None
    context = None
    try:
        if attempt.number > 1:
            longer = f" Timeouts are now {attempt.scale:g}x." if attempt.scale > 1 else ""
            text = f"Attempt {attempt.number}: a delay in the lab left the one before with no verdict.{longer}"
            recorder.record(Noted(text=text))
        sandbox = attempt.installed.open()
        recorder.redactor = Redactor(sandbox.private_paths)
        context = AttemptContext(attempt, sandbox, recorder, functools.partial(_run_for_comparison, secrets))
        context.open()
        StepRunner(context).perform()
    except LabError as error:
        if attempt.cancelled.is_set():
            raise Interrupted("Interrupted.") from None
        recorder.record(LabFailed(message=str(error)))
    finally:
        cleanup = sandbox.destroy() if sandbox else Cleanup(True, "nothing was started")
        if context:
            context.link.join()
            if context.last_screen:
                recorder.record(ScreenShown(text=context.last_screen))
            context.end_commands()
        recorder.record(Closed(clean=cleanup.clean, detail=cleanup.detail))
        recorder.close()
    return Recording(tuple(recorder.events), recorder.files(), sandbox.observer if sandbox else None)


def _run_for_comparison(secrets: Secrets, attempt: Attempt) -> tuple[Event, ...]:
    with tempfile.TemporaryDirectory() as folder:
        return record_attempt(attempt, Path(folder, "history.jsonl"), secrets).history
