import sys
from pathlib import Path
from typing import Annotated

import typer

from shellproof.api import Lab
from shellproof.cli import options
from shellproof.cli.explore_output import ExploreProgress
from shellproof.cli.terminal import announce
from shellproof.errors import Interrupted
from shellproof.files.access import write_atomically
from shellproof.shell.explore.exploration import DEFAULT_MINUTES, explore_document

app = typer.Typer()


@app.command()
def explore(
    adapter: Annotated[
        list[str], typer.Option("--adapter", "-a", help="NAME, NAME@VERSION or a folder. May be repeated.")
    ],
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same programs. Default: a new one.")] = None,
    minutes: Annotated[
        float | None,
        typer.Option(help=f"How long to search each adapter: {DEFAULT_MINUTES}, or no limit with --programs."),
    ] = None,
    programs: Annotated[int | None, typer.Option(min=1, help="Stop after this many programs for each adapter.")] = None,
    baseline: Annotated[Path | None, typer.Option(help="The known failures. Default: the adapter's own.")] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run one of N shares of the programs. Needs --seed.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the programs on this Dask cluster.")
    ] = None,
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="How many programs run at once.")] = None,
    from_source: options.SourceOption = None,
    out: options.OutOption = None,
    json: options.JsonOption = False,
) -> None:
    """Generate programs, judge each as a probe, and shrink what fails into a fixture.

    It runs only in Docker. The exit status is 1 when a finding isn't known. Ctrl-C keeps what was found.
    """
    progress = ExploreProgress(sys.stderr if json else sys.stdout)
    with Lab(out=out, sandbox="docker", announce=announce, scheduler=scheduler) as lab:
        found = lab.explore(
            adapter,
            seed=seed,
            minutes=minutes,
            programs=programs,
            baseline=baseline,
            shard=shard,
            jobs=jobs,
            source=from_source,
            on_progress=progress.show,
        )
    document = explore_document(found)
    write_atomically(
        lab.out / f"explore-{found.seed}{'-' + shard.replace('/', 'of') if shard else ''}.json", document.encode()
    )
    progress.sum_up(found, lab.out)
    if json:
        print(document)
    if found.interrupted and not found.new:
        raise Interrupted("Interrupted.")
    raise typer.Exit(1 if found.new else 0 if all(counts.commands for counts in found.per_adapter) else 3)
