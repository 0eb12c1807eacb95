"""Finds the line of a command's output that explains why it failed, and says what to change."""

import re

# The most telling kind of line comes first. Of each kind, the last line of the output is taken.
_TELLING = (
    r"unrecognized arguments|Missing required plugins|Unknown config option",
    r"No matching distribution|requires a different Python|ResolutionImpossible|command not found"
    r"|^\[ERROR\] .*[Cc]ould not (?:be resolved|resolve dependencies)",
    r"^(?:E +)?[\w.]*(?:Error|Exception)(?: \[\w+\])?: (?!subprocess-exited|metadata-generation)",
    r"(?i)^(?:npm )?(?:error|err!|fatal|E:)(?! (?:A complete log|code|Failed to build|Failed building))"
    r"(?!: (?:subprocess-exited|metadata-generation|failed-wheel|Failed))|\berror:(?! subprocess-exited| metadata)"
    r"|^\[ERROR\] Failed|MISSING DEPENDENCY|ERR_PNPM",
)
_ADVICE = {
    r"unrecognized arguments|required plugins|Unknown config option": (
        "The project's pytest settings need a plugin: install it in commands.setup."
    ),
    r"No module named|Cannot find (?:module|package|dependency)|PackageNotFoundError|command not found": (
        "Install what is missing in commands.setup."
    ),
    r"[Cc]ould not (?:be resolved|resolve dependencies)": "Fetch Maven's plugins and dependencies in commands.setup.",
    r"requires a different Python": "Choose a version that fits with `python` in the case's file.",
    r"(?i)unable to detect version|Invalid version": "Give the project's version as `version_tag` in the case.",
    r"Network is unreachable|name resolution|ENOTFOUND|EAI_AGAIN": "Only commands.setup has a network.",
}


def telling_line(output: str) -> str:
    """The line that best explains a failure, or else the last line."""
    lines = [line.strip()[:500] for line in output.splitlines() if line.strip()]
    for pattern in _TELLING:
        if found := [line for line in lines if re.search(pattern, line)]:
            return re.sub(r"^E +", "", found[-1])
    return lines[-1] if lines else ""


def with_advice(line: str, otherwise: str = "") -> str:
    """The line, followed by what to change when that is known."""
    advice = next((text for pattern, text in _ADVICE.items() if re.search(pattern, line)), otherwise)
    return f"{line.rstrip('.:')}. {advice}" if advice else line


def explain_setup(log: str) -> str:
    """Explains a failed image build. The engine's own lines only repeat the command and its status."""
    status = re.search(r"non-zero code: (\d+)", log)
    output = re.sub(r"(?m)^(?:Step \d+/\d+ :|The command '/bin/sh).*$", "", log)
    line = telling_line(output) or f"it exited with status {status[1] if status else 'unknown'}"
    return with_advice(line, "Change commands.setup in the case's file.")
