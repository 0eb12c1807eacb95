import os
import re
import shlex
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from shellproof.adapters.loading import shipped_adapter_folders
from shellproof.cli.terminal import say
from shellproof.errors import InputError
from shellproof.resources import PACKAGE

app = typer.Typer()

TEMPLATES = PACKAGE / "cli" / "templates" / "adapter"


@app.command("new-adapter")
def new_adapter(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it. No file there is replaced.")],
) -> None:
    """Write a working adapter for you to edit, to test a harness that shellproof doesn't ship."""
    name = name_for(folder)
    files = {
        folder / template.stem: Template(template.read_text(encoding="utf-8")).substitute(name=name)
        for template in sorted(TEMPLATES.glob("*.txt"))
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
    say("Then call your harness in adapter.py, and declare what it promises in adapter.yaml.")


def name_for(folder: Path) -> str:
    """A valid name that no shipped adapter has, so that results aren't mistaken for that one's."""
    name = re.sub(r"[^a-z0-9]+", "-", Path(os.path.abspath(folder)).name.lower()).strip("-")[:60]
    return f"my-{name or 'harness'}" if not name or name in shipped_adapter_folders() else name
