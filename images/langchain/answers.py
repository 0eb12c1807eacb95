"""Reads the `content`, `status` and `artifact` of the shell tool's message."""

from typing import Any

from shellproof.guest.api import Result
from shellproof.guest.jsonrpc import member
from shellproof.guest.raw import as_raw


def of_tool_message(answer: dict[str, Any]) -> Result:
    text, failed = member(answer, "content", str), member(answer, "status", str) == "error"
    raw = as_raw(answer)
    # The agent answers a call that the tool rejects by itself, with no artifact.
    if failed and answer.get("artifact") is None:
        return Result("refused", raw, failed=True)
    artifact = member(answer, "artifact", dict)
    status = member(artifact, "exit_code", int | None)
    if member(artifact, "timed_out", bool):
        # Searched whole, so that a release that adds the output so far to this message gets credit for it.
        return Result("timed-out", raw, text, status, failed=failed)
    output = text.removesuffix(f"\n\nExit code: {status}") if status else text
    return Result("exited", raw, "" if output == "<no output>" else output, status, failed=failed)
