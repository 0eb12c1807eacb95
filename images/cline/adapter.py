"""Cline: one tool, `run_commands`, whose result is JSON with an entry for each command."""

import json
import re

from shellproof.guest.agent import AgentAdapter
from shellproof.guest.api import Command, Result, UnknownResult
from shellproof.guest.dialogue import ToolReply
from shellproof.guest.scripted.turns import ToolCall, Turn

ENDED = r"Command (?:exited with code (?P<code>\d+)|terminated by signal (?P<signal>SIG\w+))"
TIMED_OUT = r"Command failed: Command timed out after \d+ms"
DECLINED = r"Command failed: Failed to execute command"


class Cline(AgentAdapter):
    last_sent = ""

    def execute(self, command: Command) -> Result:
        # Cline ends the session at the fifth identical call in a row, and has no setting for that. The shell ignores
        # the space.
        self.last_sent = f" {command.text}" if command.text == self.last_sent else command.text
        result = read(self.call("run_commands", commands=[self.last_sent]))
        if result.outcome == "timed-out" and command.timeout > self.launch.capabilities["min_timeout"]:
            problem = f"Cline's timeout can't be set, and it ended a command that was given {command.timeout} s"
            raise UnknownResult(result.raw, problem)
        return result

    def final_turn(self) -> Turn:
        # With `--yolo`, Cline goes on asking the model until that calls this tool.
        return Turn(calls=(ToolCall("submit_and_exit", {"summary": "The work is done.", "verified": True}),))


def read(reply: ToolReply) -> Result:
    try:
        (entry,) = json.loads(reply.text)
        # An entry also repeats the command, as `query`.
        output, succeeded, error = str(entry["result"]), entry["success"], entry.get("error", "")
    except (ValueError, LookupError, TypeError):
        raise UnknownResult(reply.text) from None
    if succeeded:
        return Result("exited", reply.text, without_heading(output))
    if ended := re.fullmatch(ENDED, error):
        output = without_heading(output.removeprefix(f"[{error}]").removeprefix("\n"))
        code = int(ended["code"]) if ended["code"] else None
        return Result("exited", reply.text, output, code, ended["signal"], failed=True)
    if re.fullmatch(TIMED_OUT, error):
        return Result("timed-out", reply.text, output, failed=True)
    if re.match(DECLINED, error):
        return Result("refused", reply.text, failed=True, spawned=False)
    raise UnknownResult(reply.text)


def without_heading(output: str) -> str:
    return output.replace("\n[stderr]\n", "", 1)
