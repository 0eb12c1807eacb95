"""Performs a fixture's steps. It judges nothing, but stops when going on could give no verdict."""

import contextlib
import time

from shellproof.execute.context import AttemptContext
from shellproof.execute.harness import Call, Harness, HarnessFailed
from shellproof.judge.presence import late_workloads
from shellproof.model import steps
from shellproof.model.errors import LabError
from shellproof.model.fixture import tag
from shellproof.model.history import (
    AFTER_EXIT,
    AFTER_STEPS,
    FINAL_EXIT,
    Action,
    Answered,
    Did,
    Fetched,
    FileSeen,
    LiveEvent,
    Noted,
    Skipped,
)

REQUEST_SECONDS = 15
APPEAR_SECONDS = 10
# What survivors get to end, where a check depends on it and where it is only reported.
GRACE_SECONDS = 5
REPORTED_GRACE_SECONDS = 1
FINAL_EXIT_SECONDS = 3
# The timeout given to the harness where a fixture isn't about timeouts. The watchdog comes long before it.
AMPLE_TIMEOUT_SECONDS = 120
JOB_POLL_SECONDS = 0.2


class WorkloadLate(Exception):
    """The timeout came before the workload did, so this attempt shows nothing."""


class StepRunner:
    def __init__(self, context: AttemptContext) -> None:
        self._context = context
        self._harness: Harness | None = None
        self._calls: dict[str, tuple[Call, steps.CommandStep]] = {}
        self._jobs: dict[str, str | None] = {}
        self._exited = False

    def perform(self) -> None:
        context = self._context
        skipped = steps.skipped_steps(context.fixture.all_steps, context.capabilities)
        try:
            for step in context.fixture.all_steps:
                if step.id in skipped:
                    context.recorder.record(Skipped(step=step.id, reason=skipped[step.id]))
                else:
                    self._perform(step)
        except HarnessFailed:
            pass
        except WorkloadLate:
            return
        self._look_at_leftovers()
        if kills := context.link.ask_supervisor("oom-kills")["count"] if context.installed.sandbox == "docker" else 0:
            limit = context.installed.adapter.file.limits.memory_mb
            context.recorder.record(
                Noted(text=f"The kernel killed {kills} process(es) at the memory limit, {limit} MB.")
            )

    def _look_at_leftovers(self) -> None:
        context = self._context
        if self._harness is None:
            return
        self._settle(AFTER_STEPS)
        if self._harness.running:
            # No contract covers this exit, so nothing that goes wrong in it changes the verdict.
            with contextlib.suppress(HarnessFailed):
                try:
                    self._exit(FINAL_EXIT, FINAL_EXIT_SECONDS)
                except LabError as error:
                    context.recorder.record(Noted(text=f"The harness wasn't closed in the end: {error}"))
        if self._exited:
            self._settle(AFTER_EXIT)

    def _settle(self, label: str) -> None:
        context, start = self._context, time.monotonic()
        left = context.roles.orphans if label == AFTER_EXIT else context.roles.workloads
        context.watcher.look()
        context.watcher.wait_until(lambda: not left(context.watcher.processes), REPORTED_GRACE_SECONDS, extend=False)
        # `docker top` is slow, so it is asked when there is something to show, and at least once.
        with_engine_table = bool(left(context.watcher.processes)) or not context.watcher.has_engine_table
        context.watcher.snapshot(label, time.monotonic() - start, with_engine_table)

    def _exit(self, step: str, limit: float) -> None:
        self._live_harness(step).exit(step, limit)
        self._exited = True

    def _live_harness(self, step: str) -> Harness:
        if self._harness is None or not self._harness.running:
            raise LabError(f"Step {step} needs a harness, and it has ended. Put a `launch` before that step.")
        return self._harness

    def _perform(self, step: steps.Step) -> None:
        context = self._context
        match step:
            case steps.LaunchStep():
                if self._harness and self._harness.running:
                    self._exit(step.id, REQUEST_SECONDS)
                self._harness, self._exited = Harness(context, step), False
            case steps.Run():
                self._run(step)
            case steps.Wait():
                call, run = self._calls[step.run]
                assert isinstance(run, steps.Run)
                self._finish_run(call, run)
            case steps.Cancel():
                request = self._calls[step.run][0].pending.id
                self._live_harness(step.id).ask(step.id, "cancel", REQUEST_SECONDS, request=request)
            case steps.Start():
                call = self._send(step, timeout=None, limit=REQUEST_SECONDS + context.capabilities.min_timeout)
                self._jobs[step.id] = self._live_harness(step.id).collect(call).job
            case steps.Poll() | steps.Stop():
                # With no job there is nothing to ask about, and the checks on this step say so.
                if (job := self._jobs[step.job]) is not None:
                    self._about_job(step.id, "poll" if isinstance(step, steps.Poll) else "stop", step.job, job)
            case steps.Exit():
                self._exit(step.id, REQUEST_SECONDS)
            case steps.Signal():
                self._live_harness(step.id).signal(step.id, step.signal, step.close_terminal)
                self._exited = True
            case steps.Look():
                self._look(step)
            case steps.Fetch():
                port = context.ports[step.port]
                context.recorder.record(
                    Fetched(step=step.id, port=port, **context.link.ask_supervisor("fetch", port=port))
                )
            case steps.Touch():
                # Recorded first: whatever the file releases must come after it in the history.
                context.recorder.record(Did(step=step.id, what=f"created the file {step.path}"))
                context.link.ask_supervisor("touch", path=context.fill(step.path))
            case steps.ReadFile():
                self._read_file(step.id, context.fill(step.path))
            case steps.Type():
                context.link.ask_supervisor("type", text=context.fill(step.text))
                context.recorder.record(Did(step=step.id, what=f"typed {context.fill(step.text)!r} into the terminal"))

    def _send(self, step: steps.CommandStep, timeout: float | None, limit: float) -> Call:
        command = step.command if step.literal else self._context.fill(step.command)
        given = max(AMPLE_TIMEOUT_SECONDS, 4 * limit) if timeout is None else timeout
        harness = self._live_harness(step.id)
        action: Action = "run" if isinstance(step, steps.Run) else "start"
        call = harness.send_command(step.id, action, command, given, limit, timed=timeout is not None)
        self._calls[step.id] = call, step
        return call

    def _run(self, step: steps.Run) -> None:
        timeout = self._context.timeout_of(step)
        for _ in range(step.repeat):
            call = self._send(step, timeout, (timeout or 0) + step.within)
            if not step.wait or self._finish_run(call, step).outcome != "exited":
                return

    def _finish_run(self, call: Call, step: steps.Run) -> Answered:
        context = self._context
        deadline = time.monotonic() + call.limit
        answer = self._live_harness(step.id).collect(call)
        if late_workloads(context.recorder.events, step, context.nonce):
            raise WorkloadLate
        if (job := answer.job) is not None and answer.outcome == "still-running":
            if step.timeout is None:
                # Some harnesses yield on a clock of their own. Ask again, as a model would.
                while answer.outcome == "still-running" and time.monotonic() < deadline:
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
        limit = REQUEST_SECONDS + self._context.capabilities.min_timeout
        return self._live_harness(step).ask(step, action, limit, about, job=job)

    def _read_file(self, step: str, path: str) -> None:
        self._context.recorder.record(
            FileSeen(step=step, path=path, **self._context.link.ask_supervisor("read", path=path))
        )

    def _look(self, step: steps.Look) -> None:
        context, start = self._context, time.monotonic()
        appearing = step.alive or step.listening or step.live_output
        context.watcher.look()
        context.watcher.wait_until(
            lambda: self._holds(step), step.within or (APPEAR_SECONDS if appearing else GRACE_SECONDS)
        )
        context.watcher.snapshot(step.id, time.monotonic() - start, with_engine_table=bool(context.workloads()))

    def _holds(self, step: steps.Look) -> bool:
        context = self._context
        arguments = {part for process in context.workloads() for part in process.argv}
        open_ports = {listener.port for listener in context.watcher.listeners}
        if step.live_output:
            seen = "".join(
                each.text for each in context.recorder.events if isinstance(each, LiveEvent) and each.kind == "output"
            )
            if context.fill(step.live_output) not in seen:
                return False
        return (
            all(tag(name, context.nonce) in arguments for name in step.alive)
            and not any(tag(name, context.nonce) in arguments for name in step.gone)
            and all(context.ports[name] in open_ports for name in step.listening)
            and not any(context.ports[name] in open_ports for name in step.closed)
            and not (step.idle and (context.workloads() or context.roles.unreaped(context.watcher.processes)))
        )
