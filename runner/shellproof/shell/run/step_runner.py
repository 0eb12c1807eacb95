"""Performs a fixture's steps, and then looks at what is left. It stops when going on could give no verdict."""

import contextlib
from collections.abc import Callable

from shellproof.errors import LabError
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.history import AFTER_EXIT, AFTER_STEPS, FINAL_EXIT, Noted, OutOfMemory, Skipped, Snapshot
from shellproof.shell.probes.standing import has_only_standing_checks
from shellproof.shell.run.debug import DebugStop
from shellproof.shell.session.context import AttemptContext
from shellproof.shell.session.harness import HarnessFailed
from shellproof.shell.session.link import SUPERVISOR_SECONDS
from shellproof.shell.session.session import AttemptSpoilt, Session
from shellproof.shell.steps import Look, StopRest
from shellproof.shell.steps.order import skipped_steps

FINAL_EXIT_SECONDS = 3
# How long a sandbox gets to answer once the attempt has failed.
LAST_WORD_SECONDS = 5


def run_steps(
    fixture: Fixture, context: AttemptContext, debug: DebugStop | None, add_plain_runs: Callable[[], None]
) -> bool:
    """False when the attempt was spoilt. `add_plain_runs` completes the history for the debugger."""
    whole = False
    conditions: dict[str, list[Callable[[Session], bool]]] = {}
    for check in (each for each in fixture.checks if each.waits_to_settle):
        conditions.setdefault(check.step, []).append(check.has_settled)
    if context.installed.sandbox == "docker":
        context.link.start_pinging()
    try:
        with contextlib.closing(Session(context, conditions)) as session, contextlib.suppress(AttemptSpoilt):
            _perform_steps(fixture, session, debug)
            if debug:
                add_plain_runs()
            if not context.attempt.plain:
                _look_at_leftovers(session, debug)
            # A stall could hide a crash in the last exit, or a survivor. Time in a debug shell doesn't count.
            if not debug:
                session.stop_if_paused()
            whole = True
    except LabError:
        # A kill for memory may be why the adapter failed.
        with contextlib.suppress(LabError):
            _record_memory_kills(context, LAST_WORD_SECONDS)
        raise
    _record_memory_kills(context, SUPERVISOR_SECONDS)
    return whole


def _perform_steps(fixture: Fixture, session: Session, debug: DebugStop | None) -> None:
    recorder, skipped = session.context.recorder, skipped_steps(fixture.all_steps, session.context.capabilities)
    done: set[str] = set()
    try:
        for step in fixture.all_steps:
            if isinstance(step, StopRest) and not session.context.attempt.plain:
                # What follows only winds the session down.
                if debug and has_only_standing_checks(fixture):
                    break
                session.record_leftovers(AFTER_STEPS)
            if step.id in skipped:
                recorder.record(Skipped(step=step.id, reason=skipped[step.id]))
            else:
                # Any other step acts on the harness or a workload, so a survivor is owed its whole grace again.
                if not isinstance(step, Look):
                    session.grace_given = 0
                step.perform(session)
            done.add(step.id)
            if debug and debug.has_failed(recorder.events, done):
                break
    except HarnessFailed:
        session.grace_given = 0
    except AttemptSpoilt:
        # A pause may be why the workload was late, and then the timeouts needn't grow.
        session.stop_if_paused()
        raise
    session.stop_if_paused()


def _look_at_leftovers(session: Session, debug: DebugStop | None) -> None:
    if session.harness is None:
        return
    if not any(isinstance(each, Snapshot) and each.label == AFTER_STEPS for each in session.context.recorder.events):
        session.record_leftovers(AFTER_STEPS)
    # Whatever the user does in the shell must not be judged, so the harness is asked nothing after it.
    if debug and debug.open(session.context):
        return
    if session.harness.running:
        # Only a crash in this exit counts against the harness. The history has it, so there is no more to do.
        with contextlib.suppress(HarnessFailed):
            try:
                session.exit(FINAL_EXIT, FINAL_EXIT_SECONDS)
            except LabError as error:
                session.context.recorder.record(Noted(text=f"The harness wasn't closed in the end: {error}"))
    if session.exited:
        session.record_leftovers(AFTER_EXIT)
    if debug:
        # The harness may have crashed in that exit.
        debug.open(session.context)


def _record_memory_kills(context: AttemptContext, patience: float) -> None:
    if context.installed.sandbox != "docker":
        return
    if kills := context.link.ask("oom-kills", patience, to="supervisor")["count"]:
        event = OutOfMemory(kills=kills, limit_mb=context.installed.adapter.file.limits.memory_mb)
        context.recorder.record(event)
        context.recorder.record(Noted(text=f"During this run, {event}."))
