"""The schema of Harbor's task.toml, with Harbor's defaults, and the keys that the lab can't honour."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from shellproof.errors import InputError, suggestion
from shellproof.files.yaml_file import read_text
from shellproof.tasks.load.file import VARIABLE_NAME, VERIFY_SECONDS, LongSeconds

# Keys that change what a task is, with the feature that each stands for. An empty or false value asks for nothing.
_UNSUPPORTED = {
    "steps": "tasks with several steps",
    "allowed_hosts": "a list of allowed hosts",
    "gpus": "GPUs",
    "tpu": "TPUs",
    "mcp_servers": "MCP servers",
    "skills_dir": "skills",
}
# Keys that have no bearing on the verdict here.
_IGNORED = {
    *("version", "schema_version", "metadata", "source", "multi_step_reward_strategy", "authors", "keywords"),
    *("build_timeout_sec", "cpus", "storage", "storage_mb", "gpu_types", "destination"),
}
_FROM_HOST = re.compile(r"(?s)\$\{[^}:]+(?::-(.*))?\}")

NetworkMode = Literal["public", "no-network", "allowlist"]
Pause = Annotated[float, Meta(ge=0, le=86400)]


class HarborAbout(Struct, frozen=True):
    name: Annotated[str, Meta(max_length=200)] = ""
    description: str = ""


class HarborHealthCheck(Struct, frozen=True):
    command: str
    interval_sec: Pause = 5
    timeout_sec: LongSeconds = 30
    start_period_sec: Pause = 0
    start_interval_sec: Pause = 5
    retries: int = 3


class HarborEnvironment(Struct, frozen=True):
    docker_image: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_./:@-]*\Z")] = ""
    os: str = "linux"
    memory_mb: Annotated[int, Meta(ge=0, le=2**30)] = 0
    # The older spelling, such as "2G".
    memory: Annotated[str, Meta(pattern=r"^\s*\d{1,6}(\.\d+)?[KMGkmg]\s*$")] = "0M"
    env: dict[str, str] = {}
    workdir: Annotated[str, Meta(pattern=r"^(/[^\x00-\x1f]*)?\Z")] = ""
    network_mode: NetworkMode | None = None
    allow_internet: bool = True
    healthcheck: HarborHealthCheck | None = None

    @property
    def megabytes(self) -> int:
        size = self.memory.strip().upper()
        return self.memory_mb or int(float(size[:-1]) * {"K": 1 / 1024, "M": 1, "G": 1024}[size[-1]])

    def is_public(self, phase: NetworkMode | None = None) -> bool:
        """A phase's own mode comes first, then the environment's, and then the older `allow_internet`."""
        mode = phase or self.network_mode
        return mode == "public" if mode else self.allow_internet


class HarborAgent(Struct, frozen=True):
    timeout_sec: LongSeconds | None = None
    user: str | int = ""
    network_mode: NetworkMode | None = None


class HarborCollect(Struct, frozen=True):
    command: str
    service: str = "main"
    timeout_sec: LongSeconds = 60
    user: str | int = ""


class HarborVerifier(Struct, frozen=True):
    timeout_sec: LongSeconds = VERIFY_SECONDS
    user: str | int = ""
    network_mode: NetworkMode | None = None
    env: dict[str, str] = {}
    environment_mode: Literal["shared", "separate"] | None = None
    environment: HarborEnvironment | None = None
    collect: tuple[HarborCollect, ...] = ()


class HarborSolution(Struct, frozen=True):
    env: dict[str, str] = {}


class HarborArtifact(Struct, frozen=True):
    source: str
    exclude: tuple[str, ...] = ()
    service: str = "main"


class HarborFile(Struct, frozen=True):
    task: HarborAbout = HarborAbout()
    agent: HarborAgent = HarborAgent()
    verifier: HarborVerifier = HarborVerifier()
    environment: HarborEnvironment = HarborEnvironment()
    solution: HarborSolution = HarborSolution()
    artifacts: tuple[str | HarborArtifact, ...] = ()

    @property
    def is_separate(self) -> bool:
        """Whether the verifier has a container of its own."""
        return self.verifier.environment_mode == "separate" or self.verifier.environment is not None

    @property
    def verifier_environment(self) -> HarborEnvironment:
        return self.verifier.environment or self.environment


def read_harbor_file(path: Path, problems: list[str], notes: list[str]) -> HarborFile:
    """Reads a task.toml. What isn't supported is added to `problems`, and each unknown key to `notes`.

    Raises:
        InputError: The file can't be read, or a value is wrong.
    """
    text = read_text(path)
    document, file = _parse(path, text)
    for key, what, refused in _findings(document, file, ""):
        if refused:
            problems.append(f"{path}:{_line_of(text, key)}: {key}: {what}")
        else:
            notes.append(f"{path.name}:{_line_of(text, key)}: {key} {what}")
    if file.verifier.environment_mode == "shared" and file.verifier.environment:
        cause = "a shared verifier can't have an environment of its own"
        raise InputError(f"{path}:{_line_of(text, 'verifier.environment')}: {cause}")
    return file


def variables(env: dict[str, str]) -> dict[str, str]:
    """`${NAME:-default}` gives its default. A task from elsewhere gets none of the host's variables."""
    return {
        name: found[1] if (found := _FROM_HOST.fullmatch(text)) and found[1] is not None else text
        for name, text in env.items()
    }


def _parse(path: Path, text: str) -> tuple[dict[str, Any], HarborFile]:
    try:
        document = tomllib.loads(text)
        return document, msgspec.convert(document, HarborFile, strict=False)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise InputError(f"{path}:{line[1] if line else text.count(chr(10)) + 1}: bad TOML: {error}") from None
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        key = re.split(r"[`\[]", place)[0]
        raise InputError(f"{path}:{_line_of(text, key)}: {key}: {cause}") from None
    except RecursionError:
        raise InputError(f"{path}:1: bad TOML: it is nested too deeply") from None


def _line_of(text: str, key: str) -> int:
    """tomllib keeps no positions. This finds the last part of a dotted key, after the parts before it."""
    position = 0
    for part in key.split("."):
        if found := re.compile(rf"(?m)^[^#\n]*?(?<![\w-])({re.escape(part)})[\"']?\s*[=.\]]").search(text, position):
            position = text.rfind("\n", 0, found.start(1)) + 1
    return text.count("\n", 0, position) + 1


def _findings(table: dict[str, Any], read: Struct, above: str) -> Iterator[tuple[str, str, bool]]:
    """Each key that needs a word, the word, and whether the task is refused for it."""
    for name, value in table.items():
        key, inner = above + name, getattr(read, name) if name in read.__struct_fields__ else None
        if isinstance(inner, Struct | tuple):
            for given, each in zip(value, inner, strict=True) if isinstance(inner, tuple) else [(value, inner)]:
                yield from _findings(given, each, f"{key}.") if isinstance(each, Struct) else ()
        elif name in _UNSUPPORTED:
            yield from [(key, _UNSUPPORTED[name], True)] if value else ()
        elif inner is None and name not in _IGNORED:
            yield key, f"is unknown, and is ignored as in Harbor.{suggestion(name, read.__struct_fields__)}", False
        elif name == "network_mode" and value == "allowlist":
            yield key, _UNSUPPORTED["allowed_hosts"], True
        elif name == "service" and value != "main":
            yield key, "Docker Compose", True
        elif name == "os" and value.lower() != "linux":
            yield key, "systems other than Linux", True
        elif name == "env":
            for variable, text in variables(value).items():
                if _FROM_HOST.fullmatch(text):
                    yield f"{key}.{variable}", "variables from the host", True
                elif not VARIABLE_NAME.fullmatch(variable) or "\0" in text:
                    yield f"{key}.{variable}", "a variable that a shell can't hold", True
