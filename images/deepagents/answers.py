"""Reads the fields of an `ExecuteResponse`."""

import re
from typing import Any

from shellproof.guest.api import Result, UnknownResult
from shellproof.guest.jsonrpc import member
from shellproof.guest.raw import as_raw

TIMED_OUT = re.compile(
    r"Error: Command timed out after [\d.]+ seconds(?: \(custom timeout\))?\.?"
    r"(?: The command may be stuck or require more time\.| For long-running commands, [^.\n]*\.)?"
)
EXCEPTION = re.compile(r"Error executing command(?: \((?P<type>\w+)\))?: ")
TIMEOUT_STATUS = 124


def of_execute(answer: dict[str, Any]) -> Result:
    text, status = member(answer, "output", str), member(answer, "exit_code", int)
    raw = as_raw(answer)
    # The backend ends every failed command's output with this line, and none of its own messages.
    trailer = f"\n\nExit code: {status}"
    if status == 0 or text.endswith(trailer):
        output = text.removesuffix(trailer) if status else text
        return Result("exited", raw, "" if output == "<no output>" else output, status)
    if status == TIMEOUT_STATUS and TIMED_OUT.search(text):
        return Result("timed-out", raw, TIMED_OUT.sub("", text, count=1), status, failed=True)
    if exception := EXCEPTION.match(text):
        # Decoding comes after the command has run to its end.
        if exception["type"] == "UnicodeDecodeError":
            return Result("exited", raw, text, status, failed=True)
        return Result("refused", raw, failed=True)
    if text.startswith("Error: Command must be"):
        return Result("refused", raw, failed=True)
    raise UnknownResult(raw)
