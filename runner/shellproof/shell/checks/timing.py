"""The check that things happen on time. What a busy machine or a slow link can explain, or hide, decides nothing."""

import itertools
from collections.abc import Iterator, Mapping

from shellproof.adapters.capabilities import Capabilities, Need
from shellproof.adapters.causes import Cause, UserSymptom
from shellproof.files.types import Name
from shellproof.shell import steps
from shellproof.shell.causes.waits import why_it_broke_down
from shellproof.shell.checks.base import Check
from shellproof.shell.checks.outcome import EARLY_FRACTION
from shellproof.shell.evidence import Evidence, Finding, NotReached
from shellproof.shell.history import (
    Answered,
    Asked,
    Did,
    Event,
    Snapshot,
)
from shellproof.shell.presence import tagged
from shellproof.shell.script_parts.writer import TIMED_ANSWER, Ending, ScriptWriter
from shellproof.shell.steps.scope import Problem, Scope

# How long after its deadline a timeout may first end a process.
FIRING_SLACK_SECONDS = 1.5
# How long an answer may take once it is due. Several harnesses read the pipes for two more seconds.
ANSWER_SLACK_SECONDS = 2.5


class OnTime(Check, frozen=True, kw_only=True, tag="on-time"):
    """A timeout fires at its deadline, or the answer follows promptly on a `stop`, or on the step named in `after`."""

    after: Name | None = None

    judges = (steps.Run, steps.Stop)
    symptom = UserSymptom("The result comes too late or too early", "wrong")

    def expectation(self, capabilities: Capabilities) -> str:
        return f"an answer promptly after step {self.after}" if self.after else "an answer on time, and no sooner"

    def judge(self, evidence: Evidence) -> Finding:
        answer, step = evidence.answer(self.step), evidence.steps[self.step]
        if isinstance(step, steps.Run) and self.after is None:
            findings = list(_timeout_findings(step, answer, evidence))
            return min(findings, key=lambda each: ("fail", "error", "pass").index(each.verdict))
        cause = evidence.steps[self.after or self.step]
        if isinstance(cause, steps.Touch):
            start: Event = evidence.one(Did, cause.id)
            what, slack = "the command was free to end", ANSWER_SLACK_SECONDS
        else:
            start = evidence.one(Asked, cause.id)
            what, slack = f"the {start.action}", ANSWER_SLACK_SECONDS + evidence.capabilities.grace
        delay = answer.arrival - start.t
        if delay < 0:
            return Finding("fail", f"the answer came too soon, {-delay:.1f} s before {what}")
        observed = f"the answer came {delay:.1f} s after {what}"
        return judge_delay(delay, slack, answer.starved - start.starved, observed, evidence)

    def needs_among(self, known: Mapping[str, steps.Step]) -> tuple[Need, ...]:
        if self.after:
            return (*self.needs, "timed-cancel") if isinstance(known.get(self.after), steps.Cancel) else self.needs
        return (*self.needs, "timeout") if isinstance(known.get(self.step), steps.Run) else self.needs

    def problems(self, scope: Scope) -> Iterator[Problem]:
        if self.after:
            yield from scope.bad_reference("after", self.after, steps.Touch, steps.Cancel)
        elif isinstance(step := scope.steps.get(self.step), steps.Run) and not (step.timeout and step.spawns):
            yield "step", f"step {self.step!r} needs `timeout` and `spawns`, or this check needs `after`"

    def cause(self, evidence: Evidence) -> Cause | None:
        return why_it_broke_down(evidence, evidence.last_word(self.step), late=True)

    def script(self, write: ScriptWriter, evidence: Evidence) -> Ending:
        answer, timeout = evidence.answer(self.step), write.timeouts.get(self.step)
        # Each limit lies halfway to what the lab measured, so that another machine's speed doesn't decide.
        if answer.action == "stop" and not self.after:
            return Ending(f"harness.took > {evidence.seconds(answer) / 2:.1f}", TIMED_ANSWER)
        if self.after or not timeout or answer.outcome not in ("timed-out", "still-running"):
            return Check.script(self, write, evidence)
        off = evidence.seconds(answer) - (evidence.asked(answer).timeout or 0)
        return Ending(f"harness.took {'>' if off > 0 else '<'} {timeout + off / 2:.1f}", TIMED_ANSWER)


def _timeout_findings(step: steps.Run, answer: Answered, evidence: Evidence) -> Iterator[Finding]:
    asked = evidence.asked(answer)
    timeout = asked.timeout or 0
    # The harness's timer starts after the host asks, and before the host sees the workload.
    soonest = asked.t + timeout * EARLY_FRACTION
    if answer.arrival < soonest:
        yield Finding("fail", f"too soon for a timeout of {timeout:g} s: {evidence.describe(answer)}")
        return
    if answer.arrival - evidence.link_delay < soonest:
        yield evidence.slow_link(" whether the timeout came too soon")
    looks = [each for each in evidence.all(Snapshot) if asked.t <= each.t]
    began = next((each for each in looks if all(tagged(each, name, evidence.nonce) for name in step.spawns)), None)
    if began is None:
        raise NotReached
    deadline = began.t + timeout
    # The workload, or the sight of it, can be held back while the harness's timer is already running.
    held_back = min(began.t - asked.t, began.starved - asked.starved + began.t - began.previous_look)
    # A harness that kills and answers at once is between two looks, so the first look after the answer counts too.
    killed = answer.outcome != "still-running"
    until_answer = [each for each in looks if (each.previous_look if killed else each.t) <= answer.arrival]
    for earlier, later in itertools.pairwise(each for each in until_answer if began.t <= each.t):
        if later.t < soonest:
            if not any(evidence.processes_of(name, later) for name in step.spawns):
                age = later.t - asked.t
                yield Finding(
                    "fail", f"the command was ended after {age:.1f} s, too soon for a timeout of {timeout:g} s"
                )
                return
        elif _workload_keys(earlier, evidence) - _workload_keys(later, evidence):
            late = later.previous_look - deadline
            yield from _doubts(late, FIRING_SLACK_SECONDS, held_back, evidence)
            if late > FIRING_SLACK_SECONDS:
                observed = f"the timeout of {timeout:g} s fired {late:.1f} s late"
                yield judge_delay(late, FIRING_SLACK_SECONDS, later.starved - began.starved, observed, evidence)
            break
    late = max(0, answer.arrival - deadline)
    slack = ANSWER_SLACK_SECONDS + (0 if answer.outcome == "still-running" else evidence.capabilities.grace)
    observed = f"the answer to a timeout of {timeout:g} s came {late:.1f} s late"
    yield judge_delay(late, slack, answer.starved - began.starved, observed, evidence)
    yield from _doubts(answer.arrival - deadline, slack, held_back, evidence)


def _doubts(late: float, slack: float, held_back: float, evidence: Evidence) -> Iterator[Finding]:
    if not late <= slack < late + held_back:
        return
    if evidence.link_delay > held_back / 2:
        yield evidence.slow_link(" whether the timeout was late")
    else:
        reason = f"can't tell whether the timeout was late: a busy machine held the command back for {held_back:.1f} s"
        yield Finding("error", reason, try_again=True)


def _workload_keys(snapshot: Snapshot, evidence: Evidence) -> set[tuple[int, int]]:
    return {process.key for process in evidence.roles.workloads(snapshot.processes)}


def judge_delay(
    delay: float, slack: float, starved: float, observed: str, evidence: Evidence, state_limit: bool = True
) -> Finding:
    if delay <= slack:
        return Finding("pass", f"{observed}, within the {slack:g} s allowed")
    if delay - starved - evidence.link_delay > slack:
        return Finding("fail", f"{observed}; {slack:g} s is allowed" if state_limit else observed)
    if evidence.link_delay > starved:
        return evidence.slow_link(f" why {observed}")
    return Finding("error", f"can't tell: {observed}, but the sandbox waited {starved:.1f} s for a CPU", try_again=True)
