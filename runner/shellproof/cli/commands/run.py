import sys
from typing import Annotated, Literal

import typer

from shellproof.api import Lab
from shellproof.cli import options
from shellproof.cli.follow import Follower
from shellproof.cli.progress import Progress
from shellproof.cli.terminal import announce
from shellproof.model.result import exit_status
from shellproof.report.documents import run_document

app = typer.Typer()


@app.command()
def run(
    adapter: options.AdaptersOption,
    fixtures: Annotated[list[str] | None, typer.Argument(help="Names, globs or YAML files. Default: a level.")] = None,
    level: Annotated[
        Literal["core", "extended", "strict", "all"] | None,
        typer.Option(help="A level includes those before it. Default: core, when no fixture is named."),
    ] = None,
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", min=1, max=64, help="How many run at once.")] = None,
    repeat: Annotated[int, typer.Option(min=1, max=1000, help="Run each fixture this many times.")] = 1,
    sandbox: options.SandboxOption = "auto",
    from_source: options.SourceOption = None,
    follow: options.FollowOption = False,
    out: options.OutOption = None,
    json: options.JsonOption = False,
) -> None:
    """Run fixtures on harnesses, and write a bundle and a report for each."""
    stream = sys.stderr if json else sys.stdout
    lab = Lab(out=out, sandbox=sandbox, sink=Follower(stream) if follow else None, announce=announce)
    planned = lab.plan(fixtures or (), adapter, level=level, repeat=repeat, source=from_source)
    progress = Progress(len(planned), stream)
    try:
        results = lab.run_jobs(planned, jobs, progress.show)
    except KeyboardInterrupt:
        announce(f"Interrupted. Every sandbox is removed, and the finished results are in {lab.out}")
        raise
    progress.sum_up(results, lab.out)
    if json:
        print(run_document(results))
    raise typer.Exit(exit_status(results))
