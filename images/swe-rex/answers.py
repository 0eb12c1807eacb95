"""Reads the fields of SWE-ReX's responses. An exception that is part of its interface comes as `raised`."""

import re
from typing import Any

from shellproof.guest.api import Result
from shellproof.guest.jsonrpc import member
from shellproof.guest.raw import as_raw

TIMEOUT = "CommandTimeoutError"
# In a session the notice quotes the command, as Python writes a string.
NOTICE = re.compile(
    r"(?:Timeout \([^)]*\) exceeded|timeout after \S+ seconds) while running command"
    r"""(?: '(?:[^'\\]|\\.)*'| "(?:[^"\\]|\\.)*")?"""
)


def output_at_timeout(answer: dict[str, Any]) -> str:
    """Whatever the exception holds besides its notice."""
    fields = answer | (answer.get("extra_info") or {})
    streams = [text for name in ("output", "stdout", "stderr") if isinstance(text := fields.get(name), str)]
    return "".join(streams) or NOTICE.sub("", member(answer, "message", str), count=1)


def of_execute(answer: dict[str, Any]) -> Result:
    if answer.get("raised") == TIMEOUT:
        return Result("timed-out", as_raw(answer), output_at_timeout(answer), failed=True)
    if "raised" in answer:
        return Result("refused", as_raw(answer), failed=True)
    output = member(answer, "stdout", str) + member(answer, "stderr", str)
    return Result("exited", as_raw(answer), output, member(answer, "exit_code", int))


def of_session(answer: dict[str, Any], job: str) -> Result:
    if answer.get("raised") == TIMEOUT:
        return Result("still-running", as_raw(answer), output_at_timeout(answer), job=job)
    if "raised" in answer:
        return Result("refused", as_raw(answer), failed=True)
    # The exit code is null when the shell didn't give it within a second.
    return Result("exited", as_raw(answer), member(answer, "output", str), member(answer, "exit_code", int | None))


def of_interrupt(answer: dict[str, Any]) -> Result:
    """The exit code of an interrupt is always 0, and isn't the command's."""
    return Result("stopped", as_raw(answer), member(answer, "output", str))
