import sys
from pathlib import Path
from typing import Annotated

import typer

from shellproof.cli.progress import show_result
from shellproof.cli.terminal import say
from shellproof.shell.results.bundle import find_bundles
from shellproof.shell.results.verify import verify_bundle

app = typer.Typer()


@app.command()
def verify(bundle: Annotated[Path, typer.Argument(help="A bundle, or a folder of them.")]) -> None:
    """Check a bundle's checksums and judge its history again, without Docker.

    Exit status 0 means that the bundle is sound, whatever its verdict; 2 means that it isn't.
    """
    for path in find_bundles(bundle):
        show_result(verify_bundle(path).result, sys.stdout)
    say("Verified: the checksums hold, and the history leads to the saved verdict.")
