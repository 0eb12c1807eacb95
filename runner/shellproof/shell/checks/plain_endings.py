"""Checks that a call ends when and how it should, given what the command does in the plain shell."""

from collections.abc import Iterator, Sequence

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.causes import Cause, UserSymptom
from shellproof.guest.common.text import SESSION_ENDED
from shellproof.shell import steps
from shellproof.shell.causes.waits import why_it_broke_down, why_it_outlasted
from shellproof.shell.checks.outcome import EARLY_FRACTION
from shellproof.shell.checks.plain_base import AgainstPlain, by_manner, plain_answers
from shellproof.shell.checks.timing import ANSWER_SLACK_SECONDS, judge_delay
from shellproof.shell.evidence import Evidence, Finding, holds
from shellproof.shell.history import Answered, Asked, PlainFacts, Snapshot
from shellproof.shell.script_parts.source import literal, string
from shellproof.shell.script_parts.writer import TIMED_ANSWER, Ending, ScriptWriter

# A command may take this many times as long in one sandbox as in another.
SLOWER = 3
# What a harness may take to start a command, on a machine that isn't busy.
START_SECONDS = 0.5
# No harness gives a command less than this by itself.
SHORTEST_DEFAULT_SECONDS = 1
_RUNS_ON = ("timed-out", "still-running", "hung")


class SameEnding(AgainstPlain, frozen=True, kw_only=True, tag="same-ending"):
    """The command ends by itself, runs out of time or is stopped as in the plain shell, and is answered on time."""

    judges = (steps.Run, steps.Start, steps.Poll)
    symptom = UserSymptom("A command doesn't end as it should", "stuck")

    def expectation(self, capabilities: Capabilities) -> str:
        return "a prompt and true word on how the command ended"

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        answer = evidence.answer(self.step)
        if answer.outcome == "refused":
            broke = getattr(evidence.steps[self.step], "must_run", False) or why_it_broke_down(evidence, answer)
            broke = broke and not answer.raw.endswith(SESSION_ENDED)
            yield Finding("fail", evidence.describe(answer)) if broke else self.passed_over("the harness declined it")
            return
        for runs in plain_answers(evidence, self.step):
            judged = _of_call if answer.action == "run" else _of_job
            yield min(
                (judged(evidence, answer, run) for run in runs),
                key=lambda each: ("pass", "error", "fail").index(each.verdict),
            )

    def cause(self, evidence: Evidence) -> Cause | None:
        answer, runs = evidence.last_word(self.step), next(plain_answers(evidence, self.step), ())
        if answer is None or not runs or answer.outcome in ("crashed", "refused"):
            return why_it_broke_down(evidence, answer)
        if answer.action != "run":
            return Cause("wrong-job-status", "What the harness says of the job isn't what the job does.")
        if _too_soon(evidence, answer):
            return Cause("timeout-too-soon", "The harness ended the command long before its timeout.")
        if runs[0].outcome == "exited" and (answer.outcome in _RUNS_ON or answer.outcome == "exited"):
            cause = why_it_outlasted(evidence, answer, runs[0].plain or PlainFacts())
            if cause and cause.id == "end-unnoticed" and runs[0].output[-1:] not in ("", "\n"):
                return Cause("no-final-newline", f"{cause.text} Its output doesn't end in a newline.")
            return cause
        if runs[0].outcome == "stopped" and answer.outcome != "stopped":
            return Cause("cancel-lost", "The command was cancelled, and the harness didn't end its call.")
        return why_it_broke_down(evidence, answer, late=True)

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        answer, plain = evidence.answer(self.step), next(plain_answers(evidence, self.step))[0]
        seconds = evidence.seconds(answer)
        if _too_soon(evidence, answer):
            limit = (write.timeouts.get(self.step) or _least_time(evidence, answer)) * EARLY_FRACTION
            return Ending(f'answer.outcome == "timed-out" and harness.took < {limit:g}', TIMED_ANSWER)
        if answer.outcome != plain.outcome:
            expected = f"the outcome `{plain.outcome}`, as in the plain shell"
            return Ending(f"answer.outcome == {string(answer.outcome)}", TIMED_ANSWER, expected=expected)
        due = (plain.plain or PlainFacts()).seconds
        # The limit lies halfway to what the lab measured, so that another machine's speed doesn't decide.
        limit = max(due, write.timeouts.get(self.step, 0) * (plain.outcome != "exited")) + (seconds - due) / 2
        return Ending(f"harness.took > {limit:.1f}", TIMED_ANSWER, expected=f"an answer within {limit:.1f} s")


def _of_job(evidence: Evidence, answer: Answered, run: Answered) -> Finding:
    over = ("exited", "stopped", "timed-out")
    if answer.action == "start":
        return holds(answer.job is not None or answer.outcome == "exited", evidence.describe(answer))
    if (answer.outcome in over) != (run.outcome in over):
        truth = "has ended" if run.outcome in over else "still runs"
        return Finding("fail", f"in the plain shell the job {truth}, but {evidence.describe(answer)}")
    return Finding("pass", evidence.describe(answer))


def _of_call(evidence: Evidence, answer: Answered, run: Answered) -> Finding:
    asked, seconds, said = evidence.asked(answer), evidence.seconds(answer), evidence.describe(answer)
    took, starved = (run.plain or PlainFacts()).seconds, answer.starved - asked.starved
    if _too_soon(evidence, answer):
        which = f"a timeout of {timeout:g} s" if (timeout := _timeout(evidence, asked)) else "any timeout"
        return Finding("fail", f"too soon for {which}: {said}")
    cancels = [each for each in evidence.all(Asked) if each.action == "cancel" and asked.t <= each.t <= answer.arrival]
    own = [each for each in cancels if each.about == asked.request or evidence.capabilities.calls_in_turns]
    if answer.outcome == "stopped" and not own:
        return Finding("fail", f"nobody cancelled this command, but {said}")
    if own:
        return _after_cancel(evidence, answer, run, own[0])
    if answer.outcome == "exited" and run.outcome in _RUNS_ON:
        if seconds * SLOWER < took:
            return Finding("fail", f"in the plain shell it still runs after {took:.1f} s, but {said}")
        return _on_time(evidence, answer)
    if answer.outcome in _RUNS_ON and run.outcome == "exited":
        allowed = SLOWER * took + START_SECONDS + _queueing(evidence, asked, until_answer=False)
        if min(seconds, _timeout(evidence, asked) or seconds) <= allowed:
            return Finding("pass", f"it takes {took:.1f} s in the plain shell, which is too near to tell; {said}")
        observed = f"in the plain shell it ends after {took:.2f} s, but {said}"
        return _unless_busy(evidence, seconds - allowed, starved, observed)
    if answer.outcome == "exited":
        late = seconds - SLOWER * took - ANSWER_SLACK_SECONDS - _queueing(evidence, asked)
        # A slow answer alone is no fault, unless the host saw what held it back.
        cause = late > 0 and why_it_outlasted(evidence, answer, run.plain or PlainFacts())
        if cause and cause.id == "pipe-held":
            return _unless_busy(evidence, late, starved, f"in the plain shell it ends after {took:.2f} s, but {said}")
        return Finding("pass", "it ended by itself, as in the plain shell")
    return _on_time(evidence, answer)


def _unless_busy(evidence: Evidence, excess: float, starved: float, observed: str) -> Finding:
    return judge_delay(excess, 0, starved, observed, evidence, state_limit=False)


def _after_cancel(evidence: Evidence, answer: Answered, run: Answered, cancel: Asked) -> Finding:
    delay = answer.arrival - cancel.t
    if evidence.capabilities.tui:
        # A terminal interface answers a cancelled call only with the next prompt, so the time says nothing.
        return holds(answer.outcome in ("stopped", "exited") or run.outcome != "stopped", evidence.describe(answer))
    slack = ANSWER_SLACK_SECONDS + evidence.capabilities.grace
    observed = f"the answer came {delay:.1f} s after the cancel, and was read as {answer.outcome}"
    return judge_delay(delay, slack, answer.starved - cancel.starved, observed, evidence)


def _timeout(evidence: Evidence, asked: Asked) -> float:
    """0 where it is left to the harness. A limit on silence is one setting for a session: the shortest holds."""
    if evidence.capabilities.timeout == "inactivity":
        return min((each.timeout for each in evidence.all(Asked) if each.timeout), default=0)
    return asked.timeout or 0


def _too_soon(evidence: Evidence, answer: Answered) -> bool:
    """A harness may stop waiting early, if it says that the command still runs."""
    return answer.outcome == "timed-out" and evidence.seconds(answer) < _least_time(evidence, answer) * EARLY_FRACTION


def _least_time(evidence: Evidence, answer: Answered) -> float:
    """A call with no timeout of its own may still get the shortest one of its session."""
    others = (each.timeout for each in evidence.all(Asked) if each.timeout)
    return _timeout(evidence, evidence.asked(answer)) or min([SHORTEST_DEFAULT_SECONDS, *others])


def _on_time(evidence: Evidence, answer: Answered) -> Finding:
    asked, capabilities = evidence.asked(answer), evidence.capabilities
    if not asked.timeout or capabilities.timeout in ("none", "inactivity"):
        return Finding("pass", evidence.describe(answer))
    looks = evidence.all(Snapshot)
    older = {process.key for each in looks if each.t <= asked.t for process in each.processes}
    sightings = (
        each
        for each in looks
        if asked.t < each.t < answer.arrival
        and any(p.key not in older for p in evidence.roles.workloads(each.processes))
    )
    # The harness's timer starts before the host sees the command.
    began = next(sightings, asked)
    late = max(0, answer.arrival - began.t - asked.timeout - _queueing(evidence, asked))
    slack = ANSWER_SLACK_SECONDS + START_SECONDS * (began is asked) + capabilities.grace
    observed = f"the answer to a timeout of {asked.timeout:g} s came {late:.1f} s late"
    return judge_delay(late, slack, answer.starved - began.starved, observed, evidence)


def _queueing(evidence: Evidence, asked: Asked, until_answer: bool = True) -> float:
    """How long the calls that overlap this one may hold it back, where they take turns or are answered together."""
    if evidence.capabilities.concurrent and not evidence.capabilities.calls_in_turns:
        return 0
    own = next(each for each in evidence.all(Answered, asked.step) if each.request == asked.request)
    others = [each for each in evidence.all(Answered) if each.action == "run" and each is not own]
    beside = [each for each in others if each.arrival > asked.t and evidence.asked(each).t < own.arrival]
    if evidence.capabilities.concurrent and not until_answer:
        return 0
    return sum(min(evidence.seconds(each), evidence.asked(each).limit) for each in beside)


class SameProcesses(AgainstPlain, frozen=True, kw_only=True, tag="same-processes"):
    """The workloads that this `look` waits for are alive, if they are in the plain shell."""

    judges = (steps.Look,)
    symptom = UserSymptom("The wrong command is killed", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return "what nobody has ended still runs"

    def findings(self, evidence: Evidence) -> Iterator[Finding]:
        for missing in self._missing(evidence):
            yield holds(
                not missing, f"not running, as it is in the plain shell: {', '.join(missing)}" if missing else "all run"
            )

    def _missing(self, evidence: Evidence) -> Iterator[Sequence[str]]:
        step, snapshot = evidence.steps[self.step], evidence.snapshot(self.step)
        assert isinstance(step, steps.Look)
        gone = [name for name in step.alive if not evidence.processes_of(name, snapshot, descendants=False)]
        for runs in by_manner(evidence).values():
            if tables := [run.alive[self.step] for run in runs if self.step in run.alive]:
                yield [name for name in gone if all(name in table for table in tables)]

    def cause(self, evidence: Evidence) -> Cause | None:
        return Cause("wrong-process-ended", "A command that nobody had ended, and whose time wasn't up, doesn't run.")

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        lines = [write.plain.line_of(name) for name in next(self._missing(evidence))]
        missing = f"missing = [line for line in {literal(lines)} if line not in running().values()]"
        actual = 'f"not running: {missing}" if missing else "all are running"'
        return Ending("missing", actual, ["time.sleep(5)", missing], expected=f"running: {lines}")
