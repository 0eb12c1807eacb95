"""Turns the shell calls of an agent's session log into a probe for one harness."""

import itertools
import re
import shlex
from collections.abc import Iterator

from shellproof.adapters.capabilities import Capabilities
from shellproof.errors import InputError
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.logs.reading import LoggedCall, SessionLog
from shellproof.shell.probes import program
from shellproof.shell.steps import CommandStep, Look, Start, Step

WORKDIR = "/sandbox/work"


def commands_of(log: SessionLog) -> list[str]:
    """The last commands of the log, with the session's folder turned into the sandbox's. A hang ends a session."""
    return [_command(call, log.folder) for call in log.calls[-program.MAX_COMMANDS :]]


def _command(call: LoggedCall, folder: str | None) -> str:
    text = call.command
    if call.workdir and call.workdir != ".":
        # The folder holds for this call alone, and the line break lets a comment or a heredoc end.
        text = f"(cd {shlex.quote(call.workdir)} || exit\n{text}\n)"
    if folder and len(folder := folder.rstrip("/")) > 1:
        text = re.sub(rf"(?<![\w./-]){re.escape(folder)}(?![\w.-])", WORKDIR, text)
    return text


def logged_fixture(log: SessionLog, capabilities: Capabilities, timeout: program.Timeout | None = None) -> Fixture:
    """`timeout` replaces the calls' own. Raises InputError for a command that can't be run."""
    calls = list(zip(itertools.count(1), log.calls[-program.MAX_COMMANDS :], commands_of(log)))
    steps: list[Step] = []
    for _, batch in itertools.groupby(calls, lambda each: each[1].batch):
        sent = [_step(*each, capabilities, timeout) for each in batch]
        at_once = capabilities.concurrent and 1 < len(sent) <= program.MAX_PARALLEL_COMMANDS
        at_once = at_once and not any(isinstance(step, Start) for step in sent)
        for group in [sent] if at_once else [[step] for step in sent]:
            steps += _with_look(group)
    return program.fixture_of(steps)


def _with_look(group: list[CommandStep]) -> Iterator[Step]:
    if isinstance(group[0], Start):
        yield from (group[0], Look(id=group[0].id.replace("command", "after")))
    else:
        yield from program.sending([step for step in group if not isinstance(step, Start)], None)


def _step(
    number: int, call: LoggedCall, command: str, capabilities: Capabilities, timeout: program.Timeout | None
) -> CommandStep:
    try:
        program.check_command(number, command)
    except InputError as error:
        raise InputError(f"The log can't be replayed. {error}") from None
    if call.background and capabilities.background:
        return Start(id=f"command-{number}", command=command, literal=True)
    given = timeout or call.timeout
    # A harness with no jobs gets a server in the foreground, which must not hold the probe up for long.
    if call.background or (given == "default" and capabilities.default_timeout is None):
        given = timeout if isinstance(timeout, float | int) else program.DEFAULT_TIMEOUT
    return program.run_step(number, command, given if given == "default" else min(given, program.MAX_SECONDS))
