from pathlib import Path
from typing import Annotated, Literal

import typer

from shellproof.report.documents import run_document
from shellproof.store.bundle import find_bundles
from shellproof.suite.verify import verify_bundle

app = typer.Typer()


@app.command()
def report(
    path: Annotated[Path, typer.Argument(help="A bundle, or a folder of them.")],
    format: Annotated[Literal["md", "json"], typer.Option()] = "md",
) -> None:
    """Draw a report from saved bundles."""
    from shellproof.report.markdown import render_markdown

    bundles = map(verify_bundle, find_bundles(path))
    if format == "json":
        print(run_document(bundle.result for bundle in bundles))
    else:
        print("\n".join(map(render_markdown, bundles)), end="")
