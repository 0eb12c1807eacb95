import sys
from pathlib import Path
from typing import Annotated

import typer

from shellproof.api import Lab
from shellproof.cli import options
from shellproof.cli.debug import debugger_if
from shellproof.cli.follow import Follower
from shellproof.cli.probe_output import show_probe, show_side_by_side
from shellproof.cli.terminal import announce, complain
from shellproof.errors import InputError
from shellproof.shell.fixtures.profiles import profile_from_flags
from shellproof.shell.probes.program import DEFAULT_TIMEOUT, MAX_COMMANDS, parse_timeout
from shellproof.shell.report.documents import probe_document, probes_document
from shellproof.shell.results.probe_to_fixture import check_save_target, save_fixture
from shellproof.shell.verdicts.result import exit_status

app = typer.Typer()


@app.command()
def probe(
    commands: Annotated[
        list[str] | None, typer.Argument(help="Shell commands, each one quoted. They run in order.")
    ] = None,
    adapter: Annotated[
        list[str] | None,
        typer.Option(
            "--adapter", "-a", help="NAME, NAME@VERSION or a folder. May be repeated. With --from-run: its agent."
        ),
    ] = None,
    from_run: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take the commands from the shell calls of this task run.")
    ] = None,
    timeout: Annotated[
        str,
        typer.Option(
            metavar="S|default", help="The seconds that the harness gets; `default` leaves it to the harness."
        ),
    ] = f"{DEFAULT_TIMEOUT:g}",
    save: Annotated[
        Path | None, typer.Option(help="Also write the probe as a fixture to edit, by the first adapter's answers.")
    ] = None,
    sandbox: options.SandboxOption = "auto",
    from_source: options.SourceOption = None,
    follow: options.FollowOption = False,
    out: options.OutOption = None,
    json: options.JsonOption = False,
    debug: options.DebugOption = False,
    parallel: Annotated[bool, typer.Option("--parallel", help="Send all the commands at once.")] = False,
    cancel_after: Annotated[
        float | None, typer.Option(metavar="S", help="Cancel a command that still runs after this many seconds.")
    ] = None,
    profile: options.ProfileOption = None,
    shell: options.ShellOption = None,
    package: options.PackageOption = None,
    env: options.EnvOption = None,
    home: options.HomeOption = None,
) -> None:
    """Run your own commands through a harness, and compare what it says with what the host sees.

    With several adapters, the results stand side by side. `-a reference` is the plain shell's answer.
    """
    debugger = debugger_if(debug)
    files = None
    if from_run:
        # It loads the code of task runs, which no other probe needs.
        from shellproof.tasks.report.probe_input import read_probe_input

        if commands:
            raise InputError("Give commands or --from-run, not both.")
        taken = read_probe_input(from_run, MAX_COMMANDS)
        commands, files, adapter = taken.commands, taken.files, adapter or ([taken.adapter] if taken.adapter else None)
        announce(" ".join(taken.notes))
    if not commands or not adapter:
        raise InputError("Name an adapter with -a." if commands else "Give a command, or --from-run.")
    machine = profile_from_flags(profile, shell, package, env, home)
    seconds = parse_timeout(timeout)
    if save:
        check_save_target(save)
    sink = Follower(sys.stderr if json else sys.stdout) if follow else None
    lab = Lab(out=out, sandbox=sandbox, sink=sink, announce=announce, debugger=debugger)
    probes = lab.probe_each(
        commands,
        adapter,
        timeout=seconds,
        source=from_source,
        profile=machine,
        parallel=parallel,
        cancel_after=cancel_after,
        files=files,
    )
    if json:
        print(probes_document(probes) if len(adapter) > 1 else probe_document(probes[0]))
    elif len(probes) > 1:
        show_side_by_side(probes, commands)
    else:
        show_probe(probes[0], commands)
    for result in (each.result for each in probes if each.result.verdict == "error"):
        complain(f"{result.adapter}: " * (len(probes) > 1) + result.reason)
    if save and probes[0].result.verdict != "error":
        save_fixture(save, probes[0], commands, seconds)
        announce(f"Saved a fixture to edit. Run it with: shellproof run {save} -a {adapter[0]}")
    raise typer.Exit(exit_status(each.result for each in probes))
