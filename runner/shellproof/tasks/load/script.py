"""The model script: what a scripted model says, turn by turn, to any agent."""

import base64
import json
import posixpath
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from shellproof.adapters.task import ShellTool
from shellproof.files.types import Strict
from shellproof.files.yaml_file import YamlFile
from shellproof.tasks.load.agent_type import fill

# Agents pass a command to their shell as one argument, which Linux limits to 128 KB. Base64 adds a third.
MAX_WRITE_BYTES = 64 * 1024
MAX_SCRIPT_BYTES = 3 * 1024 * 1024


class Write(Strict, frozen=True, kw_only=True):
    path: Annotated[str, Meta(min_length=1)]
    content: str | None = None
    source: str | None = field(default=None, name="from")


class ScriptTurn(Strict, frozen=True, kw_only=True):
    say: str = ""
    run: str | None = None
    write: Write | None = None
    tool: str | None = None
    input: dict[str, Any] = {}


class ScriptFile(Strict, frozen=True, kw_only=True):
    format: Literal[1] = 1
    turns: Annotated[tuple[ScriptTurn, ...], Meta(min_length=1)]


def load_script(path: Path, shell: ShellTool) -> list[dict[str, Any]]:
    """Each turn as text and at most one call of a tool that this agent has."""
    document = YamlFile(path)
    turns, size = [], 0
    for index, turn in enumerate(document.load(ScriptFile).turns):
        where = ("turns", index)
        actions = [name for name in ("run", "write", "tool") if getattr(turn, name)]
        if len(actions) > 1 or not (actions or turn.say):
            raise document.error(where, "a turn takes one of `run`, `write` and `tool`, or `say`, or both")
        if turn.input and not turn.tool:
            raise document.error((*where, "input"), "`input` needs a `tool`")
        command = _writing_command(turn.write, document, index) if turn.write else turn.run
        tool, given = (shell.name, fill(shell.input, {"command": command})) if command else (turn.tool, turn.input)
        # YAML reads `2026-01-01` as a date, which JSON lacks.
        encoded = json.dumps({"say": turn.say, "tool": tool, "input": given}, default=str)
        if (size := size + len(encoded)) > MAX_SCRIPT_BYTES:
            raise document.error(where, f"with its files, the script is over {MAX_SCRIPT_BYTES >> 20} MB")
        turns.append(json.loads(encoded))
    return turns


def _writing_command(write: Write, document: YamlFile, index: int) -> str:
    where = ("turns", index, "write")
    if (write.content is None) == (write.source is None):
        raise document.error(where, "`write` takes either `content` or `from`")
    data = (write.content or "").encode()
    if write.source is not None:
        try:
            with (Path(document.name).parent / write.source).open("rb") as file:
                data = file.read(MAX_WRITE_BYTES + 1)
        except OSError as error:
            raise document.error((*where, "from"), f"can't read {write.source}: {error.strerror}") from None
    if len(data) > MAX_WRITE_BYTES:
        raise document.error(where, f"a turn writes at most {MAX_WRITE_BYTES // 1024} KB")
    folder = posixpath.dirname(write.path)
    making = f"mkdir -p -- {_quoted(folder)} && " if folder else ""
    return f"{making}printf %s '{base64.b64encode(data).decode()}' | base64 -d > {_quoted(write.path)}"


def _quoted(path: str) -> str:
    return "~/" + shlex.quote(path[2:]) if path == "~" or path.startswith("~/") else shlex.quote(path)
