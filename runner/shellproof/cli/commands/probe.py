import sys
from pathlib import Path
from typing import Annotated

import typer

from shellproof.api import Lab, Probe
from shellproof.cli import options
from shellproof.cli.follow import Follower
from shellproof.cli.terminal import announce, complain, paint, say, write
from shellproof.load.profiles import profile_from_flags
from shellproof.model.errors import InputError
from shellproof.model.result import exit_status
from shellproof.report.documents import probe_document
from shellproof.report.escape import one_line, shorten
from shellproof.report.processes import leak_summary, process_tree
from shellproof.suite.probe import DEFAULT_TIMEOUT, MAX_COMMANDS, check_save_target, parse_timeout, save_fixture

app = typer.Typer()


@app.command()
def probe(
    commands: Annotated[
        list[str] | None, typer.Argument(help="Shell commands, each one quoted. They run in order.")
    ] = None,
    adapter: Annotated[
        str | None, typer.Option("--adapter", "-a", help="NAME, NAME@VERSION or a folder. With --from-run: its agent.")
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
    save: Annotated[Path | None, typer.Option(help="Also write the probe as a fixture to edit.")] = None,
    sandbox: options.SandboxOption = "auto",
    from_source: options.SourceOption = None,
    follow: options.FollowOption = False,
    out: options.OutOption = None,
    json: options.JsonOption = False,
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
    """Run your own commands through a harness, and compare what it says with what the host sees."""
    files = None
    if from_run:
        # It loads the code of task runs, which no other probe needs.
        from shellproof.tasks.probe_input import read_probe_input

        if commands:
            raise InputError("Give commands or --from-run, not both.")
        taken = read_probe_input(from_run, MAX_COMMANDS)
        commands, files, adapter = taken.commands, taken.files, adapter or taken.adapter
        # A model wrote these commands, so they must not fall back to running on this machine.
        sandbox = "docker" if sandbox == "auto" else sandbox
        announce(" ".join(taken.notes))
    if not commands or not adapter:
        raise InputError("Name an adapter with -a." if commands else "Give a command, or --from-run.")
    machine = profile_from_flags(profile, shell, package, env, home)
    seconds = parse_timeout(timeout)
    if save:
        check_save_target(save)
    sink = Follower(sys.stderr if json else sys.stdout) if follow else None
    lab = Lab(out=out, sandbox=sandbox, sink=sink, announce=announce)
    found = lab.probe(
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
        print(probe_document(found))
    else:
        _show(found, len(commands))
    if found.result.verdict == "error":
        complain(found.result.reason)
    elif save:
        save_fixture(save, found, commands, seconds)
        announce(f"Saved a fixture to edit. Run it with: shellproof run {save} -a {adapter}")
    raise typer.Exit(exit_status([found.result]))


def _show(found: Probe, asked: int) -> None:
    result = found.result
    for step in found.steps:
        write(paint(f"$ {one_line(step.command)}", "bold", sys.stdout), sys.stdout)
        status = "" if step.exit_code is None else f", exit code {step.exit_code}"
        said = "nothing: it hung" if step.outcome == "hung" else f"{step.outcome}{status}"
        say(f"  harness said: {said} ({step.seconds:.2f} s)")
        for line in shorten(step.raw, 1200).rstrip("\n").split("\n")[:40] if step.raw else ():
            say(f"    | {line}")
        say(f"  host saw:     {step.processes_seen} process(es) start; {len(step.alive_after)} alive at the answer")
    if not found.steps and result.verdict == "fail":
        say(f"FAIL {one_line(result.reason)}")
    if len(found.steps) < asked:
        say(f"{asked - len(found.steps)} command(s) didn't run.")
    if result.after_steps is not None:
        say(f"\nSurvivors after the last command:{'' if found.survivors else ' none'}")
        for line in process_tree(found.survivors):
            say(f"  {line}")
        say(f"Open ports: {', '.join(f'{each.address}:{each.port}' for each in found.listeners) or 'none'}")
    for note in found.notes:
        say(f"Note: {note}")
    where = "local: unisolated" if result.sandbox == "local" else "docker"
    say(f"\n{result.adapter} {result.version} ({where}) left: {leak_summary(result)}")
    say(f"The lab left {'nothing' if result.lab_clean else 'SOMETHING'}: {result.lab_cleanup}")
    say(f"report: {result.report}\nbundle: {result.bundle}")
