"""Reads the fields of SWE-ReX's responses. An exception that is part of its interface comes as `raised`."""

from typing import Any

from shellproof.guest.api import Result
from shellproof.guest.jsonrpc import member
from shellproof.guest.raw import as_raw

TIMEOUT = "CommandTimeoutError"


def of_execute(answer: dict[str, Any]) -> Result:
    if "raised" in answer:
        return Result("timed-out" if answer["raised"] == TIMEOUT else "refused", as_raw(answer), failed=True)
    output = member(answer, "stdout", str) + member(answer, "stderr", str)
    return Result("exited", as_raw(answer), output, member(answer, "exit_code", int))


def of_session(answer: dict[str, Any], job: str) -> Result:
    if answer.get("raised") == TIMEOUT:
        return Result("still-running", as_raw(answer), job=job)
    if "raised" in answer:
        return Result("refused", as_raw(answer), failed=True)
    # The exit code is null when the shell didn't give it within a second.
    return Result("exited", as_raw(answer), member(answer, "output", str), member(answer, "exit_code", int | None))


def of_interrupt(answer: dict[str, Any]) -> Result:
    """The exit code of an interrupt is always 0, and isn't the command's."""
    return Result("stopped", as_raw(answer), member(answer, "output", str))
