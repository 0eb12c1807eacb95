"""What a Dask worker does: installs an adapter on its own engine, and runs one job."""

import dataclasses
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from shellproof import __version__
from shellproof.adapters.loading import load_adapter
from shellproof.errors import LabError
from shellproof.resources import IMAGES, cache_dir
from shellproof.sandbox.base import Installed
from shellproof.sandbox.choice import Installer, SandboxChoice
from shellproof.sandbox.engine.capacity import own_capacity
from shellproof.sandbox.images.staging import Tree, digest, write_tree
from shellproof.sandbox.profile import NO_PROFILE, Profile
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.fixtures.loading import is_shipped
from shellproof.shell.history import Event
from shellproof.shell.run.job import Job, run_job, try_hastily
from shellproof.shell.verdicts.result import Judgement


@dataclass(frozen=True)
class Order:
    """An adapter, described with no path of the caller's."""

    lab_version: str
    folder_name: str
    # None for a shipped adapter, which the worker has itself.
    files: Tree | None
    mode: str | None
    version: str | None
    sandbox: SandboxChoice


@dataclass(frozen=True)
class Delivery:
    identity: str
    bundle: bytes
    report: bytes


_installers: dict[SandboxChoice, Installer] = {}
_installing = threading.Lock()


def describe(order: Order) -> Installed:
    # Both functions hold the worker's connection to its engine, which can't travel.
    return dataclasses.replace(
        _install(order, NO_PROFILE, shipped_fixtures=True), open=_elsewhere, capacity=own_capacity
    )


def perform(order: Order, fixture: Fixture, repeat: int) -> Delivery:
    job = Job(fixture, _install(order, fixture.profile or NO_PROFILE, is_shipped(fixture)), repeat)
    with tempfile.TemporaryDirectory() as out:
        bundle = run_job(job, Path(out), threading.Event())
        return Delivery(
            bundle.manifest.id, Path(bundle.result.bundle).read_bytes(), Path(bundle.result.report).read_bytes()
        )


def try_out(order: Order, fixture: Fixture, asks_again: bool) -> tuple[Judgement, Sequence[Event]]:
    return try_hastily(
        Job(fixture, _install(order, fixture.profile or NO_PROFILE, False)), threading.Event(), asks_again
    )


def _elsewhere() -> NoReturn:
    raise LabError("This adapter is installed on a cluster's workers, not on this machine.")


def _install(order: Order, profile: Profile, shipped_fixtures: bool) -> Installed:
    if order.lab_version != __version__:
        raise LabError(f"A worker has shellproof {__version__}, and the caller has {order.lab_version}.")
    with _installing:
        parent = IMAGES if order.files is None else _unpacked(order.files)
        spec = str(parent / order.folder_name) + f"+{order.mode}" * bool(order.mode)
        adapter = load_adapter(spec + f"@{order.version}" * bool(order.version))
        installer = _installers.setdefault(order.sandbox, Installer(order.sandbox, print))
        return installer.install(adapter, profile, shipped_fixtures)


def _unpacked(files: Tree) -> Path:
    # It takes 30 ms to load, and every run imports this module.
    from filelock import FileLock

    folder = cache_dir() / "adapters" / digest(files)
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Several workers on one machine share the cache.
    with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        if not folder.exists():
            write_tree(files, Path(scratch, "adapter"))
            Path(scratch, "adapter").rename(folder)
    return folder
