"""An agent type: a folder whose task.yaml says how the agent starts. docs/task-agents.md explains each key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from msgspec import Meta, structs

from shellproof.adapters.declaration import AdapterFile, Package
from shellproof.errors import suggestion
from shellproof.files.types import Seconds, Strict
from shellproof.files.yaml_file import Where, YamlFile
from shellproof.resources import IMAGES
from shellproof.tasks.load.file import FILE_NAME, VARIABLE_NAME, WORKSPACE, Task, is_target
from shellproof.tasks.record import OWN_NAMES

HOME = "/sandbox/home"

Argv = Annotated[tuple[str, ...], Meta(min_length=1)]


class Api(Strict, frozen=True, kw_only=True):
    target: str
    # The host's variable that holds the real key.
    key: str


class ShellTool(Strict, frozen=True, kw_only=True):
    name: str
    input: dict[str, Any]

    @property
    def address(self) -> tuple[str, ...]:
        """The tool's name, then the argument that holds the command."""
        return self.name, *(key for key, value in self.input.items() if "{command}" in str(value))


class Daemon(Strict, frozen=True, kw_only=True):
    command: Argv
    log: str
    ready: tuple[str, ...] = ()
    ready_seconds: Seconds = 60


class Source(Strict, frozen=True, kw_only=True):
    variable: str
    binaries: Argv


class Provider(Strict, frozen=True, kw_only=True):
    """Another API that the agent can use. Each key that is given replaces the file's own."""

    # The wire format, by which a replay finds the provider of its recording.
    wire: Literal["anthropic", "chat", "responses", "gemini"]
    api: Api | None = None
    headless: tuple[str, ...] | None = None
    interactive: tuple[str, ...] | None = None
    model: str | None = None
    model_arguments: tuple[str, ...] | None = None
    env: dict[str, str] | None = None
    model_env: dict[str, str] | None = None
    files: dict[str, str] | None = None


class AgentFile(Strict, frozen=True, kw_only=True):
    format: Literal[1]
    package: Package | None = None
    base: Literal["python", "node"] | None = None
    source: Source | None = None
    api: Api | None = None
    headless: tuple[str, ...] = ()
    interactive: tuple[str, ...] = ()
    model: str = ""
    scripted_model: str = ""
    model_arguments: tuple[str, ...] = ()
    env: dict[str, str] = {}
    offline_env: dict[str, str] = {}
    settings: str = ""
    files: dict[str, str] = {}
    plans: tuple[str, ...] = ()
    plan_suffixes: tuple[str, ...] = (".md",)
    daemon: Daemon | None = None
    shell_tool: ShellTool | None = None
    show: tuple[str, ...] = ()
    volatile: tuple[str, ...] = ()
    model_env: dict[str, str] = {}
    providers: dict[str, Provider] = {}
    default_provider: str = ""

    def with_provider(self, name: str) -> "AgentFile":
        given = structs.asdict(self.providers[name])
        return structs.replace(self, **{key: each for key, each in given.items() if each is not None and key != "wire"})


@dataclass(frozen=True)
class AgentType:
    name: str
    folder: Path
    file: AgentFile
    # How it is installed: the folder's adapter.yaml, or the same keys in its task.yaml.
    installation: AdapterFile


def shipped_agent_folders() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(IMAGES.glob("*/task.yaml"))}


def load_agent_type(written: str, task: Task, where: Where) -> AgentType:
    """Reads a shipped type or a folder. Raises InputError, which points at `where` in the task file."""
    shipped = shipped_agent_folders()
    folder = shipped.get(written) or task.path(written)
    if not written or not (folder / "task.yaml").is_file():
        cause = f"unknown agent type {written!r}.{suggestion(written, shipped)}"
        raise task.error(where, f"{cause} Use {', '.join(shipped)}, or the path of a folder with a task.yaml.")
    document = YamlFile(folder / "task.yaml")
    file = document.load(AgentFile)
    for variant in (file, *map(file.with_provider, file.providers)):
        _check(variant, document)
    if file.default_provider and file.default_provider not in file.providers:
        raise document.error(("default_provider",), "default_provider: name an entry of `providers`")
    name = "-".join(re.findall("[a-z0-9]+", folder.resolve().name.lower()))[:60].strip("-") or "agent"
    if (folder / "adapter.yaml").is_file() and not (file.package or file.base):
        installation = YamlFile(folder / "adapter.yaml").load(AdapterFile)
    else:
        base = file.base or ("node" if file.package and file.package.registry == "npm" else "python")
        installation = AdapterFile(format=1, name=name, description="", package=file.package, base=base)
    return AgentType(name, folder.resolve(), file, installation)


def _check(file: AgentFile, document: YamlFile) -> None:
    if file.api and not is_target(file.api.target):
        raise document.error(("api", "target"), "api.target: give a URL such as https://api.example.com")
    if file.daemon and (not FILE_NAME.fullmatch(file.daemon.log) or file.daemon.log.lower() in OWN_NAMES):
        raise document.error(("daemon", "log"), "daemon.log: give a plain file name that no other artifact has")
    for key, names in (("env", file.env), ("offline_env", file.offline_env), ("model_env", file.model_env)):
        for name in names:
            if not VARIABLE_NAME.fullmatch(name):
                raise document.error((key, name), f"{name!r} isn't the name of a variable")
    for key, paths in (("settings", [file.settings] if file.settings else []), ("files", list(file.files))):
        for path in paths:
            if not path.startswith("~/") or ".." in PurePosixPath(path).parts:
                raise document.error((key, path), f"{key}: {path!r} must be below the agent's home, as in ~/.agent")
    for index, pattern in enumerate(file.volatile):
        try:
            re.compile(pattern)
        except re.error as error:
            raise document.error(("volatile", index), f"not a regular expression: {error}") from None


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
