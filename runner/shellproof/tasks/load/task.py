"""A task that is ready to run, whether it comes from a task file, from Harbor's format or from code."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from shellproof.adapters.loading import describes_agent
from shellproof.errors import InputError, suggestion
from shellproof.files.yaml_file import Where, YamlFile, read_text
from shellproof.resources import IMAGES
from shellproof.tasks.load.file import MAX_PROMPT_BYTES, PINNED, AgentEntry, Repository, TaskFile
from shellproof.tasks.load.harbor_file import HarborFile
from shellproof.tasks.load.harbor_image import TaskImage

DEFAULT_TYPE = "claude-code"


@dataclass(frozen=True, kw_only=True)
class TaskJob:
    """The verifier or the solution: a command, and the files that it needs."""

    command: str
    # A folder or a file of the host that the agent never sees. It is copied into the folder `place`.
    files: Path | None
    place: str
    seconds: float
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class HarborParts:
    """What a Harbor task has beyond the keys of a task file."""

    file: HarborFile
    image: TaskImage
    # The image of a separate verifier, if it has its own.
    verifier_image: TaskImage | None
    # The first line of test.sh that seems to need a network, if any.
    download: str


@dataclass(frozen=True)
class Task:
    file: TaskFile
    # What the file's relative paths start from.
    folder: Path
    # None for a task that was made in code.
    document: YamlFile | None = None
    verifier: TaskJob | None = None
    solution: TaskJob | None = None
    harbor: HarborParts | None = None
    # What the user should know about how the task was read.
    notes: tuple[str, ...] = ()
    # The name of its file in `folder`. Empty for a task that was made in code.
    file_name: str = ""

    def error(self, where: Where, cause: str) -> InputError:
        return self.document.error(where, cause) if self.document else InputError(cause)

    def path(self, written: str) -> Path:
        return self.folder / (Path.home() / written[2:] if written.startswith("~/") else written)

    @property
    def saved_name(self) -> str:
        """The task file's path below the current folder. Where that could show more of the host, it is its name."""
        path, here = self.folder.resolve() / self.file_name, Path.cwd().resolve()
        is_below = self.file_name and path.is_relative_to(here) and here not in Path.home().resolve().parents
        return path.relative_to(here).as_posix() if is_below else self.file_name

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
        if self.file.agents is None and self.file.agent is None and (wanted or self.harbor):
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
        if describes_agent(Path(wanted)):
            return Path(wanted).resolve().name, AgentEntry(type=str(Path(wanted).resolve()), version=PINNED)
        kind, _, version = wanted.partition("@")
        return wanted, AgentEntry(type=kind, version=version or (PINNED if self.harbor else "latest"))


def _typed(entry: AgentEntry | None, name: str) -> AgentEntry:
    """An entry that gives no type, and is named after a shipped type, has that type."""
    entry = entry or AgentEntry()
    return structs.replace(entry, type=entry.type or (name if describes_agent(IMAGES / name) else DEFAULT_TYPE))
