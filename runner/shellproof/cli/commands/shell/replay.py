import sys
from pathlib import Path
from typing import Annotated

import typer

from shellproof.cli import options
from shellproof.cli.debug import debugger_if
from shellproof.cli.progress import INDENT, show_result
from shellproof.cli.terminal import announce, say
from shellproof.errors import InputError
from shellproof.files.access import check_writable_folder
from shellproof.files.escape import one_line
from shellproof.shell.fixtures.profiles import split_pair
from shellproof.shell.report.documents import run_document
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.run.replay import differences, replay_job
from shellproof.shell.run.schedule import schedule
from shellproof.shell.run.suite import new_results_folder, run_suite
from shellproof.shell.verdicts.result import exit_status

app = typer.Typer()


@app.command()
def replay(
    bundle: Annotated[Path, typer.Argument(help="A bundle, which may be anyone's.")],
    adapter: Annotated[
        str | None, typer.Option("--adapter", "-a", help="Use this adapter: one that isn't shipped, or NAME@VERSION.")
    ] = None,
    from_source: options.SourceOption = None,
    secret: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A credential that the bundle lacks. May be repeated."),
    ] = None,
    out: options.OutOption = None,
    json: options.JsonOption = False,
    debug: options.DebugOption = False,
    workspace: options.WorkspaceOption = None,
) -> None:
    """Run a bundle's fixture again, on the same harness version and in a container, and compare the verdicts.

    The exit status is the new run's, as with `run`: a failure that repeats gives 1.
    """

    debugger = debugger_if(debug)
    stream = sys.stderr if json else sys.stdout
    if bundle.is_dir():
        raise InputError(f"{bundle}: this is a folder. Name one bundle (.tar.gz).")
    credentials = dict(split_pair(text, "--secret", "NAME=VALUE") for text in secret or ())
    saved = verify_bundle(bundle)
    check_writable_folder(out := out or new_results_folder())
    job = replay_job(saved, adapter, from_source, announce, debug, credentials, workspace)
    (now,) = run_suite(schedule([job], None), out, debugger=debugger)
    then = saved.result
    show_result(now, stream)
    repeats = now.verdict == then.verdict
    if now.verdict == "error" and not repeats:
        say(f"\nThe replay reached no verdict, so it says nothing about the bundle's `{then.verdict}`.", stream)
    else:
        sentence = "repeats" if repeats else "does NOT repeat"
        say(f"\nThe verdict {sentence}: {then.verdict} in the bundle, {now.verdict} now.", stream)
        # A run that stopped at its first failure has nothing to say about the later checks.
        for line in differences(then, now) if not (debug and now.verdict == "fail") else ():
            say(INDENT + one_line(line), stream)
    if (then.adapter, then.version, then.sandbox) != (now.adapter, now.version, now.sandbox):
        say(one_line(f"The bundle ran on {then.adapter} {then.version}, in the {then.sandbox} sandbox."), stream)
    if json:
        print(run_document([now], repeats=repeats, original=then))
    raise typer.Exit(exit_status([now]))
