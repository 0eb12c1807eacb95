"""The agent's image: the one that its adapter uses, or one built from the user's source, with toolchains on top."""

import dataclasses
import os
import re
from collections.abc import Sequence
from pathlib import Path

from shellproof.load.yaml_file import Where
from shellproof.model.adapter import ChosenAdapter
from shellproof.model.errors import InputError
from shellproof.sandbox.base import Announce
from shellproof.sandbox.engine import Engine
from shellproof.sandbox.images import BuildFailed, Recipe, ensure_image, harness_recipe
from shellproof.sandbox.staging import Tree, install_failure
from shellproof.tasks.agent_type import AgentType, Source
from shellproof.tasks.file import Task

# The version that the agent's folder names, and that the lab is tested with.
PINNED = "pinned"
MAX_SOURCE_BYTES = 1024**3


@dataclasses.dataclass(frozen=True)
class AgentImage:
    adapter: ChosenAdapter
    harness: Recipe
    layers: Sequence[Recipe]

    def ensure(self, engine: Engine, announce: Announce) -> str:
        try:
            tag = ensure_image(engine, self.harness, announce)
        except BuildFailed as failure:
            raise (install_failure(self.adapter, failure.log) if self.adapter.file.package else failure) from None
        top = self.harness
        for layer in self.layers:
            top = dataclasses.replace(layer, parent=top)
        return ensure_image(engine, top, announce) if self.layers else tag


def agent_image(
    agent: AgentType, version: str, source: Path | None, layers: Sequence[Recipe], task: Task, where: Where
) -> AgentImage:
    # A version reaches pip and npm, where other characters would make it a range, a URL or an option.
    if not re.fullmatch(r"[0-9A-Za-z][0-9A-Za-z.+_-]{0,63}", version):
        raise task.error((*where, "version"), f"{version!r} isn't a version. Give an exact one, latest or {PINNED}.")
    if agent.installation.package is None and version not in ("latest", PINNED):
        raise task.error((*where, "version"), f"{agent.name} installs no package, so it has no version {version!r}")
    wanted = None if version == PINNED or agent.installation.package is None else version
    adapter = ChosenAdapter(file=agent.installation, folder=agent.folder, shipped=False, version=wanted)
    harness = harness_recipe(adapter)
    if declared := agent.file.source:
        if source is None:
            raise task.error(
                where,
                f"{agent.name} is in no package registry. Name its checkout, or a binary beside the others it needs "
                f"({', '.join(declared.binaries)}), with --agent-source, `source:` or {declared.variable}.",
            )
        harness = dataclasses.replace(harness, context=harness.context | _source_tree(source, declared))
    elif source is not None:
        raise task.error((*where, "source"), f"{agent.name} isn't built from a source: its task.yaml declares none")
    return AgentImage(adapter, harness, layers)


def _source_tree(source: Path, declared: Source) -> Tree:
    """Binaries go under `source/bin/`, and a checkout under `source/checkout/`."""
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    folder = source if source.is_dir() else source.parent
    files = {f"source/bin/{name}": folder / name for name in declared.binaries}
    if source.is_file() and source.name not in declared.binaries:
        files[f"source/bin/{declared.binaries[0]}"] = source
    if missing := [path for path in files.values() if not path.is_file()]:
        if source.is_file():
            raise InputError(f"{missing[0]}: no such file; it must lie beside {source.name}")
        files = _checkout_files(source)
    try:
        if sum(path.stat().st_size for path in files.values()) > MAX_SOURCE_BYTES:
            raise InputError(f"{source}: it is over the limit of {MAX_SOURCE_BYTES >> 30} GB")
        return {name: path.read_bytes() for name, path in files.items()}
    except OSError as error:
        raise InputError(f"{error.filename}: can't read it: {error.strerror}") from None


def _checkout_files(checkout: Path) -> dict[str, Path]:
    """Hidden files may be part of a build, so only those that hold history or secrets stay out."""
    files = {}
    for parent, folders, names in os.walk(checkout):
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        for path in (Path(parent, name) for name in names if not name.startswith((".env", ".git"))):
            if path.is_file():
                files[f"source/checkout/{path.relative_to(checkout).as_posix()}"] = path
    if not files:
        raise InputError(f"{checkout}: the folder is empty")
    return files
