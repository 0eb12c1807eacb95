"""The command that repeats a run. People paste it into a shell, so it is built from checked parts of the bundle."""

import re
import shlex
from collections.abc import Sequence

from shellproof.adapters.loading import shipped_adapter_folders
from shellproof.errors import InputError
from shellproof.shell.fixtures.fixture import PROBE, Fixture
from shellproof.shell.fixtures.loading import is_shipped, shipped_original
from shellproof.shell.fixtures.profiles import profile_flags
from shellproof.shell.history import Asked, Event
from shellproof.shell.probes.program import probe_fixture
from shellproof.shell.probes.standing import has_only_standing_checks
from shellproof.shell.results.bundle import FIXTURE_YAML, PROFILE_YAML
from shellproof.shell.setup import Setup
from shellproof.shell.steps import Cancel, Exit, Look, Run, StopRest

# Stricter than what a user may type: npm would take `latest` for a tag, and `1.tgz` for a file.
RELEASE = re.compile(r"(?!.*\.(?:tgz|tar|gz|zip|whl)\Z)[0-9]+\.?[0-9][0-9A-Za-z.+-]{0,60}|[0-9]", re.IGNORECASE)
# No report may shorten the line: a cut through a quote would turn the rest into commands for the reader's shell.
LONGEST_LINE = 2000


def reproduce_line(fixture: Fixture, setup: Setup, history: Sequence[Event]) -> str:
    options, original = _harness_options(fixture, setup), shipped_original(fixture)
    options += ["--workspace", "path/to/project"] * fixture.workspace
    probe = _probe_arguments(fixture, history) if fixture.name == PROBE else []
    profile, note = [], ""
    if fixture.profile and not is_shipped(fixture):
        profile = profile_flags(fixture.profile) or ["--profile", PROFILE_YAML]
        note = f"  # {PROFILE_YAML} is in the bundle" * (profile[1] == PROFILE_YAML)
    words = ["probe", *options, *profile, *probe] if probe else ["run", fixture.name, *options, *profile]
    line = shlex.join(["shellproof", *words])
    if (probe or original) and _is_safe_to_paste(line):
        return line + note
    return shlex.join(["shellproof", "run", FIXTURE_YAML, *options]) + f"  # {FIXTURE_YAML} is in the bundle"


def _is_safe_to_paste(line: str) -> bool:
    # In fish, a backslash before a single quote keeps that quote from closing.
    return len(line) <= LONGEST_LINE and line.replace("\n", "").isprintable() and "\\'" not in line


def _harness_options(fixture: Fixture, setup: Setup) -> list[str]:
    shipped = setup.shipped and setup.adapter in shipped_adapter_folders()
    spec = setup.label if shipped else f"path/to/{setup.label}"
    if setup.from_source:
        return ["-a", spec, "--from-source", "path/to/source"]
    spec += f"@{setup.version}" if setup.package and RELEASE.fullmatch(setup.version) else ""
    # Whatever someone else wrote runs in a container, wherever they say that it ran.
    return ["-a", spec, *["--sandbox", "local"] * (setup.sandbox == "local" and shipped and is_shipped(fixture))]


def _probe_arguments(fixture: Fixture, history: Sequence[Event]) -> list[str]:
    """The options of the probe that this fixture is, and the commands that were sent. Empty for any other fixture."""
    runs = [step for step in fixture.steps if isinstance(step, Run)]
    sent = [event.command or "" for event in history if isinstance(event, Asked) and event.action == "run"]
    commands = [run.command for run in runs]
    if not has_only_standing_checks(fixture) or fixture.files or not sent or sent != commands[: len(sent)]:
        return []
    timeout, parallel = runs[0].timeout or 0, len(runs) > 1 and isinstance(fixture.steps[1], Run)
    cancel_after = next((step.after for step in fixture.steps if isinstance(step, Cancel)), None)
    try:
        again = probe_fixture(commands, timeout, parallel, cancel_after)
    except InputError:
        return []
    if _sending(again) != _sending(fixture):
        return []
    flags = ["--timeout", timeout if timeout == "default" else f"{timeout:g}"]
    flags += ["--parallel"] if parallel else []
    flags += ["--cancel-after", f"{cancel_after:g}"] if cancel_after else []
    return [*flags, "--", *sent]


def _sending(fixture: Fixture) -> list[object]:
    """What is sent and when. Looks and the end of the session are the same in every probe of this release."""
    return [
        (step.command, step.timeout, step.wait) if isinstance(step, Run) else (type(step), getattr(step, "after", None))
        for step in fixture.steps
        if not isinstance(step, Look | StopRest | Exit)
    ]
