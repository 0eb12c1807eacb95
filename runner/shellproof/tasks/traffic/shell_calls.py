"""The shell calls in a conversation, and those among them that timed out or hung."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from shellproof.tasks.record import StalledCall
from shellproof.tasks.traffic.records import ModelCall, ModelTurn

# A call that the end of the run cut off counts as hung after this long, or after half of a shorter run.
HUNG_SECONDS = 30
MAX_COMMAND_CHARACTERS = 4000
# Agents use other tools than a script does, depending on their version and model. These names are common.
_SHELL_NAME = re.compile(r"(?i)(?:^|_)(?:bash|shell|terminal)(?:_command)?$|^(?:exec|run|execute)_command$")
_COMMAND_KEYS = ("command", "cmd")
# How shell tools word their own timeout, and the answer of those that give up waiting and let the command go on.
_TIMED_OUT = re.compile(
    r"(?i)command timed out after \d|exceed(?:ed the|ing) timeout (?:of )?\d|not complete within its \S+ timeout"
)
_STILL_RUNNING = re.compile(r"(?m)^Process running with session ID|is still running after \d")


def commands_of(calls: Iterable[ModelCall], shell_tool: tuple[str, ...] = ()) -> list[str]:
    """The commands of the calls to a shell. `shell_tool` is the agent's tool's name, then its command's argument."""
    commands = []
    for call in calls:
        is_declared = shell_tool[:1] == (call.name,)
        if is_declared or _SHELL_NAME.search(call.name):
            keys = (*shell_tool[1:], *_COMMAND_KEYS) if is_declared else _COMMAND_KEYS
            commands.append(_text(next(filter(None, map(call.arguments.get, keys)), "")))
    return [command for command in commands if command.strip()]


def _text(command: Any) -> str:
    """Some tools take a list of arguments, most often `bash -lc COMMAND`."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [str(word) for word in command]
    is_wrapped = len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc")
    return words[2] if is_wrapped else shlex.join(words)


def stalled_calls(
    turns: Sequence[ModelTurn], shell_tool: tuple[str, ...], stopped_at: float | None
) -> list[StalledCall]:
    """Finds the calls that cost time and gave no result.

    Args:
        turns: The conversation.
        shell_tool: As for `commands_of`.
        stopped_at: When the lab stopped the agent, in seconds since the epoch. None if the agent ended by itself.
    """
    answered = [turn for turn in turns if not (turn.error or turn.side)]
    calls = [
        (turn, call, command) for turn in answered for call in turn.calls for command in commands_of([call], shell_tool)
    ]
    found: list[tuple[ModelTurn, StalledCall]] = []
    for number, (turn, call, command) in enumerate(calls, 1):
        began, command = turn.started + turn.seconds, command[:MAX_COMMAND_CHARACTERS]
        # A command can print such words itself, as when it shows a log. It then returns at once.
        if call.result and call.seconds >= 1 and _TIMED_OUT.search(call.result):
            found.append((turn, StalledCall(kind="timed-out", command=command, seconds=call.seconds, number=number)))
        elif stopped_at and _is_awaited(call, turn, answered, is_last=number == len(calls)):
            waited = stopped_at - began
            if waited >= min(HUNG_SECONDS, (stopped_at - turns[0].started) / 2):
                found.append((turn, StalledCall(kind="hung", command=command, seconds=waited, number=number)))
    # The results of one answer's calls reach the model together, so those calls share one wait.
    sharing = Counter(id(turn) for turn, _ in found)
    return [replace(each, seconds=round(each.seconds / sharing[id(turn)], 1)) for turn, each in found]


def _is_awaited(call: ModelCall, turn: ModelTurn, answered: Sequence[ModelTurn], is_last: bool) -> bool:
    """Whether the agent was still waiting for a call at the end, directly or by asking after it again and again."""
    if call.result is None:
        return turn is answered[-1] or not any(each.calls for each in answered if each.started > turn.started)
    later = [each for other in answered if other.started > turn.started for each in other.calls]
    results = [each.result for each in (call, *later)]
    return is_last and all(each is None or _STILL_RUNNING.search(each) for each in results)
