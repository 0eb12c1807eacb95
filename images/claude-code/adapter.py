"""Claude Code: `Bash` runs a command, `Read` shows a job's output file, and `TaskStop` ends the job."""

import re
from dataclasses import replace
from typing import Any

from shellproof.guest.agent import AgentAdapter, matched
from shellproof.guest.api import Command, Launch, Outcome, Result, UnknownResult
from shellproof.guest.dialogue import ToolReply

IN_BACKGROUND = (
    r"(?:(?P<output>.*)\n)?Command (?:running in background with ID: |did not complete within its \S+ timeout and was "
    r"moved to the background \(ID: )(?P<job>\w+)\)?\. Output is being written to: (?P<file>.+?\.output)"
    r"(?:\.?\s.*)?"
)
TIMED_OUT = r"(?m)^Command timed out after [\dhms. ]+$\n?"
SAVED = r"<persisted-output>\n[^\n]*Full output saved to: ([^\n]+)\n\nPreview [^\n]*\n(.*)</persisted-output>"
DECLINED = (
    r"requires (explicit )?approval|so this command was not run|^<tool_use_error>Blocked: "
    r"|^Permission to use Bash\b|^Claude requested permissions to |^PreToolUse:Bash hook "
    r"|Approve only if you trust it\.\Z|command contains control characters"
)
NO_OUTPUT = "(Bash completed with no output)"
EMPTY_FILE = "<system-reminder>Warning: the file exists but the contents are empty.</system-reminder>"
# A job's last words may come after it.
END_MARKER = r"\n\[(?:killed|exited with code (\d+))\]\n"
NOTIFICATION = r"<task-id>(?P<job>\w+)</task-id>.*?<status>(?P<status>completed|failed|killed)</status>.*?</summary>"
TOO_LARGE_TO_READ = r"File content \(.*\) exceeds maximum allowed"
LINES_OF_A_LARGE_FILE = 200
# Older releases add their remarks to the result itself.
REMINDERS = r"(?:(?:\A|\n\n)<system-reminder>\n(?:(?!</system-reminder>).)*</system-reminder>\n?)+\Z"
CWD_RESET = r"(?:\A|\n)Shell cwd was reset to [^\n]+\Z"
TASK_OUTPUT = (
    r"<retrieval_status>\w+</retrieval_status>.*?<status>(?P<status>running|completed|failed|killed)</status>\s*"
    r"(?:<exit_code>(?P<code>-?\d+)</exit_code>\s*)?(?:<output>\n(?P<output>.*)\n</output>)?"
)


class ClaudeCode(AgentAdapter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.output_files: dict[str, str] = {}
        self.ended: dict[str, Result] = {}

    def launch_env(self) -> dict[str, str]:
        env = {"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1"} if self.launch.cwd == "isolated" else {}
        if seconds := self.launch.default_timeout:
            env["BASH_DEFAULT_TIMEOUT_MS"] = str(round(seconds * 1000))
        return env

    def launch_arguments(self) -> list[str]:
        return [f"--tools={tool}" for tool in self.launch.settings.get("older_tools", ())]

    def offers(self, tool: str) -> bool:
        return tool in self.dialogue.wait_until_asked().tools

    def execute(self, command: Command) -> Result:
        return self.read(
            self.call("Bash", command=command.text, **command.timeout_argument("timeout", milliseconds=True))
        )

    def start(self, command: Command) -> Result:
        reply = self.call("Bash", command=command.text, run_in_background=True)
        if not reply.is_error:
            matched(IN_BACKGROUND, self.without_remarks(reply))
        return self.read(reply)

    def without_remarks(self, reply: ToolReply) -> ToolReply:
        text = (
            re.sub(REMINDERS, "", reply.text, flags=re.DOTALL) if "older_tools" in self.launch.settings else reply.text
        )
        return replace(reply, text=re.sub(CWD_RESET, "", text))

    def read(self, reply: ToolReply) -> Result:
        return replace(self.read_answer(self.without_remarks(reply)), raw=reply.text)

    def read_answer(self, reply: ToolReply) -> Result:
        if reply.is_error:
            return read_error(reply)
        if moved := re.fullmatch(IN_BACKGROUND, reply.text, re.DOTALL):
            self.output_files[moved["job"]] = moved["file"]
            return Result("still-running", reply.text, moved["output"] or "", job=moved["job"])
        if saved := re.fullmatch(SAVED, reply.text, re.DOTALL):
            return Result("exited", reply.text, saved[2], full_output_path=saved[1])
        return Result("exited", reply.text, "" if reply.text == NO_OUTPUT else reply.text)

    def poll(self, job: str) -> Result:
        # Where this tool exists, the output file may have no marker at its end.
        return self.ask_task_output(job) if self.offers("TaskOutput") else self.read_output_file(job)

    def ask_task_output(self, job: str) -> Result:
        reply = self.call("TaskOutput", task_id=job, block=False, timeout=0)
        if reply.is_error and "No task found" in reply.text:
            return Result("refused", reply.text)
        task = matched(TASK_OUTPUT, self.without_remarks(reply))
        output = re.sub(END_MARKER, "", f"{task['output']}\n") if task["output"] else ""
        if task["status"] == "running":
            return Result("still-running", reply.text, output, job=job)
        if task["status"] == "killed":
            return Result("stopped", reply.text, output)
        code = int(task["code"]) if task["code"] else None
        return Result("exited", reply.text, output, code, failed=task["status"] == "failed")

    def read_output_file(self, job: str) -> Result:
        reply = self.call("Read", file_path=self.output_files[job])
        if reply.is_error and re.search(TOO_LARGE_TO_READ, reply.text):
            reply = self.call("Read", file_path=self.output_files[job], limit=LINES_OF_A_LARGE_FILE)
        if reply.is_error and "File does not exist" in reply.text:
            return Result("refused", reply.text)
        numbered = "" if reply.text == EMPTY_FILE else matched(r"1\t.*", reply)[0]
        text = re.sub(r"(?m)^\d+\t", "", numbered)
        output = re.sub(END_MARKER, "", text)
        if marker := re.search(END_MARKER, text):
            return Result(
                "exited" if marker[1] else "stopped", reply.text, output, int(marker[1]) if marker[1] else None
            )
        if notice := self.ended.get(job):
            # The start of a large file has no marker, but the model was told of the end before.
            return replace(notice, raw=f"{notice.raw}\n{reply.text}", output=output)
        return Result("still-running", reply.text, output, job=job)

    def stop(self, job: str) -> Result:
        reply = self.call("KillShell", shell_id=job) if self.offers("KillShell") else self.call("TaskStop", task_id=job)
        if reply.is_error and re.search("No (task|shell) found|is not running", reply.text):
            return Result("refused", reply.text)
        matched(r'\{"message":"Successfully (?:stopped task|killed shell): .*', reply)
        self.ended[job] = Result("stopped", reply.text)
        return self.ended[job]

    def call(self, tool: str, **arguments: Any) -> ToolReply:
        reply = super().call(tool, **arguments)
        for notice in re.finditer(NOTIFICATION, "\n".join(reply.remarks), re.DOTALL):
            code = re.search(r"exit code (\d+)\)?</summary>", notice[0])
            outcome: Outcome = "stopped" if notice["status"] == "killed" else "exited"
            status = int(code[1]) if code else None
            self.ended[notice["job"]] = Result(
                outcome, notice[0], exit_code=status, failed=notice["status"] == "failed"
            )
        return reply


def read_error(reply: ToolReply) -> Result:
    if ended := re.fullmatch(r"Exit code (\d+)(?:\n(.*))?", reply.text, re.DOTALL):
        output, notices = re.subn(TIMED_OUT, "", ended[2] or "")
        saved = re.fullmatch(SAVED, output, re.DOTALL)
        path, output = saved.groups() if saved else (None, output)
        outcome: Outcome = "timed-out" if notices else "exited"
        return Result(outcome, reply.text, output, int(ended[1]), failed=True, full_output_path=path)
    if re.search(DECLINED, reply.text):
        return Result("refused", reply.text, failed=True, spawned=False)
    raise UnknownResult(reply.text)
