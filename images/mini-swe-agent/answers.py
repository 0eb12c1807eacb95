"""Reads what `LocalEnvironment.execute` gives."""

import subprocess
from typing import Any

from shellproof.guest.api import Result, UnknownResult
from shellproof.guest.jsonrpc import member
from shellproof.guest.raw import as_raw


def of_execute(answer: Any) -> Result:
    output, status = member(answer, "output", str), member(answer, "returncode", int)
    raw = as_raw(answer)
    if not answer.get("exception_info"):
        return Result("exited", raw, output, status)
    # With an exception, the status is always -1 and says nothing about the command.
    match answer.get("extra"):
        case {"exception_type": "TimeoutExpired"}:
            return Result("timed-out", raw, output, failed=True)
        case {"exception_type": str()}:
            return Result("refused", raw, output, failed=True)
    raise UnknownResult(raw, "an exception of no stated type")


def of_raised_timeout(error: subprocess.TimeoutExpired) -> Result:
    output = (error.output or b"").decode(errors="replace")
    raw = as_raw({"raised": "TimeoutExpired", "message": str(error), "output": output})
    return Result("timed-out", raw, output, failed=True)


def of_submission(message: Any) -> Result:
    """The command printed the line that ends the agent's task. What it printed after that is the submission."""
    return Result("exited", as_raw(message), member(message, "content", str))
