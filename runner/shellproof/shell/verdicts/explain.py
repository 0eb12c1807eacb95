"""Adds to each failed check its cause, and the adapter's word on whether the failure is by design."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from shellproof.adapters.causes import Cause, DesignChoice
from shellproof.shell import checks
from shellproof.shell.causes.waits import why_it_broke_down
from shellproof.shell.evidence import Evidence, NotReached
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.history import Answered, Event
from shellproof.shell.setup import Setup
from shellproof.shell.verdicts.result import CheckResult, Judgement


def explain(judgement: Judgement, fixture: Fixture, setup: Setup, history: Sequence[Event]) -> Judgement:
    """The judgement of that history, with `cause` and `by_design` filled in on its failed checks.

    No verdict changes. Where a bug stands beside a documented choice, the reason names the bug.
    """
    if judgement.verdict != "fail":
        return judgement
    evidence = fixture.evidence(setup, history)
    known = {check.id: check for check in fixture.checks}
    choices = [choice for choice in setup.by_design if choice.fixture == fixture.name]
    explained = (_explained(each, known.get(each.id), evidence, choices) for each in judgement.checks)
    judgement = replace(judgement, checks=tuple(explained))
    if judgement.choices and not judgement.by_design:
        return replace(judgement, reason=f"{judgement.failures[0].id}: {judgement.failures[0].detail}")
    return judgement


def _explained(
    result: CheckResult, check: checks.Check | None, evidence: Evidence, choices: Iterable[DesignChoice]
) -> CheckResult:
    if result.verdict != "fail":
        return result
    answer = evidence.last_word(check.step) if check and result.reached else evidence.breakdown
    try:
        cause = check.cause(evidence) if check and result.reached else why_it_broke_down(evidence, answer)
    except NotReached:
        cause = None
    cause = cause and Cause(cause.id, cause.text[:1].upper() + cause.text[1:])
    own = (each for each in choices if result.id in each.checks)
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
