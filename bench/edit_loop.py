"""From saving an edit to the verdict of a passing fixture, with `--from-source`. Each time is the worst of three."""

import runpy
import subprocess
import sys
import tempfile
import uuid
import zipfile
from collections.abc import Iterator
from pathlib import Path

from bench.figures import ROOT, SHELLPROOF, Figure, timed
from shellproof.adapters.loading import load_adapter
from shellproof.sandbox.images.staging import write_tree

ROUNDS = 3
PYPROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "deepagents"
version = "{version}"
dependencies = {requires!r}
[tool.hatch.build.targets.wheel]
packages = ["deepagents"]
"""


def seconds_after_edits(run: list[str | Path], edited: Path | None) -> float:
    """The first run builds the dependencies, and doesn't count."""
    seconds = []
    for _ in range(1 + ROUNDS):
        seconds.append(timed(run).seconds)
        if edited:
            edited.write_text(f"{edited.read_text()}\n# {uuid.uuid4()}\n")
    return max(seconds[1:])


def unpack_deepagents(scratch: Path) -> Path:
    """The published wheel's files, laid out as in the project's own monorepo."""
    package = load_adapter("deepagents").file.package
    assert package
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", str(scratch)]
    subprocess.run([*download, f"{package.name}=={package.version}"], check=True)
    folder = scratch / "monorepo" / "libs" / "deepagents"
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        wheel.extractall(folder, [name for name in wheel.namelist() if name.startswith("deepagents/")])
        lines = wheel.read(next(name for name in wheel.namelist() if name.endswith("/METADATA"))).decode().splitlines()
    requires = [line.partition(": ")[2] for line in lines if line.startswith("Requires-Dist") and "extra" not in line]
    (folder / "pyproject.toml").write_text(PYPROJECT.format(version=package.version, requires=requires))
    return folder


def measure() -> Iterator[Figure]:
    toy = runpy.run_path(str(ROOT / "tests" / "helpers" / "toy_package.py"))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run: list[str | Path] = [SHELLPROOF, "run", "output-before-exit", "--out", scratch / "results"]
        for folder, files in (("code", toy["PYTHON_PACKAGE"]), ("adapter", toy["PYTHON_ADAPTER"])):
            write_tree({path: text.encode() for path, text in files.items()}, scratch / folder)
        own = [*run, "-a", scratch / "adapter", "--from-source", scratch / "code"]
        yield Figure(
            "a harness of one file", seconds_after_edits(own, scratch / "code/src/toy_shell/__init__.py"), "s", 5
        )
        edited = unpack_deepagents(scratch) / "deepagents" / "backends" / "local_shell.py"
        published = seconds_after_edits([*run, "-a", "deepagents"], None)
        from_source = seconds_after_edits([*run, "-a", "deepagents", "--from-source", scratch / "monorepo"], edited)
        yield Figure("deepagents, as published", published, "s")
        yield Figure("deepagents after an edit, more than that", from_source - published, "s", 2)
