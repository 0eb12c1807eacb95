"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

ADAPTER_HELP = "NAME, NAME@VERSION, NAME+MODE[+MODE], or the path of an adapter folder."

AdapterOption = Annotated[str, typer.Option("--adapter", "-a", help=ADAPTER_HELP)]
AdaptersOption = Annotated[list[str], typer.Option("--adapter", "-a", help=f"{ADAPTER_HELP} May be repeated.")]
SandboxOption = Annotated[
    Literal["auto", "docker", "local"],
    typer.Option(help="auto falls back to the unisolated local sandbox, for Python libraries alone."),
]
OutOption = Annotated[
    Path | None, typer.Option(help="Where bundles and reports go. Default: a new folder in results/.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document; progress goes to stderr.")]
FollowOption = Annotated[bool, typer.Option("--follow", help="Show commands, output and processes as they happen.")]
SourceOption = Annotated[
    Path | None,
    typer.Option("--from-source", help="A checkout, wheel or npm tarball to test in place of the published package."),
]
