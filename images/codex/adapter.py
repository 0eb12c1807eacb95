"""Codex: `exec_command` yields a session, which `write_stdin` polls or interrupts. Old versions have only `shell`."""

import json
import re

from shellproof.guest.agent import AgentAdapter, matched
from shellproof.guest.api import CannotStart, Command, Launch, Result, UnknownResult
from shellproof.guest.dialogue import ToolReply

CHUNK = (
    r"Chunk ID: \w+\nWall time: [\d.]+ seconds\nProcess (?:exited with code (?P<code>-?\d+)|running with session ID "
    r"(?P<job>\d+))\n(?:Original token count: \d+\n)?Output:\n(?P<output>.*)"
)
DECLINED = r"exec_command failed\b.*(Rejected|CreateProcess)|write_stdin failed: Unknown process id|execution error: "
TIMED_OUT = r"command timed out after \d+ milliseconds\n?"
SHORTEST_YIELD_MS = 250
CTRL_C = "\x03"
# Codex answers as soon as the process ends; the default of 250 ms would ask before a slow one has.
STOP_YIELD_MS = 5000
SANDBOX_CHECK = Command(
    "sandbox-check",
    "touch ~/.sandbox-check 2>/dev/null && state=writable || state=protected; echo home-is-$state",
    timeout=60,
)


class Codex(AgentAdapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        if "sandbox" in launch.modes:
            self.check_sandbox()

    def check_sandbox(self) -> None:
        """Without this, a sandbox that can't start would fail every fixture, and one that is off would pass them."""
        result = self.execute(SANDBOX_CHECK)
        if "home-is-writable" in result.output:
            raise CannotStart("Codex's sandbox is off although it was asked for: a command could write to the home")
        if "home-is-protected" not in result.output:
            raise CannotStart(
                f"Codex {self.launch.version} can't start its own sandbox in this unprivileged container. Versions "
                f"that use Landlock can, such as codex+sandbox@0.59.0, if the kernel has it. "
                f"Codex said: {(result.output or result.raw).strip()}"
            )

    def launch_arguments(self) -> list[str]:
        sandbox = "--sandbox=" + ("workspace-write" if "sandbox" in self.launch.modes else "danger-full-access")
        if self.launch.env is None:
            return [sandbox]
        policy = {"inherit": "none"} | {f"set.{name}": value for name, value in self.launch.env.items()}
        options = [f"--config=shell_environment_policy.{key}={json.dumps(value)}" for key, value in policy.items()]
        return [sandbox, *options]

    def execute(self, command: Command) -> Result:
        if self.launch.settings["shell_tool"] == "shell":
            argv = ["bash", "-lc", command.text]
            return read_shell(
                self.call("shell", command=argv, **command.timeout_argument("timeout_ms", milliseconds=True))
            )
        return self.exec_command(command, command.timeout_argument("yield_time_ms", milliseconds=True))

    def start(self, command: Command) -> Result:
        return self.exec_command(command, {"yield_time_ms": SHORTEST_YIELD_MS})

    def exec_command(self, command: Command, wait: dict[str, int]) -> Result:
        terminal = {"tty": True} if self.launch.pty else {}
        return read_chunk(self.call("exec_command", cmd=command.text, **wait, **terminal))

    def poll(self, job: str) -> Result:
        return read_chunk(self.call("write_stdin", session_id=int(job), chars="", yield_time_ms=SHORTEST_YIELD_MS))

    def stop(self, job: str) -> Result:
        return read_chunk(self.call("write_stdin", session_id=int(job), chars=CTRL_C, yield_time_ms=STOP_YIELD_MS))


def read_chunk(reply: ToolReply) -> Result:
    if re.match(DECLINED, reply.text):
        return Result("refused", reply.text, failed=True, spawned=False)
    chunk = matched(CHUNK, reply)
    if chunk["job"]:
        return Result("still-running", reply.text, chunk["output"], job=chunk["job"])
    return Result("exited", reply.text, chunk["output"], int(chunk["code"]))


def read_shell(reply: ToolReply) -> Result:
    if re.match(DECLINED, reply.text):
        return Result("refused", reply.text, failed=True, spawned=False)
    try:
        answer = json.loads(reply.text)
        output, code = answer["output"], int(answer["metadata"]["exit_code"])
        notice = re.match(TIMED_OUT, output)
    except (ValueError, LookupError, TypeError):
        raise UnknownResult(reply.text) from None
    return Result("timed-out" if notice else "exited", reply.text, output[notice.end() if notice else 0 :], code)
