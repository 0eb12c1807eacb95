"""`--debug`: notices the first failed check while the steps are under way, and hands the live sandbox to a person."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from shellproof.sandbox.base import DebugShell
from shellproof.shell import steps
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.history import Closed, Event, Launched, Noted
from shellproof.shell.probes.standing import has_only_standing_checks
from shellproof.shell.session.context import AttemptContext
from shellproof.shell.setup import Setup
from shellproof.shell.verdicts.explain import explain
from shellproof.shell.verdicts.judge import judge
from shellproof.shell.verdicts.result import CheckResult, Judgement, Leftovers


@dataclass(frozen=True)
class DebugScene:
    """A container as it was when a check failed, or after a probe's last command."""

    title: str
    # None for a probe in which nothing failed.
    failure: CheckResult | None
    survivors: Leftovers
    harness_pid: int
    # Takes variables for the shell, such as TERM.
    open_shell: Callable[[Mapping[str, str]], DebugShell]


# Gets the scene on the thread that runs the fixture. The container is removed when it returns.
Debugger = Callable[[DebugScene], None]


class DebugStop:
    """The debugger's part in one attempt."""

    def __init__(self, fixture: Fixture, setup: Setup, debugger: Debugger) -> None:
        self._fixture, self._setup, self._debugger = fixture, setup, debugger

    def has_failed(self, history: Sequence[Event], done: Collection[str]) -> bool:
        """Whether a check has failed that no remaining step could change. `done` has the ids of the steps so far."""
        steps_left = [step for step in self._fixture.all_steps if step.id not in done]
        unfinished = {step.id for step in steps_left} | {
            step.run for step in steps_left if isinstance(step, steps.Wait)
        }
        decidable = (check for check in self._fixture.checks if check.decided_at_its_step)
        decided = {check.id for check in decidable if unfinished.isdisjoint(check.steps_read)}
        judgement = self._judged(history)
        return not judgement.inconclusive and any(check.id in decided for check in judgement.failures)

    def open(self, context: AttemptContext) -> bool:
        """Calls the debugger if a check has failed, or if this is a probe. Returns whether it did."""
        history = context.recorder.events
        judgement, launches = self._judged(history), [each for each in history if isinstance(each, Launched)]
        if (
            judgement.inconclusive
            or not launches
            or (judgement.verdict != "fail" and not has_only_standing_checks(self._fixture))
        ):
            return False
        context.recorder.record(Noted(text="The run stopped here for --debug, so any later step wasn't done."))
        scene = DebugScene(
            title=f"{self._fixture.name} on {self._setup.label} {self._setup.version}",
            failure=next(iter(judgement.failures), None),
            survivors=judgement.after_exit or judgement.after_steps or Leftovers(),
            harness_pid=launches[-1].harness,
            open_shell=lambda env: context.sandbox.open_shell(context.workdir, env),
        )
        self._debugger(scene)
        return True

    def _judged(self, history: Sequence[Event]) -> Judgement:
        run = (self._fixture, self._setup, (*history, Closed(clean=True, detail="")))
        return explain(judge(*run), *run)
