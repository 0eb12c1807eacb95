"""The `shellproof` command: finds the subcommands, and turns failures into messages and exit statuses."""

import gc
import importlib
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

from shellproof.cli.streams import guard_standard_streams

HELP = """Test how coding agents run shell commands: timeouts, process cleanup, terminal output.

Exit status: 0 nothing failed; 1 a contract failed; 2 bad usage or input; 3 the lab itself failed."""
# Whoever pipes one of these into `head` would otherwise wonder why the prompt doesn't come back.
LONG_COMMANDS = ("run", "probe", "explore", "replay", "bisect", "task", "tests")
READER_LEFT = "Nothing reads stdout any more. shellproof goes on, saves its results, and exits with their status."


def main() -> None:
    # Start-up creates many objects and no garbage.
    gc.set_threshold(200_000)
    # Threads that wait on the engine would otherwise queue 5 ms behind a busy one after every system call.
    sys.setswitchinterval(0.001)
    # SIGINT too: a script's `&` leaves it ignored, and a run there must still stop when told to.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    # A closed terminal must clean up like Ctrl-C, unless `nohup` has asked us to ignore it.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    stdout = guard_standard_streams(READER_LEFT if "".join(sys.argv[1:2]) in LONG_COMMANDS else "")
    try:
        try:
            _dispatch()
        except SystemExit:
            sys.stdout.flush()
            if stdout and stdout.loss:
                from shellproof.errors import LabError

                raise LabError(f"Can't write to stdout: {stdout.loss}") from None
            raise
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        from shellproof.cli.terminal import complain
        from shellproof.errors import ShellproofError

        if os.environ.get("SHELLPROOF_DEBUG"):
            raise
        if isinstance(error, ShellproofError):
            complain(str(error))
            sys.exit(error.exit_status)
        # Python's own status for this would be 1, which means that a harness is at fault.
        complain(f"The lab broke: {type(error).__name__}: {error}. SHELLPROOF_DEBUG=1 shows where.")
        sys.exit(3)
    finally:
        # Spares the interpreter a last walk over every object.
        gc.freeze()


def _dispatch() -> None:
    import typer

    from shellproof import __version__

    app = typer.Typer(help=HELP, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    def show_version(wanted: bool) -> None:
        if wanted:
            print(f"shellproof {__version__}")
            raise typer.Exit

    @app.callback(context_settings={"help_option_names": ["-h", "--help"]})
    def options(
        version: Annotated[bool, typer.Option("--version", callback=show_version, help="Show the version.")] = False,
    ) -> None:
        pass

    folder = Path(__file__).with_name("commands")
    modules = {path.stem: path.relative_to(folder).with_suffix("").parts for path in folder.rglob("[a-z]*.py")}
    # Only the command that was asked for is imported.
    wanted = "".join(sys.argv[1:2]).replace("-", "_")
    for name in [wanted] if wanted in modules else sorted(modules):
        app.add_typer(importlib.import_module(".".join(("shellproof.cli.commands", *modules[name]))).app)
    app(prog_name="shellproof")
