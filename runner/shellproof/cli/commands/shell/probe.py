import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shellproof.api import Lab
from shellproof.cli import options
from shellproof.cli.debug import debugger_if
from shellproof.cli.follow import Follower
from shellproof.cli.probe_output import show_probe, show_side_by_side
from shellproof.cli.terminal import announce, complain
from shellproof.errors import InputError
from shellproof.files.escape import one_line
from shellproof.shell.fixtures.profiles import profile_from_flags
from shellproof.shell.probes.program import DEFAULT_TIMEOUT, MAX_COMMANDS, parse_timeout
from shellproof.shell.report.documents import probe_document, probes_document
from shellproof.shell.results.bundle import read_bundle
from shellproof.shell.results.fixture_files import check_save_target, save_fixture
from shellproof.shell.verdicts.result import exit_status

if TYPE_CHECKING:
    from shellproof.shell.logs.reading import SessionLog

app = typer.Typer()


@app.command()
def probe(
    commands: Annotated[
        list[str] | None, typer.Argument(help="Shell commands, each one quoted. They run in order.")
    ] = None,
    adapter: Annotated[
        list[str] | None,
        typer.Option(
            "--adapter",
            "-a",
            help="NAME, NAME@VERSION or a folder. May be repeated. Default: the agent of a log or a run.",
        ),
    ] = None,
    from_run: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take the commands from the shell calls of this task run.")
    ] = None,
    timeout: Annotated[
        str | None,
        typer.Option(
            metavar="S|default",
            help=f"The seconds that a command gets: {DEFAULT_TIMEOUT:g}, or a log's own. `default` sends none.",
        ),
    ] = None,
    from_log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the shell calls from an agent's own session log.")
    ] = None,
    workspace: options.WorkspaceOption = None,
    shrink: Annotated[
        bool, typer.Option("--shrink", help="Cut a failing probe down to the least that fails in the same way.")
    ] = False,
    save: Annotated[Path | None, typer.Option(help="Also write the probe as a fixture, with its checks.")] = None,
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
    """Run your own commands through a harness, and judge it by the plain shell and by what the host sees.

    With several adapters, the results stand side by side. The exit status is 1 when a probe fails.
    """
    debugger = debugger_if(debug)
    if sum(map(bool, (commands, from_run, from_log))) != 1:
        raise InputError("Give commands, or --from-log, or --from-run, and only one of these.")
    machine = profile_from_flags(profile, shell, package, env, home)
    seconds = None if timeout is None else parse_timeout(timeout)
    if save:
        check_save_target(save)
    sink = Follower(sys.stderr if json else sys.stdout) if follow else None
    lab = Lab(out=out, sandbox=sandbox, sink=sink, announce=announce, debugger=debugger)
    shared: dict[str, Any] = {"source": from_source, "profile": machine, "workspace": workspace, "shrink": shrink}
    if from_log:
        if parallel or cancel_after:
            raise InputError(
                "A log says itself how its calls were sent, so it can't go with --parallel or --cancel-after."
            )
        log, commands = _read_log(from_log, workspace)
        probes = lab.probe_log(log, adapter or (), timeout=seconds, **shared)
    else:
        if from_run:
            # It loads the code of task runs, which no other probe needs.
            from shellproof.tasks.report.probe_input import read_probe_input

            taken = read_probe_input(from_run, MAX_COMMANDS)
            commands, adapter = taken.commands, adapter or ([taken.adapter] if taken.adapter else None)
            shared["files"] = taken.files
            announce(" ".join(taken.notes))
        if not commands or not adapter:
            raise InputError("Name an adapter with -a.")
        seconds = DEFAULT_TIMEOUT if seconds is None else seconds
        probes = lab.probe_each(
            commands, adapter, timeout=seconds, parallel=parallel, cancel_after=cancel_after, **shared
        )
    if json:
        print(probes_document(probes) if len(adapter or ()) > 1 else probe_document(probes[0]))
    elif len(probes) > 1:
        show_side_by_side(probes, commands, parallel)
    else:
        show_probe(probes[0], commands, parallel)
    for result in (each.result for each in probes if each.result.verdict in ("error", "unsupported")):
        complain(f"{result.adapter}: " * (len(probes) > 1) + result.reason)
    if save and (first := probes[0]).result.verdict != "error":
        save_fixture(save, read_bundle(Path(first.shrunk.result.bundle if first.shrunk else first.bundle)).fixture)
        announce(
            f"Saved a fixture to edit. Run it with: shellproof run {save} -a {(adapter or [first.result.adapter])[0]}"
        )
    raise typer.Exit(exit_status(each.result for each in probes))


def _read_log(path: Path, workspace: Path | None) -> tuple["SessionLog", list[str]]:
    """Also shows what will run."""
    from shellproof.shell.logs.reading import read_session_log
    from shellproof.shell.probes.logged import commands_of

    log = read_session_log(path)
    commands, left_out = commands_of(log), max(0, len(log.calls) - MAX_COMMANDS)
    announce(
        f"{path} is a log of {log.adapter} {log.version or '(no version named)'}. These calls will run, in a sandbox:"
    )
    for number, (call, command) in enumerate(zip(log.calls[left_out:], commands, strict=True), 1):
        how = "job" if call.background else "default" if call.timeout == "default" else f"{call.timeout:g} s"
        announce(f"{number:>4}  {how:>8}  {one_line(command, 200)}")
    notes = [*log.notes, *[f"The first {left_out} calls are left out: a probe takes {MAX_COMMANDS}."] * bool(left_out)]
    for note in (*notes, *["The working folder is empty. --workspace DIR copies your project in."] * (not workspace)):
        announce(note)
    return log, commands
