"""Runs one attempt at a fixture in a fresh sandbox, and always takes the sandbox away again."""

import dataclasses
import functools
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from shellproof.errors import Interrupted, LabError
from shellproof.files.redact import Redactor
from shellproof.files.secrets import Secrets
from shellproof.sandbox.base import Cleanup, Sandbox
from shellproof.shell import checks, steps
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.history import Closed, Event, LabFailed, Noted, ScreenShown
from shellproof.shell.run.debug import DebugStop
from shellproof.shell.run.plain_runs import PlainRuns, asks_plain_shell
from shellproof.shell.run.step_runner import run_steps
from shellproof.shell.session.attempt import Attempt, Outline
from shellproof.shell.session.context import AttemptContext
from shellproof.shell.session.recorder import Recorder
from shellproof.shell.setup import describe_setup
from shellproof.shell.steps.order import group_sizes, skipped_steps

NOT_FOUND_STATUS = 127


@dataclass(frozen=True)
class Recording:
    history: tuple[Event, ...]
    files: dict[str, str]
    observer: str | None


NOT_RUN = Recording((Closed(clean=True, detail="nothing was started"),), {}, None)


def record_attempt(
    fixture: Fixture, attempt: Attempt, journal: Path | None, secrets: Secrets, debug: DebugStop | None = None
) -> Recording:
    """`journal` receives each event as it happens, for the case that the lab doesn't live to write a bundle."""
    recorder = Recorder(journal, secrets)
    sandbox: Sandbox | None = None
    context = plain = cleanup = None

    @functools.cache
    def add_plain_runs() -> None:
        if plain:
            setup = describe_setup(attempt.installed)
            plain.add_to(recorder.record, lambda: fixture.evidence(setup, tuple(recorder.events)))

    try:
        if asks_plain_shell(fixture, attempt):
            plain = PlainRuns(fixture, attempt, history_of)
        if attempt.number > 1:
            longer = f" Timeouts are now {attempt.scale:g}x." if attempt.scale > 1 else ""
            text = f"Attempt {attempt.number}: a delay in the lab left the one before with no verdict.{longer}"
            recorder.record(Noted(text=text))
        sandbox = attempt.installed.open()
        recorder.redactor = Redactor(sandbox.private_paths)
        context = AttemptContext(attempt, _outline(fixture, attempt), sandbox, recorder)
        context.open()
        if run_steps(fixture, context, debug, add_plain_runs):
            # The plain shell needs the harness no more, so its sandbox goes meanwhile.
            cleanup = sandbox.destroy()
            add_plain_runs()
    except LabError as error:
        if attempt.cancelled.is_set():
            raise Interrupted("Interrupted.") from None
        recorder.record(LabFailed(message=str(error)))
    except BaseException:
        # The plain shell's sandboxes must not wait for their commands to end.
        attempt.cancelled.set()
        raise
    finally:
        cleanup = cleanup or (sandbox.destroy() if sandbox else Cleanup(True, "nothing was started"))
        if context:
            context.link.join()
            if context.last_screen:
                recorder.record(ScreenShown(text=context.last_screen))
            context.end_commands()
        if plain:
            plain.close()
        recorder.record(Closed(clean=cleanup.clean, detail=cleanup.detail))
        recorder.close()
    return Recording(tuple(recorder.events), recorder.files(), sandbox.observer if sandbox else None)


def history_of(fixture: Fixture, attempt: Attempt) -> tuple[Event, ...]:
    """A run that is only held against another, and so needs no journal."""
    return record_attempt(fixture, attempt, None, Secrets()).history


def _outline(fixture: Fixture, attempt: Attempt) -> Outline:
    skipped = skipped_steps(fixture.all_steps, attempt.installed.adapter.capabilities(attempt.installed.version))
    timeouts = (step.stated_timeout for step in fixture.steps if isinstance(step, steps.Run))
    return Outline(
        name=fixture.name,
        files=fixture.files,
        ports=fixture.ports,
        profile=fixture.profile,
        sought_texts=fixture.sought_texts,
        commands=[step.command for step in fixture.steps if isinstance(step, steps.CommandStep)],
        shortest_timeout=min(filter(None, timeouts), default=None),
        lists_files=any(step.files for step in fixture.steps if isinstance(step, steps.Look)),
        group_sizes=group_sizes(step for step in fixture.all_steps if step.id not in skipped),
        may_lack_a_program={check.step for check in fixture.checks if _expects_a_missing_program(check)},
        launch_without_setup=functools.partial(_launch_without_setup, fixture, attempt),
    )


def _expects_a_missing_program(check: checks.Check) -> bool:
    return (
        isinstance(check, checks.NotSuccess)
        or (isinstance(check, checks.ExitCode) and check.equals == NOT_FOUND_STATUS)
        or (isinstance(check, checks.OutputHas) and "not found" in check.text)
    )


def _launch_without_setup(fixture: Fixture, attempt: Attempt, launch: str) -> tuple[Event, ...]:
    step = next(replace(each, hook=None, mcp_server=None) for each in fixture.all_steps if each.id == launch)
    plain = replace(fixture, profile=None, steps=(step,), checks=())
    return history_of(plain, dataclasses.replace(attempt, dispatcher=None))
