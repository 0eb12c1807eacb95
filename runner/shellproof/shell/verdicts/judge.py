"""From a history to a verdict."""

from collections.abc import Sequence

from msgspec.structs import replace

from shellproof.files.types import Verdict
from shellproof.shell import checks, steps
from shellproof.shell.evidence import Evidence, Finding, NotKept, NotReached, Unanswered, excerpt
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.fixtures.support import unsupported_checks, unsupported_reason
from shellproof.shell.history import (
    AFTER_EXIT,
    AFTER_STEPS,
    FINAL_EXIT,
    Answered,
    Closed,
    Event,
    LabFailed,
    Paused,
    PlainRun,
)
from shellproof.shell.presence import late_workloads
from shellproof.shell.setup import Setup
from shellproof.shell.verdicts.memory import allowing_for_memory_kills
from shellproof.shell.verdicts.result import CheckResult, Judgement, Leftovers


def judge(fixture: Fixture, setup: Setup, history: Sequence[Event]) -> Judgement:
    evidence = fixture.evidence(setup, history)
    paused, late = _paused(evidence), _late(evidence)
    void: Finding | None = None
    standing = any(check.standing for check in fixture.checks)
    if reason := unsupported_reason(fixture, setup.capabilities, setup.rules):
        void = Finding("unsupported", reason)
    elif problem := paused or _lab_problem(evidence, standing) or late or _refusal(fixture, evidence, standing):
        void = Finding("error", problem)
    ruled_out = unsupported_checks(fixture, setup.capabilities, setup.rules)
    judged = [_judge_check(check, evidence, void, ruled_out.get(check.id)) for check in fixture.checks]
    results = [result for result, _ in judged]
    results.append(_responsiveness(evidence, void))
    verdict, reason = (void.verdict, void.observed) if void else _overall(results)
    if not void and (endless := _runs_for_ever(evidence)):
        results = _without_the_hang(results, fixture, evidence, endless)
        verdict, reason = (
            _overall(results) if any(each.verdict == "fail" for each in results) else ("unsupported", endless)
        )
    if verdict == "pass" and (lacking := evidence.all(LabFailed)):
        verdict, reason = "error", lacking[0].message
    verdict, reason, results = allowing_for_memory_kills(verdict, reason, results, fixture, evidence)
    closed = next(iter(evidence.all(Closed)), Closed(clean=False, detail="the history has no closing event"))
    return Judgement(
        verdict=verdict,
        reason=reason,
        checks=tuple(results),
        after_steps=_leftovers(evidence, AFTER_STEPS),
        after_exit=_leftovers(evidence, AFTER_EXIT),
        lab_clean=closed.clean,
        lab_cleanup=closed.detail,
        # Another attempt would replace this history, and with it the news that something was left behind.
        inconclusive=closed.clean and bool(paused or late or any(finding.try_again for _, finding in judged)),
    )


def workload_was_late(fixture: Fixture, setup: Setup, history: Sequence[Event]) -> bool:
    """Whether the next attempt needs longer timeouts. After a pause, the same ones will do."""
    evidence = fixture.evidence(setup, history)
    return _late(evidence) is not None and _paused(evidence) is None


def _paused(evidence: Evidence) -> str | None:
    for pause in evidence.all(Paused):
        if pause.voids:
            what = "link to the engine stalled" if pause.where == "link" else f"{pause.where} stood still"
            return f"the {what} for {pause.seconds:.1f} s, so the times of this run can't be trusted"
    return None


def _lab_problem(evidence: Evidence, standing: bool) -> str | None:
    """The standing checks hold for a command that lacks a program too, so their failures stand. A pass doesn't."""
    if failures := [each for each in evidence.all(LabFailed) if not (standing and each.steps_went_on)]:
        return failures[0].message
    if not evidence.history or not isinstance(evidence.history[-1], Closed):
        return "the history has no closing event"
    return None


def _late(evidence: Evidence) -> str | None:
    for step in (each for each in evidence.steps.values() if isinstance(each, steps.Run)):
        if names := late_workloads(evidence.history, step.id, step.spawns, evidence.nonce):
            return f"the host didn't see {', '.join(names)} alive before the timeout of step {step.id}"
    return None


def _runs_for_ever(evidence: Evidence) -> str | None:
    """No answer is owed for a command that doesn't end in the plain shell either, with the timeout that is declared."""
    if not (hang := evidence.breakdown) or hang.outcome != "hung" or hang.action != "run":
        return None
    if not any(
        each.step == hang.step and each.outcome == "hung" for run in evidence.all(PlainRun) for each in run.answers
    ):
        return None
    return (
        f"the command of step {hang.step} doesn't end by itself, and the harness declares no timeout that would end it"
    )


def _without_the_hang(
    results: list[CheckResult], fixture: Fixture, evidence: Evidence, reason: str
) -> list[CheckResult]:
    """What failed before that command still counts."""
    hang = evidence.breakdown.step if evidence.breakdown else ""
    about_it = {checks.RESPONSIVE, *(check.id for check in fixture.checks if check.step == hang)}
    return [
        replace(each, verdict="unsupported", detail=reason, reached=True)
        if each.id in about_it or not each.reached
        else each
        for each in results
    ]


def _refusal(fixture: Fixture, evidence: Evidence, standing: bool) -> str | None:
    """A harness may decline a command. Then the contract wasn't put to the test, unless it is about that."""
    allowed = {each.step for each in fixture.checks if isinstance(each, checks.Returns) and "refused" in each.outcome}
    allowed |= {step.id for step in fixture.steps if isinstance(step, steps.Run) and step.must_run}
    if standing and any(
        each.action in ("run", "start") and each.outcome != "refused" for each in evidence.all(Answered)
    ):
        return None
    for answer in evidence.all(Answered) if fixture.checks else ():
        if answer.outcome == "refused" and answer.action in ("run", "start") and answer.step not in allowed:
            return f"the harness refused the command of step {answer.step}: {excerpt(answer.raw, 300)}"
    return None


def _judge_check(
    check: checks.Check, evidence: Evidence, void: Finding | None, ruled_out: str | None
) -> tuple[CheckResult, Finding]:
    reached = True
    try:
        finding = Finding("unsupported", ruled_out) if ruled_out else void or check.judge(evidence)
    except Unanswered as unanswered:
        finding = Finding("fail", str(unanswered))
    except NotKept:
        finding = Finding("error", "can't tell: the lab kept only both ends of that answer")
    except NotReached:
        reached = False
        if breakdown := evidence.breakdown:
            finding = Finding("fail", f"not reached: the harness {breakdown.outcome} at step {breakdown.step}")
        else:
            finding = Finding("error", f"the history has nothing on step {check.step}")
    except Exception as error:
        finding = Finding("error", f"the checker broke: {type(error).__name__}: {error}")
    expected = evidence.fill(check.expectation(evidence.capabilities))
    detail = finding.observed.partition("\n")[0]
    result = CheckResult(
        id=check.id, verdict=finding.verdict, detail=detail, expected=expected, reached=reached, sides=finding.sides
    )
    return result, finding


def _responsiveness(evidence: Evidence, void: Finding | None) -> CheckResult:
    finding = Finding("pass", "every request was answered")
    if void:
        finding = void
    elif evidence.breakdown:
        when = (
            "after its last answer" if evidence.breakdown.step == FINAL_EXIT else f"at step {evidence.breakdown.step}"
        )
        finding = Finding("fail", f"{when}: {evidence.describe(evidence.breakdown)}")
    detail = finding.observed.partition("\n")[0]
    return CheckResult(id=checks.RESPONSIVE, verdict=finding.verdict, detail=detail, expected="no hang and no crash")


def _overall(results: list[CheckResult]) -> tuple[Verdict, str]:
    # A failure stands on its own evidence. An undecided check beside it is most often its consequence.
    for verdict in ("fail", "error"):
        if found := [result for result in results if result.verdict == verdict and result.reached]:
            return found[0].verdict, f"{found[0].id}: {found[0].detail}"
    if unreached := [result for result in results if not result.reached]:
        return "error", f"{unreached[0].id}: {unreached[0].detail}"
    passed = sum(result.verdict == "pass" for result in results)
    skipped = f"; {len(results) - passed} unsupported" if passed < len(results) else ""
    return "pass", f"{passed} check{'s' * (passed != 1)} passed{skipped}"


def _leftovers(evidence: Evidence, label: str) -> Leftovers | None:
    try:
        snapshot = evidence.snapshot(label)
    except NotReached:
        return None
    select = evidence.roles.orphans if label == AFTER_EXIT else evidence.roles.workloads
    processes = select(snapshot.processes)
    pids = {process.pid for process in processes}
    listeners = [each for each in snapshot.listeners if pids & set(each.pids) or each.port in evidence.ports.values()]
    return Leftovers(processes=processes, listeners=tuple(listeners))
