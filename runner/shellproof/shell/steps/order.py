"""Which runs of a fixture go together. An agent's model must know, because it makes their calls in one answer."""

from collections.abc import Iterable

from shellproof.shell.steps.base import Run, Step


def group_sizes(steps: Iterable[Step]) -> dict[str, int]:
    """For each run, how many runs start with it, itself included.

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
