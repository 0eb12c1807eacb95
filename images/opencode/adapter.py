"""opencode: one tool, `bash`, whose result is the output with any notices around it, and no exit code."""

import re

from shellproof.guest.agent import AgentAdapter, matched
from shellproof.guest.api import Command, Result, UnknownResult

RESULT = (
    r"(?:\.\.\.output truncated\.\.\.\n\nFull output saved to: (?P<file>[^\n]+)\n\n)?"
    r"(?P<output>.*?)(?:\n\n<(?P<tag>\w+_metadata)>\n(?P<notice>.*)\n</(?P=tag)>)?"
)
TIMED_OUT = r"\w+ tool terminated command after exceeding timeout \d+ ms"
DECLINED = r"NotFound: |The user (rejected|has specified a rule)"
# The tool itself failed while the command ran, and the model gets this in place of any output.
TOOL_ERROR = r"\w+: ChildProcess\.\w+ \("
MISUNDERSTOOD = r"The \w+ tool was called with invalid arguments|Tool execution aborted"
NO_OUTPUT = "(no output)"


class Opencode(AgentAdapter):
    def launch_env(self) -> dict[str, str]:
        seconds = self.launch.default_timeout
        return {"OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": str(round(seconds * 1000))} if seconds else {}

    def execute(self, command: Command) -> Result:
        arguments = command.timeout_argument("timeout", milliseconds=True)
        if self.requires("bash", "description"):
            arguments["description"] = "Run the command"
        reply = self.call("bash", command=command.text, **arguments)
        if re.match(DECLINED, reply.text):
            return Result("refused", reply.text, failed=True, spawned=False)
        if re.match(TOOL_ERROR, reply.text):
            return Result("exited", reply.text, reply.text, failed=True)
        output, notice, path = matched(RESULT, reply).group("output", "notice", "file")
        if re.match(MISUNDERSTOOD, reply.text) or (notice and not re.match(TIMED_OUT, notice)):
            raise UnknownResult(reply.text)
        shown = "" if output == NO_OUTPUT else output
        return Result("timed-out" if notice else "exited", reply.text, shown, full_output_path=path)
