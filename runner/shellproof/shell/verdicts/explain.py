"""Adds to each failed check its cause, and the adapter's word on whether the failure is by design."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from shellproof.adapters.causes import Cause, DesignChoice
from shellproof.sandbox.processes import Process
from shellproof.shell.causes import waits
from shellproof.shell.causes.scene import Scene
from shellproof.shell.causes.survivors import why_it_survived
from shellproof.shell.checks import base as checks
from shellproof.shell.evidence import Evidence, NotReached
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.history import Answered, Event, Snapshot
from shellproof.shell.steps import base as steps
from shellproof.shell.verdicts.result import CheckResult, Judgement, Setup


def explain(judgement: Judgement, fixture: Fixture, setup: Setup, history: Sequence[Event]) -> Judgement:
    """The judgement of that history, with `cause` and `by_design` filled in on its failed checks.

    No verdict changes. Where a bug stands beside a documented choice, the reason names the bug.
    """
    if judgement.verdict != "fail":
        return judgement
    evidence = Evidence(fixture, setup, history)
    judgement = replace(
        judgement, checks=tuple(_explained(each, evidence, setup.by_design) for each in judgement.checks)
    )
    if judgement.choices and not judgement.by_design:
        return replace(judgement, reason=f"{judgement.failures[0].id}: {judgement.failures[0].detail}")
    return judgement


def _explained(result: CheckResult, evidence: Evidence, choices: Iterable[DesignChoice]) -> CheckResult:
    if result.verdict != "fail":
        return result
    check = next((each for each in evidence.fixture.checks if each.id == result.id), None)
    answer = evidence.last_word(check.step) if check and result.reached else evidence.breakdown
    try:
        cause = _cause(check if result.reached else None, answer, evidence)
    except NotReached:
        cause = None
    cause = cause and Cause(cause.id, cause.text[:1].upper() + cause.text[1:])
    own = (each for each in choices if each.fixture == evidence.fixture.name and result.id in each.checks)
    choice = next((each for each in own if _covers(each, answer, cause)), None)
    if choice is None:
        return replace(result, cause=cause)
    return replace(result, cause=cause, by_design=True, why=choice.why, source=choice.source)


def _covers(choice: DesignChoice, answer: Answered | None, cause: Cause | None) -> bool:
    if choice.answer_has and not (answer and choice.answer_has in answer.raw):
        return False
    if choice.cause and not (cause and cause.id == choice.cause):
        return False
    # A hang or a crash fails every check, so it is only covered by an entry that describes it.
    return bool(choice.answer_has or choice.cause or not answer or answer.outcome not in ("hung", "crashed"))


def _cause(check: checks.Check | None, answer: Answered | None, evidence: Evidence) -> Cause | None:
    if answer and isinstance(check, checks.InputEnds):
        return waits.why_input_never_ended(evidence, answer)
    if answer and answer.outcome == "hung":
        return waits.why_it_waited(evidence, answer)
    if answer and answer.outcome in ("crashed", "refused"):
        return waits.why_it_stopped_working(evidence, answer)
    match check:
        case checks.Gone() | checks.PortClosed() | checks.NoSurvivors():
            scene = Scene(evidence, evidence.snapshot(check.step))
            survivors = _survivors(check, scene.look, evidence)
            return next(filter(None, (why_it_survived(scene, each) for each in survivors[:20])), None)
        case checks.TimesOut() | checks.OnTime() if answer:
            return waits.why_it_waited(evidence, answer)
        case checks.NoZombies():
            zombie = evidence.roles.unreaped(evidence.snapshot(check.step).processes)[-1]
            text = (
                f"The harness (pid {zombie.ppid}) never waits for its child (pid {zombie.pid}), which stays a zombie."
            )
            return Cause("not-reaped", text)
        case checks.OutputLacks() if any(
            isinstance(s, steps.Type) and s.text == check.text for s in evidence.steps.values()
        ):
            return Cause("terminal-shared", "The command can read the terminal that the harness runs in.")
    return None


def _survivors(
    check: checks.Gone | checks.PortClosed | checks.NoSurvivors, look: Snapshot, evidence: Evidence
) -> list[Process]:
    workloads = evidence.roles.workloads(look.processes)
    if isinstance(check, checks.Gone):
        return [each for name in check.workloads for each in evidence.processes_of(name, look)]
    if isinstance(check, checks.PortClosed):
        owners = {pid for each in look.listeners if each.port == evidence.ports[check.port] for pid in each.pids}
        return [each for each in workloads if each.pid in owners]
    return list(workloads)
