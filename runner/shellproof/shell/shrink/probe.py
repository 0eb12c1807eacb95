"""`probe --shrink`."""

import functools
import threading
from pathlib import Path

from shellproof.sandbox.base import Announce
from shellproof.sandbox.choice import Installer
from shellproof.sandbox.profile import NO_PROFILE
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.probes.record import Shrunk
from shellproof.shell.results.bundle import SUFFIX
from shellproof.shell.results.fixture_files import save_fixture
from shellproof.shell.run.job import Job
from shellproof.shell.run.runner import ThisMachine
from shellproof.shell.shrink.shrinker import Shrinker
from shellproof.shell.steps import CommandStep
from shellproof.shell.verdicts.result import Bundle

MOST_SECONDS = 600


def shrink_probe(job: Job, bundle: Bundle, out: Path, installer: Installer, announce: Announce) -> Shrunk | None:
    """Saves the least program with its bundle. None when the probe itself doesn't fail again."""
    failure = bundle.result.failures[0]
    announce(f"Shrinking, for {MOST_SECONDS // 60} minutes at most, while {failure.id} fails in the same way.")
    install = functools.partial(installer.install, job.installed.adapter)
    shrinker = Shrinker(
        job,
        failure,
        bundle.history,
        MOST_SECONDS,
        threading.Event(),
        ThisMachine(),
        install,
        lambda each: announce(f"  {_size(each)}"),
    )
    shrinker.shrink()
    if (least := shrinker.confirm(out)) is None:
        announce(
            "The probe didn't fail in the same way again, so there is nothing to shrink. The fault comes and goes."
        )
        return None
    path = Path(least.result.bundle.removesuffix(SUFFIX) + ".yaml")
    save_fixture(path, least.fixture, least.fixture.name)
    commands = tuple(step.command for step in least.fixture.steps if isinstance(step, CommandStep))
    return Shrunk(commands=commands, profile=least.fixture.profile, fixture=str(path), result=least.result)


def _size(fixture: Fixture) -> str:
    commands = [step.command for step in fixture.steps if isinstance(step, CommandStep)]
    profile = fixture.profile or NO_PROFILE
    setup = len(profile.env) + len(profile.packages) + sum(len(text.splitlines()) for text in profile.home.values())
    return f"{len(commands)} command(s), {sum(map(len, commands))} characters" + f", {setup} line(s) of profile" * bool(
        setup
    )
