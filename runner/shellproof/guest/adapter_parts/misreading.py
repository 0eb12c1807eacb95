"""Keeps a mistake in an adapter from turning into a verdict, and points to the line that holds it."""

import re

from shellproof.guest.api import Command, Launch, Result, UnknownResult

# A standalone script has little room and a working adapter, so it leaves out each `if ONLY_IN_THE_LAB:`.
ONLY_IN_THE_LAB = True
TALK_OF_A_DEADLINE = re.compile(r"time[d ]*out|background|deadline|time limit|still running", re.IGNORECASE)


def place_of(launch: Launch, key: str) -> str:
    """The start of a message about a setting, such as `adapter.yaml:12: `. Empty where its line isn't known."""
    line = launch.settings.get("lines", {}).get(key)
    return f"adapter.yaml:{line}: " if line else ""


def check_notice_was_read(launch: Launch, command: Command, result: Result, seconds: float) -> None:
    """Some tools give plain output with no frame, where a reworded notice would pass for a normal end."""
    # An error may quote the command, which can have such words itself.
    said = result.output.replace(command.text.strip(), "")
    if seconds >= command.timeout and result.outcome == "exited" and TALK_OF_A_DEADLINE.search(said):
        problem = "unknown notice in a result that came after the timeout"
        raise UnknownResult(result.raw, place_of(launch, "tool.answers") + problem)
