"""The task file. docs/tasks.md explains each key."""

import ipaddress
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta, structs

from shellproof.load.yaml_file import Where, YamlFile
from shellproof.model.base import Strict
from shellproof.model.errors import InputError, suggestion
from shellproof.resources import IMAGES
from shellproof.tasks.record import OWN_NAMES

Port = Annotated[int, Meta(ge=0, le=65535)]
Network = Literal["open", "model-only"]

DEFAULT_TYPE = "claude-code"
FILE_NAME = re.compile(r"\w[\w .+@-]{0,99}")
VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class Repository(Strict, frozen=True, kw_only=True):
    enabled: bool = True
    url: str = ""
    commit: str = ""


class Proxy(Strict, frozen=True, kw_only=True):
    enabled: bool = True
    listen_host: str = "127.0.0.1"
    listen_port: Port = 58000
    web_port: Port = 8099
    target: str = ""
    flow_filename: str = "cc.flow"


class AgentEntry(Strict, frozen=True, kw_only=True):
    type: str = ""
    version: str = "latest"
    model: str = ""
    source: str = ""


class Environment(Strict, frozen=True, kw_only=True):
    extra_env: dict[str, str | None] = {}


class TaskLimits(Strict, frozen=True, kw_only=True):
    memory_mb: Annotated[int, Meta(ge=128, le=2**30)] = 8192
    processes: Annotated[int, Meta(ge=64, le=2**22)] = 4096


class TaskFile(Strict, frozen=True, kw_only=True):
    format: Literal[1] = 1
    test_id: Annotated[str, Meta(min_length=1, max_length=200)]
    description: str = ""
    repository: Repository = Repository()
    workspace: str = ""
    languages: tuple[str, ...] = ()
    network: Network = "open"
    proxy: Proxy = Proxy()
    agent: AgentEntry | None = None
    agents: dict[str, AgentEntry | None] | None = None
    environment: Environment = Environment()
    limits: TaskLimits = TaskLimits()


@dataclass(frozen=True)
class Task:
    file: TaskFile
    # What the file's relative paths start from.
    folder: Path
    # None for a task that was made in code.
    document: YamlFile | None = None

    def error(self, where: Where, cause: str) -> InputError:
        return self.document.error(where, cause) if self.document else InputError(cause)

    def path(self, written: str) -> Path:
        return self.folder / (Path.home() / written[2:] if written.startswith("~/") else written)

    @property
    def repository(self) -> Repository | None:
        return self.file.repository if self.file.repository.enabled and self.file.repository.url else None

    def choose_agent(self, wanted: str | None) -> tuple[str, AgentEntry, Where]:
        """The agent's name, its entry, and where that is in the file."""
        if self.file.agents is None:
            entry = _typed(self.file.agent, DEFAULT_TYPE)
            agents, where = {Path(entry.type).name or "agent": entry}, "agent"
        else:
            agents = {name: _typed(entry, name) for name, entry in self.file.agents.items()}
            where = "agents"
        if wanted is None and len(agents) > 1:
            raise self.error((where,), f"there are several agents; choose one with --agent: {', '.join(agents)}")
        name = next(iter(agents)) if wanted is None else wanted
        if name not in agents:
            hint = suggestion(name, agents)
            raise self.error((where,), f"no agent is named {name!r} here. The file has: {', '.join(agents)}.{hint}")
        return name, agents[name], (where, name) if self.file.agents else (where,)


def _typed(entry: AgentEntry | None, name: str) -> AgentEntry:
    """An entry named `copilot` that gives no type means Copilot, not the default."""
    entry = entry or AgentEntry()
    return structs.replace(
        entry, type=entry.type or (name if (IMAGES / name / "task.yaml").is_file() else DEFAULT_TYPE)
    )


def load_task(path: Path) -> Task:
    if path.is_dir():
        path = path / "config.yaml"
    document = YamlFile(path)
    task = Task(document.load(TaskFile), path.absolute().parent, document)
    file = task.file
    if file.agent is not None and file.agents is not None:
        raise task.error(("agents",), "give `agent` or `agents`, not both")
    if file.agents == {}:
        raise task.error(("agents",), "`agents` names no agent")
    for name in file.agents or ():
        if not FILE_NAME.fullmatch(name):
            raise task.error(("agents", name), f"{name!r} can't name a results folder; use letters, digits and ._-")
    if task.repository and file.workspace:
        raise task.error(("workspace",), "give `repository` or `workspace`, not both")
    if file.repository.enabled and file.repository.commit and not file.repository.url:
        raise task.error(("repository",), "repository: a `commit` needs a `url`")
    for name in file.environment.extra_env:
        if not VARIABLE_NAME.fullmatch(name):
            raise task.error(("environment", "extra_env", name), f"{name!r} isn't the name of a variable")
    _check_proxy(task)
    return task


def _check_proxy(task: Task) -> None:
    proxy = task.file.proxy
    if not FILE_NAME.fullmatch(proxy.flow_filename) or proxy.flow_filename.lower() in OWN_NAMES:
        cause = f"proxy.flow_filename: {proxy.flow_filename!r} must be a plain file name that no other artifact has"
        raise task.error(("proxy", "flow_filename"), cause)
    if not is_loopback(proxy.listen_host) and proxy.listen_host != "0.0.0.0":
        raise task.error(("proxy", "listen_host"), "proxy.listen_host: give a loopback address, such as 127.0.0.1")
    if proxy.target and not is_target(proxy.target):
        cause = "proxy.target: give a URL such as https://api.example.com, with no password or query"
        raise task.error(("proxy", "target"), cause)


def is_target(url: str) -> bool:
    try:
        place = urlsplit(url)
        plain = re.fullmatch(r"[\w.:/\[\]%~-]+", url, re.ASCII)
        return bool(plain and place.scheme in ("http", "https") and place.hostname and place.port != 0)
    except ValueError:
        return False


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
