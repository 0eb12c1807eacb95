import glob
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from shellproof.adapters.loading import load_adapter
from shellproof.api import Lab
from shellproof.cli import options
from shellproof.cli.debug import debugger_if
from shellproof.cli.follow import Follower
from shellproof.cli.progress import Progress, show_comparison, show_fixed
from shellproof.cli.terminal import announce, say
from shellproof.errors import InputError
from shellproof.files.access import check_not_overwriting, check_writable_file, write_output
from shellproof.shell.fixtures.loading import select_fixtures
from shellproof.shell.fixtures.profiles import profile_from_flags
from shellproof.shell.report.documents import run_document
from shellproof.shell.results.baselines import Baselines
from shellproof.shell.verdicts.result import NOTHING_JUDGED, exit_status, nothing_judged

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


def _check_outputs(junit: Path | None, summary: Path | None, baselines: list[Path], inputs: list[Path]) -> None:
    taken = {path.resolve() for path in baselines}
    for path in filter(None, (junit, summary)):
        check_writable_file(path, append=path is summary)
        check_not_overwriting(path, inputs)
        # A device such as /dev/stdout can take both.
        if path.resolve() in taken and (path.is_file() or not path.exists()):
            raise InputError(f"Can't write {path}: this command has another use for that file. Name another.")
        taken.add(path.resolve())


def _files_read(fixtures: list[str], adapters: list[str], others: list[str]) -> list[Path]:
    named = [Path(name) for each in fixtures for name in (each, *glob.glob(each))]
    in_folders = [path for folder in named if folder.is_dir() for path in folder.rglob("*.y*ml")]
    folders = [load_adapter(spec).folder for spec in adapters]
    code = [path for folder in folders for pattern in ("*.py", "*.yaml") for path in folder.glob(pattern)]
    return [*named, *in_folders, *code, *map(Path, others)]


@app.command(cls=_Run)
def run(
    adapter: Annotated[
        list[str] | None, typer.Option("--adapter", "-a", help=f"{options.ADAPTER_HELP} May be repeated.")
    ] = None,
    fixtures: Annotated[list[str] | None, typer.Argument(help="Names, globs or YAML files. Default: a level.")] = None,
    level: Annotated[
        Literal["core", "extended", "strict", "all"] | None,
        typer.Option(help="A level includes those before it. Default: core, when no fixture is named."),
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(help="Leave out the fixtures that match. May be repeated.", metavar="GLOB")
    ] = None,
    failed: Annotated[
        Path | None, typer.Option(help="Run only what failed there, and say what is fixed.", metavar="RESULTS")
    ] = None,
    reuse: Annotated[
        Path | None, typer.Option(help="Take the results from there whose inputs are unchanged.", metavar="FOLDER")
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
    workspace: options.WorkspaceOption = None,
) -> None:
    """Run fixtures on harnesses, and write a bundle and a report for each.

    Exit status 2 also means that every fixture is unsupported, so that nothing was judged.
    """
    adapter = adapter or []
    if not adapter and (failed is None or baseline is not None or update_baseline):
        raise InputError("Missing option '--adapter' / '-a'. `shellproof list adapters` shows them all.")
    machine = profile_from_flags(profile, shell, package, env, home)
    if debug and (baseline is not None or update_baseline):
        raise InputError("--debug stops at the first failure, so its results can't be held against a baseline.")
    debugger = debugger_if(debug)
    stream = sys.stderr if json else sys.stdout
    sink = baselines = comparison = None
    if follow:
        sink = Follower(stream)
    if baseline is not None or update_baseline:
        chosen = list(map(load_adapter, adapter))
        file = Path(baseline) if baseline else None
        baselines = Baselines(file, chosen, update_baseline, select_fixtures(fixtures or (), level))
    if junit or summary:
        others = [str(each) for each in (profile, from_source) if each] + [e.partition("=")[2] for e in home or ()]
        _check_outputs(
            junit, summary, baselines.files if baselines else [], _files_read(fixtures or [], adapter, others)
        )

    progress: Progress | None = None

    def start(waiting: int, kept: int) -> None:
        nonlocal progress
        progress = Progress(waiting, stream, kept, resumed=resume)

    with Lab(out=out, sandbox=sandbox, sink=sink, announce=announce, scheduler=scheduler, debugger=debugger) as lab:
        try:
            results = lab.run(
                fixtures or (),
                adapter,
                level=level,
                repeat=repeat,
                jobs=jobs,
                source=from_source,
                workspace=workspace,
                exclude=exclude or (),
                failed=failed,
                reuse=reuse,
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
        # A shard is dealt its jobs in turn, so it may get none to judge in a run that is sound.
        idle_shard = ""
        if failed and not progress:
            idle_shard = f"Nothing to run: none of the chosen fixtures failed in {failed}."
        elif shard and not results:
            idle_shard = f"Shard {shard} is empty: the run has fewer jobs than shards."
        elif shard and nothing_judged(results) and lab.whole_run_judges:
            idle_shard = f"Shard {shard} judged nothing: its fixtures are unsupported. Other shards have the rest."
    if progress:
        progress.sum_up(results, lab.out)
    if failed and results:
        show_fixed(results, stream)
    if nothing_judged(results):
        say(idle_shard or NOTHING_JUDGED, stream)

    try:
        if baselines:
            for path in baselines.update(results) if update_baseline else ():
                announce(f"Wrote {path}")
            comparison = baselines.compare(results, judged_elsewhere=bool(idle_shard))
            show_comparison(comparison, stream)
    finally:
        # Before any other file: on a full disk, this may be the only record of the errors.
        if json:
            print(run_document(results, comparison))
    # These load Jinja, which a run otherwise does while its first container starts.
    if junit:
        from shellproof.shell.report.junit import render_junit

        write_output(junit, render_junit(results, comparison, idle_shard=idle_shard))
    if summary:
        from shellproof.shell.report.summary import render_summary

        write_output(summary, render_summary(results, comparison, idle_shard=idle_shard) + "\n", append=True)
    raise typer.Exit(comparison.exit_status if comparison else 0 if idle_shard else exit_status(results))
