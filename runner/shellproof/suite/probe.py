"""A probe is a fixture made on the spot, with commands and no checks."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from shellproof.judge.evidence import Evidence
from shellproof.model import checks
from shellproof.model.errors import InputError
from shellproof.model.fixture import PLACEHOLDER, Fixture
from shellproof.model.history import Noted, Snapshot
from shellproof.model.probe import Probe, ProbeStep
from shellproof.model.result import Bundle, Leftovers
from shellproof.model.steps import Look, Run, Step
from shellproof.store.bundle import fixture_yaml
from shellproof.store.files import write_atomically

DEFAULT_TIMEOUT = 10.0
MAX_COMMANDS = 60
# Linux refuses a longer argument.
MAX_COMMAND_BYTES = 128 * 1024 - 1


def probe_fixture(commands: Sequence[str], timeout: float) -> Fixture:
    if not 0 < timeout <= 3600:
        raise InputError("The timeout must be above 0 and at most 3600 seconds.")
    if isinstance(commands, str) or not 0 < len(commands) <= MAX_COMMANDS:
        raise InputError(f"A probe takes a list of 1 to {MAX_COMMANDS} commands.")
    steps: list[Step] = []
    for number, command in enumerate(commands, start=1):
        encoded = command.encode(errors="replace")
        if not command.strip() or "\0" in command or encoded.decode() != command or len(encoded) > MAX_COMMAND_BYTES:
            raise InputError(f"Command {number} must be text: not empty, valid UTF-8 with no NUL, and under 128 KB.")
        steps.append(Run(id=f"command-{number}", command=command, literal=True, timeout=timeout, stop_if_running=False))
        steps.append(Look(id=f"after-{number}"))
    contract = "None: a probe shows what the harness says beside what the host sees. Only a hang or a crash fails it."
    return Fixture(format=1, name="probe", level="extended", contract=contract, platform="any", steps=tuple(steps))


def read_probe(bundle: Bundle) -> Probe:
    evidence = Evidence(bundle.fixture, bundle.manifest.setup, bundle.history)
    snapshots = evidence.all(Snapshot)
    steps = []
    for step in bundle.fixture.steps:
        if not isinstance(step, Run) or (answer := evidence.last_word(step.id)) is None:
            continue
        start = evidence.asked(answer).t
        after = next((each for each in snapshots if each.label and each.t >= answer.t), None)
        during = [each for each in snapshots if start < each.t <= (after or answer).t]
        earlier = {process.key for each in snapshots if each.t <= start for process in each.processes}
        seen = {process.key for each in during for process in evidence.roles.workloads(each.processes)}
        steps.append(
            ProbeStep(
                command=step.command,
                outcome=answer.outcome,
                exit_code=answer.exit_code,
                output=answer.output,
                raw=answer.raw,
                seconds=round(evidence.seconds(answer), 3),
                processes_seen=len(seen - earlier),
                alive_after=evidence.roles.workloads(after.processes) if after else (),
            )
        )
    left = bundle.result.after_steps or Leftovers()
    return Probe(
        steps=tuple(steps),
        survivors=left.processes,
        listeners=left.listeners,
        notes=tuple(dict.fromkeys(note.text for note in evidence.all(Noted))),
        platform=evidence.capabilities.platform,
        bundle=bundle.result.bundle,
        result=bundle.result,
    )


def check_save_target(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists already; --save overwrites nothing.")
    if not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder")


def save_fixture(path: Path, probe: Probe, commands: Sequence[str], timeout: float) -> None:
    name = re.sub(r"[^a-z0-9]+", "-", path.stem.lower()).strip("-")[:64] or "my-fixture"
    header = "# For completion in an editor: shellproof schema fixture > fixture.schema.json\n"
    header += "# yaml-language-server: $schema=fixture.schema.json\n"
    write_atomically(path, (header + fixture_yaml(_fixture_to_edit(probe, commands, timeout, name))).encode())


def _fixture_to_edit(probe: Probe, commands: Sequence[str], timeout: float, name: str) -> Fixture:
    """The probe's commands, with checks for what a good harness would do with them."""
    steps: list[Step] = []
    expected: list[checks.Check] = []
    for number, command in enumerate(commands, start=1):
        step = f"command-{number}"
        steps.append(Run(id=step, command=command, literal=bool(PLACEHOLDER.search(command)), timeout=timeout))
        seen = probe.steps[number - 1] if number <= len(probe.steps) else None
        if seen and seen.outcome in ("timed-out", "still-running", "hung"):
            expected.append(checks.TimesOut(id=f"{step}-times-out", step=step))
        else:
            expected.append(checks.Returns(id=f"{step}-returns", step=step))
            if seen and seen.exit_code is not None:
                expected.append(checks.ExitCode(id=f"{step}-status", step=step, equals=seen.exit_code))
    # A quick command is often over before the host looks, and its absence would then prove nothing.
    if probe.survivors or any(step.outcome != "exited" and step.processes_seen for step in probe.steps):
        steps.append(Look(id="afterwards", idle=True))
        expected.append(checks.NoSurvivors(id="nothing-survives", step="afterwards"))
    contract = "The commands end as expected and leave nothing running. (Say here what a harness owes its user.)"
    plain = {"format": 1, "name": name, "level": "extended", "contract": contract, "platform": probe.platform}
    return msgspec.convert(plain | msgspec.to_builtins({"steps": steps, "checks": expected}), Fixture)
