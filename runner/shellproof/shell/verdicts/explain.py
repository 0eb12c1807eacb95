"""Adds to each failed check its cause, its symptom, and the adapter's word on whether the failure is by design."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from shellproof.adapters.causes import Cause, DesignChoice
from shellproof.files.types import tag_of
from shellproof.shell import checks
from shellproof.shell.causes.waits import why_it_broke_down
from shellproof.shell.checks.plain_endings import SameEnding
from shellproof.shell.evidence import Evidence, NotReached, Unanswered
from shellproof.shell.fixtures.fixture import PROBE, Fixture
from shellproof.shell.history import Answered, Event
from shellproof.shell.setup import Setup
from shellproof.shell.verdicts.result import CheckResult, Judgement
from shellproof.shell.verdicts.symptoms import symptom_of


def explain(judgement: Judgement, fixture: Fixture, setup: Setup, history: Sequence[Event]) -> Judgement:
    """The judgement of that history, with `cause`, `symptom` and `by_design` filled in on its failed checks.

    No verdict changes. Where a bug stands beside a documented choice, the reason names the bug.
    """
    if judgement.verdict != "fail":
        return judgement
    evidence = fixture.evidence(setup, history)
    known = {check.id: check for check in fixture.checks}
    explained = (_explained(each, known.get(each.id), fixture, evidence, setup.by_design) for each in judgement.checks)
    judgement = replace(judgement, checks=tuple(explained))
    if judgement.choices and not judgement.by_design:
        return replace(judgement, reason=f"{judgement.failures[0].id}: {judgement.failures[0].detail}")
    return judgement


def _explained(
    result: CheckResult,
    check: checks.Check | None,
    fixture: Fixture,
    evidence: Evidence,
    choices: Iterable[DesignChoice],
) -> CheckResult:
    if result.verdict != "fail":
        return result
    answer = evidence.last_word(check.step) if check and result.reached else evidence.breakdown
    # A hang is best explained by the check that knows what the command does in the plain shell.
    about_hang = [
        each for each in fixture.checks if isinstance(each, SameEnding) and answer and each.step == answer.step
    ]
    explainer = check if check and result.reached else next(iter(about_hang), None)
    try:
        cause = explainer.cause(evidence) if explainer else why_it_broke_down(evidence, answer)
    except (NotReached, Unanswered):
        cause = None
    cause = cause and Cause(cause.id, cause.text[:1].upper() + cause.text[1:])
    symptom = symptom_of(fixture.name, check if result.reached else None, evidence, answer, cause)
    result = replace(result, cause=cause, symptom=symptom)
    own = (each for each in choices if _is_about(each, result, check, fixture))
    command = getattr(evidence.steps.get(check.step), "command", "") if check else ""
    own = (each for each in own if re.search(each.command_matches or "", command))
    choice = next((each for each in own if _covers(each, answer, cause)), None)
    return replace(result, by_design=True, why=choice.why, source=choice.source) if choice else result


def _is_about(choice: DesignChoice, result: CheckResult, check: checks.Check | None, fixture: Fixture) -> bool:
    """A standing check is covered by an entry for probes that names its kind, and by any entry that names a cause."""
    if choice.fixture == fixture.name and result.id in choice.checks:
        return True
    if not (check.standing if check else any(each.standing for each in fixture.checks)):
        return False
    return (tag_of(check) if check else result.id) in choice.checks if choice.fixture == PROBE else bool(choice.cause)


def _covers(choice: DesignChoice, answer: Answered | None, cause: Cause | None) -> bool:
    if choice.answer_has and not (answer and choice.answer_has in answer.raw):
        return False
    if choice.cause and not (cause and cause.id == choice.cause):
        return False
    # A hang or a crash fails every check, so it is only covered by an entry that describes it.
    return bool(choice.answer_has or choice.cause or not answer or answer.outcome not in ("hung", "crashed"))
