"""pi: one tool, `bash`, whose result is the output with any notices after it."""

import re

from shellproof.guest.agent import AgentAdapter, matched
from shellproof.guest.api import Command, Result, UnknownResult

RESULT = (
    r"(?P<output>.*?)(?:\n\n\[Showing [^\n]*Full output: (?P<file>[^\n]+)\])?"
    r"(?:(?:\A|\n\n)Command (?:exited with code (?P<code>\d+)|(?P<late>timed out after [\d.]+ seconds)))?"
)
# Where the notices above stand, and in their style, but none of them.
OTHER_NOTICE = r"(?:\A|\n\n)Command [^\n]*\Z|\AValidation failed for tool"
DECLINED = "Working directory does not exist: "
NO_OUTPUT = "(no output)"


class Pi(AgentAdapter):
    def execute(self, command: Command) -> Result:
        # Some versions list every argument as required, and take null for one that is left out.
        timeout = command.timeout_argument("timeout") or ({"timeout": None} if self.requires("bash", "timeout") else {})
        reply = self.call("bash", command=command.text, **timeout)
        if reply.text.startswith(DECLINED):
            return Result("refused", reply.text, failed=True, spawned=False)
        result = matched(RESULT, reply)
        if not (result["code"] or result["late"]) and re.search(OTHER_NOTICE, reply.text):
            raise UnknownResult(reply.text)
        return Result(
            "timed-out" if result["late"] else "exited",
            reply.text,
            "" if result["output"] == NO_OUTPUT else result["output"],
            int(result["code"]) if result["code"] else None,
            full_output_path=result["file"],
        )
