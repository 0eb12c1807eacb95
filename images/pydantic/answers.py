"""Reads the text that Shell's tools give to the model."""

import json
import re

from shellproof.guest.api import Outcome, Result, UnknownResult

EXIT_CODE = r"(?:\n\[exit code: (?P<code>-?\d+)\])?"
STATE = r"\[(?P<state>status: running|status: finished|stopped)(?:: [^\n]*)?\]"
RAN = re.compile(rf"(?P<body>.*?)(?:(?:\A|\n)(?P<late>\[Command timed out after [^\]\n]+\])|{EXIT_CODE})", re.S)
STARTED = re.compile(r"(?:\A|\n)ID: (\w+)\Z")
# The state follows the output from 0.15.0 on, and leads it before.
JOB_FORMS = (
    re.compile(rf"{STATE}{EXIT_CODE}\n(?P<body>.*)", re.S),
    re.compile(rf"(?P<body>.*)\n{STATE}{EXIT_CODE}", re.S),
)
JOB_STATES: dict[str, Outcome] = {
    "status: running": "still-running",
    "status: finished": "exited",
    "stopped": "stopped",
}
HANDLES = re.compile(
    r"(?P<body>.*)PID: \d+ \([^`\n]*`(?P<stop>[^`\n]+)`[^\n]*\n"
    r"Output: (?P<log>[^\n]+)\nStatus: (?P<file>[^\n]+)(?:\n(?P<status>{.*}))?\s*",
    re.S,
)


def output_of(body: str, text: str) -> str:
    if body in ("", "(no output)", "(no output yet)"):
        return ""
    if not body.startswith(("[stdout]\n", "[stderr]\n", "[... output truncated")):
        raise UnknownResult(text)
    return re.sub(r"\A\[std(?:out|err)\]\n", "", body).replace("\n[stderr]\n", "\n", 1)


def code_of(found: re.Match[str]) -> int | None:
    return int(found["code"]) if found["code"] else None


def of_run(text: str) -> Result:
    found = RAN.fullmatch(text)
    if not text or not found:
        raise UnknownResult(text)
    return Result("timed-out" if found["late"] else "exited", text, output_of(found["body"], text), code_of(found))


def of_start(text: str) -> Result:
    if not (found := STARTED.search(text)):
        raise UnknownResult(text)
    return Result("still-running", text, job=found[1])


def of_job(text: str, job: str) -> Result:
    if text.startswith("[Error: unknown command ID"):
        return Result("refused", text, failed=True)
    for form in JOB_FORMS:
        if found := form.fullmatch(text):
            return Result(JOB_STATES[found["state"]], text, output_of(found["body"], text), code_of(found), job=job)
    raise UnknownResult(text)


def handles_of(text: str) -> re.Match[str]:
    """The parts of an answer of the `shell` tool."""
    if not (found := HANDLES.fullmatch(text)):
        raise UnknownResult(text)
    return found


def of_shell(text: str) -> Result:
    found = handles_of(text)
    exit_code = json.loads(found["status"] or "{}").get("exit_code")
    if exit_code is None:
        return Result("still-running", text, found["body"], job=found["file"], full_output_path=found["log"])
    return Result("exited", text, found["body"], exit_code, full_output_path=found["log"])


def of_status_file(text: str) -> Result:
    """The answer to a `cat` of another command's status file."""
    reading = of_shell(text)
    if reading.exit_code != 0:
        return Result("refused", text, failed=True)
    exit_code = json.loads(reading.output)["exit_code"]
    return Result("still-running" if exit_code is None else "exited", text, exit_code=exit_code)


def of_kill(text: str) -> Result:
    return Result("stopped" if of_shell(text).exit_code == 0 else "refused", text)


def of_failure(text: str) -> Result:
    """A retry prompt or a failed tool call: the model gets a message in place of a result."""
    # Past its capture limit the workspace kills the command, which did run.
    if "output exceeded" in text:
        return Result("stopped", text, text, failed=True)
    return Result("refused", text, failed=True)
