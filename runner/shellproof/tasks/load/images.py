"""The agent's image: the one that its adapter uses, or one built from the user's source, with toolchains on top."""

import dataclasses
import os
import re
from collections.abc import Sequence
from pathlib import Path

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.adapters.task import AgentSource
from shellproof.errors import InputError
from shellproof.files.yaml_file import Where
from shellproof.sandbox.base import Announce
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images.chain import BuildFailed, Recipe, base_recipe, ensure_image, harness_recipe
from shellproof.sandbox.images.staging import Tree, install_failure
from shellproof.sandbox.logs import last_lines
from shellproof.tasks.load.agent_type import AgentType
from shellproof.tasks.load.file import PINNED
from shellproof.tasks.load.harbor_image import TaskImage
from shellproof.tasks.load.task import Task

MAX_SOURCE_BYTES = 1024**3
# The agent's scripts get the full path of our Node, so that `node` on the PATH stays the task's own.
_WITH_OWN_NODE = b"""\
ARG BASE
FROM ${BASE}
RUN for program in /opt/harness/node_modules/.bin/*; do \\
        if head -c 80 "$program" | grep -qa '^#!/usr/bin/env.* node'; then \\
            sed -i --follow-symlinks '1s| node| /opt/node/node_modules/.bin/node|' "$program"; \\
        fi; \\
    done
"""
_COPY_NODE_AGENT = """\
ARG BASE
FROM ${{BASE}}
COPY --from={source} /opt/node /opt/node
COPY --from={source} /opt/harness /opt/harness
RUN ["/opt/node/node_modules/.bin/node", "--version"]
"""
_AS_ROOT = b"ARG BASE\nFROM ${BASE}\nUSER root\n"


@dataclasses.dataclass(frozen=True)
class AgentImage:
    adapter: ChosenAdapter
    harness: Recipe
    layers: Sequence[Recipe]
    task_image: TaskImage | None = None

    def ensure(self, engine: Engine, announce: Announce) -> str:
        try:
            tag = ensure_image(engine, self.harness, announce)
        except BuildFailed as failure:
            raise (install_failure(self.adapter, failure.log) if self.adapter.file.package else failure) from None
        if self.task_image:
            return self._on_task_image(engine, self.task_image.build(engine, announce).recipe, announce)
        return ensure_image(engine, _stacked(self.harness, self.layers), announce) if self.layers else tag

    def _on_task_image(self, engine: Engine, task_image: Recipe, announce: Announce) -> str:
        """Puts the agent on a task's own image. Raises InputError if it can't run there."""
        chain = [self.harness]
        while chain[0].parent:
            chain.insert(0, chain[0].parent)
        if self.adapter.file.base == "node" and self.adapter.file.package:
            # Installing again would take minutes for each task, and would change the task's system.
            source = ensure_image(
                engine, Recipe(self.harness.name, _WITH_OWN_NODE, self.harness, network=False), announce
            )
            layers = [Recipe(self.harness.name, _COPY_NODE_AGENT.format(source=source).encode(), network=False)]
            needs = "Node needs glibc 2.28 and libstdc++, which Alpine lacks"
        else:
            layers = [Recipe("task-root", _AS_ROOT, network=False), *chain] if chain[1:] else []
            needs = "This agent is installed with apt and the image's Python"
        try:
            return ensure_image(engine, _stacked(task_image, layers), announce)
        except BuildFailed as failure:
            cause = f"{self.adapter.file.name} can't be put on the task's image. {needs}."
            raise InputError(f"{cause}\n{last_lines(failure.log)}") from None


def verifier_image(engine: Engine, layers: Sequence[Recipe], announce: Announce) -> str:
    """Builds the image that verifies a task in our own format. No agent is in it, so that all are judged alike."""
    return ensure_image(engine, _stacked(base_recipe(), layers), announce)


def _stacked(bottom: Recipe, layers: Sequence[Recipe]) -> Recipe:
    for layer in layers:
        bottom = dataclasses.replace(layer, parent=bottom)
    return bottom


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
        raise task.error((*where, "source"), f"{agent.name} isn't built from a source: it declares none")
    return AgentImage(adapter, harness, layers, task.harbor.image if task.harbor else None)


def _source_tree(source: Path, declared: AgentSource) -> Tree:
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
