"""What follows from the order of steps: which calls overlap, what they need for that, and which are left out."""

from collections.abc import Iterable, Iterator

from shellproof.adapters.capabilities import Capabilities, Need, unmet_need
from shellproof.files.types import RULES
from shellproof.shell.steps import Cancel, CommandStep, Exit, LaunchStep, Poll, Run, Start, Step, Stop, Wait


def needs_in_order(steps: Iterable[Step]) -> Iterator[tuple[Step, tuple[Need, ...]]]:
    """Each step with its needs, including those that come from a `run` that is still under way."""
    under_way: set[str] = set()
    steps = tuple(steps)
    for before, step, after in zip((None, *steps), steps, (*steps[1:], None), strict=False):
        needs = step.all_needs
        if under_way and isinstance(step, CommandStep | Poll | Stop):
            needs += () if isinstance(step, Run) and step.may_queue else ("concurrent",)
        elif under_way and isinstance(step, Exit):
            needs += ("exit-while-busy",)
        if under_way - {step.target} and not _fits_one_turn(before, step, after):
            needs += ("overlap-freely",)
        yield step, needs
        if isinstance(step, LaunchStep):
            under_way.clear()
        elif isinstance(step, Wait | Cancel):
            under_way.discard(step.run)
        elif isinstance(step, Run) and not step.wait:
            under_way.add(step.id)


def _fits_one_turn(before: Step | None, step: Step, after: Step | None) -> bool:
    """Whether an agent can do this step while another run is under way.

    Its parallel calls are one answer of the model. They start together, their results come together, and a cancel
    ends them all.
    """
    match step:
        case Run():
            return isinstance(before, Run) and not before.wait and (not step.wait or isinstance(after, Wait))
        case Wait() | Cancel():
            return type(after) is type(step)
    return not isinstance(step, Start | Poll | Stop)


def skipped_steps(steps: Iterable[Step], capabilities: Capabilities, rules: int = RULES) -> dict[str, str]:
    """The reason for each step that is left out. A step goes with its launch, and with the step that it refers to."""
    steps = tuple(steps)
    reasons: dict[str, str] = {}
    if rules > 1:
        # A run that waits to be cancelled would look like a hang without its cancel.
        for cancel in (step for step in steps if isinstance(step, Cancel)):
            if reason := unmet_need(cancel.all_needs, capabilities):
                reasons[cancel.run] = reason
    launch_reason = None
    for step, needs in needs_in_order(steps):
        reason = unmet_need(needs if rules > 1 else step.all_needs, capabilities)
        if isinstance(step, LaunchStep):
            launch_reason = reason
        if reason := launch_reason or reason or reasons.get(step.target):
            reasons[step.id] = reason
    return reasons


def group_sizes(steps: Iterable[Step]) -> dict[str, int]:
    """For each run, how many runs start with it, itself included. An agent's model makes such calls in one answer.

    A run starts with the one directly before it, if that has `wait: false`.
    """
    groups: list[list[str]] = []
    is_open = False
    for step in steps:
        if isinstance(step, Run):
            if not is_open:
                groups.append([])
            groups[-1].append(step.id)
        is_open = isinstance(step, Run) and not step.wait
    return {step: len(group) for group in groups for step in group}
