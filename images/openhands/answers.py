"""Reads the fields of a `TerminalObservation`."""

import re
from typing import Any

from shellproof.guest.api import Outcome, Result, UnknownResult
from shellproof.guest.jsonrpc import as_json, member

# The tool's exit code wherever it has none from the shell.
NO_STATUS = -1
COMPLETED = re.compile(r"\[The command completed with exit code -?\d+\.(?P<interrupted> CTRL\+C was sent\.)?\]")
WAIT_ENDED = re.compile(r"\[The command (timed out after|has no new output after) [\d.]+ seconds\. You may wait longer")
STATUS_LOST = "[The command completed but the exit code could not be determined."
TERMINAL_LOST = ("The terminal session was reset because", "[The terminal was closed while the command was running.]")


def of_observation(answer: dict[str, Any], job: str) -> Result:
    raw = as_json(answer)
    text = "".join(member(part, "text", str) for part in member(answer, "content", list))
    if member(answer, "is_error", bool):
        # The command ran and took the shell with it; any other error stands in place of a run.
        if text.startswith(TERMINAL_LOST):
            return Result("exited", raw, text, failed=True)
        # A refusal with an exit code comes from a busy terminal, and holds what that has printed since the last look.
        return Result("refused", raw, "" if answer.get("exit_code") is None else text, failed=True)
    status = member(answer, "exit_code", int)
    verdict = member(member(answer, "metadata", dict), "suffix", str).strip()
    if completed := COMPLETED.fullmatch(verdict):
        outcome: Outcome = "stopped" if completed["interrupted"] else "exited"
        return Result(outcome, raw, text, None if status == NO_STATUS else status)
    if status == NO_STATUS and WAIT_ENDED.match(verdict):
        return Result("still-running", raw, text, job=job)
    if verdict.startswith(STATUS_LOST):
        return Result("exited", raw, text)
    raise UnknownResult(verdict, "an unknown end of the observation")
