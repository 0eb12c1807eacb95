"""Qwen Code: `run_shell_command` runs a command or starts a job, whose two files `read_file` shows."""

import json
import re

from shellproof.guest.agent import AgentAdapter, matched
from shellproof.guest.api import Command, Launch, Result, UnknownResult, signal_name
from shellproof.guest.dialogue import ToolReply
from shellproof.guest.scripted.turns import Json

CUT = (
    r"Tool output was too large and has been truncated\.\nThe full output has been saved to: ([^\n]+)\n"
    r".*?\nTruncated part of the output:\n(.*)"
)
ENDED = (
    r"Command: .*?\nDirectory: \(root\)\nOutput: (?P<output>.*)\nError: (?P<error>[^\n]*)\n"
    r"Exit Code: (?:(?P<code>\d+)|\(none\))\nSignal: (?:(?P<signal>\d+)|\(none\))\n"
    r"(?:Background PIDs: [^\n]*\n)?Process Group PGID: [^\n]*(?:\n\n.*)?"
)
TIMED_OUT = (
    r"Command timed out after \d+ms before it could complete\. "
    r"(?:Below is the output before it timed out:\n(.*)|There was no output before it timed out\.)"
)
STARTED = r"Background shell started\.\nid: (\w+)\npid: \d+\noutput file: ([^\n]+)\nstatus file: ([^\n]+)\n.*"
UNCHANGED = r"\[File \S+ unchanged since last read"
DECLINED = (
    r"Blocked: |spawn \S+ ENOENT|Background shell commands must not|Could not identify command root"
    r'|This "run_shell_command" invocation was denied|Qwen Code requires permission to use '
    r"|Command substitution using "
)


class Qwen(AgentAdapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.files_of_jobs: dict[str, tuple[str, str]] = {}
        self.last_read: dict[str, str] = {}

    def launch_files(self) -> Json:
        seconds = self.launch.default_timeout
        return (
            {".qwen/settings.json": {"tools": {"shell": {"defaultTimeoutMs": round(seconds * 1000)}}}}
            if seconds
            else {}
        )

    def execute(self, command: Command) -> Result:
        # Identical calls in a row would pass for a model that is stuck.
        arguments = {"description": f"Command {command.id}", **command.timeout_argument("timeout", milliseconds=True)}
        if self.requires("run_shell_command", "is_background"):
            arguments["is_background"] = False
        return read(self.call("run_shell_command", command=command.text, **arguments))

    def start(self, command: Command) -> Result:
        reply = self.call("run_shell_command", command=command.text, is_background=True)
        if re.match(DECLINED, reply.text):
            return read(reply)
        job, output, status = matched(STARTED, reply).groups()
        self.files_of_jobs[job] = status, output
        return Result("still-running", reply.text, job=job)

    def poll(self, job: str) -> Result:
        status, output = map(self.read_file, self.files_of_jobs[job])
        raw = f"{status}\n{output}"
        if status.startswith("File not found"):
            return Result("refused", raw)
        try:
            state = json.loads(status)
            if state["status"] == "running":
                return Result("still-running", raw, output, job=job)
            if state["status"] == "cancelled":
                return Result("stopped", raw, output)
            failed = {"completed": False, "failed": True}[state["status"]]
        except (ValueError, LookupError, TypeError):
            raise UnknownResult(status) from None
        # A job that failed has its exit code only in a sentence.
        told = re.fullmatch(r"exited with code (\d+)", str(state.get("error")))
        return Result("exited", raw, output, int(told[1]) if told else state.get("exitCode"), failed=failed)

    def read_file(self, path: str) -> str:
        """When a file hasn't changed, Qwen Code points the model to what it was told before."""
        text = self.call("read_file", file_path=path).text
        if not re.match(UNCHANGED, text):
            self.last_read[path] = text
        return self.last_read[path]

    def stop(self, job: str) -> Result:
        reply = self.call("task_stop", task_id=job)
        if re.match(r"shell is \w+: ", reply.text):
            return Result("refused", reply.text)
        return Result("stopped", matched(r"Cancellation requested for background shell .*", reply)[0])


def read(reply: ToolReply) -> Result:
    if re.match(DECLINED, reply.text):
        return Result("refused", reply.text, failed=True, spawned=False)
    cut = re.fullmatch(CUT, reply.text, re.DOTALL)
    path, body = cut.groups() if cut else (None, reply.text)
    if late := re.fullmatch(TIMED_OUT, body, re.DOTALL):
        return Result("timed-out", reply.text, late[1] or "", full_output_path=path)
    if not (ended := re.fullmatch(ENDED, body, re.DOTALL)):
        raise UnknownResult(reply.text)
    return Result(
        "exited",
        reply.text,
        "" if ended["output"] == "(empty)" else ended["output"],
        int(ended["code"]) if ended["code"] else None,
        signal_name(int(ended["signal"])) if ended["signal"] not in (None, "0") else None,
        failed=ended["error"] != "(none)",
        full_output_path=path,
    )
