"""Turns fixtures and the names of adapters into jobs, and installs the harnesses that those need."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from shellproof.adapters.loading import load_adapter
from shellproof.errors import InputError
from shellproof.sandbox.base import Announce, Installed
from shellproof.sandbox.choice import Installer
from shellproof.sandbox.profile import NO_PROFILE
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.fixtures.loading import is_shipped
from shellproof.shell.results.credentials import with_values
from shellproof.shell.run.cluster import Cluster
from shellproof.shell.run.job import Job

MAX_REPEATS = 1000


def with_workspace(fixtures: Sequence[Fixture], folder: Path | None) -> tuple[list[Fixture], bytes]:
    """The fixtures, marked as needing the project if there is one, and its archive. Raises InputError."""
    if folder:
        from shellproof.shell.probes.workspace import pack_workspace

        return [replace(fixture, workspace=True) for fixture in fixtures], pack_workspace(folder)
    for fixture in (each for each in fixtures if each.workspace):
        raise InputError(f"The commands of {fixture.name} ran in a copy of a project. Name it with --workspace DIR.")
    return list(fixtures), b""


def plan_jobs(
    fixtures: Sequence[Fixture],
    specs: Sequence[str],
    installer: Installer | Cluster,
    announce: Announce,
    source: Path | None = None,
    repeat: int = 1,
    workspace: Path | None = None,
) -> list[Job]:
    """Each fixture on each adapter. Fixtures whose profiles have the same shell and packages share an image."""
    if not 1 <= repeat <= MAX_REPEATS:
        raise InputError(f"`repeat` must be from 1 to {MAX_REPEATS}.")
    if source is not None and len(specs) != 1:
        raise InputError("A source stands for one adapter's package, so name exactly one adapter.")
    if workspace and isinstance(installer, Cluster):
        raise InputError("A workspace stays on this machine, so it can't go with a scheduler.")
    adapters = [load_adapter(spec, source) for spec in dict.fromkeys(specs)]
    fixtures = with_values(fixtures, {}, announce)
    fixtures, archive = with_workspace(fixtures, workspace)
    all_shipped = all(map(is_shipped, fixtures))
    jobs = []
    for adapter in adapters:
        images: dict[str, Installed] = {}
        for fixture in fixtures:
            # A cluster's workers add the profile's layer themselves.
            layer = NO_PROFILE if isinstance(installer, Cluster) else (fixture.profile or NO_PROFILE).image_part
            if (key := layer.summary()) not in images:
                if isinstance(installer, Cluster):
                    images[key] = installer.install(adapter)
                else:
                    images[key] = installer.install(adapter, layer, all_shipped)
            jobs += [Job(fixture, images[key], number, workspace=archive) for number in range(1, repeat + 1)]
    return jobs
