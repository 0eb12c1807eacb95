"""`probe --save`: turns a probe into a fixture to edit."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from shellproof.errors import InputError
from shellproof.files.access import check_writable_file, write_atomically
from shellproof.shell import checks
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.placeholders import PLACEHOLDER
from shellproof.shell.probes.program import Timeout
from shellproof.shell.probes.record import Probe
from shellproof.shell.results.bundle import fixture_yaml, read_bundle
from shellproof.shell.steps import Look, Run, Step


def check_save_target(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already; --save overwrites nothing.")
    if not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder")
    check_writable_file(path)


def save_fixture(path: Path, probe: Probe, commands: Sequence[str], timeout: Timeout) -> None:
    name = re.sub(r"[^a-z0-9]+", "-", path.stem.lower()).strip("-")[:64] or "my-fixture"
    header = "# For completion in an editor: shellproof schema fixture > fixture.schema.json\n"
    header += "# yaml-language-server: $schema=fixture.schema.json\n"
    write_atomically(path, (header + fixture_yaml(_fixture_to_edit(probe, commands, timeout, name))).encode())


def _fixture_to_edit(probe: Probe, commands: Sequence[str], timeout: Timeout, name: str) -> Fixture:
    """The probe's commands, with checks for what a good harness would do with them."""
    ran = read_bundle(Path(probe.bundle)).fixture
    steps: list[Step] = [
        Run(
            id=step.id,
            command=step.command,
            literal=bool(PLACEHOLDER.search(step.command)),
            timeout=timeout,
            within=step.within,
            wait=step.wait,
        )
        if isinstance(step, Run)
        else step
        for step in ran.steps
        if not isinstance(step, Look)
    ]
    expected: list[checks.Check] = []
    for number in range(1, len(commands) + 1):
        step = f"command-{number}"
        seen = probe.steps[number - 1] if number <= len(probe.steps) else None
        if "cancel" in ran.needs:
            expected.append(checks.Returns(id=f"{step}-returns", step=step, outcome=("stopped", "exited")))
        elif seen and seen.outcome in ("timed-out", "still-running", "hung"):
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
    parts = {"needs": ran.needs, "files": ran.files, "profile": ran.profile, "steps": steps, "checks": expected}
    return msgspec.convert(plain | msgspec.to_builtins(parts), Fixture)
