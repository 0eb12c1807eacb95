"""Copilot CLI: `bash` runs a command or yields its shell's id, which `read_bash` and `stop_bash` take."""

import re

from shellproof.guest.agent import AgentAdapter, matched
from shellproof.guest.api import Command, Result
from shellproof.guest.dialogue import ToolReply

STATUS = (
    r"(?:(?P<output>.*)\n)?<"
    r"(?:(?:shellId: \S+ completed|(?:command with id: \S+ )?exited) with exit code (?P<code>-?\d+)"
    r"|command with shellId: (?P<running>\S+) is still running after [^<>]*"
    r"|command started in background with shellId: (?P<started>\S+))>"
)
SAVED = r"Output too large to read at once \([^\n]*\)\. Saved to: ([^\n]+)\n[^\n]*\n\nPreview [^\n]*\n(.*)"
DECLINED = (
    r"Command not executed\. |Command blocked|Denied by preToolUse hook"
    r"|shellId: \S+ was already stopped|Invalid shell ID"
)
DESCRIPTION = "Run the command"


class Copilot(AgentAdapter):
    def execute(self, command: Command) -> Result:
        wait = command.timeout_argument("initial_wait")
        return read(self.call("bash", command=command.text, description=DESCRIPTION, **wait))

    def start(self, command: Command) -> Result:
        return read(self.call("bash", command=command.text, description=DESCRIPTION, mode="async"))

    def poll(self, job: str) -> Result:
        return read(self.call("read_bash", shellId=job, delay=0))

    def stop(self, job: str) -> Result:
        reply = self.call("stop_bash", shellId=job)
        return Result("stopped", matched(r"<command with id: \S+ stopped>", reply)[0])


def read(reply: ToolReply) -> Result:
    if re.match(DECLINED, reply.text):
        return Result("refused", reply.text, failed=True, spawned=False)
    status = matched(STATUS, reply)
    output, path = status["output"] or "", None
    if saved := re.fullmatch(SAVED, output, re.DOTALL):
        path, output = saved.groups()
    if job := status["running"] or status["started"]:
        return Result("still-running", reply.text, output, job=job, full_output_path=path)
    return Result("exited", reply.text, output, int(status["code"]), full_output_path=path)
