"""The checks that follow from a program's steps, whatever its commands are."""

from collections.abc import Iterator, Sequence

from shellproof.shell import checks, steps
from shellproof.shell.checks import growth, plain_endings, plain_results, survivors
from shellproof.shell.fixtures.fixture import Fixture

# Between two idle looks with at least this many commands, something that each command leaves behind stands out.
COMMANDS_FOR_GROWTH = 20
LAST_LOOK = "in-the-end"


def standing_checks(program: Sequence[steps.Step]) -> tuple[checks.Check, ...]:
    """In the order in which their failures should be told."""
    return tuple(check for index in range(len(program)) for check in _of_step(program[:index], program[index]))


def has_only_standing_checks(fixture: Fixture) -> bool:
    """Whether this is a probe or a generated program. A probe of an earlier release has no checks at all."""
    return not fixture.checks or fixture.checks == standing_checks(fixture.steps)


def _of_step(earlier: Sequence[steps.Step], step: steps.Step) -> Iterator[checks.Check]:
    answered = step.run if isinstance(step, steps.Wait) else step.id
    if isinstance(step, steps.Wait | steps.Start | steps.Poll) or (isinstance(step, steps.Run) and step.wait):
        yield plain_endings.SameEnding(id=f"{answered}-ending", step=answered)
        if not isinstance(step, steps.Start):
            yield plain_results.SameStatus(id=f"{answered}-status", step=answered)
            yield plain_results.SameOutput(id=f"{answered}-output", step=answered)
    if isinstance(step, steps.Look):
        yield from _of_look(earlier, step)


def _of_look(earlier: Sequence[steps.Step], look: steps.Look) -> Iterator[checks.Check]:
    if earlier and isinstance(earlier[-1], steps.Exit | steps.Signal):
        yield survivors.NothingOutlives(id="nothing-outlives", step=look.id)
    elif earlier and not isinstance(earlier[-1], steps.Look | steps.LaunchStep | steps.Start):
        yield survivors.EndedIsGone(id=f"{look.id}-gone", step=look.id)
    if look.alive:
        yield plain_endings.SameProcesses(id=f"{look.id}-running", step=look.id)
    idle = [index for index, each in enumerate(earlier) if isinstance(each, steps.Look) and each.idle]
    since_then = earlier[idle[0] :] if idle else ()
    commands = sum(getattr(each, "repeat", 1) for each in since_then if isinstance(each, steps.CommandStep))
    if look.idle and commands >= COMMANDS_FOR_GROWTH:
        since, slack = earlier[idle[0]].id, commands // 2
        yield growth.NoZombies(id=f"{look.id}-zombies", step=look.id, since=since)
        yield growth.DescriptorsFlat(id=f"{look.id}-descriptors", step=look.id, since=since, slack=slack)
        yield growth.ThreadsFlat(id=f"{look.id}-threads", step=look.id, since=since, slack=slack)
        yield growth.MemoryBounded(id=f"{look.id}-memory", step=look.id, since=since, megabytes=150 + 2 * commands)
    if look.files and not look.idle and earlier and not isinstance(earlier[-1], steps.Exit):
        yield plain_results.SameFiles(id="same-files" if look.id == LAST_LOOK else f"{look.id}-files", step=look.id)
    if look.files and commands >= COMMANDS_FOR_GROWTH and isinstance(earlier[-1], steps.Exit):
        yield growth.TemporaryFilesFlat(
            id="temporary-files", step=look.id, since=earlier[idle[0]].id, slack=commands // 2
        )
