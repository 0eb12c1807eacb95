import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from shellproof.adapters.loading import load_adapter
from shellproof.cli import options
from shellproof.cli.terminal import announce, say
from shellproof.errors import InputError
from shellproof.sandbox.choice import Installer
from shellproof.shell.discover import discovery
from shellproof.shell.discover.draft import draft_text, save

app = typer.Typer()


@app.command()
def discover(
    adapter: Annotated[str, typer.Option("--adapter", "-a", help=options.ADAPTER_HELP)],
    write: Annotated[bool, typer.Option("--write", help="Save what differs in the adapter's adapter.yaml.")] = False,
    as_json: options.JsonOption = False,
    out: Annotated[Path | None, typer.Option(help="Keep the experiments' bundles in this folder.")] = None,
    sandbox: options.SandboxOption = "auto",
) -> None:
    """Find out by experiment what a harness does. The status is 1 if that differs from its adapter.yaml."""
    chosen = load_adapter(adapter, draft=True)
    if write and (chosen.mode or chosen.version):
        raise InputError("--write saves the declaration of the pinned version with no mode, so name neither.")
    with tempfile.TemporaryDirectory(prefix="shellproof-") as scratch:
        found = discovery.discover(chosen, Installer(sandbox, announce), out or Path(scratch), announce)
    say(json.dumps(found.as_json(), indent=2) if as_json else draft_text(found))
    if not found.differs:
        announce(f"{chosen.label} {found.version} does what its adapter.yaml declares.")
        return
    announce(f"{chosen.label} {found.version} differs from its adapter.yaml in: {', '.join(found.differs)}.")
    if write:
        save(found)
    announce("Saved in adapter.yaml." if write else "--write saves these lines.")
    raise typer.Exit(1)
