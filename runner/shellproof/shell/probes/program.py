"""A probe is a fixture made on the spot, with commands and no checks."""

from collections.abc import Mapping, Sequence
from typing import Literal

import msgspec

from shellproof.adapters.capabilities import Need, unmet_need
from shellproof.adapters.declaration import overlay
from shellproof.errors import InputError
from shellproof.sandbox.base import Installed
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.steps import Cancel, Look, Run, Step, Wait

DEFAULT_TIMEOUT = 10.0
MAX_SECONDS = 3600
# How long the lab waits beyond a harness's declared default timeout, which the user's settings may have raised.
DEFAULT_TIMEOUT_SLACK = 60.0
MAX_COMMANDS = 60
# A fixture has 200 steps at most, and a cancelled command takes four.
MAX_CANCELLED_COMMANDS = 50
# Each takes a thread, and threads count toward the sandbox's limit of processes.
MAX_PARALLEL_COMMANDS = 16
_FLAGS = {"concurrent": "--parallel", "cancel": "--cancel-after", "optional-timeout": "--timeout default"}
# Linux refuses a longer argument.
MAX_COMMAND_BYTES = 128 * 1024 - 1


Timeout = float | Literal["default"]


def parse_timeout(text: str) -> Timeout:
    """The value of `--timeout`. Raises InputError for anything but a number or `default`."""
    try:
        return "default" if text == "default" else float(text)
    except ValueError:
        raise InputError(f"--timeout takes a number of seconds or `default`, not {text!r}.") from None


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
    if timeout != "default" and (isinstance(timeout, str) or not 0 < timeout <= MAX_SECONDS):
        raise InputError(f"The timeout must be above 0 and at most {MAX_SECONDS} seconds, or `default`.")
    if cancel_after is not None and not 0 < cancel_after < (MAX_SECONDS if timeout == "default" else timeout):
        raise InputError("--cancel-after must be above 0, and shorter than the timeout. --timeout sets a longer one.")
    if isinstance(commands, str) or not 0 < len(commands) <= MAX_COMMANDS:
        raise InputError(f"A probe takes a list of 1 to {MAX_COMMANDS} commands.")
    if cancel_after and len(commands) > MAX_CANCELLED_COMMANDS:
        raise InputError(f"With --cancel-after, a probe takes {MAX_CANCELLED_COMMANDS} commands at most.")
    if parallel and not 2 <= len(commands) <= MAX_PARALLEL_COMMANDS:
        raise InputError(f"--parallel takes 2 to {MAX_PARALLEL_COMMANDS} commands.")
    runs = []
    for number, command in enumerate(commands, start=1):
        encoded = command.encode(errors="replace")
        if not command.strip() or "\0" in command or encoded.decode() != command or len(encoded) > MAX_COMMAND_BYTES:
            raise InputError(f"Command {number} must be text: not empty, valid UTF-8 with no NUL, and under 128 KB.")
        run = Run(id=f"command-{number}", command=command, literal=True, timeout=timeout, stop_if_running=False)
        within = DEFAULT_TIMEOUT_SLACK if timeout == "default" else run.within
        runs.append(msgspec.structs.replace(run, within=within, wait=not (parallel or cancel_after)))
    steps: list[Step] = []
    for batch in [runs] if parallel else [[run] for run in runs]:
        steps += batch
        steps += [Cancel(id=f"cancel-{run.id}", run=run.id, after=cancel_after) for run in batch if cancel_after]
        steps += [Wait(id=f"collect-{run.id}", run=run.id) for run in batch if not run.wait]
        steps.append(Look(id=batch[-1].id.replace("command", "after")))
    options: dict[Need, object] = {
        "concurrent": parallel,
        "cancel": cancel_after,
        "optional-timeout": timeout == "default",
    }
    needs = tuple(need for need, used in options.items() if used)
    contract = "None: a probe shows what the harness says beside what the host sees. Only a hang or a crash fails it."
    return Fixture(
        format=1,
        name="probe",
        level="extended",
        contract=contract,
        platform="any",
        needs=needs,
        files=dict(files or {}),
        steps=tuple(steps),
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
