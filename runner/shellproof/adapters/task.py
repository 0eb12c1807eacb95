"""How an agent starts in a task run: the section `task` of its adapter.yaml. docs/agents.md explains each key."""

import json
from typing import Annotated, Any, Literal, Self

from msgspec import Meta, field, structs

from shellproof.files.types import Seconds, Strict

Argv = Annotated[tuple[str, ...], Meta(min_length=1)]
# A mapping is written as JSON.
SettingsFiles = dict[str, str | dict[str, Any]]


class Api(Strict, frozen=True, kw_only=True):
    target: str
    # The host's variable that holds the real key.
    key: str


class ShellTool(Strict, frozen=True, kw_only=True):
    # By default, the adapter's `settings.shell_tool`.
    name: str = ""
    input: dict[str, Any] = field(default_factory=lambda: {"command": "{command}"})

    @property
    def address(self) -> tuple[str, ...]:
        """The tool's name, then the argument that holds the command."""
        return self.name, *(key for key, value in self.input.items() if "{command}" in str(value))


class Daemon(Strict, frozen=True, kw_only=True):
    command: Argv
    log: str
    ready: tuple[str, ...] = ()
    ready_seconds: Seconds = 60


class AgentSource(Strict, frozen=True, kw_only=True):
    variable: str
    binaries: Argv


class Provider(Strict, frozen=True, kw_only=True):
    """Another API that the agent can use. Each key that is given replaces the agent's own."""

    # The wire format, by which a replay finds the provider of its recording.
    wire: Literal["anthropic", "chat", "responses", "gemini"]
    api: Api | None = None
    headless: tuple[str, ...] | None = None
    interactive: tuple[str, ...] | None = None
    model: str | None = None
    model_arguments: tuple[str, ...] | None = None
    env: dict[str, str] | None = None
    model_env: dict[str, str] | None = None
    files: SettingsFiles | None = None


class OwnApi(Strict, frozen=True, kw_only=True):
    """What tells an agent that its maker's own API is behind the proxy, so that it behaves as it does without one."""

    env: dict[str, str] = {}
    arguments: tuple[str, ...] = ()


class TaskSettings(Strict, frozen=True, kw_only=True):
    source: AgentSource | None = None
    api: Api | None = None
    headless: tuple[str, ...] = ()
    interactive: tuple[str, ...] = ()
    model: str = ""
    scripted_model: str = ""
    model_arguments: tuple[str, ...] = ()
    env: dict[str, str] = {}
    offline_env: dict[str, str] = {}
    settings: str = ""
    files: SettingsFiles = {}
    plans: tuple[str, ...] = ()
    plan_suffixes: tuple[str, ...] = (".md",)
    daemon: Daemon | None = None
    shell_tool: ShellTool | None = None
    show: tuple[str, ...] = ()
    volatile: tuple[str, ...] = ()
    model_env: dict[str, str] = {}
    providers: dict[str, Provider] = {}
    default_provider: str = ""
    own_api: OwnApi = field(default_factory=OwnApi)

    @property
    def file_texts(self) -> dict[str, str]:
        return {path: each if isinstance(each, str) else json.dumps(each) for path, each in self.files.items()}

    def with_provider(self, name: str) -> Self:
        given = structs.asdict(self.providers[name])
        return structs.replace(self, **{key: each for key, each in given.items() if each is not None and key != "wire"})
