"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

ADAPTER_HELP = "NAME, NAME@VERSION, NAME+MODE[+MODE], or the path of an adapter folder."

AdaptersOption = Annotated[list[str], typer.Option("--adapter", "-a", help=f"{ADAPTER_HELP} May be repeated.")]
SandboxOption = Annotated[
    Literal["auto", "docker", "local"],
    typer.Option(help="local is unisolated. With no engine, auto uses it only for shipped fixtures and libraries."),
]
OutOption = Annotated[
    Path | None, typer.Option(help="Where bundles and reports go. Default: a new folder in results/.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document; progress goes to stderr.")]
FollowOption = Annotated[bool, typer.Option("--follow", help="Show commands, output and processes as they happen.")]
WorkspaceOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Run in a copy of this project, without the files that git ignores.")
]
SourceOption = Annotated[
    Path | None,
    typer.Option("--from-source", help="A checkout, wheel or npm tarball to test in place of the published package."),
]

_MACHINE = "The user's machine"
ProfileOption = Annotated[
    str | None,
    typer.Option(metavar="FILE|NAME", help="A profile file, or the shipped `developer`.", rich_help_panel=_MACHINE),
]
ShellOption = Annotated[
    Literal["bash", "zsh", "fish", "dash"] | None, typer.Option(help="The login shell.", rich_help_panel=_MACHINE)
]
PackageOption = Annotated[
    list[str] | None, typer.Option(metavar="DEB", help="A Debian package. May be repeated.", rich_help_panel=_MACHINE)
]
EnvOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="A variable for the harness. May be repeated.", rich_help_panel=_MACHINE),
]
HomeOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PATH=FILE", help="Put FILE at ~/PATH in the sandbox. May be repeated.", rich_help_panel=_MACHINE
    ),
]
DebugOption = Annotated[
    bool, typer.Option("--debug", help="Stop at the first failed check, or a probe's end, and open a shell there.")
]
