"""OpenClaw: `exec` runs a command or starts a session, which `process` polls or kills."""

import re

from shellproof.guest.agent import AgentAdapter, matched
from shellproof.guest.api import Command, Result, UnknownResult
from shellproof.guest.dialogue import ToolReply

RESULT = (
    r"(?P<output>.*?)(?:(?:\A|\n\n)(?:\(Command exited with code (?P<code>\d+)\)"
    r"|(?P<late>Command timed out after [\d.]+ seconds\.)(?:\n\nThe command was terminated| If this command).*"
    r"|Command aborted by signal (?P<signal>SIG\w+)(?:\n\nOpenClaw selected [^\n]*)?"
    r"|(?P<unusable>Command not found|Command not executable \(permission denied\))"
    # The tool gave up on ending the command's processes, and says this in place of why it tried.
    r"|(?P<gave_up>Error: service child cleanup did not complete [^\n]*))"
    r"(?:\[\.\.\. \d+ more characters truncated; [^\]\n]*\])*)?"
)
# Where the notices above stand, and in their style, but none of them.
OTHER_NOTICE = r"(?:\A|\n\n)\(?Command [^\n]*\Z|\A\{\s*\"status\": \"error\""
RUNNING = r"Command still running \(session (?P<job>[\w-]+), pid [^)]*\)\. Use process [^\n]*"
POLLED = (
    r"(?P<output>.*)\n\n(?:(?P<running>Process still running\.|No new output for [^\n]*)"
    r"|Process (?:exited with|(?P<stopped>stopped by request)) \(?"
    r"(?:code (?P<code>\d+)|signal (?P<signal>\w+)|unknown exit code)\)?\.)"
)
DECLINED = r'workdir "[^\n]*" is unavailable or not a directory|(\{\s*"status": "error",.*)?exec preflight: '
NO_SESSION = r"No (active )?session found for "
NO_OUTPUT = ("(no output)", "(no new output)")
# The longest that `exec` waits before it turns a command into a session. The default would do so after 10 s.
LONGEST_YIELD_MS = 120_000


class OpenClaw(AgentAdapter):
    def execute(self, command: Command) -> Result:
        name = "timeout" if "exec.timeout" in self.launch.settings["units"] else "timeoutSeconds"
        return read(self.call("exec", command=command.text, **{name: command.timeout}, yieldMs=LONGEST_YIELD_MS))

    def start(self, command: Command) -> Result:
        return read(self.call("exec", command=command.text, background=True))

    def poll(self, job: str) -> Result:
        reply = self.call("process", action="poll", sessionId=job)
        if re.match(NO_SESSION, reply.text):
            return Result("refused", reply.text)
        polled = matched(POLLED, reply)
        output = "" if polled["output"] in NO_OUTPUT else polled["output"]
        if polled["running"]:
            return Result("still-running", reply.text, output, job=job)
        code = int(polled["code"]) if polled["code"] else None
        return Result("stopped" if polled["stopped"] else "exited", reply.text, output, code, polled["signal"])

    def stop(self, job: str) -> Result:
        reply = self.call("process", action="kill", sessionId=job)
        if re.match(NO_SESSION, reply.text):
            return Result("refused", reply.text)
        return Result("stopped", matched(r"Termination requested for session \S+", reply)[0])


def read(reply: ToolReply) -> Result:
    if re.match(DECLINED, reply.text, re.DOTALL):
        return Result("refused", reply.text, failed=True, spawned=False)
    if running := re.fullmatch(RUNNING, reply.text):
        return Result("still-running", reply.text, job=running["job"])
    result = matched(RESULT, reply)
    if result["output"] == reply.text and re.search(OTHER_NOTICE, reply.text):
        raise UnknownResult(reply.text)
    return Result(
        "timed-out" if result["late"] else "exited",
        reply.text,
        "" if result["output"] in NO_OUTPUT else result["output"],
        int(result["code"]) if result["code"] else None,
        result["signal"],
        failed=bool(result["unusable"] or result["gave_up"]),
    )
