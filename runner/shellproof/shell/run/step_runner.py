"""Performs a fixture's steps. It judges nothing, but stops when going on could give no verdict."""

import contextlib

from shellproof.errors import LabError
from shellproof.guest.common.pauses import BEAT_SECONDS, PauseMeter
from shellproof.shell.history import (
    AFTER_EXIT,
    AFTER_STEPS,
    FINAL_EXIT,
    Action,
    Answered,
    Did,
    Fetched,
    FileSeen,
    Noted,
    OutOfMemory,
    Paused,
    Skipped,
)
from shellproof.shell.presence import late_workloads
from shellproof.shell.session.context import AttemptContext
from shellproof.shell.session.harness import Call, Harness, HarnessFailed
from shellproof.shell.session.link import SUPERVISOR_SECONDS
from shellproof.shell.session.text_search import TextSearch
from shellproof.shell.steps import base as steps
from shellproof.shell.steps.look import Looks

REQUEST_SECONDS = 15
FINAL_EXIT_SECONDS = 3
# The timeout given to the harness where a fixture isn't about timeouts. The watchdog comes long before it.
AMPLE_TIMEOUT_SECONDS = 120
JOB_POLL_SECONDS = 0.2
# How long a `poll` with an `until_` key asks again.
POLL_AGAIN_SECONDS = 3
# A shorter delay of the link is noise, which the slack of every check covers.
LEAST_DELAY_SECONDS = 0.2
# How long a sandbox gets to answer once the attempt has failed.
LAST_WORD_SECONDS = 5


class AttemptSpoilt(Exception):
    """A timeout came before its workload, or the machine or the link stood still, so this attempt shows nothing."""


class StepRunner:
    def __init__(self, context: AttemptContext) -> None:
        self._context = context
        self._harness: Harness | None = None
        self._calls: dict[str, tuple[Call, steps.CommandStep]] = {}
        self._jobs: dict[str, str | None] = {}
        self._exited = False
        self._looks = Looks(context)
        self._request_seconds = REQUEST_SECONDS + context.capabilities.grace
        self._host_pauses = PauseMeter()
        # The number of the latest request when a `cancel` with `after` last fired.
        self._cancelled_after = 0

    def perform(self) -> None:
        context = self._context
        if context.installed.sandbox == "docker":
            context.link.start_pinging()
        try:
            with contextlib.suppress(AttemptSpoilt):
                self._perform_steps()
                self._look_at_leftovers()
                # A stall could hide a crash in the last exit, or a survivor. Time in a debug shell doesn't count.
                if not context.attempt.debug:
                    self._stop_if_paused()
        except LabError:
            # A kill for memory may be why the adapter failed.
            with contextlib.suppress(LabError):
                self._record_memory_kills(LAST_WORD_SECONDS)
            raise
        finally:
            self._host_pauses.close()
        self._record_memory_kills(SUPERVISOR_SECONDS)

    def _record_memory_kills(self, patience: float) -> None:
        context = self._context
        if context.installed.sandbox != "docker":
            return
        if kills := context.link.ask("oom-kills", patience, to="supervisor")["count"]:
            event = OutOfMemory(kills=kills, limit_mb=context.installed.adapter.file.limits.memory_mb)
            context.recorder.record(event)
            context.recorder.record(Noted(text=f"During this run, {event}."))

    def _perform_steps(self) -> None:
        context = self._context
        skipped = steps.skipped_steps(context.fixture.all_steps, context.capabilities)
        done: set[str] = set()
        try:
            for step in context.fixture.all_steps:
                if step.id in skipped:
                    context.recorder.record(Skipped(step=step.id, reason=skipped[step.id]))
                else:
                    self._perform(step)
                done.add(step.id)
                if (debug := context.attempt.debug) and debug.has_failed(context.recorder.events, done):
                    break
        except HarnessFailed:
            self._looks.restart_grace()
        except AttemptSpoilt:
            # A pause may be why the workload was late, and then the timeouts needn't grow.
            self._stop_if_paused()
            raise
        self._stop_if_paused()

    def _pauses(self) -> list[Paused]:
        """Those since the last call. A sandbox that is paused now answers only once it runs again."""
        context = self._context
        sandbox, host = context.link.ask_supervisor("longest-pause")["seconds"], self._host_pauses.take()
        # A pause at either end holds traffic up too, and that part isn't the link's.
        link = max(context.link.take_delay(), context.watcher.take_delay()) - max(0, max(host, sandbox) - BEAT_SECONDS)
        ends = Paused(where="host", seconds=host), Paused(where="sandbox", seconds=sandbox)
        stalls = [Paused(where="link", seconds=round(link, 2))] if link >= LEAST_DELAY_SECONDS else []
        return [pause for pause in ends if pause.voids] + stalls

    def _stop_if_paused(self) -> None:
        """Across a pause an answer may seem late or early, and the host may miss the moment that a check is about."""
        for pause in self._pauses():
            if self._context.recorder.record(pause).voids:
                raise AttemptSpoilt

    def _launch(self, step: steps.LaunchStep) -> None:
        if self._harness:
            if self._harness.running:
                self._exit(step.id, self._request_seconds)
            self._stop_if_paused()
        self._harness, self._exited = Harness(self._context, step), False
        # Clocks start when the harness is ready, so a pause before that does no harm.
        self._pauses()

    def _look_at_leftovers(self) -> None:
        context = self._context
        if self._harness is None:
            return
        self._looks.record_leftovers(AFTER_STEPS)
        debug = context.attempt.debug
        # Whatever the user does in the shell must not be judged, so the harness is asked nothing after it.
        if debug and debug.open(context):
            return
        if self._harness.running:
            # Only a crash in this exit counts against the harness. The history has it, so there is no more to do.
            with contextlib.suppress(HarnessFailed):
                try:
                    self._exit(FINAL_EXIT, FINAL_EXIT_SECONDS)
                except LabError as error:
                    context.recorder.record(Noted(text=f"The harness wasn't closed in the end: {error}"))
        if self._exited:
            self._looks.record_leftovers(AFTER_EXIT)
        if debug:
            # The harness may have crashed in that exit.
            debug.open(context)

    def _exit(self, step: str, limit: float) -> None:
        self._looks.restart_grace()
        self._live_harness(step).exit(step, limit)
        self._exited = True

    def _live_harness(self, step: str) -> Harness:
        if self._harness is None or not self._harness.running:
            raise LabError(f"Step {step} needs a harness, and it has ended. Put a `launch` before that step.")
        return self._harness

    def _perform(self, step: steps.Step) -> None:
        context = self._context
        if not isinstance(step, steps.Look):
            self._looks.restart_grace()
        match step:
            case steps.LaunchStep():
                self._launch(step)
            case steps.Run():
                self._run(step)
            case steps.Wait():
                call, run = self._calls[step.run]
                assert isinstance(run, steps.Run)
                self._finish_run(call, run)
            case steps.Cancel():
                if step.after and not self._runs_for(self._calls[step.run][0], step.after):
                    return
                request = self._calls[step.run][0].pending.id
                self._live_harness(step.id).ask(step.id, "cancel", self._request_seconds, request=request)
            case steps.Start():
                call = self._send(step, timeout=None, limit=REQUEST_SECONDS + context.capabilities.min_timeout)
                self._jobs[step.id] = self._live_harness(step.id).collect(call).job
            case steps.Poll() | steps.Stop():
                # With no job there is nothing to ask about, and the checks on this step say so.
                if (job := self._jobs[step.job]) is None:
                    return
                if isinstance(step, steps.Poll):
                    self._poll(step, job)
                else:
                    self._about_job(step.id, "stop", step.job, job)
            case steps.Exit():
                self._exit(step.id, self._request_seconds)
            case steps.Signal():
                self._live_harness(step.id).signal(step.id, step.signal, step.close_terminal)
                self._exited = True
            case steps.Look():
                self._looks.perform(step)
            case steps.Fetch():
                port = context.ports[step.port]
                context.recorder.record(
                    Fetched(step=step.id, port=port, **context.link.ask_supervisor("fetch", port=port))
                )
            case steps.Touch():
                # Recorded first: whatever the file releases must come after it in the history.
                context.recorder.record(Did(step=step.id, what=f"created the file {step.path}"))
                context.link.ask_supervisor("write", path=context.fill(step.path), text="")
            case steps.ReadFile():
                self._read_file(step.id, context.fill(step.path))
            case steps.Type():
                context.link.ask_supervisor("type", text=context.fill(step.text))
                context.recorder.record(Did(step=step.id, what=f"typed {context.fill(step.text)!r} into the terminal"))

    def _send(self, step: steps.CommandStep, timeout: float | None, limit: float) -> Call:
        command = step.command if step.literal else self._context.fill(step.command)
        given = max(AMPLE_TIMEOUT_SECONDS, 4 * limit) if timeout is None else timeout
        harness = self._live_harness(step.id)
        default = isinstance(step, steps.Run) and step.timeout == "default"
        expected = harness.default_timeout or self._context.capabilities.default_timeout
        if default and isinstance(expected, float | int):
            # The lab sends no timeout, and waits for the one that the harness should apply itself.
            given, limit = expected, expected + limit
        elif default:
            text = f"The harness declares no default timeout, so only the lab's limit of {limit:g} s ends its wait."
            self._context.recorder.record(Noted(text=text))
        action: Action = "run" if isinstance(step, steps.Run) else "start"
        call = harness.send_command(step.id, action, command, given, limit, timed=timeout is not None, default=default)
        self._calls[step.id] = call, step
        return call

    def _run(self, step: steps.Run) -> None:
        timeout = self._context.timeout_of(step)
        # A command with `spawns` is meant to outlast its timeout. An unexpected ending must stay the last answer.
        expected = ("exited", "timed-out", "still-running") if step.spawns else ("exited",)
        for _ in range(step.repeat):
            call = self._send(step, timeout, (timeout or 0) + step.within + self._context.capabilities.grace)
            if not step.wait or self._finish_run(call, step).outcome not in expected:
                return

    def _poll(self, step: steps.Poll, job: str) -> None:
        """A harness may learn of a job's output or its end a moment after the host does."""
        watcher = self._context.watcher
        deadline = watcher.fair_time() + POLL_AGAIN_SECONDS + self._context.capabilities.grace
        while True:
            answer = self._about_job(step.id, "poll", step.job, job)
            wants_the_end = step.until_ended and answer.outcome == "still-running"
            wants_output = step.until_output and f"{step.id}.until_output" not in answer.matches
            if (
                not (wants_the_end or wants_output)
                or answer.outcome != "still-running"
                or watcher.fair_time() > deadline
            ):
                return
            watcher.wait_until(lambda: False, JOB_POLL_SECONDS, extend=False)

    def _runs_for(self, call: Call, seconds: float) -> bool:
        """Waits until the command has run that long. False when it is answered first."""
        watcher = self._context.watcher

        def began() -> bool:
            return any(each.key not in (call.older or ()) for each in self._context.workloads())

        # The time counts from the first process, or from the call for a command that starts none. Commands that run
        # side by side share it.
        waited_already = self._cancelled_after > call.pending.id
        if not waited_already and watcher.wait_until(lambda: bool(call.pending.frame) or began(), seconds):
            watcher.wait_until(lambda: bool(call.pending.frame), seconds, extend=False)
        if call.pending.frame:
            return False
        self._cancelled_after = self._context.link.reserve().id
        return True

    def _finish_run(self, call: Call, step: steps.Run) -> Answered:
        context = self._context
        deadline = context.watcher.fair_time() + call.limit
        answer = self._live_harness(step.id).collect(call)
        if late_workloads(context.recorder.events, step, context.nonce):
            raise AttemptSpoilt
        if (job := answer.job) is not None and answer.outcome == "still-running":
            if step.timeout is None:
                # Some harnesses yield on a clock of their own. Ask again, as a model would.
                while answer.outcome == "still-running" and context.watcher.fair_time() < deadline:
                    context.watcher.wait_until(lambda: False, JOB_POLL_SECONDS, extend=False)
                    answer = self._about_job(step.id, "poll", step.id, job)
            elif step.stop_if_running and context.capabilities.stop:
                # Where a timeout doesn't kill by design, the harness's own stop must end the tree. Some give a job's
                # output only before that and some only after.
                self._about_job(step.id, "poll", step.id, job)
                self._about_job(step.id, "stop", step.id, job)
                self._about_job(step.id, "poll", step.id, job)
        if answer.full_output_path:
            self._read_file(step.id, answer.full_output_path)
        return answer

    def _about_job(self, step: str, action: Action, started_by: str, job: str) -> Answered:
        about = self._calls[started_by][0]
        limit = self._request_seconds + self._context.capabilities.min_timeout
        return self._live_harness(step).ask(step, action, limit, about, job=job)

    def _read_file(self, step: str, path: str) -> None:
        context = self._context
        tail = context.link.ask_supervisor("read", path=path)["tail"]
        matches = TextSearch(context.sought()).add(tail or "")
        context.recorder.record(FileSeen(step=step, path=path, tail=tail, matches=matches))
