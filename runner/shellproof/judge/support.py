"""Which fixtures and checks an adapter's declaration rules out."""

from shellproof.judge.checkers import needs_of
from shellproof.model import checks, steps
from shellproof.model.base import RULES
from shellproof.model.capabilities import Capabilities, Need, unmet_need
from shellproof.model.fixture import Fixture


def unsupported_checks(fixture: Fixture, capabilities: Capabilities, rules: int = RULES) -> dict[str, str]:
    """The reason for each check that the declaration rules out."""
    whole = _unmet_by_the_fixture(fixture, capabilities, rules)
    skipped = steps.skipped_steps(fixture.all_steps, capabilities, rules)
    reasons = {
        check.id: whole or skipped.get(check.step) or unmet_need(_needs_in(fixture, check), capabilities)
        for check in fixture.checks
    }
    return {check: reason for check, reason in reasons.items() if reason}


def unsupported_reason(fixture: Fixture, capabilities: Capabilities, rules: int = RULES) -> str | None:
    """Why there is no point in running the fixture at all."""
    ruled_out = unsupported_checks(fixture, capabilities, rules)
    if fixture.checks and len(ruled_out) == len(fixture.checks):
        return next(iter(ruled_out.values()))
    return _unmet_by_the_fixture(fixture, capabilities, rules)


def _needs_in(fixture: Fixture, check: checks.Check) -> tuple[Need, ...]:
    about_a_run = any(step.id == check.step and isinstance(step, steps.Run) for step in fixture.steps)
    about_a_timeout = isinstance(check, checks.OnTime) and about_a_run and check.after is None
    cancels = {step.id for step in fixture.steps if isinstance(step, steps.Cancel)}
    if isinstance(check, checks.OnTime) and check.after in cancels:
        return (*needs_of(check), "timed-cancel")
    return (*needs_of(check), "timeout") if about_a_timeout else needs_of(check)


def _unmet_by_the_fixture(fixture: Fixture, capabilities: Capabilities, rules: int) -> str | None:
    reason = unmet_need(fixture.all_needs, capabilities)
    return reason or (_impossible_step(fixture, capabilities) if rules > 1 else None)


def _impossible_step(fixture: Fixture, capabilities: Capabilities) -> str | None:
    """Why a step can't be done, where the fixture's author didn't plan for doing without it.

    The steps after it would test something else than was meant. An author plans for it by naming the need on some
    step or check, or by giving that part of the fixture a `launch` of its own.
    """
    planned = {need for each in (*fixture.steps, *fixture.checks) for need in each.needs}
    skipped = steps.skipped_steps(fixture.all_steps, capabilities)
    # A result that is collected later depends on the steps in between.
    position = {step.id: index for index, step in enumerate(fixture.all_steps)}
    position |= {step.run: position[step.id] for step in fixture.steps if isinstance(step, steps.Wait)}
    last_judged = max((position.get(check.step, 0) for check in fixture.checks), default=len(position))
    launch = ""
    for step, needs in list(steps.needs_in_order(fixture.all_steps))[: last_judged + 1]:
        if isinstance(step, steps.LaunchStep):
            launch = step.id
        left_out_by_plan = launch in skipped or unmet_need(planned.intersection(needs), capabilities)
        goes_with_its_job = isinstance(step, steps.Poll | steps.Stop) and step.job in skipped
        if not (left_out_by_plan or goes_with_its_job) and (reason := unmet_need(needs, capabilities)):
            return f"step {step.id}: {reason}"
    return None
