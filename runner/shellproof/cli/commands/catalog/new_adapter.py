import os
import re
import shlex
from pathlib import Path
from string import Template
from typing import Annotated, Literal

import typer

from shellproof.adapters.loading import shipped_adapter_folders
from shellproof.cli.terminal import say
from shellproof.errors import InputError
from shellproof.resources import PACKAGE

app = typer.Typer()

TEMPLATES = PACKAGE / "cli" / "templates"
# The files of common/ that each kind's stand-in imports.
SHARED = {"python": (), "cli": ("tool", "loop"), "acp": ("tool", "loop"), "mcp": ("tool",)}
KINDS = "python: a library. cli: an agent that takes a model's address. acp: an ACP agent. mcp: an MCP server."


@app.command("new-adapter")
def new_adapter(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it. No file there is replaced.")],
    kind: Annotated[Literal["python", "cli", "acp", "mcp"], typer.Option(help=KINDS)] = "python",
) -> None:
    """Write a working adapter for you to edit, to test a harness that shellproof doesn't ship."""
    name = name_for(folder)
    shared = [TEMPLATES / "common" / f"stand_in_{part}.py.txt" for part in SHARED[kind]]
    files = {
        folder / template.stem: Template(template.read_text(encoding="utf-8")).substitute(name=name)
        for template in [*sorted((TEMPLATES / kind).glob("*.txt")), *shared]
    }
    if taken := [path for path in files if os.path.lexists(path)]:
        raise InputError(f"{taken[0]} exists already. Nothing was written; name another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Can't write an adapter to {folder}: {error.strerror}") from None
    # A bare name could be taken for a shipped adapter, or for an option.
    place = shlex.quote(os.path.join(os.curdir, folder))
    say(f"Wrote {', '.join(path.name for path in files)} to {folder}. Try it:\n\n    shellproof run -a {place}\n")
    if kind == "python":
        say("Then call your harness in adapter.py. This finds out its capabilities:")
    else:
        say("Then put your package and its command into adapter.yaml. This finds out the rest:")
    say(f"\n    shellproof discover -a {place} --write")


def name_for(folder: Path) -> str:
    """A valid name that no shipped adapter has, so that results aren't mistaken for that one's."""
    name = re.sub(r"[^a-z0-9]+", "-", Path(os.path.abspath(folder)).name.lower()).strip("-")[:60]
    return f"my-{name or 'harness'}" if not name or name in shipped_adapter_folders() else name
