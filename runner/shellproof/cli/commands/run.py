import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from shellproof.api import Lab
from shellproof.cli import options
from shellproof.cli.progress import Progress, show_comparison
from shellproof.cli.terminal import announce, debugger_if
from shellproof.load.profiles import profile_from_flags
from shellproof.model.errors import InputError
from shellproof.model.result import exit_status
from shellproof.report.documents import run_document
from shellproof.store.files import check_writable_file, write_output

app = typer.Typer()

CI = "Continuous integration"


class _Run(TyperCommand):
    """Typer has no option whose value may be left out, so a bare `--baseline` gets an empty one here."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        pairs = zip(args, [*args[1:], "-"], strict=False)
        filled = ["--baseline=" if word == "--baseline" and after.startswith("-") else word for word, after in pairs]
        return super().parse_args(ctx, filled)


def _ci_option(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=CI)


@app.command(cls=_Run)
def run(
    adapter: options.AdaptersOption,
    fixtures: Annotated[list[str] | None, typer.Argument(help="Names, globs or YAML files. Default: a level.")] = None,
    level: Annotated[
        Literal["core", "extended", "strict", "all"] | None,
        typer.Option(help="A level includes those before it. Default: core, when no fixture is named."),
    ] = None,
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", min=1, max=64, help="How many run at once.")] = None,
    repeat: Annotated[int, typer.Option(min=1, max=1000, help="Run each fixture this often, and give rates.")] = 1,
    sandbox: options.SandboxOption = "auto",
    from_source: options.SourceOption = None,
    follow: options.FollowOption = False,
    out: options.OutOption = None,
    json: options.JsonOption = False,
    debug: options.DebugOption = False,
    resume: Annotated[bool, typer.Option("--resume", help="Run only what has no verdict in the folder yet.")] = False,
    baseline: Annotated[
        str | None,
        _ci_option(help="Fail only on what differs from these known failures. Alone: the adapter's.", metavar="[FILE]"),
    ] = None,
    update_baseline: Annotated[bool, _ci_option("--update-baseline", help="Rewrite the baseline.")] = False,
    junit: Annotated[Path | None, _ci_option(help="Write JUnit XML.", metavar="FILE")] = None,
    summary: Annotated[Path | None, _ci_option(help="Append a GitHub job summary.", metavar="FILE")] = None,
    shard: Annotated[str | None, _ci_option(help="Run one of N equal shares.", metavar="I/N")] = None,
    scheduler: Annotated[str | None, _ci_option(help="Run on this Dask cluster.", metavar="ADDRESS")] = None,
    profile: options.ProfileOption = None,
    shell: options.ShellOption = None,
    package: options.PackageOption = None,
    env: options.EnvOption = None,
    home: options.HomeOption = None,
) -> None:
    """Run fixtures on harnesses, and write a bundle and a report for each."""
    machine = profile_from_flags(profile, shell, package, env, home)
    if debug and (baseline is not None or update_baseline):
        raise InputError("--debug stops at the first failure, so its results can't be held against a baseline.")
    debugger = debugger_if(debug)
    stream = sys.stderr if json else sys.stdout
    sink = baselines = comparison = None
    if follow:
        from shellproof.cli.follow import Follower

        sink = Follower(stream)
    if baseline is not None or update_baseline:
        from shellproof.load.adapters import load_adapter
        from shellproof.suite.baselines import Baselines

        baselines = Baselines(Path(baseline) if baseline else None, list(map(load_adapter, adapter)), update_baseline)
    for path in filter(None, (junit, summary)):
        check_writable_file(path, append=path is summary)

    progress: Progress | None = None

    def start(waiting: int, kept: int) -> None:
        nonlocal progress
        progress = Progress(waiting, stream, kept)

    with Lab(out=out, sandbox=sandbox, sink=sink, announce=announce, scheduler=scheduler, debugger=debugger) as lab:
        try:
            results = lab.run(
                fixtures or (),
                adapter,
                level=level,
                repeat=repeat,
                jobs=jobs,
                source=from_source,
                shard=shard,
                resume=resume,
                profile=machine,
                on_start=start,
                on_result=lambda result: progress.show(result) if progress else None,
            )
        except KeyboardInterrupt:
            if progress:
                announce(f"Interrupted. The finished results are in {lab.out}; the same command with --resume goes on.")
            raise
    assert progress
    progress.sum_up(results, lab.out)

    try:
        if baselines:
            for path in baselines.update(results) if update_baseline else ():
                announce(f"Wrote {path}")
            comparison = baselines.compare(results)
            show_comparison(comparison, stream)
    finally:
        # Before any other file: on a full disk, this may be the only record of the errors.
        if json:
            print(run_document(results, comparison))
    if junit:
        from shellproof.report.junit import render_junit

        write_output(junit, render_junit(results, comparison))
    if summary:
        from shellproof.report.summary import render_summary

        write_output(summary, render_summary(results, comparison) + "\n", append=True)
    raise typer.Exit(comparison.exit_status if comparison else exit_status(results))
