"""Writes an adapter whose modes are changed copies of the reference runner. One image then serves them all."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec
import yaml

from shellproof.api import Result
from shellproof.sandbox.base import Installed
from shellproof.sandbox.choice import Installer, SandboxChoice
from shellproof.shell.fixtures.loading import select_fixtures
from shellproof.shell.run.job import Job
from shellproof.shell.run.planner import plan_jobs
from shellproof.shell.run.schedule import schedule
from shellproof.shell.run.suite import run_suite

REFERENCE = Path(__file__).resolve().parent.parent / "images" / "reference"
LOADER = """\
import importlib
import os
import sys

from shellproof.guest.api import Adapter


class Variant(Adapter):
    def __new__(cls, launch):
        sys.path.insert(0, os.path.join(os.path.dirname(__file__), launch.mode))
        del sys.modules["adapter"]
        return importlib.import_module("adapter").Reference(launch)
"""


def reference_sources() -> dict[str, str]:
    return {name: (REFERENCE / name).read_text(encoding="utf-8") for name in ("adapter.py", "job.py", "keeper.py")}


def with_defect(edits: Iterable[Sequence[str]]) -> dict[str, str]:
    """The reference runner's files, after the `edits` of an entry in tests/runners/defects.yaml."""
    sources = {name: f"import dataclasses, threading\n{text}" for name, text in reference_sources().items()}
    for name, old, replacement in edits:
        assert sources[name].count(old) == 1, f"{name} no longer has {old!r}"
        sources[name] = sources[name].replace(old, replacement)
    return sources


def write_variants(folder: Path, variants: Mapping[str, Mapping[str, str]]) -> None:
    """`variants` maps each mode's name to the files in which it differs from the reference runner."""
    for mode, changed in variants.items():
        (folder / mode).mkdir(parents=True)
        for name, text in (reference_sources() | dict(changed)).items():
            (folder / mode / name).write_text(text, encoding="utf-8")
    declared = yaml.safe_load((REFERENCE / "adapter.yaml").read_text(encoding="utf-8"))
    declared |= {"name": "variant", "modes": {mode: {} for mode in variants}}
    (folder / "adapter.yaml").write_text(yaml.safe_dump(declared), encoding="utf-8")
    (folder / "adapter.py").write_text(LOADER, encoding="utf-8")


def variant_jobs(folder: Path, cases: Iterable[tuple[str, str]]) -> list[Job]:
    """A job for each pair of a mode and a fixture. The adapter is installed once, which saves minutes."""
    installed = jobs_of("output-before-exit", folder)[0].installed
    return [variant_job(installed, mode, fixture) for mode, fixture in cases]


def variant_job(installed: Installed, mode: str, fixture: str) -> Job:
    adapter = msgspec.structs.replace(installed.adapter, mode=mode)
    return Job(select_fixtures([fixture])[0], dataclasses.replace(installed, adapter=adapter))


def jobs_of(
    fixtures: str | Sequence[str], adapter: str | Path = "reference", sandbox: SandboxChoice = "docker"
) -> list[Job]:
    """The jobs of a run, for a caller that mixes those of several runs."""
    chosen = select_fixtures([fixtures] if isinstance(fixtures, str) else fixtures)
    return plan_jobs(chosen, [str(adapter)], Installer(sandbox, print), print)


def run_all(jobs: Sequence[Job], out: Path, parallel: int | None = None) -> list[Result]:
    return run_suite(schedule(jobs, None), out, parallel)
