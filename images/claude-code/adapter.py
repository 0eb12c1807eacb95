"""Claude Code: `Bash` runs a command, `Read` shows a job's output file, and `TaskStop` ends the job."""

import re

from shellproof.guest.agent import AgentAdapter, matched, milliseconds
from shellproof.guest.api import Command, Result, UnknownResult
from shellproof.guest.dialogue import Told

IN_BACKGROUND = (
    r"(?:(?P<output>.*)\n)?Command (?:running in background with ID: |did not complete within its \S+ timeout and was "
    r"moved to the background \(ID: )(?P<job>\w+)\)?\. Output is being written to: (?P<file>.+?\.output)\. .*"
)
TIMED_OUT = r"(?m)^Command timed out after [\dhms. ]+$\n?"
SAVED = r"<persisted-output>\n[^\n]*Full output saved to: ([^\n]+)\n\nPreview [^\n]*\n(.*)</persisted-output>"
DECLINED = r"requires (explicit )?approval|so this command was not run|^<tool_use_error>Blocked: "
NO_OUTPUT = "(Bash completed with no output)"
EMPTY_FILE = "<system-reminder>Warning: the file exists but the contents are empty.</system-reminder>"
TOO_LARGE_TO_READ = r"File content \(.*\) exceeds maximum allowed"
LINES_OF_A_LARGE_FILE = 200


class ClaudeCode(AgentAdapter):
    def launch_env(self) -> dict[str, str]:
        return {"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1"} if self.launch.cwd == "isolated" else {}

    def execute(self, command: Command) -> Result:
        return self.read(self.call("Bash", command=command.text, timeout=milliseconds(command)))

    def start(self, command: Command) -> Result:
        told = self.call("Bash", command=command.text, run_in_background=True)
        if not told.is_error:
            matched(IN_BACKGROUND, told)
        return self.read(told)

    def read(self, told: Told) -> Result:
        if told.is_error:
            return read_error(told)
        if moved := re.fullmatch(IN_BACKGROUND, told.text, re.DOTALL):
            self.jobs[moved["job"]] = moved["file"]
            return Result("still-running", told.text, moved["output"] or "", job=moved["job"])
        if saved := re.fullmatch(SAVED, told.text, re.DOTALL):
            return Result("exited", told.text, saved[2], full_output_path=saved[1])
        return Result("exited", told.text, "" if told.text == NO_OUTPUT else told.text)

    def poll(self, job: str) -> Result:
        told = self.call("Read", file_path=self.jobs[job])
        if told.is_error and re.search(TOO_LARGE_TO_READ, told.text):
            told = self.call("Read", file_path=self.jobs[job], limit=LINES_OF_A_LARGE_FILE)
        if told.is_error and "File does not exist" in told.text:
            return Result("refused", told.text)
        numbered = "" if told.text == EMPTY_FILE else matched(r"1\t.*", told)[0]
        text = re.sub(r"(?m)^\d+\t", "", numbered)
        if not (end := re.fullmatch(r"(.*)\n\[(?:killed|exited with code (\d+))\]\n", text, re.DOTALL)):
            return Result("still-running", told.text, text, job=job)
        return Result("exited" if end[2] else "stopped", told.text, end[1], int(end[2]) if end[2] else None)

    def stop(self, job: str) -> Result:
        told = self.call("TaskStop", task_id=job)
        if told.is_error and re.search("No task found|is not running", told.text):
            return Result("refused", told.text)
        matched(r'\{"message":"Successfully stopped task: .*', told)
        return Result("stopped", told.text)


def read_error(told: Told) -> Result:
    if ended := re.fullmatch(r"Exit code (\d+)(?:\n(.*))?", told.text, re.DOTALL):
        output, notices = re.subn(TIMED_OUT, "", ended[2] or "")
        return Result("timed-out" if notices else "exited", told.text, output, int(ended[1]), failed=True)
    if re.search(DECLINED, told.text):
        return Result("refused", told.text, failed=True, spawned=False)
    raise UnknownResult(told.text)
