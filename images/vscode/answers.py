"""Reads what VS Code's terminal tools tell the model. They answer in prose."""

import re

from shellproof.guest.api import Result, UnknownResult

# The note quotes the command, which must not pass for output.
REWRITTEN = (
    r"(?:Note: The tool simplified the command to `.*?`, and this is the output of running that command instead:\n)?"
)
MOVED = (
    r"Note: This terminal execution was moved to the background using the ID (?P<job>\S+)\n"
    r"Note: Command timed out after \d+ms[^\n]*\n\n(?P<output>.*)"
)
ENDED = (
    r"(?P<output>.*?)(?:(?:\A|\n\n)(?:Failed to retrieve command output|Command produced no output))?"
    r"(?:(?:\A|\n\n?)Command exited with code (?P<code>\d+))?"
)
STARTED = (
    r"(?:Command is|Note: The tool simplified the command to `.*?`, and that command is now) running in terminal "
    r"with ID=(?P<job>\S+)(?:\n+ ?The command (?:is still running,|became idle) with output:\n(?P<output>.*))?"
)
AWAITED = (
    r"Terminal \S+ (?:(?P<running>timed out after \d+ms\. Output collected so far)"
    r"|completed(?: \(exit code: (?P<code>-?\d+)\))?):\n(?P<output>.*)"
)
KILLED = r"Successfully killed background terminal \S+ (?:No output was captured\.|Final output [^\n]*:\n(.*))"
FORGOTTEN = "Error: No active terminal execution found"
CLOSED = "The terminal was closed"
FULL_SCREEN = "\nThe command opened the alternate buffer."


def of_thrown(text: str) -> Result:
    """The tool raised, and the model gets only the error's message."""
    if text == "Canceled":
        return Result("stopped", text)
    if text == CLOSED:
        return Result("exited", text, failed=True)
    raise UnknownResult(text, "the tool raised")


def of_run(text: str) -> Result:
    if text == FULL_SCREEN:
        # The tool stops waiting for a full-screen program, and gives no ID to ask about it.
        return Result("still-running", text)
    if moved := re.fullmatch(REWRITTEN + MOVED, text, re.DOTALL):
        return Result("still-running", text, moved["output"], job=moved["job"])
    ended = _matched(REWRITTEN + ENDED, text)
    if ended["output"].startswith(("Note: Command timed out", "Note: This terminal execution")):
        raise UnknownResult(text)
    return Result("exited", text, ended["output"], int(ended["code"]) if ended["code"] else None)


def of_start(text: str) -> Result:
    started = _matched(STARTED, text)
    return Result("still-running", text, started["output"] or "", job=started["job"])


def of_await(text: str, job: str) -> Result:
    if text.startswith(FORGOTTEN):
        return Result("refused", text)
    if text.startswith("Error awaiting terminal") and text.endswith(CLOSED):
        return Result("exited", text, failed=True)
    awaited = _matched(AWAITED, text)
    if awaited["running"]:
        return Result("still-running", text, awaited["output"], job=job)
    return Result("exited", text, awaited["output"], int(awaited["code"]) if awaited["code"] else None)


def of_kill(text: str) -> Result:
    if text.startswith(FORGOTTEN):
        return Result("refused", text)
    return Result("stopped", text, _matched(KILLED, text)[1] or "")


def _matched(pattern: str, text: str) -> re.Match[str]:
    if match := re.fullmatch(pattern, text, re.DOTALL):
        return match
    raise UnknownResult(text)
