"""The steps that use the harness's own background jobs."""

from collections.abc import Iterator

from shellproof.files.types import Name
from shellproof.shell.history import Action, Answered
from shellproof.shell.script_parts.writer import ScriptWriter
from shellproof.shell.session.session import JOB_POLL_SECONDS, REQUEST_SECONDS, Session
from shellproof.shell.steps.base import CommandStep, Step, Telling
from shellproof.shell.steps.scope import Problem, Scope

# How long a `poll` with an `until_` key asks again.
POLL_AGAIN_SECONDS = 3


class Start(CommandStep, frozen=True, kw_only=True, tag="start"):
    """Start a command as one of the harness's own background jobs."""

    implies = ("background",)

    def perform(self, session: Session) -> None:
        harness, limit = session.live_harness(self.id), REQUEST_SECONDS + session.context.capabilities.min_timeout
        session.calls[self.id] = call = harness.send_command(self.id, "start", self.filled_command(session), limit)
        session.jobs[self.id] = harness.collect(call).job

    def instruction(self, telling: Telling) -> str:
        return "Have it start this as a background job:"

    def script(self, write: ScriptWriter) -> list[str]:
        return [f"{write.variable(self.id)} = harness.start({self.command_literal(write)})"]


class AboutJob(Step, frozen=True, kw_only=True):
    job: Name

    @property
    def target(self) -> str:
        return self.job

    def problems(self, scope: Scope) -> Iterator[Problem]:
        yield from scope.bad_reference("job", self.job, Start)

    def _ask(self, session: Session, action: Action) -> Answered | None:
        """With no job there is nothing to ask about, and the checks on this step say so."""
        job = session.jobs[self.job]
        return None if job is None else session.ask_about_job(self.id, action, self.job, job)

    def _job_in_words(self, telling: Telling) -> str:
        return "the job" if len(telling.jobs) == 1 else f"job number {telling.jobs.index(self.job) + 1}"


class Poll(AboutJob, frozen=True, kw_only=True, tag="poll"):
    """Ask the harness for a job's status and output. With an `until_` key, ask again for a few seconds if need be."""

    until_ended: bool = False
    until_output: str | None = None

    implies = ("background",)
    seeks = ("until_output",)

    def perform(self, session: Session) -> None:
        # A harness may learn of a job's output or its end a moment after the host does.
        watcher = session.context.watcher
        deadline = watcher.fair_time() + POLL_AGAIN_SECONDS + session.context.capabilities.grace
        while (answer := self._ask(session, "poll")) and answer.outcome == "still-running":
            wants_output = self.until_output and f"{self.id}.until_output" not in answer.matches
            if not (self.until_ended or wants_output) or watcher.fair_time() > deadline:
                return
            watcher.wait_until(lambda: False, JOB_POLL_SECONDS, extend=False)

    def instruction(self, telling: Telling) -> str:
        return f"Ask it about {self._job_in_words(telling)}."

    def script(self, write: ScriptWriter) -> list[str]:
        pause = [f"time.sleep({POLL_AGAIN_SECONDS})"] if self.until_ended or self.until_output else []
        return [*pause, write.keeping(self.id, f"harness.poll({write.variable(self.job)})")]


class Stop(AboutJob, frozen=True, kw_only=True, tag="stop"):
    """Ask the harness to stop a job."""

    implies = ("stop",)

    def perform(self, session: Session) -> None:
        self._ask(session, "stop")

    def instruction(self, telling: Telling) -> str:
        return f"Have it stop {self._job_in_words(telling)}."

    def script(self, write: ScriptWriter) -> list[str]:
        return [write.keeping(self.id, f"harness.stop({write.variable(self.job)})")]


class StopRest(Step, frozen=True, kw_only=True, tag="stop-rest"):
    """Ask the harness to stop each job that still runs, and each command that its timeout left running."""

    def perform(self, session: Session) -> None:
        context = session.context
        if not (context.capabilities.stop and session.jobs):
            return
        for sent in list(context.owners().commands.values()):
            started_by = sent.asked.step
            job = session.jobs.get(started_by) if sent.over == float("inf") else None
            if job and session.ask_about_job(self.id, "poll", started_by, job).outcome == "still-running":
                session.ask_about_job(self.id, "stop", started_by, job)

    def instruction(self, telling: Telling) -> str:
        return "Have it stop whatever it says is still running."

    def script(self, write: ScriptWriter) -> list[str]:
        return ["harness.stop_rest()"] if write.was_asked(self.id, "stop") else []
