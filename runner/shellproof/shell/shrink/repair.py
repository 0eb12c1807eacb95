"""Makes a program whole again after some of its steps were left out."""

import itertools
from collections.abc import Sequence

from msgspec.structs import replace

from shellproof.shell import steps
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.fixtures.rules import problems
from shellproof.shell.probes.standing import standing_checks
from shellproof.shell.steps.scope import workloads_in


def with_steps(fixture: Fixture, wanted: Sequence[steps.Step]) -> Fixture | None:
    """The fixture with these steps, less those that have lost their purpose, and with their standing checks.

    None where that is no valid fixture.
    """
    kept: list[steps.Step] = []
    workloads: set[str] = set()
    for step in wanted:
        if step.target and all(each.id != step.target for each in kept):
            continue
        if isinstance(step, steps.CommandStep):
            workloads |= set(named := workloads_in(step.command))
            step = (
                replace(step, spawns=tuple(each for each in step.spawns if each in named))
                if isinstance(step, steps.Run)
                else step
            )
        elif isinstance(step, steps.Look):
            step = replace(
                step, **{key: tuple(filter(workloads.__contains__, getattr(step, key))) for key in ("alive", "gone")}
            )
            follows_a_look = not kept or isinstance(kept[-1], steps.Look | steps.LaunchStep)
            if follows_a_look and step == steps.Look(id=step.id):
                continue
        kept.append(step)
    kept = _without_idle_waits(kept)
    if not any(isinstance(step, steps.CommandStep) for step in kept):
        return None
    repaired = replace(fixture, steps=tuple(kept), checks=standing_checks(kept))
    return None if next(problems(repaired), None) else repaired


def _without_idle_waits(program: list[steps.Step]) -> list[steps.Step]:
    """A run that is collected at once is an ordinary run."""
    for index, (run, wait) in enumerate(itertools.pairwise(program)):
        alone = not (index and isinstance(before := program[index - 1], steps.Run) and not before.wait)
        if alone and isinstance(run, steps.Run) and isinstance(wait, steps.Wait) and wait.run == run.id:
            return _without_idle_waits(
                [*program[:index], replace(run, wait=True, may_queue=False), *program[index + 2 :]]
            )
    return program
