"""Reads the prose of Desktop Commander's tool results."""

import re
from dataclasses import replace
from typing import Any

from shellproof.guest.api import Result, UnknownResult
from shellproof.guest.jsonrpc import as_json, member

STARTED = re.compile(r"Process started with PID (?P<pid>\d+) \(shell: [^\n]*\)\nInitial output:\n")
BLOCKLIST_NOTES = re.compile(r"\n(\nNote: the blocklist could not check [^\n]*)+\Z")
FINISHED = re.compile(r"\n✅ Process \d+ has finished execution\Z")
RUNNING = re.compile(r"\n(⏳ Process is running\.|🔄 Process \d+ is waiting for input)[^\n]*\Z")
READING = re.compile(r"\[Reading [^\n]*\](\n\[WARNING: [^\n]*\])?\n\n")
COMPLETED = re.compile(
    r"\n✅ Process completed with (exit code (?P<status>-?\d+|null)|signal (?P<signal>\w+))( \(runtime: [\d.]+s\))?\Z"
)
NO_OUTPUT = "(No output in requested range)"
# The server doesn't speak the arguments that the adapter does, which is no fault of its own.
MISUNDERSTOOD = ("Error: Invalid arguments", "Error: Unknown tool")


def of_start(answer: Any) -> Result:
    """A finished command keeps its job here, for `with_status`."""
    raw, text = as_json(answer), text_of(answer)
    if answer.get("isError"):
        return Result("refused", raw, failed=True)
    if not (started := STARTED.match(text)):
        raise UnknownResult(raw)
    rest = BLOCKLIST_NOTES.sub("", text[started.end() :])
    if running := RUNNING.search(rest):
        return Result("still-running", raw, rest[: running.start()], job=started["pid"])
    # Older releases add no line to a command that has ended.
    return Result("exited", raw, FINISHED.sub("", rest), job=started["pid"])


def with_status(started: Result, answer: Any) -> Result:
    """Completes the answer to `start_process` with the status that only `read_process_output` gives."""
    read, raw = of_read(answer, str(started.job)), f"[{started.raw}, {as_json(answer)}]"
    if read.outcome != "exited":
        raise UnknownResult(raw, "the command seemed to have ended, but has no status")
    return replace(read, raw=raw, output=started.output)


def of_read(answer: Any, job: str) -> Result:
    raw, text = as_json(answer), text_of(answer)
    if answer.get("isError"):
        return Result("refused", raw, failed=True)
    if not (reading := READING.match(text)):
        raise UnknownResult(raw)
    rest = text[reading.end() :]
    ending = COMPLETED.search(rest) or RUNNING.search(rest)
    output = (rest[: ending.start()] if ending else rest).removeprefix(NO_OUTPUT)
    if not ending or ending.re is RUNNING:
        return Result("still-running", raw, output, job=job)
    status = None if ending["status"] in (None, "null") else int(ending["status"])
    # Older releases write a death by signal as "exit code null".
    return Result("exited", raw, output, status, ending["signal"], failed=ending["status"] == "null")


def of_terminate(answer: Any) -> Result:
    raw, text = as_json(answer), text_of(answer)
    if answer.get("isError") or text.startswith("No active session found"):
        return Result("refused", raw, failed=True)
    if text.startswith("Successfully initiated termination"):
        return Result("stopped", raw)
    raise UnknownResult(raw)


def text_of(answer: Any) -> str:
    """The first part is the tool's own; the server may add tips and warnings as further parts."""
    parts = member(answer, "content", list)
    text: str = member(parts[0] if parts else answer, "text", str)
    if text.startswith(MISUNDERSTOOD):
        raise UnknownResult(as_json(answer), "the call wasn't understood")
    return text
