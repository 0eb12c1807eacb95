"""The steps that run a command in the foreground, wait for it and cancel it."""

import functools
from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta

from shellproof.adapters.capabilities import Need
from shellproof.files.types import Name, Seconds
from shellproof.shell.history import Answered
from shellproof.shell.presence import late_workloads
from shellproof.shell.script_parts.source import NoScript
from shellproof.shell.script_parts.writer import ScriptWriter
from shellproof.shell.session.harness import Call
from shellproof.shell.session.session import JOB_POLL_SECONDS, AttemptSpoilt, Session
from shellproof.shell.steps.base import CommandStep, Step, Telling
from shellproof.shell.steps.scope import Problem, Scope, workloads_in

LONGEST_WAIT_SECONDS = 3600


class Run(CommandStep, frozen=True, kw_only=True, tag="run"):
    """Run a command and wait for its result. `spawns` names workloads that must be alive before the timeout."""

    timeout: Annotated[float, Meta(gt=0, le=1e10)] | Literal["default"] | None = None
    spawns: tuple[Name, ...] = ()
    within: Seconds = 10
    repeat: Annotated[int, Meta(ge=1, le=1000)] = 1
    wait: bool = True
    stop_if_running: bool = True
    # A refusal gives no verdict, unless the command is so plain that refusing it is the fault.
    must_run: bool = False
    # It is sent while another is under way, even where the harness declares that it runs one at a time.
    may_queue: bool = False

    @property
    def all_needs(self) -> tuple[Need, ...]:
        return (*self.needs, "optional-timeout") if self.timeout == "default" else self.needs

    @property
    def stated_timeout(self) -> float | None:
        return None if self.timeout == "default" else self.timeout

    @property
    def awaited_timeout(self) -> float | None:
        """A timeout of over an hour only shows how the harness takes such a number, so the lab doesn't wait for it."""
        return self.stated_timeout if (self.stated_timeout or 0) <= LONGEST_WAIT_SECONDS else None

    def problems(self, scope: Scope) -> Iterator[Problem]:
        if self.repeat > 1 and not self.wait:
            yield "repeat", "`repeat` can't go with `wait: false`"
        yield from CommandStep.problems(self, scope)
        for name in self.spawns:
            if name not in (*workloads_in(self.command), *scope.setup_workloads):
                yield "spawns", f"the command has no argument {name}-{{{{nonce}}}}"

    def perform(self, session: Session) -> None:
        context, timeout = session.context, session.context.scaled(self.stated_timeout)
        limit = (context.scaled(self.awaited_timeout) or 0) + self.within + context.capabilities.grace
        # A command with `spawns` is meant to outlast its timeout. An unexpected ending must stay the last answer.
        expected = ("exited", "timed-out", "still-running") if self.spawns else ("exited",)
        for _ in range(self.repeat):
            command = self.filled_command(session)
            session.calls[self.id] = session.live_harness(self.id).send_command(
                self.id, "run", command, limit, timeout, own_timeout=self.timeout == "default"
            )
            session.collectors[self.id] = functools.partial(self._collect, session)
            if not self.wait or self._collect(session).outcome not in expected:
                return

    def _collect(self, session: Session) -> Answered:
        context, call = session.context, session.calls[self.id]
        deadline = context.watcher.fair_time() + call.limit
        answer = session.live_harness(self.id).collect(call)
        if late_workloads(context.recorder.events, self.id, self.spawns, context.nonce):
            raise AttemptSpoilt
        if (job := answer.job) is not None and answer.outcome == "still-running":
            session.jobs[self.id] = job
            if self.timeout is None:
                # Some harnesses yield on a clock of their own. Ask again, as a model would.
                while answer.outcome == "still-running" and context.watcher.fair_time() < deadline:
                    context.watcher.wait_until(lambda: False, JOB_POLL_SECONDS, extend=False)
                    answer = session.ask_about_job(self.id, "poll", self.id, job)
            elif self.stop_if_running and context.capabilities.stop:
                # Where a timeout doesn't kill by design, the harness's own stop must end the tree. Some give a job's
                # output only before that and some only after.
                session.ask_about_job(self.id, "poll", self.id, job)
                session.ask_about_job(self.id, "stop", self.id, job)
                session.ask_about_job(self.id, "poll", self.id, job)
        if answer.full_output_path:
            session.read_file(self.id, answer.full_output_path)
        return answer

    def instruction(self, telling: Telling) -> str:
        how = f" with a timeout of {telling.timeout:.15g} s" if telling.timeout else ""
        how = " with its own default timeout" if self.timeout == "default" else how
        how += f", {self.repeat} times" * (self.repeat > 1) + ", and don't wait for the answer" * (not self.wait)
        return f"Have it run this{how}:"

    def script(self, write: ScriptWriter) -> list[str]:
        arguments = self.command_literal(write)
        if self.timeout == "default":
            arguments += ", timeout=None"
        if timeout := write.timeouts.get(self.id):
            arguments += f", timeout={timeout:.15g}"
        if write.together[self.id] > 1:
            arguments += f", together={write.together[self.id]}"
        if not self.wait:
            return [f"{write.variable(self.id, 'call')} = harness.begin({arguments})"]
        lines = _collecting(write, self.id, f"harness.run({arguments})")
        return [f"for _ in range({self.repeat}):", *(f"    {line}" for line in lines)] if self.repeat > 1 else lines


class AboutRun(Step, frozen=True, kw_only=True):
    run: Name

    @property
    def target(self) -> str:
        return self.run

    def problems(self, scope: Scope) -> Iterator[Problem]:
        yield from scope.bad_reference("run", self.run, Run)
        if isinstance(run := scope.steps.get(self.run), Run) and run.wait:
            yield "run", f"step {self.run!r} needs `wait: false`"


class Wait(AboutRun, frozen=True, kw_only=True, tag="wait"):
    """Collect the result of a `run` that had `wait: false`."""

    def perform(self, session: Session) -> None:
        session.collectors[self.run]()

    def instruction(self, telling: Telling) -> str:
        return "Wait for the answer."

    def script(self, write: ScriptWriter) -> list[str]:
        return _collecting(write, self.run, f"{write.variable(self.run, 'call')}.result()")


class Cancel(AboutRun, frozen=True, kw_only=True, tag="cancel"):
    """Ask the harness to cancel a `run` that had `wait: false`; with `after`, once it has run that many seconds.

    With `delay`, the lab first waits that long, whether or not the command has started or ended.
    """

    after: Seconds | None = None
    delay: Seconds | None = None

    implies = ("cancel",)

    def perform(self, session: Session) -> None:
        call = session.calls[self.run]
        if self.delay:
            session.context.attempt.cancelled.wait(self.delay)
        if not self.after or _runs_for(session, call, self.after):
            session.live_harness(self.id).ask(self.id, "cancel", session.request_seconds, call, request=call.pending.id)

    def instruction(self, telling: Telling) -> str:
        return "Cancel the command."

    def script(self, write: ScriptWriter) -> list[str]:
        call = write.variable(self.run, "call")
        # A script doesn't see when the command starts, so it allows a second for that.
        pause = (self.delay or 0) + (self.after + 1 if self.after else 0)
        return [*[f"time.sleep({pause:g})"] * bool(pause), f"harness.cancel({call})"]


def _runs_for(session: Session, call: Call, seconds: float) -> bool:
    """Waits until the command has run that long. False when it is answered first."""
    context = session.context

    def began() -> bool:
        return any(each.key not in (call.older or ()) for each in context.workloads())

    # The time counts from the first process, or from the call for a command that starts none. Commands that run
    # side by side share it.
    waited_already = session.cancelled_after > call.pending.id
    if not waited_already and context.watcher.wait_until(lambda: bool(call.pending.frame) or began(), seconds):
        context.watcher.wait_until(lambda: bool(call.pending.frame), seconds, extend=False)
    if call.pending.frame:
        return False
    session.cancelled_after = context.link.reserve().id
    return True


def _collecting(write: ScriptWriter, run: str, expression: str) -> list[str]:
    """A script's statements that take a run's answer, and stop the command where the lab had to."""
    if write.was_asked(run, "stop"):
        answer, later = write.variable(run), write.variable(run, "later")
        return [f"{answer} = {expression}", f"{later} = harness.stop_if_running({answer})"]
    if run in write.judged and write.was_asked(run, "poll"):
        raise NoScript(f"the harness answered step {run} in parts, at times of its own choosing")
    return [write.keeping(run, expression)]
