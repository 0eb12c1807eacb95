"""Turns a task and the user's options into one checked setup. Whatever can be refused without Docker is, here."""

import secrets
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from shellproof.model.errors import InputError
from shellproof.sandbox.images import Recipe
from shellproof.tasks.agent_type import AgentType, fill, load_agent_type
from shellproof.tasks.file import Network, Task
from shellproof.tasks.images import AgentImage, agent_image
from shellproof.tasks.script import load_script
from shellproof.tasks.toolchains import toolchain_layers
from shellproof.tasks.variables import HostVariables

HEADLESS_SECONDS = 1800
# Linux's limit for one argument, less some room for the text around the prompt.
MAX_PROMPT_ARGUMENT_BYTES = 120 * 1024
MAX_PROMPT_BYTES = 512 * 1024
MAX_RECORDING_BYTES = 1024**3
# Where a replay's proxy points. Its container has no network, and it never connects.
NOWHERE = "http://replay.invalid"


@dataclass(frozen=True, kw_only=True)
class Options:
    agent: str | None = None
    # Without one, the run is interactive.
    prompt: str | None = None
    time_limit: float | None = None
    model_script: Path | None = None
    replay: Path | None = None
    settings: Path | None = None
    out: Path | None = None
    model: str | None = None
    network: Network | None = None
    web_port: int | None = None
    source: Path | None = None
    toolchain: Recipe | None = None
    # Ends the run as Ctrl-C does, for callers on a thread that signals don't reach.
    stop: threading.Event | None = None


@dataclass(frozen=True, kw_only=True)
class TaskSetup:
    task: Task
    options: Options
    name: str
    agent: AgentType
    image: AgentImage
    model: str
    answers: Literal["live", "script", "replay"]
    turns: list[dict[str, Any]]
    network: Network
    proxied: bool
    # The API's scheme and host, and the path that the agent's base URL ends in.
    origin: str
    base_path: str
    key: str
    dummy_key: str
    extra_env: dict[str, str]
    dotenv_files: list[Path]

    @property
    def time_limit(self) -> float | None:
        return self.options.time_limit or (None if self.options.prompt is None else HEADLESS_SECONDS)

    def values(self, proxy_url: str | None) -> dict[str, str]:
        """What the placeholders of task.yaml stand for."""
        key = self.dummy_key if self.proxied else self.key
        return {"url": (proxy_url or self.origin) + self.base_path, "key": key, "model": self.model}

    def env(self, values: dict[str, str]) -> dict[str, str]:
        declared = self.agent.file.env | (self.agent.file.offline_env if self.network == "model-only" else {})
        # Behind the proxy, `${ANTHROPIC_API_KEY}` in extra_env gives the dummy too.
        extra = {
            name: text.replace(self.key, values["key"]) if self.key else text for name, text in self.extra_env.items()
        }
        return {name: text for name, text in fill(declared, values).items() if text} | extra

    def command(self, values: dict[str, str]) -> list[str]:
        file, prompt = self.agent.file, self.options.prompt
        template = list(file.interactive if prompt is None else file.headless)
        if self.model and template:
            end = template.index("--") if "--" in template else len(template)
            template[end:end] = file.model_arguments
        return list(fill(template, {"url": values["url"], "model": self.model, "prompt": prompt or ""}))

    @property
    def prompt_is_argument(self) -> bool:
        return any("{prompt}" in part for part in self.agent.file.headless)


def make_setup(task: Task, options: Options) -> TaskSetup:
    name, entry, where = task.choose_agent(options.agent)
    agent = load_agent_type(entry.type, task, (*where, "type"))
    variables = HostVariables(task)
    api, proxy = agent.file.api, task.file.proxy
    answers: Literal["live", "script", "replay"]
    answers = "script" if options.model_script else "replay" if options.replay else "live"
    network = options.network or (task.file.network if answers == "live" else "model-only")
    if not proxy.enabled and (answers != "live" or network == "model-only"):
        needing = "`network: model-only`" if answers == "live" else "--model-script or --replay"
        raise task.error(("proxy", "enabled"), f"{needing} needs the proxy, which this file turns off")
    if api is None and answers != "live":
        raise InputError(f"{agent.folder / 'task.yaml'}: without `api`, the agent can't be given a model")
    _check_files(options, agent)
    if agent.file.daemon and agent.file.daemon.log.lower() == proxy.flow_filename.lower():
        raise task.error(("proxy", "flow_filename"), "proxy.flow_filename: the daemon's log has that name")
    turns = []
    if options.model_script:
        if agent.file.shell_tool is None:
            raise InputError(f"{agent.folder / 'task.yaml'}: a model script needs the agent's `shell_tool`")
        turns = load_script(options.model_script, agent.file.shell_tool)
    source = options.source or (task.path(entry.source) if entry.source else None)
    if source is None and agent.file.source and (named := variables.get(agent.file.source.variable)):
        source = Path(named).expanduser()
    layers = [*toolchain_layers(task), *filter(None, [options.toolchain])]
    own_target = urlsplit(api.target if api else "")
    target = urlsplit(proxy.target) if proxy.target else own_target
    setup = TaskSetup(
        task=task,
        options=options,
        name=name,
        agent=agent,
        image=agent_image(agent, entry.version, source, layers, task, where),
        model=options.model or entry.model or (agent.file.scripted_model if turns else "") or agent.file.model,
        answers=answers,
        turns=turns,
        network=network,
        proxied=proxy.enabled and api is not None,
        origin=f"{target.scheme}://{target.netloc}" if answers == "live" else NOWHERE,
        base_path=(target.path or own_target.path).rstrip("/"),
        extra_env=variables.extra_env(),
        key=variables.key(api.key) if api and answers == "live" else "",
        # The ending is fixed, for agents that remember an approved key by its last 20 characters.
        dummy_key=f"sk-{secrets.token_hex(16)}-shellproof-dummy-key",
        dotenv_files=variables.files,
    )
    _check_prompt(setup)
    return setup


def _check_files(options: Options, agent: AgentType) -> None:
    if options.model_script and options.replay:
        raise InputError("Give --model-script or --replay, not both.")
    if options.replay and not options.replay.is_file():
        raise InputError(f"{options.replay}: no such file. --replay takes the flow file of an earlier run.")
    if options.replay and options.replay.stat().st_size > MAX_RECORDING_BYTES:
        raise InputError(f"{options.replay}: the file is over the limit of {MAX_RECORDING_BYTES >> 30} GB")
    if options.settings and not options.settings.is_dir():
        raise InputError(f"{options.settings}: no such folder. --settings takes the agent's configuration folder.")
    if options.settings and not agent.file.settings:
        raise InputError(f"{agent.folder / 'task.yaml'}: it names no `settings` folder for --settings to fill")


def _check_prompt(setup: TaskSetup) -> None:
    if (prompt := setup.options.prompt) is None:
        return
    if not setup.agent.file.headless:
        raise InputError(f"{setup.agent.name} runs only interactively: its task.yaml has no `headless` command.")
    if not prompt.strip():
        raise InputError("The prompt is empty.")
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in prompt):
        raise InputError("The prompt isn't UTF-8 text.")
    limit = MAX_PROMPT_ARGUMENT_BYTES if setup.prompt_is_argument else MAX_PROMPT_BYTES
    if len(prompt.encode()) > limit:
        raise InputError(f"The prompt is over the limit of {limit // 1024} KB for {setup.agent.name}.")
