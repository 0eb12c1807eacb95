"""Recognises, in a verifier's output, that it couldn't run at all."""

import re

# A word where bash expects a program: at the start of a command, after any keywords and variables.
_PROGRAM = r"(?m)(?:^|[;&|({`])\s*(?:(?:if|then|else|do|time|!|\w+=\S*)\s+)*([\w.+-]+)(?![\w.+/=-])"
_NO_PROGRAM = re.compile(
    r"(?m)(?:^\S+ (?:line )?\d+|^make(?:\[\d+\])?|^(?:/usr/bin/)?env|^timeout: failed to run command):? "
    r"\W?([\w.+-]+)\W?: (?:command not found|not found|No such file or directory)$"
)
_NO_MODULE = re.compile(r"(?m)(?:: |^)No module named '?(\w+)'?$|Cannot find (?:module|package) '([\w@][\w@/.-]*)'")
_BAD_SCRIPT = re.compile(
    r"(?m)^.*(?:/verify/[\w./-]+'?(?:: (?:\[Errno 2\] )?No such file|: Permission denied"
    r"|: (?:line )?\d+: [Ss]yntax error)"
    r"|(?:cannot open|not found:|Cannot find module) '?/verify/"
    r"|(?:pytest|__main__\.py): error: unrecognized arguments: --"
    r"|File \"/verify/[^\"]+\", line \d+\n.*\n.*\n(?:E +)?(?:Syntax|Indentation)Error|^bash: -c: line \d+: ).*"
)
# No task asks an agent to write these.
_TOOLS = """bats bundle c8 cargo cc clang cmake coverage ctest dotnet g++ gcc go gradle hypothesis java javac jest
    make mocha mvn mypy node nose2 nox npm npx perl php pip pnpm pytest pytest_asyncio pytest_cov python
    rake rspec ruby ruff rustc swift tox tsc uv uvx vitest yarn"""


def lacks(command: str, output: bytes) -> dict[str, bool]:
    """What the output says is missing or broken, each with whether that can't be the agent's to provide.

    The agent's code can print these messages too, so a run without that code must confirm them.
    """
    text, tools = re.sub(r"\x1b\[[\d;]*m", "", output.decode(errors="replace")), _TOOLS.split()
    # A command that sets its own PATH may be looking for a program that the agent should have made.
    started = [] if re.search(r"\bPATH\+?=", command) else re.findall(_PROGRAM, command)
    lines = "\n".join(line[:1000] for line in text.splitlines())
    found = {f"its image has no program {name}": name in tools + started for name in _NO_PROGRAM.findall(lines)}
    found |= {f"its image has no module {name}": name in tools for name in map("".join, _NO_MODULE.findall(lines))}
    return found | {each.splitlines()[0].strip()[:200]: True for each in _BAD_SCRIPT.findall(lines)}
