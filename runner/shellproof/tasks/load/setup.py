"""Turns a task and the user's options into one checked setup. Whatever can be refused without Docker is, here."""

import contextlib
import dataclasses
import itertools
import secrets
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal
from urllib.parse import urlsplit

from shellproof.errors import InputError, suggestion
from shellproof.files.yaml_file import Where
from shellproof.sandbox.images.chain import Recipe
from shellproof.sandbox.images.staging import digest
from shellproof.tasks.load.agent_type import HOME, AgentType, fill, load_agent_type
from shellproof.tasks.load.file import HEADLESS_SECONDS, MAX_PROMPT_BYTES, AgentEntry, Network
from shellproof.tasks.load.images import AgentImage, agent_image
from shellproof.tasks.load.script import load_script
from shellproof.tasks.load.task import Task
from shellproof.tasks.load.toolchains import toolchain_layers
from shellproof.tasks.load.variables import HostVariables
from shellproof.tasks.load.workspace import Archive
from shellproof.tasks.traffic.flows import read_exchanges
from shellproof.tasks.traffic.reader import turns_of
from shellproof.tasks.traffic.records import ModelTurn

# Linux's limit for one argument, less some room for the text around the prompt.
MAX_PROMPT_ARGUMENT_BYTES = 120 * 1024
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
    provider: str | None = None
    # Folders of the host that must stay out of the workspace, such as other runs' results.
    private: tuple[Path, ...] = ()
    # Gets the diff as it is. The saved one has its credentials hidden.
    real_diff: IO[bytes] | None = None
    # Further values to hide, by name.
    secrets: dict[str, str] = dataclasses.field(default_factory=dict)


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
    # The model that the user named. Empty when the choice is left to the agent or to its task.yaml.
    chosen_model: str = ""
    # A digest of the choices that make two runs of one agent alike.
    fingerprint: str = ""
    # The values that `${NAME}` took from the host.
    host_values: dict[str, str] = dataclasses.field(default_factory=dict)
    # Whether the agent's own API answers, or a recording of it.
    own_api: bool = False

    @property
    def time_limit(self) -> float | None:
        headless_limit = self.task.file.time_limit or HEADLESS_SECONDS
        return self.options.time_limit or (None if self.options.prompt is None else headless_limit)

    @property
    def private(self) -> list[Path]:
        """What must stay out of a copied workspace."""
        given = (self.options.out, self.options.model_script if self.task.verifier else None)
        return [*self.dotenv_files, *self.options.private, *filter(None, given)]

    def values(self, proxy_url: str | None) -> dict[str, str]:
        """What the placeholders of task.yaml stand for."""
        key = self.dummy_key if self.proxied else self.key
        return {"url": (proxy_url or self.origin) + self.base_path, "key": key, "model": self.model}

    def env(self, values: dict[str, str]) -> dict[str, str]:
        file = self.agent.file
        declared = file.env | (file.own_api.env if self.own_api else {}) | (file.model_env if self.model else {})
        declared |= file.offline_env if self.network == "model-only" else {}
        return {name: text for name, text in fill(declared, values).items() if text} | self.task_env(values["key"])

    def task_env(self, key: str) -> dict[str, str]:
        """The task's own variables. Where one holds the real key, `key` takes its place."""
        return {name: text.replace(self.key, key) if self.key else text for name, text in self.extra_env.items()}

    def command(self, values: dict[str, str]) -> list[str]:
        file, prompt = self.agent.file, self.options.prompt
        template = list(file.interactive if prompt is None else file.headless)
        if template:
            end = template.index("--") if "--" in template else len(template)
            template[end:end] = file.own_api.arguments * self.own_api + file.model_arguments * bool(self.model)
        return list(fill(template, {"url": values["url"], "model": self.model, "prompt": prompt or ""}))

    @property
    def prompt_is_argument(self) -> bool:
        return any("{prompt}" in part for part in self.agent.file.headless)


def options_for(task: Task, options: Options, headless: bool, scripted: bool) -> Options:
    """Fills in the task's own prompt and model script.

    Args:
        task: The task.
        options: The user's choices, which come first.
        headless: Whether the run can't be interactive. A prompt.md beside the task file is then its prompt.
        scripted: Whether the script.yaml beside the task file is the model.

    Raises:
        InputError: The run needs a prompt or a script, and the task has none.
    """
    prompt = task.prompt(or_beside=headless) if options.prompt is None else options.prompt
    if prompt is None and headless:
        raise InputError(
            f"{task.folder} has no prompt, and an interactive run needs a terminal and a single agent: "
            "give --prompt or --prompt-file, or put a prompt.md beside the task file."
        )
    if scripted and not (task.folder / "script.yaml").is_file():
        raise InputError(f"{task.folder}: --scripted needs a script.yaml beside the task file")
    script = task.folder / "script.yaml" if scripted else options.model_script
    return dataclasses.replace(options, prompt=prompt, model_script=script)


def new_dummy_key() -> str:
    # The ending is fixed, for agents that remember an approved key by its last 20 characters.
    return f"sk-{secrets.token_hex(16)}-shellproof-dummy-key"


def make_setup(task: Task, options: Options) -> TaskSetup:
    """Settles everything about one run.

    Args:
        task: What `load_task` read.
        options: The user's choices, which come before the task file's.

    Raises:
        InputError: The two don't fit together, or a file or a key is missing.
    """
    name, entry, where = task.choose_agent(options.agent)
    agent = load_agent_type(entry.type, task, (*where, "type"))
    variables = HostVariables(task)
    chosen_model = options.model or entry.model
    recorded = _first_recorded_turn(options.replay) if options.replay else None
    if provider := _choose_provider(task, options, entry, agent, recorded, where):
        agent = dataclasses.replace(agent, file=agent.file.with_provider(provider))
    api, proxy = agent.file.api, task.file.proxy
    answers: Literal["live", "script", "replay"]
    answers = "script" if options.model_script else "replay" if options.replay else "live"
    network = options.network or (task.file.network if answers == "live" else "model-only")
    if not proxy.enabled and (answers != "live" or network == "model-only"):
        needing = "`network: model-only`" if answers == "live" else "--model-script or --replay"
        raise task.error(("proxy", "enabled"), f"{needing} needs the proxy, which this file turns off")
    if api is None and answers != "live":
        raise InputError(f"{agent.path}: without `api`, the agent can't be given a model")
    _check_files(options, agent)
    if agent.file.daemon and agent.file.daemon.log.lower() == proxy.flow_filename.lower():
        raise task.error(("proxy", "flow_filename"), "proxy.flow_filename: the daemon's log has that name")
    turns = []
    if options.model_script:
        if agent.file.shell_tool is None:
            raise InputError(f"{agent.path}: a model script needs the agent's `shell_tool`")
        turns = load_script(options.model_script, agent.file.shell_tool)
    source = options.source or (task.path(entry.source) if entry.source else None)
    if source is None and agent.file.source and (named := variables.get(agent.file.source.variable)):
        source = Path(named).expanduser()
    layers = [*toolchain_layers(task), *filter(None, [options.toolchain])]
    own_target = urlsplit(api.target if api else "")
    target = urlsplit(proxy.target) if proxy.target else own_target
    # An agent that is told its model through its configuration must be told the recording's.
    recorded_model = recorded.asked_model if recorded and not agent.file.model_arguments else ""
    time_limit = options.time_limit or task.file.time_limit
    choices = (entry, chosen_model, provider, answers, turns, network, proxy.target, time_limit, task.file.limits)
    setup = TaskSetup(
        task=task,
        options=options,
        name=name,
        agent=agent,
        image=agent_image(agent, entry.version, source, layers, task, where),
        model=chosen_model or recorded_model or (agent.file.scripted_model if turns else "") or agent.file.model,
        answers=answers,
        turns=turns,
        network=network,
        proxied=proxy.enabled and api is not None,
        origin=f"{target.scheme}://{target.netloc}" if answers == "live" else NOWHERE,
        base_path=(target.path or own_target.path).rstrip("/"),
        extra_env=variables.extra_env(),
        key=variables.key(api.key) if api and answers == "live" else "",
        dummy_key=new_dummy_key(),
        dotenv_files=variables.files,
        host_values=variables.taken,
        chosen_model=chosen_model,
        own_api=answers != "script"
        and (urlsplit(recorded.origin) if recorded else target).hostname == own_target.hostname,
        fingerprint=digest({}, repr(choices), _settings_digest(options.settings, variables.files)),
    )
    _check_prompt(setup)
    return setup


def _settings_digest(settings: Path | None, private: list[Path]) -> str:
    """People compare settings by editing them in place, so the content counts and the folder's name doesn't."""
    if settings is None:
        return ""
    with contextlib.closing(Archive()) as archive:
        archive.add_tree(settings, HOME, private, follow_links=True)
        archive.seal()
        return archive.digest()


def _first_recorded_turn(recording: Path) -> ModelTurn | None:
    # The proxy says what is wrong with a file that can't be read.
    with contextlib.suppress(InputError):
        turns = turns_of(itertools.islice(read_exchanges(recording), 10)) if recording.is_file() else []
        return next((turn for turn in turns if not turn.side), None)
    return None


def _choose_provider(
    task: Task, options: Options, entry: AgentEntry, agent: AgentType, recorded: ModelTurn | None, where: Where
) -> str:
    """The name of an entry of the agent's `providers`, or an empty text for the file's own keys."""
    known = agent.file.providers
    if wanted := options.provider or entry.provider:
        if wanted not in known:
            choice = f"Use one of: {', '.join(known)}." if known else "It has only its own API."
            cause = f"{agent.name} has no provider {wanted!r}.{suggestion(wanted, known)} {choice}"
            raise InputError(cause) if options.provider else task.error((*where, "provider"), cause)
        return wanted
    if recorded:
        return next((name for name, provider in known.items() if provider.wire == recorded.wire), "")
    # The file's own keys are for other servers, and for a script.
    own_host = urlsplit(agent.file.api.target if agent.file.api else "").hostname
    elsewhere = urlsplit(task.file.proxy.target).hostname not in (None, own_host)
    return "" if elsewhere or options.model_script else agent.file.default_provider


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
        raise InputError(f"{agent.path}: it names no `settings` folder for --settings to fill")


def _check_prompt(setup: TaskSetup) -> None:
    if (prompt := setup.options.prompt) is None:
        return
    if not setup.agent.file.headless:
        raise InputError(f"{setup.agent.name} runs only interactively: it has no `headless` command.")
    if not prompt.strip():
        raise InputError("The prompt is empty.")
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in prompt):
        raise InputError("The prompt isn't UTF-8 text.")
    limit = MAX_PROMPT_ARGUMENT_BYTES if setup.prompt_is_argument else MAX_PROMPT_BYTES
    if len(prompt.encode()) > limit:
        raise InputError(f"The prompt is over the limit of {limit // 1024} KB for {setup.agent.name}.")
