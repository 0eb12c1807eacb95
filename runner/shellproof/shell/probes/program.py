"""A probe is a fixture made on the spot, from commands, with the checks that hold for any command."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from shellproof.adapters.capabilities import Need, unmet_need
from shellproof.adapters.declaration import overlay
from shellproof.errors import InputError
from shellproof.sandbox.base import Installed
from shellproof.shell.fixtures.fixture import PROBE, Fixture
from shellproof.shell.probes.standing import LAST_LOOK, standing_checks
from shellproof.shell.steps import Cancel, CommandStep, Exit, Look, Run, Step, StopRest, Wait

DEFAULT_TIMEOUT = 10.0
MAX_SECONDS = 3600
# How long the lab waits beyond a harness's declared default timeout, which the user's settings may have raised.
DEFAULT_TIMEOUT_SLACK = 60.0
MAX_COMMANDS = 200
CONTRACT = (
    "Each command prints, returns and writes what it does in a plain shell. A timeout or a cancel ends all of it on "
    "time, and nothing outlives the harness."
)
# Each takes a thread, and threads count toward the sandbox's limit of processes.
MAX_PARALLEL_COMMANDS = 16
_FLAGS = {"cancel": "--cancel-after", "optional-timeout": "--timeout default"}
# Linux refuses a longer argument.
MAX_COMMAND_BYTES = 128 * 1024 - 1


Timeout = float | Literal["default"]


def parse_timeout(text: str) -> Timeout:
    """The value of `--timeout`. Raises InputError for anything but a number or `default`."""
    try:
        return "default" if text == "default" else float(text)
    except ValueError:
        raise InputError(f"--timeout takes a number of seconds or `default`, not {text!r}.") from None


def check_timeout(timeout: Timeout) -> None:
    if timeout != "default" and (isinstance(timeout, str) or not 0 < timeout <= MAX_SECONDS):
        raise InputError(f"The timeout must be above 0 and at most {MAX_SECONDS} seconds, or `default`.")


def probe_fixture(
    commands: Sequence[str],
    timeout: Timeout,
    parallel: bool = False,
    cancel_after: float | None = None,
    files: Mapping[str, str] | None = None,
) -> Fixture:
    """The fixture that runs a probe. `Lab.probe` explains the arguments.

    Raises:
        InputError: A command or a time can't be used.
    """
    check_timeout(timeout)
    if cancel_after is not None and not 0 < cancel_after < (MAX_SECONDS if timeout == "default" else timeout):
        raise InputError("--cancel-after must be above 0, and shorter than the timeout. --timeout sets a longer one.")
    if isinstance(commands, str) or not 0 < len(commands) <= MAX_COMMANDS:
        raise InputError(f"A probe takes a list of 1 to {MAX_COMMANDS} commands.")
    if parallel and not 2 <= len(commands) <= MAX_PARALLEL_COMMANDS:
        raise InputError(f"--parallel takes 2 to {MAX_PARALLEL_COMMANDS} commands.")
    runs = [run_step(number, command, timeout) for number, command in enumerate(commands, start=1)]
    batches = [runs] if parallel else [[run] for run in runs]
    fixture = fixture_of([step for batch in batches for step in sending(batch, cancel_after)])
    options: dict[Need, object] = {"cancel": cancel_after, "optional-timeout": timeout == "default"}
    return replace(fixture, needs=tuple(need for need, used in options.items() if used), files=dict(files or {}))


def check_command(number: int, command: str) -> None:
    encoded = command.encode(errors="replace")
    if not command.strip() or "\0" in command or encoded.decode() != command or len(encoded) > MAX_COMMAND_BYTES:
        raise InputError(f"Command {number} must be text: not empty, valid UTF-8 with no NUL, and under 128 KB.")


def run_step(number: int, command: str, timeout: Timeout) -> Run:
    """What a timeout leaves running goes on beside the later commands, as it would in a real session."""
    check_command(number, command)
    run = Run(id=f"command-{number}", command=command, literal=True, timeout=timeout, stop_if_running=False)
    return replace(run, within=DEFAULT_TIMEOUT_SLACK) if timeout == "default" else run


def sending(runs: Sequence[CommandStep], cancel_after: float | None) -> list[Step]:
    """The steps that send these runs at once, collect their answers and look at what they left."""
    waits = len(runs) == 1 and not cancel_after
    steps: list[Step] = [replace(run, wait=waits, may_queue=len(runs) > 1) for run in runs]
    steps += [Cancel(id=f"cancel-{run.id}", run=run.id, after=cancel_after) for run in runs if cancel_after]
    steps += [Wait(id=f"collect-{run.id}", run=run.id) for run in runs if not waits]
    return [*steps, Look(id=runs[-1].id.replace("command", "after"))]


def fixture_of(steps: Sequence[Step]) -> Fixture:
    """These steps, then the end of the session, and the standing checks on them all."""
    needs: tuple[Need, ...] = ("exit-after-jobs",)
    ending = Exit(id="exit", needs=needs), Look(id="after-exit", needs=needs)
    program = (*steps, StopRest(id="stop-rest"), Look(id=LAST_LOOK, files=True), *ending)
    return Fixture(
        format=1,
        name=PROBE,
        level="extended",
        contract=CONTRACT,
        platform="any",
        steps=program,
        checks=standing_checks(program),
    )


def check_probe_options(fixture: Fixture, installed: Installed) -> None:
    """Raises InputError when the harness can't do what an option asks. The probe would run nothing, and look fine."""
    adapter = installed.adapter
    for need in fixture.needs:
        if reason := unmet_need([need], adapter.capabilities(installed.version)):
            variants = {name: overlay(adapter.file.capabilities, mode) for name, mode in adapter.file.modes.items()}
            able = [name for name, capabilities in variants.items() if not unmet_need([need], capabilities)]
            hint = f" {adapter.file.name}+{able[0]} can." if able and not adapter.mode else ""
            raise InputError(f"{adapter.label} can't be probed with {_FLAGS[need]}: {reason}.{hint}")
