"""An agent type: a folder that says how an agent starts in a task run. docs/agents.md explains each key."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from msgspec import structs

from shellproof.adapters.declaration import AdapterFile, Package
from shellproof.adapters.loading import describes_agent
from shellproof.adapters.task import ShellTool, TaskSettings
from shellproof.errors import suggestion
from shellproof.files.yaml_file import Where, YamlFile
from shellproof.resources import IMAGES
from shellproof.tasks.load.file import FILE_NAME, VARIABLE_NAME, WORKSPACE, is_target
from shellproof.tasks.load.task import Task
from shellproof.tasks.record import OWN_NAMES

HOME = "/sandbox/home"


class AgentFile(TaskSettings, frozen=True, kw_only=True):
    """The contents of a task.yaml, which describes an agent that needs no adapter."""

    format: Literal[1]
    package: Package | None = None
    base: Literal["python", "node"] | None = None


@dataclass(frozen=True)
class AgentType:
    name: str
    # The adapter.yaml or task.yaml that describes it.
    path: Path
    file: TaskSettings
    # How it is installed: the folder's adapter.yaml, or the same keys in its task.yaml.
    installation: AdapterFile

    @property
    def folder(self) -> Path:
        return self.path.parent


def shipped_agent_folders() -> dict[str, Path]:
    return {folder.name: folder for folder in sorted(IMAGES.iterdir()) if describes_agent(folder)}


def load_agent_type(written: str, task: Task, where: Where) -> AgentType:
    """Reads a shipped type or a folder. Raises InputError, which points at `where` in the task file."""
    shipped = [folder for folder in IMAGES.iterdir() if folder.name == written]
    for folder in filter(describes_agent, [*shipped, task.path(written)] if written else []):
        return read_agent_type(folder)
    known = shipped_agent_folders()
    cause = f"unknown agent type {written!r}.{suggestion(written, known)}"
    raise task.error(where, f"{cause} Use {', '.join(known)}, or the path of a folder that describes an agent.")


def read_agent_type(folder: Path) -> AgentType:
    """Reads a folder for which `describes_agent` holds. A task.yaml comes before the `task` of an adapter.yaml."""
    name = "-".join(re.findall("[a-z0-9]+", folder.resolve().name.lower()))[:60].strip("-") or "agent"
    section: Where = () if (folder / "task.yaml").is_file() else ("task",)
    path = folder / ("adapter.yaml" if section else "task.yaml")
    document = YamlFile(path)
    if section:
        installation = document.load(AdapterFile)
        file = installation.task or TaskSettings()
    else:
        file = document.load(AgentFile)
        installation = _installation(name, folder, file)
    tool = file.shell_tool or ShellTool()
    if tool_name := tool.name or installation.settings.get("shell_tool"):
        file = structs.replace(file, shell_tool=structs.replace(tool, name=tool_name))
    for variant in (file, *map(file.with_provider, file.providers)):
        for where, problem in _problems(variant):
            raise document.error((*section, *where), problem)
    return AgentType(name, folder.resolve() / path.name, file, installation)


def _installation(name: str, folder: Path, file: AgentFile) -> AdapterFile:
    if (folder / "adapter.yaml").is_file() and not (file.package or file.base):
        return YamlFile(folder / "adapter.yaml").load(AdapterFile)
    base = file.base or ("node" if file.package and file.package.registry == "npm" else "python")
    return AdapterFile(format=1, name=name, description="", package=file.package, base=base)


def _problems(file: TaskSettings) -> Iterator[tuple[Where, str]]:
    if file.api and not is_target(file.api.target):
        yield ("api", "target"), "api.target: give a URL such as https://api.example.com"
    if file.daemon and (not FILE_NAME.fullmatch(file.daemon.log) or file.daemon.log.lower() in OWN_NAMES):
        yield ("daemon", "log"), "daemon.log: give a plain file name that no other artifact has"
    if file.shell_tool and not file.shell_tool.name:
        yield ("shell_tool",), "shell_tool: give the tool's `name`"
    if file.default_provider and file.default_provider not in file.providers:
        yield ("default_provider",), "default_provider: name an entry of `providers`"
    for key, names in (
        ("env", file.env),
        ("offline_env", file.offline_env),
        ("model_env", file.model_env),
        ("own_api", file.own_api.env),
    ):
        for name in names:
            if not VARIABLE_NAME.fullmatch(name):
                yield (key, name), f"{name!r} isn't the name of a variable"
    for key, paths in (("settings", [file.settings] if file.settings else []), ("files", list(file.files))):
        for path in paths:
            if not path.startswith("~/") or ".." in PurePosixPath(path).parts:
                yield (key, path), f"{key}: {path!r} must be below the agent's home, as in ~/.agent"
    for index, pattern in enumerate(file.volatile):
        try:
            re.compile(pattern)
        except re.error as error:
            yield ("volatile", index), f"not a regular expression: {error}"


def guest_path(written: str, workdir: str = WORKSPACE) -> str:
    """`~/` is the agent's home, and a relative path starts in the workspace."""
    return str(PurePosixPath(HOME, written[2:]) if written.startswith("~/") else PurePosixPath(workdir, written))


def fill(template: Any, values: Mapping[str, str]) -> Any:
    """Replaces `{name}` in every string of JSON-like data. One pass, so a value's own braces stay as they are."""
    if isinstance(template, str):
        return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), template)
    if isinstance(template, dict):
        return {key: fill(inner, values) for key, inner in template.items()}
    if isinstance(template, list | tuple):
        return [fill(inner, values) for inner in template]
    return template
