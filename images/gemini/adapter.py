"""Gemini CLI: `run_shell_command` runs a command or starts a job. Jobs can be listed and read, but not stopped."""

import math
import re
import time

from shellproof.guest.agent import AgentAdapter, matched
from shellproof.guest.api import Command, Launch, Result, UnknownResult, signal_name
from shellproof.guest.dialogue import ToolReply
from shellproof.guest.scripted.turns import Json

FRAME = (
    r"(?:Output too large\. [^\n]*For full output see: (?P<file>[^\n]+)\n)?"
    # Older releases have no tags.
    r"(?P<tag><untrusted_context>\n)?(?P<body>.*)(?(tag)\n</untrusted_context>)"
)
ENDED = (
    r"Output: (?P<output>.*?)(?:\nExit Code: (?P<code>\d+))?"
    r"(?:\nSignal: (?P<signal>\d+))?(?:\nBackground PIDs: [\d, ]+)?\nProcess Group PGID: \d+"
)
# Older releases give every field, and repeat the command.
ENDED_IN_FULL = (
    r"Command: .*?\nDirectory: \(root\)\nOutput: (?P<output>.*)\nError: \(none\)\n"
    r"Exit Code: (?:(?P<code>\d+)|\(none\))\nSignal: (?:(?P<signal>\d+)|\(none\))\n"
    r"Background PIDs: [^\n]*\nProcess Group PGID: [^\n]*"
)
TIMED_OUT = (
    r"Command was automatically cancelled because it exceeded the timeout of [\d.]+ minutes without output\. "
    r"(?:Below is the output before it was cancelled:\n(.*)|There was no output before it was cancelled\.)"
)
IN_BACKGROUND = r"Command moved to background \(PID: (\d+)\)\. [^\n]*"
LISTED = r"(RUNNING|EXITED): `.*?`(?: \(Exit Code: (\d+)\))?(?: \(Signal: (\d+)\))?(?: \(|$)"
DECLINED = (
    r'spawn \S+ ENOENT|Tool execution (for "\w+" )?(denied|blocked)'
    r"|Command (rejected|injection detected|substitution using )"
)
PARSER_TRIES = 100


class Gemini(AgentAdapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        # It refuses every command until its parser has loaded, which only a scripted model is quick enough to see.
        for _ in range(PARSER_TRIES if launch.settings.get("parser_loads_late") else 0):
            if "could not be parsed safely" not in self.call("run_shell_command", command="true").text:
                break
            time.sleep(0.2)

    def launch_files(self) -> Json:
        if seconds := self.launch.default_timeout or self.launch.timeout:
            return {".gemini/settings.json": {"tools": {"shell": {"inactivityTimeout": math.ceil(seconds)}}}}
        return {}

    def execute(self, command: Command) -> Result:
        result = read(self.call("run_shell_command", command=command.text))
        setting = self.launch.default_timeout or self.launch.timeout or math.inf
        if result.outcome == "timed-out" and command.timeout > setting:
            problem = f"Gemini CLI has one timeout for a run, and it ended a command that was given {command.timeout} s"
            raise UnknownResult(result.raw, problem)
        return result

    def start(self, command: Command) -> Result:
        return read(self.call("run_shell_command", command=command.text, is_background=True))

    def poll(self, job: str) -> Result:
        listed = self.call("list_background_processes")
        log = self.call("read_background_output", pid=int(job))
        raw = f"{listed.text}\n{log.text}"
        if log.is_error and "history lookup failed" in log.text:
            return Result("refused", raw)
        output = matched(r"(?:Full Log Output|Showing last [^\n]*):\n(.*)|Log is empty\.", log)[1] or ""
        entry = re.search(rf"(?ms)^- \[PID {job}\] {LISTED}", listed.text)
        if not entry:
            raise UnknownResult(listed.text)
        if entry[1] == "RUNNING":
            return Result("still-running", raw, output, job=job)
        return Result("exited", raw, output, int(entry[2]) if entry[2] else None, named(entry[3]))


def named(signal: str | None) -> str | None:
    return signal_name(int(signal)) if signal and signal != "0" else None


def read(reply: ToolReply) -> Result:
    if re.match(DECLINED, reply.text):
        return Result("refused", reply.text, failed=True, spawned=False)
    body, path = matched(FRAME, reply).group("body", "file")
    if moved := re.fullmatch(IN_BACKGROUND, body):
        return Result("still-running", reply.text, job=moved[1])
    if late := re.fullmatch(TIMED_OUT, body, re.DOTALL):
        return Result("timed-out", reply.text, late[1] or "", full_output_path=path)
    if not (ended := re.fullmatch(ENDED, body, re.DOTALL) or re.fullmatch(ENDED_IN_FULL, body, re.DOTALL)):
        raise UnknownResult(reply.text)
    return Result(
        "exited",
        reply.text,
        "" if ended["output"] == "(empty)" else ended["output"],
        int(ended["code"]) if ended["code"] else None,
        named(ended["signal"]),
        failed=reply.is_error,
        full_output_path=path,
    )
