"""The task file. docs/tasks.md explains each key."""

import dataclasses
import ipaddress
import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta, structs

from shellproof.errors import InputError, suggestion
from shellproof.files.types import Strict
from shellproof.files.yaml_file import Where, YamlFile, read_text
from shellproof.resources import IMAGES
from shellproof.sandbox.images.chain import Recipe
from shellproof.tasks.record import OWN_NAMES, Price

Port = Annotated[int, Meta(ge=0, le=65535)]
LongSeconds = Annotated[float, Meta(gt=0, le=30 * 86400)]
Command = Annotated[str, Meta(min_length=1, max_length=30_000)]
# Only the user can choose `host`. A task file may be a stranger's.
Network = Literal["open", "model-only", "host"]

DEFAULT_TYPE = "claude-code"
# The version that the agent's folder names, and that the lab is tested with.
PINNED = "pinned"
WORKSPACE = "/workspace"
VERIFY_SECONDS = 600
MAX_PROMPT_BYTES = 512 * 1024
_TASK_FILES = ("config.yaml", "task.toml")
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
    provider: str = ""


class Environment(Strict, frozen=True, kw_only=True):
    extra_env: dict[str, str | None] = {}


class TaskLimits(Strict, frozen=True, kw_only=True):
    memory_mb: Annotated[int, Meta(ge=128, le=2**30)] = 8192
    processes: Annotated[int, Meta(ge=64, le=2**22)] = 4096


class Verify(Strict, frozen=True, kw_only=True):
    command: Command
    files: str = ""
    timeout: LongSeconds = VERIFY_SECONDS
    protect: tuple[str, ...] = ()
    editable: tuple[str, ...] = ()


class Solution(Strict, frozen=True, kw_only=True):
    command: Command
    files: str = ""


class TaskFile(Strict, frozen=True, kw_only=True):
    format: Literal[1] = 1
    test_id: Annotated[str, Meta(min_length=1, max_length=200)]
    description: str = ""
    repository: Repository = Repository()
    workspace: str = ""
    languages: tuple[str, ...] = ()
    network: Literal["open", "model-only"] = "open"
    proxy: Proxy = Proxy()
    agent: AgentEntry | None = None
    agents: dict[str, AgentEntry | None] | None = None
    environment: Environment = Environment()
    limits: TaskLimits = TaskLimits()
    prompt: str = ""
    prompt_file: str = ""
    time_limit: LongSeconds | None = None
    verify: Verify | None = None
    solution: str | Solution | None = None
    prices: dict[str, Price] = {}


@dataclass(frozen=True, kw_only=True)
class Job:
    """A command that runs on the starting tree in a fresh container: the verifier or the solution."""

    command: str
    # A folder or a file of the host that the agent never sees. It is copied into the folder `place`.
    files: Path | None
    place: str
    seconds: float
    env: dict[str, str] = field(default_factory=dict)
    # True when the verdict is in Harbor's reward file, and not in the exit status.
    writes_reward: bool = False


@dataclass(frozen=True)
class Task:
    file: TaskFile
    # What the file's relative paths start from.
    folder: Path
    # None for a task that was made in code.
    document: YamlFile | None = None
    verifier: Job | None = None
    solution: Job | None = None
    # A Harbor task brings its own image, which holds the starting tree at `workdir`.
    image: Recipe | None = None
    workdir: str = WORKSPACE

    def error(self, where: Where, cause: str) -> InputError:
        return self.document.error(where, cause) if self.document else InputError(cause)

    def path(self, written: str) -> Path:
        return self.folder / (Path.home() / written[2:] if written.startswith("~/") else written)

    @property
    def repository(self) -> Repository | None:
        return self.file.repository if self.file.repository.enabled and self.file.repository.url else None

    def prompt(self, or_beside: bool) -> str | None:
        """The task's own prompt, if it has one. With `or_beside`, a prompt.md beside the task file counts too."""
        if self.file.prompt_file:
            return read_text(self.path(self.file.prompt_file), MAX_PROMPT_BYTES)
        if not self.file.prompt and or_beside and (self.folder / "prompt.md").is_file():
            return read_text(self.folder / "prompt.md", MAX_PROMPT_BYTES)
        return self.file.prompt or None

    def choose_agent(self, wanted: str | None) -> tuple[str, AgentEntry, Where]:
        """The agent's name, its entry, and where that is in the file."""
        if self.file.agents is None and self.file.agent is None and (wanted or self.image):
            return *self._any_agent(wanted or DEFAULT_TYPE), ()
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

    def _any_agent(self, wanted: str) -> tuple[str, AgentEntry]:
        """A task that lists no agent takes any, as NAME, NAME@VERSION or the path of a folder."""
        if (Path(wanted) / "task.yaml").is_file():
            return Path(wanted).resolve().name, AgentEntry(type=str(Path(wanted).resolve()), version=PINNED)
        kind, _, version = wanted.partition("@")
        return wanted, AgentEntry(type=kind, version=version or (PINNED if self.image else "latest"))


def _typed(entry: AgentEntry | None, name: str) -> AgentEntry:
    """An entry that gives no type, and is named after a shipped type, has that type."""
    entry = entry or AgentEntry()
    return structs.replace(
        entry, type=entry.type or (name if (IMAGES / name / "task.yaml").is_file() else DEFAULT_TYPE)
    )


def load_task(path: Path) -> Task:
    """Reads and checks a task.

    Args:
        path: A task file, a folder with a config.yaml, or a Harbor task's folder or task.toml.

    Raises:
        InputError: The task can't be used. The message names the file, the line and the cause.
    """
    if path.is_dir():
        path = _task_file_in(path)
    if path.suffix.lower() == ".toml":
        # That module builds on this one.
        from shellproof.tasks.load.harbor import load_harbor_task

        return load_harbor_task(path)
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
    if file.prompt and file.prompt_file:
        raise task.error(("prompt_file",), "give `prompt` or `prompt_file`, not both")
    if file.solution and not file.verify:
        raise task.error(("solution",), "a `solution` needs a `verify` that judges it")
    _check_proxy(task)
    return dataclasses.replace(task, verifier=_verifier(task), solution=_solution(task))


def _task_file_in(folder: Path) -> Path:
    for name in _TASK_FILES:
        if os.path.lexists(folder / name):
            return folder / name
    hint = ""
    if any(any(folder.glob(f"*/{name}")) for name in _TASK_FILES):
        hint = f" To run the tasks in it, name each of them, as with {folder / '*'}{os.sep}"
    raise InputError(f"{folder}: the folder has no config.yaml, and no task.toml of a Harbor task.{hint}")


def _verifier(task: Task) -> Job | None:
    if (verify := task.file.verify) is None:
        return None
    _check_command(task, ("verify", "command"), verify.command)
    files = _hidden_folder(task, ("verify", "files"), verify.files)
    return Job(command=verify.command, files=files, place="/verify", seconds=verify.timeout, env={"VERIFY": "/verify"})


def _solution(task: Task) -> Job | None:
    """A path stands for the command that applies it: a patch, a shell script, or a folder of finished files."""
    if not (solution := task.file.solution):
        return None
    if isinstance(solution, Solution):
        _check_command(task, ("solution", "command"), solution.command)
        command, files = solution.command, _hidden_folder(task, ("solution", "files"), solution.files)
    elif os.path.isdir(task.path(solution)):
        files = _hidden_folder(task, ("solution",), solution)
        has_script = (task.path(solution) / "solve.sh").is_file()
        command = "bash /solution/solve.sh" if has_script else "cp -R --preserve=mode /solution/. ."
    elif os.path.isfile(files := task.path(solution)) and files.suffix in (".diff", ".patch", ".sh"):
        command = f"{'bash' if files.suffix == '.sh' else 'git apply'} /solution/{shlex.quote(files.name)}"
    else:
        cause = f"solution: {solution!r} isn't a folder, or a .diff, .patch or .sh file."
        raise task.error(("solution",), f"{cause} For a command, write `solution: {{command: ...}}`.")
    seconds = task.file.time_limit or VERIFY_SECONDS
    return Job(command=command, files=files, place="/solution", seconds=seconds, env={"SOLUTION": "/solution"})


def _check_command(task: Task, where: Where, command: str) -> None:
    # A shell ends with status 0 when it has nothing to run, so every run would be solved.
    if "\0" in command or all(line.strip()[:1] in ("", "#") for line in command.splitlines()):
        raise task.error(where, f"{where[0]}.command: give a shell command")


def _hidden_folder(task: Task, where: Where, written: str) -> Path | None:
    if not written:
        return None
    key, folder = ".".join(map(str, where)), task.path(written)
    if not os.path.isdir(folder):
        raise task.error(where, f"{key}: {folder} isn't a folder")
    if task.file.workspace and task.path(task.file.workspace).resolve().is_relative_to(folder.resolve()):
        raise task.error(where, f"{key}: the folder holds the workspace, so it can't be hidden from the agent")
    return folder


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
