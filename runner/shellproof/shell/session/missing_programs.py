"""Finds programs that a run needs and the sandbox lacks. Such a run tests nothing, so it must not pass."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping

from shellproof.errors import LabError
from shellproof.shell.history import Answered, LabFailed
from shellproof.shell.session.context import AttemptContext

PROGRAM_VARIABLES = ("SHELL", "EDITOR", "VISUAL", "PAGER", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_PAGER")
MAX_NAMES = 20
_NAME = r"([A-Za-z0-9_][\w.+-]{0,99})"
# How bash, dash, zsh, fish, env and git say it, in that order.
_NOT_FOUND = re.compile(
    rf"(?<!\S){_NAME}: command not found\s*$|: \d+: (?:eval: |exec: )?{_NAME}: not found\s*$|command not found: {_NAME}"
    rf"|fish: Unknown command: {_NAME}|env: .{_NAME}.: No such file|error: cannot run {_NAME}: No such file",
    re.MULTILINE,
)
# A command's first word, unless the shell would have to expand it or takes it for an assignment or a keyword.
_FIRST_WORD = re.compile(r"\s*([\w./+-]+)(?:\s|$)", re.ASCII)


def check_setup(context: AttemptContext, env: Mapping[str, str], home: Mapping[str, str]) -> None:
    """Checks the programs that the environment names, and those of the hooks and MCP servers in JSON settings.

    Raises:
        LabError: One of them isn't in the sandbox.
    """
    if context.capabilities.platform != "posix":
        return
    commands = [(f"${name}", env[name]) for name in PROGRAM_VARIABLES if name in env]
    for path, text in home.items():
        # A file that isn't plain JSON is left to the harness.
        with contextlib.suppress(ValueError, RecursionError):
            if path.endswith(".json"):
                commands += [
                    (f"~/{path}", each) for each in _commands_in(json.loads(text), "mcp" in path or "hook" in path)
                ]
    wanted = {word[1]: source for source, command in commands if (word := _FIRST_WORD.match(command))}
    # The image always has the default shell, and most runs name nothing else.
    if list(wanted) == ["/bin/bash"] and context.installed.sandbox == "docker":
        return
    for program in context.link.ask_supervisor("missing", programs=list(wanted), anywhere=False)["programs"]:
        raise LabError(f"{wanted[program]} names {program}, which the sandbox lacks. {_advice(context, program)}")


def check_answer(context: AttemptContext, answer: Answered) -> None:
    """Records a failure of the lab when a command's output names a program that really isn't there. Steps go on.

    A harness that loses a program which is there, or a function of the user's, is at fault, and the checks say so.
    """
    if context.capabilities.platform != "posix" or answer.step in context.outline.may_lack_a_program:
        return
    commands = "\n".join(context.outline.commands)
    said = [found for found in _NOT_FOUND.finditer(answer.output) if found[0].strip() not in commands]
    names = dict.fromkeys(found[found.lastindex or 0] for found in said[:MAX_NAMES])
    scripts = "\n".join((commands, *context.profile.home.values(), *context.outline.files.values()))
    if programs := [name for name in names if not _is_defined(name, scripts)]:
        for program in context.link.ask_supervisor("missing", programs=programs, anywhere=True)["programs"][:1]:
            message = f"Step {answer.step} needs the program {program}, which the sandbox lacks."
            context.recorder.record(LabFailed(message=f"{message} {_advice(context, program)}", steps_went_on=True))


def _commands_in(value: object, inside: bool) -> Iterator[str]:
    """Each `command` below a key that speaks of hooks or MCP."""
    if isinstance(value, list):
        for item in value:
            yield from _commands_in(item, inside)
    elif isinstance(value, dict):
        command = value.get("command")
        first = command[0] if isinstance(command, list) and command else command
        if inside and isinstance(first, str):
            yield first
        for key, item in value.items():
            yield from _commands_in(item, inside or bool(re.search("hook|mcp", key, re.IGNORECASE)))


def _is_defined(name: str, scripts: str) -> bool:
    """Whether the name is a shell function or an alias."""
    word = re.escape(name)
    return bool(re.search(rf"(?<![\w-]){word} ?\(\)|\b(function|alias) +{word}(?![\w-])", scripts))


def _advice(context: AttemptContext, program: str) -> str:
    if context.installed.sandbox == "local":
        return "Install it, or run in Docker with a profile."
    name = program.rpartition("/")[2]
    if name in ("zsh", "fish"):
        return f"Use --shell {name}, or `shell` in a profile."
    example = ", as in --package vim" if name in ("editor", "vi") else ""
    return f"Add its Debian package with --package{example}, or under `packages` in a profile."
